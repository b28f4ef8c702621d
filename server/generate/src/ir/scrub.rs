//! Removes from printed IR what checks ignore: spacing, comments and details that vary.

use std::{borrow::Cow, sync::LazyLock};

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

use super::{
    style::Style,
    values::{is_word, node, run},
};

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Single spaces within lines and none at their ends, where `attributes` also removes any `#N`.
pub(crate) fn spacing(text: &[u8], attributes: bool) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    for (index, line) in text.split_str("\n").enumerate() {
        if index > 0 {
            result.push(b'\n');
        }
        let start = result.len();
        let (mut indent, code) = line.split_at(run(line, is_blank));
        // The script loses the indentation before a word of one letter, such as a comment's `;`.
        if code.get(1).is_some_and(|&byte| is_blank(byte)) {
            indent = &indent[..indent.len().min(usize::from(index == 0))];
        }
        for &byte in indent {
            let width = if byte == b'\t' {
                2 - (result.len() - start) % 2
            } else {
                1
            };
            result.resize(result.len() + width, b' ');
        }
        for word in code
            .split(|&byte| is_blank(byte))
            .filter(|word| !word.is_empty())
        {
            result.extend_from_slice(word);
            result.push(b' ');
        }
        let kept = without_tail(&result[start..], attributes).len();
        result.truncate(start + kept);
    }
    result
}

fn without_tail(mut line: &[u8], attributes: bool) -> &[u8] {
    loop {
        line = line.trim_ascii_end();
        let digits = line
            .iter()
            .rev()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        match line[..line.len() - digits].strip_suffix(b"#") {
            Some(rest) if attributes && digits > 0 => line = rest,
            _ => return line,
        }
    }
}

/// The line up to `marker`. Like the script, this takes a `;` in a string for a comment too.
pub(super) fn before<'a>(line: &'a [u8], marker: &str) -> &'a [u8] {
    line.find(marker)
        .map_or(line, |at| line[..at].trim_ascii_end())
}

/// A signature with a wildcard for each run of attachments other than `!dbg`.
pub(super) fn attachments(signature: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(signature.len());
    let (mut rest, mut hiding) = (signature, false);
    while let Some((&first, tail)) = rest.split_first() {
        let (kind, after) = tail.split_at(if first == b'!' { run(tail, is_word) } else { 0 });
        let hides = kind != b"dbg" && kind.first().is_some_and(|byte| !byte.is_ascii_digit());
        if hides {
            let operand = after.trim_ascii_start();
            rest = operand[node(operand)..].trim_ascii_start();
            if !hiding {
                result.extend_from_slice(b"{{.*}}");
            }
        } else {
            result.push(first);
            rest = tail;
        }
        hiding = hides;
    }
    result
}

/// A global's definition with its integers as hexadecimal expressions.
pub(super) fn hexadecimal(line: &[u8]) -> Cow<'_, [u8]> {
    static INTEGER: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(i[0-9]+) ([0-9]+)"));
    INTEGER.replace_all(line, |found: &Captures| {
        match found[2].to_str_lossy().parse::<u128>() {
            Ok(value) => format!("{} [[#{value:#x}]]", found[1].as_bstr()).into_bytes(),
            Err(_) => found[0].to_vec(),
        }
    })
}

/// A metadata pattern with wildcards for a producer's version and a file's directories.
pub(super) fn build_details(mut pattern: Vec<u8>, style: &Style) -> Vec<u8> {
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| regex(r#""(?:.+ )?(\w+ version )[\d.]+[^" ]*(?: \([^)]+\))?"#));
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )"(.*)""#));
    if pattern.contains_str(" version ") {
        pattern = VERSION
            .replace_all(&pattern, br#""{{.*}}${1}{{.*}}"#)
            .into_owned();
    }
    if pattern.contains_str("!DIFile(") {
        let hide = |found: &Captures| {
            // Older scripts hide all up to the line's last quote, and leave an empty directory be.
            let after = match found[3].find_byte(b'"') {
                Some(end) if style.dialect.hides_directory_only => {
                    [&found[3][end + 1..], b"\""].concat()
                }
                None if found[3].is_empty() && !style.dialect.hides_directory_only => {
                    return found[0].to_vec();
                }
                _ => Vec::new(),
            };
            [&found[1], b"{{.*}}", &found[2], b"{{.*}}", &after].concat()
        };
        pattern = FILE.replace_all(&pattern, hide).into_owned();
    }
    pattern
}

fn regex(source: &str) -> Regex {
    regex::bytes::RegexBuilder::new(source)
        .unicode(false)
        .build()
        .expect("the regex is a constant")
}
