//! The user's LLVM tools, each loaded once and forked for its jobs. Loading `llc` takes longer than compiling a function.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavecheck_process::Resident;

use crate::policy::Kind;
use crate::tool::{Form, Tool};

#[derive(Default)]
pub(crate) struct Residents(Mutex<FxHashMap<PathBuf, Option<Arc<Resident>>>>);

impl Residents {
    /// `None` for a tool that must be started anew each time. A script or a wrapper may decide what to run before `main`.
    pub(crate) fn of(&self, tool: &Tool) -> Option<Arc<Resident>> {
        if tool.kind != Kind::Llvm || tool.form != Form::Executable {
            return None;
        }
        let create = || {
            let files: Vec<&Path> = tool.files().map(PathBuf::as_path).collect();
            Resident::new(&files, super::loader_variables(tool))
        };
        (self
            .0
            .lock()
            .entry(tool.path().to_owned())
            .or_insert_with(create))
        .clone()
    }
}
