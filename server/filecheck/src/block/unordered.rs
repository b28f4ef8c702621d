//! The `-DAG` and `-NOT` directives between two ordered ones.

use std::ops::Range;

use super::{Anchor, BlockDirective, Matcher, RawFailure};
use crate::{CheckFailureKind, DirectiveKind, limits::TooCostly};

/// Patterns that must not occur before the next match.
pub(super) struct Exclusions<'a> {
    /// Whether those of `--implicit-check-not` are among them.
    implicit: bool,
    /// The directive at which to report those.
    neighbour: Option<BlockDirective<'a>>,
    items: &'a [BlockDirective<'a>],
}

impl<'a> Matcher<'a> {
    /// Matches each group of `-DAG` directives. Gives the exclusions that follow the last.
    pub(super) fn unordered(
        &mut self,
        items: &'a [BlockDirective<'a>],
        neighbour: Option<BlockDirective<'a>>,
    ) -> Result<Exclusions<'a>, TooCostly> {
        let mut exclusions = Exclusions {
            implicit: true,
            neighbour,
            items: &[],
        };
        for group in items.chunk_by(|a, b| a.entry.kind == b.entry.kind) {
            if group[0].entry.kind == DirectiveKind::Not {
                exclusions.items = group;
                continue;
            }
            let (from, was_firm) = (self.at, self.anchor == Anchor::Firm);
            let (mut taken, mut complete) = (Vec::new(), true);
            for &item in group {
                complete &= !self.is_exhausted() && self.place(item, &mut taken)?;
            }
            if let (Some(first), Some(last)) = (taken.first(), taken.last()) {
                if complete && was_firm {
                    self.exclude(
                        &Exclusions {
                            neighbour: Some(group[0]),
                            ..exclusions
                        },
                        from..first.start,
                    )?;
                }
                (self.previous, self.at) = (from, last.end);
            }
            self.anchor = if complete { Anchor::Firm } else { Anchor::Lost };
            exclusions = Exclusions {
                implicit: false,
                neighbour,
                items: &[],
            };
        }
        Ok(exclusions)
    }

    /// Adds to `taken`, which ascends, the first match that overlaps none of it.
    fn place(
        &mut self,
        item: BlockDirective<'a>,
        taken: &mut Vec<Range<usize>>,
    ) -> Result<bool, TooCostly> {
        let (mut from, mut slot) = (self.at, 0);
        // A discarded match sets variables too, so each round binds them afresh.
        while let Some(bound) = self.bind(item) {
            let Some(found) = bound.find(self.text, from..self.text.len())? else {
                let actual = self.most_similar(&bound, from..self.text.len());
                self.fail_to_find(item, &bound, from, actual);
                self.leave_unmatched(item);
                break;
            };
            item.entry
                .pattern
                .define(&found, self.text, &mut self.scope)?;
            let range = found.range.clone();
            slot += taken[slot..]
                .iter()
                .take_while(|earlier| earlier.end <= range.start)
                .count();
            match &mut taken[..] {
                [hull] if self.predefined.rules.dag_overlap => {
                    *hull = hull.start.min(range.start)..hull.end.max(range.end);
                }
                all if all
                    .get(slot)
                    .is_some_and(|earlier| earlier.start < range.end) =>
                {
                    self.overlaps.spend(1)?;
                    (from, slot) = (all[slot].end, slot + 1);
                    continue;
                }
                _ => taken.insert(slot, range.clone()),
            }
            self.record(item, &bound, range, Some(&found));
            return Ok(true);
        }
        Ok(false)
    }

    /// Reports each of the exclusions that occurs in `within`.
    pub(super) fn exclude(
        &mut self,
        exclusions: &Exclusions<'a>,
        within: Range<usize>,
    ) -> Result<(), TooCostly> {
        let miss = |kind, found: Option<Range<usize>>, values| {
            let actual = found.as_ref().map(|found| found.start);
            RawFailure {
                kind,
                searched: within.clone(),
                found,
                actual,
                values,
            }
        };
        let implicit_nots = if exclusions.implicit {
            &self.predefined.implicit_nots[..]
        } else {
            &[]
        };
        for (index, pattern) in implicit_nots.iter().enumerate() {
            self.current = exclusions.neighbour;
            let kind = CheckFailureKind::ImplicitlyExcluded(index);
            match pattern.bind(&mut self.scope) {
                Err(_) => self.fail(exclusions.neighbour, miss(kind, None, Vec::new())),
                Ok(bound) if bound.has_unknowns() => {}
                Ok(bound) => {
                    if let Some(found) = bound.find(self.text, within.clone())? {
                        self.fail(
                            exclusions.neighbour,
                            miss(kind, Some(found.range), bound.values()),
                        );
                    }
                }
            }
        }
        for &item in exclusions.items {
            let Some(bound) = self.bind(item).filter(|bound| !bound.has_unknowns()) else {
                continue;
            };
            match bound.find(self.text, within.clone())? {
                Some(found) => self.fail(
                    Some(item),
                    miss(
                        CheckFailureKind::Excluded,
                        Some(found.range),
                        bound.values(),
                    ),
                ),
                None => self.record(item, &bound, within.clone(), None),
            }
        }
        Ok(())
    }
}
