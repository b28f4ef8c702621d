//! The patch that `--diff` prints.

use std::io::IsTerminal;
use std::path::Path;

use crate::progress::Progress;
use crate::terminal;

pub fn print(progress: &Progress, patch: &[u8]) {
    if std::io::stdout().is_terminal() {
        progress.print(&terminal::coloured(patch));
    } else {
        progress.print_bytes(patch);
    }
}

pub fn between(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let path = terminal::shown(path);
    let mut patch = format!("--- {path}\n+++ {path}\n").into_bytes();
    let lines = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(5))
        .diff_lines(old, new);
    for hunk in lines.unified_diff().iter_hunks() {
        hunk.to_writer(&mut patch).expect("a vector takes all");
    }
    patch
}
