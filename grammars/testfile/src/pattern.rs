//! The parts of a directive's pattern that are not plain text.

use std::ops::Range;

use crate::directive::Directive;
use crate::syntax::{self, Grammar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// `{{...}}`, or what follows the colon in `[[NAME:...]]`.
    Regex,
    /// `[[`, `]]`, and a substitution's colon, operators, functions and format.
    Punctuation,
    Number,
    /// `@LINE`
    Builtin,
    Definition,
    Use,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub kind: PieceKind,
    pub range: Range<usize>,
}

/// A string or numeric variable in a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// The name, with the `$` of a global variable.
    pub range: Range<usize>,
    pub is_definition: bool,
    pub is_numeric: bool,
}

impl Directive {
    /// The pattern's regular expressions and substitutions, in order. What lies between them is plain text.
    pub fn pieces(&self, text: &[u8]) -> Vec<Piece> {
        const HEAD: &[u8] = b"CHECK:";
        let pattern = &text[self.pattern.clone()];
        let opens = |at: &usize| pattern.get(at + 1) == Some(&pattern[*at]);
        let Some(first) = memchr::memchr2_iter(b'[', b'{', pattern)
            .find(opens)
            .filter(|_| !self.literal)
        else {
            return Vec::new();
        };
        // The grammar knows a prefix only by its looks, so it is given one that it cannot miss.
        let tree = syntax::parse(Grammar::Test, &[HEAD, &pattern[first..]].concat(), &[]);
        let source = |offset: usize| self.pattern.start + first + offset - HEAD.len();
        let mut pieces = Vec::new();
        syntax::visit(tree.root_node(), |node| {
            let kind = match node.kind() {
                _ if node.child_count() > 0 => return true,
                _ if node.start_byte() < HEAD.len() || node.byte_range().is_empty() => {
                    return false;
                }
                "regex" => PieceKind::Regex,
                "number" => PieceKind::Number,
                "builtin" => PieceKind::Builtin,
                "variable_definition" => PieceKind::Definition,
                "variable" => PieceKind::Use,
                "text" | "ERROR" => return false,
                _ => PieceKind::Punctuation,
            };
            pieces.push(Piece {
                kind,
                range: source(node.start_byte())..source(node.end_byte()),
            });
            false
        });
        pieces
    }

    /// The variables in the order in which FileCheck binds them: `[[#N:N+1]]` uses `N` before it defines it.
    pub fn variables(&self, text: &[u8]) -> Vec<Variable> {
        let (mut variables, mut is_numeric, mut definition) = (Vec::new(), false, None);
        for Piece { kind, range } in self.pieces(text) {
            match (kind, &text[range.clone()]) {
                (PieceKind::Punctuation, [b'[', .., last]) => is_numeric = *last == b'#',
                (PieceKind::Punctuation, b"]]") => variables.extend(definition.take()),
                (PieceKind::Use, _) => variables.push(Variable {
                    range,
                    is_definition: false,
                    is_numeric,
                }),
                (PieceKind::Definition, _) => {
                    variables.extend(definition.replace(Variable {
                        range,
                        is_definition: true,
                        is_numeric,
                    }));
                }
                _ => {}
            }
        }
        variables.extend(definition);
        variables
    }
}
