//! Finds a function and its instructions in another version of a test.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use wavecheck_testfile::{Item, TestFile};

pub(crate) fn function<'a>(file: &'a TestFile, like: &Item) -> Option<&'a Item> {
    let name = like.name();
    (file.functions()).find(|function| function.kind() == like.kind() && function.name() == name)
}

/// For each instruction of `new`, its index in `old`. An instruction that was edited in place stands for its old self.
pub(crate) fn instructions(new: &Item, old: &Item) -> Vec<Option<usize>> {
    fn texts(function: &Item) -> Vec<&[u8]> {
        let start = function.range().start;
        let ranges = function.instructions().into_iter().map(|found| found.range);
        ranges
            .map(|range| &function.text()[range.start - start..range.end - start])
            .collect()
    }
    let after = texts(new);
    if new.fingerprint() == old.fingerprint() {
        return (0..after.len()).map(Some).collect();
    }
    let mut indices = vec![None; after.len()];
    for change in capture_diff_slices(Algorithm::Patience, &texts(old), &after) {
        let (tag, before, after) = change.as_tag_tuple();
        if tag == DiffTag::Equal || before.len() == after.len() {
            after
                .zip(before)
                .for_each(|(new, old)| indices[new] = Some(old));
        }
    }
    indices
}
