//! Carries what a probe found about each instruction over to the real output, block by block where the two agree.

use rustc_hash::FxHashSet;
use wavecheck_output::{LineKind, Listing};

use crate::probe::{Step, Trace};

pub(crate) struct Links<'a> {
    /// For each line of the real listing.
    pub steps: Vec<Option<&'a Step>>,
    /// The source instructions that have code in a block where the probe's output differs.
    uncertain: FxHashSet<usize>,
}

impl<'a> Links<'a> {
    /// Opcodes alone are compared, since a slice may have other label numbers and LDS offsets than the whole test.
    pub fn between(real: &Listing, trace: &'a Trace) -> Option<Links<'a>> {
        if real.blocks().count() != trace.blocks.len() {
            return None;
        }
        let mut links = Links {
            steps: Vec::with_capacity(real.lines.len()),
            uncertain: FxHashSet::default(),
        };
        for (lines, steps) in real.blocks().zip(&trace.blocks) {
            let instructions = lines
                .iter()
                .filter(|line| line.kind == LineKind::Instruction);
            let opcodes = instructions.map(|line| Step::fingerprint(real.opcode(line)));
            let agrees = opcodes.eq(steps.iter().map(|step| step.opcode));
            if !agrees {
                links
                    .uncertain
                    .extend(steps.iter().flat_map(|step| &step.sources));
            }
            let mut steps = steps.iter();
            for line in lines {
                let is_linked = agrees && line.kind == LineKind::Instruction;
                links.steps.push(is_linked.then(|| steps.next()).flatten());
            }
        }
        Some(links)
    }

    /// Each linked line's index in the listing, and that of its source instruction.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let steps = self.steps.iter().enumerate();
        steps.flat_map(|(line, step)| {
            step.iter()
                .flat_map(|step| &step.sources)
                .map(move |&source| (line, source))
        })
    }

    /// The lines that a source instruction became, if all of them are known.
    pub fn lines_of(&self, instruction: usize) -> Option<Vec<usize>> {
        let own = self.pairs().filter(|&(_, source)| source == instruction);
        (!self.uncertain.contains(&instruction)).then(|| own.map(|(line, _)| line).collect())
    }
}
