//! A RUN line has `-march=` where `-mtriple=` belongs, or its triple or CPU is misspelt.
//!
//! `-march` keeps the vendor and system of the host, so the output can differ between machines. That is a hint. LLVM
//! ignores a system or CPU that it does not know, so the line tests another target than it seems to. That is a warning.
//!
//! Fix: changing `-march=` to `-mtriple=` is safe where the test names no other triple. Deleting it beside a triple, and
//! correcting a spelling, are quick fixes.

use std::cell::LazyCell;

use wavecheck_check::Subtargets;
use wavecheck_script::{Command, Edit, RedirectKind};

use crate::lint::spelling::nearest;
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{commands, is_written_in, removal};

pub(super) const LINT: Lint = Lint {
    code: "march",
    rule: Rule::Quick(find),
};

const ARCHITECTURES: [&str; 2] = Subtargets::ARCHITECTURES;
const SYSTEMS: [&str; 3] = ["amdhsa", "amdpal", "mesa3d"];
const OTHER_PARTS: [&str; 5] = ["", "amd", "mesa", "unknown", "amdgiz"];

fn find(subject: &Subject) -> Vec<Finding> {
    let mut findings: Vec<Finding> = march(subject).into_iter().collect();
    let subtargets = ARCHITECTURES.map(|architecture| {
        LazyCell::new(move || {
            Subtargets::of(subject.test.runner(), architecture, subject.ticket).unwrap_or_default()
        })
    });
    for (_, command) in commands(subject.file, &["llc", "opt"]) {
        // A test that reads the compiler's complaints may misspell on purpose.
        if command.is_negated()
            || command
                .redirects
                .iter()
                .any(|redirect| redirect.kind == RedirectKind::StderrToStdout)
        {
            continue;
        }
        for finding in [
            triple(command),
            cpu(command, |index| &subtargets[index].cpus),
        ]
        .into_iter()
        .flatten()
        {
            match findings
                .iter_mut()
                .find(|known| known.diagnostic.message == finding.diagnostic.message)
            {
                Some(known) => known.absorb(finding),
                None => findings.push(finding),
            }
        }
    }
    findings
}

fn march(subject: &Subject) -> Option<Finding> {
    let uses: Vec<_> = commands(subject.file, &["llc"])
        .filter_map(|(run, llc)| Some((run, llc, llc.flag("march")?)))
        .collect();
    let places = uses.iter().map(|(.., flag)| flag.range.clone());
    let hint = Finding::hint(
        LINT.code,
        places,
        "`-march` leaves the rest of the triple to the host; use `-mtriple` alone",
    )?;
    let in_module = subject.file.triple().is_some();
    let alone = uses
        .iter()
        .filter(|(_, llc, _)| !in_module && llc.flag("mtriple").is_none());
    let replacements = alone.filter_map(|(.., flag)| {
        Some(Edit::replace(
            flag.range.clone(),
            format!(
                "-mtriple={}",
                flag.value.filter(|value| ARCHITECTURES.contains(value))?
            ),
        ))
    });
    // In a `DEFINE:`, the flag may be all that another RUN line has.
    let redundant = uses.iter().filter(|(run, llc, flag)| {
        is_written_in(run, &flag.range)
            && (llc.compiler().and_then(|llc| llc.target.triple))
                .map_or(in_module, |triple| Some(triple.arch()) == flag.value)
    });
    let deletions = redundant.map(|(.., flag)| removal(subject.text, flag.range.clone()));
    Some(
        hint.with_safe_fix("Use `-mtriple`", replacements)
            .with_fix("Remove `-march`", deletions),
    )
}

fn triple(command: &Command) -> Option<Finding> {
    let flag = command.flag("mtriple")?;
    let written = flag.value.filter(|triple| !triple.contains('%'))?;
    let mut parts: Vec<&str> = written.split('-').collect();
    // Later releases have architectures such as `amdgpu9.00`.
    if !parts[0].starts_with("amdgpu") {
        parts[0] = nearest(parts[0], ARCHITECTURES, 2)?;
    }
    for part in parts
        .iter_mut()
        .skip(1)
        .filter(|part| !OTHER_PARTS.contains(part))
    {
        let shortened = SYSTEMS
            .into_iter()
            .find(|system| system.strip_prefix("amd") == Some(part));
        *part = shortened
            .or_else(|| nearest(part, SYSTEMS, (part.len() + 1).min(6) / 2))
            .unwrap_or(part);
    }
    let meant = parts.join("-");
    (meant != written).then(|| {
        Finding::warning(
            LINT.code,
            flag.value_range.clone(),
            format!("LLVM does not know all of the triple `{written}`; did you mean `{meant}`?"),
        )
        .with_fix(
            format!("Change to `{meant}`"),
            [Edit::replace(flag.value_range, meant)],
        )
    })
}

/// `cpus` gives those that the compiler knows for an index into [`ARCHITECTURES`].
fn cpu<'a>(command: &Command, cpus: impl Fn(usize) -> &'a [String]) -> Option<Finding> {
    let flag = command.flag("mcpu")?;
    let written = flag
        .value
        .filter(|cpu| !cpu.is_empty() && !cpu.contains('%') && *cpu != "help")?;
    let named = command.compiler()?.target.named()?.0;
    let index = ARCHITECTURES
        .iter()
        .position(|architecture| named.starts_with(architecture))?;
    let (architecture, known) = (ARCHITECTURES[index], cpus(index));
    if known.is_empty() || known.iter().any(|cpu| cpu == written) {
        return None;
    }
    let unknown = format!("this compiler knows no {architecture} CPU `{written}`, and ignores it");
    Some(
        match nearest(written, known.iter().map(String::as_str), 2) {
            Some(meant) => Finding::warning(
                LINT.code,
                flag.value_range.clone(),
                format!("{unknown}; did you mean `{meant}`?"),
            )
            .with_fix(
                format!("Change to `{meant}`"),
                [Edit::replace(flag.value_range, meant)],
            ),
            None => Finding::warning(
                LINT.code,
                flag.value_range,
                format!(
                    "{unknown}; `llc -mtriple={architecture} -mcpu=help` lists those that it knows"
                ),
            ),
        },
    )
}
