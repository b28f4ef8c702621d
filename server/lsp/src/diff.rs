//! The requests with which an editor reviews a change from git.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;
use wavecheck_engine::{Diff, Error, RunIndex};

use crate::documents::file_of;
use crate::extensions::Pane;
use crate::server::{Server, answer, failure};

#[derive(Deserialize)]
pub(crate) struct DiffParams {
    uri: Url,
    revisions: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct FunctionParams {
    #[serde(flatten)]
    test: DiffParams,
    function: String,
    run: usize,
}

#[derive(Serialize)]
pub(crate) struct FunctionView {
    title: String,
    panes: [Pane; 2],
}

async fn compare(server: &Server, DiffParams { uri, revisions }: DiffParams) -> Result<Diff> {
    let path = file_of(&uri).ok_or_else(|| {
        failure(Error::Because(format!(
            "{uri} is not a file or a directory"
        )))
    })?;
    answer(|reply| server.editor.diff(path, revisions, reply)).await
}

pub(crate) async fn diff(server: &Server, params: DiffParams) -> Result<Value> {
    Ok(compare(server, params).await?.json())
}

pub(crate) async fn function(server: &Server, params: FunctionParams) -> Result<FunctionView> {
    let diff = compare(server, params.test).await?;
    let function = diff
        .function(&params.function, RunIndex(params.run))
        .ok_or_else(|| {
            failure(Error::Because(format!(
                "the checks of @{} no longer differ; review the change again",
                params.function
            )))
        })?;
    let ([old, new], difference) = (function.listings(), &function.difference);
    let pane = |(title, text): (&str, String)| Pane {
        title: title.to_owned(),
        language: function.syntax.name(),
        text,
        links: Vec::new(),
    };
    Ok(FunctionView {
        title: format!(
            "{}, {}: {difference}",
            difference.mention(),
            difference.prefix
        ),
        panes: [("before", old), ("after", new)].map(pane),
    })
}
