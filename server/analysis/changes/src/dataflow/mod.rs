//! Decides whether two blocks of checks differ only in the names of their registers.
//!
//! The instructions must be the same and in the same order. Then each definition is followed to its uses in both
//! versions at once, keeping the pairs of an old and a new register that are known to hold one value. Arguments start
//! out paired with themselves, and results must end so. What is not understood counts against a renumbering.

mod effect;
mod pairs;
mod results;
mod values;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wavecheck_output::{LineKind, Syntax, registers};

use crate::block::{Block, Line, shape, variables};
use effect::{Effect, Flow, Role};
use pairs::{Pairs, Slots};
pub(crate) use results::ReturnRegisters;

/// Ordered so that the greatest found is the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dataflow {
    Same,
    /// The instructions differ, or the checks do not tell.
    Unknown,
    /// The instructions are the same, and this line of the new block takes or returns another value.
    Differs(usize),
}

pub(crate) fn compare(old: &Block, new: &Block, results: ReturnRegisters) -> Dataflow {
    let (before, after) = (relevant(old), relevant(new));
    let widths = |line| registers(line).map(|register| register.numbers.len());
    let is_alike = |(old, new): (&&str, &&str)| old == new || shape(old) == shape(new);
    let texts = [&before, &after].map(|lines| Vec::from_iter(lines.iter().map(|it| &*it.1.text)));
    let lines = || texts[0].iter().zip(&texts[1]);
    if before.len() != after.len()
        || !lines().all(is_alike)
        || !lines().all(|(old, new)| widths(old).eq(widths(new)))
    {
        return Dataflow::Unknown;
    }
    let of_registers = match old.syntax {
        Syntax::Ir => Dataflow::Same,
        Syntax::Assembly | Syntax::Mir => follow_registers(old, &texts, results),
    };
    match of_registers.max(follow_variables(&texts)) {
        Dataflow::Differs(line) => Dataflow::Differs(after[line].0),
        verdict => verdict,
    }
}

/// Labels, and the lines that can define or use something, each with its index.
fn relevant<'a>(block: &'a Block) -> Vec<(usize, &'a Line<'a>)> {
    let matters = |(_, line): &(usize, &Line)| match line.kind {
        LineKind::Label | LineKind::Instruction => true,
        LineKind::Note if line.text.starts_with("; return") => true,
        LineKind::Note if line.text.starts_with("liveins:") || line.text.starts_with("; kill:") => {
            false
        }
        LineKind::Note => registers(&line.text).next().is_some() || line.text.contains("[["),
    };
    block.lines.iter().enumerate().filter(matters).collect()
}

/// FileCheck binds a variable where it is first written, whatever the control flow.
fn follow_variables([old, new]: &[Vec<&str>; 2]) -> Dataflow {
    let mut definitions = [FxHashMap::default(), FxHashMap::default()];
    let mut verdict = Dataflow::Same;
    for (line, (old, new)) in old.iter().zip(new).enumerate() {
        let is_own = |side: usize, name, definitions: &[FxHashMap<&str, (usize, usize)>; 2]| {
            definitions[side].get(name).copied().ok_or(name)
        };
        let mut mismatches = Vec::new();
        for (place, (a, b)) in variables(old).zip(variables(new)).enumerate() {
            let sources = [
                is_own(0, a.name, &definitions),
                is_own(1, b.name, &definitions),
            ];
            match (a.is_definition, b.is_definition) {
                (true, true) => {
                    definitions[0].insert(a.name, (line, place));
                    definitions[1].insert(b.name, (line, place));
                }
                (false, false) if sources[0] == sources[1] => {}
                // Metadata and attributes are defined outside the function, and a phi names values before their time.
                (false, false) if sources.iter().all(Result::is_ok) => mismatches.push(sources),
                _ => verdict = verdict.max(Dataflow::Unknown),
            }
        }
        verdict = verdict.max(match &mismatches[..] {
            [] => Dataflow::Same,
            _ if old.contains(" = phi ") || old.contains("PHI ") => Dataflow::Unknown,
            [[a, b], [c, d]] if (a, b) == (d, c) && effect::commutes(old) => Dataflow::Unknown,
            _ => Dataflow::Differs(line),
        });
    }
    verdict
}

fn follow_registers(
    block: &Block,
    [old, new]: &[Vec<&str>; 2],
    results: ReturnRegisters,
) -> Dataflow {
    let Some(effects) = effect::of_all(block, old) else {
        return Dataflow::Unknown;
    };
    let operands = |line: usize| -> Vec<(Slots, Slots)> {
        Slots::in_line(old[line])
            .zip(Slots::in_line(new[line]))
            .collect()
    };
    let operands: Vec<_> = (0..old.len()).map(operands).collect();
    let named = operands.iter().flatten().flat_map(|(old, new)| [old, new]);
    let identity = Pairs::identity(named);

    // What is known where branches arrive. It only shrinks, so the passes end.
    let mut arriving: Vec<Option<Pairs>> = vec![None; old.len() + 1];
    let (mut verdict, mut is_settled) = (Dataflow::Same, false);
    while !std::mem::replace(&mut is_settled, true) {
        let mut state = Some(identity.clone());
        for (line, effect) in effects.iter().enumerate() {
            if let Some(arrived) = &arriving[line] {
                Pairs::meet(&mut state, arrived);
            }
            let Some(pairs) = &mut state else { continue };
            verdict = verdict.max(step(pairs, line, effect, &operands[line], results));
            for &target in &effect.targets {
                is_settled &= !Pairs::meet(&mut arriving[target], pairs) || target > line;
            }
            if matches!(
                effect.flow,
                Flow::Jump | Flow::Return | Flow::TailCall | Flow::End
            ) {
                state = None;
            }
        }
        // The checks stop short of a return, so anything may be a result.
        if state.is_some_and(|pairs| pairs != identity) {
            verdict = verdict.max(Dataflow::Unknown);
        }
    }
    // Two instructions of one shape that trade places look like one that was given other registers.
    let is_reordered = || {
        let [before, after] = [old, new].map(|lines| BTreeSet::from_iter(lines.iter()));
        before == after
            && values::computed(old, &effects, results) == values::computed(new, &effects, results)
    };
    match verdict {
        Dataflow::Differs(_) if is_reordered() => Dataflow::Unknown,
        verdict => verdict,
    }
}

fn step(
    pairs: &mut Pairs,
    line: usize,
    effect: &Effect,
    operands: &[(Slots, Slots)],
    results: ReturnRegisters,
) -> Dataflow {
    let with_roles = || effect.roles.iter().zip(operands);
    let is_swap = |old: &Slots, new: &Slots| {
        let mut sources = with_roles().filter(|(role, _)| **role == Role::Commutes);
        sources.any(|(_, other)| pairs.holds(old, &other.1) && pairs.holds(&other.0, new))
    };
    let reads = with_roles().map(|(role, (old, new))| match role {
        Role::Defines => Dataflow::Same,
        Role::Fixed if old != new => Dataflow::Differs(line),
        _ if pairs.holds(old, new) => Dataflow::Same,
        Role::Commutes if is_swap(old, new) => Dataflow::Unknown,
        // Some parts of a tuple may be undefined.
        Role::Uses | Role::Commutes | Role::Fixed if !pairs.holds_in_part(old, new) => {
            Dataflow::Differs(line)
        }
        _ => Dataflow::Unknown,
    });
    let verdict = reads.max().unwrap_or(Dataflow::Same);

    let are_kept = |slots: &[Slots]| slots.iter().all(|slots| pairs.holds(slots, slots));
    let at_boundary = match effect.flow {
        Flow::Return if !are_kept(&[results.certain()]) => Dataflow::Differs(line),
        Flow::Return if !are_kept(&results.possible()) => Dataflow::Unknown,
        Flow::Call | Flow::TailCall if !are_kept(&ReturnRegisters::arguments()) => {
            Dataflow::Unknown
        }
        _ => Dataflow::Same,
    };
    for (role, (old, new)) in with_roles() {
        if matches!(role, Role::Defines | Role::MayUseAndDefine) {
            pairs.define(old, new);
        }
    }
    verdict.max(at_boundary)
}
