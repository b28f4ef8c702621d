//! The client's settings, under `wavecheck` or as initialization options.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use serde::Deserialize;
use serde_json::Value;
use tower_lsp::lsp_types::{ConfigurationItem, MessageType};
use wavecheck_engine::UpdateOnSave;

use crate::server::Server;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Section {
    llvm_bin: String,
    folders: Vec<Folder>,
    update_on_save: UpdateOnSave,
    disabled_lints: Vec<String>,
    tools: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Folder {
    path: PathBuf,
    llvm_bin: Option<PathBuf>,
}

/// `None` if `value` is not about this server. Clients send the section bare or under its name, and write null for
/// what is unset.
fn parse(value: &Value) -> Option<serde_json::Result<Section>> {
    let mut object = match value.get("wavecheck") {
        Some(section) => section.as_object().cloned().unwrap_or_default(),
        // An object is the section of another server.
        None => value
            .as_object()
            .filter(|all| all.is_empty() || !all.values().all(Value::is_object))?
            .clone(),
    };
    object.retain(|_, value| !value.is_null() && !value.is_object());
    Some(serde_json::from_value(object.into()))
}

/// Takes on the settings in `value`, and tells whether it held any.
pub(crate) async fn adopt(server: &Server, value: &Value) -> bool {
    let Some(section) = parse(value) else {
        return false;
    };
    let mut settings = server.launch.clone();
    let error = match section {
        Ok(section) => {
            if !section.llvm_bin.is_empty() {
                settings.llvm_bin = Some(section.llvm_bin.into());
            }
            let folders = section.folders.into_iter();
            settings.folders = folders.map(|it| (it.path, it.llvm_bin)).collect();
            settings.tools.extend(section.tools);
            (settings.update_on_save, settings.disabled_lints) =
                (section.update_on_save, section.disabled_lints);
            None
        }
        Err(error) => {
            // The defaults would rewrite tests on save, which may be just what these settings meant to stop.
            settings = server.settings.lock().clone();
            settings.update_on_save = UpdateOnSave::Off;
            Some(error)
        }
    };
    *server.settings.lock() = settings.clone();
    server.editor.configure(settings);
    if let Some(error) = error {
        let message = format!(
            "wavecheck's settings are invalid, so tests are not regenerated on save until they are fixed: {error}"
        );
        server
            .client
            .show_message(MessageType::ERROR, message)
            .await;
    }
    true
}

/// `value` is what came with a notice that the settings have changed, or `None` at the start.
pub(crate) async fn refresh(server: &Server, value: Option<&Value>) {
    let is_blank = |value: &Value| value.as_object().is_none_or(|object| object.is_empty());
    let can_pull = server.peer().has_configuration;
    // A client that can be asked sends a blank value to say "ask me".
    if let Some(value) = value.filter(|value| !(can_pull && is_blank(value)))
        && adopt(server, value).await
    {
        return;
    }
    let section = ConfigurationItem {
        scope_uri: None,
        section: Some("wavecheck".into()),
    };
    if can_pull && let Ok(values) = server.client.configuration(vec![section]).await {
        let pulled = values.into_iter().next().unwrap_or_default();
        // A client that has never had such a section keeps its settings in the initialization options.
        let had_section = server
            .has_pulled
            .fetch_or(!is_blank(&pulled), Ordering::Relaxed);
        if !is_blank(&pulled) || had_section || value.is_some() && pulled.is_object() {
            adopt(
                server,
                &serde_json::json!({ "wavecheck": pulled.get("wavecheck").unwrap_or(&pulled) }),
            )
            .await;
        }
    }
}
