//! lit's test language: `RUN:` lines, their substitutions and shell syntax, and the conditions on a test.
//!
//! Every `Range<usize>` here is a byte range in the test, unless its documentation says otherwise.

mod arguments;
mod command;
mod compiler;
mod condition;
mod conditional;
mod definition;
mod edit;
mod error;
mod keyword;
pub mod limits;
mod release;
mod run;
mod script;
mod shell;
mod substitution;
mod target;
mod text;

pub use arguments::{Argument, arguments, split_flag};
pub use command::{
    Command, Connector, Flag, List, Pipeline, Prefix, Redirect, RedirectKind, Word, Wrapper,
};
pub use compiler::{CompilerCommand, Passes, Selector, is_compiler};
pub use condition::{Condition, Features};
pub use definition::Definition;
pub use edit::{Edit, OffsetMap, apply, compose};
pub use error::{ErrorKind, ScriptError};
pub use keyword::{Keyword, KeywordLine};
pub use release::Release;
pub use run::{Run, RunIndex, RunLines};
pub use script::{Expectation, Script};
pub use shell::{parse_shell, quote};
pub use substitution::{Paths, Substitution};
pub use target::{Architecture, Target, Triple};
pub use text::Text;
