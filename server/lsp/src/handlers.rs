//! Routes each LSP message to the code that serves it.

use std::time::Duration;

use serde_json::Value;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::capabilities::{self, Peer};
use crate::document::Document;
use crate::live::TYPING_PAUSE;
use crate::server::{Server, work_in_turn};
use crate::{actions, lenses, navigate, tokens};

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let peer = *self.peer.get_or_init(|| Peer::of(&params.capabilities));
        self.configure(&params.initialization_options.unwrap_or_default())
            .await;
        Ok(InitializeResult {
            capabilities: capabilities::of_server(peer),
            server_info: Some(ServerInfo {
                name: "wavecheck".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.watch_for_rebuilds();
        self.pull_settings().await;
    }

    async fn shutdown(&self) -> Result<()> {
        self.state.lock().documents.clear();
        self.remove_view_files();
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if !self.configure(&params.settings).await {
            self.pull_settings().await;
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let document = Document::open(
            params.text_document,
            self.peer().encoding,
            &self.workspace(),
        );
        let revision = document.current.clone();
        self.state
            .lock()
            .documents
            .insert(revision.uri.clone(), document);
        self.introduce_compiler(&revision);
        self.start_analysis(revision, Duration::ZERO);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let _ = self.document(&params.text_document.uri, |document| {
            let is_typing = document.changed_at.elapsed() < TYPING_PAUSE;
            document.change(params.text_document.version, &params.content_changes);
            self.start_analysis(
                document.current.clone(),
                if is_typing {
                    TYPING_PAUSE
                } else {
                    Duration::ZERO
                },
            );
        });
    }

    async fn will_save_wait_until(
        &self,
        params: WillSaveTextDocumentParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        if params.reason != TextDocumentSaveReason::MANUAL {
            return Ok(Some(Vec::new()));
        }
        // An error here would count against the server, and could hold up the save.
        Ok(Some(
            self.before_save(&params.text_document.uri)
                .await
                .unwrap_or_default(),
        ))
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.after_save(&params.text_document.uri);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        self.state.lock().documents.remove(&uri);
        let _in_order = self.publishing.lock().await;
        self.client.publish_diagnostics(uri, Vec::new(), None).await;
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        Ok(Some(self.format(&params.text_document.uri).await?))
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (range, only) = (params.range, params.context.only);
        let linting = self.linting(&params.text_document.uri);
        let offers_views = only.is_none() && !self.peer().has_extensions;
        let revision = self.revision(&params.text_document.uri)?;
        let actions = work_in_turn(&revision, move |revision| {
            let mut actions = actions::code_actions(revision, &linting, range, only.as_deref())?;
            if offers_views {
                actions.extend(lenses::view_actions(revision, range.start));
            }
            Ok(Some(actions))
        });
        Ok(actions.await?)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.execute(params).await.map(|()| None)
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        Ok(self.hover_at(params.text_document_position_params).await?)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        Ok(Some(self.lenses(&params.text_document.uri).await?))
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, navigate::definition)
            .await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_definitions = params.context.include_declaration;
        self.at(params.text_document_position, move |revision, offset| {
            navigate::references(revision, offset, with_definitions)
        })
        .await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(params.text_document_position_params, navigate::highlights)
            .await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.at(params, navigate::prepare_rename).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.at(params.text_document_position, move |revision, offset| {
            navigate::rename(revision, offset, &params.new_name)
        })
        .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let memo = self.memo.clone();
        self.at(params.text_document_position, move |revision, offset| {
            navigate::completions(revision, offset, &memo)
        })
        .await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        self.answer(&params.text_document.uri, |revision| {
            Ok(Some(navigate::symbols(revision).into()))
        })
        .await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.answer(&params.text_document.uri, |revision| {
            Ok(Some(navigate::folds(revision)))
        })
        .await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        Ok(match self.tokens(&params.text_document.uri, None).await? {
            SemanticTokensFullDeltaResult::Tokens(tokens) => Some(tokens.into()),
            _ => None,
        })
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        self.tokens(&params.text_document.uri, Some(params.previous_result_id))
            .await
            .map(Some)
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.answer(&params.text_document.uri, move |revision| {
            let (_, data) = tokens::encode(revision, revision.text.span(params.range), 0);
            Ok(Some(
                SemanticTokens {
                    result_id: None,
                    data,
                }
                .into(),
            ))
        })
        .await
    }
}
