//! Finds the lines of a test that lit reads.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

use crate::error::{ErrorKind, ScriptError};
use crate::{Text, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keyword {
    Run,
    Xfail,
    Requires,
    Unsupported,
    AllowRetries,
    End,
    Define,
    Redefine,
}

impl Keyword {
    /// All but `REDEFINE:`, which the search for `DEFINE:` finds.
    const SEARCHED: [Keyword; 7] = [
        Keyword::Run,
        Keyword::Xfail,
        Keyword::Requires,
        Keyword::Unsupported,
        Keyword::AllowRetries,
        Keyword::End,
        Keyword::Define,
    ];

    /// Whether lit would read a keyword if a colon followed `word`, as it does in `[[DRY_RUN:%.*]]`.
    pub fn ends(word: &[u8]) -> bool {
        let mut stems = Keyword::SEARCHED
            .iter()
            .filter_map(|keyword| keyword.spelling().strip_suffix(':'));
        stems.any(|stem| word.ends_with(stem.as_bytes()))
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Keyword::Run => "RUN:",
            Keyword::Xfail => "XFAIL:",
            Keyword::Requires => "REQUIRES:",
            Keyword::Unsupported => "UNSUPPORTED:",
            Keyword::AllowRetries => "ALLOW_RETRIES:",
            Keyword::End => "END.",
            Keyword::Define => "DEFINE:",
            Keyword::Redefine => "REDEFINE:",
        }
    }
}

/// A line that holds a keyword. lit takes one anywhere in a line, even as the end of a longer word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeywordLine {
    pub keyword: Keyword,
    /// From the keyword to the end of the line, without trailing white space.
    pub range: Range<usize>,
    /// Counted from 1.
    pub line: usize,
}

impl KeywordLine {
    /// What follows the keyword.
    pub fn value_range(&self) -> Range<usize> {
        self.range.start + self.keyword.spelling().len()..self.range.end
    }

    pub(crate) fn value(&self, test: &[u8]) -> Result<Text, ScriptError> {
        let range = self.value_range();
        match str::from_utf8(&test[range.clone()]) {
            Ok(value) => Ok(Text::written(value.trim_end(), range.start)),
            Err(error) => {
                let byte = range.start + error.valid_up_to();
                Err(ErrorKind::NotUtf8(self.keyword.spelling()).at(byte..byte + 1))
            }
        }
    }

    /// The value with `%(line)`, `%(line+N)` and `%(line-N)` replaced.
    pub(crate) fn numbered_value(&self, test: &[u8]) -> Result<Text, ScriptError> {
        let value = self.value(test)?;
        Ok(value.rewrite(|index, result| {
            let (offset, len) = line_offset(&value[index..])?;
            let number = (self.line as i64).saturating_add(offset).to_string();
            result.push_replacement(&number, value.source_range(index..index + len), false);
            Some(len)
        }))
    }
}

/// The offset in a line substitution at the start of `text`, and that substitution's length.
fn line_offset(text: &str) -> Option<(i64, usize)> {
    let rest = text.strip_prefix("%(line")?;
    if rest.starts_with(')') {
        return Some((0, "%(line)".len()));
    }
    let signed = rest.trim_start_matches(' ');
    let digits = signed.strip_prefix(['+', '-'])?.trim_start_matches(' ');
    let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let amount: i64 = digits[..digits.len() - after.len()].parse().ok()?;
    let len = text.len() - after.strip_prefix(')')?.len();
    Some((
        if signed.starts_with('-') {
            -amount
        } else {
            amount
        },
        len,
    ))
}

pub(crate) fn contains_keyword(text: &[u8]) -> bool {
    Keyword::SEARCHED
        .iter()
        .any(|keyword| memmem::find(text, keyword.spelling().as_bytes()).is_some())
}

pub(crate) fn line_end(text: &[u8], from: usize) -> usize {
    memchr(b'\n', &text[from..]).map_or(text.len(), |length| from + length)
}

/// The keyword lines up to a bare `END.`, and at most one more than the limit allows.
pub(crate) fn scan(test: &[u8]) -> Vec<KeywordLine> {
    let mut found = Vec::new();
    for keyword in Keyword::SEARCHED {
        let finder = memmem::Finder::new(keyword.spelling());
        let mut from = 0;
        for _ in 0..=limits::KEYWORD_LINES {
            let Some(start) = finder.find(&test[from..]).map(|index| from + index) else {
                break;
            };
            from = line_end(test, start);
            found.push(match keyword {
                Keyword::Define if test[..start].ends_with(b"RE") => {
                    (start - 2..from, Keyword::Redefine)
                }
                _ => (start..from, keyword),
            });
        }
    }
    found.sort_unstable_by_key(|(range, _)| range.start);
    found.dedup_by_key(|(range, _)| range.end);
    found.truncate(limits::KEYWORD_LINES + 1);

    let mut lines = Vec::with_capacity(found.len());
    let (mut line, mut counted) = (1, 0);
    for (range, keyword) in found {
        line += memchr_iter(b'\n', &test[counted..range.start]).count();
        counted = range.start;
        let range = range.start..range.start + test[range].trim_ascii_end().len();
        let ends_script = keyword == Keyword::End && range.len() == keyword.spelling().len();
        lines.push(KeywordLine {
            keyword,
            range,
            line,
        });
        if ends_script {
            break;
        }
    }
    lines
}
