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
use crate::server::{Server, blocking};

/// How long a hover waits for its probes. They go on after that, and serve the next one.
const PATIENCE: Duration = Duration::from_secs(3);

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
        let Draft { mut hover, probes } = blocking(move || draft(&drafting, offset)).await?;

        let probe = |priority| {
            let outputs = outputs.clone();
            blocking(move || {
                let ticket = outputs.current.ticket.child(priority);
                Ok(outputs
                    .at(offset, Probes::running(&outputs.memo, &ticket))?
                    .hover(offset))
            })
        };
        match probes {
            Some(Priority::Background) => {
                // A pointer that sweeps over a test must not pile up threads.
                if let Ok(turn) = self.preparing.clone().try_lock_owned() {
                    let work = probe(Priority::Background);
                    tokio::spawn(async move { drop((work.await, turn)) });
                }
            }
            Some(priority) => {
                if let Ok(Ok(complete)) = tokio::time::timeout(PATIENCE, probe(priority)).await {
                    hover = complete;
                }
            }
            None => {}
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

fn draft(outputs: &Outputs, offset: usize) -> Result<Draft, Unavailable> {
    let complete = |hover| {
        Ok(Draft {
            hover,
            probes: None,
        })
    };
    let (current, file) = (&outputs.current, &outputs.current.file);
    let plain = navigation::hover(file, offset).or_else(|| insight::prefix_hover(file, offset));
    if plain.is_some() || current.test.is_err() {
        return complete(plain);
    }
    if let Some(run) = insight::run_at(file, offset) {
        return complete(insight::run_hover(&current.analysis()?.results, run));
    }
    if !insight::has_output(file, offset) {
        return complete(None);
    }
    let insight = outputs.at(offset, Probes::at_hand(&outputs.memo))?;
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
    Ok(Draft { hover, probes })
}
