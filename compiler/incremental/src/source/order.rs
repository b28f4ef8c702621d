//! Predicts the order in which llc prints a module's functions.
//!
//! Every output is checked against the prediction, so a wrong one costs time but not exactness.

use wavecheck_testfile::ItemKind;

use super::graph::Graph;
use super::{Code, Trait};
use crate::WholeReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// As they are defined, which is how single passes run.
    Source,
    /// Depth first from each function that is visible outside, which is how the code generator runs.
    CalleesFirst,
}

/// The calls between the functions that a test defines.
pub(super) struct Calls {
    /// For each item, in the order of the calls.
    callees: Vec<Vec<usize>>,
    /// For each item, whether it can be called from outside the module.
    is_root: Vec<bool>,
}

impl Calls {
    pub fn of(code: &Code, graph: &Graph) -> Calls {
        let items = code.file.items();
        let mut callees = vec![Vec::new(); items.len()];
        let mut is_root: Vec<bool> = (0..items.len())
            .map(|item| !code.traits(item).has(Trait::Local))
            .collect();
        for (caller, callees) in callees.iter_mut().enumerate() {
            let defined: rustc_hash::FxHashMap<_, _> = (graph.needs[caller].iter())
                .filter(|&&target| items[target].kind() == ItemKind::Function)
                .map(|&target| (items[target].name(), target))
                .collect();
            for found in &code.traits(caller).uses {
                match defined.get(&found.name[..]) {
                    Some(&target) if found.is_call => callees.push(target),
                    Some(&target) => is_root[target] = true,
                    None => {}
                }
            }
        }
        Calls { callees, is_root }
    }

    /// Those of `functions` that are printed, in order. They must include all that they call.
    pub fn callees_first(&self, functions: &[usize]) -> Result<Vec<usize>, WholeReason> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.callees.len()];
        let mut order = Vec::with_capacity(functions.len());
        let mut path = Vec::new();
        for &root in functions.iter().filter(|&&function| self.is_root[function]) {
            let mut next = Some(root);
            loop {
                match next.map(|function| (function, states[function])) {
                    Some((function, State::New)) => {
                        states[function] = State::Open;
                        path.push((function, self.callees[function].iter()));
                    }
                    // What each member of a cycle prints depends on where the cycle is entered.
                    Some((_, State::Open)) => return Err(WholeReason::Recursion),
                    Some((_, State::Done)) => {}
                    None => {
                        if let Some((function, _)) = path.pop() {
                            states[function] = State::Done;
                            order.push(function);
                        }
                    }
                }
                let Some((_, callees)) = path.last_mut() else {
                    break;
                };
                next = callees.next().copied();
            }
        }
        Ok(order)
    }
}
