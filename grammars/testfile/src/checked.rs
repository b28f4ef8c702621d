//! The items that generated checks belong to: functions or, in a test of `llvm-mc`, statements.

use std::fmt::Display;

use crate::{Item, ItemKind, Language, TestFile};

impl TestFile {
    pub fn checked_items(&self) -> impl Iterator<Item = &Item> + Clone {
        let items = self.items().iter();
        items.filter(|item| item.is_function() || item.kind() == ItemKind::Statement)
    }

    /// The one whose code or checks are at `offset`.
    pub fn checked_item_at(&self, offset: usize) -> Option<&Item> {
        self.function_at(offset)
            .or_else(|| self.statement_at(offset))
    }
}

impl Language {
    /// What messages call such an item.
    pub fn checked_noun(self) -> &'static str {
        if self.is_mc() {
            "statement"
        } else {
            "function"
        }
    }

    /// How messages name one.
    pub fn mention(self, name: impl Display) -> String {
        match self.is_mc() {
            true => format!("`{name}`"),
            false => format!("@{name}"),
        }
    }
}
