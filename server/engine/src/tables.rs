//! The backend's tables for a document's GPU. No `llc` can print its own, so they are the embedded compiler's.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use wavecheck_navigation::MachineTables;
use wavecheck_runner::{Cache, Toolchain, Worker};
use wavecheck_script::Architecture;
use wavecheck_testfile::TestFile;

use crate::roles::WORKER;

/// Each takes some megabytes.
const MOST_KEPT: usize = 8;

static KEPT: Mutex<BTreeMap<String, Arc<MachineTables>>> = Mutex::new(BTreeMap::new());

/// Reads the tables when they are first needed.
pub(crate) struct Tables<'a>(&'a TestFile, std::cell::OnceCell<Arc<MachineTables>>);

impl Tables<'_> {
    pub fn of(file: &TestFile) -> Tables<'_> {
        Tables(file, Default::default())
    }

    /// Those of the first RUN line's GPU. `None` for R600, and in a build without the embedded compiler.
    fn read(&self) -> Option<Arc<MachineTables>> {
        let mut runs = self.0.script().runs().iter();
        let target = runs
            .find_map(|run| self.0.compiler(run))
            .map(|compiler| compiler.target)
            .unwrap_or_default();
        if crate::embedded_version().is_none()
            || target
                .architecture()
                .is_some_and(|it| it != Architecture::Gcn)
        {
            return None;
        }
        let gpu = target
            .gpu()
            .or(self.0.target_cpu().map(Into::into))
            .unwrap_or("gfx900".into());
        let mut kept = KEPT.lock();
        if !kept.contains_key(&*gpu) {
            let embedded = Toolchain::embedded(Worker::this_program(WORKER), &Cache::in_memory());
            let tables = MachineTables::read(&embedded.machine_tables(&gpu).ok()?);
            if kept.len() == MOST_KEPT {
                kept.pop_first();
            }
            kept.insert(gpu.to_string(), Arc::new(tables));
        }
        kept.get(&*gpu).cloned()
    }
}

impl Deref for Tables<'_> {
    type Target = MachineTables;

    fn deref(&self) -> &MachineTables {
        self.1.get_or_init(|| self.read().unwrap_or_default())
    }
}
