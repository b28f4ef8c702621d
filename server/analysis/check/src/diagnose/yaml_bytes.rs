//! Bytes that LLVM's YAML reader rejects even in a comment, such as a Latin-1 letter.

use wavecheck_testfile::{Language, TestFile};

use crate::{Diagnostic, Severity};

/// The offset of the first one in a MIR test.
pub(crate) fn first_rejected(file: &TestFile) -> Option<usize> {
    let text = Some(file.text()).filter(|_| file.language() == Language::Mir)?;
    let is_control = |byte: &u8| byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n' | b'\r');
    match std::str::from_utf8(text) {
        Err(error) => Some(error.valid_up_to()),
        // A pass with no early exit is vectorized.
        Ok(_)
            if text
                .iter()
                .fold(false, |found, byte| found | is_control(byte)) =>
        {
            text.iter().position(is_control)
        }
        Ok(_) => None,
    }
}

pub(super) fn diagnose(file: &TestFile) -> Option<Diagnostic> {
    let offset = first_rejected(file)?;
    let byte = file.text()[offset];
    let message = format!(
        "`llc` reads MIR as printable UTF-8, comments too, and rejects the byte {byte:#04x}; remove or re-encode it"
    );
    Some(Diagnostic::new(
        Severity::Error,
        "syntax-error",
        offset..offset + 1,
        message,
    ))
}
