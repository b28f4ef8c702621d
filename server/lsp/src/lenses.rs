//! Code lenses, and the code actions that stand in for them in a client without the extensions.

use tower_lsp::lsp_types::{CodeAction, CodeActionOrCommand, CodeLens, Command, Position, Url};
use wavecheck_insight::{self as insight, Action, Probes};

use crate::commands::{SHOW, UPDATE};
use crate::extensions::{UpdateParams, ViewKind, ViewParams};
use crate::revision::{Revision, Unavailable};
use crate::server::{Server, work_in_turn};

impl Server {
    pub async fn lenses(&self, uri: &Url) -> Result<Vec<CodeLens>, Unavailable> {
        let outputs = self.outputs(uri)?;
        work_in_turn(&outputs.current.clone(), move |revision| {
            if revision.test().is_err() {
                return Ok(Vec::new());
            }
            let good = outputs.latest(Probes::at_hand(&outputs.memo))?.results;
            let generated = revision.regeneration()?.as_ref().ok();
            let lenses = insight::lenses(&revision.analysis()?.results, good, generated);
            Ok(lenses
                .into_iter()
                .map(|lens| code_lens(revision, lens))
                .collect())
        })
        .await
    }
}

fn code_lens(revision: &Revision, lens: insight::Lens) -> CodeLens {
    let range = revision.text.range(&lens.range);
    let view = |kind| ViewParams::new(revision.uri.clone(), kind, range.start);
    let command = match lens.action {
        Action::ShowOutput(run) => command(
            lens.title,
            SHOW,
            ViewParams {
                run: Some(run.0),
                ..view(ViewKind::Output)
            },
        ),
        Action::ShowAssembly => command(lens.title, SHOW, view(ViewKind::Assembly)),
        Action::Regenerate { function } => {
            let (uri, function) = (revision.uri.clone(), Some(function));
            command(
                crate::review::with_figures(lens.title, revision, lens.range.start),
                UPDATE,
                UpdateParams {
                    uri,
                    function,
                    version: None,
                },
            )
        }
    };
    CodeLens {
        range,
        command: Some(command),
        data: None,
    }
}

/// One action for each view of what stands at `position`.
pub(crate) fn view_actions(revision: &Revision, position: Position) -> Vec<CodeActionOrCommand> {
    let (file, offset) = (&revision.file, revision.text.offset(position));
    let view = |kind, run: Option<usize>| ViewParams {
        run,
        ..ViewParams::new(revision.uri.clone(), kind, position)
    };
    let runs = wavecheck_check::compiling_runs(file);
    let mut views = Vec::new();
    if let Some(run) = insight::run_at(file, offset) {
        views.push((
            "Show output".to_owned(),
            view(ViewKind::Output, Some(run.index.0)),
        ));
    } else if let (Some(_), [first, others @ ..]) = (file.function_at(offset), &runs[..]) {
        views.extend(runs.iter().map(|run| {
            (
                format!("Show assembly: {}", run.label),
                view(ViewKind::Assembly, Some(run.run.0)),
            )
        }));
        views.extend(others.iter().map(|other| {
            let params = ViewParams {
                other_run: Some(other.run.0),
                ..view(ViewKind::Compare, Some(first.run.0))
            };
            (
                format!("Compare {} with {}", first.label, other.label),
                params,
            )
        }));
        views.push((
            format!("Show passes: {}", first.label),
            view(ViewKind::Pass, Some(first.run.0)),
        ));
        views.push((
            "Show reproducer".to_owned(),
            view(ViewKind::Reproducer, None),
        ));
    }
    if matches!(revision.regeneration(), Ok(Ok(generated)) if !generated.changes.is_empty()) {
        views.push((
            "Preview regeneration".to_owned(),
            view(ViewKind::Preview, None),
        ));
    }
    let actions = views.into_iter().map(|(title, params)| CodeAction {
        command: Some(command(title.clone(), SHOW, params)),
        title,
        ..Default::default()
    });
    actions.map(CodeActionOrCommand::CodeAction).collect()
}

pub(crate) fn command(title: String, name: &str, argument: impl serde::Serialize) -> Command {
    Command::new(
        title,
        name.to_owned(),
        Some(vec![serde_json::json!(argument)]),
    )
}
