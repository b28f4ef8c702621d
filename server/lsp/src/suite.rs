//! Checks and updates tests that need not be open, for an editor's test explorer.

use std::path::PathBuf;

use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::Url;
use wavecheck_check::{Diagnostic, Severity, Test, describe_left, diagnose};
use wavecheck_generate::{Generated, Options};
use wavecheck_runner::{Priority, Ticket, Verdict};

use crate::client::plain;
use crate::extensions::{
    CheckFailure, CheckResult, LeftTest, UpdateFailingParams, UpdateFailingResult, UriParams,
};
use crate::revision::Unavailable;
use crate::server::{Server, cancellable};
use crate::text::{Text, with_stray_bytes_masked};

impl Server {
    pub async fn check_test(&self, params: UriParams) -> jsonrpc::Result<CheckResult> {
        if let Ok(revision) = self.revision(&params.uri) {
            let work = crate::server::work_in_turn(&revision, |revision| {
                let analysis = revision.analysis()?;
                Ok(check_result(
                    &revision.text,
                    analysis.checked.verdict(),
                    &analysis.diagnostics,
                ))
            });
            return Ok(work.await?);
        }
        let (workspace, path, encoding) = (
            self.workspace(),
            path_of(&params.uri)?,
            self.peer().encoding,
        );
        let work = move |ticket: &Ticket| {
            let test = workspace.load(&path).map_err(Unavailable::because)?;
            if let Some(verdict) = test.known_verdict() {
                return Ok(CheckResult {
                    verdict,
                    failures: Vec::new(),
                });
            }
            let checked = test.check(ticket)?;
            test.remember_verdict(&checked);
            let text = Text::new(&with_stray_bytes_masked(test.text()), encoding);
            Ok(check_result(
                &text,
                checked.verdict(),
                &diagnose(&test, &checked, None),
            ))
        };
        Ok(cancellable(&Ticket::new(Priority::Foreground), work).await?)
    }

    pub async fn update_failing(
        &self,
        params: UpdateFailingParams,
    ) -> jsonrpc::Result<UpdateFailingResult> {
        let mut result = UpdateFailingResult::default();
        for uri in params.uris {
            match self.update_if_failing(&uri).await {
                Ok(generated) => {
                    result
                        .updated
                        .extend((!generated.changes.is_empty()).then(|| uri.clone()));
                    result
                        .left
                        .extend(generated.left.iter().map(|left| LeftTest {
                            uri: uri.clone(),
                            reason: plain(describe_left(left)),
                        }));
                }
                Err(Unavailable::Because(reason)) => result.left.push(LeftTest {
                    uri,
                    reason: plain(reason),
                }),
                Err(Unavailable::Outdated) => result.left.push(LeftTest {
                    uri,
                    reason: "it was edited meanwhile".into(),
                }),
            }
        }
        Ok(result)
    }

    async fn update_if_failing(&self, uri: &Url) -> Result<Generated, Unavailable> {
        if let Ok(revision) = self.revision(uri) {
            let test = revision.test()?.clone();
            let generated = cancellable(&revision.ticket, move |ticket| {
                regenerate_if_failing(&test, ticket)
            })
            .await?;
            if !generated.changes.is_empty() {
                self.apply(&revision, &generated.edits()).await?;
                self.ask_to_save(uri).await;
            }
            return Ok(generated);
        }
        let (workspace, path) = (self.workspace(), path_of(uri)?);
        cancellable(&Ticket::new(Priority::Foreground), move |ticket| {
            let test = workspace.load(&path).map_err(Unavailable::because)?;
            let generated = regenerate_if_failing(&test, ticket)?;
            test.write(&generated.apply(test.text()))
                .map_err(Unavailable::because)?;
            Ok(generated)
        })
        .await
    }
}

fn regenerate_if_failing(test: &Test, ticket: &Ticket) -> Result<Generated, Unavailable> {
    if !test.verdict(ticket)?.is_failure() {
        return Ok(Generated::default());
    }
    wavecheck_review::refresh(test, &Options::default(), ticket).map_err(Unavailable::because)
}

fn check_result(text: &Text, verdict: Verdict, diagnostics: &[Diagnostic]) -> CheckResult {
    let failures = diagnostics.iter().filter(|diagnostic| {
        diagnostic.severity == Severity::Error || diagnostic.mismatch.is_some()
    });
    let failures = failures
        .filter(|_| verdict.is_failure())
        .map(|diagnostic| CheckFailure {
            range: text.range(&diagnostic.range),
            message: diagnostic.message.clone(),
            expected: diagnostic
                .mismatch
                .as_ref()
                .map(|mismatch| mismatch.expected.clone()),
            actual: diagnostic
                .mismatch
                .as_ref()
                .and_then(|mismatch| mismatch.actual.clone()),
        });
    CheckResult {
        verdict,
        failures: failures.collect(),
    }
}

fn path_of(uri: &Url) -> Result<PathBuf, Unavailable> {
    uri.to_file_path()
        .map_err(|()| Unavailable::because(format!("{uri} is neither open nor a file")))
}
