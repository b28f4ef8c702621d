//! The values of variables, kept so that a block's result can be remembered and reused.

use std::sync::Arc;

use num_bigint::BigInt;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// A variable, by the hash of its name. A string and a number never share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variable(u64);

impl Variable {
    const NUMERIC: u64 = 1;
    const GLOBAL: u64 = 2;

    pub fn string(name: &[u8]) -> Variable {
        Variable(
            xxh3_64(name) << 2
                | if name.starts_with(b"$") {
                    Self::GLOBAL
                } else {
                    0
                },
        )
    }

    pub fn number(name: &[u8]) -> Variable {
        Variable(Variable::string(name).0 | Self::NUMERIC)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    Text(Box<[u8]>),
    Number(Box<BigInt>),
    /// The defining directive failed. Uses match anything, so that one fault is reported once.
    Unknown,
}

pub(crate) type Bindings = FxHashMap<Variable, Binding>;

/// What a block took from the blocks before it; `None` for a variable that was undefined.
pub(crate) type Reads = FxHashMap<Variable, Option<Binding>>;

/// How `-LABEL` directives limit the life of variables without a `$`.
#[derive(Clone, Copy)]
pub(crate) enum Scoping {
    Off,
    On,
    /// Up to LLVM 21, only the first label clears numeric variables.
    OnForStrings,
}

/// The variables that the command line and the finished blocks have defined.
///
/// Most blocks use only their own, so those of a finished block are stacked and never merged.
pub(crate) struct OuterScope {
    scoping: Scoping,
    /// The command line's definitions, then each block's.
    layers: Vec<Arc<Bindings>>,
    /// For each variable looked up: how many layers have been searched, and the last that has it.
    found: FxHashMap<Variable, (usize, Option<usize>)>,
}

impl OuterScope {
    pub fn new(defines: Arc<Bindings>, scoping: Scoping) -> OuterScope {
        OuterScope {
            scoping,
            layers: vec![defines],
            found: FxHashMap::default(),
        }
    }

    pub fn finish_block(&mut self, defined: Arc<Bindings>) {
        self.layers.push(defined);
    }

    /// Adds what the label that closes the coming block defines. FileCheck matches that label first,
    /// and only then clears local variables, so these count as definitions of the block before.
    pub fn define_from_label(&mut self, defined: Bindings) {
        if let Some(last) = self.layers.last_mut() {
            Arc::make_mut(last).extend(defined);
        }
    }

    pub fn get(&mut self, variable: Variable) -> Option<&Binding> {
        const FIRST_BLOCK: usize = 1;
        let count = self.layers.len();
        let visible_from = match self.scoping {
            _ if count == FIRST_BLOCK || variable.0 & Variable::GLOBAL != 0 => 0,
            Scoping::Off => 0,
            Scoping::OnForStrings if variable.0 & Variable::NUMERIC != 0 => FIRST_BLOCK + 1,
            Scoping::On | Scoping::OnForStrings => return None,
        };
        let (searched, layer) = self.found.entry(variable).or_default();
        *layer = (*searched..count)
            .rfind(|&i| self.layers[i].contains_key(&variable))
            .or(*layer);
        *searched = count;
        self.layers[layer.filter(|&layer| layer >= visible_from)?].get(&variable)
    }

    /// Whether a block that once read `reads` would read the same now.
    pub fn gives(&mut self, reads: &Reads) -> bool {
        reads
            .iter()
            .all(|(&variable, binding)| self.get(variable) == binding.as_ref())
    }
}

/// The variables as one block sees them.
pub(crate) struct BlockScope<'a> {
    outer: &'a mut OuterScope,
    pub reads: Reads,
    pub defined: Bindings,
}

impl<'a> BlockScope<'a> {
    pub fn new(outer: &'a mut OuterScope) -> Self {
        BlockScope {
            outer,
            reads: Reads::default(),
            defined: Bindings::default(),
        }
    }

    pub fn get(&mut self, variable: Variable) -> Option<&Binding> {
        self.defined.get(&variable).or_else(|| {
            self.reads
                .entry(variable)
                .or_insert_with(|| self.outer.get(variable).cloned())
                .as_ref()
        })
    }
}
