//! Tells what became of a function's instructions, in terms that are the same wherever a compiler change has effect.
//!
//! Most changes also move instructions, which would drown the rest in a diff by lines. So the two versions are
//! compared as bags of instructions with their registers left open, and what is left over on each side is paired up.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use wavecheck_output::{Instruction, LineKind};

use crate::block::{Block, shape};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase", tag = "kind")]
pub enum InstructionEdit {
    /// Each side is an opcode and, if that stayed, the operands that did not.
    Replaced {
        old: String,
        new: String,
    },
    Removed {
        old: String,
    },
    Added {
        new: String,
    },
}

impl InstructionEdit {
    /// Such as `s_wait_alu 0x… became s_wait_alu depctr_…`. `quote` is applied to the code.
    pub fn describe(&self, quote: impl Fn(&str) -> String) -> String {
        match self {
            InstructionEdit::Replaced { old, new } if old == new => {
                format!("{} has other values", quote(old))
            }
            InstructionEdit::Replaced { old, new } => {
                format!("{} became {}", quote(old), quote(new))
            }
            InstructionEdit::Removed { old } => format!("{} was removed", quote(old)),
            InstructionEdit::Added { new } => format!("{} was added", quote(new)),
        }
    }
}

/// An edit, with the indices of its checks in the old and the new version.
pub struct Occurrence {
    pub edit: InstructionEdit,
    pub old: Option<usize>,
    pub new: Option<usize>,
}

/// An instruction. The two of a VOPD pair have the same line.
struct Shaped<'a> {
    line: usize,
    written: Instruction<'a>,
    operands: String,
}

impl<'a> Shaped<'a> {
    fn all(block: &'a Block) -> Vec<Shaped<'a>> {
        let lines = block.lines.iter().enumerate();
        let lines = lines.filter(|(_, line)| line.kind == LineKind::Instruction);
        let parts =
            lines.flat_map(|(index, line)| block.parts(&line.text).map(move |part| (index, part)));
        let shaped = parts.map(|(line, written)| Shaped {
            line,
            written,
            operands: shape(&[written.results, written.operands].join(" ")),
        });
        shaped.collect()
    }

    fn key(&self) -> (&str, &str) {
        (self.written.opcode, &self.operands)
    }

    /// The opcode, and the words that `other` lacks.
    fn against(&self, other: &Shaped) -> String {
        let mut theirs: Vec<&str> = words(&other.operands).collect();
        let is_own = |word: &&str| {
            theirs
                .iter()
                .position(|it| it == word)
                .map(|at| theirs.remove(at))
                .is_none()
        };
        let mut own: Vec<String> = words(&self.operands)
            .filter(is_own)
            .map(generalized)
            .collect();
        own.dedup();
        own.truncate(3);
        own.insert(0, self.written.opcode.to_owned());
        own.join(" ")
    }
}

fn words(operands: &str) -> impl Iterator<Item = &str> {
    operands
        .split([' ', ','])
        .filter(|word| !matches!(*word, "" | "|" | "&" | "::"))
}

/// A word without the value that it has in one place.
fn generalized(word: &str) -> String {
    let is_number = |text: &str| {
        text.trim_start_matches('-')
            .starts_with(|it: char| it.is_ascii_digit())
    };
    match (word.split_once('('), word.split_once(':')) {
        _ if word.starts_with("0x") => "0x…".to_owned(),
        _ if is_number(word) => "N".to_owned(),
        _ if word.strip_prefix('%').is_some_and(is_number) => "%…".to_owned(),
        _ if word.contains('…') => word.to_owned(),
        (Some((name, _)), _) if !name.is_empty() => match name.split_once('_') {
            Some((family, _)) => format!("{family}_…"),
            None => format!("{name}(…)"),
        },
        (_, Some((name, value))) if is_number(value.trim_start_matches('[')) => format!("{name}:…"),
        _ if word.contains("BB_") || word.starts_with("%bb.") => "LABEL".to_owned(),
        _ => word.to_owned(),
    }
}

/// In the order of the new checks, with removals last.
pub(super) fn between(old: &Block, new: &Block) -> Vec<Occurrence> {
    let sides = [Shaped::all(old), Shaped::all(new)];
    let mut left = [0, 1].map(|side| Vec::from_iter(0..sides[side].len()));
    let at = |side: usize, index: usize| &sides[side][index];
    let neighbours = |side: usize, index: usize| {
        let key = |index: Option<usize>| sides[side].get(index?).map(Shaped::key);
        (key(index.checked_sub(1)), key(Some(index + 1)))
    };
    let stem = |side: usize, index: usize| {
        let mut parts = at(side, index)
            .written
            .opcode
            .split('_')
            .filter(|part| *part != "dual");
        (parts.next(), parts.next())
    };
    // The closest likeness goes first, so that what is left over is the instruction that did change.
    pair_up(&mut left, |side, index| {
        (at(side, index).key(), neighbours(side, index))
    });
    pair_up(&mut left, |side, index| {
        (at(side, index).key(), at(side, index).written.operands)
    });
    pair_up(&mut left, |side, index| at(side, index).key());
    let mut pairs = pair_up(&mut left, |side, index| {
        (at(side, index).written.opcode, neighbours(side, index))
    });
    pairs.extend(pair_up(&mut left, |side, index| {
        at(side, index).written.opcode
    }));
    pairs.extend(pair_up(&mut left, neighbours));
    pairs.extend(pair_up(&mut left, stem));

    let opcode = |side, index| at(side, index).written.opcode.to_owned();
    let replaced = pairs.into_iter().map(|(a, b)| {
        let (old, new) = match at(0, a).written.opcode == at(1, b).written.opcode {
            true => (at(0, a).against(at(1, b)), at(1, b).against(at(0, a))),
            false => (opcode(0, a), opcode(1, b)),
        };
        (InstructionEdit::Replaced { old, new }, Some(a), Some(b))
    });
    let removed = left[0].iter().map(|&a| {
        (
            InstructionEdit::Removed { old: opcode(0, a) },
            Some(a),
            None,
        )
    });
    let added = left[1]
        .iter()
        .map(|&b| (InstructionEdit::Added { new: opcode(1, b) }, None, Some(b)));
    let mut found: Vec<Occurrence> = (replaced.chain(removed).chain(added))
        .map(|(edit, old, new)| Occurrence {
            edit,
            old: old.map(|index| at(0, index).line),
            new: new.map(|index| at(1, index).line),
        })
        .collect();
    found.sort_by_key(|it| (it.new.is_none(), it.new, it.old));
    found
}

/// Takes out of `left` each old and new instruction that have the same `key`, in order.
fn pair_up<K: Hash + Eq>(
    left: &mut [Vec<usize>; 2],
    key: impl Fn(usize, usize) -> K,
) -> Vec<(usize, usize)> {
    let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
    for &old in &left[0] {
        waiting.entry(key(0, old)).or_default().push_back(old);
    }
    let mut pairs = Vec::new();
    left[1].retain(|&new| {
        let old = waiting.get_mut(&key(1, new)).and_then(VecDeque::pop_front);
        pairs.extend(old.map(|old| (old, new)));
        old.is_none()
    });
    let taken: FxHashSet<usize> = pairs.iter().map(|(old, _)| *old).collect();
    left[0].retain(|old| !taken.contains(old));
    pairs
}
