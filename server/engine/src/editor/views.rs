//! Views of a document's results.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use wavecheck_insight::{self as insight, Probes, Stage, Syntax, View};
use wavecheck_script::RunIndex;
use wavecheck_testfile::TestFile;

use super::anchor::{Anchor, Held, HeldFunction};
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
    /// Of the output, or after `pass`.
    Graph,
    #[serde(rename = "sourceGraph")]
    SourceGraph,
    /// The function after the pass that makes it differ, from the baseline and from this build.
    Explain,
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

/// A view that a client can keep up to date.
pub struct HeldView {
    pub view: View,
    /// It is of the last good output.
    pub is_stale: bool,
    pub anchor: Anchor,
    /// What the pane of a graph says, for a client that can draw it.
    pub graph: Option<insight::Graph>,
}

impl Snapshot {
    /// The view for `request`, with `anchor` for all that that leaves open. `step` goes to a later or earlier pass.
    pub fn held_view(
        &self,
        request: ViewRequest,
        anchor: &Anchor,
        step: isize,
    ) -> Result<HeldView> {
        let (mut request, mut held) = self.resolve(request, anchor)?;
        let mut title = None;
        let has_pass = request.pass.is_some() || anchor.pass.is_some();
        if request.kind == ViewKind::Pass || request.kind == ViewKind::Graph && has_pass {
            let insight = self.latest(Probes::running(&self.probes, &self.ticket))?;
            let names = insight.pass_arguments(request.offset, request.run)?;
            let start = match (request.pass, &anchor.pass) {
                (None, Some(pass)) => pass.clone(),
                (pass, _) => Held::new(&names, pass.unwrap_or(0)),
            };
            let pass = start.step(&names, step).ok_or_else(|| {
                Error::because(match step {
                    0 => "this pass no longer changes the function; go to the next or the previous one",
                    1.. => "no later pass changes the function",
                    _ => "no earlier pass changes the function",
                })
            })?;
            (request.pass, held.pass) = (Some(pass), Some(Held::new(&names, pass)));
            let runs = wavecheck_check::compiling_runs(self.compiled_file()?);
            let run = runs.iter().find(|run| Some(run.run) == request.run);
            title = run.map(|run| {
                format!(
                    "{}, {}/{}: {}",
                    run.label,
                    pass + 1,
                    names.len(),
                    names[pass]
                )
            });
        }
        let (mut view, is_stale) = self.view(request)?;
        let shown = view.range.as_ref().map(|range| range.start);
        held.function = shown.and_then(|offset| HeldFunction::at(self.file(), offset));
        held.preview = (request.kind == ViewKind::Preview).then(|| digest(&view));
        if let Some((title, function)) = title.zip(shown.and_then(|at| self.file().function_at(at)))
        {
            view.title = format!("@{}: {title}", wavecheck_check::printable(&function.name()));
        }
        let is_graph = matches!(request.kind, ViewKind::Graph | ViewKind::SourceGraph);
        Ok(HeldView {
            graph: is_graph
                .then(|| self.graph(request))
                .transpose()?
                .map(|(_, graph)| graph),
            view,
            is_stale,
            anchor: held,
        })
    }

    /// The names of the passes that change the function.
    pub fn passes(&self, request: ViewRequest, anchor: &Anchor) -> Result<Vec<String>> {
        self.passes_of(self.resolve(request, anchor)?.0)
    }

    /// `request` with the function, the RUN line and any pass of the view that `anchor` is of.
    pub(super) fn subject(&self, request: ViewRequest, anchor: &Anchor) -> Result<ViewRequest> {
        if anchor.function.is_none() && anchor.run.is_none() {
            return Ok(request);
        }
        let (mut request, _) = self.resolve(request, anchor)?;
        if let (None, Some(pass)) = (request.pass, &anchor.pass) {
            request.pass = Some(
                pass.find(
                    &self
                        .latest(Probes::running(&self.probes, &self.ticket))?
                        .pass_arguments(request.offset, request.run)?,
                )
                .ok_or(insight::ViewError::NoSuchPass)?,
            );
        }
        Ok(request)
    }

    fn graph(&self, request: ViewRequest) -> Result<(View, insight::Graph)> {
        let stage = match request.kind {
            ViewKind::SourceGraph => Stage::Source,
            _ => request.pass.map_or(Stage::Output, Stage::AfterPass),
        };
        let insight = self.latest(Probes::running(&self.probes, &self.ticket))?;
        Ok(insight.graph(request.offset, request.run, stage)?)
    }

    fn passes_of(&self, request: ViewRequest) -> Result<Vec<String>> {
        let insight = self.latest(Probes::running(&self.probes, &self.ticket))?;
        Ok(insight.passes(request.offset, request.run)?)
    }

    /// The version of the test that the results are of.
    fn compiled_file(&self) -> Result<&TestFile> {
        let is_stale = self.latest(Probes::cached_only(&self.probes))?.is_stale;
        let good = self.last_good.as_ref().filter(|_| is_stale);
        Ok(good.map_or(self.file(), |good| &good.file))
    }

    /// Gives `request` the function and the RUN lines that `anchor` holds, and returns the anchor of those RUN lines.
    /// They come counted in the current text, and leave counted in the one that was compiled.
    fn resolve(&self, mut request: ViewRequest, anchor: &Anchor) -> Result<(ViewRequest, Anchor)> {
        if request.kind == ViewKind::Preview {
            return Ok((request, Anchor::default()));
        }
        if let Some(function) = &anchor.function {
            request.offset = function.find(self.file())?;
        }
        let [current, compiled] = [self.file(), self.compiled_file()?].map(|file| {
            Vec::from_iter(
                file.script()
                    .runs()
                    .iter()
                    .map(|run| run.defined.as_str().to_owned()),
            )
        });
        let mut held = anchor.clone();
        // The RUN line that such a file implies needs no holding.
        if current.is_empty() && held.run.is_none() {
            return Ok((request, held));
        }
        if let (
            None,
            None,
            ViewKind::Assembly | ViewKind::Compare | ViewKind::Pass | ViewKind::Output,
        ) = (request.run, &held.run, request.kind)
        {
            let insight = self.latest(Probes::cached_only(&self.probes))?;
            let default = insight.default_run(request.offset).ok();
            held.run = default.map(|run| Held::new(&compiled, run.0));
        }
        for (run, held) in [
            (&mut request.run, &mut held.run),
            (&mut request.other_run, &mut held.other_run),
        ] {
            let index = match (*run, &*held) {
                (Some(run), _) if run.0 < current.len() => run.0,
                (None, Some(held)) => held.follow(&current).ok_or(Error::because(
                    "the RUN line of this view is no longer in the test",
                ))?,
                _ => continue,
            };
            let index = held.insert(Held::new(&current, index)).follow(&compiled);
            *run = Some(RunIndex(index.ok_or(Error::because(
                "that RUN line has not compiled yet; correct the errors in the test",
            ))?));
        }
        Ok((request, held))
    }

    /// The view, and whether it is of the last good output.
    fn view(&self, request: ViewRequest) -> Result<(View, bool)> {
        let ViewRequest { offset, run, .. } = request;
        let insight = self.latest(Probes::running(&self.probes, &self.ticket))?;
        let view = match request.kind {
            ViewKind::Assembly => insight.assembly(offset, run),
            ViewKind::Output => insight.output(run),
            ViewKind::Compare => insight.compare(offset, run, request.other_run),
            ViewKind::Pass => insight.pass(offset, run, request.pass.unwrap_or(0)),
            ViewKind::Graph | ViewKind::SourceGraph => Ok(self.graph(request)?.0),
            ViewKind::Reproducer => insight.reproducer(offset, run),
            ViewKind::Explain => return Ok((self.explanation(offset, run)?, false)),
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
        let (request, _) = self.resolve(request, &Anchor::default())?;
        let mut passes = vec![request.pass];
        if request.kind == ViewKind::Pass && request.pass.is_none() {
            passes = (0..self.passes_of(request)?.len()).map(Some).collect();
        }
        let (mut title, mut extension, mut text) = ("passes".to_owned(), "diff", String::new());
        for &pass in &passes {
            let (view, is_stale) = self.view(ViewRequest { pass, ..request })?;
            text += &view.text();
            if let [pane] = &view.panes[..] {
                extension = match pane.syntax {
                    Syntax::Assembly => "s",
                    Syntax::Ir => "ll",
                    Syntax::Mir => "mir",
                };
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
                format!("Show control flow: {}", first.label),
                view(ViewKind::Graph, Some(first.run)),
            ));
            views.push((
                "Show control flow as written".to_owned(),
                view(ViewKind::SourceGraph, None),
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

pub(super) fn digest(view: &View) -> u64 {
    let mut hasher = DefaultHasher::new();
    view.panes
        .iter()
        .for_each(|pane| pane.text.hash(&mut hasher));
    hasher.finish()
}
