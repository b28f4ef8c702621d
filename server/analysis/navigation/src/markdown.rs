//! Puts text from a test into Markdown so that it stays text.

/// A fenced block, with its last line ending. No line of `code` can close the fence.
pub fn code_block(language: &str, code: impl AsRef<[u8]>) -> String {
    let code = String::from_utf8_lossy(code.as_ref());
    let fence = "`".repeat((longest_backticks(&code) + 1).max(3));
    format!(
        "{fence}{language}\n{}\n{fence}\n",
        code.trim_end_matches(['\r', '\n'])
    )
}

/// Inline code. Line endings and other control characters become spaces.
pub fn code_span(code: impl AsRef<[u8]>) -> String {
    let code = String::from_utf8_lossy(code.as_ref()).replace(char::is_control, " ");
    let fence = "`".repeat(longest_backticks(&code) + 1);
    let padding = if code.is_empty() || code.starts_with('`') || code.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{code}{padding}{fence}")
}

fn longest_backticks(code: &str) -> usize {
    code.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}
