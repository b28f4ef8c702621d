//! Navigation, renaming and completion, in LSP's types.

use std::cell::LazyCell;

use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::*;
use wavecheck_insight::Memo;
use wavecheck_navigation::{
    self as navigation, CompletionKind, DocumentSymbolKind, FoldKind, Vocabulary,
};
use wavecheck_runner::{Priority, Ticket};

use crate::extensions::{LineRange, UriParams};
use crate::revision::{Revision, Unavailable};
use crate::server::Server;
use crate::to_proto;

type Answer<T> = Result<Option<T>, Unavailable>;

pub(crate) fn definition(revision: &Revision, offset: usize) -> Answer<GotoDefinitionResponse> {
    let spans = navigation::definition(&revision.file, offset);
    Ok(Some(GotoDefinitionResponse::Array(
        spans
            .iter()
            .map(|span| to_proto::location(revision, span))
            .collect(),
    )))
}

pub(crate) fn references(
    revision: &Revision,
    offset: usize,
    with_definitions: bool,
) -> Answer<Vec<Location>> {
    let occurrences = navigation::references(&revision.file, offset).into_iter();
    let wanted = occurrences.filter(|occurrence| with_definitions || !occurrence.is_definition);
    Ok(Some(
        wanted
            .map(|occurrence| to_proto::location(revision, &occurrence.range))
            .collect(),
    ))
}

pub(crate) fn highlights(revision: &Revision, offset: usize) -> Answer<Vec<DocumentHighlight>> {
    // Editors ask whenever the cursor rests, and a prefix of a large test stands on tens of thousands of lines.
    const MOST_ON_EACH_SIDE: usize = 500;

    let occurrences = navigation::references(&revision.file, offset);
    let here = occurrences.partition_point(|occurrence| occurrence.range.end < offset);
    let near = occurrences
        .iter()
        .skip(here.saturating_sub(MOST_ON_EACH_SIDE))
        .take(2 * MOST_ON_EACH_SIDE);
    let highlights = near.map(|occurrence| DocumentHighlight {
        range: revision.text.range(&occurrence.range),
        kind: Some(if occurrence.is_definition {
            DocumentHighlightKind::WRITE
        } else {
            DocumentHighlightKind::READ
        }),
    });
    Ok(Some(highlights.collect()))
}

pub(crate) fn prepare_rename(revision: &Revision, offset: usize) -> Answer<PrepareRenameResponse> {
    match navigation::prepare_rename(&revision.file, offset) {
        Ok(span) => Ok(Some(PrepareRenameResponse::Range(
            revision.text.range(&span),
        ))),
        Err(navigation::RenameError::NoName) => Ok(None),
        Err(error) => Err(Unavailable::because(error)),
    }
}

pub(crate) fn rename(revision: &Revision, offset: usize, name: &str) -> Answer<WorkspaceEdit> {
    match navigation::rename(&revision.file, offset, name) {
        Ok(edits) => Ok(Some(to_proto::workspace_edit(revision, &edits))),
        Err(navigation::RenameError::NoName) => Ok(None),
        Err(error) => Err(Unavailable::because(error)),
    }
}

pub(crate) fn completions(
    revision: &Revision,
    offset: usize,
    memo: &Memo,
) -> Answer<CompletionResponse> {
    let vocabulary = LazyCell::new(|| {
        // The next keystroke must not cancel it, or it would never be there for someone who is typing.
        let ticket = Ticket::new(Priority::Foreground);
        let known = revision
            .test
            .as_ref()
            .ok()
            .and_then(|test| memo.vocabulary(test.runner(), &ticket).ok());
        Vocabulary::clone(&known.unwrap_or_default())
    });
    let completions = navigation::completions(&revision.file, offset, vocabulary);
    let range = revision.text.range(&completions.range);
    let items = completions.items.into_iter().map(|item| CompletionItem {
        kind: Some(match item.kind {
            CompletionKind::Prefix | CompletionKind::Directive => CompletionItemKind::KEYWORD,
            CompletionKind::Variable | CompletionKind::Value => CompletionItemKind::VARIABLE,
            CompletionKind::Block | CompletionKind::Group => CompletionItemKind::REFERENCE,
            CompletionKind::Function => CompletionItemKind::FUNCTION,
            CompletionKind::Global => CompletionItemKind::CONSTANT,
            CompletionKind::Type => CompletionItemKind::STRUCT,
            _ => CompletionItemKind::ENUM_MEMBER,
        }),
        text_edit: Some(TextEdit::new(range, item.label.clone()).into()),
        label: item.label,
        detail: item.detail,
        ..Default::default()
    });
    Ok(Some(CompletionResponse::Array(items.collect())))
}

pub(crate) fn symbols(revision: &Revision) -> Vec<DocumentSymbol> {
    navigation::document_symbols(&revision.file)
        .into_iter()
        .map(|child| symbol(revision, child))
        .collect()
}

fn symbol(revision: &Revision, found: navigation::DocumentSymbol) -> DocumentSymbol {
    #[expect(deprecated, reason = "lsp-types offers no way to leave the field out")]
    DocumentSymbol {
        name: found.name,
        detail: None,
        kind: match found.kind {
            DocumentSymbolKind::Function => SymbolKind::FUNCTION,
            DocumentSymbolKind::Declaration => SymbolKind::INTERFACE,
            DocumentSymbolKind::Global => SymbolKind::VARIABLE,
            DocumentSymbolKind::Type => SymbolKind::STRUCT,
            DocumentSymbolKind::AttributeGroup | DocumentSymbolKind::Metadata => {
                SymbolKind::PROPERTY
            }
            DocumentSymbolKind::Block => SymbolKind::KEY,
        },
        tags: None,
        deprecated: None,
        range: revision.text.range(&found.range),
        selection_range: revision.text.range(&found.name_range),
        children: Some(
            found
                .children
                .into_iter()
                .map(|child| symbol(revision, child))
                .collect(),
        ),
    }
}

pub(crate) fn folds(revision: &Revision) -> Vec<FoldingRange> {
    let folds = navigation::folds(&revision.file)
        .into_iter()
        .map(|fold| FoldingRange {
            start_line: revision.text.line(fold.range.start),
            end_line: revision.text.line(fold.range.end),
            kind: match fold.kind {
                FoldKind::Checks => Some(FoldingRangeKind::Region),
                FoldKind::Comment => Some(FoldingRangeKind::Comment),
                FoldKind::Code => None,
            },
            ..Default::default()
        });
    folds.collect()
}

impl Server {
    pub async fn check_ranges(&self, params: UriParams) -> jsonrpc::Result<Vec<LineRange>> {
        self.answer(&params.uri, |revision| {
            let checks = folds(revision)
                .into_iter()
                .filter(|fold| fold.kind == Some(FoldingRangeKind::Region));
            Ok(checks
                .map(|fold| LineRange {
                    start_line: fold.start_line,
                    end_line: fold.end_line,
                })
                .collect())
        })
        .await
    }
}
