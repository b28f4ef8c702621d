//! Semantic tokens for a range. Only the items and comments that the range touches are read.

use std::ops::Range;

use wavecheck_script::Run;
use wavecheck_testfile::{
    Directive, Item, PieceKind, Symbol, SymbolKind, TestFile, Token, TokenKind, line_at,
};

/// The position in [`TokenType::ALL`] is the value of `as u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenType {
    Comment,
    Decorator,
    Function,
    Keyword,
    Label,
    Macro,
    Modifier,
    Number,
    Operator,
    Parameter,
    Property,
    Regexp,
    String,
    Type,
    Variable,
}

impl TokenType {
    /// The legend.
    pub const ALL: [TokenType; 15] = {
        use TokenType::*;
        [
            Comment, Decorator, Function, Keyword, Label, Macro, Modifier, Number, Operator,
            Parameter, Property, Regexp, String, Type, Variable,
        ]
    };

    /// The name that LSP has for it.
    pub fn name(self) -> &'static str {
        match self {
            TokenType::Comment => "comment",
            TokenType::Decorator => "decorator",
            TokenType::Function => "function",
            TokenType::Keyword => "keyword",
            TokenType::Label => "label",
            TokenType::Macro => "macro",
            TokenType::Modifier => "modifier",
            TokenType::Number => "number",
            TokenType::Operator => "operator",
            TokenType::Parameter => "parameter",
            TokenType::Property => "property",
            TokenType::Regexp => "regexp",
            TokenType::String => "string",
            TokenType::Type => "type",
            TokenType::Variable => "variable",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    /// Not empty, and within one line.
    pub range: Range<usize>,
    pub kind: TokenType,
    pub is_definition: bool,
}

impl SemanticToken {
    fn new(range: Range<usize>, kind: TokenType) -> SemanticToken {
        SemanticToken {
            range,
            kind,
            is_definition: false,
        }
    }
}

/// The tokens on the lines that `range` touches, in order and without overlaps. A directive that no RUN line
/// enables is only a comment, to FileCheck and here.
pub fn semantic_tokens(file: &TestFile, range: Range<usize>) -> Vec<SemanticToken> {
    let text = file.text();
    let range = line_at(text, range.start).start
        ..line_at(text, range.end.saturating_sub(1).max(range.start)).end;
    let mut tokens = Vec::new();
    for item in file.items_in(range.clone()) {
        push_code(text, item, &range, &mut tokens);
    }
    let keywords = file.script().lines();
    for comment in file.comments(range.clone()) {
        let next_keyword =
            keywords.get(keywords.partition_point(|line| line.range.start < comment.range.start));
        match (
            next_keyword.filter(|line| comment.range.contains(&line.range.start)),
            file.directive_in(&comment),
        ) {
            (Some(line), _) => tokens.push(SemanticToken::new(
                line.range.start..line.value_range().start,
                TokenType::Keyword,
            )),
            (None, Some(directive)) if directive.enabled => {
                push_directive(text, &directive, &mut tokens)
            }
            _ => tokens.push(SemanticToken::new(comment.range, TokenType::Comment)),
        }
    }
    for run in file
        .script()
        .runs()
        .iter()
        .filter(|run| run.range.start < range.end && range.start < run.range.end)
    {
        push_run(run, &mut tokens);
    }
    tokens.sort_by_key(|token| token.range.start);
    let mut covered = range.start;
    tokens.retain_mut(|token| {
        let length =
            memchr::memchr2(b'\r', b'\n', &text[token.range.clone()]).unwrap_or(token.range.len());
        token.range.end = token.range.start + length;
        let fits = length > 0 && covered <= token.range.start && token.range.end <= range.end;
        covered = if fits { token.range.end } else { covered };
        fits
    });
    tokens
}

fn push_run(run: &Run, tokens: &mut Vec<SemanticToken>) {
    for command in run.commands() {
        tokens.extend(
            command
                .tool()
                .map(|tool| SemanticToken::new(tool.range.clone(), TokenType::Function)),
        );
        for flag in command.flags() {
            let end = flag
                .range
                .end
                .min(flag.value_range.start)
                .max(flag.range.start);
            tokens.push(SemanticToken::new(
                flag.range.start..end,
                TokenType::Parameter,
            ));
        }
    }
    let named = run.prefixes.iter().filter(|prefix| !prefix.is_default);
    tokens.extend(named.map(|prefix| SemanticToken {
        range: prefix.range.clone(),
        kind: TokenType::Macro,
        is_definition: true,
    }));
}

fn push_directive(text: &[u8], directive: &Directive, tokens: &mut Vec<SemanticToken>) {
    tokens.push(SemanticToken::new(
        directive.prefix.clone(),
        TokenType::Macro,
    ));
    tokens.push(SemanticToken::new(
        directive.suffix_range.clone(),
        TokenType::Keyword,
    ));
    let mut plain = directive.pattern.start;
    for piece in directive.pieces(text) {
        let kind = match piece.kind {
            PieceKind::Regex => TokenType::Regexp,
            PieceKind::Punctuation => TokenType::Operator,
            PieceKind::Number => TokenType::Number,
            PieceKind::Builtin => TokenType::Keyword,
            PieceKind::Definition | PieceKind::Use => TokenType::Variable,
        };
        tokens.push(SemanticToken::new(
            plain..piece.range.start,
            TokenType::String,
        ));
        plain = piece.range.end;
        tokens.push(SemanticToken {
            range: piece.range,
            kind,
            is_definition: piece.kind == PieceKind::Definition,
        });
    }
    tokens.push(SemanticToken::new(
        plain..directive.pattern.end,
        TokenType::String,
    ));
}

fn push_code(text: &[u8], item: &Item, range: &Range<usize>, tokens: &mut Vec<SemanticToken>) {
    let mut lexed = item.tokens_in(range.clone()).peekable();
    if lexed.peek().is_none() {
        return;
    }
    // Names come first, and so win over a plain token at the same place.
    let symbols = item
        .symbols()
        .into_iter()
        .filter(|symbol| range.contains(&symbol.range.start));
    tokens.extend(symbols.map(|symbol| SemanticToken {
        kind: symbol_type(text, item, &symbol),
        is_definition: symbol.is_definition,
        range: symbol.range,
    }));
    let opcodes = item
        .instructions()
        .into_iter()
        .map(|instruction| instruction.opcode);
    tokens.extend(
        opcodes
            .filter(|opcode| range.contains(&opcode.start))
            .map(|opcode| SemanticToken::new(opcode, TokenType::Keyword)),
    );
    tokens.extend(lexed.filter_map(|token| {
        Some(SemanticToken::new(
            token.range.clone(),
            token_type(text, &token)?,
        ))
    }));
}

fn symbol_type(text: &[u8], item: &Item, symbol: &Symbol) -> TokenType {
    match symbol.kind {
        SymbolKind::Block | SymbolKind::MachineBlock => TokenType::Label,
        SymbolKind::Type => TokenType::Type,
        SymbolKind::Global
            if text.get(symbol.range.end) == Some(&b'(')
                || !item.is_ir() && symbol.is_definition =>
        {
            TokenType::Function
        }
        SymbolKind::AttributeGroup | SymbolKind::Metadata => TokenType::Decorator,
        SymbolKind::PhysicalRegister => TokenType::Property,
        _ => TokenType::Variable,
    }
}

fn token_type(text: &[u8], token: &Token) -> Option<TokenType> {
    Some(match token.kind {
        TokenKind::Word if text[..token.range.start].ends_with(b":") => TokenType::Type,
        TokenKind::Word => match token.text(text) {
            b"define" | b"declare" | b"attributes" | b"target" | b"type" => TokenType::Keyword,
            b"ptr" | b"void" | b"half" | b"bfloat" | b"float" | b"double" | b"label"
            | b"metadata" | b"token" => TokenType::Type,
            [b'i' | b's' | b'p', width @ ..]
                if !width.is_empty() && width.iter().all(u8::is_ascii_digit) =>
            {
                TokenType::Type
            }
            b"x" | b"-" | b"---" | b"..." => return None,
            _ => TokenType::Modifier,
        },
        TokenKind::Number => TokenType::Number,
        TokenKind::String => TokenType::String,
        TokenKind::Metadata => TokenType::Decorator,
        TokenKind::Key | TokenKind::Label => TokenType::Property,
        TokenKind::BlockComment => TokenType::Comment,
        _ => return None,
    })
}
