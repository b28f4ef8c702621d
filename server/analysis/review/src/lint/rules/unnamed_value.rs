//! A `.ll` test has a numbered value or block, such as `%0`.
//!
//! Numbers must ascend, so adding an instruction means renumbering those after it. This is a hint.
//!
//! Fix: the quick fix *Name all values* calls arguments `arg`, blocks `bb`, and results after their opcodes. `--fix`
//! does that where the names cannot show in the output: if no block is numbered, and all RUN lines make assembly.

use bstr::ByteSlice;
use wavecheck_testfile::Language;

use crate::lint::{Finding, Lint, Rule, Subject};

pub(super) const LINT: Lint = Lint {
    code: "unnamed-value",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let types = subject
        .file
        .items()
        .iter()
        .filter(|item| item.kind() == wavecheck_testfile::ItemKind::Type);
    let types: Vec<_> = types.map(|item| item.name()).collect();
    let mut places = subject
        .survey
        .ranges(|facts| &facts.unnamed)
        .filter(|place| {
            !types
                .iter()
                .any(|name| **name == subject.text[place.start + 1..place.end])
        })
        .peekable();
    let Some(first) = places
        .peek()
        .filter(|_| subject.file.language() == Language::Ir)
    else {
        return Vec::new();
    };
    let message = format!(
        "give `{}` and the test's other numbered values names",
        subject.text[first.clone()].as_bstr()
    );
    let (file, title) = (subject.file, "Name all values");
    let edits = wavecheck_tidy::name_values(file);
    let names_block = edits
        .iter()
        .any(|edit| edit.text.starts_with(b"bb") || edit.text.starts_with(b"entry"));
    let mut compilers = file.script().runs().iter().flat_map(|run| run.compilers());
    let is_safe =
        !names_block && compilers.all(|(_, it)| it.tool == "llc" && it.passes.runs_to_end());
    let hint = Finding::hint(LINT.code, places, message).map(|hint| match is_safe {
        true => hint.with_safe_fix(title, edits),
        false => hint.with_fix(title, edits),
    });
    hint.into_iter().collect()
}
