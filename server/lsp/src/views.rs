//! Serves views, and shows them in temporary files to a client without the extensions.

use std::path::{Path, PathBuf};

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageType, ShowDocumentParams, Url};
use wavecheck_engine::{Error, HeldView, ScratchRoot};

use crate::extensions::{
    Pane, PassEntry, RunEntry, Show, ToolchainOffer, UriParams, View, ViewParams,
};
use crate::server::Server;

pub(crate) async fn runs(server: &Server, params: UriParams) -> Result<Vec<RunEntry>> {
    let entries = server.read(&params.uri, |snapshot, open| {
        let entries = snapshot.runs().into_iter().map(|run| RunEntry {
            run: run.run.0,
            line: open.text.line(run.offset),
            label: run.label,
            command: run.command,
        });
        Ok(entries.collect())
    });
    entries.await
}

pub(crate) async fn toolchains(server: &Server, params: UriParams) -> Result<Vec<ToolchainOffer>> {
    let editor = server.editor.clone();
    let offers = server
        .read(&params.uri, move |snapshot, _| Ok(editor.offers(snapshot)))
        .await?;
    let offers = offers.into_iter().map(|offer| ToolchainOffer {
        label: offer.label,
        detail: offer.detail,
        llvm_bin: offer.llvm_bin,
    });
    Ok(offers.collect())
}

pub(crate) async fn passes(server: &Server, params: ViewParams) -> Result<Vec<PassEntry>> {
    let uri = params.uri.clone();
    let names = server.request(&uri, move |snapshot, open| {
        snapshot.passes(params.request(open), &params.anchor()?)
    });
    let names = names.await?.into_iter().enumerate();
    Ok(names.map(|(pass, name)| PassEntry { pass, name }).collect())
}

pub(crate) async fn view(server: &Server, params: ViewParams) -> Result<View> {
    let uri = params.uri.clone();
    let view = server.request(&uri, move |snapshot, open| {
        let step = params.step.unwrap_or(0) as isize;
        let HeldView {
            graph,
            view,
            is_stale,
            anchor,
        } = snapshot.held_view(params.request(open), &params.anchor()?, step)?;
        let panes = view.panes.into_iter().map(|pane| Pane {
            title: pane.title,
            language: pane.syntax.name(),
            text: pane.text,
            links: (pane.links.into_iter())
                .map(|(offset, line)| (open.text.line(offset), line))
                .collect(),
        });
        Ok(View {
            title: view.title,
            version: open.version,
            stale: is_stale,
            anchor: serde_json::json!(anchor).to_string(),
            range: view.range.map(|range| open.text.range(&range)),
            panes: panes.collect(),
            graph: graph.map(|graph| graph.describe(|offset| open.text.line(offset) as usize)),
        })
    });
    view.await
}

/// The command `wavecheck.show`.
pub(crate) async fn show(server: &Server, params: ViewParams) -> Result<()> {
    if server.peer().has_extensions {
        server.client.send_notification::<Show>(params).await;
        return Ok(());
    }
    let (uri, writer) = (params.uri.clone(), server.clone());
    let path = server.request(&uri, move |snapshot, open| {
        let (name, text) = snapshot.view_as_file(params.request(open))?;
        write(&writer, &name, &text).map_err(|error| {
            Error::Because(format!(
                "cannot write the view to a temporary file: {error}"
            ))
        })
    });
    open_file(server, &path.await?, "The view").await;
    Ok(())
}

/// Has the client open a file, or else says where `what` is.
pub(crate) async fn open_file(server: &Server, path: &Path, what: &str) {
    let request = Url::from_file_path(path).map(|uri| ShowDocumentParams {
        uri,
        external: None,
        take_focus: Some(true),
        selection: None,
    });
    let is_shown = match request {
        Ok(request) => server.client.show_document(request).await == Ok(true),
        Err(()) => false,
    };
    if !is_shown {
        let message = format!("{what} is in {}", path.display());
        server.client.show_message(MessageType::INFO, message).await;
    }
}

/// Each view gets a new file, since an editor does not read one again that it has open.
fn write(server: &Server, name: &str, text: &str) -> std::io::Result<PathBuf> {
    let mut files = server.view_files.lock();
    let directory = match &mut *files {
        Some(directory) => directory,
        none => none.insert(ScratchRoot::create()?),
    };
    let number = directory.path().read_dir()?.count() + 1;
    let path = directory.path().join(format!("{number}-{name}"));
    std::fs::write(&path, text)?;
    Ok(path)
}
