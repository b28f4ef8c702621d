//! Completion in IR and MIR, after a sigil.

use wavecheck_testfile::{Item, ItemKind, SymbolKind, TestFile, is_name_byte};

use super::{Completion, CompletionKind, Found, LazyVocabulary, word_start};
use crate::name::named;
use crate::occurrence::touches;

pub(super) fn complete(file: &TestFile, offset: usize, vocabulary: &LazyVocabulary) -> Found {
    let (text, item) = (file.text(), file.item_at(offset)?);
    let start = word_start(text, offset, |byte| is_name_byte(byte) && byte != b'$');
    let sigil = start.checked_sub(1)?;
    let items = match text[sigil] {
        b'%' if item.is_ir() => {
            let mut items = locals(text, item, item, offset);
            if text[..sigil].trim_ascii_end().ends_with(b"label") {
                items.retain(|item| item.kind == CompletionKind::Block);
            } else {
                items.extend(entities(file, offset, ItemKind::Type, CompletionKind::Type));
            }
            items
        }
        b'%' => std::iter::once(item)
            .chain(named(file, ItemKind::Function, &item.name()))
            .flat_map(|function| locals(text, function, item, offset))
            .collect(),
        b'$' if !item.is_ir() => {
            let registers = item
                .symbols()
                .into_iter()
                .filter(|symbol| symbol.kind == SymbolKind::PhysicalRegister);
            let others = registers.filter(|symbol| !touches(&symbol.range, offset));
            others
                .map(|symbol| Completion::new(&text[symbol.name_range], CompletionKind::Value))
                .collect()
        }
        b'@' => entities(file, offset, ItemKind::Function, CompletionKind::Function)
            .chain(entities(
                file,
                offset,
                ItemKind::Declaration,
                CompletionKind::Function,
            ))
            .chain(entities(
                file,
                offset,
                ItemKind::Global,
                CompletionKind::Global,
            ))
            .chain(
                vocabulary
                    .intrinsics
                    .iter()
                    .map(|name| Completion::new(name, CompletionKind::Intrinsic)),
            )
            .collect(),
        b'#' => entities(
            file,
            offset,
            ItemKind::AttributeGroup,
            CompletionKind::Group,
        )
        .collect(),
        b'!' => entities(file, offset, ItemKind::Metadata, CompletionKind::Group)
            .filter(|node| node.label.starts_with(|first: char| first.is_ascii_digit()))
            .collect(),
        _ => return None,
    };
    Some((start, items))
}

/// The items of one kind, but for the one whose name is being typed.
fn entities(
    file: &TestFile,
    offset: usize,
    of: ItemKind,
    kind: CompletionKind,
) -> impl Iterator<Item = Completion> {
    let names = file
        .items()
        .iter()
        .filter(move |item| item.kind() == of)
        .map(Item::name_range);
    (names.filter(move |name| !touches(name, offset))).map(move |name| {
        Completion::new(&file.text()[name.clone()], kind).defined_at(file.text(), name.start)
    })
}

/// What `function` defines, as it is written after a `%` in `user`.
fn locals(text: &[u8], function: &Item, user: &Item, offset: usize) -> Vec<Completion> {
    let definitions = function
        .symbols()
        .into_iter()
        .filter(|symbol| symbol.is_definition && !touches(&symbol.range, offset));
    let completions = definitions.filter_map(|symbol| {
        let (namespace, kind) = match symbol.kind {
            SymbolKind::Value if user.is_ir() => ("", CompletionKind::Value),
            SymbolKind::Block if user.is_ir() => ("", CompletionKind::Block),
            SymbolKind::Value => ("ir.", CompletionKind::Value),
            SymbolKind::Block => ("ir-block.", CompletionKind::Block),
            SymbolKind::VirtualRegister => ("", CompletionKind::Value),
            SymbolKind::MachineBlock => ("bb.", CompletionKind::Block),
            SymbolKind::StackObject => ("stack.", CompletionKind::Value),
            SymbolKind::FixedStackObject => ("fixed-stack.", CompletionKind::Value),
            _ => return None,
        };
        let label = [namespace.as_bytes(), &text[symbol.name_range]].concat();
        Some(Completion::new(label, kind).defined_at(text, symbol.range.start))
    });
    completions.collect()
}
