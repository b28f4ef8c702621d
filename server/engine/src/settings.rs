//! What the user chose. None of it may come from a file in a workspace.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// A directory, or `embedded`.
    pub llvm_bin: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub no_cache: bool,
    /// How long a tool may run.
    pub timeout: Option<Duration>,
    /// Further programs that RUN lines may run.
    pub tools: Vec<String>,
    pub disabled_lints: Vec<String>,
    pub update_on_save: UpdateOnSave,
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
