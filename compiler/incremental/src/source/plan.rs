//! How one version of a test is cut into slices, and what tells whether a slice has changed.

use rustc_hash::FxHashSet;
use wavecheck_memo::Digest;
use wavecheck_testfile::{ItemKind, Language};

use super::graph::Graph;
use super::order::Calls;
use super::{Code, Order, Trait, hazard};
use crate::WholeReason;

/// How many items all slices together may hold for each item of the test, beyond a fixed allowance.
const SLICE_ITEMS_PER_ITEM: usize = 64;
const SLICE_ITEMS_ALLOWANCE: usize = 1 << 18;

/// Items are known by their index in the file.
pub(crate) struct Plan {
    graph: Graph,
    calls: Calls,
    /// The functions that llc sees: the IR definitions, or in MIR without IR, the documents.
    pub functions: Vec<usize>,
    callees_first: Vec<usize>,
    /// For each item, a hash of all the code that bears on it. Functions with equal keys compile to the same text.
    pub keys: Vec<Digest>,
    known: FxHashSet<Digest>,
    /// Items that are not one whole entity, as while a bracket is being typed.
    pub malformed: Vec<usize>,
    pub has_float_options: bool,
}

impl Plan {
    pub(super) fn of(code: &Code) -> Result<Plan, WholeReason> {
        let items = code.file.items();
        let all = || 0..items.len();
        let mut graph = Graph::of(items);
        hazard::check(code, &graph)?;
        let calls = Calls::of(code, &graph);

        // Whether such a function is printed at all depends on its users.
        let users: Vec<(usize, usize)> = all()
            .flat_map(|user| graph.needs[user].iter().map(move |&used| (used, user)))
            .filter(|&(used, _)| code.traits(used).has(Trait::Discardable))
            .collect();
        for (used, user) in users {
            graph.needs[used].push(user);
        }

        let has_module = code.file.language() == Language::Ir
            || (graph.context.iter()).any(|&item| items[item].kind() == ItemKind::DocumentMarker);
        let functions: Vec<usize> = all()
            .filter(|&item| items[item].is_function() && items[item].is_ir() == has_module)
            .collect();
        let keys = keys(code, &graph)?;
        let plan = Plan {
            callees_first: calls.callees_first(&functions)?,
            functions,
            known: keys.iter().copied().collect(),
            keys,
            malformed: all()
                .filter(|&item| !items[item].is_well_formed())
                .collect(),
            has_float_options: code.has(Trait::FloatOptions),
            graph,
            calls,
        };
        // llc runs the passes on an empty function then, and some survive that only on what the last one left behind.
        let lacks_document = |&function: &usize| plan.document(code, function).is_none();
        if code.file.language() == Language::Mir && plan.functions.iter().any(lacks_document) {
            return Err(WholeReason::MissingDocument);
        }
        Ok(plan)
    }

    /// The items that were not compiled in this form as a part of `earlier`.
    pub fn changed_since(&self, earlier: &Plan) -> Vec<usize> {
        (0..self.keys.len())
            .filter(|&item| !earlier.known.contains(&self.keys[item]))
            .collect()
    }

    /// The items of a module in which `roots` compile as they do in the test, in source order.
    pub fn slice(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        self.graph.slice(roots)
    }

    pub fn functions_in(&self, slice: &[usize]) -> Vec<usize> {
        let is_function = |item: &usize| self.functions.binary_search(item).is_ok();
        slice.iter().copied().filter(is_function).collect()
    }

    /// The functions in the output for the whole test.
    pub fn printed(&self, order: Order) -> &[usize] {
        match order {
            Order::Source => &self.functions,
            Order::CalleesFirst => &self.callees_first,
        }
    }

    /// The functions in the output for `slice`.
    pub fn printed_in(&self, slice: &[usize], order: Order) -> Result<Vec<usize>, WholeReason> {
        let functions = self.functions_in(slice);
        match order {
            Order::Source => Ok(functions),
            Order::CalleesFirst => self.calls.callees_first(&functions),
        }
    }

    /// The MIR document of `function`, if it has one.
    pub fn document(&self, code: &Code, function: usize) -> Option<usize> {
        let candidates = [Some(&function), self.graph.needs[function].first()];
        (candidates.into_iter().flatten().copied())
            .find(|&item| code.file.items()[item].kind() == ItemKind::MachineFunction)
    }
}

fn keys(code: &Code, graph: &Graph) -> Result<Vec<Digest>, WholeReason> {
    let items = code.file.items();
    let fingerprints = |indices: &[usize], into: &mut Vec<u8>| {
        for &item in indices {
            into.extend_from_slice(&items[item].fingerprint().to_le_bytes());
        }
    };
    let mut bytes = Vec::new();
    fingerprints(&graph.context, &mut bytes);
    let context = Digest::of_bytes(&bytes);

    let mut allowance = SLICE_ITEMS_ALLOWANCE + SLICE_ITEMS_PER_ITEM * items.len();
    let (mut seen, mut closure) = (vec![false; items.len()], Vec::new());
    (0..items.len())
        .map(|item| {
            bytes.clear();
            bytes.extend_from_slice(&context.0.to_le_bytes());
            // The target must precede all else, and a type must precede a use of its size.
            let place = graph.context.partition_point(|&other| other < item);
            bytes.extend_from_slice(&place.to_le_bytes());
            fingerprints(&[item], &mut bytes);
            if items[item].is_function() {
                // In source order, on which the order of callers and callees in the output depends.
                graph.collect([item], &mut seen, &mut closure);
                allowance = (allowance.checked_sub(closure.len())).ok_or(WholeReason::Entangled)?;
                fingerprints(&closure, &mut bytes);
            } else {
                // Such an item prints nothing. It has a key so that a fault in it is found.
                fingerprints(&graph.needs[item], &mut bytes);
            }
            Ok(Digest::of_bytes(&bytes))
        })
        .collect()
}
