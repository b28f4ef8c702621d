//! Finding our place again after a failure, so that one fault is reported once.

use std::ops::Range;

use super::{Matcher, RawFailure};
use crate::{
    CheckFailureKind, DirectiveKind,
    chunk::ParsedDirective,
    limits::TooCostly,
    lines,
    pattern::{BoundPattern, Occurrence},
};

/// How far around its expected line a `-NEXT` directive is sought, and how many matches are tried.
const BYTES_BEHIND: usize = 4 * 1024;
const BYTES_AHEAD: usize = 32 * 1024;
const CANDIDATES: usize = 8;
/// A match this near needs one more directive to agree with it, and a farther one needs three.
const NEAR_BYTES: usize = 256;

/// How well the end of the last match tells where the next directive belongs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchor {
    Firm,
    /// `-NEXT` directives have failed since. If only their lines changed, this line comes next.
    Slipping(Option<usize>),
    /// A directive that could have matched anywhere has failed since.
    Lost,
}

impl Matcher<'_> {
    /// Reports an ordered directive's failure and decides where to go on. A search that is too
    /// costly finds nothing here, since the failure stands either way.
    pub(super) fn recover(
        &mut self,
        index: usize,
        bound: &BoundPattern,
        kind: CheckFailureKind,
        found: Option<Occurrence>,
    ) -> Result<(), TooCostly> {
        let item = self.items[index];
        let searched = self.at..self.text.len();
        let found = found.map(|found| found.range);
        let (actual, place, anchor) = match item.entry.kind {
            DirectiveKind::Same => (Some(self.at), None, Anchor::Firm),
            DirectiveKind::Next | DirectiveKind::Empty => {
                let line = self.next_line(self.at);
                let after = line.and_then(|line| self.next_line(line));
                (
                    line,
                    self.realign(index, bound, line).unwrap_or(None),
                    Anchor::Slipping(after),
                )
            }
            DirectiveKind::Count(_) => (
                self.most_similar(bound, searched.clone()),
                None,
                Anchor::Lost,
            ),
            _ => {
                // If the previous directive matched too far down, this one lies in between.
                let passed = bound
                    .find(self.text, self.previous..self.at)
                    .unwrap_or(None)
                    .filter(|found| found.range.end < self.at);
                let actual = passed.as_ref().map(|found| found.range.start);
                (
                    actual.or_else(|| self.most_similar(bound, searched.clone())),
                    passed,
                    Anchor::Lost,
                )
            }
        };
        self.fail(
            Some(item),
            RawFailure {
                kind,
                searched,
                found,
                actual,
                values: bound.values(),
            },
        );
        self.anchor = anchor;
        match place {
            Some(found) => {
                item.entry
                    .pattern
                    .define(&found, self.text, &mut self.scope)?;
                (self.at, self.anchor) = (found.range.end, Anchor::Firm);
                self.previous = self.previous.min(self.at);
            }
            None => self.leave_unmatched(item),
        }
        Ok(())
    }

    /// Matches a directive whose place depends on one that has failed.
    pub(super) fn resume(&mut self, index: usize, bound: &BoundPattern) -> Result<(), TooCostly> {
        let item = self.items[index];
        let searched = self.at..self.text.len();
        let found = match (item.entry.kind, self.anchor) {
            (DirectiveKind::Same, _) => None,
            (DirectiveKind::Next | DirectiveKind::Empty, Anchor::Slipping(line)) => {
                match line
                    .map(|line| self.on_line(item.entry, bound, line))
                    .transpose()?
                    .flatten()
                {
                    Some(found) => Some(found),
                    None => self.realign(index, bound, line)?,
                }
            }
            _ => bound.find(self.text, searched.clone())?,
        };
        if let Some(found) = found {
            return self.accept(item, bound, &found);
        }
        self.leave_unmatched(item);
        let actual = match (item.entry.kind, self.anchor) {
            (DirectiveKind::Same | DirectiveKind::Label, _) => return Ok(()),
            (_, Anchor::Slipping(line)) => {
                self.anchor = Anchor::Slipping(line.and_then(|line| self.next_line(line)));
                line
            }
            _ => self.most_similar(bound, searched),
        };
        self.fail_to_find(item, bound, self.at, actual);
        Ok(())
    }

    /// A match of a `-NEXT` directive off its `expected` line, with which the following ones agree.
    fn realign(
        &self,
        index: usize,
        bound: &BoundPattern,
        expected: Option<usize>,
    ) -> Result<Option<Occurrence>, TooCostly> {
        let expected = expected.unwrap_or(self.text.len());
        let end = self.text.len().min(expected + BYTES_AHEAD);
        let mut from = self.at.max(expected.saturating_sub(BYTES_BEHIND));
        for _ in 0..CANDIDATES {
            let Some(found) = bound.find(self.text, from..end)? else {
                break;
            };
            let confirmations = if found.range.start < expected + NEAR_BYTES {
                1
            } else {
                3
            };
            if self.continues(index, found.range.end, confirmations)? {
                return Ok(Some(found));
            }
            from = lines::end(self.text, found.range.end)
                .max(from + 1)
                .min(end);
        }
        Ok(None)
    }

    /// Whether the `-NEXT` directives after this one, up to `count`, match the lines after `at`.
    fn continues(&self, index: usize, mut at: usize, count: usize) -> Result<bool, TooCostly> {
        let following = (self.items[index + 1..].iter()).take_while(|item| {
            matches!(item.entry.kind, DirectiveKind::Next | DirectiveKind::Empty)
        });
        for item in following.take(count) {
            let Some(line) = lines::next(self.text, at) else {
                return Ok(false);
            };
            if self
                .on_line(item.entry, &item.entry.pattern.unbound(), line)?
                .is_none()
            {
                return Ok(false);
            }
            at = line;
        }
        Ok(true)
    }

    fn on_line(
        &self,
        entry: &ParsedDirective,
        bound: &BoundPattern,
        line: usize,
    ) -> Result<Option<Occurrence>, TooCostly> {
        // An empty line is recognised by the line break before it.
        let start = line - usize::from(entry.kind == DirectiveKind::Empty);
        bound.find(self.text, start..lines::end(self.text, line))
    }

    fn next_line(&self, at: usize) -> Option<usize> {
        lines::next(self.text, at).filter(|&line| line < self.text.len())
    }

    pub(super) fn most_similar(&self, bound: &BoundPattern, within: Range<usize>) -> Option<usize> {
        lines::most_similar(self.text, within, &bound.literals().concat())
    }
}
