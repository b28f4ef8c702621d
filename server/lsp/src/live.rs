//! Analyzes each new revision in the background, and tells the client what came of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;
use wavecheck_check::Severity;
use wavecheck_runner::{Priority, Verdict};

use crate::extensions::Status;
use crate::revision::{Revision, Unavailable};
use crate::server::{Server, work_in_turn, work_on};
use crate::to_proto;

/// Edits closer together than this are one burst of typing, and only the first and the last are compiled.
/// A request that needs results does not wait for it.
pub(crate) const TYPING_PAUSE: Duration = Duration::from_millis(40);

/// Work that ends sooner is not announced, as that would only flicker.
const NOTICEABLE: Duration = Duration::from_millis(300);

impl Server {
    /// Analyzes `revision` after `delay`, if it is still the current one then.
    pub fn start_analysis(&self, revision: Arc<Revision>, delay: Duration) {
        let server = self.clone();
        // One that is overtaken while it waits need not be kept.
        let (turn, revision) = (revision.turn.clone(), Arc::downgrade(&revision));
        tokio::spawn(async move {
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            drop(turn.lock().await);
            if let Some(revision) = server.still_current(&revision) {
                server.analyze(revision).await;
            }
        });
    }

    async fn analyze(&self, revision: Arc<Revision>) {
        let linting = self.linting(&revision.uri);
        let mut work = std::pin::pin!(work_in_turn(&revision, move |revision| {
            let analysis = revision.analysis()?;
            Ok((
                linting.diagnostics(revision)?,
                analysis.checked.verdict(),
                analysis.checked.compiled(),
            ))
        }));
        let result = match tokio::time::timeout(NOTICEABLE, &mut work).await {
            Ok(result) => result,
            Err(_) => self.with_progress(&revision, work).await,
        };
        let (diagnostics, verdict) = match result {
            Ok((diagnostics, verdict, compiled)) => {
                if compiled && self.is_current(&revision) {
                    let _ = self.document(&revision.uri, |document| {
                        document.last_good = Some(revision.clone())
                    });
                }
                (diagnostics, verdict)
            }
            Err(Unavailable::Outdated) => return,
            Err(Unavailable::Because(message)) => {
                let first_line = wavecheck_testfile::line_at(revision.file.text(), 0);
                let diagnostic = wavecheck_check::Diagnostic::new(
                    Severity::Error,
                    "not-checked",
                    first_line,
                    message,
                );
                (
                    vec![to_proto::diagnostic(&revision, &diagnostic)],
                    Verdict::Unresolved,
                )
            }
        };
        self.publish(&revision, diagnostics).await;
        self.send_status(&revision, Some(verdict)).await;
        self.prove_later(&revision);
        self.prepare_in_a_pause(&revision);
        if self.peer().has_lens_refresh {
            let _ = self.client.code_lens_refresh().await;
        }
    }

    /// Compilers that load would slow the answers to what an editor asks right after new results.
    fn prepare_in_a_pause(&self, revision: &Arc<Revision>) {
        let (server, revision) = (self.clone(), Arc::downgrade(revision));
        tokio::spawn(async move {
            tokio::time::sleep(TYPING_PAUSE).await;
            if let Some(revision) = server.still_current(&revision) {
                let _ = work_on(&revision, prepare_for_next_edit).await;
            }
        });
    }

    pub async fn publish(&self, revision: &Arc<Revision>, diagnostics: Vec<Diagnostic>) {
        let _in_order = self.publishing.lock().await;
        if self.is_current(revision) {
            self.client
                .publish_diagnostics(revision.uri.clone(), diagnostics, Some(revision.version))
                .await;
        }
    }

    /// Without a verdict, the server is still busy.
    async fn send_status(&self, revision: &Arc<Revision>, verdict: Option<Verdict>) {
        if !self.peer().has_extensions {
            return;
        }
        let Ok((compiler, reason)) = work_on(revision, |revision| {
            Ok(match &revision.test {
                Ok(test) => (test.compiler().label(), test.compiler().reason()),
                Err(cause) => ("no compiler".to_owned(), cause.clone()),
            })
        })
        .await
        else {
            return;
        };
        let _in_order = self.publishing.lock().await;
        if self.is_current(revision) {
            let (uri, version, busy) = (revision.uri.clone(), revision.version, verdict.is_none());
            self.client
                .send_notification::<Status>(Status {
                    uri,
                    version,
                    compiler,
                    reason,
                    busy,
                    verdict,
                })
                .await;
        }
    }

    /// Shows that `revision` is being compiled for as long as `work` lasts. The work never waits for the client.
    async fn with_progress<T>(&self, revision: &Arc<Revision>, work: impl Future<Output = T>) -> T {
        static NEXT_TOKEN: AtomicU32 = AtomicU32::new(0);

        self.send_status(revision, None).await;
        let (_running, finished) = tokio::sync::oneshot::channel::<()>();
        if self.peer().has_progress && self.is_current(revision) {
            let token = NumberOrString::String(format!(
                "wavecheck/{}",
                NEXT_TOKEN.fetch_add(1, Ordering::Relaxed)
            ));
            let begin = WorkDoneProgressBegin {
                title: "Compiling".into(),
                message: revision.test.as_ref().ok().map(|test| test.name()),
                ..Default::default()
            };
            let client = self.client.clone();
            tokio::spawn(async move {
                let create = WorkDoneProgressCreateParams {
                    token: token.clone(),
                };
                if client
                    .send_request::<WorkDoneProgressCreate>(create)
                    .await
                    .is_ok()
                {
                    let report = |progress| ProgressParams {
                        token: token.clone(),
                        value: ProgressParamsValue::WorkDone(progress),
                    };
                    client
                        .send_notification::<Progress>(report(WorkDoneProgress::Begin(begin)))
                        .await;
                    let _ = finished.await;
                    client
                        .send_notification::<Progress>(report(WorkDoneProgress::End(
                            Default::default(),
                        )))
                        .await;
                }
            });
        }
        work.await
    }
}

fn prepare_for_next_edit(revision: &Revision) -> Result<(), Unavailable> {
    let test = revision.test()?;
    test.prepare_for_edits();
    // Only a test whose code has been edited has this priority. One that is just read needs no compilers waiting.
    if revision.ticket.priority() == Priority::Cursor {
        let compiles = revision.analysis()?.checked.compiles();
        test.runner()
            .stand_by(compiles.map(|(_, stage)| &stage.job));
    }
    Ok(())
}
