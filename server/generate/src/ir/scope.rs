//! The variables for globals that earlier checks have defined.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_memo::Digest;

use super::values::{Role, Space};

/// A value's identity: its namespace and its name in the IR.
pub(super) type ValueKey = (Space, Vec<u8>);

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub role: Role,
    pub name: Vec<u8>,
}

/// The variables that the checks of one prefix define.
#[derive(Clone, Debug, Default)]
pub(super) struct Defined {
    variables: FxHashMap<ValueKey, Variable>,
    names: FxHashSet<Vec<u8>>,
    /// Stands for the contents in memo keys, whatever the order of insertion.
    digest: u64,
}

impl Defined {
    pub fn insert(&mut self, key: ValueKey, variable: Variable) {
        self.digest =
            (self.digest).wrapping_add(Digest::of(&(&key.1[..], &variable.name)).0 as u64);
        self.names.insert(variable.name.clone());
        self.variables.insert(key, variable);
    }

    pub fn absorb(&mut self, other: &Defined) {
        for (key, variable) in &other.variables {
            self.insert(key.clone(), variable.clone());
        }
    }
}

/// What a block of checks can use: the definitions under its RUN line's prefixes, and its own.
pub(super) struct Scope<'a> {
    /// Later prefixes shadow earlier ones.
    outer: Vec<&'a Defined>,
    pub own: Defined,
}

impl<'a> Scope<'a> {
    pub fn new(outer: impl IntoIterator<Item = &'a Defined>) -> Self {
        Scope {
            outer: outer.into_iter().collect(),
            own: Defined::default(),
        }
    }

    fn layers(&self) -> impl Iterator<Item = &Defined> {
        std::iter::once(&self.own).chain(self.outer.iter().rev().copied())
    }

    pub fn get(&self, key: &ValueKey) -> Option<&Variable> {
        self.layers().find_map(|layer| layer.variables.get(key))
    }

    pub fn has_name(&self, name: &[u8]) -> bool {
        self.layers().any(|layer| layer.names.contains(name))
    }

    pub fn values(&self, space: Space) -> impl Iterator<Item = &[u8]> {
        let keys = self.layers().flat_map(|layer| layer.variables.keys());
        keys.filter(move |key| key.0 == space).map(|key| &key.1[..])
    }

    pub fn digests(&self) -> Vec<u64> {
        self.layers().map(|layer| layer.digest).collect()
    }
}
