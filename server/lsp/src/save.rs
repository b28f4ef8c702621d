//! Regeneration on save and on formatting, and the whole-file compile that confirms what was saved.

use std::sync::Arc;
use std::time::Duration;

use tower_lsp::lsp_types::{MessageType, TextEdit, Url};
use wavecheck_check::{EditHistory, NotRegenerated, hidden_byte_order_mark};
use wavecheck_generate::{Generated, Options};
use wavecheck_runner::Priority;
use wavecheck_script::Edit;

use crate::extensions::{Save, UriParams};
use crate::revision::{Revision, Unavailable};
use crate::server::{Server, work_on};
use crate::settings::UpdateOnSave;
use crate::to_proto;

/// Neovim waits 1 s for `willSaveWaitUntil`, and VS Code stops asking a server that is late four times.
const SAVE_BUDGET: Duration = Duration::from_millis(650);

/// What a save changes.
#[derive(Default)]
struct Update {
    edits: Vec<Edit>,
    /// How many of the functions that it changes the user has not edited.
    unedited: usize,
}

impl Server {
    /// The edits for a manual save. If they take too long, the save goes through and they follow it.
    pub async fn before_save(&self, uri: &Url) -> Result<Vec<TextEdit>, Unavailable> {
        if self.state.lock().settings.update_on_save == UpdateOnSave::Off {
            return Ok(Vec::new());
        }
        let revision = self.revision(uri)?;
        let mut update = Box::pin(self.update_for_save(&revision)?);
        if let Ok(update) = tokio::time::timeout(SAVE_BUDGET, &mut update).await {
            return self.hand_over(&revision, update?).await;
        }
        let server = self.clone();
        tokio::spawn(async move {
            if let Ok(update) = update.await {
                server.follow_save(&revision, update).await;
            }
        });
        Ok(Vec::new())
    }

    pub async fn format(&self, uri: &Url) -> Result<Vec<TextEdit>, Unavailable> {
        let revision = self.revision(uri)?;
        let update = self.update_for_save(&revision)?.await?;
        self.hand_over(&revision, update).await
    }

    /// Compiles the saved text whole. Should that contradict its slices, the test is checked again, and if the user
    /// asked for its checks, they are made again from the whole.
    pub fn after_save(&self, uri: &Url) {
        let Ok((revision, wanted_checks)) = self.document(uri, |document| {
            (
                document.current.clone(),
                std::mem::take(&mut document.wants_checks),
            )
        }) else {
            return;
        };
        let server = self.clone();
        tokio::spawn(async move {
            let confirm = |revision: &Revision| {
                let test = revision.test()?;
                let has_same_mark =
                    revision.analysis()?.has_hidden_mark == hidden_byte_order_mark(test).is_some();
                let is_confirmed = test.confirm(&revision.ticket.child(Priority::Background))?;
                Ok((has_same_mark, is_confirmed))
            };
            let is_confirmed = match work_on(&revision, confirm).await {
                Ok((true, true)) | Err(_) => return,
                Ok((_, is_confirmed)) => is_confirmed,
            };
            let is_saved_text = server.is_current(&revision);
            let Ok(revision) = server.document(&revision.uri, |document| {
                document.restart(document.current.test.clone());
                document.current.clone()
            }) else {
                return;
            };
            server.start_analysis(revision.clone(), Duration::ZERO);
            if is_saved_text
                && wanted_checks
                && !is_confirmed
                && server.state.lock().settings.update_on_save != UpdateOnSave::Off
                && let Ok(update) = server.update_for_save(&revision)
                && let Ok(update) = update.await
            {
                server.follow_save(&revision, update).await;
            }
        });
    }

    fn update_for_save(
        &self,
        revision: &Arc<Revision>,
    ) -> Result<impl Future<Output = Result<Update, Unavailable>> + use<>, Unavailable> {
        let only_edited = self.state.lock().settings.update_on_save == UpdateOnSave::Edited;
        let history = self.document(&revision.uri, |document| {
            document.wants_checks = true;
            document.history.clone()
        })?;
        let revision = revision.clone();
        Ok(async move {
            work_on(&revision, move |revision| {
                plan_update(revision, &history, only_edited)
            })
            .await
        })
    }

    async fn hand_over(
        &self,
        revision: &Arc<Revision>,
        update: Update,
    ) -> Result<Vec<TextEdit>, Unavailable> {
        // These edits carry no version, so they must not reach a client that has typed since.
        if !self.is_current(revision) {
            return Err(Unavailable::Outdated);
        }
        self.warn_of_unedited(&update).await;
        Ok(to_proto::text_edits(revision, &update.edits))
    }

    async fn follow_save(&self, revision: &Arc<Revision>, update: Update) {
        if !update.edits.is_empty() && self.apply(revision, &update.edits).await.is_ok() {
            self.ask_to_save(&revision.uri).await;
            self.warn_of_unedited(&update).await;
        }
    }

    /// Has the client apply `edits` as one step, unless the document has changed since `revision`.
    pub async fn apply(&self, revision: &Arc<Revision>, edits: &[Edit]) -> Result<(), Unavailable> {
        let refused = || {
            Unavailable::because(
                "the test changed before the edit was ready, so it was not applied; try again",
            )
        };
        if !self.is_current(revision) {
            return Err(refused());
        }
        let response = self
            .client
            .apply_edit(to_proto::workspace_edit(revision, edits))
            .await;
        response
            .is_ok_and(|response| response.applied)
            .then_some(())
            .ok_or_else(refused)
    }

    pub async fn ask_to_save(&self, uri: &Url) {
        if self.peer().has_extensions {
            self.client
                .send_notification::<Save>(UriParams { uri: uri.clone() })
                .await;
        } else {
            self.client
                .show_message(
                    MessageType::INFO,
                    "The checks were regenerated after the save. Save again to keep them.",
                )
                .await;
        }
    }

    async fn warn_of_unedited(&self, update: &Update) {
        if update.unedited > 0 {
            let functions = wavecheck_check::count(update.unedited, "unedited function");
            let message =
                format!("{functions} changed: did the compiler regress? Undo takes it back.");
            self.client
                .show_message(MessageType::WARNING, message)
                .await;
        }
    }
}

fn plan_update(
    revision: &Revision,
    history: &EditHistory,
    only_edited: bool,
) -> Result<Update, Unavailable> {
    let Ok(test) = revision.test() else {
        return Ok(Update::default());
    };
    let edited = history.record(&revision.file);
    let update_of = |regeneration: &Result<Generated, NotRegenerated>| match regeneration {
        Ok(generated) => Ok(Update {
            edits: generated.edits(),
            unedited: edited.unexplained(generated),
        }),
        Err(NotRegenerated::Cancelled) => Err(Unavailable::Outdated),
        // The diagnostics give the reason, and the save must go through.
        Err(_) => Ok(Update::default()),
    };
    if only_edited {
        let options = Options {
            only: Some(edited.functions.clone()),
            ..Options::default()
        };
        update_of(&wavecheck_review::refresh(test, &options, &revision.ticket))
    } else {
        update_of(revision.regeneration()?)
    }
}
