//! The way to the client, which guards what tower-lsp's own does not.

use std::fmt::Display;
use std::ops::Deref;

use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{
    ApplyWorkspaceEditResponse, MessageActionItem, MessageType, ShowDocumentParams, WorkspaceEdit,
};

use crate::wording::for_editor;

/// Its methods take the place of those of the same name in [`tower_lsp::Client`].
#[derive(Clone)]
pub(crate) struct Client(pub tower_lsp::Client);

impl Deref for Client {
    type Target = tower_lsp::Client;

    fn deref(&self) -> &tower_lsp::Client {
        &self.0
    }
}

impl Client {
    pub async fn show_message(&self, kind: MessageType, message: impl Display) {
        self.0.show_message(kind, plain(message)).await;
    }

    pub async fn show_message_request(
        &self,
        kind: MessageType,
        message: impl Display,
        actions: Option<Vec<MessageActionItem>>,
    ) -> Result<Option<MessageActionItem>> {
        let (client, message) = (self.0.clone(), plain(message));
        to_the_end(async move { client.show_message_request(kind, message, actions).await }).await
    }

    pub async fn apply_edit(&self, edit: WorkspaceEdit) -> Result<ApplyWorkspaceEditResponse> {
        let client = self.0.clone();
        to_the_end(async move { client.apply_edit(edit).await }).await
    }

    pub async fn show_document(&self, params: ShowDocumentParams) -> Result<bool> {
        let client = self.0.clone();
        to_the_end(async move { client.show_document(params).await }).await
    }
}

/// tower-lsp panics at an answer for which nobody waits, as when the handler that asked has been cancelled.
async fn to_the_end<T: Send + 'static>(
    request: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(request)
        .await
        .map_err(|_| Error::internal_error())?
}

/// A message for a notification. It may quote a test, and VS Code makes a link of `[text](command:...)`.
pub(crate) fn plain(message: impl Display) -> String {
    wavecheck_engine::printable(for_editor(&message.to_string()).as_bytes()).replace("](", "] (")
}
