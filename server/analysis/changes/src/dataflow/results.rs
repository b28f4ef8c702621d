//! The registers in which the calling conventions pass values, which no renumbering may change.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_output::RegisterFile::{Scalar, Vector};
use wavecheck_testfile::{ItemKind, TestFile};

use super::pairs::Slots;

/// How many VGPRs hold arguments or results, at most.
const MOST_PASSED: usize = 32;

/// What a function returns in registers, which its checks do not show.
#[derive(Clone, Copy)]
pub(crate) struct ReturnRegisters {
    /// How many registers it takes if its elements are packed, and if each has its own.
    fewest: usize,
    most: usize,
    /// It is an ordinary function: its results are all in VGPRs.
    is_in_vgprs: bool,
}

impl ReturnRegisters {
    /// From the return type of the function that is defined in `range`. In any other place, all is possible.
    pub fn of(file: &TestFile, range: Range<usize>) -> ReturnRegisters {
        let function = file
            .items_in(range)
            .iter()
            .find(|item| item.kind() == ItemKind::Function);
        let header = function.map(|it| &file.text()[it.range().start..it.name_range().start]);
        match header.and_then(|header| header.to_str().ok()) {
            Some(header) if !header.contains('%') => ReturnRegisters::of_header(header),
            _ => ReturnRegisters {
                fewest: 0,
                most: MOST_PASSED,
                is_in_vgprs: false,
            },
        }
    }

    fn of_header(header: &str) -> ReturnRegisters {
        let (mut counts, mut bits, mut most) = (vec![1usize], 0usize, 0usize);
        let words: Vec<&str> = header
            .split_inclusive([' ', ',', '<', '>', '[', ']', '{', '}'])
            .collect();
        for (index, word) in words.iter().enumerate() {
            let next = words.get(index + 1).copied().unwrap_or_default();
            let count = counts.last().copied().unwrap_or(1);
            let width = match word.trim_end_matches([' ', ',', '>', ']', '}']) {
                "half" | "bfloat" => 16,
                "float" => 32,
                "double" => 64,
                "fp128" => 128,
                "ptr" => match next
                    .strip_prefix("addrspace(")
                    .and_then(|it| it.split(')').next())
                {
                    Some("2" | "3" | "5" | "6") => 32,
                    Some("7") => 160,
                    Some("8") => 128,
                    Some("9") => 192,
                    _ => 64,
                },
                word if next == "x " => {
                    counts.push(count.saturating_mul(word.parse().unwrap_or(MOST_PASSED)));
                    0
                }
                word => (word.strip_prefix('i').and_then(|it| it.parse().ok())).unwrap_or(0usize),
            };
            bits = bits.saturating_add(count.saturating_mul(width));
            most = most.saturating_add(count.saturating_mul(width.div_ceil(32)));
            if word.ends_with(['>', ']']) {
                counts.pop();
            }
        }
        ReturnRegisters {
            // A result that is too large for registers goes to memory.
            fewest: if most > MOST_PASSED {
                0
            } else {
                bits.div_ceil(32)
            },
            most,
            is_in_vgprs: !header.contains("amdgpu_") && !header.contains("inreg"),
        }
    }

    pub(super) fn certain(self) -> Slots {
        Slots::of(Vector, 0..if self.is_in_vgprs { self.fewest } else { 0 })
    }

    /// The registers that may hold a result, and those that a function must preserve for its caller.
    pub(super) fn possible(self) -> Vec<Slots> {
        let most = self.most.min(256);
        let scalar = if self.is_in_vgprs { 0 } else { most };
        let stripes = (40..256)
            .step_by(16)
            .map(|first| Slots::of(Vector, first..first + 8));
        let others = [(Vector, 0..most), (Scalar, 0..scalar), (Scalar, 30..40)];
        let saved = (48..106)
            .step_by(16)
            .map(|first| Slots::of(Scalar, first..first + 8));
        let others = others.map(|(file, numbers)| Slots::of(file, numbers));
        stripes.chain(saved).chain(others).collect()
    }

    /// The registers that a callee may read.
    pub(super) fn arguments() -> [Slots; 2] {
        [Slots::of(Vector, 0..MOST_PASSED), Slots::of(Scalar, 0..34)]
    }
}
