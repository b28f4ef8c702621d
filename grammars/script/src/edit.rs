//! A change to a text, and applying several at once.

use std::ops::Range;

/// Replaces the bytes in `range` with `text`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: Vec<u8>,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<Vec<u8>>) -> Edit {
        Edit {
            range,
            text: text.into(),
        }
    }

    pub fn insert(offset: usize, text: impl Into<Vec<u8>>) -> Edit {
        Edit::replace(offset..offset, text)
    }

    pub fn delete(range: Range<usize>) -> Edit {
        Edit::replace(range, Vec::new())
    }
}

/// Applies edits that all refer to `text`. They may come in any order; insertions at one offset keep theirs.
///
/// # Panics
/// If two edits overlap or one lies outside the text, which is a fault in whatever made them.
pub fn apply(text: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let added: usize = edits.iter().map(|edit| edit.text.len()).sum();
    let mut result = Vec::with_capacity(text.len() + added);
    let mut copied = 0;
    for edit in ordered {
        assert!(
            copied <= edit.range.start,
            "edits overlap at byte {}",
            edit.range.start
        );
        result.extend_from_slice(&text[copied..edit.range.start]);
        result.extend_from_slice(&edit.text);
        copied = edit.range.end;
    }
    result.extend_from_slice(&text[copied..]);
    result
}
