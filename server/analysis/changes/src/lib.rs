//! What a change did to each function, measured from its old checks and its new. Nothing here needs a compiler.

mod attention;
mod block;
mod dataflow;
mod diff;
mod difference;
mod figures;
mod report;
mod statement;

pub use attention::{Attention, Concern};
pub use diff::{
    Cause, ChangeNote, Check, Diff, FunctionDiff, Group, InstructionEdit, NoteKind, Occurrence,
    Versions,
};
pub use difference::{Difference, Trend, differences};
pub use figures::Figures;
pub use report::{Format, Summary};
