//! A test after several rounds of edits, with those edits as one round on the original.

use std::ops::Range;

use wavecheck_script::{Edit, OffsetMap, apply, compose};
use wavecheck_testfile::TestFile;

use crate::outcome::{Change, Generated};

#[derive(Clone)]
pub struct Rewrite {
    file: TestFile,
    /// From the original to `file`, in order.
    edits: Vec<Edit>,
    /// What the regenerations so far have reported, at places in the original and without edits.
    reported: Generated,
}

impl Rewrite {
    pub fn new(original: &TestFile) -> Rewrite {
        Rewrite {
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

    /// Applies edits to the test as it is now.
    pub fn edit(&mut self, later: &[Edit]) {
        let text = self.file.text();
        self.edits = compose(&self.edits, text, later);
        self.file = self.file.edited(apply(text, later).into());
    }

    /// Applies a regeneration of the test as it is now.
    pub fn regenerate(&mut self, mut generated: Generated) {
        let edits = generated.edits();
        let offsets = OffsetMap::new(&self.edits);
        let move_back =
            |range: &mut Range<usize>| *range = offsets.back(range.start)..offsets.back(range.end);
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
        let Rewrite {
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
}
