//! An output seen as a head, one piece for each function, and a tail; and a new output made of such pieces.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use bytes::Bytes;
use rustc_hash::FxHashMap;
use wavecheck_runner::Output;

use super::label::{self, Numbers};
use super::split::{Format, preamble_start, split};
use crate::source::{Code, Key};
use crate::{WholeReason, diagnostic};

/// A function that an output is expected to have.
pub(crate) struct Place<'a> {
    pub name: Cow<'a, [u8]>,
    pub key: Key,
    /// How many functions llc creates before it.
    pub created: usize,
}

struct Piece {
    stdout: Range<usize>,
    stderr: Range<usize>,
    numbers: Numbers,
    long_branches: usize,
}

pub(crate) struct Layout {
    pub stdout: Bytes,
    pub stderr: Bytes,
    format: Format,
    /// What lies between the head and the tail.
    bodies: Range<usize>,
    pieces: FxHashMap<Key, Piece>,
}

impl Layout {
    /// Succeeds only if the functions at `places` account for all of the output's order, labels and messages.
    pub fn of(output: &Output, code: &Code, places: &[Place]) -> Result<Layout, WholeReason> {
        let Output { stdout, stderr, .. } = output;
        let (format, functions) = split(stdout);
        let names = functions
            .iter()
            .map(|function| &stdout[function.name.clone()]);
        if !names.eq(places.iter().map(|place| &*place.name)) {
            return Err(WholeReason::UnexpectedOutput);
        }
        let start = (functions.first()).map_or(stdout.len(), |first| preamble_start(stdout, first));
        let (mut end, mut said, mut long_branches) = (start, 0, 0);
        let mut pieces = FxHashMap::default();
        for (printed, (function, place)) in functions.iter().zip(places).enumerate() {
            if preamble_start(stdout, function) != end {
                return Err(WholeReason::UnexpectedOutput);
            }
            let range = end..function.range.end;
            let messages = (stderr[said..].lines_with_terminator())
                .take_while(|line| diagnostic::subject(line) == Some(&place.name));
            let messages = said..said + messages.map(<[u8]>::len).sum::<usize>();
            // Remarks quote machine instructions.
            label::verify_mir(&stderr[messages.clone()])?;
            let numbers = Numbers {
                created: place.created,
                printed,
                long_branches,
            };
            let own_branches = match format {
                Format::Assembly => label::verify_assembly(&stdout[range.clone()], numbers)?,
                Format::Mir => label::verify_mir(&stdout[range.clone()]).map(|()| 0)?,
            };
            (end, said) = (range.end, messages.end);
            long_branches += own_branches;
            let piece = Piece {
                stdout: range,
                stderr: messages,
                numbers,
                long_branches: own_branches,
            };
            pieces.insert(place.key, piece);
        }
        for (text, format) in [(&stdout[start..end], format), (stderr, Format::Mir)] {
            label::verify_names(text, format, &|name| code.names(name))?;
        }
        if said != stderr.len() {
            return Err(WholeReason::Messages);
        }
        Ok(Layout {
            stdout: stdout.clone(),
            stderr: stderr.clone(),
            format,
            bodies: start..end,
            pieces,
        })
    }

    /// The output that has the functions at `places`, each taken from the first of `sources` that has it.
    /// The head and tail are those of `self`.
    pub fn splice(&self, sources: &[&Layout], places: &[Place]) -> Result<Layout, WholeReason> {
        if self.pieces.is_empty() || places.is_empty() {
            return Err(WholeReason::EveryFunction);
        }
        let size = sources.iter().map(|source| source.stdout.len()).sum();
        let (mut stdout, mut stderr) = (Vec::with_capacity(size), Vec::new());
        let mut pieces = FxHashMap::with_capacity_and_hasher(places.len(), Default::default());
        let mut long_branches = 0;
        stdout.extend_from_slice(&self.stdout[..self.bodies.start]);
        for (printed, place) in places.iter().enumerate() {
            let (source, old) = (sources.iter())
                .find_map(|source| Some((source, source.pieces.get(&place.key)?)))
                .ok_or(WholeReason::UnexpectedOutput)?;
            let numbers = Numbers {
                created: place.created,
                printed,
                long_branches,
            };
            let starts = (stdout.len(), stderr.len());
            let text = &source.stdout[old.stdout.clone()];
            match self.format {
                Format::Assembly => label::renumber(text, old.numbers, numbers, &mut stdout)?,
                Format::Mir => stdout.extend_from_slice(text),
            }
            stderr.extend_from_slice(&source.stderr[old.stderr.clone()]);
            long_branches += old.long_branches;
            let piece = Piece {
                stdout: starts.0..stdout.len(),
                stderr: starts.1..stderr.len(),
                numbers,
                long_branches: old.long_branches,
            };
            pieces.insert(place.key, piece);
        }
        let bodies = self.bodies.start..stdout.len();
        stdout.extend_from_slice(&self.stdout[self.bodies.end..]);
        Ok(Layout {
            stdout: stdout.into(),
            stderr: stderr.into(),
            format: self.format,
            bodies,
            pieces,
        })
    }
}
