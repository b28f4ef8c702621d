//! Finds the names that an item defines and uses.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::Syntax;
use crate::item::{Item, ItemKind, Reference};
use crate::line::skip;
use crate::token::{self, Token, TokenKind, unquote};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SymbolKind {
    /// An IR argument or result, also where MIR names it (`%ir.x`, `%stack.0.x`). A `%name` in a function that does
    /// not define it is a value too, though it may turn out to name a type.
    Value,
    /// An IR block, also where MIR names it (`%ir-block.x`, `bb.0.x`).
    Block,
    Type,
    /// A function or global variable, also a machine function's `name:`.
    Global,
    AttributeGroup,
    /// A numbered node, or the definition of a named one.
    Metadata,
    Comdat,
    VirtualRegister,
    PhysicalRegister,
    /// Named by its number.
    MachineBlock,
    StackObject,
    FixedStackObject,
}

impl SymbolKind {
    /// Whether a name of this kind has a sigil of its own and means one thing throughout a module.
    pub fn is_module_level(self) -> bool {
        matches!(
            self,
            SymbolKind::Global
                | SymbolKind::AttributeGroup
                | SymbolKind::Metadata
                | SymbolKind::Comdat
        )
    }

    /// Values and blocks share the namespace of their IR function.
    pub fn is_local(self) -> bool {
        matches!(self, SymbolKind::Value | SymbolKind::Block)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub kind: SymbolKind,
    /// With its sigil.
    pub range: Range<usize>,
    /// Without its sigil, with its quotes.
    pub name_range: Range<usize>,
    pub is_definition: bool,
    /// For the block of a `blockaddress`, the name of the function that has it.
    pub owner: Option<Range<usize>>,
}

impl Symbol {
    fn new(kind: SymbolKind, range: Range<usize>, sigil: usize, is_definition: bool) -> Symbol {
        Symbol {
            kind,
            name_range: range.start + sigil..range.end,
            range,
            is_definition,
            owner: None,
        }
    }

    pub fn name<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        unquote(&text[self.name_range.clone()])
    }

    /// Whether it has a number for a name, like `%0`.
    pub fn is_numbered(&self, text: &[u8]) -> bool {
        text[self.name_range.clone()].iter().all(u8::is_ascii_digit)
    }
}

pub(crate) fn symbols(item: &Item) -> Vec<Symbol> {
    if item.is_ir() {
        ir_symbols(item)
    } else {
        machine_symbols(item)
    }
}

pub(crate) fn module_symbols(item: &Item) -> Vec<Symbol> {
    if item.kind() != ItemKind::Function {
        let mut symbols = symbols(item);
        symbols.retain(|symbol| symbol.kind.is_module_level());
        return symbols;
    }
    let own_name = item.name_range();
    let symbols = tokens_near_sigils(item).filter_map(|token| module_symbol(item.source(), &token));
    symbols
        .map(|symbol| Symbol {
            is_definition: symbol.name_range == own_name,
            ..symbol
        })
        .collect()
}

/// The tokens of the lines that can hold a module-level name. Most instructions have none, and need no lexing.
fn tokens_near_sigils(item: &Item) -> impl Iterator<Item = Token> {
    let text = item.source();
    let comdat = memchr::memmem::Finder::new(b"comdat");
    let lines = item.code_lines().filter(move |line| {
        let code = &text[line.range.clone()];
        memchr::memchr3(b'@', b'#', b'!', code).is_some()
            || line.syntax == Syntax::Ir && (code.contains(&b'$') || comdat.find(code).is_some())
    });
    lines.flat_map(move |line| token::tokens(text, line))
}

pub(crate) fn references(item: &Item) -> Vec<Reference> {
    let (text, own_name) = (item.source(), item.name_range());
    let mut names = FxHashSet::default();
    let mut tokens = tokens_near_sigils(item).peekable();
    while let Some(token) = tokens.next() {
        if let Some(symbol) =
            module_symbol(text, &token).filter(|symbol| symbol.name_range != own_name)
        {
            names.insert((symbol.kind, symbol.name(text)));
        } else if token.text(text) == b"comdat" && item.kind() != ItemKind::Comdat {
            // A bare `comdat` means the one that is named like the item.
            if tokens.peek().is_none_or(|next| next.text(text) != b"(") {
                names.insert((SymbolKind::Comdat, item.name()));
            }
        }
    }
    let mut references: Vec<_> = names
        .into_iter()
        .map(|(kind, name)| Reference {
            kind,
            name: name.into_owned(),
        })
        .collect();
    references.sort_unstable();
    references
}

fn module_symbol(text: &[u8], token: &Token) -> Option<Symbol> {
    let kind = match token.kind {
        TokenKind::Global => SymbolKind::Global,
        TokenKind::AttributeGroup => SymbolKind::AttributeGroup,
        TokenKind::Comdat => SymbolKind::Comdat,
        TokenKind::Metadata if text[token.range.start + 1].is_ascii_digit() => SymbolKind::Metadata,
        _ => return None,
    };
    Some(Symbol::new(kind, token.range.clone(), 1, false))
}

/// The function's name, if `before` ends in `blockaddress(@function,` or `uselistorder_bb @function,`.
fn block_owner(text: &[u8], before: &[Token]) -> Option<Range<usize>> {
    let [.., keyword, open, function, _] = before else {
        return None;
    };
    let names_block =
        keyword.text(text) == b"blockaddress" || open.text(text) == b"uselistorder_bb";
    (function.kind == TokenKind::Global && names_block)
        .then(|| function.range.start + 1..function.range.end)
}

fn ir_symbols(item: &Item) -> Vec<Symbol> {
    let (text, own_name) = (item.source(), item.name_range());
    let has_locals = matches!(item.kind(), ItemKind::Function | ItemKind::Declaration);
    let tokens: Vec<Token> = item
        .tokens()
        .filter(|token| token.kind != TokenKind::BlockComment)
        .collect();
    let word = |index: usize| tokens.get(index).map_or(&b""[..], |token| token.text(text));
    let mut symbols = Vec::new();
    // How deep in brackets the token is, while inside the parameter list.
    let mut parameters = None;
    for (index, token) in tokens.iter().enumerate() {
        let (previous, next) = (word(index.wrapping_sub(1)), word(index + 1));
        let starts_element = matches!(previous, b"(" | b",");
        let symbol = |kind, sigil, is_definition| {
            Symbol::new(kind, token.range.clone(), sigil, is_definition)
        };
        match token.kind {
            TokenKind::Punctuation => {
                parameters = match (token.text(text), parameters) {
                    (b"(", None)
                        if has_locals
                            && index > 0
                            && tokens[index - 1].range.end == own_name.end =>
                    {
                        Some(1)
                    }
                    (b"(" | b"[" | b"{", Some(depth)) => Some(depth + 1),
                    (b")" | b"]" | b"}", Some(depth)) => (depth > 1).then_some(depth - 1),
                    (_, unchanged) => unchanged,
                }
            }
            TokenKind::Label if item.kind() == ItemKind::Function && !starts_element => {
                symbols.push(symbol(SymbolKind::Block, 0, true));
            }
            TokenKind::Local => symbols.push(match block_owner(text, &tokens[..index]) {
                Some(owner) => Symbol {
                    owner: Some(owner),
                    ..symbol(SymbolKind::Block, 1, false)
                },
                None if !has_locals || token.range.end < own_name.start => {
                    symbol(SymbolKind::Type, 1, next == b"=")
                }
                None if next == b"=" => symbol(SymbolKind::Value, 1, true),
                None if parameters == Some(1) && !starts_element && matches!(next, b"," | b")") => {
                    symbol(SymbolKind::Value, 1, true)
                }
                None if previous == b"label" => symbol(SymbolKind::Block, 1, false),
                None => symbol(SymbolKind::Value, 1, false),
            }),
            TokenKind::Metadata if next == b"=" => {
                symbols.push(symbol(SymbolKind::Metadata, 1, true))
            }
            _ => symbols.extend(module_symbol(text, token).map(|symbol| Symbol {
                is_definition: symbol.name_range == own_name,
                ..symbol
            })),
        }
    }
    resolve_blocks(text, &mut symbols);
    symbols
}

/// Values and blocks share one namespace, and a `phi` names its blocks without `label`.
fn resolve_blocks(text: &[u8], symbols: &mut [Symbol]) {
    let is_local = |symbol: &Symbol| symbol.kind.is_local() && symbol.owner.is_none();
    let definitions = symbols
        .iter()
        .filter(|symbol| is_local(symbol) && symbol.is_definition);
    let kinds: FxHashMap<_, _> = definitions
        .map(|symbol| (symbol.name(text), symbol.kind))
        .collect();
    for symbol in symbols
        .iter_mut()
        .filter(|symbol| is_local(symbol) && !symbol.is_definition)
    {
        symbol.kind = kinds
            .get(&symbol.name(text))
            .copied()
            .unwrap_or(symbol.kind);
    }
}

fn machine_symbols(item: &Item) -> Vec<Symbol> {
    let (text, own_name) = (item.source(), item.name_range());
    let mut symbols = Vec::new();
    let mut section: &[u8] = b"";
    let mut tokens = Vec::new();
    for line in item.code_lines() {
        if !own_name.is_empty() && line.range.contains(&own_name.start) {
            symbols.push(Symbol::new(SymbolKind::Global, own_name.clone(), 0, true));
            continue;
        }
        let (start, syntax) = (line.range.start, line.syntax);
        tokens.clear();
        tokens.extend(token::tokens(text, line));
        let equals = tokens
            .iter()
            .position(|token| token.text(text) == b"=")
            .unwrap_or(0);
        let mut flagged = false;
        for (index, token) in tokens.iter().enumerate() {
            let defines = index < equals || flagged;
            match (token.kind, token.text(text)) {
                (TokenKind::Word, b"def" | b"implicit-def") => flagged = true,
                (TokenKind::Punctuation, b",") => flagged = false,
                (TokenKind::Key, key)
                    if token.range.start == start || index == 0 && is_section(key) =>
                {
                    section = key
                }
                (TokenKind::Key, key) => {
                    symbols.extend(field_symbol(text, section, key, &tokens[index + 1..]))
                }
                (TokenKind::Label, _) => push_numbered(
                    text,
                    token,
                    "bb.".len(),
                    SymbolKind::MachineBlock,
                    &mut symbols,
                ),
                (TokenKind::PhysicalRegister, _) => {
                    symbols.push(Symbol::new(
                        SymbolKind::PhysicalRegister,
                        token.range.clone(),
                        1,
                        defines,
                    ));
                }
                (TokenKind::Local, _) => push_local(text, &tokens[..=index], defines, &mut symbols),
                _ => symbols.extend(module_symbol(text, token).map(|symbol| Symbol {
                    is_definition: syntax == Syntax::Yaml && index + 1 == equals,
                    ..symbol
                })),
            }
        }
    }
    symbols
}

/// Keys that open a list whose entries have names. They count even in a document that is indented as a whole.
fn is_section(key: &[u8]) -> bool {
    matches!(
        key,
        b"registers" | b"stack" | b"fixedStack" | b"calledGlobals"
    )
}

/// The symbol that the value of a YAML field is. `rest` begins with the key's colon.
fn field_symbol(text: &[u8], section: &[u8], key: &[u8], rest: &[Token]) -> Option<Symbol> {
    let (kind, is_definition) = match (section, key) {
        (b"registers", b"id") => (SymbolKind::VirtualRegister, false),
        (b"stack", b"id") => (SymbolKind::StackObject, true),
        (b"fixedStack", b"id") => (SymbolKind::FixedStackObject, true),
        (b"stack", b"name") => (SymbolKind::Value, false),
        (b"calledGlobals", b"callee") => (SymbolKind::Global, false),
        _ => return None,
    };
    let value = rest
        .iter()
        .skip(1)
        .find(|token| !matches!(token.text(text), b"'" | b"\""))?;
    matches!(value.kind, TokenKind::Word | TokenKind::Number)
        .then(|| Symbol::new(kind, value.range.clone(), 0, is_definition))
}

/// Pushes what the `%name` at the end of `tokens` stands for.
fn push_local(text: &[u8], tokens: &[Token], defines: bool, symbols: &mut Vec<Symbol>) {
    let [before @ .., token] = tokens else { return };
    let word = token.text(text);
    let sigil = memchr::memchr(b'.', word).map_or(1, |dot| dot + 1);
    let symbol = |kind, is_definition| Symbol::new(kind, token.range.clone(), sigil, is_definition);
    match &word[..sigil] {
        _ if sigil == word.len() => {}
        b"%" => symbols.push(symbol(SymbolKind::VirtualRegister, defines)),
        b"%ir." => symbols.push(symbol(SymbolKind::Value, false)),
        b"%ir-block." => symbols.push(Symbol {
            owner: block_owner(text, before),
            ..symbol(SymbolKind::Block, false)
        }),
        b"%bb." => push_numbered(text, token, sigil, SymbolKind::MachineBlock, symbols),
        b"%stack." => push_numbered(text, token, sigil, SymbolKind::StackObject, symbols),
        b"%fixed-stack." => {
            push_numbered(text, token, sigil, SymbolKind::FixedStackObject, symbols)
        }
        _ => {}
    }
}

/// Pushes both names in `%bb.1.loop` or `%stack.0.buffer`: the number, and the IR block or value behind it.
fn push_numbered(
    text: &[u8],
    token: &Token,
    sigil: usize,
    kind: SymbolKind,
    symbols: &mut Vec<Symbol>,
) {
    let Range { start, end } = token.range;
    let number_end = skip(&text[..end], start + sigil, |byte| byte.is_ascii_digit());
    if number_end == start + sigil {
        return;
    }
    symbols.push(Symbol::new(
        kind,
        start..number_end,
        sigil,
        token.kind == TokenKind::Label,
    ));
    if number_end + 1 < end {
        let behind = if kind == SymbolKind::MachineBlock {
            SymbolKind::Block
        } else {
            SymbolKind::Value
        };
        symbols.push(Symbol::new(behind, number_end + 1..end, 0, false));
    }
}
