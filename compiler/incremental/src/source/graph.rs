//! Which items each item of a test needs beside it.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wavecheck_testfile::{Item, ItemKind, SymbolKind};

/// Items are known by their index in the file.
pub(super) struct Graph {
    pub needs: Vec<Vec<usize>>,
    /// The items that every slice has, in order: the target, types, named metadata and what those need.
    pub context: Vec<usize>,
    pub has_duplicates: bool,
}

impl Graph {
    pub fn of(items: &[Item]) -> Graph {
        let mut needs = vec![Vec::new(); items.len()];
        let mut has_duplicates = false;

        // IR comes first, so a name leads to a function's IR where it has any, and that to its MIR.
        let mut defined: FxHashMap<(SymbolKind, Cow<[u8]>), usize> = FxHashMap::default();
        defined.reserve(items.len());
        for (index, item) in items.iter().enumerate() {
            let Some(kind) = symbol_kind(item) else {
                continue;
            };
            let first = *defined.entry((kind, item.name())).or_insert(index);
            if first != index {
                has_duplicates |= item.is_ir() || !items[first].is_ir() || !needs[first].is_empty();
                needs[first].push(index);
                needs[index].push(first);
            }
        }
        for (index, item) in items.iter().enumerate() {
            let targets = item.references().iter().filter_map(|reference| {
                defined.get(&(reference.kind, Cow::Borrowed(&reference.name[..])))
            });
            needs[index].extend(targets.filter(|&&target| target != index));
        }

        let mut graph = Graph {
            needs,
            context: Vec::new(),
            has_duplicates,
        };
        graph.context = graph.closure((0..items.len()).filter(|&index| is_context(items, index)));
        graph
    }

    /// The graph in which each item needs its users.
    pub fn reversed(&self) -> Graph {
        let mut users = vec![Vec::new(); self.needs.len()];
        for (user, needs) in self.needs.iter().enumerate() {
            needs.iter().for_each(|&used| users[used].push(user));
        }
        Graph {
            needs: users,
            context: Vec::new(),
            has_duplicates: self.has_duplicates,
        }
    }

    /// `roots` and all that they need, in source order.
    pub fn closure(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut found = Vec::new();
        self.collect(roots, &mut vec![false; self.needs.len()], &mut found);
        found
    }

    /// [`Graph::closure`] without allocating. `seen` is all false before and after.
    pub fn collect(
        &self,
        roots: impl IntoIterator<Item = usize>,
        seen: &mut [bool],
        found: &mut Vec<usize>,
    ) {
        let mut is_new = |item: usize| !std::mem::replace(&mut seen[item], true);
        found.clear();
        found.extend(roots.into_iter().filter(|&item| is_new(item)));
        let mut next = 0;
        while let Some(&item) = found.get(next) {
            found.extend(self.needs[item].iter().filter(|&&item| is_new(item)));
            next += 1;
        }
        found.iter().for_each(|&item| seen[item] = false);
        found.sort_unstable();
    }

    /// The items of a module in which `roots` can be compiled.
    pub fn slice(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        self.closure(roots.into_iter().chain(self.context.iter().copied()))
    }
}

pub(super) fn is_number(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_digit)
}

fn symbol_kind(item: &Item) -> Option<SymbolKind> {
    match item.kind() {
        _ if item.name_range().is_empty() => None,
        ItemKind::Function
        | ItemKind::Declaration
        | ItemKind::Global
        | ItemKind::MachineFunction => Some(SymbolKind::Global),
        ItemKind::AttributeGroup => Some(SymbolKind::AttributeGroup),
        ItemKind::Comdat => Some(SymbolKind::Comdat),
        ItemKind::Metadata if is_number(&item.name()) => Some(SymbolKind::Metadata),
        _ => None,
    }
}

fn is_context(items: &[Item], index: usize) -> bool {
    let item = &items[index];
    let opens_module =
        |item: &Item| item.kind() == ItemKind::DocumentMarker && item.text().starts_with(b"---");
    match item.kind() {
        ItemKind::Target | ItemKind::SourceFilename | ItemKind::ModuleAsm | ItemKind::Type => true,
        ItemKind::Metadata => !is_number(&item.name()),
        ItemKind::DocumentMarker => {
            let closes_module = |before: &Item| before.is_ir() || opens_module(before);
            opens_module(item) || items[..index].last().is_some_and(closes_module)
        }
        _ => false,
    }
}
