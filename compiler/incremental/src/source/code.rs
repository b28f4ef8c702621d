//! One version of a test as the compiler sees it: its items without their comments.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use wavecheck_memo::Digest;
use wavecheck_runner::Blob;
use wavecheck_testfile::{Item, ItemKind, TestFile};

use super::hazard::{Trait, Traits};
use super::{Plan, comments};
use crate::WholeReason;

/// What follows from an item's code alone, and so is shared by all versions that have the item.
pub(super) struct Entity {
    pub text: Vec<u8>,
    /// No string or block comment runs past its end.
    pub is_closed: bool,
    pub traits: OnceLock<Traits>,
}

impl Entity {
    fn of(file: &TestFile, item: &Item) -> Entity {
        let mut text = missing_marker(item).to_vec();
        for line in item.code() {
            text.extend_from_slice(&file.text()[line]);
            text.push(b'\n');
        }
        Entity {
            is_closed: comments::is_closed(item, &text),
            text,
            traits: OnceLock::new(),
        }
    }
}

/// The `---` that a document may go without where it stands, but needs if another is to come before it.
pub(super) fn missing_marker(item: &Item) -> &'static [u8] {
    match item.kind() == ItemKind::MachineFunction && !item.text().starts_with(b"---") {
        true => b"---\n",
        false => b"",
    }
}

pub(crate) struct Code {
    pub file: TestFile,
    /// The same for all versions that differ only in comments and blank lines.
    pub hash: Digest,
    /// One for each of the file's items.
    pub(super) entities: Vec<Arc<Entity>>,
    text: OnceLock<Blob>,
    plan: OnceLock<Result<Plan, WholeReason>>,
}

impl Code {
    /// `None` if the compiler may read the test differently without its comments.
    pub fn of(file: &TestFile, earlier: Option<&Code>) -> Option<Code> {
        let known: FxHashMap<u128, &Arc<Entity>> = earlier
            .into_iter()
            .flat_map(|code| code.file.items().iter().zip(&code.entities))
            .map(|(item, entity)| (item.fingerprint(), entity))
            .collect();
        let entities: Vec<_> = (file.items().iter())
            .map(|item| match known.get(&item.fingerprint()) {
                Some(&entity) => entity.clone(),
                None => Arc::new(Entity::of(file, item)),
            })
            .collect();
        comments::are_inert(file, &entities).then(|| Code {
            file: file.clone(),
            hash: Digest::of(&Vec::from_iter(file.items().iter().map(Item::fingerprint))),
            entities,
            text: OnceLock::new(),
            plan: OnceLock::new(),
        })
    }

    /// All of the code.
    pub fn text(&self) -> &Blob {
        self.text
            .get_or_init(|| self.text_of(0..self.entities.len()))
    }

    pub fn text_of(&self, items: impl IntoIterator<Item = usize>) -> Blob {
        let parts: Vec<&[u8]> = (items.into_iter())
            .map(|item| self.entities[item].text.as_slice())
            .collect();
        parts.concat().into()
    }

    pub fn plan(&self) -> Result<&Plan, WholeReason> {
        let plan = self.plan.get_or_init(|| Plan::of(self));
        plan.as_ref().map_err(WholeReason::clone)
    }

    /// Whether the test defines or declares a global of this name.
    pub fn names(&self, global: &[u8]) -> bool {
        self.file.items().iter().any(|item| *item.name() == *global)
    }

    /// Whether any item has it.
    pub(super) fn has(&self, wanted: Trait) -> bool {
        (0..self.entities.len()).any(|item| self.traits(item).has(wanted))
    }

    pub(super) fn traits(&self, item: usize) -> &Traits {
        let entity = &self.entities[item];
        entity
            .traits
            .get_or_init(|| Traits::of(&self.file, &self.file.items()[item], &entity.text))
    }
}
