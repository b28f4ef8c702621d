//! Which functions an edit reaches: those whose output may differ because of it.

use std::collections::BTreeSet;

use bstr::BString;
use rustc_hash::FxHashSet;
use wavecheck_testfile::{Item, ItemKind, TestFile, TokenKind, unquote};

use super::graph::{Graph, is_number};
use super::hazard::{Trait, Traits};

/// The names of the functions of `new` whose output may differ from that for `old` because the code does.
///
/// Those are the new and edited functions, the users of anything edited (callers too), internal functions whose
/// callers were edited, and all that share LDS with an edited one. An edit to the target or the module's flags reaches
/// all. RUN lines are not looked at, nor are labels that are only renumbered: see [`crate::without_label_numbers`].
///
/// In a test of `llvm-mc`, they are the new statements, or all if a directive or an assignment has changed.
pub fn reached_functions(old: &TestFile, new: &TestFile) -> BTreeSet<BString> {
    if new.language().is_mc() {
        return reached_statements(old, new);
    }
    let (before, after) = (Version::of(old, new), Version::of(new, old));
    if before.changes_module() || after.changes_module() {
        return new.functions().map(name).collect();
    }
    // What is gone is found in the old version, and what has come in the new one.
    let mut reached = after.reached();
    reached.extend(before.reached());
    (new.functions().map(name))
        .filter(|function| reached.contains(function))
        .collect()
}

fn reached_statements(old: &TestFile, new: &TestFile) -> BTreeSet<BString> {
    let [before, after] =
        [old, new].map(|file| BTreeSet::from_iter(file.checked_items().map(name)));
    let reaches_others =
        |statement: &BString| statement.starts_with(b".") || statement.contains(&b'=');
    match before.symmetric_difference(&after).any(reaches_others) {
        true => after,
        false => &after - &before,
    }
}

fn name(item: &Item) -> BString {
    item.name().into_owned().into()
}

struct Version<'a> {
    file: &'a TestFile,
    graph: Graph,
    /// The items that the other version lacks in this form.
    changed: Vec<usize>,
}

impl Version<'_> {
    fn of<'a>(file: &'a TestFile, other: &TestFile) -> Version<'a> {
        let known: FxHashSet<u128> = other.items().iter().map(Item::fingerprint).collect();
        let items = file.items();
        Version {
            file,
            graph: Graph::of(items),
            changed: (0..items.len())
                .filter(|&item| !known.contains(&items[item].fingerprint()))
                .collect(),
        }
    }

    fn changes_module(&self) -> bool {
        let items = self.file.items();
        let named = |item: &Item| item.kind() == ItemKind::Metadata && !is_number(&item.name());
        let flags = (0..items.len())
            .filter(|&item| named(&items[item]) && *items[item].name() != *b"llvm.dbg.cu");
        let flags = self.graph.closure(flags);
        self.changed.iter().any(|item| match items[*item].kind() {
            ItemKind::Target => true,
            ItemKind::Metadata => flags.binary_search(item).is_ok(),
            _ => false,
        })
    }

    fn reached(&self) -> FxHashSet<BString> {
        let items = self.file.items();
        let has = |item: usize, wanted| Traits::of_header(self.file, &items[item]).has(wanted);
        let users = self.graph.reversed();

        let mut roots = self.with_users_of_types();
        let used = self.graph.closure(roots.iter().copied());
        // An internal function is specialized for its callers, and dropped without them.
        roots.extend(used.iter().filter(|&&item| has(item, Trait::Discardable)));
        // Variables in LDS that functions other than kernels use are laid out together.
        let is_shared_lds = |&item: &usize| {
            has(item, Trait::Lds)
                && (users.needs[item].iter())
                    .any(|&user| items[user].is_ir() && !has(user, Trait::Kernel))
        };
        if used.iter().any(is_shared_lds) {
            roots.extend((0..items.len()).filter(is_shared_lds));
        }
        (users.closure(roots).into_iter())
            .filter(|&item| items[item].is_function())
            .map(|item| name(&items[item]))
            .collect()
    }

    /// The changed items, and those that name a changed type. The graph has no edges for types.
    fn with_users_of_types(&self) -> Vec<usize> {
        let (items, text) = (self.file.items(), self.file.text());
        let mut found = self.changed.clone();
        let mut next = 0;
        while let Some(item) = found.get(next).map(|&item| &items[item]) {
            next += 1;
            if item.kind() != ItemKind::Type {
                continue;
            }
            let names_it = |user: &Item| {
                (user.tokens().filter(|token| token.kind == TokenKind::Local))
                    .any(|token| unquote(&token.text(text)[1..]) == item.name())
            };
            let users: Vec<usize> = (0..items.len())
                .filter(|user| items[*user].is_ir() && !found.contains(user))
                .filter(|&user| names_it(&items[user]))
                .collect();
            found.extend(users);
        }
        found
    }
}
