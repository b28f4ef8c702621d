//! Compiles a function with a line table, to learn each output instruction's source and its encoding.

use std::hash::BuildHasher;
use std::sync::Arc;

use bstr::ByteSlice;
use bytes::Bytes;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavecheck_output::{Line, LineKind, Listing, Syntax};
use wavecheck_runner::{Job, RunError, Runner};
use wavecheck_testfile::{Item, TestFile};

use super::{Probes, annotate, key_of, recover, variant};
use crate::results::{Compile, index};
use crate::{Results, counterpart};

/// The instructions of each block of the probe's output.
pub(crate) struct Trace {
    pub blocks: Vec<Vec<Step>>,
}

pub(crate) struct Step {
    /// The [`Step::fingerprint`] of the opcode.
    pub opcode: u32,
    /// The same of the whole instruction. The encoding holds only for one that reads the same.
    pub text: u32,
    /// The indices of the instructions that it came from.
    pub sources: Vec<usize>,
    /// Empty unless the output is assembly. A byte that the linker fills in is `None`.
    pub encoding: Box<[Option<u8>]>,
}

impl Step {
    pub fn fingerprint(text: &[u8]) -> u32 {
        FxBuildHasher.hash_one(text) as u32
    }
}

/// An instruction of a probe's output, and the indices of those that it came from.
pub(super) struct Located<'a> {
    pub line: Line<'a>,
    pub sources: Vec<usize>,
}

impl Probes<'_> {
    /// The outer `None` means that there is no trace yet, the inner that there will be none.
    pub(crate) fn trace(
        &self,
        results: &Results,
        compile: &Compile,
        function: &Item,
    ) -> Option<Arc<Option<Trace>>> {
        let (runner, test) = (results.test.runner(), results.test.file());
        let Some(slice) = compile
            .slice(function)
            .filter(|_| compile.read_instructions_of(function, test))
        else {
            return Some(Arc::new(None));
        };
        // Without the first flag, an instruction that has no location seems to have that of the one before.
        let flags: &[&str] = match compile.job.tool.as_str() {
            "llc" => &["-use-unknown-locations=Enable", "-show-mc-encoding"],
            _ => &[],
        };
        let job = variant(&compile.job, slice.clone(), flags);
        let key = key_of(runner, compile, &job, &function.name());
        self.get_or_probe(&self.cache.traces, key, || {
            let slice = TestFile::parse(slice.bytes().clone(), test.language());
            match counterpart::function(&slice, function) {
                Some(function) => self.trace_in(runner, compile, &job, &slice, function),
                None => Ok(None),
            }
        })
    }

    fn trace_in(
        &self,
        runner: &Runner,
        compile: &Compile,
        job: &Job,
        slice: &TestFile,
        function: &Item,
    ) -> Result<Option<Trace>, RunError> {
        let Some(text) = annotate::with_line_table(slice, function).map(Bytes::from) else {
            return Ok(None);
        };
        let output = self
            .compile(runner, compile, &job.with_source(text.clone()))?
            .stdout;
        let Some((listing, mut located)) = locate(&output, &function.name()) else {
            return Ok(None);
        };
        if listing.syntax == Syntax::Assembly {
            if listing.blocks().count() > 1 && recover::has_unlocated(&located) {
                let unmoved = self
                    .compile(
                        runner,
                        compile,
                        &variant(job, text.into(), recover::WITHOUT_MOTION),
                    )?
                    .stdout;
                if let Some((_, unmoved)) = locate(&unmoved, &function.name()) {
                    recover::moved(&mut located, &unmoved);
                }
            }
            recover::merged(&mut located, slice.text(), &function.instructions());
        }

        let mut steps = located.into_iter().map(|Located { line, sources }| Step {
            opcode: Step::fingerprint(listing.opcode(&line)),
            text: Step::fingerprint(line.code()),
            sources,
            encoding: encoding(line.text).unwrap_or_default(),
        });
        let sizes = listing.blocks().map(|lines| {
            lines
                .iter()
                .filter(|line| line.kind == LineKind::Instruction)
                .count()
        });
        let blocks: Vec<Vec<Step>> = sizes
            .map(|size| steps.by_ref().take(size).collect())
            .collect();
        // LLVM drops debug information that it finds fault with, and the R600 target has none.
        let has_sources = blocks.iter().flatten().any(|step| !step.sources.is_empty());
        Ok(has_sources.then_some(Trace { blocks }))
    }
}

/// The function `name` in a probe's output, and each of its instructions.
fn locate<'a>(output: &'a Bytes, name: &[u8]) -> Option<(Listing<'a>, Vec<Located<'a>>)> {
    let (range, syntax) = index(output).remove(name)?;
    let listing = Listing::read(&output[range], syntax);
    let nodes = match syntax {
        Syntax::Assembly => FxHashMap::default(),
        Syntax::Ir | Syntax::Mir => location_nodes(output),
    };
    let instructions = listing
        .lines
        .iter()
        .filter(|line| line.kind == LineKind::Instruction);
    let located = instructions.map(|&line| {
        let number = match syntax {
            Syntax::Assembly => line.location,
            Syntax::Ir | Syntax::Mir => attached_line(line.text, &nodes).unwrap_or(0),
        };
        Located {
            line,
            sources: Vec::from_iter((number as usize).checked_sub(annotate::FIRST_LINE)),
        }
    });
    let located = located.collect();
    Some((listing, located))
}

const LOCATION: &str = "DILocation(line: ";

/// The line of each numbered location in a module.
fn location_nodes(output: &[u8]) -> FxHashMap<u32, u32> {
    let node = |line: &[u8]| {
        let id = number(line.trim_ascii_start().strip_prefix(b"!")?)?;
        Some((id, number(line.split_once_str(LOCATION)?.1)?))
    };
    output.lines().filter_map(node).collect()
}

fn attached_line(instruction: &[u8], nodes: &FxHashMap<u32, u32>) -> Option<u32> {
    let (_, node) = (instruction.split_once_str("debug-location !"))
        .or_else(|| instruction.split_once_str("!dbg !"))?;
    match node.strip_prefix(LOCATION.as_bytes()) {
        Some(line) => number(line),
        None => nodes.get(&number(node)?).copied(),
    }
}

fn number(text: &[u8]) -> Option<u32> {
    let digits = text.split(|byte| !byte.is_ascii_digit()).next()?;
    digits.to_str().ok()?.parse().ok()
}

fn encoding(instruction: &[u8]) -> Option<Box<[Option<u8>]>> {
    let (_, list) = instruction.split_once_str("; encoding: [")?;
    let bytes = list.to_str().ok()?.split_once(']')?.0.split(',');
    Some(
        bytes
            .map(|byte| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok())
            .collect(),
    )
}
