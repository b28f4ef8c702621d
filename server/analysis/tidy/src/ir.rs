//! The parts of an IR module that a test can often do without.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_script::Edit;
use wavecheck_testfile::{Item, ItemKind, SymbolKind, TestFile, Token, TokenKind};

use crate::machine_functions;

/// What may follow a function's parameters and is no attribute. All of these but the first three end the attributes.
const NOT_ATTRIBUTES: [&str; 11] = [
    "unnamed_addr",
    "local_unnamed_addr",
    "addrspace",
    "section",
    "partition",
    "comdat",
    "align",
    "gc",
    "prefix",
    "prologue",
    "personality",
];

pub(crate) fn module_lines(file: &TestFile) -> Vec<Vec<Edit>> {
    let optional = file.items().iter().filter(|item| match item.kind() {
        ItemKind::SourceFilename | ItemKind::Target => true,
        // The parser declares an intrinsic when it meets a call of it.
        ItemKind::Declaration => item.name().starts_with(b"llvm."),
        ItemKind::Metadata => !item.name().iter().all(u8::is_ascii_digit),
        _ => false,
    });
    optional
        .map(|item| vec![Edit::delete(item.range())])
        .collect()
}

pub(crate) fn unused(file: &TestFile) -> Vec<Edit> {
    let mut optional = FxHashMap::default();
    let mut needed = Vec::new();
    for item in file.items() {
        let kind = match item.kind() {
            ItemKind::Declaration | ItemKind::Global => Some(SymbolKind::Global),
            ItemKind::AttributeGroup => Some(SymbolKind::AttributeGroup),
            ItemKind::Comdat => Some(SymbolKind::Comdat),
            ItemKind::Metadata if item.name().iter().all(u8::is_ascii_digit) => {
                Some(SymbolKind::Metadata)
            }
            _ => None,
        };
        match kind {
            Some(kind) => _ = optional.insert((kind, item.name().into_owned()), item),
            None => needed.push(item),
        }
    }
    while let Some(item) = needed.pop() {
        let used = item.references().iter();
        needed.extend(used.filter_map(|used| optional.remove(&(used.kind, used.name.clone()))));
    }
    optional
        .into_values()
        .map(|item| Edit::delete(item.range()))
        .collect()
}

/// For each attribute group, the removal of its uses.
pub(crate) fn group_uses(file: &TestFile) -> Vec<Vec<Edit>> {
    let text = file.text();
    let mut uses: Vec<_> = file.items().iter().flat_map(Item::module_symbols).collect();
    uses.retain(|symbol| symbol.kind == SymbolKind::AttributeGroup && !symbol.is_definition);
    uses.sort_by_key(|symbol| symbol.name(text));
    let groups = uses.chunk_by(|a, b| a.name(text) == b.name(text));
    groups
        .map(|uses| {
            uses.iter()
                .map(|it| Edit::delete_word(text, it.range.clone()))
                .collect()
        })
        .collect()
}

pub(crate) fn each_attribute(file: &TestFile) -> Vec<Vec<Edit>> {
    let all = file.items().iter().flat_map(|item| attributes(file, item));
    all.map(|range| vec![Edit::delete_word(file.text(), range)])
        .collect()
}

/// An IR function gets an empty body if it has a machine function, and else becomes a declaration.
pub(crate) fn stubs(file: &TestFile) -> Vec<Vec<Edit>> {
    let text = file.text();
    let compiled: FxHashSet<_> = machine_functions(file).map(Item::name).collect();
    let stub = |function: &Item| {
        let body = function.body_range()?;
        if compiled.contains(&function.name()) {
            let header = &text[function.range().start..function.name_range().start];
            let end = if header.ends_with_str(" void @") {
                "ret void"
            } else {
                "unreachable"
            };
            return Some(vec![Edit::replace(body, format!("\n    {end}\n  "))]);
        }
        let mut edits = vec![Edit::delete_word(text, body.start - 1..body.end + 1)];
        for token in function
            .tokens()
            .take_while(|token| token.kind != TokenKind::Global)
        {
            match token.text(text) {
                b"define" => edits.push(Edit::replace(token.range, "declare")),
                b"internal" | b"private" | b"linkonce" | b"linkonce_odr" | b"weak"
                | b"weak_odr" => edits.push(Edit::delete_word(text, token.range)),
                _ => {}
            }
        }
        Some(edits)
    };
    file.functions()
        .filter(|function| function.is_ir())
        .filter_map(stub)
        .collect()
}

/// The function attributes written in a group, or after the parameters of a function or declaration.
pub fn attributes(file: &TestFile, item: &Item) -> Vec<Range<usize>> {
    let text = file.text();
    let mut tokens = item.tokens().peekable();
    let group_end = |tokens: &mut dyn Iterator<Item = Token>| {
        let mut depth = 0;
        for token in tokens {
            depth += i32::from(token.text(text) == b"(") - i32::from(token.text(text) == b")");
            if depth == 0 {
                return Some(token.range.end);
            }
        }
        None
    };
    let start = match item.kind() {
        ItemKind::AttributeGroup => tokens
            .find(|token| token.text(text) == b"{")
            .map(|token| token.range.end),
        ItemKind::Function | ItemKind::Declaration => tokens
            .find(|token| token.kind == TokenKind::Global)
            .and_then(|_| group_end(&mut tokens)),
        _ => None,
    };
    let mut attributes = Vec::new();
    while let Some(token) = tokens.next_if(|token| {
        start.is_some()
            && matches!(
                token.kind,
                TokenKind::Word | TokenKind::String | TokenKind::AttributeGroup
            )
    }) {
        let end = match tokens.peek().map(|next| next.text(text)) {
            Some(b"(") => group_end(&mut tokens),
            Some(b"=") => tokens.nth(1).map(|value| value.range.end),
            _ => Some(token.range.end),
        };
        match NOT_ATTRIBUTES
            .iter()
            .position(|word| word.as_bytes() == token.text(text))
        {
            Some(3..) if item.kind() != ItemKind::AttributeGroup => break,
            None if token.kind != TokenKind::AttributeGroup => {
                attributes.extend(end.map(|end| token.range.start..end))
            }
            _ => {}
        }
    }
    attributes
}
