//! Answers hovers, as soon as there is something true to say.

use std::sync::Arc;
use std::time::Duration;

use tower_lsp::lsp_types::{
    Hover, HoverContents, MarkupContent, MarkupKind, TextDocumentPositionParams,
};
use wavecheck_insight::{self as insight, Probes};
use wavecheck_navigation as navigation;
use wavecheck_runner::Priority;

use crate::outputs::Outputs;
use crate::revision::Unavailable;
use crate::server::{Server, blocking, work_in_turn};

/// How long a hover waits for its probes. They go on after that, and serve the next one.
const PATIENCE: Duration = Duration::from_secs(3);

/// A pointer that sweeps over a test must not pile up threads.
pub(crate) const PROBES_AT_ONCE: usize = 4;

/// A hover made without probes that were not at hand.
struct Draft {
    hover: Option<navigation::Hover>,
    /// The priority at which those are worth running, if any.
    probes: Option<Priority>,
}

impl Server {
    pub async fn hover_at(
        &self,
        at: TextDocumentPositionParams,
    ) -> Result<Option<Hover>, Unavailable> {
        let outputs = Arc::new(self.outputs(&at.text_document.uri)?);
        let offset = outputs.current.text.offset(at.position);
        let drafting = outputs.clone();
        let early = blocking(move || draft(&drafting, offset)).await?;
        let drafting = outputs.clone();
        let draft = match early {
            None => work_in_turn(&outputs.current, move |_| draft(&drafting, offset)).await?,
            early => early,
        };
        let Draft { mut hover, probes } = draft.ok_or(Unavailable::Outdated)?;

        if let Some(priority) = probes {
            let (turns, outputs) = (self.probing.clone(), outputs.clone());
            let is_idle = turns.available_permits() == PROBES_AT_ONCE;
            let complete = async move {
                let turn = turns.acquire_owned().await;
                blocking(move || {
                    let (_turn, ticket) = (turn, outputs.current.ticket.child(priority));
                    let insight = outputs.at(offset, Probes::running(&outputs.memo, &ticket));
                    Ok(insight.and_then(|insight| insight.hover(offset)))
                })
                .await
            };
            if priority != Priority::Background {
                if let Ok(Ok(Some(complete))) = tokio::time::timeout(PATIENCE, complete).await {
                    hover = Some(complete);
                }
            } else if is_idle {
                tokio::spawn(complete);
            }
        }
        Ok(hover.map(|hover| Hover {
            contents: HoverContents::Markup(MarkupContent {
                kind: MarkupKind::Markdown,
                value: hover.markdown,
            }),
            range: Some(outputs.current.text.range(&hover.range)),
        }))
    }
}

/// `None` if that needs the current revision's analysis, which is not there yet.
fn draft(outputs: &Outputs, offset: usize) -> Result<Option<Draft>, Unavailable> {
    let complete = |hover| {
        Ok(Some(Draft {
            hover,
            probes: None,
        }))
    };
    let (current, file) = (&outputs.current, &outputs.current.file);
    let plain = navigation::hover(file, offset).or_else(|| insight::prefix_hover(file, offset));
    if plain.is_some() || current.test().is_err() {
        return complete(plain);
    }
    if let Some(run) = insight::run_at(file, offset) {
        return match current.finished_analysis() {
            Some(analysis) => complete(insight::run_hover(&analysis.results, run)),
            None => Ok(None),
        };
    }
    if !insight::has_output(file, offset) {
        return complete(None);
    }
    let Some(insight) = outputs.at(offset, Probes::at_hand(&outputs.memo)) else {
        return Ok(None);
    };
    let hover = insight.hover(offset);
    let probes = match current.finished_analysis() {
        _ if !insight.probes.missed() => None,
        Some(_) => Some(Priority::Foreground),
        None if file
            .function_at(offset)
            .is_some_and(|function| insight.results.is_slow(function)) =>
        {
            None
        }
        None => Some(Priority::Background),
    };
    Ok(Some(Draft { hover, probes }))
}
