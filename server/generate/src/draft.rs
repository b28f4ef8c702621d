//! What a generator hands back: the script's text for each part of the test.
//!
//! A generator knows nothing of notes, line endings, the list of unused prefixes, safety or edits.

use std::ops::Range;

use bstr::BString;
use bytes::Bytes;

use crate::{input::Input, line::push_line, outcome::Reason, prefixes::Coverage};

#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    /// In order, and covering the input's `range` without gaps.
    pub sections: Vec<Section>,
    /// Where and why the generator gives up on the whole test.
    pub stop: Option<(Range<usize>, Reason)>,
}

/// Whole lines of the test that are regenerated, or left alone, together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Section {
    pub old: Range<usize>,
    /// The function that it holds; `None` for the text between functions.
    pub function: Option<BString>,
    /// The script's lines, each ending in `\n`. `None` stands for the old bytes.
    pub new: Option<Bytes>,
    pub coverage: Coverage,
    /// Why the generator itself left the section alone.
    pub obstacle: Option<Reason>,
}

impl Section {
    /// The section at `old`, which the script only rids of trailing blanks.
    pub fn copied(input: &Input, old: Range<usize>) -> Section {
        let mut text = Vec::with_capacity(old.len());
        input
            .lines(old.clone())
            .for_each(|line| push_line(&mut text, &[line.text]));
        Section::rewritten(input.text, old, &[&text])
    }

    /// The section at `old` in `text`, whose new lines are the `parts` joined.
    pub fn rewritten(text: &[u8], old: Range<usize>, parts: &[&[u8]]) -> Section {
        let rest = parts
            .iter()
            .try_fold(&text[old.clone()], |rest, part| rest.strip_prefix(*part));
        let unchanged = rest.is_some_and(<[u8]>::is_empty);
        Section {
            old,
            new: (!unchanged).then(|| parts.concat().into()),
            ..Section::default()
        }
    }
}
