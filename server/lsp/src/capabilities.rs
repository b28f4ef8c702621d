//! What the client and the server can each do.

use tower_lsp::lsp_types::*;

use crate::text::Encoding;
use crate::{commands, tokens};

/// The client's side.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peer {
    pub encoding: Encoding,
    /// It handles the notifications of docs/protocol.md.
    pub has_extensions: bool,
    pub has_configuration: bool,
    pub has_progress: bool,
    pub has_lens_refresh: bool,
    pub has_versioned_edits: bool,
    pub has_nested_symbols: bool,
    pub has_markdown: bool,
}

impl Peer {
    pub fn of(client: &ClientCapabilities) -> Peer {
        let encodings = client
            .general
            .as_ref()
            .and_then(|general| general.position_encodings.as_ref());
        let has_utf8 =
            encodings.is_some_and(|encodings| encodings.contains(&PositionEncodingKind::UTF8));
        let workspace = client.workspace.as_ref();
        let document = client.text_document.as_ref();
        Peer {
            has_versioned_edits: workspace
                .and_then(|it| it.workspace_edit.as_ref()?.document_changes)
                == Some(true),
            has_nested_symbols: document.and_then(|it| {
                it.document_symbol
                    .as_ref()?
                    .hierarchical_document_symbol_support
            }) == Some(true),
            has_markdown: document
                .and_then(|it| it.hover.as_ref()?.content_format.as_ref())
                .is_some_and(|formats| formats.contains(&MarkupKind::Markdown)),
            encoding: if has_utf8 {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            has_extensions: client
                .experimental
                .as_ref()
                .is_some_and(|features| features["wavecheck"] == true),
            has_configuration: workspace.and_then(|workspace| workspace.configuration)
                == Some(true),
            has_progress: client
                .window
                .as_ref()
                .and_then(|window| window.work_done_progress)
                == Some(true),
            has_lens_refresh: workspace
                .and_then(|workspace| workspace.code_lens.as_ref()?.refresh_support)
                == Some(true),
        }
    }
}

pub(crate) fn of_server(peer: Peer) -> ServerCapabilities {
    ServerCapabilities {
        position_encoding: Some(match peer.encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }),
        text_document_sync: Some(TextDocumentSyncCapability::Options(
            TextDocumentSyncOptions {
                open_close: Some(true),
                change: Some(TextDocumentSyncKind::INCREMENTAL),
                will_save: None,
                will_save_wait_until: Some(true),
                save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            },
        )),
        hover_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions {
            resolve_provider: None,
        }),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(
                wavecheck_engine::TRIGGER_CHARACTERS
                    .iter()
                    .map(ToString::to_string)
                    .collect(),
            ),
            ..Default::default()
        }),
        semantic_tokens_provider: Some(
            SemanticTokensOptions {
                legend: tokens::legend(),
                range: Some(true),
                full: Some(SemanticTokensFullOptions::Delta { delta: Some(true) }),
                ..Default::default()
            }
            .into(),
        ),
        code_action_provider: Some(
            CodeActionOptions {
                code_action_kinds: Some(commands::ACTION_KINDS.map(|(_, kind)| kind).into()),
                ..Default::default()
            }
            .into(),
        ),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: commands::all().map(String::from).collect(),
            ..Default::default()
        }),
        ..Default::default()
    }
}
