//! Text that remembers where in the test each of its bytes came from.

use std::fmt;
use std::ops::{Deref, Range};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin {
    start: u32,
    len: u16,
    /// The byte is data, from a path or from `%%`: neither a substitution nor shell syntax.
    inert: bool,
}

/// A string assembled from pieces of a test, with a map back to them.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Text {
    string: String,
    origins: Vec<Origin>,
    /// Where the text lies when it is empty.
    anchor: usize,
}

impl Text {
    /// Text that is written at `offset` of the test.
    pub fn written(string: &str, offset: usize) -> Text {
        let origins = (offset..offset + string.len())
            .map(|start| Origin {
                start: start as u32,
                len: 1,
                inert: false,
            })
            .collect();
        Text {
            string: string.to_owned(),
            origins,
            anchor: offset,
        }
    }

    /// Text that is not in the test, and stands for `range` of it.
    pub fn standing_for(string: &str, range: Range<usize>) -> Text {
        let mut text = Text::empty(range.start);
        text.push_replacement(string, range, false);
        text
    }

    pub(crate) fn empty(anchor: usize) -> Text {
        Text {
            anchor,
            ..Text::default()
        }
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    /// The part of the test that `part`, a range of this text, came from.
    pub fn source_range(&self, part: Range<usize>) -> Range<usize> {
        let end_of = |origin: &Origin| origin.start as usize + usize::from(origin.len);
        let origins = self.origins.get(part.clone()).unwrap_or_default();
        let start = origins.iter().map(|origin| origin.start as usize).min();
        match start.zip(origins.iter().map(end_of).max()) {
            Some((start, end)) => start..end,
            None => {
                let next = self
                    .origins
                    .get(part.start)
                    .map(|origin| origin.start as usize);
                let point = next
                    .or(self.origins.last().map(end_of))
                    .unwrap_or(self.anchor);
                point..point
            }
        }
    }

    /// The part of the test that the whole text came from.
    pub fn range(&self) -> Range<usize> {
        self.source_range(0..self.len())
    }

    /// Whether the byte at `index` came from a path or from `%%`, and so has no special meaning.
    pub fn is_inert(&self, index: usize) -> bool {
        self.origins[index].inert
    }

    /// Whether `syntax` stands at `index` with its special meaning.
    pub(crate) fn has_syntax(&self, index: usize, syntax: &str) -> bool {
        self.string.as_bytes()[index..].starts_with(syntax.as_bytes()) && !self.is_inert(index)
    }

    pub(crate) fn find_syntax(&self, from: usize, syntax: &str) -> Option<usize> {
        memchr::memchr_iter(syntax.as_bytes()[0], &self.string.as_bytes()[from..])
            .map(|index| from + index)
            .find(|&index| self.has_syntax(index, syntax))
    }

    pub(crate) fn push_part(&mut self, other: &Text, part: Range<usize>) {
        self.string.push_str(&other.string[part.clone()]);
        self.origins.extend_from_slice(&other.origins[part]);
    }

    pub(crate) fn push(&mut self, other: &Text) {
        self.push_part(other, 0..other.len());
    }

    pub(crate) fn push_replacement(&mut self, string: &str, range: Range<usize>, inert: bool) {
        let len = u16::try_from(range.len()).unwrap_or(u16::MAX);
        self.string.push_str(string);
        self.origins.resize(
            self.string.len(),
            Origin {
                start: range.start as u32,
                len,
                inert,
            },
        );
    }

    pub(crate) fn part(&self, part: Range<usize>) -> Text {
        let mut text = Text::empty(self.source_range(part.start..part.start).start);
        text.push_part(self, part);
        text
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.string.truncate(len);
        self.origins.truncate(len);
    }

    pub(crate) fn trimmed(&self) -> Text {
        let end = self.trim_end().len();
        self.part(end - self[..end].trim_start().len()..end)
    }

    /// Copies the text, letting `replace` write something else for what starts at each `%`.
    /// It returns how many bytes it replaced.
    pub(crate) fn rewrite(
        &self,
        mut replace: impl FnMut(usize, &mut Text) -> Option<usize>,
    ) -> Text {
        let mut result = Text::empty(self.anchor);
        let mut copied = 0;
        while let Some(index) = self.find_syntax(copied, "%") {
            result.push_part(self, copied..index);
            copied = index
                + replace(index, &mut result).unwrap_or_else(|| {
                    result.push_part(self, index..index + 1);
                    1
                });
        }
        result.push_part(self, copied..self.len());
        result
    }

    /// Turns each `%%` into a `%` that starts no substitution.
    pub(crate) fn with_percents_escaped(&self) -> Text {
        self.rewrite(|index, result| {
            self.has_syntax(index + 1, "%").then(|| {
                result.push_replacement("%", self.source_range(index..index + 2), true);
                2
            })
        })
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.string
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.string)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}@{:?}", self.string, self.range())
    }
}
