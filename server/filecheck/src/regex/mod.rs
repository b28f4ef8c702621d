//! POSIX extended regular expressions, with the captures that LLVM's engine gives.
//!
//! A match is the leftmost and then the longest. Within it, each element of the top-level
//! sequence in turn takes as much as it can. Nothing is compiled: a search walks the syntax tree,
//! since a directive is matched once, and nearly always on the very next line.

mod backrefs;
mod class;
mod fragment;
mod literal;
mod search;
mod syntax;
mod tree;

pub(crate) use backrefs::search_with_backrefs;
pub(crate) use class::ByteSet;
pub use fragment::Fragment;
pub(crate) use literal::find_literal;
pub(crate) use search::{Step, search};
pub(crate) use syntax::{Regex, SyntaxError};
pub(crate) use tree::{Look, Node};
