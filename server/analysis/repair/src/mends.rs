//! The edits that might mend one failing directive. None deletes a directive, loosens a pattern or touches a `-NOT`.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_check::{Matching, printable};
use wavecheck_filecheck::{CheckFailure, DirectiveKind};
use wavecheck_output::Syntax;
use wavecheck_script::Edit;
use wavecheck_testfile::{Directive, Suffix, TestFile, line_at, line_ending};

use crate::fit::{Fit, fit, has_syntax};
use crate::pattern::{Pattern, is_word_byte};

/// The most lines that are added in one place, and the furthest that a directive is moved.
const LONGEST_GAP: usize = 8;
/// How many lines a directive that may match anywhere is fitted to, and how many of those fits are tried.
const MOST_LINES: usize = 20_000;
const MOST_FITS: usize = 4;

const COST_OF_MOVING: u32 = 2;
const COST_OF_ADDING: u32 = 8;

pub(crate) struct Mend {
    /// In order.
    pub edits: Vec<Edit>,
    /// In the edited text, every directive that begins before this must match.
    pub reach: usize,
    pub cost: u32,
    /// Such as `move "s_nop 0" up`.
    pub summary: String,
}

struct Site<'a> {
    file: &'a TestFile,
    matching: &'a Matching,
    failure: &'a CheckFailure,
    directive: Directive,
}

pub(crate) fn mends(file: &TestFile, matching: &Matching, failure: &CheckFailure) -> Vec<Mend> {
    let Some(directive) = (file.directive_on_line(failure.directive.range.start))
        .filter(|directive| directive.range.start == failure.directive.range.start)
    else {
        return Vec::new();
    };
    let site = Site {
        file,
        matching,
        failure,
        directive,
    };
    let mut mends = match failure.directive.kind {
        _ if failure.is_exclusion() => Vec::new(),
        DirectiveKind::Not => Vec::new(),
        DirectiveKind::Next | DirectiveKind::Empty => {
            site.moves().into_iter().chain(site.in_chain()).collect()
        }
        DirectiveKind::Same => site.patches(site.lines().take(1)),
        // It matches above the previous match. That is another order, and not another spelling.
        _ if (failure.actual.as_ref()).is_some_and(|it| it.end < failure.searched.start) => {
            Vec::new()
        }
        _ => site.patches(site.lines().take(MOST_LINES)),
    };
    mends.retain(|mend| mend.edits.iter().all(|edit| !has_address(&edit.text)));
    mends
}

impl Site<'_> {
    fn text(&self) -> &[u8] {
        self.file.text()
    }

    /// The rest of the previous match's line, and those after it that the directive may match.
    fn lines(&self) -> impl Iterator<Item = Vec<u8>> {
        let searched = &self.matching.input[self.failure.searched.clone()];
        searched.lines().map(canonical)
    }

    fn pattern(&self) -> Option<Pattern<'_>> {
        let Matching { options, input, .. } = self.matching;
        let (values, syntax) = (&self.failure.values, Syntax::of_output(input));
        Pattern::read(self.text(), &self.directive, values, options, syntax)
    }

    fn patches(&self, lines: impl Iterator<Item = Vec<u8>>) -> Vec<Mend> {
        let Some(pattern) = self.pattern() else {
            return Vec::new();
        };
        let is_label = self.directive.suffix == Suffix::Label;
        let mut fits: Vec<Fit> = Vec::new();
        for fit in lines.filter_map(|line| fit(&pattern, &line, is_label)) {
            if fits.iter().all(|other| other.pattern != fit.pattern) {
                fits.insert(fits.partition_point(|other| other.cost <= fit.cost), fit);
                fits.truncate(MOST_FITS);
            }
        }
        let patch = |Fit { pattern: new, cost }| Mend {
            summary: format!("check for `{}`", printable(&new)),
            edits: vec![Edit::replace(self.directive.pattern.clone(), new)],
            reach: self.directive.range.start + 1,
            cost,
        };
        fits.into_iter().map(patch).collect()
    }

    /// Patches the directive for the next line, or adds directives up to a later line that it matches or fits.
    fn in_chain(&self) -> Vec<Mend> {
        let lines: Vec<Vec<u8>> = self.lines().skip(1).take(LONGEST_GAP + 1).collect();
        let mut mends = self.patches(lines.iter().take(1).cloned());
        // A new line would shelter its text from the exclusions that cover that place.
        let is_excluded = self.above().is_some_and(|it| it.suffix == Suffix::Not);
        if is_excluded || self.matching.options.has_implicit_exclusions() {
            return mends;
        }
        let (own, input) = (self.failure.directive.prefix.as_str(), &self.matching.input);
        let matched = (self.failure.found.as_ref()).map(|found| {
            let between = &input[self.failure.searched.start..found.start];
            between.find_iter("\n").count()
        });
        for gap in 1..lines.len() {
            let landing = match matched == Some(gap + 1) {
                true => Some(None),
                false => (self.patches([lines[gap].clone()].into_iter()).pop()).map(Some),
            };
            let Some(patch) = landing else {
                continue;
            };
            // The other RUN lines of the directive's prefix may not print these lines.
            for prefix in self.matching.options.prefixes() {
                let added: Vec<u8> = (lines[..gap].iter())
                    .flat_map(|line| self.directive_for(prefix, line))
                    .collect();
                let first = printable(lines[0].trim_ascii());
                let mut mend = Mend {
                    reach: self.directive.range.start + added.len() + 1,
                    edits: vec![Edit::insert(self.line(&self.directive).start, added)],
                    cost: COST_OF_ADDING * gap as u32 + u32::from(prefix != own),
                    summary: format!("add a check for `{first}`"),
                };
                if let Some(patch) = &patch {
                    mend.edits.extend(patch.edits.iter().cloned());
                    mend.cost += patch.cost;
                }
                mends.push(mend);
            }
        }
        mends
    }

    fn directive_for(&self, prefix: &str, line: &[u8]) -> Vec<u8> {
        let text = self.text();
        let comment = &text[self.line(&self.directive).start..self.directive.range.start];
        let (suffix, pattern) = match line.trim_ascii() {
            b"" => ("-EMPTY:", &b""[..]),
            line if has_syntax(line) => ("-NEXT{LITERAL}: ", line),
            line => ("-NEXT: ", line),
        };
        // The new pattern stands under its neighbour.
        let padding = text[self.directive.suffix_range.end..self.directive.pattern.start].get(1..);
        let padding = padding.filter(|_| !pattern.is_empty()).unwrap_or_default();
        let (head, ending) = (format!("{prefix}{suffix}"), line_ending(text).as_bytes());
        [comment, head.as_bytes(), padding, pattern, ending].concat()
    }

    /// Brings a later directive of the chain up, or exchanges this one's pattern with that of the one above.
    fn moves(&self) -> Vec<Mend> {
        let (text, here) = (self.text(), self.line(&self.directive).start);
        let in_chain = (self.file.directives(self.directive.range.end..text.len()))
            .filter(|it| it.range.start > self.directive.range.start)
            .filter(|it| self.is_ours(it) || it.suffix == Suffix::Not && it.enabled)
            .take_while(|it| matches!(it.suffix, Suffix::Next | Suffix::Empty));
        let summary =
            |it: &Directive| format!("move `{}` up", printable(&text[it.pattern.clone()]));
        let mut mends = Vec::new();
        for later in in_chain.take(LONGEST_GAP) {
            let line = self.line(&later);
            let moved = [&text[line.clone()], line_ending(text).as_bytes()].concat();
            // The line goes with the line ending above it, as it may be the last and have none.
            let above = text[..line.start].strip_suffix(b"\n").unwrap_or_default();
            let start = above.strip_suffix(b"\r").unwrap_or(above).len();
            mends.push(Mend {
                reach: here + moved.len(),
                edits: vec![Edit::insert(here, moved), Edit::delete(start..line.end)],
                cost: COST_OF_MOVING,
                summary: summary(&later),
            });
        }
        let own = &self.directive;
        if let Some(above) = self.above()
            && matches!(above.suffix, Suffix::Plain | Suffix::Next)
            && own.suffix == Suffix::Next
            && (&text[above.prefix.clone()], above.literal)
                == (&text[own.prefix.clone()], own.literal)
        {
            mends.push(Mend {
                edits: vec![
                    Edit::replace(above.pattern.clone(), &text[own.pattern.clone()]),
                    Edit::replace(own.pattern.clone(), &text[above.pattern.clone()]),
                ],
                reach: own.range.end,
                cost: COST_OF_MOVING,
                summary: summary(own),
            });
        }
        let stands_alone = |it: &Directive| {
            let comment = &text[self.line(it).start..it.range.start];
            !comment.iter().copied().any(is_word_byte)
        };
        let is_excluded = self.above().is_some_and(|it| it.suffix == Suffix::Not);
        mends.retain(|_| stands_alone(own) && !is_excluded);
        mends
    }

    /// The directive of this RUN line that comes before the failing one.
    fn above(&self) -> Option<Directive> {
        let from = (self.failure.label.as_ref()).map_or(0, |label| self.line_of(&label.range));
        let earlier = self.file.directives(from..self.line(&self.directive).start);
        let is_earlier = |it: &Directive| it.range.start < self.directive.range.start;
        earlier
            .filter(|it| is_earlier(it) && self.is_ours(it))
            .last()
    }

    fn is_ours(&self, directive: &Directive) -> bool {
        let prefix = &self.text()[directive.prefix.clone()];
        (self.matching.options.prefixes().iter()).any(|ours| ours.as_bytes() == prefix)
    }

    fn line(&self, directive: &Directive) -> Range<usize> {
        line_at(self.text(), directive.range.start)
    }

    fn line_of(&self, range: &Range<usize>) -> usize {
        line_at(self.text(), range.start).start
    }
}

/// The line with one space for each run of blanks, and none at its end.
fn canonical(line: &[u8]) -> Vec<u8> {
    let mut line = line.trim_ascii_end().replace("\t", " ");
    line.dedup_by(|a, b| *a == b' ' && *b == b' ');
    line
}

/// The address of one of the compiler's own objects differs from run to run.
fn has_address(text: &[u8]) -> bool {
    let mut words = text.split(|&byte| !is_word_byte(byte));
    words
        .any(|word| word.len() == 14 && matches!(word, [b'0', b'x', b'5' | b'7' | b'a' | b'f', ..]))
}
