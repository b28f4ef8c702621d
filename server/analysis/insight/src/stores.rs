//! Finds the stores that another may have been merged with, as LLVM keeps one location for a merged store.

use rustc_hash::FxHashMap;
use wavecheck_testfile::{Instruction, Item, TokenKind};

/// If the instruction at `index` is a store: the pointer that its address is derived from, and the indices of the
/// other stores of its block through that pointer. `function` is an IR function of `text`.
pub(crate) fn siblings<'a>(
    text: &'a [u8],
    function: &Item,
    index: usize,
) -> Option<(&'a [u8], Vec<usize>)> {
    let instructions = function.instructions();
    let opcode = |instruction: &Instruction| &text[instruction.opcode.clone()];
    let store = instructions
        .get(index)
        .filter(|found| opcode(found) == b"store")?;

    let tokens: Vec<_> = function.tokens().collect();
    // The first name after each `ptr` that is no type.
    let pointers = |instruction: &Instruction| {
        let own =
            &tokens[tokens.partition_point(|token| token.range.start < instruction.opcode.end)..];
        let own = &own[..own.partition_point(|token| token.range.end <= instruction.range.end)];
        let operands = own.split(|token| token.text(text) == b"ptr").skip(1);
        operands.filter_map(|operand| {
            let mut operand = operand.iter().take_while(|token| token.text(text) != b",");
            Some(
                operand
                    .find(|token| {
                        matches!(token.kind, TokenKind::Local | TokenKind::Global)
                            || token.text(text) == b"null"
                    })?
                    .text(text),
            )
        })
    };
    let mut bases: FxHashMap<&[u8], &[u8]> = FxHashMap::default();
    for derived in instructions
        .iter()
        .filter(|found| matches!(opcode(found), b"getelementptr" | b"bitcast"))
    {
        if let Some((result, pointer)) = derived.result.clone().zip(pointers(derived).next()) {
            bases.insert(
                &text[result],
                bases.get(pointer).copied().unwrap_or(pointer),
            );
        }
    }
    let base_of = |store: &Instruction| {
        pointers(store)
            .last()
            .map(|pointer| bases.get(pointer).copied().unwrap_or(pointer))
    };

    let base = base_of(store)?;
    let others = instructions.iter().enumerate().filter(|&(other, found)| {
        other != index
            && found.block == store.block
            && opcode(found) == b"store"
            && base_of(found) == Some(base)
    });
    Some((base, others.map(|(other, _)| other).collect()))
}
