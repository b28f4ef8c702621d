//! A `.ll` test has a numbered value or block, such as `%0`.
//!
//! Numbers must ascend, so adding an instruction means renumbering those after it. This is a hint.
//!
//! Fix: none, as a good name needs an author. An editor's rename gives it one.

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
        "give `{}` and the test's other numbered values names; `opt -passes=instnamer` names them all",
        subject.text[first.clone()].as_bstr()
    );
    Finding::hint(LINT.code, places, message)
        .into_iter()
        .collect()
}
