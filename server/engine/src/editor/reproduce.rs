//! Extracts, reduces and debugs from an open document. New tests are written beside it, and then opened.

use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use wavecheck_check::{Severity, count, printable, read_failure};
use wavecheck_insight::{self as insight, Probes};
use wavecheck_reproduce::Goal;
use wavecheck_runner::{Priority, Ticket};

use super::{
    Action, ActionKind, Anchor, DocumentId, Editor, Effect, Event, Request, Snapshot, TextId,
    ViewKind, ViewRequest,
};
use crate::error::guarded;
use crate::{Destination, Error, Launch, Result, Written};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errand {
    Extract,
    Reduce,
    StopReducing,
    Debug,
}

impl Editor {
    /// Makes a test of the function that a view would show, or of what its pass does.
    pub fn extract(
        &self,
        text: &TextId,
        (request, anchor): (ViewRequest, Anchor),
        reply: impl FnOnce(Result<PathBuf>) + Send + 'static,
    ) -> Request {
        let editor = self.clone();
        let work = move |snapshot: &Snapshot| {
            let ViewRequest {
                offset, run, pass, ..
            } = snapshot.subject(request, &anchor)?;
            let function = insight::Insight::function_at(snapshot.file(), offset)?;
            let (mut run, mut before) = (run, None);
            if let Some(pass) = pass {
                let insight =
                    snapshot.latest(Probes::running(&snapshot.probes, &snapshot.ticket))?;
                run = Some(run.map_or_else(|| insight.default_run(offset), Ok)?);
                let passes = insight.pass_arguments(offset, run)?;
                before = Some(
                    passes
                        .into_iter()
                        .nth(pass)
                        .ok_or(insight::ViewError::NoSuchPass)?,
                );
            }
            let (test, name) = (snapshot.revision.test()?.whole(), function.name());
            let destination = Destination::beside(&test, &printable(&name));
            Ok(editor.announce(destination.extract(
                &name,
                run,
                before.as_deref(),
                &snapshot.ticket,
            )?))
        };
        self.request(text, work, reply)
    }

    /// Reduces the text as it is now, whatever is typed meanwhile, until [`Editor::stop_reducing`].
    pub fn reduce(
        &self,
        text: &TextId,
        goal: Goal,
        reply: impl FnOnce(Result<PathBuf>) + Send + 'static,
    ) {
        let (id, ticket) = (text.document.clone(), Ticket::new(Priority::Foreground));
        let revision = match self.document_at(text, |document| document.current.clone()) {
            Ok(revision) => revision,
            Err(cause) => return reply(Err(cause)),
        };
        let is_first = match self.0.state.lock().reductions.entry(id.clone()) {
            Entry::Vacant(entry) => (entry.insert(ticket.clone()), true).1,
            Entry::Occupied(_) => false,
        };
        if !is_first {
            return reply(Err(Error::because("this file is being reduced already")));
        }
        self.spawn(Duration::ZERO, move |editor| {
            let tell = |message| {
                editor.emit(Event::Reducing {
                    document: id.clone(),
                    message,
                })
            };
            let shown = AtomicUsize::new(0);
            let report = |tries: usize, best: &Written| {
                if shown.swap(best.lines, Ordering::Relaxed) != best.lines
                    || tries.is_multiple_of(20)
                {
                    tell(Some(format!(
                        "{} after {tries} tries",
                        count(best.lines, "line")
                    )));
                }
            };
            tell(Some("looking for the failure".into()));
            let written = guarded(&id, || {
                Destination::beside(&revision.test()?.whole(), "reduced")
                    .reduce(&goal, &report, &ticket)
            });
            tell(None);
            editor.0.state.lock().reductions.remove(&id);
            reply(written.map(|written| editor.announce(written)));
        });
    }

    pub fn stop_reducing(&self, id: &DocumentId) {
        self.0
            .state
            .lock()
            .reductions
            .get(id)
            .inspect(|ticket| ticket.cancel());
    }

    /// The compile of the function at the request's offset, or else of the one that fails, or else of all. It never waits for
    /// results, as the compiler may be hanging.
    pub fn debug(
        &self,
        text: &TextId,
        (request, anchor): (ViewRequest, Anchor),
        reply: impl FnOnce(Result<Arc<Launch>>) + Send + 'static,
    ) -> Request {
        let editor = self.clone();
        let work = move |snapshot: &Snapshot| {
            let ViewRequest { offset, run, .. } = snapshot.subject(request, &anchor)?;
            let checked = snapshot.analysis().ok().map(|analysis| &analysis.checked);
            let failed = checked
                .into_iter()
                .flat_map(|checked| checked.compiles())
                .find(|(line, stage)| {
                    !stage.output.status.is_success() && run.is_none_or(|run| run == line.index)
                });
            let blamed = failed.and_then(|(_, stage)| read_failure(&stage.output).function);
            let here = snapshot
                .file()
                .function_at(offset)
                .map(|function| function.name().into_owned());
            let function = here.or(blamed.map(String::into_bytes));
            let run = run.or(failed.map(|(line, _)| line.index));
            let launch = Launch::new(
                snapshot.revision.test()?,
                function.as_deref(),
                run,
                &snapshot.ticket,
            )?;
            // There is no telling when the user's session ends.
            let launch = Arc::new(launch);
            editor.0.state.lock().launches.push(launch.clone());
            Ok(launch)
        };
        self.request(text, work, reply)
    }

    fn announce(&self, written: Written) -> PathBuf {
        if let Some(caveat) = &written.caveat {
            self.tell(
                Severity::Warning,
                format!("{}: {caveat}", written.path.display()),
            );
        }
        written.path
    }

    pub(super) fn errands(&self, snapshot: &Snapshot, offset: usize) -> Result<Vec<Action>> {
        let (file, checked) = (snapshot.file(), &snapshot.analysis()?.checked);
        let offer = |title: &str, errand, run| {
            Action::new(
                title,
                ActionKind::Refactor,
                Effect::Errand(errand, ViewRequest::new(ViewKind::Assembly, offset, run)),
            )
        };
        let on_line = insight::run_at(file, offset).map(|run| run.index);
        let mut actions = Vec::new();
        let mut compiles = checked
            .compiles()
            .filter(|(line, _)| on_line.is_none_or(|run| run == line.index));
        let failed = compiles.find(|(_, stage)| {
            !stage.passed && wavecheck_reproduce::is_compilers_fault(&stage.output)
        });
        let failed = failed.map(|(line, _)| line.index);
        if self
            .0
            .state
            .lock()
            .reductions
            .contains_key(&snapshot.revision.text.document)
        {
            actions.push(offer(
                "Stop reducing, and keep the best so far",
                Errand::StopReducing,
                None,
            ));
        } else if failed.is_some() {
            actions.push(offer(
                "Reduce this failure to a new test",
                Errand::Reduce,
                failed,
            ));
        }
        if let Some(function) = file
            .function_at(offset)
            .filter(|_| !snapshot.runs().is_empty())
        {
            let name = printable(&function.name());
            actions.push(offer(
                &format!("Extract @{name} to a new test"),
                Errand::Extract,
                failed,
            ));
            if snapshot.can_debug() {
                actions.push(offer(
                    &format!("Debug the compile of @{name}"),
                    Errand::Debug,
                    failed,
                ));
            }
        }
        Ok(actions)
    }
}

impl Snapshot {
    fn can_debug(&self) -> bool {
        (self.revision.test()).is_ok_and(|test| test.runner().toolchain().directory().is_some())
    }
}
