//! Turns a compiler's output into a test's check lines, as LLVM's update scripts do. No I/O.
//!
//! A [`Plan`] names the commands to run. Given their output, it has a generator draft the script's
//! text for each function, keeps from the draft only what is safe, and returns minimal edits.

mod analysis;
mod args;
mod asm;
mod check;
mod choice;
mod conversion;
mod definition;
mod dialect;
mod draft;
mod edits;
mod escape;
mod filter;
mod flags;
mod frame;
mod generator;
mod input;
mod ir;
mod layout;
mod line;
mod mc;
mod memo;
mod merge;
mod mir;
mod note;
mod options;
mod outcome;
mod output;
mod pass;
mod piped;
mod plan;
mod prefixes;
mod replace;
mod request;
mod rewrite;
mod run;
mod safety;

pub use flags::Flags;
pub use generator::Generator;
pub use memo::Memo;
pub use merge::{BothSides, keep_both_sides, resolve_conflicts};
pub use options::Options;
pub use outcome::{
    Change, Conflict, Generated, LeftAlone, Reason, Recourse, Refusal, Stale, name_runs,
};
pub use plan::{Bodies, Plan};
pub use request::{Output, Request};
pub use rewrite::Rewrite;
