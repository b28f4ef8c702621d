//! The typed model of a test: its top-level items, their names and bodies, and its directives.
//!
//! Work is layered by cost, and each layer runs only when something asks for it:
//!
//! 1. A scan of line starts cuts the text into [`Item`]s. An edit scans only the items that it touches.
//! 2. A lexer gives an item's [`Token`]s and [`Symbol`]s. It needs no valid syntax, so names resolve while typing.
//! 3. The tree-sitter grammars give a function's [`Block`]s and [`Instruction`]s, and a pattern's [`Piece`]s.
//!
//! Every position is a byte offset into the whole test.

mod body;
mod change;
mod checked;
mod code;
mod directive;
mod file;
mod item;
mod line;
mod outline;
mod pattern;
mod symbol;
mod syntax;
mod token;

pub use body::{Block, Instruction};
pub use directive::{Comment, Directive, Suffix, is_prefix_byte};
pub use file::{Language, TestFile};
pub use item::{Item, ItemKind, Reference};
pub use line::{line_at, line_ending};
pub use pattern::{Piece, PieceKind, Variable};
pub use symbol::{Symbol, SymbolKind};
pub use token::{Token, TokenKind, is_machine_namespace, is_name_byte, unquote};
