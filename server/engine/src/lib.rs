//! All that the command line and the language server can do. They only convert and print.
//!
//! An [`Engine`] gives each test its compiler. A [`Suite`] works through tests on disk, and an [`Editor`] keeps open
//! documents checked. All of it is synchronous: an editor gets its threads and its time from a [`Clock`].

mod check;
mod compilers;
mod diff;
mod discover;
mod disk;
mod doctor;
mod editor;
mod error;
mod explain;
mod git;
mod lint;
mod log;
mod reproduce;
mod roles;
mod runs;
mod save;
mod settings;
mod show;
mod slow;
mod stale;
mod suite;
mod tables;
mod update;
mod urgency;
mod watch;

pub use check::{Judgement, Remedy};
pub use compilers::{Engine, Offer};
pub use diff::{DiffRequest, diff};
pub use discover::{Found, find_tests};
pub use doctor::{Checkup, Tool, checkup};
pub use editor::*;
pub use error::{Error, Result};
pub use explain::SavedBaseline;
pub use lint::Linted;
pub use log::start_log;
pub use reproduce::{Debugger, Destination, Launch, Written, with_llc_flags};
pub use roles::{embedded_version, filecheck, run_if_internal};
pub use runs::RunsOutcome;
pub use settings::{Settings, UpdateOnSave};
pub use show::{Sight, show};
pub use stale::StaleFunction;
pub use suite::{CheckOptions, Suite, SuiteObserver};
pub use update::{Update, UpdateOptions};
pub use watch::{Changed, Inputs, Watch};
pub use wavecheck_process::keep_heap_small;

// The plain data in the engine's answers.
pub use wavecheck_changes::{Diff, Format as ReportFormat, Summary};
pub use wavecheck_check::{
    CompilingRun, Diagnostic, Mismatch, Severity, Test, count, name_runs, printable,
};
pub use wavecheck_generate::Flags;
pub use wavecheck_insight::{
    Action as LensAction, Explanation, Graph, GraphBlock, Lens, Question, View,
};
pub use wavecheck_navigation::{
    CompletionKind, DocumentSymbol, DocumentSymbolKind, FoldKind, Hover, TRIGGER_CHARACTERS,
    TokenType,
};
pub use wavecheck_reproduce::Goal;
pub use wavecheck_review::{Finding, LINTS, Refactor, RunsEdit};
pub use wavecheck_runner::{Priority, ScratchRoot, Ticket, Verdict};
pub use wavecheck_script::{Edit, RunIndex, quote};
pub use wavecheck_testfile::{TestFile, line_at};
