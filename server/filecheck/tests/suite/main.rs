//! Tests of the crate through its public interface.

mod agreement;
mod cases;
mod command_line;
mod garbage;
mod limits;
mod memo;
mod oracle;
mod reports;

use bytes::Bytes;
use wavecheck_filecheck::{MatchMemo, Options, Report};

fn options(flags: &[&str]) -> Options {
    Options::parse(&[flags, &["-"]].concat(), None, None).unwrap()
}

fn bytes(text: &str) -> Bytes {
    Bytes::copy_from_slice(text.as_bytes())
}

fn check(flags: &[&str], checks: &str, input: &str) -> Report {
    wavecheck_filecheck::check(
        &options(flags),
        &bytes(checks),
        &bytes(input),
        &MatchMemo::default(),
    )
}

/// Counts from one.
fn line_of(text: &str, at: usize) -> usize {
    1 + text[..at].matches('\n').count()
}
