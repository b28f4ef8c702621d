//! The functions of every run's output, arranged for looking up one function in all of them.

use rustc_hash::FxHashMap;
use wavecheck_memo::Digest;
use wavecheck_output::Function;

use crate::dialect::Dialect;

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
        self.get(name)
            .iter()
            .fold(Digest::of_bytes(name), |key, found| {
                key.and(match found {
                    Found::Absent => Digest::default(),
                    Found::Once(printed) => Digest::of_bytes(printed.text),
                    Found::Ambiguous => Digest::of_bytes(name),
                })
            })
    }
}

/// Each function that `is_seen`, with the end of its body.
///
/// The scripts want a line in each body. For an empty one they read on to the end of the next function.
pub(crate) fn read_as_script(
    functions: &[Function],
    dialect: Dialect,
    is_seen: impl Fn(&Function) -> bool,
) -> impl Iterator<Item = (&Function, usize)> {
    let mut rest = functions.iter();
    std::iter::from_fn(move || {
        let function = rest.find(|function| is_seen(function))?;
        let runs_on = function.body.is_empty() && !dialect.finds_every_function;
        let last = if runs_on {
            rest.find(|next| !next.body.is_empty())?
        } else {
            function
        };
        Some((function, last.body.end))
    })
}

pub(crate) fn unquoted(name: &[u8]) -> &[u8] {
    match name {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        _ => name,
    }
}
