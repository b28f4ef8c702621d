//! Code actions and lenses, and the commands behind them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use wavecheck_engine::{
    self as engine, Action, ActionKind, Effect, Errand, Lens, LensAction, Refactor, ViewKind,
};

use crate::documents::Open;
use crate::extensions::{UpdateParams, UriParams, ViewParams, read_anchor};
use crate::reproduce;
use crate::server::{Server, answer, failure};
use crate::{to_proto, views};

const UPDATE: &str = "wavecheck.update";
const SAVE_BASELINE: &str = "wavecheck.saveBaseline";
const SHOW: &str = "wavecheck.show";
const REFACTOR: &str = "wavecheck.refactor";

pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    [UPDATE, SAVE_BASELINE, SHOW, REFACTOR]
        .into_iter()
        .chain(reproduce::COMMANDS.map(|(_, name)| name))
}

pub(crate) const ACTION_KINDS: [(ActionKind, CodeActionKind); 3] = [
    (ActionKind::QuickFix, CodeActionKind::QUICKFIX),
    (ActionKind::Refactor, CodeActionKind::REFACTOR),
    (
        ActionKind::FixAll,
        CodeActionKind::new("source.fixAll.wavecheck"),
    ),
];

#[derive(Deserialize, Serialize)]
struct RefactorParams {
    uri: Url,
    version: i32,
    refactor: Refactor,
}

pub(crate) async fn execute(server: &Server, params: ExecuteCommandParams) -> Result<()> {
    let at_version = |uri: &Url, version: Option<i32>, complaint: &str| match server.open(uri)? {
        open if version.is_none_or(|version| version == open.version) => Ok(open.id.clone()),
        _ => Err(failure(engine::Error::because(complaint))),
    };
    match params.command.as_str() {
        UPDATE => {
            let UpdateParams {
                uri,
                function,
                version,
                anchor,
            } = argument(params.arguments)?;
            let text = at_version(
                &uri,
                version,
                "the test has changed since that preview; open a new one",
            )?;
            match anchor
                .as_deref()
                .map(read_anchor)
                .transpose()
                .map_err(failure)?
            {
                Some(anchor) => {
                    answer(|reply| server.editor.accept_preview(&text, anchor, reply)).await
                }
                None => answer(|reply| server.editor.regenerate(&text, function, reply)).await,
            }
        }
        REFACTOR => {
            let RefactorParams {
                uri,
                version,
                refactor,
            } = argument(params.arguments)?;
            let text = at_version(
                &uri,
                Some(version),
                "the test has changed since that action was offered; choose it again",
            )?;
            answer(|reply| server.editor.refactor(&text, refactor, reply)).await
        }
        SAVE_BASELINE => {
            let UriParams { uri } = argument(params.arguments)?;
            let open = server.open(&uri)?;
            answer(|reply| server.editor.save_baseline(&open.id, reply)).await
        }
        SHOW => views::show(server, argument(params.arguments)?).await,
        other => match reproduce::COMMANDS.iter().find(|(_, name)| *name == other) {
            Some(&(errand, _)) => {
                reproduce::execute(server, errand, argument(params.arguments)?).await
            }
            None => Err(Error::invalid_params(format!("unknown command {other}"))),
        },
    }
}

pub(crate) async fn code_actions(
    server: &Server,
    params: CodeActionParams,
) -> Result<CodeActionResponse> {
    // Kinds form a tree: `source` includes `source.fixAll`.
    let includes = |wanted: &CodeActionKind, kind: &CodeActionKind| {
        let rest = kind.as_str().strip_prefix(wanted.as_str());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let (open, only) = (server.open(&params.text_document.uri)?, params.context.only);
    let wanted = ACTION_KINDS.into_iter().filter(|(_, kind)| {
        only.as_ref()
            .is_none_or(|only| only.iter().any(|wanted| includes(wanted, kind)))
    });
    let mut kinds: Vec<ActionKind> = wanted.map(|(kind, _)| kind).collect();
    kinds.extend((only.is_none() && !server.peer().has_extensions).then_some(ActionKind::View));
    let actions = answer(|reply| {
        server
            .editor
            .actions(&open.id, open.text.span(params.range), kinds, reply)
    })
    .await?;
    Ok(actions
        .into_iter()
        .map(|action| code_action(&open, action).into())
        .collect())
}

fn code_action(open: &Open, action: Action) -> CodeAction {
    let (title, uri, version) = (action.title.clone(), open.uri.clone(), open.version);
    let (edit, command) = match action.effect {
        Effect::Edits(edits) => (Some(to_proto::workspace_edit(open, &edits)), None),
        Effect::Refactor(refactor) => (
            None,
            Some(command(
                title,
                REFACTOR,
                RefactorParams {
                    uri,
                    version,
                    refactor,
                },
            )),
        ),
        Effect::SaveBaseline => (
            None,
            Some(command(
                title,
                SAVE_BASELINE,
                serde_json::json!({ "uri": uri }),
            )),
        ),
        Effect::Regenerate => (None, Some(update(title, open, None))),
        Effect::Errand(errand, request) => (
            None,
            Some(errand_command(title, errand, ViewParams::of(open, request))),
        ),
        Effect::Show(request) => (
            None,
            Some(command(title, SHOW, ViewParams::of(open, request))),
        ),
    };
    CodeAction {
        title: action.title,
        kind: ACTION_KINDS
            .into_iter()
            .find_map(|(ours, kind)| (ours == action.kind).then_some(kind)),
        diagnostics: action
            .diagnostic
            .map(|diagnostic| vec![to_proto::diagnostic(open, &diagnostic)]),
        is_preferred: action.is_preferred.then_some(true),
        edit,
        command,
        ..Default::default()
    }
}

pub(crate) fn code_lens(open: &Open, lens: Lens) -> CodeLens {
    let view =
        |kind, run| ViewParams::of(open, engine::ViewRequest::new(kind, lens.range.start, run));
    let command = match lens.action {
        LensAction::ShowOutput(run) => command(lens.title, SHOW, view(ViewKind::Output, Some(run))),
        LensAction::Debug(run) => {
            let place = ViewParams {
                position: None,
                ..view(ViewKind::Assembly, Some(run))
            };
            errand_command(lens.title, Errand::Debug, place)
        }
        LensAction::ShowAssembly => command(lens.title, SHOW, view(ViewKind::Assembly, None)),
        LensAction::Regenerate { function } => update(lens.title, open, Some(function)),
    };
    CodeLens {
        range: open.text.range(&lens.range),
        command: Some(command),
        data: None,
    }
}

fn errand_command(title: String, errand: Errand, params: ViewParams) -> Command {
    let name = reproduce::COMMANDS.iter().find(|(own, _)| *own == errand);
    command(title, name.map_or("", |(_, name)| name), params)
}

fn update(title: String, open: &Open, function: Option<String>) -> Command {
    let (uri, version) = (open.uri.clone(), None);
    command(
        title,
        UPDATE,
        UpdateParams {
            uri,
            function,
            version,
            anchor: None,
        },
    )
}

fn command(title: String, name: &str, argument: impl Serialize) -> Command {
    Command::new(
        title,
        name.to_owned(),
        Some(vec![serde_json::json!(argument)]),
    )
}

fn argument<T: DeserializeOwned>(arguments: Vec<Value>) -> Result<T> {
    let first = arguments.into_iter().next().unwrap_or_default();
    serde_json::from_value(first).map_err(|error| Error::invalid_params(error.to_string()))
}
