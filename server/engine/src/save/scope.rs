//! Decides which functions a save regenerates.
//!
//! Committed checks are a claim about the compiler. Where the code is still as it was committed, they fail because the
//! compiler has changed, and only a deliberate act may replace them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{LazyLock, OnceLock};

use bstr::{BString, ByteSlice};
use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use wavecheck_check::{NotRegenerated, Test};
use wavecheck_generate::{Change, Generated, Options};
use wavecheck_incremental::{reached_functions, without_label_numbers};
use wavecheck_runner::Ticket;
use wavecheck_testfile::{Item, ItemKind, TestFile};

use super::history::{Edited, History};
use crate::{UpdateOnSave, git};

/// The user's wish for checks for one version of a test: a manual save, or formatting.
pub(crate) struct Intent {
    pub file: TestFile,
    /// The user has heard of the failing functions that it leaves alone.
    pub is_reported: AtomicBool,
    pub(super) policy: UpdateOnSave,
    path: PathBuf,
    history: History,
    edited: OnceLock<Edited>,
    changed: OnceLock<Changed>,
}

/// What has changed, as far as is known without a compiler.
#[derive(Default)]
struct Changed {
    /// `None` for the whole test.
    functions: Option<BTreeSet<BString>>,
    /// Any code differs from the last commit, or has been edited.
    has_other_code: bool,
    /// A global variable does.
    has_other_globals: bool,
}

pub(crate) struct Scope<'a> {
    /// `None` for the whole test.
    functions: Option<BTreeSet<BString>>,
    /// The checks outside functions, of globals, attributes and metadata, may change by themselves.
    includes_module: bool,
    edited: &'a Edited,
}

/// A regeneration within a scope.
#[derive(Default)]
pub(crate) struct Regenerated {
    pub generated: Generated,
    /// What regenerating the whole test would change besides.
    pub(super) withheld: Vec<Change>,
    /// How many functions get other checks although neither an edit nor git accounts for that.
    pub(super) unedited: usize,
}

impl Intent {
    pub fn new(path: PathBuf, file: TestFile, history: History, policy: UpdateOnSave) -> Intent {
        Intent {
            file,
            is_reported: AtomicBool::new(false),
            policy,
            path,
            history,
            edited: OnceLock::new(),
            changed: OnceLock::new(),
        }
    }

    pub(super) fn edited(&self) -> &Edited {
        self.edited.get_or_init(|| self.history.record(&self.file))
    }

    /// Asks git. It is worth calling while the compiler runs.
    pub fn prepare(&self) {
        self.changed();
    }

    /// `all` is the regeneration of the whole test.
    pub fn scope(&self, all: &Generated) -> Scope<'_> {
        let changed = self.changed();
        let mut scope = Scope {
            functions: changed.functions.clone(),
            includes_module: changed.has_other_globals,
            edited: self.edited(),
        };
        if let Some(functions) =
            (scope.functions.as_mut()).filter(|_| self.policy == UpdateOnSave::Changed)
        {
            let claims_nothing = |change: &Change| {
                !replaces_checks(change) || changed.has_other_code && only_renumbers(change)
            };
            let stale = all.changes.iter().filter(|change| !change.stale.is_empty());
            let (in_functions, outside): (Vec<_>, Vec<_>) =
                stale.partition(|change| change.function.is_some());
            let names = in_functions
                .into_iter()
                .filter(|change| claims_nothing(change));
            functions.extend(names.filter_map(|change| change.function.clone()));
            scope.includes_module |=
                changed.has_other_code && outside.into_iter().all(claims_nothing);
        }
        scope
    }

    fn changed(&self) -> &Changed {
        let only = |functions| Changed {
            functions: Some(functions),
            ..Changed::default()
        };
        self.changed.get_or_init(|| match self.policy {
            UpdateOnSave::Changed => self.changed_since_commit().unwrap_or_default(),
            UpdateOnSave::File => Changed::default(),
            UpdateOnSave::Edited => only(self.edited().functions.clone()),
            UpdateOnSave::Off => only(BTreeSet::new()),
        })
    }

    /// `None` if all of the test is new.
    fn changed_since_commit(&self) -> Option<Changed> {
        let (file, edited) = (&self.file, self.edited());
        let committed = match git::committed(&self.path) {
            Ok(text) => file.edited(text?),
            Err(cause) => {
                tracing::warn!(
                    "{}: only edits count as changes, as git failed: {cause}",
                    self.path.display()
                );
                return (!edited.has_changed_runs).then(|| Changed {
                    functions: Some(edited.reached.clone()),
                    has_other_code: !edited.reached.is_empty(),
                    has_other_globals: false,
                });
            }
        };
        if file.script().run_lines() != committed.script().run_lines() {
            return None;
        }
        // A function that is in the last commit as it stands, checks and all, has been committed or checked out since
        // its edit.
        let texts: FxHashMap<_, _> = committed
            .checked_items()
            .map(|old| (old.fingerprint(), old.text()))
            .collect();
        let uncommitted = file.checked_items().filter(|function| {
            let old = texts.get(&function.fingerprint());
            (edited.has_changed_runs || edited.reached.contains(function.name().as_bstr()))
                && !old.is_some_and(|old| old.lines().eq(function.text().lines()))
        });
        let mut changed = reached_functions(&committed, file);
        changed.extend(uncommitted.map(|function| function.name().into_owned().into()));
        let globals = |file: &TestFile| {
            let globals = file
                .items()
                .iter()
                .filter(|item| item.kind() == ItemKind::Global);
            Vec::from_iter(globals.map(Item::fingerprint))
        };
        let code = |file: &TestFile| Vec::from_iter(file.items().iter().map(Item::fingerprint));
        Some(Changed {
            has_other_code: !changed.is_empty() || code(file) != code(&committed),
            has_other_globals: globals(file) != globals(&committed),
            functions: Some(changed),
        })
    }
}

impl Scope<'_> {
    /// `all` is the regeneration of the whole of `test`.
    pub fn regenerate(
        &self,
        test: &Test,
        all: &Generated,
        ticket: &Ticket,
    ) -> Result<Regenerated, NotRegenerated> {
        let mut regenerated = Regenerated::default();
        match &self.functions {
            None => {
                let replaced = all.changes.iter().filter(|change| replaces_checks(change));
                let is_unedited = |name: &&BString| {
                    !self.edited.has_changed_runs && !self.edited.reached.contains(*name)
                };
                regenerated.unedited = replaced
                    .filter_map(|change| change.function.as_ref())
                    .filter(is_unedited)
                    .count();
                regenerated.generated = all.clone();
            }
            Some(functions) => {
                let is_outside = |change: &&Change| match &change.function {
                    Some(name) => !functions.contains(name),
                    None => {
                        !self.includes_module && (functions.is_empty() || !change.stale.is_empty())
                    }
                };
                regenerated.withheld = all.changes.iter().filter(is_outside).cloned().collect();
                if regenerated.withheld.is_empty() {
                    regenerated.generated = all.clone();
                } else if !functions.is_empty() || crate::check::has_conflicts(test) {
                    let options = Options {
                        only: Some(functions.clone()),
                        ..Options::default()
                    };
                    regenerated.generated = test.refresh(&options, ticket)?;
                }
            }
        }
        regenerated.generated = test.admit_regeneration(regenerated.generated, ticket)?;
        Ok(regenerated)
    }
}

/// Labels, attribute groups and metadata are numbered across the module, and the variable for each is defined where it
/// is first used. So an edit to one function changes those in the checks of others, and may leave some groups unused.
fn only_renumbers(change: &Change) -> bool {
    static NUMBER_OR_DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([#!])\d+|(\[\[(?:ATTR|META|RNG|TBAA|LOOP|PROF|DBG))\d+(?::!?\[0-9\]\+)?")
            .expect("a valid regex")
    });
    let bare = |patterns: &[BString]| {
        let bare = |pattern: &BString| {
            without_label_numbers(&NUMBER_OR_DEFINITION.replace_all(pattern, &b"$1$2"[..]))
        };
        Vec::from_iter(patterns.iter().map(bare))
    };
    change.stale.iter().all(|stale| {
        let (old, new) = (bare(&stale.old), bare(&stale.new));
        match change.function {
            Some(_) => old == new,
            None => new.iter().all(|pattern| old.contains(pattern)),
        }
    })
}

fn replaces_checks(change: &Change) -> bool {
    change.stale.iter().any(|stale| !stale.old.is_empty())
}
