//! Navigation and editing aids for a test. Each is a pure function of a [`TestFile`] and a byte offset, needs no
//! compiler, and works on broken code.
//!
//! [`TestFile`]: wavecheck_testfile::TestFile

mod checked_name;
mod completion;
mod error;
mod folding;
mod hover;
mod invocation;
mod machine;
pub mod markdown;
mod name;
mod occurrence;
mod outline;
mod prefix;
mod referent;
mod rename;
mod semantic;
mod variable;

pub use completion::{
    Completion, CompletionKind, Completions, TRIGGER_CHARACTERS, Vocabulary, completions,
};
pub use error::RenameError;
pub use folding::{Fold, FoldKind, folds};
pub use hover::{Hover, hover};
pub use machine::{MachineTables, machine_completions, operand_hover};
pub use occurrence::Occurrence;
pub use outline::{DocumentSymbol, DocumentSymbolKind, document_symbols};
pub use prefix::opens_directive;
pub use referent::{definition, references};
pub use rename::{prepare_rename, rename};
pub use semantic::{SemanticToken, TokenType, semantic_tokens};

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
