//! The server's state, and how a request gets its snapshot and its thread.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use tower_lsp::jsonrpc::{Error, ErrorCode};
use tower_lsp::lsp_types::{TextDocumentPositionParams, Url};
use wavecheck_check::Workspace;
use wavecheck_runner::{Priority, Ticket};

use crate::capabilities::Peer;
use crate::client::{Client, plain};
use crate::document::Document;
use crate::revision::{Revision, Unavailable};
use crate::settings::Settings;

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Server(Arc<Shared>);

pub(crate) struct Shared {
    pub client: Client,
    pub launch: wavecheck_check::Settings,
    pub peer: OnceLock<Peer>,
    pub state: Mutex<State>,
    /// Held while results are sent, so that those of an old revision never follow those of a newer one.
    pub publishing: tokio::sync::Mutex<()>,
    pub memo: Arc<wavecheck_insight::Memo>,
    /// Turns at running the probes of a hover.
    pub probing: Arc<tokio::sync::Semaphore>,
    /// Holds the views shown to a client without the extensions.
    pub view_files: Mutex<Option<wavecheck_runner::ScratchRoot>>,
}

pub(crate) struct State {
    pub settings: Settings,
    pub workspace: Arc<Workspace>,
    pub documents: HashMap<Url, Document>,
    /// The builds that the user has been asked about.
    pub asked: HashSet<PathBuf>,
    /// The notices that the user has seen.
    pub told: HashSet<String>,
}

impl Deref for Server {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Server {
    pub fn new(client: tower_lsp::Client, launch: wavecheck_check::Settings) -> Server {
        let state = State {
            settings: Settings::default(),
            workspace: Arc::new(Workspace::for_editor(launch.clone())),
            documents: HashMap::new(),
            asked: HashSet::new(),
            told: HashSet::new(),
        };
        Server(Arc::new(Shared {
            client: Client(client),
            launch,
            peer: OnceLock::new(),
            state: Mutex::new(state),
            publishing: Default::default(),
            memo: Default::default(),
            probing: Arc::new(tokio::sync::Semaphore::new(crate::hover::PROBES_AT_ONCE)),
            view_files: Default::default(),
        }))
    }

    pub fn peer(&self) -> Peer {
        self.peer.get().copied().unwrap_or_default()
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.state.lock().workspace.clone()
    }

    pub fn document<T>(
        &self,
        uri: &Url,
        use_it: impl FnOnce(&mut Document) -> T,
    ) -> Result<T, Unavailable> {
        let result = self.state.lock().documents.get_mut(uri).map(use_it);
        result.ok_or_else(|| Unavailable::because(format!("{uri} is not open")))
    }

    pub fn revision(&self, uri: &Url) -> Result<Arc<Revision>, Unavailable> {
        self.document(uri, |document| document.current.clone())
    }

    pub fn is_current(&self, revision: &Arc<Revision>) -> bool {
        self.revision(&revision.uri)
            .is_ok_and(|current| Arc::ptr_eq(&current, revision))
    }

    /// For work that waits, and must not keep a revision alive meanwhile.
    pub fn still_current(&self, revision: &Weak<Revision>) -> Option<Arc<Revision>> {
        revision
            .upgrade()
            .filter(|revision| self.is_current(revision))
    }

    /// Answers a request from the document as it is now.
    pub async fn answer<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Revision) -> Result<T, Unavailable> + Send + 'static,
    ) -> Result<T, Error> {
        Ok(work_on(&self.revision(uri)?, work).await?)
    }

    /// Answers a request about a position, which `work` gets as a byte offset.
    pub async fn at<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        work: impl FnOnce(&Revision, usize) -> Result<T, Unavailable> + Send + 'static,
    ) -> Result<T, Error> {
        self.answer(&at.text_document.uri, move |revision| {
            work(revision, revision.text.offset(at.position))
        })
        .await
    }
}

/// Runs `work` off the main thread.
pub(crate) async fn work_on<T: Send + 'static>(
    revision: &Arc<Revision>,
    work: impl FnOnce(&Revision) -> Result<T, Unavailable> + Send + 'static,
) -> Result<T, Unavailable> {
    let revision = revision.clone();
    blocking(move || work(&revision)).await
}

/// Like [`work_on`], for work that needs the revision's analysis. However many ask while a slow compile is under way,
/// only one of them takes a thread.
pub(crate) async fn work_in_turn<T: Send + 'static>(
    revision: &Arc<Revision>,
    work: impl FnOnce(&Revision) -> Result<T, Unavailable> + Send + 'static,
) -> Result<T, Unavailable> {
    let turn = revision.turn.clone().lock_owned().await;
    work_on(revision, move |revision| {
        let _ = revision.analysis();
        drop(turn);
        work(revision)
    })
    .await
}

/// Runs `work` off the main thread, with a child of `parent` that is cancelled when the request is.
pub(crate) async fn cancellable<T: Send + 'static>(
    parent: &Ticket,
    work: impl FnOnce(&Ticket) -> Result<T, Unavailable> + Send + 'static,
) -> Result<T, Unavailable> {
    struct CancelOnDrop(Ticket);
    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }
    let ticket = parent.child(Priority::Foreground);
    let _guard = CancelOnDrop(ticket.clone());
    blocking(move || work(&ticket)).await
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Unavailable> + Send + 'static,
) -> Result<T, Unavailable> {
    let bug = |panic| {
        Unavailable::because(format!(
            "wavecheck met a bug of its own ({panic}); please report it with this test"
        ))
    };
    tokio::task::spawn_blocking(work).await.map_err(bug)?
}

impl From<Unavailable> for Error {
    fn from(unavailable: Unavailable) -> Error {
        const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);
        match unavailable {
            Unavailable::Outdated => Error::content_modified(),
            Unavailable::Because(message) => Error {
                code: REQUEST_FAILED,
                message: plain(message).into(),
                data: None,
            },
        }
    }
}
