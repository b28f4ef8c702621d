//! Finding `-LABEL` directives in an input without first making all of it canonical.

use std::{cell::OnceCell, ops::Range};

use memchr::memmem::Finder;

use wavecheck_memo::Digest;

use crate::{
    canonical::{Canonical, is_blank},
    chunk::ParsedDirective,
    limits::TooCostly,
    lines,
    options::Rules,
};

pub(crate) struct Label {
    /// Its positions count from its own start, so that it stays valid when it moves.
    pub entry: ParsedDirective,
    pub hash: Digest,
    /// The longest plain word of the pattern, which finds candidate lines. `None` if a match can span lines.
    word: Option<Finder<'static>>,
}

impl Label {
    pub fn new(entry: ParsedDirective, hash: Digest, rules: &Rules) -> Label {
        let bound = entry.pattern.unbound();
        let word = (bound.literals().into_iter())
            .flat_map(|literal| literal.split(|&byte| is_blank(byte)))
            .max_by_key(|word| word.len())
            .filter(|word| !word.is_empty() && !rules.ignore_case && !bound.crosses_lines())
            .map(|word| Finder::new(word).into_owned());
        Label { entry, hash, word }
    }
}

pub(crate) struct LabelFinder<'a> {
    input: &'a [u8],
    strict_whitespace: bool,
    whole: OnceCell<Canonical<'a>>,
}

impl<'a> LabelFinder<'a> {
    pub fn new(input: &'a [u8], rules: &Rules) -> Self {
        LabelFinder {
            input,
            strict_whitespace: rules.strict_whitespace,
            whole: OnceCell::new(),
        }
    }

    /// The label's first match at or after `from`.
    pub fn find(&self, label: &Label, mut from: usize) -> Result<Option<Range<usize>>, TooCostly> {
        let (input, pattern) = (self.input, label.entry.pattern.unbound());
        let Some(word) = &label.word else {
            let whole = self
                .whole
                .get_or_init(|| Canonical::new(input, self.strict_whitespace));
            let found = pattern.find(&whole.text, whole.position_of(from)..whole.text.len())?;
            return Ok(found.map(|found| whole.original(found.range)));
        };
        while let Some(offset) = word.find(&input[from..]) {
            let start = from + lines::start(&input[from..], offset);
            from = lines::next(input, from + offset).unwrap_or(input.len());
            let line = Canonical::new(&input[start..from], self.strict_whitespace);
            let length = line.text.len() - usize::from(line.text.ends_with(b"\n"));
            if let Some(found) = pattern.find(&line.text, 0..length)? {
                let range = line.original(found.range);
                return Ok(Some(start + range.start..start + range.end));
            }
        }
        Ok(None)
    }
}
