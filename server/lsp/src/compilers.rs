//! Keeps each document on the right compiler as settings, consent and the user's build change.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{ConfigurationItem, MessageActionItem, MessageType};
use wavecheck_check::Workspace;

use crate::document::Document;
use crate::extensions::{ToolchainOffer, UriParams};
use crate::revision::Revision;
use crate::server::{Server, blocking};
use crate::settings::Settings;

const REBUILD_POLL: Duration = Duration::from_secs(1);

impl Server {
    /// Takes on the settings in `value`, and tells whether it held any.
    pub async fn configure(&self, value: &Value) -> bool {
        match Settings::parse(value) {
            None => return false,
            Some(Ok(settings)) => self.adopt(settings),
            Some(Err(error)) => {
                // The defaults would rewrite tests on save, which may be just what these settings meant to stop.
                self.state.lock().settings.update_on_save = crate::settings::UpdateOnSave::Off;
                let message = format!(
                    "wavecheck's settings are invalid, so tests are not regenerated on save until they are fixed: {error}"
                );
                self.client.show_message(MessageType::ERROR, message).await;
            }
        }
        true
    }

    pub async fn pull_settings(&self) {
        let section = ConfigurationItem {
            scope_uri: None,
            section: Some("wavecheck".into()),
        };
        if self.peer().has_configuration
            && let Ok(values) = self.client.configuration(vec![section]).await
            && let Some(value) = values.first()
        {
            self.configure(value).await;
        }
    }

    fn adopt(&self, settings: Settings) {
        let old = std::mem::replace(&mut self.state.lock().settings, settings.clone());
        let wanted = settings.over(&self.launch);
        if wanted != old.over(&self.launch) {
            self.state.lock().workspace = Arc::new(Workspace::for_editor(wanted));
        } else if settings.disabled_lints == old.disabled_lints {
            return;
        }
        self.choose_again(|_| true);
    }

    /// Chooses a compiler anew for the documents that `is_affected` picks, and checks them again.
    fn choose_again(&self, is_affected: impl Fn(&Document) -> bool) {
        let workspace = self.workspace();
        let mut restarted = Vec::new();
        for document in self
            .state
            .lock()
            .documents
            .values_mut()
            .filter(|document| is_affected(document))
        {
            document.restart(
                workspace
                    .test(&document.path, document.current.file.clone())
                    .map_err(|error| error.to_string()),
            );
            restarted.push(document.current.clone());
        }
        for revision in restarted {
            self.introduce_compiler(&revision);
            self.start_analysis(revision, Duration::ZERO);
        }
    }

    /// Checks a document again when its compiler, or a file that it reads, has changed.
    pub fn watch_for_rebuilds(&self) {
        let server = self.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(REBUILD_POLL).await;
                let mut outdated: Vec<_> = server
                    .state
                    .lock()
                    .documents
                    .values()
                    .map(|document| document.current.clone())
                    .collect();
                let outdated = blocking(move || {
                    outdated.retain(|revision| revision.has_changed_inputs());
                    Ok(outdated)
                });
                let outdated = outdated.await.unwrap_or_default();
                let workspace = server.workspace();
                workspace.end_unused_standbys();
                server.choose_again(|document| match &document.current.test {
                    _ if outdated
                        .iter()
                        .any(|revision| Arc::ptr_eq(revision, &document.current)) =>
                    {
                        true
                    }
                    Ok(test) => !test.compiler().is_current(),
                    // A linker removes `llc` before it writes the new one.
                    Err(_) => workspace.compiler(&document.path).is_ok(),
                });
            }
        });
    }

    /// Asks for consent to a build that was found, or says why nothing will be rewritten. Each happens once.
    pub fn introduce_compiler(&self, revision: &Revision) {
        let Ok(test) = &revision.test else { return };
        let server = self.clone();
        if let Some(build) = test.compiler().awaiting_consent() {
            if self.state.lock().asked.insert(build.to_owned()) {
                tokio::spawn(server.ask_for_consent(build.to_owned()));
            }
        } else if let Some(notice) = test.compiler().foreign_notice()
            && self.state.lock().told.insert(notice.clone())
        {
            tokio::spawn(async move {
                server
                    .client
                    .show_message(MessageType::WARNING, notice)
                    .await
            });
        }
    }

    async fn ask_for_consent(self, build: PathBuf) {
        const YES: &str = "Use this build";
        const NO: &str = "Never";

        let question = format!(
            "Check this checkout's tests with its LLVM build? wavecheck would run the programs in {:?}.",
            build
        );
        let choices = [YES, NO].map(|title| MessageActionItem {
            title: title.into(),
            properties: Default::default(),
        });
        let Ok(Some(answer)) = self
            .client
            .show_message_request(MessageType::INFO, question, Some(choices.into()))
            .await
        else {
            let advice = format!(
                "To check this checkout's tests with its own build, set llvmBin to {:?}.",
                build
            );
            return self.client.show_message(MessageType::INFO, advice).await;
        };
        if let Err(error) = self
            .workspace()
            .remember_consent(&build, answer.title == YES)
        {
            self.client
                .show_message(
                    MessageType::ERROR,
                    format!("wavecheck cannot store your answer: {error}"),
                )
                .await;
        }
        self.choose_again(|document| {
            document
                .current
                .test
                .as_ref()
                .is_ok_and(|test| test.compiler().awaiting_consent().is_some())
        });
    }

    pub async fn toolchains(&self, params: UriParams) -> Result<Vec<ToolchainOffer>> {
        let (workspace, path) = (
            self.workspace(),
            self.document(&params.uri, |document| document.path.clone())?,
        );
        let automatic = ToolchainOffer {
            label: "Automatic".into(),
            detail:
                "the build of the LLVM checkout that holds the test, or else the embedded compiler"
                    .into(),
            llvm_bin: String::new(),
        };
        let offers = blocking(move || Ok(workspace.offers(&path))).await?;
        let offers = offers.into_iter().map(|offer| ToolchainOffer {
            label: offer.label,
            detail: offer.detail,
            llvm_bin: offer.llvm_bin,
        });
        Ok(std::iter::once(automatic).chain(offers).collect())
    }
}
