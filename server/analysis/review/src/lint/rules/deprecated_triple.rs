//! A RUN line's triple names no GPU, as `amdgcn` does not, and the compiler in use deprecates that.
//!
//! From LLVM 24, `llc` warns that such a triple will become an error. This is a warning. For `opt`, which does not
//! object yet, it is a hint.
//!
//! Fix: moves the GPU into the triple, so that `-mtriple=amdgcn-amd-amdhsa -mcpu=tonga` becomes
//! `-mtriple=amdgpu8.02-amd-amdhsa`. It is safe. A test that can see the spelling, as one with a check of
//! `.amdgcn_target` can, is run before and after; any other is not run, so a whole tree takes seconds. A line that names
//! no GPU at all is left to its author, since any triple would change what it compiles for.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_script::{Architecture, Command, Edit, RedirectKind, Run, Target};
use wavecheck_testfile::{Suffix, TestFile, line_at};

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{compilers, is_written_in, set_arch};

pub(super) const LINT: Lint = Lint {
    code: "deprecated-triple",
    rule: Rule::Quick(find),
};

/// A command whose triple lacks a subarchitecture.
struct Use {
    place: Range<usize>,
    /// The triple that it should have.
    triple: Option<String>,
    edits: Vec<Edit>,
}

fn find(subject: &Subject) -> Vec<Finding> {
    let is_old = |target: &Target| {
        target.architecture() == Some(Architecture::Gcn)
            && target
                .named()
                .is_some_and(|triple| triple.subarch().is_none())
    };
    let (mut of_llc, mut of_opt, mut without_gpu) = (Vec::new(), Vec::new(), Vec::new());
    for (run, command, compiler) in compilers(subject.file) {
        if !is_old(&compiler.target) || !subject.subtargets().needs_subarch {
            continue;
        }
        let Some(found) = read(subject, run, command, &compiler.target) else {
            continue;
        };
        match (&found.triple, run.command("llc")) {
            (Some(_), Some(_)) => of_llc.push(found),
            (Some(_), None) => of_opt.push(found),
            (None, _) if compiler.tool == "llc" => without_gpu.push(found.place),
            (None, _) => {}
        }
    }
    let mut findings = Vec::new();
    for (uses, is_hint) in [(of_llc, false), (of_opt, true)] {
        let Some(Use {
            place,
            triple: Some(triple),
            ..
        }) = uses.first()
        else {
            continue;
        };
        let message = format!(
            "this compiler deprecates a triple that names no GPU; write `-mtriple={triple}`, without `-mcpu`"
        );
        let places = uses.iter().map(|found| found.place.clone());
        let finding = match is_hint {
            true => Finding::hint(LINT.code, places, message),
            false => Some(Finding::warning(LINT.code, place.clone(), message).also_at(places)),
        };
        let edits = uses.into_iter().flat_map(|found| found.edits);
        findings.extend(
            finding.map(|finding| finding.with_safe_fix("Move the GPU into the triple", edits)),
        );
    }
    if !findings.is_empty() && !can_see_spelling(subject.file) {
        findings
            .iter_mut()
            .for_each(|finding| finding.is_unobservable = true);
    }
    if let Some(first) = without_gpu.first() {
        let message = format!(
            "this compiler deprecates a triple that names no GPU, and this line has no `-mcpu` to take one from; choose a GPU, as in `{}`",
            subject.subtargets().probe_flags()[0]
        );
        findings.push(
            Finding::warning(LINT.code, first.clone(), message).also_at(without_gpu.into_iter()),
        );
    }
    findings
}

/// `None` if the fault is another command's, or another lint's.
fn read(subject: &Subject, run: &Run, command: &Command, target: &Target) -> Option<Use> {
    let flags: Vec<_> = command.flags().filter(|flag| flag.names_target()).collect();
    let place = match flags.iter().min_by_key(|flag| flag.name == "mcpu") {
        Some(flag) => flag.range.clone(),
        None if target.mcpu.is_some() => return None,
        None => line_at(subject.text, subject.file.target("triple")?.range().start),
    };
    let Some(cpu) = target.mcpu.filter(|cpu| !cpu.starts_with("generic")) else {
        return Some(Use {
            place,
            triple: None,
            edits: Vec::new(),
        });
    };
    let arch = subject
        .subtargets()
        .arch_of(cpu, subject.test.runner(), subject.ticket)?;
    // A triple in a `DEFINE:` may serve RUN lines for several GPUs, so it is edited only together with its `-mcpu`.
    let lies_in = |range: &Range<usize>| flags.iter().all(|flag| range.contains(&flag.range.start));
    let is_editable = flags.iter().all(|flag| is_written_in(run, &flag.range))
        || (subject.file.script().definitions().iter())
            .any(|definition| lies_in(&definition.range));
    let edits = set_arch(subject.text, command, target, &arch).filter(|_| is_editable);
    Some(Use {
        place,
        triple: Some(arch + target.triple.map_or("", |triple| triple.rest())),
        edits: edits.unwrap_or_default(),
    })
}

/// Both spellings name one target, so they differ only where a tool prints the triple or the `target-cpu` attribute
/// that `-mcpu` adds, and in the warning. This is false only for a test that plainly looks at none of those.
fn can_see_spelling(file: &TestFile) -> bool {
    let (text, script) = (file.text(), file.script());
    let is_plain = |command: &Command| {
        let takes_messages =
            (command.redirects.iter()).any(|redirect| redirect.kind != RedirectKind::Stdin);
        let is_known = command.runs("FileCheck") || command.compiler().is_some();
        is_known && !command.is_negated() && !takes_messages && command.flag("march").is_none()
    };
    let is_plain_run = |run: &Run| {
        let mut checks = run.commands().filter(|command| command.runs("FileCheck"));
        let reads_only_this = |check: &Command| {
            let has_pattern = check
                .flags()
                .any(|flag| flag.name == "implicit-check-not" || flag.name.starts_with('D'));
            !has_pattern && check.args().iter().any(|word| word.as_str() == "%s")
        };
        !run.text.contains("%if")
            && run.commands().all(is_plain)
            && run.compilers().count() <= 1
            && checks.all(reads_only_this)
    };
    let prints_ir = compilers(file).any(|(.., it)| it.tool == "opt" || !it.passes.runs_to_end());
    let mentions_target = |directive: wavecheck_testfile::Directive| {
        let pattern = &text[directive.pattern];
        let names_old = pattern
            .find_iter("amdgcn")
            .any(|at| !pattern[..at].ends_with(b"llvm."));
        let names_new = directive.suffix == Suffix::Not
            && (pattern.contains_str("amd") || pattern.contains_str("gpu"));
        let names_attributes = prints_ir
            && (directive.suffix == Suffix::Not
                || ["#", "define", "declare", "Attrs", "attributes", "target"]
                    .iter()
                    .any(|word| pattern.contains_str(word)));
        names_old || names_new || names_attributes || pattern.contains_str("gfx")
    };
    !script.definitions().is_empty()
        || !script.runs().iter().all(is_plain_run)
        || text.contains_str("target-cpu")
        || text.contains_str("amdgcn_target")
        || file
            .directives(0..text.len())
            .filter(|directive| directive.enabled)
            .any(mentions_target)
}
