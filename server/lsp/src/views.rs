//! Serves views, and shows them in temporary files to a client without the extensions.

use std::path::PathBuf;

use similar::TextDiff;
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{MessageType, ShowDocumentParams, Url};
use wavecheck_check::NotRegenerated;
use wavecheck_insight::{self as insight, Insight, Probes, Syntax, ViewError};
use wavecheck_runner::{RunError, ScratchRoot, Ticket};
use wavecheck_script::RunIndex;

use crate::extensions::{
    Pane, PassEntry, PassesParams, RunEntry, Show, UriParams, View, ViewKind, ViewParams,
};
use crate::outputs::Outputs;
use crate::revision::Unavailable;
use crate::server::{Server, cancellable, work_in_turn};

impl Server {
    pub async fn runs(&self, params: UriParams) -> jsonrpc::Result<Vec<RunEntry>> {
        self.answer(&params.uri, |revision| {
            let runs = wavecheck_check::compiling_runs(&revision.file).into_iter();
            let entries = runs.map(|run| RunEntry {
                run: run.run.0,
                line: revision.text.line(run.offset),
                label: run.label,
                command: run.command,
            });
            Ok(entries.collect())
        })
        .await
    }

    pub async fn passes(&self, params: PassesParams) -> jsonrpc::Result<Vec<PassEntry>> {
        let names = self.with_outputs(&params.uri, move |outputs, ticket| {
            let offset = outputs.current.text.offset(params.position);
            Ok(outputs
                .latest(Probes::running(&outputs.memo, ticket))?
                .passes(offset, params.run.map(RunIndex))?)
        });
        let names = names.await?.into_iter().enumerate();
        Ok(names.map(|(pass, name)| PassEntry { pass, name }).collect())
    }

    pub async fn view(&self, params: ViewParams) -> jsonrpc::Result<View> {
        let uri = params.uri.clone();
        let view = self.with_outputs(&uri, move |outputs, ticket| {
            let revision = &outputs.current;
            let (view, stale) = build(outputs, &params, ticket)?;
            let panes = view.panes.into_iter().map(|pane| Pane {
                title: pane.title,
                language: pane.syntax.name(),
                text: pane.text,
                links: pane
                    .links
                    .into_iter()
                    .map(|(offset, line)| (revision.text.line(offset), line))
                    .collect(),
            });
            Ok(View {
                title: view.title,
                version: revision.version,
                stale,
                range: view.range.map(|range| revision.text.range(&range)),
                panes: panes.collect(),
            })
        });
        Ok(view.await?)
    }

    /// The command `wavecheck.show`.
    pub async fn show(&self, params: ViewParams) -> Result<(), Unavailable> {
        if self.peer().has_extensions {
            self.client.send_notification::<Show>(params).await;
            return Ok(());
        }
        let (uri, server) = (params.uri.clone(), self.clone());
        let path = self.with_outputs(&uri, move |outputs, ticket| {
            let (name, text) = as_file(outputs, &params, ticket)?;
            server.write_view(&name, &text).map_err(|error| {
                Unavailable::because(format!(
                    "cannot write the view to a temporary file: {error}"
                ))
            })
        });
        let path = path.await?;
        let request = Url::from_file_path(&path).map(|uri| ShowDocumentParams {
            uri,
            external: None,
            take_focus: Some(true),
            selection: None,
        });
        let is_shown = match request {
            Ok(request) => self.client.show_document(request).await == Ok(true),
            Err(()) => false,
        };
        if !is_shown {
            self.client
                .show_message(
                    MessageType::INFO,
                    format!("The view is in {}", path.display()),
                )
                .await;
        }
        Ok(())
    }

    /// Each view gets a new file, since an editor does not read one again that it has open.
    fn write_view(&self, name: &str, text: &str) -> std::io::Result<PathBuf> {
        let mut files = self.view_files.lock();
        let directory = match &mut *files {
            Some(directory) => directory,
            none => none.insert(ScratchRoot::create()?),
        };
        let path = directory.path().join(format!(
            "{}-{name}",
            directory.path().read_dir()?.count() + 1
        ));
        std::fs::write(&path, text)?;
        Ok(path)
    }

    pub fn remove_view_files(&self) {
        self.view_files.lock().take();
    }

    async fn with_outputs<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Outputs, &Ticket) -> Result<T, Unavailable> + Send + 'static,
    ) -> Result<T, Unavailable> {
        let outputs = self.outputs(uri)?;
        work_in_turn(&outputs.current, |_| Ok(())).await?;
        cancellable(&outputs.current.ticket.clone(), move |ticket| {
            work(&outputs, ticket)
        })
        .await
    }
}

/// The view, and whether it is of the last good output.
fn build(
    outputs: &Outputs,
    params: &ViewParams,
    ticket: &Ticket,
) -> Result<(insight::View, bool), Unavailable> {
    let offset = outputs
        .current
        .text
        .offset(params.position.unwrap_or_default());
    let run = params.run.map(RunIndex);
    let from_results = |view: &dyn Fn(&Insight) -> Result<insight::View, ViewError>| {
        let insight = outputs.latest(Probes::running(&outputs.memo, ticket))?;
        Ok((view(&insight)?, insight.is_stale))
    };
    match params.kind {
        ViewKind::Assembly => from_results(&|insight| insight.assembly(offset, run)),
        ViewKind::Output => from_results(&|insight| insight.output(run)),
        ViewKind::Compare => {
            from_results(&|insight| insight.compare(offset, run, params.other_run.map(RunIndex)))
        }
        ViewKind::Pass => {
            from_results(&|insight| insight.pass(offset, run, params.pass.unwrap_or(0)))
        }
        ViewKind::Reproducer => from_results(&|insight| insight.reproducer(offset, run)),
        ViewKind::Preview => {
            let test = outputs.current.test()?;
            let generated = wavecheck_review::regenerate(test, &Default::default(), ticket)
                .map_err(ViewError::from)?;
            Ok((insight::preview(test, &generated)?, false))
        }
    }
}

/// The name and text of a file that holds a view. Two panes become a diff; a choice among passes becomes all of them.
fn as_file(
    outputs: &Outputs,
    params: &ViewParams,
    ticket: &Ticket,
) -> Result<(String, String), Unavailable> {
    let mut passes = vec![params.pass];
    if params.kind == ViewKind::Pass && params.pass.is_none() {
        let offset = outputs
            .current
            .text
            .offset(params.position.unwrap_or_default());
        let names = outputs
            .latest(Probes::running(&outputs.memo, ticket))?
            .passes(offset, params.run.map(RunIndex))?;
        passes = (0..names.len()).map(Some).collect();
    }
    let (mut title, mut extension, mut text) = ("passes".to_owned(), "diff", String::new());
    for &pass in &passes {
        let (view, is_stale) = build(
            outputs,
            &ViewParams {
                pass,
                ..params.clone()
            },
            ticket,
        )?;
        match &view.panes[..] {
            [old, new] => {
                text += &TextDiff::from_lines(&old.text, &new.text)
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
        return Err(Unavailable::because(match extension {
            "diff" => "there is no difference to show",
            _ => "there is no output to show",
        }));
    }
    let words = title
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    Ok((format!("{name:.100}.{extension}"), text))
}

impl From<ViewError> for Unavailable {
    fn from(error: ViewError) -> Unavailable {
        match error {
            ViewError::Run(RunError::Cancelled)
            | ViewError::NotRegenerated(NotRegenerated::Cancelled) => Unavailable::Outdated,
            error => Unavailable::because(error),
        }
    }
}
