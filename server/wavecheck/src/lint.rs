//! `wavecheck lint`: what a reviewer would ask to change.

use std::time::Instant;

use anyhow::Result;
use wavecheck_engine::{
    Engine, Finding, LINTS, Linted, Settings, Severity, Suite, Test, find_tests,
};

use crate::Status;
use crate::arguments::{Format, Lint};
use crate::progress::Progress;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};

/// What came of one test.
struct Counts {
    warnings: usize,
    hints: usize,
    fixed: usize,
    fixable: usize,
}

pub fn run(arguments: &Lint) -> Result<Status> {
    let start = Instant::now();
    let tests = find_tests(&arguments.paths)?;
    let is_off = |code: &String| {
        arguments.disable.contains(code)
            || !arguments.only.is_empty() && !arguments.only.contains(code)
    };
    let engine = Engine::for_command(Settings {
        disabled_lints: LINTS
            .iter()
            .map(|lint| lint.code.to_owned())
            .filter(is_off)
            .collect(),
        ..arguments.common.settings()
    });
    let progress = Progress::new(&tests)?;
    let suite = Suite::new(&engine, &tests, &progress)?;
    let results = suite.lint(arguments.fix, arguments.since.as_deref(), |linted| {
        report(&progress, linted, arguments)
    })?;

    let sum = |pick: fn(&Counts) -> usize| results.iter().flatten().map(pick).sum::<usize>();
    let (warnings, hints) = (sum(|counts| counts.warnings), sum(|counts| counts.hints));
    let troubled = results.iter().filter(|counts| counts.is_err()).count();
    if arguments.format == Format::Text {
        let tally = terminal::tally([
            (sum(|counts| counts.fixed), "fixed", GOOD),
            (
                warnings,
                if warnings == 1 { "warning" } else { "warnings" },
                DOUBTFUL,
            ),
            (
                hints,
                if hints == 1 { "hint" } else { "hints" },
                Default::default(),
            ),
            (
                sum(|counts| counts.fixable),
                "fixable with --fix",
                Default::default(),
            ),
            (troubled, "with errors", BAD),
        ]);
        let tally = if tally.is_empty() {
            "no findings"
        } else {
            &tally
        };
        progress.print_closing_line(&suite, tally, start.elapsed());
    }
    Ok(match () {
        _ if troubled > 0 => Status::Trouble,
        _ if warnings + hints > 0 => Status::Findings,
        _ => Status::AllIsWell,
    })
}

fn report(progress: &Progress, linted: Linted, arguments: &Lint) -> Counts {
    let (
        Linted {
            test,
            fixed,
            findings,
        },
        mut output,
    ) = (linted, String::new());
    if arguments.format == Format::Json {
        output.extend(
            findings
                .iter()
                .map(|finding| format!("{}\n", to_json(&test, finding))),
        );
        progress.print_bytes(output.as_bytes());
    } else {
        if !fixed.is_empty() {
            output = format!(
                "{GOOD}FIXED{GOOD:#}: {} ({})\n",
                terminal::shown(test.path()),
                fixed.join(", ")
            );
        }
        output.extend(
            findings
                .iter()
                .map(|finding| terminal::render(&test, &finding.diagnostic)),
        );
        progress.print(&output);
    }
    let hints = findings
        .iter()
        .filter(|finding| finding.diagnostic.severity == Severity::Hint)
        .count();
    let fixable = findings
        .iter()
        .filter(|finding| finding.has_safe_fix && !arguments.fix)
        .count();
    Counts {
        warnings: findings.len() - hints,
        hints,
        fixed: fixed.len(),
        fixable,
    }
}

fn to_json(test: &Test, finding: &Finding) -> serde_json::Value {
    let mut json = terminal::to_json(test, &finding.diagnostic);
    json["path"] = test.path().to_string_lossy().into();
    json["severity"] = if finding.diagnostic.severity == Severity::Hint {
        "hint"
    } else {
        "warning"
    }
    .into();
    json["fixable"] = finding.has_safe_fix.into();
    json
}
