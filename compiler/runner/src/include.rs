//! Finds the assembler's directives that read a file. They work in inline assembly too.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i-u){pattern}")).expect("the pattern is valid")
}

/// `None` if the text can include nothing. Otherwise the paths that are spelt out, though a macro may build others.
pub(crate) fn paths(text: &[u8]) -> Option<Vec<String>> {
    /// A directive, or an escape in a string of IR that could hide a letter of one.
    static SUSPECT: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\.(include|incbin|macro|irp)|\\(2e|[4-7][0-9a-f])"));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| regex(r"\\([0-9a-f]{2})"));
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        regex(r#"\.(?:(?:include|incbin)\b[ \t]*(?:"([^"\n]*)")?|(?:macro|irpc?)\b)"#)
    });

    if !SUSPECT.is_match(text) {
        return None;
    }
    let text = ESCAPE.replace_all(text, |escape: &Captures| {
        [u8::from_str_radix(&String::from_utf8_lossy(&escape[1]), 16).unwrap_or_default()]
    });
    let mut directives = DIRECTIVE.captures_iter(&text).peekable();
    directives.peek()?;
    let paths = directives.filter_map(|directive| Some(directive.get(1)?.as_bytes()));
    Some(
        paths
            .map(String::from_utf8_lossy)
            .map(Cow::into_owned)
            .collect(),
    )
}

/// The paths that the assembler says it could not open.
pub(crate) fn not_found(messages: &[u8]) -> impl Iterator<Item = Cow<'_, str>> {
    static MESSAGE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"Could not find (?:include|incbin) file '(.*)'"));
    (MESSAGE.captures_iter(messages))
        .filter_map(|message| Some(String::from_utf8_lossy(message.get(1)?.as_bytes())))
}
