//! Navigation and editing aids for a test. Each is a pure function of a [`TestFile`] and a byte offset, needs no
//! compiler, and works on broken code.
//!
//! [`TestFile`]: wavecheck_testfile::TestFile

mod completion;
mod folding;
mod hover;
mod invocation;
pub mod markdown;
mod name;
mod outline;
mod prefix;
mod rename;
mod semantic;
mod target;
mod variable;

pub use completion::{
    Completion, CompletionKind, Completions, TRIGGER_CHARACTERS, Vocabulary, completions,
};
pub use folding::{Fold, FoldKind, folds};
pub use hover::{Hover, hover};
pub use outline::{DocumentSymbol, DocumentSymbolKind, document_symbols};
pub use prefix::opens_directive;
pub use rename::{RenameError, prepare_rename, rename};
pub use semantic::{SemanticToken, TokenType, semantic_tokens};
pub use target::{Occurrence, definition, references};

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
