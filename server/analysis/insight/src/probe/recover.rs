//! Finds sources for the assembly that LLVM's line table leaves without one, or with only one of several.
//!
//! LLVM drops an instruction's location when it moves it to another block, and keeps at most one when it merges two.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_output::{Line, registers};
use wavecheck_testfile::Instruction;

use super::trace::Located;
use crate::isa;

/// With these, instructions stay in their blocks and keep their locations.
pub(super) const WITHOUT_MOTION: &[&str] = &[
    "-disable-machine-sink",
    "-disable-postra-machine-sink",
    "-disable-machine-licm",
    "-disable-postra-machine-licm",
    "-enable-tail-merge=false",
];

/// Whether some instruction that does the function's work has no source.
pub(super) fn has_unlocated(located: &[Located]) -> bool {
    located
        .iter()
        .any(|found| found.sources.is_empty() && shape(&found.line).is_some())
}

/// Gives the instructions without a source in `located` the sources that instructions of their shape have only in `unmoved`, which was
/// compiled [`WITHOUT_MOTION`]. Where several of them could have several sources, none gets any.
pub(super) fn moved(located: &mut [Located], unmoved: &[Located]) {
    let mut lost: FxHashMap<Vec<&[u8]>, BTreeMap<usize, isize>> = FxHashMap::default();
    let mut unlocated: FxHashMap<Vec<&[u8]>, Vec<usize>> = FxHashMap::default();
    for (found, change) in
        (unmoved.iter().map(|found| (found, 1))).chain(located.iter().map(|found| (found, -1)))
    {
        if let Some((shape, &source)) = shape(&found.line).zip(found.sources.first()) {
            *lost.entry(shape).or_default().entry(source).or_default() += change;
        }
    }
    for (index, found) in located
        .iter()
        .enumerate()
        .filter(|(_, found)| found.sources.is_empty())
    {
        if let Some(shape) = shape(&found.line) {
            unlocated.entry(shape).or_default().push(index);
        }
    }
    let mut recovered = Vec::new();
    for (shape, unlocated) in unlocated {
        let sources: Vec<(usize, isize)> = lost
            .remove(&shape)
            .into_iter()
            .flatten()
            .filter(|(_, count)| *count > 0)
            .collect();
        let is_clear = match sources[..] {
            [(_, count)] => count as usize >= unlocated.len(),
            _ => unlocated.len() == 1,
        };
        if is_clear {
            let sources: Vec<usize> = sources.into_iter().map(|(source, _)| source).collect();
            recovered.extend(unlocated.into_iter().map(|index| (index, sources.clone())));
        }
    }
    recovered
        .into_iter()
        .for_each(|(index, sources)| located[index].sources = sources);
}

/// Gives a function's only return instruction to each `ret`, as they were all merged into it.
pub(super) fn merged(located: &mut [Located], text: &[u8], instructions: &[Instruction]) {
    const RETURNS: [&[u8]; 4] = [
        b"s_endpgm",
        b"s_setpc_b64 s[30:31]",
        b"s_set_pc_i64 s[30:31]",
        b"; return to shader",
    ];

    let sourced: FxHashSet<usize> = located
        .iter()
        .flat_map(|found| found.sources.iter().copied())
        .collect();
    let opcode = |index: usize| {
        instructions
            .get(index)
            .map(|found| &text[found.opcode.clone()])
    };
    let lost = (0..instructions.len())
        .filter(|index| opcode(*index) == Some(b"ret") && !sourced.contains(index));
    let mut returns: Vec<&mut Located> = (located.iter_mut())
        .filter(|found| {
            RETURNS
                .iter()
                .any(|start| found.line.text.trim_ascii_start().starts_with(start))
        })
        .collect();
    // After a kill, a shader ends early in an `s_endpgm` of its own, further down.
    if returns.len() > 1 {
        returns.retain(|found| found.sources.is_empty());
    }
    // A `ret` that follows a tail call has no code.
    let follows_tail_call = |index: usize| {
        index > 0
            && sourced.contains(&(index - 1))
            && text[instructions[index - 1].range.clone()].contains_str("tail call")
    };
    if let Some(only) = returns.first_mut() {
        only.sources
            .extend(lost.filter(|&index| !follows_tail_call(index)));
    }
}

/// An instruction's words but for its registers and its size. Waits and branches have none, as their
/// surroundings make them.
fn shape<'a>(line: &Line<'a>) -> Option<Vec<&'a [u8]>> {
    let code = line.code().to_str().ok()?;
    isa::Instruction::read(code).filter(|instruction| instruction.unit != isa::PROGRAM_CONTROL)?;
    let is_register = |word: &str| registers(word).next().is_some() || word.starts_with("vcc");
    let words = code
        .split([' ', '\t', ',', '|', '-'])
        .filter(|word| !word.is_empty() && !is_register(word))
        .map(str::as_bytes);
    Some(
        words
            .map(|word| {
                word.strip_suffix(b"_e32")
                    .or(word.strip_suffix(b"_e64"))
                    .unwrap_or(word)
            })
            .collect(),
    )
}
