//! The client's settings, under `wavecheck` or as initialization options.

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    pub llvm_bin: String,
    pub update_on_save: UpdateOnSave,
    pub disabled_lints: Vec<String>,
    pub tools: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum UpdateOnSave {
    #[default]
    File,
    Edited,
    Off,
}

impl Settings {
    /// `None` if `value` holds no settings. Clients send them bare or under `wavecheck`, and write null for unset.
    pub fn parse(value: &Value) -> Option<serde_json::Result<Settings>> {
        let mut object = value.get("wavecheck").unwrap_or(value).as_object()?.clone();
        // An object is the section of another server.
        object.retain(|_, value| !value.is_null() && !value.is_object());
        (!object.is_empty()).then(|| serde_json::from_value(object.into()))
    }

    /// The command line's settings, with these laid over them.
    pub fn over(&self, launch: &wavecheck_check::Settings) -> wavecheck_check::Settings {
        let mut settings = launch.clone();
        if !self.llvm_bin.is_empty() {
            settings.llvm_bin = Some(self.llvm_bin.clone().into());
        }
        settings.tools.extend(self.tools.iter().cloned());
        settings
    }
}
