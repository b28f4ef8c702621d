//! One regex of a pattern on its own, for those who fit a pattern to a line piece by piece.

use super::{Regex, tree::Haystack};
use crate::{Options, limits::Budget};

pub struct Fragment {
    regex: Regex,
    ignore_case: bool,
}

impl Fragment {
    /// `source` is what stands between `{{` and `}}`. `None` if FileCheck rejects it.
    pub fn parse(source: &[u8], options: &Options) -> Option<Fragment> {
        Some(Fragment {
            regex: Regex::parse(source, &options.rules).ok()?,
            ignore_case: options.rules.ignore_case,
        })
    }

    /// Wherever a match that begins at `start` can end, in ascending order. Nowhere, if that is too costly to find.
    pub fn ends(&self, line: &[u8], start: usize) -> Vec<usize> {
        let mut haystack = Haystack {
            text: line,
            ignore_case: self.ignore_case,
            budget: Budget::for_text(line),
        };
        (self.regex.tree.ends(&[start], &mut haystack)).unwrap_or_default()
    }
}
