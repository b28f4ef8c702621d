//! The server's state, and how a handler waits for the engine.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{self, ErrorCode};
use tower_lsp::lsp_types::{TextDocumentPositionParams, Url};
use wavecheck_engine::{Editor, Error, Result, ScratchRoot, Settings, Snapshot};

use crate::capabilities::Peer;
use crate::client::{Client, plain};
use crate::clock::TokioClock;
use crate::documents::{Documents, Open};
use crate::events::{self, Outgoing};
use crate::tokens::SentTokens;

/// VS Code ends a server that takes 2 s to shut down.
const LAST_SAVES: Duration = Duration::from_secs(1);

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Server(Arc<Shared>);

pub(crate) struct Shared {
    pub client: Client,
    pub editor: Editor,
    pub documents: Documents,
    /// All that is sent unasked goes through here, so that it keeps its order.
    pub outgoing: UnboundedSender<Outgoing>,
    pub peer: OnceLock<Peer>,
    /// The command line's settings, which the client's own override.
    pub launch: Settings,
    pub settings: Mutex<Settings>,
    /// The settings in force came as an answer to `workspace/configuration`.
    pub has_pulled: AtomicBool,
    pub folders: Mutex<Vec<Url>>,
    pub tokens: Mutex<HashMap<Url, Arc<SentTokens>>>,
    /// Holds the views shown to a client without the extensions.
    pub view_files: Mutex<Option<ScratchRoot>>,
}

impl Deref for Server {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Server {
    pub fn new(client: tower_lsp::Client, launch: Settings) -> Server {
        let (outgoing, queue) = unbounded_channel();
        let (clock, events) = (
            TokioClock(tokio::runtime::Handle::current()),
            outgoing.clone(),
        );
        let server = Server(Arc::new(Shared {
            client: Client(client),
            editor: Editor::new(launch.clone(), clock, move |event| {
                drop(events.send(Outgoing::Event(event)))
            }),
            documents: Documents::default(),
            outgoing,
            peer: OnceLock::new(),
            settings: Mutex::new(launch.clone()),
            launch,
            has_pulled: AtomicBool::new(false),
            folders: Mutex::default(),
            tokens: Mutex::default(),
            view_files: Mutex::default(),
        }));
        tokio::spawn(events::send_all(server.clone(), queue));
        server
    }

    pub fn peer(&self) -> Peer {
        self.peer.get().copied().unwrap_or_default()
    }

    /// Answers from the document's text as it is now.
    pub async fn read<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Snapshot, &Open) -> Result<T> + Send + 'static,
    ) -> jsonrpc::Result<T> {
        let open = self.open(uri)?;
        answer(|reply| {
            self.editor.read(
                &open.id.clone(),
                move |snapshot| work(snapshot, &open),
                reply,
            )
        })
        .await
    }

    /// The same for a position, which `work` gets as a byte offset.
    pub async fn read_at<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        work: impl FnOnce(&Snapshot, &Open, usize) -> Result<T> + Send + 'static,
    ) -> jsonrpc::Result<T> {
        let work = move |snapshot: &Snapshot, open: &Open| {
            work(snapshot, open, open.text.offset(at.position))
        };
        self.read(&at.text_document.uri, work).await
    }

    /// Answers from the results for that text.
    pub async fn request<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl Fn(&Snapshot, &Open) -> Result<T> + Send + 'static,
    ) -> jsonrpc::Result<T> {
        let open = self.open(uri)?;
        answer(|reply| {
            self.editor.request(
                &open.id.clone(),
                move |snapshot| work(snapshot, &open),
                reply,
            )
        })
        .await
    }

    pub fn open(&self, uri: &Url) -> jsonrpc::Result<Arc<Open>> {
        self.documents.get(uri).map_err(failure)
    }

    /// Waits until the compiler has no more to say about any save, and the client has been sent all of that.
    pub async fn finish_saves(&self) -> jsonrpc::Result<()> {
        answer(|reply| self.editor.when_saved(|| reply(Ok(())))).await?;
        self.flush().await
    }

    /// A client that has gone cannot be kept waiting, and hears nothing.
    pub async fn quit(&self, is_client_waiting: bool) {
        self.documents.close_all(&self.editor);
        self.view_files.lock().take();
        if is_client_waiting {
            let _ = tokio::time::timeout(LAST_SAVES, self.finish_saves()).await;
        }
        let editor = self.editor.clone();
        let _ = tokio::task::spawn_blocking(move || editor.quit()).await;
        if is_client_waiting {
            let _ = self.flush().await;
        }
    }

    async fn flush(&self) -> jsonrpc::Result<()> {
        answer(|reply| {
            self.outgoing
                .send(Outgoing::Then(Box::new(|| reply(Ok(())))))
        })
        .await
    }
}

/// Waits for the engine's reply. What `ask` returns is kept meanwhile, since dropping a request cancels it.
pub(crate) async fn answer<T: Send + 'static, R>(
    ask: impl FnOnce(Box<dyn FnOnce(Result<T>) + Send>) -> R,
) -> jsonrpc::Result<T> {
    let (sender, receiver) = oneshot::channel();
    let _request = ask(Box::new(|result| drop(sender.send(result))));
    receiver
        .await
        .unwrap_or(Err(Error::Outdated))
        .map_err(failure)
}

pub(crate) fn failure(error: Error) -> jsonrpc::Error {
    const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);
    match error {
        Error::Outdated => jsonrpc::Error::content_modified(),
        Error::Because(message) => jsonrpc::Error {
            code: REQUEST_FAILED,
            message: plain(message).into(),
            data: None,
        },
    }
}
