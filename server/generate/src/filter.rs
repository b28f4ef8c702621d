//! The regexes that a test's flags supply, and the filters that pick the output lines to check.

use std::borrow::Cow;

use bstr::ByteSlice;

/// A regex in Python's syntax, from a flag.
#[derive(Clone)]
pub(crate) struct Pattern(fancy_regex::Regex);

impl Pattern {
    pub fn new(source: &str) -> Result<Pattern, String> {
        fancy_regex::Regex::new(source)
            .map(Pattern)
            .map_err(|error| format!("'{source}' is not a regular expression: {error}"))
    }

    /// A pattern that backtracks past the engine's limit matches nothing.
    pub fn is_found_in(&self, line: &[u8]) -> bool {
        self.0.is_match(&line.to_str_lossy()).unwrap_or(false)
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_str().fmt(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Keep,
    Drop,
    DropAfter,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Filters(pub Vec<(Action, Pattern)>);

impl Filters {
    /// Whether checked lines may have unchecked ones between them, which rules out `-NEXT`.
    pub fn leave_gaps(&self) -> bool {
        self.0
            .iter()
            .any(|(action, _)| *action != Action::DropAfter)
    }

    /// The lines of `body` that pass, joined by `\n` with none after the last. Without filters, `body`.
    pub fn apply<'a>(&self, body: &'a [u8]) -> Cow<'a, [u8]> {
        if self.0.is_empty() {
            return Cow::Borrowed(body);
        }
        let kept = self
            .judge(body)
            .filter_map(|(line, passes)| passes.then_some(line));
        Cow::Owned(bstr::join("\n", kept))
    }

    /// The lines of `body` up to where `--filter-out-after` cuts it off, and whether each passes.
    pub fn judge<'a>(&self, body: &'a [u8]) -> impl Iterator<Item = (&'a [u8], bool)> {
        let keeps_others = self.0.iter().all(|(action, _)| *action != Action::Keep);
        let mut cut_off = false;
        body.lines().map_while(move |line| {
            if cut_off {
                return None;
            }
            let matching = || {
                self.0
                    .iter()
                    .filter(|(_, pattern)| pattern.is_found_in(line))
                    .map(|(action, _)| *action)
            };
            cut_off = matching().any(|action| action == Action::DropAfter);
            let verdict = matching().find(|action| *action != Action::DropAfter);
            Some((
                line,
                verdict.map_or(keeps_others, |action| action == Action::Keep),
            ))
        })
    }
}
