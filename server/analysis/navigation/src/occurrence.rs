//! A place where a name is written, and whether the cursor is on it.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub range: Range<usize>,
    /// A prefix is defined by the RUN lines that enable it.
    pub is_definition: bool,
}

/// Whether a cursor at `offset` is on `range`. Editors put it between characters, so the end counts.
pub(crate) fn touches(range: &Range<usize>, offset: usize) -> bool {
    range.start <= offset && offset <= range.end
}
