//! What the user chose. None of it may come from a file in a workspace.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// A directory, or `embedded`.
    pub llvm_bin: Option<PathBuf>,
    /// The folders of a workspace that have an `llvm_bin` of their own, each with that.
    pub folders: Vec<(PathBuf, Option<PathBuf>)>,
    pub jobs: Option<usize>,
    pub no_cache: bool,
    /// How long a tool may run.
    pub timeout: Option<Duration>,
    /// Further programs that RUN lines may run.
    pub tools: Vec<String>,
    pub disabled_lints: Vec<String>,
    pub update_on_save: UpdateOnSave,
}

impl Settings {
    pub(crate) fn llvm_bin_for(&self, test: &Path) -> Option<&Path> {
        let around = self
            .folders
            .iter()
            .filter(|(folder, _)| test.starts_with(folder));
        let innermost = around.max_by_key(|(folder, _)| folder);
        innermost.map_or(&self.llvm_bin, |(_, bin)| bin).as_deref()
    }
}

/// What a save regenerates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UpdateOnSave {
    /// The functions whose checks are no claim about the compiler, as their code is not what was committed.
    #[default]
    Changed,
    File,
    /// The functions whose own code was edited since opening.
    Edited,
    Off,
}
