//! Names each value by how it is computed, which shows that instructions merely traded places.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ReturnRegisters;
use super::effect::{Effect, Role};
use super::pairs::Slots;
use crate::block::shape;

/// A hash for each line, sorted, and then one for the results. Control flow is not followed, so equal answers prove
/// nothing. They only spare a reviewer a false alarm.
pub(super) fn computed(lines: &[&str], effects: &[Effect], results: ReturnRegisters) -> Vec<u64> {
    let mut held: FxHashMap<usize, u64> = FxHashMap::default();
    let read = |held: &FxHashMap<usize, u64>, slots: &Slots| {
        Vec::from_iter(
            slots
                .indices()
                .map(|slot| held.get(&slot).copied().unwrap_or(slot as u64)),
        )
    };
    let mut computed = Vec::new();
    for (line, effect) in lines.iter().zip(effects) {
        let operands = || effect.roles.iter().zip(Slots::in_line(line));
        let sources = operands().filter(|(role, _)| **role != Role::Defines);
        let sources = Vec::from_iter(sources.map(|(_, slots)| read(&held, &slots)));
        let value = FxBuildHasher.hash_one((shape(line), sources));
        let written =
            operands().filter(|(role, _)| matches!(role, Role::Defines | Role::MayUseAndDefine));
        for (part, slot) in written.flat_map(|(_, slots)| slots.indices()).enumerate() {
            held.insert(slot, FxBuildHasher.hash_one((value, part)));
        }
        computed.push(value);
    }
    computed.sort_unstable();
    computed.extend(read(&held, &results.certain()));
    computed
}
