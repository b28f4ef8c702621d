//! Views of a document's results.

use serde::{Deserialize, Serialize};
use similar::TextDiff;
use wavecheck_insight::{self as insight, Probes, Syntax, View};
use wavecheck_script::RunIndex;

use super::{Action, ActionKind, Effect, Snapshot};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum ViewKind {
    Assembly,
    Output,
    Compare,
    Preview,
    Pass,
    Reproducer,
}

#[derive(Clone, Copy, Debug)]
pub struct ViewRequest {
    pub kind: ViewKind,
    /// Picks the function.
    pub offset: usize,
    pub run: Option<RunIndex>,
    pub other_run: Option<RunIndex>,
    pub pass: Option<usize>,
}

impl ViewRequest {
    pub fn new(kind: ViewKind, offset: usize, run: Option<RunIndex>) -> ViewRequest {
        ViewRequest {
            kind,
            offset,
            run,
            other_run: None,
            pass: None,
        }
    }
}

impl Snapshot {
    /// The names of the passes that change the function at `offset`.
    pub fn passes(&self, offset: usize, run: Option<RunIndex>) -> Result<Vec<String>> {
        Ok(self
            .latest(Probes::running(&self.probes, &self.ticket))?
            .passes(offset, run)?)
    }

    /// The view, and whether it is of the last good output.
    pub fn view(&self, request: ViewRequest) -> Result<(View, bool)> {
        let ViewRequest { offset, run, .. } = request;
        let insight = self.latest(Probes::running(&self.probes, &self.ticket))?;
        let view = match request.kind {
            ViewKind::Assembly => insight.assembly(offset, run),
            ViewKind::Output => insight.output(run),
            ViewKind::Compare => insight.compare(offset, run, request.other_run),
            ViewKind::Pass => insight.pass(offset, run, request.pass.unwrap_or(0)),
            ViewKind::Reproducer => insight.reproducer(offset, run),
            ViewKind::Preview => {
                return Ok((
                    insight::preview(self.revision.test()?, &self.regenerate(None)?)?,
                    false,
                ));
            }
        };
        Ok((view?, insight.is_stale))
    }

    /// The name and text of a file that holds a view. Two panes become a diff; a choice among passes becomes all of them.
    pub fn view_as_file(&self, request: ViewRequest) -> Result<(String, String)> {
        let mut passes = vec![request.pass];
        if request.kind == ViewKind::Pass && request.pass.is_none() {
            passes = (0..self.passes(request.offset, request.run)?.len())
                .map(Some)
                .collect();
        }
        let (mut title, mut extension, mut text) = ("passes".to_owned(), "diff", String::new());
        for &pass in &passes {
            let (view, is_stale) = self.view(ViewRequest { pass, ..request })?;
            match &view.panes[..] {
                [old, new] => {
                    let diff = TextDiff::from_lines(&old.text, &new.text);
                    text += &diff
                        .unified_diff()
                        .header(&old.title, &new.title)
                        .to_string()
                }
                panes => panes.iter().for_each(|pane| {
                    text += &pane.text;
                    extension = match pane.syntax {
                        Syntax::Assembly => "s",
                        Syntax::Ir => "ll",
                        Syntax::Mir => "mir",
                    };
                }),
            }
            if passes.len() == 1 {
                title = view.title;
            }
            if is_stale && pass == passes[0] {
                title.insert_str(0, "last good ");
            }
        }
        if text.is_empty() {
            return Err(Error::because(match extension {
                "diff" => "there is no difference to show",
                _ => "there is no output to show",
            }));
        }
        let words = title.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        Ok((format!("{name:.100}.{extension}"), text))
    }

    /// One action for each view of what stands at `offset`, for a client that has no commands for them.
    pub(super) fn view_actions(&self, offset: usize, is_stale: bool) -> Vec<Action> {
        let (file, runs) = (self.file(), self.runs());
        let view = |kind, run| ViewRequest::new(kind, offset, run);
        let mut views = Vec::new();
        if let Some(run) = insight::run_at(file, offset) {
            views.push((
                "Show output".to_owned(),
                view(ViewKind::Output, Some(run.index)),
            ));
        } else if let (Some(_), [first, others @ ..]) = (file.function_at(offset), &runs[..]) {
            views.extend(runs.iter().map(|run| {
                (
                    format!("Show assembly: {}", run.label),
                    view(ViewKind::Assembly, Some(run.run)),
                )
            }));
            views.extend(others.iter().map(|other| {
                let request = ViewRequest {
                    other_run: Some(other.run),
                    ..view(ViewKind::Compare, Some(first.run))
                };
                (
                    format!("Compare {} with {}", first.label, other.label),
                    request,
                )
            }));
            views.push((
                format!("Show passes: {}", first.label),
                view(ViewKind::Pass, Some(first.run)),
            ));
            views.push((
                "Show reproducer".to_owned(),
                view(ViewKind::Reproducer, None),
            ));
        }
        views.extend(is_stale.then(|| {
            (
                "Preview regeneration".to_owned(),
                view(ViewKind::Preview, None),
            )
        }));
        let action = |(title, request)| Action::new(title, ActionKind::View, Effect::Show(request));
        views.into_iter().map(action).collect()
    }
}
