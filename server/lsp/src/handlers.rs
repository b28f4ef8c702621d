//! Routes each LSP message to the code that serves it.

use serde_json::Value;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use wavecheck_engine::Edit;

use crate::capabilities::{self, Peer};
use crate::documents::{Open, file_of};
use crate::events::Outgoing;
use crate::server::{Server, answer};
use crate::{commands, navigate, settings, to_proto, tokens, wording};

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let peer = *self.peer.get_or_init(|| Peer::of(&params.capabilities));
        let features = params.capabilities.experimental.unwrap_or_default();
        if let Some(action) = features["wavecheckChooseCompiler"].as_str() {
            wording::CHOOSE_COMPILER.get_or_init(|| action.to_owned());
        }
        let log = self.outgoing.clone();
        wavecheck_engine::start_log(peer.has_extensions, move |line| {
            drop(log.send(Outgoing::Log(line.to_owned())))
        });
        let folders = params
            .workspace_folders
            .unwrap_or_default()
            .into_iter()
            .map(|folder| folder.uri);
        change_folders(self, folders.chain(params.root_uri), &[]);
        settings::adopt(self, &params.initialization_options.unwrap_or_default()).await;
        Ok(InitializeResult {
            capabilities: capabilities::of_server(peer),
            server_info: Some(ServerInfo {
                name: "wavecheck".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.editor.start();
        self.editor.report_finished_saves();
        settings::refresh(self, None).await;
    }

    async fn shutdown(&self) -> Result<()> {
        self.quit(true).await;
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        settings::refresh(self, Some(&params.settings)).await;
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        change_folders(
            self,
            params.event.added.into_iter().map(|folder| folder.uri),
            &params.event.removed,
        );
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.documents
            .open(&self.editor, params.text_document, self.peer());
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.documents.change(&self.editor, params);
    }

    async fn will_save_wait_until(
        &self,
        params: WillSaveTextDocumentParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        let mut edits = Vec::new();
        match self.open(&params.text_document.uri) {
            Ok(open) if params.reason == TextDocumentSaveReason::MANUAL => {
                let found =
                    answer(|reply| self.editor.before_save(&open.id, |edits| reply(Ok(edits))))
                        .await?;
                edits = unversioned_edits(self, &open, &found).unwrap_or_default();
            }
            Ok(open) => self.editor.before_automatic_save(&open.id.document),
            Err(_) => {}
        }
        Ok(Some(edits))
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.editor
            .after_save(&params.text_document.uri.as_str().into());
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        self.documents.close(&self.editor, &uri);
        self.tokens.lock().remove(&uri);
        let _ = self.outgoing.send(Outgoing::Closed(uri));
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        let open = self.open(&params.text_document.uri)?;
        let edits = answer(|reply| self.editor.format(&open.id, reply)).await?;
        unversioned_edits(self, &open, &edits).map(Some)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        commands::code_actions(self, params).await.map(Some)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(self, params).await.map(|()| None)
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let at = params.text_document_position_params;
        let open = self.open(&at.text_document.uri)?;
        let hover = answer(|reply| {
            self.editor
                .hover(&open.id, open.text.offset(at.position), reply)
        })
        .await?;
        Ok(hover.map(|hover| Hover {
            contents: HoverContents::Markup(match open.peer.has_markdown {
                true => MarkupContent {
                    kind: MarkupKind::Markdown,
                    value: hover.markdown,
                },
                false => MarkupContent {
                    kind: MarkupKind::PlainText,
                    value: wording::without_markdown(&hover.markdown),
                },
            }),
            range: Some(open.text.range(&hover.range)),
        }))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let lenses = self.request(&params.text_document.uri, |snapshot, open| {
            Ok(snapshot
                .lenses()?
                .into_iter()
                .map(|lens| commands::code_lens(open, lens))
                .collect())
        });
        lenses.await.map(Some)
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.read_at(params.text_document_position_params, navigate::definition)
            .await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_definitions = params.context.include_declaration;
        let locations = self.read_at(
            params.text_document_position,
            move |snapshot, open, offset| {
                let all = snapshot.references(offset).into_iter();
                let wanted = all.filter(|occurrence| with_definitions || !occurrence.is_definition);
                Ok(wanted
                    .map(|occurrence| to_proto::location(open, &occurrence.range))
                    .collect())
            },
        );
        locations.await.map(Some)
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.read_at(params.text_document_position_params, navigate::highlights)
            .await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        let span = self.read_at(params, |snapshot, open, offset| {
            Ok(snapshot
                .prepare_rename(offset)?
                .map(|span| open.text.range(&span)))
        });
        Ok(span.await?.map(PrepareRenameResponse::Range))
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let (at, name) = (params.text_document_position, params.new_name);
        let edit = self.request(&at.text_document.uri, move |snapshot, open| {
            let edits = snapshot.rename(open.text.offset(at.position), &name)?;
            Ok(edits.map(|edits| to_proto::workspace_edit(open, &edits)))
        });
        edit.await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.read_at(params.text_document_position, navigate::completions)
            .await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        self.read(&params.text_document.uri, navigate::symbols)
            .await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.read(&params.text_document.uri, navigate::folds)
            .await
            .map(Some)
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        Ok(
            match tokens::all(self, &params.text_document.uri, None).await? {
                SemanticTokensFullDeltaResult::Tokens(tokens) => Some(tokens.into()),
                _ => None,
            },
        )
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        tokens::all(
            self,
            &params.text_document.uri,
            Some(params.previous_result_id),
        )
        .await
        .map(Some)
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let data = self.read(&params.text_document.uri, move |snapshot, open| {
            Ok(tokens::encode(snapshot, open, open.text.span(params.range), 0).1)
        });
        let (result_id, data) = (None, data.await?);
        Ok(Some(SemanticTokens { result_id, data }.into()))
    }
}

/// These carry no version, so they must not reach a client that has typed since.
fn unversioned_edits(server: &Server, open: &Open, edits: &[Edit]) -> Result<Vec<TextEdit>> {
    server
        .documents
        .at(&open.id)
        .ok_or_else(Error::content_modified)?;
    Ok(to_proto::text_edits(open, edits))
}

fn change_folders(server: &Server, added: impl Iterator<Item = Url>, removed: &[WorkspaceFolder]) {
    let mut folders = server.folders.lock();
    folders.retain(|uri| removed.iter().all(|folder| folder.uri != *uri));
    folders.extend(added);
    server
        .editor
        .set_folders(folders.iter().filter_map(file_of).collect());
}
