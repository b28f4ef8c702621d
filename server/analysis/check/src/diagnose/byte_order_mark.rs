//! The byte-order mark, which some editors add and `llc` rejects.

use std::fs::File;
use std::io::Read;

use wavecheck_script::Edit;
use wavecheck_testfile::line_at;

use crate::{Diagnostic, Severity, Test};

const MARK: &[u8; 3] = b"\xef\xbb\xbf";
const CODE: &str = "byte-order-mark";
const MESSAGE: &str =
    "the file starts with a byte-order mark, which `llc` rejects; save it as UTF-8 without one";

pub fn byte_order_mark(text: &[u8]) -> Option<Diagnostic> {
    let diagnostic = || Diagnostic::new(Severity::Error, CODE, 0..MARK.len(), MESSAGE);
    text.starts_with(MARK).then(|| {
        diagnostic().with_fix(
            "Remove the byte-order mark",
            vec![Edit::delete(0..MARK.len())],
        )
    })
}

/// Most editors keep the mark out of the text that they show, and put it back when they save.
pub fn hidden_byte_order_mark(test: &Test) -> Option<Diagnostic> {
    if test.lineage.has_shown_mark {
        return None;
    }
    let mut start = [0; 3];
    File::open(Some(test.path()).filter(|path| path.is_file())?)
        .ok()?
        .read_exact(&mut start)
        .ok()?;
    let message = format!("{MESSAGE} (Neovim: `:set nobomb`; VS Code: Change File Encoding)");
    (start == *MARK && !test.text().starts_with(MARK))
        .then(|| Diagnostic::new(Severity::Error, CODE, line_at(test.text(), 0), message))
}
