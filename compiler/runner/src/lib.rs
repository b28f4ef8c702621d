//! Runs a test's RUN lines as lit would, without a shell and without trusting them.
//!
//! A [`Job`] is one run of one tool, and a pure function of its arguments and inputs: the files that it
//! reads go in as bytes and those that it writes come out as bytes. That is what lets the [`Runner`]
//! share, cache and confine jobs. A test's temporary files exist only in memory.

mod blob;
mod cache;
mod choice;
mod dependency;
mod error;
pub mod git;
mod include;
mod job;
mod key;
mod launch;
pub mod lit;
mod outcome;
mod path;
mod policy;
mod reducer;
mod repository;
mod runner;
mod scheduler;
mod shell;
mod ticket;
mod tool;
mod toolchain;

pub use blob::{Blob, Source};
pub use cache::Cache;
pub use choice::{Choice, Chooser, ChosenBy, Consent, Location, Rejection};
pub use dependency::Dependency;
pub use error::{Cancelled, Problem, Refusal, RunError, ToolchainError};
pub use job::{Job, Origin, Output, OwnText};
pub use key::Key;
pub use launch::Worker;
pub use outcome::{RunOutcome, Stage, TestOutcome, Verdict};
pub use path::SCRATCH;
pub use reducer::{INTERESTING, Reduction};
pub use runner::{Config, Counters, Runner};
pub use scheduler::RunningJob;
pub use shell::{FileCheckCall, Host};
pub use ticket::{Priority, Ticket};
pub use toolchain::{Baseline, BaselineError, Description, Manifest, Toolchain, Version};
pub use wavecheck_process::{Limits, ScratchRoot, Status};
