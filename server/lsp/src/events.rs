//! Sends the engine's events to the client, in order.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;
use wavecheck_engine::{Answer, DocumentId, Event, Severity, Task, ViewKind, ViewRequest};

use crate::client::Client;
use crate::extensions::{Outdated, Save, Status, UriParams, UrisParams, ViewParams};
use crate::server::Server;
use crate::{to_proto, views};

pub(crate) enum Outgoing {
    Event(Event),
    Closed(Url),
    Log(String),
    /// To call once all before it has been sent.
    Then(Task),
}

/// By title and document. An entry takes messages, and dropping it ends its progress.
type Work = HashMap<(&'static str, DocumentId), UnboundedSender<String>>;

const COMPILING: &str = "Compiling";
const REDUCING: &str = "Reducing";

pub(crate) async fn send_all(server: Server, mut queue: UnboundedReceiver<Outgoing>) {
    let mut work = Work::new();
    while let Some(outgoing) = queue.recv().await {
        match outgoing {
            Outgoing::Event(event) => _ = send(&server, event, &mut work).await,
            Outgoing::Closed(uri) => {
                work.remove(&(COMPILING, uri.as_str().into()));
                server
                    .client
                    .publish_diagnostics(uri, Vec::new(), None)
                    .await;
            }
            Outgoing::Log(line) => server.client.log_message(MessageType::INFO, line).await,
            Outgoing::Then(task) => task(),
        }
    }
}

/// Never waits for the client's answer. `None` if the event is about a text that the client no longer has.
async fn send(server: &Server, event: Event, work: &mut Work) -> Option<()> {
    let (client, peer) = (server.client.clone(), server.peer());
    match event {
        Event::Diagnostics { text, diagnostics } => {
            let open = server.documents.at(&text)?;
            let diagnostics = diagnostics
                .iter()
                .map(|diagnostic| to_proto::diagnostic(&open, diagnostic));
            client
                .publish_diagnostics(open.uri.clone(), diagnostics.collect(), Some(open.version))
                .await;
        }
        Event::Status {
            text,
            compiler,
            verdict,
        } => {
            let open = server.documents.at(&text)?;
            if let Some(compiler) = compiler.filter(|_| peer.has_extensions) {
                let status = Status {
                    uri: open.uri.clone(),
                    version: open.version,
                    compiler: compiler.label,
                    reason: crate::wording::for_editor(&compiler.reason),
                    busy: verdict.is_none(),
                    verdict,
                };
                client.send_notification::<Status>(status).await;
            }
            if verdict.is_some() {
                work.remove(&(COMPILING, text.document));
                if peer.has_lens_refresh {
                    tokio::spawn(async move { client.code_lens_refresh().await });
                }
            } else if peer.has_progress {
                work.entry((COMPILING, text.document.clone()))
                    .or_insert_with(|| show_progress(client, COMPILING, &text.document));
            }
        }
        Event::Reducing { document, message } => match message.filter(|_| peer.has_progress) {
            Some(message) => {
                let start = || show_progress(client, REDUCING, &document);
                _ = work
                    .entry((REDUCING, document.clone()))
                    .or_insert_with(start)
                    .send(message);
            }
            None => _ = work.remove(&(REDUCING, document)),
        },
        Event::Notice { severity, message } => {
            client.show_message(message_type(severity), message).await
        }
        Event::Question {
            severity,
            message,
            choices,
            answer,
        } => {
            let items = choices.iter().map(|&title| MessageActionItem {
                title: title.into(),
                properties: Default::default(),
            });
            tokio::spawn(async move {
                answer(
                    match client
                        .show_message_request(
                            message_type(severity),
                            message,
                            Some(items.collect()),
                        )
                        .await
                    {
                        Ok(item) => (item
                            .and_then(|item| choices.iter().find(|&&title| title == item.title)))
                        .map_or(Answer::Dismissed, |choice| Answer::Chosen(choice)),
                        Err(_) => Answer::NotAsked,
                    },
                )
            });
        }
        Event::Apply { text, edits, done } => match server.documents.at(&text) {
            Some(open) => {
                let edit = to_proto::workspace_edit(&open, &edits);
                tokio::spawn(async move {
                    done(
                        client
                            .apply_edit(edit)
                            .await
                            .is_ok_and(|response| response.applied),
                    )
                });
            }
            None => done(false),
        },
        Event::Save(id) if peer.has_extensions => {
            let uri = server.documents.by_id(&id)?.uri.clone();
            client.send_notification::<Save>(UriParams { uri }).await;
        }
        Event::Save(_) => {
            let message = "The checks were regenerated after the save. Save again to keep them.";
            client.show_message(MessageType::INFO, message).await;
        }
        Event::Outdated(tests) if peer.has_extensions => {
            let uris = tests.iter().filter_map(|id| id.parse().ok()).collect();
            client
                .send_notification::<Outdated>(UrisParams { uris })
                .await;
        }
        Event::Outdated(_) => {}
        Event::Preview(id) => {
            let (server, open) = (server.clone(), server.documents.by_id(&id)?);
            let params = ViewParams::of(&open, ViewRequest::new(ViewKind::Preview, 0, None));
            tokio::spawn(async move {
                if let Err(error) = views::show(&server, params).await {
                    client
                        .show_message(MessageType::WARNING, error.message)
                        .await;
                }
            });
        }
    }
    Some(())
}

fn message_type(severity: Severity) -> MessageType {
    match severity {
        Severity::Error => MessageType::ERROR,
        Severity::Warning => MessageType::WARNING,
        Severity::Information | Severity::Hint => MessageType::INFO,
    }
}

/// Shows work on a document, with each message that is sent to the result, until that is dropped.
fn show_progress(client: Client, title: &str, document: &DocumentId) -> UnboundedSender<String> {
    static NEXT_TOKEN: AtomicU32 = AtomicU32::new(0);

    let (running, mut messages) = unbounded_channel();
    let token = NumberOrString::String(format!(
        "wavecheck/{}",
        NEXT_TOKEN.fetch_add(1, Ordering::Relaxed)
    ));
    let begin = WorkDoneProgressBegin {
        title: title.into(),
        message: (Url::parse(document).ok())
            .and_then(|uri| uri.to_file_path().ok())
            .and_then(|path| Some(path.file_name()?.display().to_string())),
        ..Default::default()
    };
    tokio::spawn(async move {
        let create = WorkDoneProgressCreateParams {
            token: token.clone(),
        };
        let report = |progress| {
            client.send_notification::<Progress>(ProgressParams {
                token: token.clone(),
                value: ProgressParamsValue::WorkDone(progress),
            })
        };
        if client
            .send_request::<WorkDoneProgressCreate>(create)
            .await
            .is_ok()
        {
            report(WorkDoneProgress::Begin(begin)).await;
            while let Some(message) = messages.recv().await {
                let step = WorkDoneProgressReport {
                    message: Some(message),
                    ..Default::default()
                };
                report(WorkDoneProgress::Report(step)).await;
            }
            report(WorkDoneProgress::End(Default::default())).await;
        }
    });
    running
}
