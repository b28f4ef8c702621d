//! Holds a view's function, RUN lines and pass by what they are, since edits change their numbers and places.

use serde::{Deserialize, Serialize};
use similar::TextDiff;
use wavecheck_check::printable;
use wavecheck_testfile::{Item, TestFile};

use crate::{Error, Result};

/// What a view shows. A client keeps it, and gets a new one with each answer, so it follows edits step by step.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Anchor {
    pub(super) function: Option<HeldFunction>,
    pub(super) run: Option<Held>,
    pub(super) other_run: Option<Held>,
    pub(super) pass: Option<Held>,
    /// The digest of a preview's two texts.
    pub(super) preview: Option<u64>,
}

impl Anchor {
    /// For a view that goes to the function at a cursor.
    pub fn without_function(self) -> Anchor {
        Anchor {
            function: None,
            ..self
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct HeldFunction {
    name: String,
    previous: Option<String>,
    next: Option<String>,
}

/// A MIR test's own functions come after the IR ones of the same names.
fn functions(file: &TestFile) -> Vec<&Item> {
    let kind = file.functions().next_back().map(Item::kind);
    Vec::from_iter(file.functions().filter(|it| Some(it.kind()) == kind))
}

impl HeldFunction {
    pub fn at(file: &TestFile, offset: usize) -> Option<HeldFunction> {
        let all = functions(file);
        let index = all.iter().position(|it| it.range().contains(&offset))?;
        Some(HeldFunction::nth(&all, index))
    }

    fn nth(all: &[&Item], index: usize) -> HeldFunction {
        let name = |index: usize| all.get(index).map(|it| printable(&it.name()));
        HeldFunction {
            name: name(index).unwrap_or_default(),
            previous: index.checked_sub(1).and_then(name),
            next: name(index + 1),
        }
    }

    /// Where the function starts. One that has been renamed is known by its neighbours.
    pub fn find(&self, file: &TestFile) -> Result<usize> {
        let all = functions(file);
        let named = all.iter().position(|it| printable(&it.name()) == self.name);
        let renamed = || {
            (0..all.len()).find(|&index| {
                let other = HeldFunction::nth(&all, index);
                (&other.previous, &other.next) == (&self.previous, &self.next)
            })
        };
        let found = named.or_else(renamed).map(|index| all[index].range().start);
        found.ok_or_else(|| Error::Because(format!("@{} is no longer in the test", self.name)))
    }
}

/// One of a list of texts, with the list as it then was.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Held {
    all: Vec<String>,
    index: usize,
}

impl Held {
    pub fn new(all: &[String], index: usize) -> Held {
        let all = all.to_vec();
        Held { all, index }
    }

    /// Its index in `new`, if it is there as it was.
    pub fn find(&self, new: &[String]) -> Option<usize> {
        let text = self.all.get(self.index)?;
        let twins = self.all[..self.index].iter().filter(|it| *it == text);
        let places = (0..new.len()).filter(|&index| new[index] == *text);
        places.take(twins.count() + 1).last()
    }

    /// The same, but it may have been edited: it is the new text most like it, unless that is more like another
    /// that has gone.
    pub fn follow(&self, new: &[String]) -> Option<usize> {
        self.find(new).or_else(|| {
            let edited = most_like(self.all.get(self.index)?, new, &self.all)?;
            let setup = most_like(&new[edited], &self.all, new)?;
            (self.all[setup] == self.all[self.index]).then_some(edited)
        })
    }

    /// The index in `new` that is `step` away. One that has gone counts as lying after the last that came before it.
    pub fn step(&self, new: &[String], step: isize) -> Option<usize> {
        let index = match self.find(new) {
            Some(index) => index.checked_add_signed(step),
            None if step == 0 => None,
            None => {
                let mut earlier = (0..self.index.min(self.all.len())).rev();
                let before = earlier.find_map(|index| Held::new(&self.all, index).find(new));
                let next = before.map_or(0, |index| index + 1);
                next.checked_add_signed(step - isize::from(step > 0))
            }
        };
        index.filter(|&index| index < new.len())
    }
}

/// The index of the candidate that is most like `text`, among those that are not `taken`.
fn most_like(text: &str, candidates: &[String], taken: &[String]) -> Option<usize> {
    let free = (0..candidates.len()).filter(|&index| !taken.contains(&candidates[index]));
    let likeness = |index: usize| TextDiff::from_chars(text, &candidates[index]).ratio();
    let best = free
        .map(|index| (likeness(index), index))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, index)| index)
}

#[cfg(test)]
mod tests {
    use wavecheck_testfile::Language;

    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    #[test]
    fn a_line_is_followed_through_edits_and_never_replaced_by_its_sibling() {
        let held = Held::new(&words("gfx900 gfx1100"), 1);
        for (new, expected) in [
            ("gfx803 gfx900 gfx1100", Some(2)),
            ("gfx1100", Some(0)),
            ("gfx900 gfx1200", Some(1)),
            ("tahiti gfx900 gfx1101", Some(2)),
            ("gfx1100 gfx1101 gfx900", Some(0)),
            ("gfx900", None),
            ("gfx906", None),
        ] {
            assert_eq!(held.follow(&words(new)), expected, "{new}");
        }
    }

    #[test]
    fn steps_go_on_from_a_pass_that_has_gone() {
        let held = Held::new(&words("a b c"), 1);
        let steps = |new| [-1, 0, 1].map(|step| held.step(&words(new), step));
        assert_eq!(steps("b c"), [None, Some(0), Some(1)]);
        assert_eq!(steps("x a c"), [Some(1), None, Some(2)]);
        assert_eq!(steps("c"), [None, None, Some(0)]);
    }

    #[test]
    fn a_function_is_followed_through_moves_and_renaming() {
        let file = |names: &str| {
            let define = |name| format!("define void @{name}() {{\n  ret void\n}}\n");
            let text = String::from_iter(names.chars().map(define));
            TestFile::parse(text.into(), Language::Ir)
        };
        let size = file("f").text().len();
        let held = HeldFunction::at(&file("fgh"), size).unwrap();
        let places = ["efgh", "gfh", "fxh", "fh"].map(|names| held.find(&file(names)).ok());
        assert_eq!(places, [Some(2 * size), Some(0), Some(size), None]);
    }
}
