//! Tests of every request. `$0` in a fixture is the cursor.

mod completion;
mod llvm;
mod presentation;
mod references;
mod rename;
mod robustness;

use std::ops::Range;

use wavecheck_script::{Edit, apply};
use wavecheck_testfile::{Language, TestFile};

const IR: &str = include_str!("../fixtures/names.ll");
const MIR: &str = include_str!("../fixtures/names.mir");
const VARIABLES: &str = include_str!("../fixtures/variables.ll");

/// The test and its cursor. It is MIR if it has a body.
fn fixture(text: &str) -> (TestFile, usize) {
    let language = if text.contains("body:") {
        Language::Mir
    } else {
        Language::Ir
    };
    (
        TestFile::parse(text.replace("$0", "").into(), language),
        text.find("$0").unwrap_or(0),
    )
}

/// `text` with the cursor of `marked`, which is a part of it.
fn place(text: &str, marked: &str) -> String {
    let plain = marked.replace("$0", "");
    assert!(text.contains(&plain), "{plain} is not in the fixture");
    text.replacen(&plain, marked, 1)
}

/// What `describe` makes of `text`, which must be the same with CRLF.
fn with_either_line_ending(text: &str, describe: impl Fn(&str) -> String) -> String {
    let clean = describe(text);
    assert_eq!(describe(&text.replace('\n', "\r\n")), clean);
    clean
}

/// The lines that `edits` change, as they then read.
fn changed_lines(file: &TestFile, edits: &[Edit]) -> String {
    let after = apply(file.text(), edits);
    let (before, after) = (
        String::from_utf8_lossy(file.text()),
        String::from_utf8_lossy(&after),
    );
    before
        .lines()
        .zip(after.lines())
        .filter(|(before, after)| before != after)
        .map(|(_, after)| format!("{}\n", after.trim()))
        .collect()
}

/// The lines that have ranges, with each range in `«»` after its tag.
fn marked_lines(
    file: &TestFile,
    ranges: impl IntoIterator<Item = (impl AsRef<str>, Range<usize>)>,
) -> String {
    let marks = ranges.into_iter().flat_map(|(tag, range)| {
        [
            Edit::insert(range.start, format!("«{}", tag.as_ref())),
            Edit::insert(range.end, "»"),
        ]
    });
    changed_lines(file, &marks.collect::<Vec<_>>())
}
