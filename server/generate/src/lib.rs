//! Turns a compiler's output into a test's check lines, as LLVM's update scripts do. No I/O.
//!
//! A [`Plan`] names the commands to run. Given their output, it has a generator draft the script's
//! text for each function, keeps from the draft only what is safe, and returns minimal edits.

mod asm;
mod check;
mod choice;
mod conversion;
mod definition;
mod draft;
mod edits;
mod escape;
mod filter;
mod flags;
mod frame;
mod input;
mod ir;
mod line;
mod memo;
mod merge;
mod mir;
mod note;
mod outcome;
mod output;
mod pass;
mod plan;
mod prefixes;
mod release;
mod replace;
mod runs;
mod safety;
mod settings;

pub use flags::Flags;
pub use memo::Memo;
pub use merge::resolve_conflicts;
pub use note::Generator;
pub use outcome::{Change, Conflict, Generated, LeftAlone, Reason, Refusal, Stale, name_runs};
pub use plan::{Bodies, Options, Output, Plan, Request};
