//! Reads the cost of a function from the patterns of its checks, in assembly, MIR or IR.

use std::ops::{Add, Sub};

use serde::Serialize;
use wavecheck_output::{RegisterFile, registers};

use crate::block::Block;

/// The cost of a function, or the difference between two costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Figures {
    pub instructions: i64,
    /// One more than the highest register of each kind.
    pub vgprs: i64,
    pub sgprs: i64,
    pub agprs: i64,
    pub spills: i64,
    pub waits: i64,
    /// The sum of all that the cost model prints, in a test of it.
    #[serde(skip_serializing_if = "is_zero")]
    pub cost: i64,
}

fn is_zero(figure: &i64) -> bool {
    *figure == 0
}

impl Figures {
    pub(crate) const NAMES: [&str; 7] = [
        "instructions",
        "VGPRs",
        "SGPRs",
        "AGPRs",
        "spills",
        "waits",
        "cost",
    ];

    pub(crate) fn of(block: &Block) -> Figures {
        // Nothing marks the instruction that spills an SGPR to a lane, but the VGPR is announced or saved.
        let spills_to_lanes = block.lines.iter().any(|line| {
            line.text.contains("SGPR spill to VGPR lane") || line.text.contains("Folded Spill")
        });
        let numbers = block.costs().flat_map(|cost| cost.split([' ', ':']));
        let mut figures = Figures {
            cost: numbers
                .filter_map(|word| word.parse::<u32>().ok())
                .map(i64::from)
                .sum(),
            ..Figures::default()
        };
        for line in block.instruction_lines() {
            let is_pseudo = line.contains("SI_SPILL_")
                && (line.contains("_SAVE ") || line.contains("_TO_VGPR "));
            let is_to_lane = spills_to_lanes
                && line.starts_with("v_writelane_b32")
                && line
                    .rsplit(' ')
                    .next()
                    .is_some_and(|lane| lane.parse::<u8>().is_ok());
            figures.instructions += 1;
            figures.spills += i64::from(is_pseudo || is_to_lane || line.contains("Folded Spill"));
            figures.waits += i64::from(line.starts_with("s_wait") || line.starts_with("S_WAIT"));
            for register in registers(line) {
                let count = match register.file {
                    RegisterFile::Vector => &mut figures.vgprs,
                    RegisterFile::Scalar => &mut figures.sgprs,
                    RegisterFile::Accumulation => &mut figures.agprs,
                };
                *count = (register.numbers.end as i64).max(*count);
            }
        }
        figures
    }

    /// In the order of [`Figures::NAMES`].
    pub(crate) fn values(&self) -> [i64; 7] {
        [
            self.instructions,
            self.vgprs,
            self.sgprs,
            self.agprs,
            self.spills,
            self.waits,
            self.cost,
        ]
    }

    /// One number to rank differences by. A spill goes to memory, and vector registers limit occupancy.
    pub(crate) fn weight(&self) -> i64 {
        self.instructions
            + self.waits
            + self.cost
            + self.sgprs / 2
            + 2 * (self.vgprs + self.agprs)
            + 4 * self.spills
    }

    fn zip(self, other: Figures, join: fn(i64, i64) -> i64) -> Figures {
        let (a, b) = (self.values(), other.values());
        let [instructions, vgprs, sgprs, agprs, spills, waits, cost] =
            std::array::from_fn(|index| join(a[index], b[index]));
        Figures {
            instructions,
            vgprs,
            sgprs,
            agprs,
            spills,
            waits,
            cost,
        }
    }
}

impl Add for Figures {
    type Output = Figures;

    fn add(self, other: Figures) -> Figures {
        self.zip(other, i64::add)
    }
}

impl Sub for Figures {
    type Output = Figures;

    fn sub(self, other: Figures) -> Figures {
        self.zip(other, i64::sub)
    }
}
