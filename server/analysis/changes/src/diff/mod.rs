//! What a change to many tests did to their checks, from the old and the new text of each.

mod checks;
mod edit;
mod runs;
mod test;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use wavecheck_check::map_in_parallel;
use wavecheck_script::RunIndex;

pub use checks::Check;
pub use edit::{InstructionEdit, Occurrence};
pub use test::{Cause, ChangeNote, FunctionDiff, NoteKind, Versions};

/// The whole change.
#[derive(Default)]
pub struct Diff {
    /// How many tests changed, new and deleted ones included.
    pub tests: usize,
    /// Those that need attention come first, then regressions.
    pub functions: Vec<FunctionDiff>,
    /// All else, by kind and then by test.
    pub notes: Vec<ChangeNote>,
    /// The edits that the compiler made more than once, the most frequent first.
    pub groups: Vec<Group>,
}

/// All the places where one edit was made, with registers and numbers left open.
pub struct Group {
    pub edit: InstructionEdit,
    /// Each is an index into [`Diff::functions`], and one into that function's edits.
    pub places: Vec<(usize, usize)>,
    pub tests: usize,
}

impl Diff {
    pub fn of(mut tests: Vec<Versions>, threads: usize) -> Diff {
        test::join_renamed(&mut tests);
        let mut diff = Diff {
            tests: tests.len(),
            ..Diff::default()
        };
        for (functions, notes) in map_in_parallel(&tests, threads, test::compare) {
            diff.functions.extend(functions);
            diff.notes.extend(notes);
        }
        diff.functions
            .sort_by_cached_key(|function| function.difference.rank());
        diff.notes.sort_by_key(|note| note.kind);

        let mut places: FxHashMap<&InstructionEdit, Vec<(usize, usize)>> = FxHashMap::default();
        for (index, function) in diff.functions.iter().enumerate() {
            for (place, occurrence) in function.edits.iter().enumerate() {
                places
                    .entry(&occurrence.edit)
                    .or_default()
                    .push((index, place));
            }
        }
        let path = |&(function, _): &(usize, usize)| &diff.functions[function].path;
        let mut groups = Vec::new();
        for (edit, mut places) in places.into_iter().filter(|(_, places)| places.len() > 1) {
            places.sort_by_key(|place| (path(place), diff.functions[place.0].line, *place));
            groups.push(Group {
                edit: edit.clone(),
                tests: places.chunk_by(|a, b| path(a) == path(b)).count(),
                places,
            });
        }
        groups.sort_by_cached_key(|group| (Reverse(group.places.len()), group.edit.clone()));
        Diff { groups, ..diff }
    }

    /// The checks that the RUN line `run` has for the function `name`, in the first test where those changed.
    pub fn function(&self, name: &str, run: RunIndex) -> Option<&FunctionDiff> {
        let mut functions = self.functions.iter();
        functions.find(|it| it.difference.function == name && it.difference.runs.contains(&run))
    }

    /// The functions whose code and RUN lines are as they were, so that the compiler alone changed their checks.
    pub fn by_compiler(&self) -> impl Iterator<Item = &FunctionDiff> {
        self.functions
            .iter()
            .filter(|function| function.cause == Cause::Compiler)
    }
}
