//! FileCheck: directives and a compiler's output in, matches and failures out. No I/O.
//!
//! The exit code and the first failure are always those of LLVM's FileCheck. Beyond that, a
//! [`Report`] names every other failing directive.
//!
//! A check text is cut into chunks (`chunk`), in which a run's directives are found (`scan`) and
//! parsed (`pattern`), then grouped by label (`program`). The input is cut at the labels (`label`,
//! `check`), and each block is matched on its own (`block`). A [`MatchMemo`] remembers chunks and
//! blocks by their content.

mod block;
mod canonical;
mod check;
mod chunk;
mod command_line;
mod label;
mod limits;
mod lines;
mod memo;
mod options;
mod pattern;
mod print;
mod program;
mod regex;
mod report;
mod scan;
mod variables;

pub use check::{check, matches};
pub use command_line::{Outcome, command_line};

pub use memo::MatchMemo;
pub use options::{Options, OptionsError};
pub use regex::Fragment;
pub use report::{
    CheckFailure, CheckFailureKind, Directive, DirectiveKind, Error, ErrorKind, Match, Report,
    Value,
};
