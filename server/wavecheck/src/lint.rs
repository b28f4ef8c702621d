//! `wavecheck lint`: what a reviewer would ask to change.

use std::time::Instant;

use anyhow::Result;
use wavecheck_check::{Severity, Test, Workspace};
use wavecheck_review::{Finding, Linter, Selection};
use wavecheck_runner::{Priority, Ticket};

use crate::arguments::{Format, Lint};
use crate::suite::Suite;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};
use crate::{Status, discover};

/// What came of one test.
struct Counts {
    warnings: usize,
    hints: usize,
    fixed: usize,
    fixable: usize,
}

pub fn run(arguments: &Lint) -> Result<Status> {
    let start = Instant::now();
    let tests = discover::tests(&arguments.paths)?;
    let workspace = Workspace::for_command(arguments.common.settings());
    let suite = Suite::new(&workspace, &tests)?;
    let results = suite.run(
        |_, test| lint(&suite, test, arguments),
        |_, counts| counts.inspect_err(|error| suite.error(error)).ok(),
    );

    let sum = |pick: fn(&Counts) -> usize| results.iter().flatten().map(pick).sum::<usize>();
    let (warnings, hints) = (sum(|counts| counts.warnings), sum(|counts| counts.hints));
    let troubled = results.iter().filter(|counts| counts.is_none()).count();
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
        suite.print_closing_line(tally, start.elapsed());
    }
    Ok(match () {
        _ if troubled > 0 => Status::Trouble,
        _ if warnings + hints > 0 => Status::Findings,
        _ => Status::AllIsWell,
    })
}

fn lint(suite: &Suite, original: &Test, arguments: &Lint) -> Result<Counts> {
    let (linter, ticket) = (Linter::default(), Ticket::new(Priority::Foreground));
    let selection = Selection {
        disabled: arguments.disable.clone(),
    };
    let (mut test, mut fixed, mut output) = (original.clone(), Vec::new(), String::new());
    if arguments.fix {
        wavecheck_review::Fixed { test, codes: fixed } =
            linter.fix(original, &selection, &ticket)?;
        original.write(test.text())?;
    }
    let findings = linter.lint(&test, &selection, &ticket)?;

    if arguments.format == Format::Json {
        output.extend(
            findings
                .iter()
                .map(|finding| format!("{}\n", to_json(&test, finding))),
        );
        suite.print_bytes(output.as_bytes());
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
        suite.print(&output);
    }
    let hints = findings
        .iter()
        .filter(|finding| finding.diagnostic.severity == Severity::Hint)
        .count();
    let fixable = findings
        .iter()
        .filter(|finding| finding.has_safe_fix && !arguments.fix)
        .count();
    Ok(Counts {
        warnings: findings.len() - hints,
        hints,
        fixed: fixed.len(),
        fixable,
    })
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
