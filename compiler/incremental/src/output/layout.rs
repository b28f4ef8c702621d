//! An output seen as a head, one piece for each function, and a tail; and a new output made of such pieces.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use bytes::Bytes;
use rustc_hash::FxHashMap;
use wavecheck_memo::Digest;
use wavecheck_output::{Function, Syntax, functions};
use wavecheck_runner::Output;

use super::label::{self, Numbers};
use super::messages;
use crate::WholeReason;
use crate::source::Code;

/// A function that an output is expected to have.
pub(crate) struct Place<'a> {
    pub name: Cow<'a, [u8]>,
    pub key: Digest,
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
    syntax: Syntax,
    /// What lies between the head and the tail.
    bodies: Range<usize>,
    pieces: FxHashMap<Digest, Piece>,
}

impl Layout {
    /// Succeeds only if the functions at `places` account for all of the output's order, labels and messages.
    pub fn of(output: &Output, code: &Code, places: &[Place]) -> Result<Layout, WholeReason> {
        let Output { stdout, stderr, .. } = output;
        let functions = functions(stdout);
        let syntax = functions.first().map_or(Syntax::Mir, |first| first.syntax);
        let names = functions
            .iter()
            .map(|function| &stdout[function.name.clone()]);
        if !names.eq(places.iter().map(|place| &*place.name)) {
            return Err(WholeReason::UnexpectedOutput);
        }
        let start = (functions.first()).map_or(stdout.len(), |first| preamble_start(stdout, first));
        let (mut end, mut said, mut long_branches) = (start, messages::about_command(stderr), 0);
        let mut pieces = FxHashMap::default();
        for (printed, (function, place)) in functions.iter().zip(places).enumerate() {
            if preamble_start(stdout, function) != end {
                return Err(WholeReason::UnexpectedOutput);
            }
            let range = end..function.range.end;
            let messages = said..said + messages::about_function(&stderr[said..], &place.name);
            // Remarks quote machine instructions.
            label::verify_mir(&stderr[messages.clone()])?;
            let numbers = Numbers {
                created: place.created,
                printed,
                long_branches,
            };
            let own_branches = match syntax {
                Syntax::Assembly => label::verify_assembly(&stdout[range.clone()], numbers)?,
                Syntax::Ir | Syntax::Mir => {
                    label::verify_mir(&stdout[range.clone()]).map(|()| 0)?
                }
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
        for (text, syntax) in [(&stdout[start..end], syntax), (stderr, Syntax::Mir)] {
            label::verify_names(text, syntax, &|name| code.names(name))?;
        }
        if said != stderr.len() {
            return Err(WholeReason::Messages);
        }
        Ok(Layout {
            stdout: stdout.clone(),
            stderr: stderr.clone(),
            syntax,
            bodies: start..end,
            pieces,
        })
    }

    /// The messages that come before those of the functions.
    pub fn command_messages(&self) -> &[u8] {
        &self.stderr[..messages::about_command(&self.stderr)]
    }

    /// The output that has the functions at `places`, each taken from the first of `sources` that has it.
    /// The head and tail are those of `self`.
    pub fn splice(&self, sources: &[&Layout], places: &[Place]) -> Result<Layout, WholeReason> {
        if self.pieces.is_empty() || places.is_empty() {
            return Err(WholeReason::EveryFunction);
        }
        let size = sources.iter().map(|source| source.stdout.len()).sum();
        let (mut stdout, mut stderr) = (Vec::with_capacity(size), self.command_messages().to_vec());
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
            match self.syntax {
                Syntax::Assembly => label::renumber(text, old.numbers, numbers, &mut stdout)?,
                Syntax::Ir | Syntax::Mir => stdout.extend_from_slice(text),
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
            syntax: self.syntax,
            bodies,
            pieces,
        })
    }
}

/// The part of `output` that is exact under [`crate::Need::FunctionBodies`]: all but the module's head and tail.
pub fn function_bodies(output: &[u8]) -> &[u8] {
    let functions = functions(output);
    match (functions.first(), functions.last()) {
        (Some(first), Some(last)) => &output[preamble_start(output, first)..last.range.end],
        _ => &[],
    }
}

/// The start of the lines before `function` that choose its section and hold its register settings.
fn preamble_start(output: &[u8], function: &Function) -> usize {
    let is_preamble = |line: &&[u8]| {
        let line = line.trim_ascii();
        line == b".text"
            || line.starts_with(b".long")
            // Unique sections are numbered across the module.
            || line.starts_with(b".section") && !line.contains_str(",unique,")
    };
    let before = output[..function.range.start].lines_with_terminator().rev();
    let length: usize = before.take_while(is_preamble).map(<[u8]>::len).sum();
    function.range.start - length
}
