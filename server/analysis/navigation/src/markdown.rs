//! Puts text from a test into Markdown so that it stays text.

/// A fenced block, with its last line ending. No line of `code` can close the fence, and control characters other
/// than tabs and line feeds become spaces.
pub fn code_block(language: &str, code: impl AsRef<[u8]>) -> String {
    let code = String::from_utf8_lossy(code.as_ref())
        .trim_end_matches(['\r', '\n'])
        .replace(|c: char| c.is_control() && c != '\t' && c != '\n', " ");
    let fence = "`".repeat((longest_backticks(&code) + 1).max(3));
    format!("{fence}{language}\n{code}\n{fence}\n")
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

/// Inline code that is fit for a table. A bar ends a cell even there, and renderers disagree on how to escape one.
pub fn code_cell(code: &str) -> String {
    code_span(code.replace('|', "¦"))
}

/// Words for a heading or a table: as they are if Markdown can make nothing of them, or else as code.
pub fn words(words: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " ,()+-=".contains(c);
    match words.trim() {
        plain if !plain.is_empty() && plain.chars().all(is_plain) => plain.to_owned(),
        _ => code_cell(words),
    }
}

fn longest_backticks(code: &str) -> usize {
    code.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}
