//! Reads the cost of a function from the patterns of its checks, in assembly, MIR or IR.

use std::ops::{Add, Sub};

use bstr::ByteSlice;
use serde::Serialize;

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
}

impl Figures {
    pub(super) const NAMES: [&str; 6] =
        ["instructions", "VGPRs", "SGPRs", "AGPRs", "spills", "waits"];

    pub(super) fn of(patterns: &[&[u8]]) -> Figures {
        // Nothing marks the instruction that spills an SGPR to a lane, but the VGPR is announced or saved.
        let spills_to_lanes = patterns.iter().any(|line| {
            line.contains_str("SGPR spill to VGPR lane") || line.contains_str("Folded Spill")
        });
        let instructions = instructions(patterns);
        let mut figures = Figures {
            instructions: instructions.len() as i64,
            ..Figures::default()
        };
        for line in instructions {
            let is_pseudo = line.contains_str("SI_SPILL_")
                && (line.contains_str("_SAVE ") || line.contains_str("_TO_VGPR "));
            let is_to_lane = spills_to_lanes
                && line.starts_with(b"v_writelane_b32")
                && line.rsplit_str(" ").next().and_then(number).is_some();
            figures.spills +=
                i64::from(is_pseudo || is_to_lane || line.contains_str("Folded Spill"));
            figures.waits += i64::from(line.starts_with(b"s_wait") || line.starts_with(b"S_WAIT"));
            for piece in pieces(line) {
                let (highest, last) = match piece {
                    Piece::Registers {
                        kind: b'v', last, ..
                    } => (&mut figures.vgprs, last),
                    Piece::Registers {
                        kind: b's', last, ..
                    } => (&mut figures.sgprs, last),
                    Piece::Registers { last, .. } => (&mut figures.agprs, last),
                    Piece::Byte(_) => continue,
                };
                *highest = (last + 1).max(*highest);
            }
        }
        figures
    }

    /// In the order of [`Figures::NAMES`].
    pub(super) fn values(&self) -> [i64; 6] {
        [
            self.instructions,
            self.vgprs,
            self.sgprs,
            self.agprs,
            self.spills,
            self.waits,
        ]
    }

    /// One number to rank differences by. A spill goes to memory, and vector registers limit occupancy.
    pub(super) fn weight(&self) -> i64 {
        self.instructions
            + self.waits
            + self.sgprs / 2
            + 2 * (self.vgprs + self.agprs)
            + 4 * self.spills
    }

    fn zip(self, other: Figures, join: fn(i64, i64) -> i64) -> Figures {
        let (a, b) = (self.values(), other.values());
        let [instructions, vgprs, sgprs, agprs, spills, waits] =
            std::array::from_fn(|index| join(a[index], b[index]));
        Figures {
            instructions,
            vgprs,
            sgprs,
            agprs,
            spills,
            waits,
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

/// The patterns that stand for instructions, and not for labels, comments, directives or properties.
pub(super) fn instructions<'a>(patterns: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let is_instruction = |line: &&[u8]| {
        let mut words = line.split(|&byte| byte == b' ');
        let first = words.next().unwrap_or_default();
        match first {
            [b'[' | b'$' | b'%', ..] => {
                line.contains_str(" = ") && !line.contains_str("; preds = ")
            }
            [start, ..] if start.is_ascii_alphabetic() => {
                let is_heading =
                    first.ends_with(b":") || line.ends_with(b":") || first == b"define";
                !is_heading && words.next() != Some(b"=")
            }
            _ => false,
        }
    };
    patterns
        .iter()
        .map(|pattern| pattern.trim_ascii())
        .filter(is_instruction)
        .collect()
}

/// Whether the two differ in the numbers of their registers, and in nothing else.
pub(super) fn is_renumbering(old: &[&[u8]], new: &[&[u8]]) -> bool {
    let shape = |line| {
        pieces(line).map(|piece| match piece {
            Piece::Registers { kind, first, last } => (kind, last - first + 1),
            Piece::Byte(byte) => (byte, 0),
        })
    };
    old != new
        && old.len() == new.len()
        && old
            .iter()
            .zip(new)
            .all(|(&old, &new)| shape(old).eq(shape(new)))
}

enum Piece {
    /// `v3`, `s[4:5]`, or the `agpr3` of MIR.
    Registers {
        kind: u8,
        first: i64,
        last: i64,
    },
    Byte(u8),
}

fn pieces(line: &[u8]) -> impl Iterator<Item = Piece> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let byte = *line.get(at)?;
        let (piece, rest) = registers(line[..at].last(), &line[at..])
            .unwrap_or((Piece::Byte(byte), &line[at + 1..]));
        at = line.len() - rest.len();
        Some(piece)
    })
}

fn registers<'a>(before: Option<&u8>, text: &'a [u8]) -> Option<(Piece, &'a [u8])> {
    let (&kind, rest) = text
        .split_first()
        .filter(|(kind, _)| matches!(kind, b'v' | b's' | b'a'))?;
    let (first, last, rest) = match (before?, rest) {
        (b'$' | b'_', [b'g', b'p', b'r', rest @ ..]) => {
            number(rest).map(|(first, rest)| (first, first, rest))?
        }
        (b' ' | b'-' | b'|' | b'[' | b'(', [b'[', rest @ ..]) => {
            let (first, rest) = number(rest)?;
            let (last, rest) = number(rest.strip_prefix(b":")?)?;
            (first, last, rest.strip_prefix(b"]")?)
        }
        (b' ' | b'-' | b'|' | b'[' | b'(', rest) => {
            let (first, rest) = number(rest)?;
            // MIR writes types as `(s32)` and `<2 x s16>`.
            let is_type = kind == b's'
                && (before == Some(&b'(') || matches!(rest.first(), Some(b'>' | b')')));
            let goes_on = rest
                .first()
                .is_some_and(|byte| byte.is_ascii_alphabetic() || *byte == b'_');
            // `a16` is also a modifier of image instructions, where it follows no comma.
            let is_modifier = kind == b'a' && first == 16 && !rest.starts_with(b",");
            (!is_type && !goes_on && !is_modifier).then_some((first, first, rest))?
        }
        _ => return None,
    };
    Some((Piece::Registers { kind, first, last }, rest))
}

fn number(text: &[u8]) -> Option<(i64, &[u8])> {
    let (digits, rest) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((digits.to_str().ok()?.parse::<u16>().ok()?.into(), rest))
}
