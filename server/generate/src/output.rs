//! The functions of every run's output, arranged for looking up one function in all of them.

use rustc_hash::FxHashMap;

use crate::memo::Digest;

/// One function as a compiler printed it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Printed<'a> {
    /// As the test names it.
    pub name: &'a [u8],
    /// As the output names it, which may add quotes.
    pub label: &'a [u8],
    pub text: &'a [u8],
}

/// One run's output for a function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Found<'a> {
    #[default]
    Absent,
    Once(Printed<'a>),
    /// More than once, with different texts, so that no checks can be written.
    Ambiguous,
}

pub(crate) struct Functions<'a> {
    by_name: FxHashMap<&'a [u8], Vec<Found<'a>>>,
    nowhere: Vec<Found<'a>>,
}

impl<'a> Functions<'a> {
    pub fn new(outputs: &[Vec<Printed<'a>>]) -> Functions<'a> {
        let nowhere = vec![Found::Absent; outputs.len()];
        let mut by_name = FxHashMap::default();
        for (run, functions) in outputs.iter().enumerate() {
            for function in functions {
                let found = &mut by_name
                    .entry(function.name)
                    .or_insert_with(|| nowhere.clone())[run];
                *found = match *found {
                    Found::Absent => Found::Once(*function),
                    Found::Once(first) if first.text == function.text => Found::Once(first),
                    _ => Found::Ambiguous,
                };
            }
        }
        Functions { by_name, nowhere }
    }

    /// One entry for each run.
    pub fn get(&self, name: &[u8]) -> &[Found<'a>] {
        self.by_name.get(name).unwrap_or(&self.nowhere)
    }

    /// A key for what all runs printed for the function.
    pub fn key(&self, name: &[u8]) -> Digest {
        self.get(name).iter().fold(Digest::of(name), |key, found| {
            key.and(match found {
                Found::Absent => Digest::default(),
                Found::Once(printed) => Digest::of(printed.text),
                Found::Ambiguous => Digest::of(name),
            })
        })
    }
}

pub(crate) fn unquoted(name: &[u8]) -> &[u8] {
    match name {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        _ => name,
    }
}
