//! Resolves the names of IR and MIR to their scopes.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use wavecheck_testfile::{Item, ItemKind, Symbol, SymbolKind, TestFile, unquote};

use crate::occurrence::touches;

/// A name in code, with the scope in which it means one thing.
pub(crate) struct Name<'a> {
    pub file: &'a TestFile,
    /// The occurrence under the cursor. Its kind is resolved.
    pub symbol: Symbol,
    pub name: Cow<'a, [u8]>,
    item: &'a Item,
}

impl<'a> Name<'a> {
    pub fn at(file: &'a TestFile, offset: usize) -> Option<Name<'a>> {
        let (item, text) = (file.item_at(offset)?, file.text());
        let symbols = item.symbols();
        let mut symbol = symbols
            .iter()
            .rev()
            .find(|symbol| touches(&symbol.range, offset))?
            .clone();
        let name = symbol.name(text);
        let may_be_type = symbol.kind == SymbolKind::Value
            && item.is_ir()
            && !defines_local(text, &symbols, &name);
        if may_be_type && named(file, ItemKind::Type, &name).next().is_some() {
            symbol.kind = SymbolKind::Type;
        }
        Some(Name {
            file,
            symbol,
            name,
            item,
        })
    }

    pub fn definitions(&self) -> Vec<Range<usize>> {
        let symbols = match self.symbol.kind {
            // The item that defines the name bears it, so the many functions that may use it need not be read.
            kind if kind.is_module_level() && kind != SymbolKind::Metadata => {
                let items = self
                    .file
                    .items()
                    .iter()
                    .filter(|item| item.name() == self.name);
                items
                    .flat_map(|item| self.matching(item, &self.name))
                    .collect()
            }
            _ => self.symbols(),
        };
        let mut ranges: Vec<_> = symbols
            .iter()
            .filter(|symbol| symbol.is_definition)
            .map(|symbol| symbol.range.clone())
            .collect();
        if ranges.len() > 1 && self.symbol.kind == SymbolKind::Global {
            // A MIR test defines the name twice. Going to the other one links a machine function and its IR.
            ranges.retain(|range| *range != self.symbol.range);
        }
        ranges
    }

    /// The occurrences, in source order.
    pub fn symbols(&self) -> Vec<Symbol> {
        self.symbols_named(&self.name)
    }

    /// The occurrences of `name` in this name's scope and namespace.
    pub fn symbols_named(&self, name: &[u8]) -> Vec<Symbol> {
        self.scope(name)
            .into_iter()
            .flat_map(|item| self.matching(item, name))
            .collect()
    }

    /// The IR function whose value or block this is.
    pub fn function_name(&self) -> Cow<'a, [u8]> {
        owner(self.file.text(), self.item, &self.symbol)
    }

    /// Every use and definition of a value or block of this name's function, with the item that it is in.
    pub fn locals(&self) -> Vec<(&'a Item, Symbol)> {
        let function = self.function_name();
        let symbols = self
            .scope(&self.name)
            .into_iter()
            .flat_map(|item| item.symbols().into_iter().map(move |symbol| (item, symbol)));
        symbols
            .filter(|(item, symbol)| {
                symbol.kind.is_local() && owner(self.file.text(), item, symbol) == function
            })
            .collect()
    }

    /// The items in which `name` can occur.
    fn scope(&self, name: &[u8]) -> Vec<&'a Item> {
        let (items, kind) = (self.file.items().iter(), self.symbol.kind);
        match kind {
            SymbolKind::Value | SymbolKind::Block => {
                let function = self.function_name();
                let takes_addresses = [&b"blockaddress"[..], b"uselistorder_bb"]
                    .iter()
                    .any(|word| memmem::find(self.file.text(), word).is_some());
                let is_counterpart =
                    |item: &Item| item.is_function() && item.is_ir() != self.item.is_ir();
                let is_of_another_function = self.symbol.owner.is_some();
                items
                    .filter(|item| {
                        item.range() == self.item.range()
                            || (is_of_another_function || is_counterpart(item))
                                && item.name() == function
                            || takes_addresses && uses(item, SymbolKind::Global, &function)
                    })
                    .collect()
            }
            SymbolKind::Type => items
                .filter(|item| item.is_ir() && memmem::find(item.text(), name).is_some())
                .collect(),
            _ if kind.is_module_level() => items
                .filter(|item| *item.name() == *name || uses(item, kind, name))
                .collect(),
            _ => vec![self.item],
        }
    }

    fn matching(&self, item: &Item, name: &[u8]) -> Vec<Symbol> {
        let (text, kind, function) = (self.file.text(), self.symbol.kind, self.function_name());
        let mut symbols = if kind.is_module_level() {
            item.module_symbols()
        } else {
            item.symbols()
        };
        let shadows_type = kind == SymbolKind::Type && defines_local(text, &symbols, name);
        symbols.retain(|symbol| {
            *symbol.name(text) == *name
                && match kind {
                    SymbolKind::Value | SymbolKind::Block => {
                        symbol.kind.is_local() && owner(text, item, symbol) == function
                    }
                    SymbolKind::Type => {
                        symbol.kind == kind || symbol.kind == SymbolKind::Value && !shadows_type
                    }
                    _ => symbol.kind == kind,
                }
        });
        symbols
    }
}

/// The items of one kind and name.
pub(crate) fn named<'a>(
    file: &'a TestFile,
    kind: ItemKind,
    name: &[u8],
) -> impl Iterator<Item = &'a Item> {
    file.items()
        .iter()
        .filter(move |item| item.kind() == kind && *item.name() == *name)
}

fn owner<'a>(text: &'a [u8], item: &'a Item, symbol: &Symbol) -> Cow<'a, [u8]> {
    symbol
        .owner
        .clone()
        .map_or_else(|| item.name(), |owner| unquote(&text[owner]))
}

fn uses(item: &Item, kind: SymbolKind, name: &[u8]) -> bool {
    item.references()
        .iter()
        .any(|reference| reference.kind == kind && reference.name == name)
}

fn defines_local(text: &[u8], symbols: &[Symbol], name: &[u8]) -> bool {
    symbols
        .iter()
        .any(|symbol| symbol.is_definition && symbol.kind.is_local() && *symbol.name(text) == *name)
}
