//! A change to a text, applying several at once, and following an offset through them.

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

    /// Deletes `word` and the blanks before it.
    pub fn delete_word(text: &[u8], word: Range<usize>) -> Edit {
        let blanks = text[..word.start]
            .iter()
            .rev()
            .take_while(|byte| matches!(byte, b' ' | b'\t'));
        Edit::delete(word.start - blanks.count()..word.end)
    }

    pub fn delete(range: Range<usize>) -> Edit {
        Edit::replace(range, Vec::new())
    }

    /// The same edit to the part of the text that begins at `start`.
    pub fn relative_to(&self, start: usize) -> Edit {
        Edit::replace(
            self.range.start - start..self.range.end - start,
            &self.text[..],
        )
    }
}

/// Applies edits that all refer to `text`. They may come in any order; insertions at one offset keep theirs.
///
/// # Panics
/// If two edits overlap or one lies outside the text, which is a fault in whatever made them.
pub fn apply(text: &[u8], edits: &[Edit]) -> Vec<u8> {
    let added: usize = edits.iter().map(|edit| edit.text.len()).sum();
    let mut result = Vec::with_capacity(text.len() + added);
    let mut copied = 0;
    for edit in ordered(edits) {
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

fn ordered(edits: &[Edit]) -> Vec<&Edit> {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_key(|edit| (edit.range.start, edit.range.end));
    ordered
}

/// Converts offsets between a text and the result of applying edits to it.
///
/// An offset within a replaced span goes to the start of its counterpart, and one at an insertion goes after it.
pub struct OffsetMap {
    /// Where each edit lies before and after, in order.
    spans: Vec<[Range<usize>; 2]>,
}

impl OffsetMap {
    pub fn new(edits: &[Edit]) -> OffsetMap {
        let mut ends = [0, 0];
        let place = |edit: &Edit| {
            let start = ends[1] + edit.range.start - ends[0];
            ends = [edit.range.end, start + edit.text.len()];
            [edit.range.clone(), start..ends[1]]
        };
        OffsetMap {
            spans: ordered(edits).into_iter().map(place).collect(),
        }
    }

    pub fn forward(&self, offset: usize) -> usize {
        self.convert(offset, 0, 1)
    }

    pub fn back(&self, offset: usize) -> usize {
        self.convert(offset, 1, 0)
    }

    fn convert(&self, offset: usize, from: usize, to: usize) -> usize {
        let begun = self
            .spans
            .partition_point(|span| span[from].start <= offset);
        match self.spans[..begun].last() {
            Some(span) if offset < span[from].end => span[to].start,
            Some(span) => span[to].end + offset - span[from].end,
            None => offset,
        }
    }
}

/// One round of edits that does what `earlier` and then `later` do. `text` is the result of `earlier`.
pub fn compose(earlier: &[Edit], text: &[u8], later: &[Edit]) -> Vec<Edit> {
    // Each entry is a span of `text`, with the span of the original that it replaced, or else the later edit to it.
    let placed = OffsetMap::new(earlier).spans.into_iter();
    let mut spans: Vec<_> = (placed.map(|[old, new]| (new, Ok(old))))
        .chain(later.iter().map(|edit| (edit.range.clone(), Err(edit))))
        .collect();
    spans.sort_by_key(|(span, _)| (span.start, span.end));

    // The end of the last earlier edit so far, in the original and in `text`.
    let mut ends = [0, 0];
    let mut composed = Vec::new();
    let mut spans = spans.into_iter().peekable();
    while let Some(start) = spans.peek().map(|(span, _)| span.start) {
        let (old_start, mut end, mut within) = (ends[0] + start - ends[1], start, Vec::new());
        while let Some((span, origin)) = spans.next_if(|(span, _)| span.start <= end) {
            end = end.max(span.end);
            match origin {
                Ok(old) => ends = [old.end, span.end],
                Err(edit) => within.push(edit.relative_to(start)),
            }
        }
        composed.push(Edit::replace(
            old_start..ends[0] + end - ends[1],
            apply(&text[start..end], &within),
        ));
    }
    composed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_follow_their_text() {
        let offsets = OffsetMap::new(&[
            Edit::delete(6..8),
            Edit::insert(1, "xy"),
            Edit::replace(3..5, "z"),
        ]);
        assert_eq!(
            [0, 1, 3, 4, 5, 7, 8].map(|offset| offsets.forward(offset)),
            [0, 3, 5, 5, 6, 7, 7]
        );
        assert_eq!(
            [0, 2, 3, 5, 6, 7].map(|offset| offsets.back(offset)),
            [0, 1, 1, 3, 5, 8]
        );
    }

    #[test]
    fn any_rounds_of_edits_equal_the_one_round_made_of_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let original = b"0123456789abcdefghij";
            let (mut text, mut composed) = (original.to_vec(), Vec::new());
            for _ in 0..3 {
                let mut cuts: Vec<usize> = (0..6).map(|_| random.usize(..=text.len())).collect();
                cuts.sort_unstable();
                let edits: Vec<Edit> = cuts
                    .chunks(2)
                    .map(|cut| Edit::replace(cut[0]..cut[1], &"UVWXYZ"[random.usize(..=6)..]))
                    .collect();
                composed = compose(&composed, &text, &edits);
                text = apply(&text, &edits);
            }
            assert_eq!(apply(original, &composed), text);
        }
    }
}
