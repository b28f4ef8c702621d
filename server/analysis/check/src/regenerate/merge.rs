//! Regenerates a test that holds merge conflicts.

use std::ops::Range;

use bstr::BString;
use wavecheck_generate::{self as generate, Generated, Generator, LeftAlone, Options, Rewrite};
use wavecheck_runner::Ticket;
use wavecheck_script::{Edit, OffsetMap};
use wavecheck_testfile::TestFile;

use crate::{Regeneration, Test};

impl Test {
    /// Has `work` regenerate the test as it is without its conflicts. With a conflict in anything but generated
    /// checks, the test does not compile, and so nothing changes.
    pub fn without_conflicts(
        &self,
        options: &Options,
        work: impl FnOnce(&Test, &Options) -> Regeneration,
    ) -> Regeneration {
        let resolutions = generate::resolve_conflicts(self.file()).unwrap_or_default();
        // `--function` may leave out the functions that have the conflicts.
        if resolutions.is_empty() || options.flags.names_a_function() {
            return work(self, options);
        }
        self.resolved(&resolutions, options, work)
    }

    /// Resolves conflicts in which each side has added functions by keeping them all, and regenerates if the test has a note.
    pub fn keep_both_sides(&self, options: &Options, ticket: &Ticket) -> Regeneration {
        let Some(both) = generate::keep_both_sides(self.file()) else {
            return Ok(Generated::default());
        };
        let is_hand_written = Generator::of_notes(self.text())?.is_empty();
        self.resolved(
            &both.edits,
            options,
            |test, options| match is_hand_written {
                true => Ok(Generated::default()),
                false => test.regenerate(options, ticket),
            },
        )
    }

    fn resolved(
        &self,
        resolutions: &[Edit],
        options: &Options,
        work: impl FnOnce(&Test, &Options) -> Regeneration,
    ) -> Regeneration {
        let mut rewrite = Rewrite::new(self.file());
        rewrite.edit(resolutions);
        let resolved = self.with_file(rewrite.file().clone());
        let offsets = OffsetMap::new(resolutions);
        let holders = resolutions.iter().map(|edit| {
            let start = offsets.forward(edit.range.start);
            holders(resolved.file(), start..start + edit.text.len())
        });
        let holders: Vec<Option<Vec<BString>>> = holders.collect();
        let conflicted = Vec::from_iter(holders.iter().flatten().flatten().cloned());
        // The checks between functions depend on all of them.
        let only = options
            .only
            .clone()
            .filter(|_| holders.iter().all(Option::is_some));
        let options = Options {
            only: only.map(|only| only.into_iter().chain(conflicted.clone()).collect()),
            ..options.clone()
        };
        rewrite.regenerate(work(&resolved, &options)?);
        let mut generated = rewrite.finish();

        // Where nothing is regenerated, taking one side would only lose the other.
        let keeps_a_side = |left: &LeftAlone| {
            left.function
                .as_ref()
                .is_none_or(|name| conflicted.contains(name))
        };
        if generated.left.iter().any(keeps_a_side) {
            generated.changes.clear();
        }
        Ok(generated)
    }
}

/// The functions or statements that `range` touches. `None` if it starts outside them.
fn holders(file: &TestFile, range: Range<usize>) -> Option<Vec<BString>> {
    let first = file.checked_item_at(range.start)?;
    let others = file
        .items_in(range)
        .iter()
        .filter_map(|item| file.checked_item_at(item.range().start));
    Some(
        [first]
            .into_iter()
            .chain(others)
            .map(|item| item.name().into_owned().into())
            .collect(),
    )
}
