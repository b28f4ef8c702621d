//! The document's symbols, for an outline or breadcrumbs.

use std::ops::Range;

use wavecheck_testfile::{Item, ItemKind, TestFile};

use crate::lossy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DocumentSymbolKind {
    Function,
    Declaration,
    Global,
    Type,
    AttributeGroup,
    Metadata,
    Block,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocumentSymbol {
    /// Never blank. IR names have their sigil, which tells a function's IR from its machine function.
    pub name: String,
    pub kind: DocumentSymbolKind,
    pub range: Range<usize>,
    /// Inside `range`.
    pub name_range: Range<usize>,
    pub children: Vec<DocumentSymbol>,
}

/// The named items, with the labelled blocks of each function. Numbered metadata is left out: there may be thousands.
pub fn document_symbols(file: &TestFile) -> Vec<DocumentSymbol> {
    file.items()
        .iter()
        .filter_map(|item| symbol(file.text(), item))
        .collect()
}

fn symbol(text: &[u8], item: &Item) -> Option<DocumentSymbol> {
    let name_range = item.name_range();
    let name = &text[name_range.clone()];
    let first = name.trim_ascii().first()?;
    let (kind, sigil) = match item.kind() {
        ItemKind::Function => (DocumentSymbolKind::Function, "@"),
        ItemKind::MachineFunction => (DocumentSymbolKind::Function, ""),
        ItemKind::Declaration => (DocumentSymbolKind::Declaration, "@"),
        ItemKind::Global => (DocumentSymbolKind::Global, "@"),
        ItemKind::Type => (DocumentSymbolKind::Type, "%"),
        ItemKind::AttributeGroup => (DocumentSymbolKind::AttributeGroup, "#"),
        ItemKind::Metadata if !first.is_ascii_digit() => (DocumentSymbolKind::Metadata, "!"),
        _ => return None,
    };
    let blocks = item.blocks().into_iter().filter_map(|block| {
        let name_range = block.label.filter(|label| !label.is_empty())?;
        let name = lossy(&text[name_range.clone()]);
        Some(DocumentSymbol {
            name,
            kind: DocumentSymbolKind::Block,
            range: block.range,
            name_range,
            children: Vec::new(),
        })
    });
    Some(DocumentSymbol {
        name: format!("{sigil}{}", lossy(name)),
        kind,
        range: extent(item),
        name_range,
        children: blocks.collect(),
    })
}

/// The item's range without its last line ending.
pub(crate) fn extent(item: &Item) -> Range<usize> {
    let start = item.range().start;
    start..start + item.text().trim_ascii_end().len()
}
