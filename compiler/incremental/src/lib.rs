//! Gives a compiler's output for a test while compiling only what has changed.
//!
//! The compiler never sees comments, so an edit to them is a cache hit for any tool. For llc, the functions that an
//! edit reaches are cut out as a slice, compiled, and spliced into the previous output. That is done only where the
//! command line, the code and the output all show that functions are independent; [`WholeReason`] lists the other cases.

mod bases;
mod compilation;
mod flags;
mod guard;
mod incremental;
mod need;
mod output;
mod reason;
mod source;

pub use incremental::{Compiled, Incremental, Route};
pub use need::Need;
pub use output::{function_bodies, without_label_numbers};
pub use reason::WholeReason;
pub use source::{Slice, reached_functions};
