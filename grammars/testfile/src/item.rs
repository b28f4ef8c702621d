//! A top-level entity of a test, and what can be asked about it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_128;

use crate::body::{Block, Body, Instruction};
use crate::code::{self, CodeLine, Syntax};
use crate::line::{is_blank, lines, skip};
use crate::outline::{Context, Entry};
use crate::symbol::{self, Symbol, SymbolKind};
use crate::token::{self, Token, TokenKind, unquote};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// `define`
    Function,
    /// `declare`
    Declaration,
    /// A global variable, alias or ifunc.
    Global,
    Type,
    AttributeGroup,
    /// A numbered or named metadata node.
    Metadata,
    Comdat,
    /// `target triple` or `target datalayout`; that word is its name.
    Target,
    ModuleAsm,
    SourceFilename,
    /// A YAML document that has a `name:`, with its `---` and `...` lines where it has them.
    MachineFunction,
    /// The `--- |` that opens the embedded IR, or a `...` that closes no function.
    DocumentMarker,
    /// A line of code in a test for `llvm-mc`. All of the line is its name.
    Statement,
    /// Code that begins like no entity, or a YAML document without a name.
    Other,
}

/// A module-level name that an item uses: a global, attribute group, numbered metadata node or comdat.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference {
    pub kind: SymbolKind,
    /// Comparable with [`Item::name`].
    pub name: Vec<u8>,
}

#[derive(Clone)]
pub struct Item {
    source: Bytes,
    entry: Entry,
    facts: Arc<Facts>,
}

/// What depends on the item's own text alone, and so outlives edits elsewhere. Offsets count from the item's start.
#[derive(Default)]
struct Facts {
    name: OnceLock<Range<usize>>,
    fingerprint: OnceLock<u128>,
    well_formed: OnceLock<bool>,
    references: OnceLock<Vec<Reference>>,
    body: OnceLock<Body>,
}

impl Item {
    pub(crate) fn new(source: &Bytes, entry: Entry) -> Item {
        Item {
            source: source.clone(),
            entry,
            facts: Arc::default(),
        }
    }

    pub(crate) fn moved(&self, source: &Bytes, shift: isize) -> Item {
        Item {
            source: source.clone(),
            entry: self.entry.moved(shift),
            facts: self.facts.clone(),
        }
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.entry
    }

    pub(crate) fn context(&self) -> Context {
        self.entry.context
    }

    pub(crate) fn source(&self) -> &[u8] {
        &self.source
    }

    pub fn kind(&self) -> ItemKind {
        self.entry.kind
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind(), ItemKind::Function | ItemKind::MachineFunction)
    }

    /// Whether this is IR, in a `.ll` file or embedded in MIR, and not a part of the YAML.
    pub fn is_ir(&self) -> bool {
        matches!(self.context(), Context::Ir | Context::EmbeddedIr)
    }

    /// Whole lines, from the first line of code through the line ending of the last.
    pub fn range(&self) -> Range<usize> {
        self.entry.range.clone()
    }

    pub fn text(&self) -> &[u8] {
        &self.source[self.range()]
    }

    /// The name without sigil or quotes; empty if there is none.
    pub fn name(&self) -> Cow<'_, [u8]> {
        unquote(&self.source[self.name_range()])
    }

    /// The name as written, without its sigil; an empty range at the item's start if there is none.
    pub fn name_range(&self) -> Range<usize> {
        let start = self.range().start;
        let name = self.facts.name.get_or_init(|| {
            self.find_name()
                .map_or(0..0, |name| name.start - start..name.end - start)
        });
        name.start + start..name.end + start
    }

    fn find_name(&self) -> Option<Range<usize>> {
        let text = self.source();
        let sigil = match self.kind() {
            ItemKind::Function | ItemKind::Declaration | ItemKind::Global => TokenKind::Global,
            ItemKind::Type => TokenKind::Local,
            ItemKind::AttributeGroup => TokenKind::AttributeGroup,
            ItemKind::Metadata => TokenKind::Metadata,
            ItemKind::Comdat => TokenKind::Comdat,
            ItemKind::Target => return self.tokens().nth(1).map(|token| token.range),
            ItemKind::Statement => {
                let line = lines(text, self.range()).next()?;
                return Some(
                    line.content..line.content + line.trimmed(text).trim_ascii_end().len(),
                );
            }
            ItemKind::MachineFunction => {
                let line = lines(text, self.range())
                    .find(|line| line.trimmed(text).starts_with(b"name:"))?;
                let value = &text[..code::code_end(text, line, Syntax::Yaml)];
                let start = skip(value, line.content + "name:".len(), is_blank);
                return Some(start..start + value[start..].trim_ascii_end().len());
            }
            _ => return None,
        };
        // While the name is still missing, a callee must not stand in for it.
        let mut header = self
            .tokens()
            .take_while(|token| token.text(text) != b"call");
        header
            .find(|token| token.kind == sigil)
            .map(|token| token.range.start + 1..token.range.end)
    }

    pub(crate) fn code_lines(&self) -> impl Iterator<Item = CodeLine> {
        code::code_lines(self.source(), self.range(), !self.is_ir())
    }

    /// Each line that has code, with its indentation but without its comment or line ending. A string that runs
    /// over several lines is in one range.
    pub fn code(&self) -> impl Iterator<Item = Range<usize>> {
        self.code_lines().map(|line| line.range)
    }

    /// A hash of [`Item::code`]: edits to comments, checks and blank lines leave it the same.
    pub fn fingerprint(&self) -> u128 {
        *self.facts.fingerprint.get_or_init(|| {
            let mut code = Vec::new();
            for line in self.code_lines() {
                code.extend_from_slice(&self.source[line.range]);
                code.extend_from_slice(&[line.syntax as u8, b'\n']);
            }
            xxh3_128(&code)
        })
    }

    pub fn tokens(&self) -> impl Iterator<Item = Token> {
        self.tokens_in(self.range())
    }

    /// The tokens of the lines that overlap `range`.
    pub fn tokens_in(&self, range: Range<usize>) -> impl Iterator<Item = Token> {
        self.code_lines()
            .skip_while(move |line| line.range.end < range.start)
            .take_while(move |line| line.range.start <= range.end)
            .flat_map(|line| token::tokens(self.source(), line))
    }

    /// Every name that the item defines or uses, in source order.
    pub fn symbols(&self) -> Vec<Symbol> {
        symbol::symbols(self)
    }

    /// Only the globals, attribute groups, metadata and comdats among [`Item::symbols`], at a fraction of the cost.
    pub fn module_symbols(&self) -> Vec<Symbol> {
        symbol::module_symbols(self)
    }

    /// The module-level names that the item uses, sorted and once each.
    pub fn references(&self) -> &[Reference] {
        self.facts
            .references
            .get_or_init(|| symbol::references(self))
    }

    /// Whether the item is one whole entity, so that it means the same when it is cut out of the test.
    /// It may still be invalid, and a machine function may lack its `---` or its `...`.
    pub fn is_well_formed(&self) -> bool {
        if self.kind() == ItemKind::MachineFunction && !self.starts_document() {
            return false;
        }
        *self.facts.well_formed.get_or_init(|| match self.kind() {
            ItemKind::DocumentMarker | ItemKind::Statement => true,
            ItemKind::MachineFunction => self.is_one_document(),
            // LLVM skips an empty document.
            ItemKind::Other => {
                !self.is_ir()
                    && self
                        .code()
                        .all(|line| matches!(&self.source[line], b"---" | b"..."))
            }
            _ => self.is_one_entity(),
        })
    }

    /// YAML needs no `---` at the start of a file or after a `...`.
    fn starts_document(&self) -> bool {
        let before = self.source[..self.range().start].rsplit(|&byte| byte == b'\n');
        let mut code = before.filter(|line| !matches!(line.trim_ascii_start(), [] | [b'#', ..]));
        self.text().starts_with(b"---") || code.next().is_none_or(|line| line.starts_with(b"..."))
    }

    fn is_one_document(&self) -> bool {
        let text = self.source();
        let body_end = self.body_range().map_or(usize::MAX, |body| body.end);
        let after_body = self.code().find(|line| line.start >= body_end);
        after_body.is_none_or(|line| !is_blank(text[line.start]) && text[line.start] != b';')
    }

    fn is_one_entity(&self) -> bool {
        let (mut depth, mut heads, mut closed) = (0isize, 0, false);
        let mut previous = TokenKind::Punctuation;
        for token in self
            .tokens()
            .filter(|token| token.kind != TokenKind::BlockComment)
        {
            let word = token.text(self.source());
            match word {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" => depth -= 1,
                b"\"" | b"/" | b"^" => return false,
                _ if depth > 0 || token.kind == TokenKind::Label => {}
                b"define" | b"declare" | b"asm" | b"uselistorder" | b"uselistorder_bb" => {
                    heads += 1
                }
                b"=" if previous != TokenKind::String => heads += 1,
                _ => {}
            }
            if depth < 0 {
                return false;
            }
            (previous, closed) = (token.kind, word == b"}");
        }
        depth == 0 && heads == 1 && (closed || self.kind() != ItemKind::Function)
    }

    /// What lies between a function's braces, or the lines under a machine function's `body:`.
    pub fn body_range(&self) -> Option<Range<usize>> {
        match self.kind() {
            ItemKind::MachineFunction => code::machine_body(self.source(), self.range()),
            ItemKind::Function => {
                // Types and prefix data have braces too; the body is the last pair.
                let (mut depth, mut body) = (0usize, None);
                for token in self
                    .tokens()
                    .skip_while(|token| token.kind != TokenKind::Global)
                {
                    match (token.text(self.source()), depth) {
                        (b"{", 0) => (depth, body) = (1, Some(token.range.end..self.range().end)),
                        (b"}", 1) => {
                            (depth, body) = (0, body.map(|body| body.start..token.range.start))
                        }
                        (b"{", _) => depth += 1,
                        (b"}", 2..) => depth -= 1,
                        _ => {}
                    }
                }
                body
            }
            _ => None,
        }
    }

    /// A function's basic blocks; none for any other item.
    pub fn blocks(&self) -> Vec<Block> {
        self.body().blocks(self.range().start)
    }

    /// A function's instructions, without debug records; none for any other item.
    pub fn instructions(&self) -> Vec<Instruction> {
        self.body().instructions(self.range().start)
    }

    pub fn instruction_at(&self, offset: usize) -> Option<Instruction> {
        self.instructions()
            .into_iter()
            .find(|found| found.range.start <= offset && offset <= found.range.end)
    }

    fn body(&self) -> &Body {
        self.facts.body.get_or_init(|| Body::parse(self))
    }
}

impl std::fmt::Debug for Item {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{:?} {} {:?}",
            self.kind(),
            self.name().escape_ascii(),
            self.range()
        )
    }
}
