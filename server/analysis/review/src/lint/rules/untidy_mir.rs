//! A `.mir` test has what `-stop-before` printed and the test does not need: an IR section, a register table, fields
//! with their default values, or the register and block numbers of a larger function.
//!
//! Each is proved by compiling without it: the test must pass, and its machine functions must come out the same but
//! for the numbers of their registers. Never reported are `tracksRegLiveness`, `legalized` and `regBankSelected` when
//! they are true, a register table that has hints or flags, an IR section that has an author's comments, and tests of
//! the parser, which run no pass. This is a hint.
//!
//! Fix: `--fix` removes them, and numbers registers and blocks from 0.

use std::ops::Range;

use bytes::Bytes;
use wavecheck_check::{Checked, count};
use wavecheck_output::Syntax;
use wavecheck_runner::{Key, Verdict};
use wavecheck_script::Edit;
use wavecheck_testfile::{Language, line_at};
use wavecheck_tidy::{Step, Tidying, has_sparse_numbers, machine_code};

use crate::lint::proof::{Prover, Unproved};
use crate::lint::{Finding, Lint, Rule, Subject};

pub(super) const LINT: Lint = Lint {
    code: "untidy-mir",
    rule: Rule::Tidying(prove),
};

const STEPS: [Step; 6] = [
    Step::IrSection,
    Step::Fields(0),
    Step::Fields(1),
    Step::Fields(2),
    Step::RegisterTable,
    Step::Numbers,
];

/// What can go, in words, and the edits.
type Proof = (Vec<String>, Vec<(Range<usize>, Vec<u8>)>);

fn prove(subject: &Subject, prover: &Prover) -> Result<Vec<Finding>, Unproved> {
    let file = subject.file;
    let mut compilers = file.script().runs().iter().filter_map(|run| run.compiler());
    if file.language() != Language::Mir
        || compilers.any(|compiler| compiler.passes.listed == ["none"])
    {
        return Ok(Vec::new());
    }
    // The checks have a say in it, so it is asked anew for each text.
    let (parts, edits): Proof = prover
        .remembered((LINT.code, Key::of_bytes(subject.text)), || {
            tidy(subject, prover)
        })?;
    let places = edits
        .iter()
        .map(|(range, _)| range.start..range.end.min(line_at(subject.text, range.start).end));
    let message = format!("the machine code is the same without {}", parts.join(", "));
    let hint = Finding::hint(LINT.code, places, message);
    let edits = edits
        .into_iter()
        .map(|(range, text)| Edit::replace(range, text));
    Ok(Vec::from_iter(
        hint.map(|hint| hint.with_safe_fix("Tidy the MIR", edits)),
    ))
}

fn tidy(subject: &Subject, prover: &Prover) -> Result<Proof, Unproved> {
    let mut steps = STEPS.to_vec();
    steps.retain(|&step| step != Step::Numbers || has_sparse_numbers(subject.file));
    let proposals: usize = steps
        .iter()
        .map(|step| step.proposals(subject.file).len())
        .sum();
    if proposals == 0 {
        return Ok(Proof::default());
    }
    prover.originals(2 * proposals, |_, _| true)?;
    let result = |text: &[u8]| {
        let checked = subject
            .test
            .variant(text.to_vec())
            .check(subject.ticket)
            .map_err(|_| Unproved)?;
        prover.note(&checked);
        Ok((checked.verdict() == Verdict::Pass).then(|| outputs(&checked)))
    };
    let before = Some(result(subject.text)?.ok_or(Unproved)?);

    let (mut tidying, mut parts, mut fields) = (Tidying::new(subject.file.clone()), Vec::new(), 0);
    for step in steps {
        match (
            step,
            tidying.take(step, |text| Ok(result(text)? == before))?,
        ) {
            (_, 0) => {}
            (Step::IrSection, _) => parts.push("the IR section".to_owned()),
            (Step::RegisterTable, _) => parts.push("the register table".to_owned()),
            (Step::Numbers, _) => parts.push("the gaps between its numbers".to_owned()),
            (_, taken) => fields += taken,
        }
    }
    parts.extend((fields > 0).then(|| count(fields, "default field")));
    Ok((
        parts,
        tidying
            .edits
            .into_iter()
            .map(|edit| (edit.range, edit.text))
            .collect(),
    ))
}

fn outputs(checked: &Checked) -> Vec<Bytes> {
    let streams = checked.compiles().flat_map(|(_, stage)| {
        let files = stage.output.files.iter().map(|(_, text)| text);
        [&stage.output.stdout, &stage.output.stderr]
            .into_iter()
            .chain(files)
    });
    let essence = |stream: &Bytes| match Syntax::of_output(stream) {
        Syntax::Mir => machine_code(stream).text().clone(),
        _ => stream.clone(),
    };
    streams.map(essence).collect()
}
