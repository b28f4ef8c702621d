//! Navigation and completion, in LSP's types.

use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::*;
use wavecheck_engine::{self as engine, CompletionKind, DocumentSymbolKind, FoldKind, Snapshot};

use crate::documents::Open;
use crate::extensions::{LineRange, UriParams};
use crate::server::Server;
use crate::to_proto;

type Answer<T> = engine::Result<Option<T>>;

pub(crate) fn definition(
    snapshot: &Snapshot,
    open: &Open,
    offset: usize,
) -> Answer<GotoDefinitionResponse> {
    let spans = snapshot.definition(offset).into_iter();
    Ok(Some(
        Vec::from_iter(spans.map(|span| to_proto::location(open, &span))).into(),
    ))
}

pub(crate) fn highlights(
    snapshot: &Snapshot,
    open: &Open,
    offset: usize,
) -> Answer<Vec<DocumentHighlight>> {
    // Editors ask whenever the cursor rests, and a prefix of a large test stands on tens of thousands of lines.
    const MOST_ON_EACH_SIDE: usize = 500;

    let occurrences = snapshot.references(offset);
    let here = occurrences.partition_point(|occurrence| occurrence.range.end < offset);
    let near = occurrences
        .iter()
        .skip(here.saturating_sub(MOST_ON_EACH_SIDE))
        .take(2 * MOST_ON_EACH_SIDE);
    let highlights = near.map(|occurrence| DocumentHighlight {
        range: open.text.range(&occurrence.range),
        kind: Some(if occurrence.is_definition {
            DocumentHighlightKind::WRITE
        } else {
            DocumentHighlightKind::READ
        }),
    });
    Ok(Some(highlights.collect()))
}

pub(crate) fn completions(
    snapshot: &Snapshot,
    open: &Open,
    offset: usize,
) -> Answer<CompletionResponse> {
    let completions = snapshot.completions(offset);
    let range = open.text.range(&completions.range);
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

pub(crate) fn symbols(snapshot: &Snapshot, open: &Open) -> Answer<DocumentSymbolResponse> {
    let symbols = snapshot.symbols().into_iter();
    let nested = Vec::from_iter(symbols.map(|found| symbol(open, found)));
    Ok(Some(match open.peer.has_nested_symbols {
        true => nested.into(),
        false => flatten(open, nested, None).into(),
    }))
}

fn flatten(
    open: &Open,
    nested: Vec<DocumentSymbol>,
    parent: Option<&str>,
) -> Vec<SymbolInformation> {
    let with_children = nested.into_iter().flat_map(|symbol| {
        let children = flatten(
            open,
            symbol.children.unwrap_or_default(),
            Some(&symbol.name),
        );
        #[expect(deprecated, reason = "lsp-types offers no way to leave the field out")]
        let flat = SymbolInformation {
            name: symbol.name,
            kind: symbol.kind,
            tags: None,
            deprecated: None,
            location: Location::new(open.uri.clone(), symbol.range),
            container_name: parent.map(String::from),
        };
        std::iter::once(flat).chain(children)
    });
    with_children.collect()
}

fn symbol(open: &Open, found: engine::DocumentSymbol) -> DocumentSymbol {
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
        range: open.text.range(&found.range),
        selection_range: open.text.range(&found.name_range),
        children: Some(
            found
                .children
                .into_iter()
                .map(|child| symbol(open, child))
                .collect(),
        ),
    }
}

pub(crate) fn folds(snapshot: &Snapshot, open: &Open) -> engine::Result<Vec<FoldingRange>> {
    let folds = snapshot.folds().into_iter().map(|fold| FoldingRange {
        start_line: open.text.line(fold.range.start),
        end_line: open.text.line(fold.range.end),
        kind: match fold.kind {
            FoldKind::Checks => Some(FoldingRangeKind::Region),
            FoldKind::Comment => Some(FoldingRangeKind::Comment),
            FoldKind::Code => None,
        },
        ..Default::default()
    });
    Ok(folds.collect())
}

pub(crate) async fn check_ranges(
    server: &Server,
    params: UriParams,
) -> jsonrpc::Result<Vec<LineRange>> {
    let folds = server.read(&params.uri, folds).await?.into_iter();
    let checks = folds.filter(|fold| fold.kind == Some(FoldingRangeKind::Region));
    let ranges = checks.map(|fold| LineRange {
        start_line: fold.start_line,
        end_line: fold.end_line,
    });
    Ok(ranges.collect())
}
