//! A test after several rounds of edits, with those edits as one round on the original.

use std::ops::Range;

use wavecheck_generate::{Change, Generated};
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::TestFile;

#[derive(Clone)]
pub(crate) struct Draft {
    file: TestFile,
    /// From the original to `file`, in order.
    edits: Vec<Edit>,
    /// What the regenerations so far have reported, at places in the original and without edits.
    reported: Generated,
}

impl Draft {
    pub fn new(original: &TestFile) -> Draft {
        Draft {
            file: original.clone(),
            edits: Vec::new(),
            reported: Generated::default(),
        }
    }

    pub fn file(&self) -> &TestFile {
        &self.file
    }

    /// What the latest regeneration left alone, and its conflicts.
    pub fn reported(&self) -> &Generated {
        &self.reported
    }

    /// Applies edits to the draft as it is now.
    pub fn edit(&mut self, later: &[Edit]) {
        let text = self.file.text();
        // Each entry is a span of the current text, with how much the earlier edits lengthened it, or the later edit.
        let earlier = self.placed().map(|(edit, now)| (now, growth(edit), None));
        let mut spans: Vec<_> = earlier
            .chain(later.iter().map(|edit| (edit.range.clone(), 0, Some(edit))))
            .collect();
        spans.sort_by_key(|(span, ..)| (span.start, span.end));

        let (mut edits, mut shift) = (Vec::new(), 0);
        let mut spans = spans.into_iter().peekable();
        while let Some((Range { start, mut end }, mut grown, edit)) = spans.next() {
            let mut within: Vec<&Edit> = edit.into_iter().collect();
            while let Some((span, more, edit)) = spans.next_if(|(span, ..)| span.start <= end) {
                (end, grown) = (end.max(span.end), grown + more);
                within.extend(edit);
            }
            let local = |edit: &&Edit| {
                Edit::replace(
                    edit.range.start - start..edit.range.end - start,
                    &edit.text[..],
                )
            };
            let within: Vec<Edit> = within.iter().map(local).collect();
            let original =
                start.wrapping_add_signed(-shift)..end.wrapping_add_signed(-shift - grown);
            edits.push(Edit::replace(original, apply(&text[start..end], &within)));
            shift += grown;
        }
        self.file = self.file.edited(apply(text, later).into());
        self.edits = edits;
    }

    /// Applies a regeneration of the draft as it is now.
    pub fn regenerate(&mut self, mut generated: Generated) {
        let edits = generated.edits();
        let placed: Vec<_> = self.placed().collect();
        let back = |offset: usize| match placed
            [..placed.partition_point(|(_, now)| now.start <= offset)]
            .last()
        {
            Some((edit, now)) if offset < now.end => edit.range.start,
            Some((edit, now)) => edit.range.end + (offset - now.end),
            None => offset,
        };
        let move_back = |range: &mut Range<usize>| *range = back(range.start)..back(range.end);
        generated
            .left
            .iter_mut()
            .for_each(|left| move_back(&mut left.range));
        generated
            .conflicts
            .iter_mut()
            .for_each(|conflict| move_back(&mut conflict.range));
        for change in &mut generated.changes {
            change.edits.clear();
            move_back(&mut change.range);
            change
                .stale
                .iter_mut()
                .for_each(|stale| move_back(&mut stale.range));
        }
        generated.changes.append(&mut self.reported.changes);
        self.reported = generated;
        self.edit(&edits);
    }

    /// All of it as one regeneration of the original.
    pub fn finish(self) -> Generated {
        let Draft {
            edits,
            reported: mut generated,
            ..
        } = self;
        let changes = &mut generated.changes;
        changes.sort_by_key(|change| change.range.start);
        let mut others = Vec::new();
        for edit in edits {
            let before = changes.partition_point(|change| change.range.start <= edit.range.start);
            match changes[..before]
                .last_mut()
                .filter(|change| edit.range.start <= change.range.end)
            {
                Some(change) => change.edits.push(edit),
                None => others.push(Change {
                    function: None,
                    range: edit.range.clone(),
                    edits: vec![edit],
                    stale: Vec::new(),
                }),
            }
        }
        changes.append(&mut others);
        changes.sort_by_key(|change| change.range.start);
        generated
    }

    /// Each edit, with where its text lies now.
    fn placed(&self) -> impl Iterator<Item = (&Edit, Range<usize>)> {
        self.edits.iter().scan(0, |shift, edit| {
            let start = edit.range.start.wrapping_add_signed(*shift);
            *shift += growth(edit);
            Some((edit, start..start + edit.text.len()))
        })
    }
}

fn growth(edit: &Edit) -> isize {
    edit.text.len() as isize - edit.range.len() as isize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_rounds_of_edits_equal_the_one_round_made_of_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let original = TestFile::parse(
                "0123456789abcdefghij".into(),
                wavecheck_testfile::Language::Ir,
            );
            let mut draft = Draft::new(&original);
            for _ in 0..3 {
                let mut cuts: Vec<usize> = (0..6)
                    .map(|_| random.usize(..=draft.file().text().len()))
                    .collect();
                cuts.sort_unstable();
                let edits: Vec<Edit> = cuts
                    .chunks(2)
                    .map(|cut| Edit::replace(cut[0]..cut[1], &"UVWXYZ"[random.usize(..=6)..]))
                    .collect();
                draft.edit(&edits);
            }
            let expected = draft.file().text().clone();
            assert_eq!(draft.finish().apply(original.text()), expected);
        }
    }
}
