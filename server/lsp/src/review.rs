//! Lints as diagnostics, their fixes, and the refactors that need the compiler.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::{self as lsp, CodeAction, CodeActionKind, MessageType, Url};
use wavecheck_check::describe_left;
use wavecheck_review::{
    Effort, Finding, Linter, Refactor, Selection, Trend, combine, differences, refactors_at,
};
use wavecheck_runner::{Priority, Ticket};

use crate::actions::{action, touches};
use crate::commands::REFACTOR;
use crate::lenses::command;
use crate::revision::{Revision, Unavailable};
use crate::server::{Server, cancellable, work_on};
use crate::to_proto;

/// Proofs start once the user has not typed for this long.
const PAUSE: Duration = Duration::from_millis(750);

/// The compiler time that one proof may take. With a debug build, few are within it.
const PROOF_BUDGET: Duration = Duration::from_secs(5);

/// What the revisions of one document share.
#[derive(Default)]
pub(crate) struct Reviewer {
    linter: Linter,
    proofs: Mutex<Option<Ticket>>,
}

/// A document's reviewer, with the lints that are turned on now.
#[derive(Clone, Default)]
pub(crate) struct Linting {
    reviewer: Arc<Reviewer>,
    selection: Selection,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct RefactorParams {
    uri: Url,
    version: i32,
    refactor: Refactor,
}

impl Reviewer {
    pub fn stop_proofs(&self) {
        if let Some(ticket) = self.proofs.lock().take() {
            ticket.cancel();
        }
    }
}

impl Server {
    pub fn linting(&self, uri: &Url) -> Linting {
        let disabled = self.state.lock().settings.disabled_lints.clone();
        let reviewer = self.document(uri, |document| document.reviewer.clone());
        Linting {
            reviewer: reviewer.unwrap_or_default(),
            selection: Selection { disabled },
        }
    }

    /// Runs the lints that compile, if the user pauses, and publishes the revision's diagnostics again if they find more.
    pub fn prove_later(&self, revision: &Arc<Revision>) {
        let (server, revision) = (self.clone(), Arc::downgrade(revision));
        tokio::spawn(async move {
            tokio::time::sleep(PAUSE).await;
            let Some(revision) = server.still_current(&revision) else {
                return;
            };
            let (linting, ticket) = (
                server.linting(&revision.uri),
                revision.ticket.child(Priority::Background),
            );
            *linting.reviewer.proofs.lock() = Some(ticket.clone());
            let proved = work_on(&revision, move |revision| {
                let (known, findings) = (
                    linting.findings(revision)?,
                    linting.find(revision, Effort::Within(PROOF_BUDGET), &ticket)?,
                );
                *revision.findings.lock() = Some(findings.clone());
                (findings != known)
                    .then(|| linting.diagnostics(revision))
                    .transpose()
            });
            if let Ok(Some(diagnostics)) = proved.await {
                server.publish(&revision, diagnostics).await;
            }
        });
    }

    pub async fn refactor(&self, params: RefactorParams) -> Result<(), Unavailable> {
        let revision = self.revision(&params.uri)?;
        if revision.version != params.version {
            return Err(Unavailable::because(
                "the test has changed since that action was offered; choose it again",
            ));
        }
        let test = revision.test()?.clone();
        let generated = cancellable(&revision.ticket, move |ticket| {
            params
                .refactor
                .apply(&test, ticket)
                .map_err(Unavailable::because)
        })
        .await?;
        self.apply(&revision, &generated.edits()).await?;
        if let Some(left) = generated.left.first() {
            self.client
                .show_message(MessageType::WARNING, describe_left(left))
                .await;
        }
        Ok(())
    }
}

impl Linting {
    /// All that is to be shown for the revision, with the findings so far.
    pub fn diagnostics(&self, revision: &Revision) -> Result<Vec<lsp::Diagnostic>, Unavailable> {
        let all = combine(&revision.analysis()?.diagnostics, &self.findings(revision)?);
        Ok(all
            .iter()
            .map(|diagnostic| to_proto::diagnostic(revision, diagnostic))
            .collect())
    }

    /// The fixes of the findings on the lines of `span`.
    pub fn fixes(
        &self,
        revision: &Revision,
        span: &Range<usize>,
    ) -> Result<Vec<CodeAction>, Unavailable> {
        let mut actions: Vec<CodeAction> = Vec::new();
        for finding in self
            .findings(revision)?
            .iter()
            .filter(|finding| finding.places().any(|place| touches(place, span)))
        {
            let edits = finding.diagnostic.fixes.iter().map(|fix| {
                action(
                    revision,
                    fix.title.clone(),
                    CodeActionKind::QUICKFIX,
                    &fix.edits,
                )
            });
            let is_new = |(title, _): &&(String, Refactor)| {
                actions.iter().all(|known| known.title != *title)
            };
            let refactor = finding
                .refactor
                .as_ref()
                .filter(is_new)
                .cloned()
                .map(|offer| refactor_action(revision, offer, CodeActionKind::QUICKFIX));
            let diagnostics = Some(vec![to_proto::diagnostic(revision, &finding.diagnostic)]);
            actions.extend(edits.chain(refactor).map(|action| CodeAction {
                diagnostics: diagnostics.clone(),
                ..action
            }));
        }
        Ok(actions)
    }

    fn findings(&self, revision: &Revision) -> Result<Arc<[Finding]>, Unavailable> {
        if let Some(known) = revision.findings.lock().clone() {
            return Ok(known);
        }
        let found = self.find(revision, Effort::Remembered, &revision.ticket)?;
        Ok(revision.findings.lock().get_or_insert(found).clone())
    }

    fn find(
        &self,
        revision: &Revision,
        effort: Effort,
        ticket: &Ticket,
    ) -> Result<Arc<[Finding]>, Unavailable> {
        let (generated, checked) = (
            revision.regeneration()?.as_ref().ok(),
            &revision.analysis()?.checked,
        );
        Ok(self
            .reviewer
            .linter
            .findings(
                revision.test()?,
                generated,
                Some(checked),
                &self.selection,
                effort,
                ticket,
            )?
            .into())
    }
}

pub(crate) fn refactors(
    revision: &Revision,
    span: &Range<usize>,
) -> Result<Vec<CodeAction>, Unavailable> {
    let offers = refactors_at(revision.test()?, span, &revision.ticket).into_iter();
    Ok(offers
        .map(|offer| refactor_action(revision, offer, CodeActionKind::REFACTOR))
        .collect())
}

fn refactor_action(
    revision: &Revision,
    (title, refactor): (String, Refactor),
    kind: CodeActionKind,
) -> CodeAction {
    let params = RefactorParams {
        uri: revision.uri.clone(),
        version: revision.version,
        refactor,
    };
    CodeAction {
        command: Some(command(title.clone(), REFACTOR, params)),
        title,
        kind: Some(kind),
        ..Default::default()
    }
}

/// The title of the lens of the function at `offset`, with what regenerating would do to its figures.
pub(crate) fn with_figures(title: String, revision: &Revision, offset: usize) -> String {
    let Ok(Ok(generated)) = revision.regeneration() else {
        return title;
    };
    let mut differences = generated.change_at(offset).map_or(Vec::new(), |change| {
        differences(change, &[revision.file.script()])
    });
    differences.retain(|difference| {
        difference.old != difference.new || difference.trend == Trend::Renumbered
    });
    match differences.as_slice() {
        [] => title,
        [only] => format!("{title} ({}: {only})", only.prefix),
        [worst, others @ ..] => {
            format!("{title} ({}: {worst}; {} more)", worst.prefix, others.len())
        }
    }
}
