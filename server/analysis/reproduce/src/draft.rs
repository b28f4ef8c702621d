//! A new test while it is tidied, and its text.

use bstr::ByteSlice;
use wavecheck_check::Test;
use wavecheck_runner::Ticket;
use wavecheck_script::{Target, split_flag};
use wavecheck_testfile::{Item, ItemKind, Language, TestFile};
use wavecheck_tidy::{Step, Tidying, most_of};

use crate::Result;
use crate::recipe::{Recipe, name_of};

/// These say what is tested, even where the test shows the same without them.
const DEFINING: [&str; 10] = [
    "mtriple",
    "march",
    "mcpu",
    "run-pass",
    "passes",
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
    "global-isel",
];

/// A test that has a RUN line and no checks yet.
pub struct NewTest {
    pub language: Language,
    pub text: Vec<u8>,
    /// What the compiler says of it, if it fails. There is then nothing to make checks from.
    pub failure: Option<String>,
    /// Why it is not as small or as plain as it could be.
    pub caveat: Option<String>,
}

/// Whether a command and a text still show what the test is for.
pub(crate) type Holds<'a> = &'a dyn Fn(&Recipe, &[u8]) -> Result<bool>;

#[derive(Clone)]
pub(crate) struct Reproducer {
    pub recipe: Recipe,
    pub file: TestFile,
}

impl Reproducer {
    pub fn holds(&self, holds: Holds) -> Result<bool> {
        holds(&self.recipe, self.file.text())
    }

    /// Becomes `other` if that holds.
    pub fn adopt(&mut self, other: Reproducer, holds: Holds) -> Result<bool> {
        let is_good = other.holds(holds)?;
        if is_good {
            *self = other;
        }
        Ok(is_good)
    }

    pub fn with_text(&self, text: impl Into<bytes::Bytes>) -> Reproducer {
        let (recipe, file) = (self.recipe.clone(), self.recipe.parse(text));
        Reproducer { recipe, file }
    }

    fn with_recipe(&self, recipe: Recipe) -> Reproducer {
        let file = self.file.clone();
        Reproducer { recipe, file }
    }

    /// Puts the whole target on the RUN line, where a reader looks for it, in the compiler's own spelling.
    pub fn name_target(&mut self, test: &Test, holds: Holds, ticket: &Ticket) -> Result<()> {
        let command = self.recipe.last().typed().in_module(self.file.triple());
        let Target {
            triple: Some(triple),
            march: None,
            mcpu,
            ..
        } = command.target
        else {
            return Ok(());
        };
        let gpu = mcpu.or_else(|| self.file.target_cpu());
        let mut recipe = self.recipe.replacing(&["mtriple", "mcpu"], &[]);
        recipe = recipe.with_flags(
            [
                test.target_flags(triple, gpu, ticket),
                recipe.last().flags.clone(),
            ]
            .concat(),
        );
        self.adopt(self.with_recipe(recipe), holds).map(drop)
    }

    /// Removes the flags and features that make no difference.
    pub fn drop_flags(&mut self, holds: Holds) -> Result<()> {
        let flags = self.recipe.last().flags.clone();
        let mut optional: Vec<(usize, Option<&str>)> = Vec::new();
        for (index, flag) in flags.iter().enumerate() {
            match split_flag(flag) {
                Some(("mattr", Some(list))) => {
                    optional.extend(list.split(',').map(|it| (index, Some(it))))
                }
                _ if DEFINING.contains(&name_of(flag)) => {}
                _ => optional.push((index, None)),
            }
        }
        let without = |gone: &[(usize, Option<&str>)]| {
            let kept =
                flags
                    .iter()
                    .enumerate()
                    .filter_map(|(index, flag)| match split_flag(flag) {
                        Some(("mattr", Some(list))) => {
                            let features = list
                                .split(',')
                                .filter(|&it| !gone.contains(&(index, Some(it))));
                            let list = features.collect::<Vec<_>>().join(",");
                            (!list.is_empty()).then(|| format!("-mattr={list}"))
                        }
                        _ => (!gone.contains(&(index, None))).then(|| flag.clone()),
                    });
            self.recipe.with_flags(kept.collect())
        };
        self.recipe = without(&most_of(&optional, |gone| {
            holds(&without(gone), self.file.text())
        })?);
        Ok(())
    }

    pub fn tidy(&mut self, holds: Holds) -> Result<()> {
        let mut tidying = Tidying::new(self.file.clone());
        for &step in Step::all(self.recipe.language) {
            tidying.take(step, |text| holds(&self.recipe, text))?;
        }
        self.file = tidying.file;
        self.drop_flags(holds)
    }

    /// The RUN line and the code, without comments, laid out as LLVM prints it.
    pub fn text(&self) -> Vec<u8> {
        let marker = self.recipe.language.comment_marker();
        let mut text =
            format!("{marker} RUN: {} | FileCheck %s\n", self.recipe.line()).into_bytes();
        let mut previous: Option<&Item> = None;
        for item in self.file.items() {
            let is_apart = previous.is_none_or(|previous| match (previous.kind(), item.kind()) {
                (_, ItemKind::MachineFunction) => true,
                (ItemKind::DocumentMarker, _) | (_, ItemKind::DocumentMarker) => false,
                (before, kind) => before != kind || kind == ItemKind::Function,
            });
            text.extend(is_apart.then_some(b'\n'));
            let labels = item
                .blocks()
                .into_iter()
                .skip(1)
                .filter_map(|block| block.label);
            let mut labels = labels.map(|label| label.start).peekable();
            for line in item.code() {
                text.extend(labels.next_if(|&label| label < line.end).map(|_| b'\n'));
                text.extend(self.file.text()[line].trim_end());
                text.push(b'\n');
            }
            previous = Some(item);
        }
        text
    }

    pub fn finish(&self, failure: Option<String>) -> NewTest {
        NewTest {
            language: self.recipe.language,
            text: self.text(),
            failure,
            caveat: None,
        }
    }
}
