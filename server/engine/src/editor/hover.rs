//! Answers hovers, as soon as there is something true to say.

use std::time::Duration;

use wavecheck_insight::{self as insight, Insight, Probes};
use wavecheck_navigation::{self as navigation, Hover};
use wavecheck_runner::Priority;

use super::request::Reply;
use super::{Editor, Request, Snapshot, TextId};
use crate::tables::Tables;
use crate::{Error, Result};

/// How long a hover waits for the probes of a function that is slow to compile. They go on, and serve the next one.
const PATIENCE: Duration = Duration::from_secs(3);

impl Editor {
    pub fn hover(
        &self,
        text: &TextId,
        offset: usize,
        reply: impl FnOnce(Result<Option<Hover>>) + Send + 'static,
    ) -> Request {
        let (editor, reply) = (self.clone(), Reply::new(reply));
        let early = reply.clone();
        let work = move |snapshot: &Snapshot| -> Result<Option<Hover>> {
            let file = snapshot.file();
            let plain =
                navigation::hover(file, offset).or_else(|| insight::prefix_hover(file, offset));
            if plain.is_some() || snapshot.has_compiler() == Ok(false) {
                return Ok(plain);
            }
            if let Some(run) = insight::run_at(file, offset) {
                return Ok(insight::run_hover(&snapshot.analysis()?.results, run));
            }
            if !insight::has_output(file, offset) {
                return Ok(None);
            }
            let at_hand = snapshot.at(offset, Probes::cached_only(&snapshot.probes))?;
            let first = at_hand.hover(offset);
            // While an edit is being compiled, that comes before any probe.
            if !at_hand.probes.missed() || snapshot.analysis().is_err() {
                return Ok(first);
            }
            if file
                .function_at(offset)
                .is_some_and(|function| at_hand.results.is_slow(function))
            {
                let early = early.clone();
                editor.spawn(PATIENCE, move |_| early.send(Ok(first)));
            }
            // A pointer that moves on cancels the request, and is likely to rest on the same function again.
            let ticket = editor.document_at(&snapshot.revision.text, |document| {
                document.ticket.child(Priority::Foreground)
            })?;
            Ok(snapshot
                .at(offset, Probes::running(&snapshot.probes, &ticket))?
                .hover(offset))
        };
        let with_operand = move |snapshot: &Snapshot| {
            let (output, file) = (work(snapshot)?, snapshot.file());
            let Some(mut operand) = navigation::operand_hover(file, offset, Tables::of(file))
            else {
                return Ok(output);
            };
            operand
                .markdown
                .extend(output.map(|output| format!("\n{}", output.markdown)));
            Ok(Some(operand))
        };
        self.request(text, with_operand, move |hover| reply.send(hover))
    }
}

impl Snapshot {
    /// [`Error::Outdated`] while an edit is being compiled that may change the output for the code at `offset`.
    fn at<'a>(&'a self, offset: usize, probes: Probes<'a>) -> Result<Insight<'a>> {
        if self.revision.analysis().is_some() {
            return self.latest(probes);
        }
        let good = self.last_good().zip(self.revision.known_test());
        let (results, _) = good
            .filter(|(good, test)| good.still_hold(test, offset))
            .ok_or(Error::Outdated)?;
        Ok(Insight {
            file: self.file(),
            results,
            is_stale: false,
            probes,
        })
    }
}
