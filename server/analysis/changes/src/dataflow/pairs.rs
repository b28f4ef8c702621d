//! Which register of the new version holds the value that each register of the old one holds.

use std::ops::Range;

use wavecheck_output::{RegisterFile, registers};

/// Consecutive 16-bit halves of registers, as true16 instructions write one half and keep the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Slots {
    file: RegisterFile,
    halves: Range<usize>,
}

impl Slots {
    pub fn of(file: RegisterFile, numbers: Range<usize>) -> Slots {
        Slots {
            file,
            halves: 2 * numbers.start..2 * numbers.end,
        }
    }

    /// One for each of the line's [`registers`].
    pub fn in_line(line: &str) -> impl Iterator<Item = Slots> {
        registers(line).map(|register| {
            let mut slots = Slots::of(register.file, register.numbers);
            match &line[register.range.end..] {
                rest if rest.starts_with(".l") || rest.starts_with("_lo16") => {
                    slots.halves.end -= 1
                }
                rest if rest.starts_with(".h") || rest.starts_with("_hi16") => {
                    slots.halves.start += 1
                }
                _ => {}
            }
            slots
        })
    }

    /// The three files are interleaved, so that low registers have low indices.
    pub fn indices(&self) -> impl Iterator<Item = usize> + use<> {
        let file = self.file as usize;
        self.halves.clone().map(move |half| 3 * half + file)
    }
}

/// A one-to-one map between some old slots and some new ones. Slots beyond its end are never written.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Pairs {
    forward: Vec<Option<u16>>,
    backward: Vec<Option<u16>>,
}

impl Pairs {
    /// As on entry to a function that names the slots `named`.
    pub fn identity<'a>(named: impl Iterator<Item = &'a Slots>) -> Pairs {
        let end = named.map(|slots| 3 * slots.halves.end).max().unwrap_or(0);
        let forward: Vec<_> = (0..end as u16).map(Some).collect();
        Pairs {
            backward: forward.clone(),
            forward,
        }
    }

    fn matches(&self, old: &Slots, new: &Slots) -> impl Iterator<Item = bool> {
        let holds = |(old, new): (usize, usize)| match self.forward.get(old) {
            Some(paired) => *paired == Some(new as u16),
            None => old == new,
        };
        old.indices().zip(new.indices()).map(holds)
    }

    pub fn holds(&self, old: &Slots, new: &Slots) -> bool {
        self.matches(old, new).all(|holds| holds)
    }

    pub fn holds_in_part(&self, old: &Slots, new: &Slots) -> bool {
        self.matches(old, new).any(|holds| holds)
    }

    /// Both versions write one value, to `old` and to `new`.
    pub fn define(&mut self, old: &Slots, new: &Slots) {
        for (old, new) in old.indices().zip(new.indices()) {
            if let Some(earlier) = self.forward[old].take() {
                self.backward[usize::from(earlier)] = None;
            }
            if let Some(earlier) = self.backward[new].replace(old as u16) {
                self.forward[usize::from(earlier)] = None;
            }
            self.forward[old] = Some(new as u16);
        }
    }

    /// Keeps in `known` what also holds on a path with `other`, and tells whether that changed it. `None` is no path.
    pub fn meet(known: &mut Option<Pairs>, other: &Pairs) -> bool {
        let Some(known) = known else {
            *known = Some(other.clone());
            return true;
        };
        let own = known.forward.iter_mut().chain(&mut known.backward);
        let lost = own.zip(other.forward.iter().chain(&other.backward));
        let lost = lost
            .filter(|(own, other)| own != other)
            .filter_map(|(own, _)| own.take());
        lost.count() > 0
    }
}
