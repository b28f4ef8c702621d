//! The client's documents, as far as converting positions needs them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};
use wavecheck_engine::{DocumentId, Editor, Error, Result, TextId};

use crate::capabilities::Peer;
use crate::text::Text;

/// One version of an open document.
pub(crate) struct Open {
    pub uri: Url,
    pub version: i32,
    pub text: Text,
    pub id: TextId,
    pub peer: Peer,
}

#[derive(Default)]
pub(crate) struct Documents(Mutex<HashMap<DocumentId, Arc<Open>>>);

impl Documents {
    pub fn get(&self, uri: &Url) -> Result<Arc<Open>> {
        self.by_id(uri.as_str())
            .ok_or_else(|| Error::Because(format!("{uri} is not open")))
    }

    pub fn by_id(&self, id: &str) -> Option<Arc<Open>> {
        self.0.lock().get(id).cloned()
    }

    /// The document, if it still has this text.
    pub fn at(&self, id: &TextId) -> Option<Arc<Open>> {
        self.by_id(&id.document).filter(|open| open.id == *id)
    }

    pub fn open(&self, editor: &Editor, item: TextDocumentItem, peer: Peer) {
        let (path, text) = (
            path_of(&item.uri, &item.language_id),
            Text::new(&item.text, peer.encoding),
        );
        self.put(Open {
            id: editor.open(&item.uri.as_str().into(), path, item.text.into()),
            uri: item.uri,
            version: item.version,
            text,
            peer,
        });
    }

    pub fn change(&self, editor: &Editor, params: DidChangeTextDocumentParams) {
        let Some(old) = self.0.lock().remove(params.text_document.uri.as_str()) else {
            return;
        };
        let mut text = old.text.clone();
        let changed = editor.change(&old.id.document, || {
            params
                .content_changes
                .iter()
                .for_each(|change| text.apply(change));
            text.to_bytes()
        });
        if let Ok(id) = changed {
            self.put(Open {
                uri: params.text_document.uri,
                version: params.text_document.version,
                text,
                id,
                peer: old.peer,
            });
        }
    }

    pub fn close(&self, editor: &Editor, uri: &Url) {
        self.0.lock().remove(uri.as_str());
        editor.close(&uri.as_str().into());
    }

    pub fn close_all(&self, editor: &Editor) {
        let all = std::mem::take(&mut *self.0.lock());
        all.keys().for_each(|id| editor.close(id));
    }

    fn put(&self, open: Open) {
        self.0
            .lock()
            .insert(open.id.document.clone(), Arc::new(open));
    }
}

pub(crate) fn file_of(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

/// What `%s` stands for. `llc` tells MIR from IR by the extension, so a buffer without a file gets a name with one.
fn path_of(uri: &Url, language_id: &str) -> PathBuf {
    let is_mir = language_id.contains("mir") || uri.path().ends_with(".mir");
    let untitled = if is_mir {
        "/untitled.mir"
    } else {
        "/untitled.ll"
    };
    file_of(uri)
        .filter(|path| path.extension().is_some())
        .unwrap_or(untitled.into())
}
