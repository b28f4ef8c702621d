//! What is kept of a document between edits, within bounds: its latest code, and an output for each command.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use wavecheck_runner::{Key, Output};
use wavecheck_testfile::TestFile;

use crate::WholeReason;
use crate::guard::Guards;
use crate::output::{Layout, messages};
use crate::source::Code;

/// The text being typed, and one that earlier work may still be busy with.
const VERSIONS: usize = 2;
const MOST_BASES: usize = 512;
/// The bases may take this many bytes, or this many times the test's size if that is more.
const BASE_BYTES: usize = 32 << 20;
const BASE_BYTES_PER_BYTE: usize = 12;

/// The code of the latest texts, so that all RUN lines share the work on it.
#[derive(Default)]
pub(crate) struct RecentCode(Mutex<VecDeque<(TestFile, Option<Arc<Code>>)>>);

impl RecentCode {
    /// `None` if the comments cannot be left out.
    pub fn code(&self, file: &TestFile) -> Option<Arc<Code>> {
        let mut versions = self.0.lock();
        let is_same = |known: &TestFile| {
            std::ptr::eq(&known.text()[..], &file.text()[..]) && known.language() == file.language()
        };
        if let Some((_, code)) = versions.iter().find(|(known, _)| is_same(known)) {
            return code.clone();
        }
        let earlier = versions.iter().find_map(|(_, code)| code.as_deref());
        let code = Code::of(file, earlier).map(Arc::new);
        versions.truncate(VERSIONS - 1);
        versions.push_front((file.clone(), code.clone()));
        code
    }
}

/// A successful output that the next can be built from.
pub(crate) struct Base {
    pub code: Arc<Code>,
    pub output: Output,
    pub is_spliced: bool,
    layout: OnceLock<Result<Layout, WholeReason>>,
}

impl Base {
    /// It is cut into pieces only when an edit calls for them. `None` if `output` is no use to other versions.
    pub fn whole(code: &Arc<Code>, output: &Output) -> Option<Base> {
        let names_a_line = messages::names_a_line(&output.stderr);
        (output.status.is_success() && !names_a_line).then(|| Base {
            code: code.clone(),
            output: output.clone(),
            is_spliced: false,
            layout: OnceLock::new(),
        })
    }

    pub fn spliced(code: &Arc<Code>, output: &Output, layout: Layout) -> Base {
        Base {
            code: code.clone(),
            output: output.clone(),
            is_spliced: true,
            layout: OnceLock::from(Ok(layout)),
        }
    }

    pub fn layout(
        &self,
        cut: impl FnOnce() -> Result<Layout, WholeReason>,
    ) -> Result<&Layout, WholeReason> {
        self.layout
            .get_or_init(cut)
            .as_ref()
            .map_err(WholeReason::clone)
    }
}

/// One base for each command, all from one toolchain.
#[derive(Default)]
pub(crate) struct Bases(Mutex<ByCommand>);

#[derive(Default)]
struct ByCommand {
    toolchain: Option<Key>,
    /// The most recently used comes first.
    entries: VecDeque<Entry>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    command: Key,
    pub base: Arc<Base>,
    /// They outlast the command's bases.
    pub guards: Arc<Guards>,
}

impl ByCommand {
    fn take(&mut self, toolchain: Key, command: Key) -> Option<Entry> {
        if self.toolchain.replace(toolchain) != Some(toolchain) {
            self.entries.clear();
        }
        let index = self.entries.iter().position(|it| it.command == command)?;
        self.entries.remove(index)
    }
}

impl Bases {
    pub fn get(&self, toolchain: Key, command: Key) -> Option<Entry> {
        let mut all = self.0.lock();
        let entry = all.take(toolchain, command)?;
        all.entries.push_front(entry.clone());
        Some(entry)
    }

    pub fn guards(&self, toolchain: Key) -> Vec<Arc<Guards>> {
        let all = self.0.lock();
        let entries = all
            .entries
            .iter()
            .filter(|_| all.toolchain == Some(toolchain));
        entries.map(|entry| entry.guards.clone()).collect()
    }

    pub fn put(&self, toolchain: Key, command: Key, base: Base) {
        let budget = BASE_BYTES.max(BASE_BYTES_PER_BYTE * base.code.file.text().len());
        let mut all = self.0.lock();
        let guards = all.take(toolchain, command).map(|entry| entry.guards);
        all.entries.push_front(Entry {
            command,
            base: Arc::new(base),
            guards: guards.unwrap_or_default(),
        });

        // A base also keeps its version of the test alive.
        let (mut bytes, mut versions) = (0, FxHashSet::default());
        let fits = |Entry { base, .. }: &&Entry| {
            let is_new = versions.insert(Arc::as_ptr(&base.code));
            bytes += base.output.stdout.len() + base.output.stderr.len();
            bytes += if is_new {
                base.code.file.text().len()
            } else {
                0
            };
            bytes <= budget
        };
        let kept = all.entries.iter().take(MOST_BASES).take_while(fits).count();
        all.entries.truncate(kept.max(1));
    }
}
