//! A RUN line has `-march=` where `-mtriple=` belongs, or its triple or CPU is misspelt.
//!
//! `-march` keeps the vendor and system of the host, so the output can differ between machines, and it drops the GPU
//! of a triple such as `amdgpu9.00`. That is a hint. LLVM ignores a system or CPU that it does not know, so the line
//! tests another target than it seems to. That is a warning.
//!
//! Fix: changing `-march=` to `-mtriple=` is safe where the test names no other triple. Deleting it beside a triple, and
//! correcting a spelling, are quick fixes.

use wavecheck_check::nearest;
use wavecheck_script::{Architecture, Command, Edit, RedirectKind, Target, Triple};

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{compilers, is_verbatim, is_written_in};

pub(super) const LINT: Lint = Lint {
    code: "march",
    rule: Rule::Quick(find),
};

const OTHER_PARTS: [&str; 5] = ["", "amd", "mesa", "unknown", "amdgiz"];

fn find(subject: &Subject) -> Vec<Finding> {
    let mut findings: Vec<Finding> = march(subject).into_iter().collect();
    for (_, command, compiler) in compilers(subject.file) {
        // A test that reads the compiler's complaints may misspell on purpose.
        let mut redirects = command.redirects.iter();
        if command.is_negated()
            || redirects.any(|redirect| redirect.kind == RedirectKind::StderrToStdout)
        {
            continue;
        }
        let target = &compiler.target;
        for finding in triple(subject, command, target)
            .into_iter()
            .chain(cpu(subject, command, target))
        {
            let mut known = findings.iter_mut();
            match known.find(|known| known.diagnostic.message == finding.diagnostic.message) {
                Some(known) => known.absorb(finding),
                None => findings.push(finding),
            }
        }
    }
    findings
}

fn march(subject: &Subject) -> Option<Finding> {
    let uses: Vec<_> = compilers(subject.file)
        .filter(|(.., compiler)| compiler.tool == "llc")
        .filter_map(|(run, llc, compiler)| Some((run, compiler.target, llc.flag("march")?)))
        .collect();
    let hint = Finding::hint(
        LINT.code,
        uses.iter().map(|(.., flag)| flag.range.clone()),
        "`-march` leaves the rest of the triple to the host; use `-mtriple` alone",
    )?;
    // Where the compiler wants a GPU in the triple, `deprecated-triple` writes that.
    let archs = subject.subtargets().archs();
    let alone = uses.iter().filter(|(_, target, _)| target.triple.is_none());
    let replacements = alone.filter_map(|(.., flag)| {
        let arch = archs.get(flag.value?)?;
        Some(Edit::replace(
            flag.range.clone(),
            format!("-mtriple={arch}"),
        ))
    });
    // In a `DEFINE:`, the flag may be all that another RUN line has.
    let redundant = uses.iter().filter(|(run, target, flag)| {
        is_written_in(run, &flag.range)
            && target.triple.map(Triple::architecture) == target.architecture()
    });
    let deletions = redundant.map(|(.., flag)| Edit::delete_word(subject.text, flag.range.clone()));
    Some(
        hint.with_safe_fix("Use `-mtriple`", replacements)
            .with_fix("Remove `-march`", deletions),
    )
}

/// The first part of the triple that is misspelt.
fn triple(subject: &Subject, command: &Command, target: &Target) -> Option<Finding> {
    let flag = command
        .flag("mtriple")
        .filter(|flag| is_verbatim(subject.text, flag))?;
    let triple = Triple(flag.value?);
    let report = |offset: usize, written: &str, meant: Option<String>| {
        let start = flag.value_range.start + offset;
        let unknown = format!("this compiler does not know `{written}` in a triple");
        misspelt(
            start..start + written.len(),
            unknown,
            meant,
            "name a GPU, as in `amdgpu9.00`",
        )
    };
    if let Some(meant) = intended_arch(subject, triple, target) {
        return Some(report(0, triple.arch(), meant));
    }
    let systems = Triple::SYSTEMS.map(|(_, system)| system);
    let mut offset = triple.arch().len() + 1;
    for part in triple
        .0
        .split('-')
        .skip(1)
        .filter(|_| triple.architecture() != Architecture::Other)
    {
        let shortened = systems
            .into_iter()
            .find(|system| system.strip_prefix("amd") == Some(part));
        let meant = shortened.or_else(|| nearest(part, systems, (part.len() + 1).min(6) / 2));
        if let Some(meant) = meant.filter(|meant| *meant != part && !OTHER_PARTS.contains(&part)) {
            return Some(report(offset, part, Some(meant.into())));
        }
        offset += part.len() + 1;
    }
    None
}

/// `None` if the first part is right or is no AMDGPU's; otherwise what it should be, if that can be told.
fn intended_arch(subject: &Subject, triple: Triple, target: &Target) -> Option<Option<String>> {
    const PLAIN: [&str; 3] = ["amdgcn", "amdgpu", "r600"];
    let (written, subtargets) = (triple.arch(), subject.subtargets());
    // To an older compiler every new triple is unknown, and `needs-newer-llvm` says so.
    if PLAIN.contains(&written) || triple.is_amdgpu() && !subtargets.has_subarchs {
        return None;
    }
    let archs = subtargets.archs();
    if archs.is_empty() || archs.contains(written) {
        return None;
    }
    // Such as `amdgpu900`, `amdgcn9.00` and `gfx900`.
    let number = |arch: &str| {
        arch.trim_start_matches(char::is_alphabetic)
            .replace('.', "")
    };
    let is_numbered = ["amd", "gfx"]
        .iter()
        .any(|start| written.starts_with(start))
        && !number(written).is_empty();
    let known = || archs.iter().map(String::as_str);
    let same_number = known()
        .find(|arch| is_numbered && Triple(arch).is_amdgpu() && number(arch) == number(written));
    let plain = nearest(written, PLAIN, 2);
    let meant = match plain {
        _ if same_number.is_some() => same_number.map(String::from),
        Some("amdgcn" | "amdgpu") if subtargets.needs_subarch && !is_numbered => (target.mcpu)
            .and_then(|cpu| subtargets.arch_of(cpu, subject.test.runner(), subject.ticket)),
        _ => nearest(written, known(), 2).map(String::from),
    };
    (meant.is_some() || subtargets.has_subarchs && (plain.is_some() || triple.is_amdgpu()))
        .then_some(meant)
}

fn cpu(subject: &Subject, command: &Command, target: &Target) -> Option<Finding> {
    let flag = command.flag("mcpu")?;
    let written =
        (flag.value).filter(|cpu| !cpu.is_empty() && !cpu.contains('%') && *cpu != "help")?;
    let known = subject.subtargets().cpus(target.architecture()?);
    if known.is_empty() || known.iter().any(|cpu| cpu == written) {
        return None;
    }
    let meant = nearest(written, known.iter().map(String::as_str), 2);
    Some(misspelt(
        flag.value_range,
        format!(
            "this compiler knows no {} CPU `{written}`",
            target.named()?.arch()
        ),
        meant.map(String::from),
        "`-mcpu=help` lists those that it knows",
    ))
}

fn misspelt(
    range: std::ops::Range<usize>,
    unknown: String,
    meant: Option<String>,
    advice: &str,
) -> Finding {
    match meant {
        Some(meant) => Finding::warning(
            LINT.code,
            range.clone(),
            format!("{unknown}; did you mean `{meant}`?"),
        )
        .with_fix(
            format!("Change to `{meant}`"),
            [Edit::replace(range, meant)],
        ),
        None => Finding::warning(LINT.code, range, format!("{unknown}; {advice}")),
    }
}
