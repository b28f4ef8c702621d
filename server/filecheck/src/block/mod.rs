//! Matching the directives between two labels against their part of the input.
//!
//! Up to the first failure this is FileCheck's own procedure. FileCheck stops there; we go on.

mod recovery;
mod unordered;

use std::{ops::Range, sync::Arc};

use recovery::Anchor;

use crate::{
    CheckFailure, CheckFailureKind, Directive, DirectiveKind, Match, Value,
    canonical::Canonical,
    chunk::ParsedDirective,
    limits::{self, Budget, TooCostly},
    lines,
    pattern::{BoundPattern, Occurrence, Unusable},
    program::Predefined,
    variables::{Binding, Bindings, BlockScope, OuterScope, Reads},
};

/// A directive of a block. `part` is the index of its span there, from whose start its positions count.
#[derive(Clone, Copy)]
pub(crate) struct BlockDirective<'a> {
    pub part: usize,
    pub entry: &'a ParsedDirective,
}

/// How a block's part of the input is bounded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// It ends with the match of the closing label, which is the last item.
    ToLabel,
    ToEndOfInput,
    /// The closing label is missing, so the part may include the output of later functions.
    Unclosed,
    /// The opening label is missing, so there is nothing to match.
    Absent,
}

/// Positions are relative, so that a result stays valid when its block moves. Each finding comes with the index of
/// the span from which its check text counts, and its input counts from the block's part of the input.
pub(crate) struct BlockResult {
    /// A failure has no part if it is of `--implicit-check-not` in a block without directives.
    pub failures: Vec<(Option<usize>, CheckFailure)>,
    pub matches: Vec<(usize, Match)>,
    /// The directive that exceeded a limit and so ended the matching.
    pub too_costly: Option<(Option<usize>, Directive)>,
    pub reads: Reads,
    pub defined: Arc<Bindings>,
}

pub(crate) fn run(
    predefined: &Predefined,
    items: &[BlockDirective],
    input: &[u8],
    extent: Extent,
    outer: &mut OuterScope,
    wants_matches: bool,
) -> BlockResult {
    let canonical = Canonical::new(input, predefined.rules.strict_whitespace);
    let mut matcher = Matcher {
        predefined,
        items,
        input,
        canonical: &canonical,
        text: &canonical.text,
        scope: BlockScope::new(outer),
        at: 0,
        previous: 0,
        anchor: Anchor::Firm,
        current: None,
        wasted_bytes: 0,
        overlaps: Budget::for_overlaps(),
        failures: Vec::new(),
        matches: wants_matches.then(Vec::new),
    };
    let too_costly = matcher
        .all(extent)
        .err()
        .map(|TooCostly| matcher.locate_directive(matcher.current));
    BlockResult {
        failures: matcher.failures,
        matches: matcher.matches.unwrap_or_default(),
        too_costly,
        reads: matcher.scope.reads,
        defined: Arc::new(matcher.scope.defined),
    }
}

struct Matcher<'a> {
    predefined: &'a Predefined<'a>,
    items: &'a [BlockDirective<'a>],
    input: &'a [u8],
    canonical: &'a Canonical<'a>,
    /// The canonical input, to which all positions here refer.
    text: &'a [u8],
    scope: BlockScope<'a>,
    /// The end of the last match, and of the one before.
    at: usize,
    previous: usize,
    anchor: Anchor,
    current: Option<BlockDirective<'a>>,
    /// The bytes that failed searches to the end of the block have covered.
    wasted_bytes: usize,
    overlaps: Budget,
    failures: Vec<(Option<usize>, CheckFailure)>,
    matches: Option<Vec<(usize, Match)>>,
}

/// A failure, in canonical positions.
struct RawFailure {
    kind: CheckFailureKind,
    searched: Range<usize>,
    found: Option<Range<usize>>,
    /// A position in the line to show as what the directive met.
    actual: Option<usize>,
    values: Vec<Value>,
}

impl<'a> Matcher<'a> {
    fn all(&mut self, extent: Extent) -> Result<(), TooCostly> {
        let items = self.items;
        if extent == Extent::Absent {
            items.iter().for_each(|&item| self.leave_unmatched(item));
            return Ok(());
        }
        let mut pending = 0;
        for (index, &item) in items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.entry.is_ordered())
        {
            let exclusions = self.unordered(&items[pending..index], Some(item))?;
            if self.is_exhausted() {
                items[pending..]
                    .iter()
                    .for_each(|&item| self.leave_unmatched(item));
                return Ok(());
            }
            let (from, was_firm) = (self.at, self.anchor == Anchor::Firm);
            if let Some(start) = self.ordered(index)?
                && was_firm
            {
                self.exclude(&exclusions, from..start)?;
            }
            pending = index + 1;
        }
        if extent != Extent::ToLabel {
            let exclusions = self.unordered(&items[pending..], items.last().copied())?;
            if extent == Extent::ToEndOfInput && self.anchor == Anchor::Firm {
                self.exclude(&exclusions, self.at..self.text.len())?;
            }
        }
        Ok(())
    }

    /// Matches a directive that must follow the previous one. Gives the start of its match.
    fn ordered(&mut self, index: usize) -> Result<Option<usize>, TooCostly> {
        let item = self.items[index];
        let kind = item.entry.kind;
        let Some(mut bound) = self.bind(item) else {
            self.anchor = Anchor::Lost;
            return Ok(None);
        };
        let line_breaks = match kind {
            DirectiveKind::Next | DirectiveKind::Empty => Some(1),
            DirectiveKind::Same => Some(0),
            _ => None,
        };
        if self.anchor != Anchor::Firm && (line_breaks.is_some() || kind == DirectiveKind::Label) {
            return self.resume(index, &bound).map(|()| None);
        }
        let count = if let DirectiveKind::Count(count) = kind {
            count
        } else {
            1
        };
        let mut first = None;
        for round in 0..count {
            let from = self.at;
            let found = bound.find(self.text, from..self.text.len())?;
            let breaks = |found: &Occurrence| lines::breaks(&self.text[from..found.range.start]);
            let kind = match (&found, line_breaks) {
                (None, _) if count > 1 => CheckFailureKind::TooFew(round),
                (None, _) => CheckFailureKind::NotFound,
                (Some(found), Some(wanted)) if breaks(found) < wanted => {
                    CheckFailureKind::OnSameLine
                }
                (Some(found), Some(wanted)) if breaks(found) > wanted => {
                    CheckFailureKind::OnLaterLine
                }
                (Some(found), _) => {
                    first.get_or_insert(found.range.start);
                    self.accept(item, &bound, found)?;
                    // After an empty match in place, every further round would be the same.
                    if round + 1 == count || self.at == from {
                        break;
                    }
                    match self.bind(item) {
                        Some(rebound) => bound = rebound,
                        None => return Ok(None),
                    }
                    continue;
                }
            };
            return self.recover(index, &bound, kind, found).map(|()| None);
        }
        Ok(first)
    }

    /// Gives a directive's variables their values, or reports why that cannot be done.
    fn bind(&mut self, item: BlockDirective<'a>) -> Option<BoundPattern<'a>> {
        self.current = Some(item);
        let kind = match item.entry.pattern.bind(&mut self.scope) {
            Ok(bound) => return Some(bound),
            Err(Unusable::Undefined(name)) => CheckFailureKind::UndefinedVariable(name),
            Err(Unusable::BadValue(expression)) => CheckFailureKind::BadValue(expression),
        };
        let searched = self.at..self.text.len();
        self.fail(
            Some(item),
            RawFailure {
                kind,
                searched,
                found: None,
                actual: None,
                values: Vec::new(),
            },
        );
        self.leave_unmatched(item);
        None
    }

    /// Makes `found` the match that later directives follow.
    fn accept(
        &mut self,
        item: BlockDirective,
        bound: &BoundPattern,
        found: &Occurrence,
    ) -> Result<(), TooCostly> {
        item.entry
            .pattern
            .define(found, self.text, &mut self.scope)?;
        self.record(item, bound, found.range.clone(), Some(found));
        (self.previous, self.at, self.anchor) = (self.at, found.range.end, Anchor::Firm);
        Ok(())
    }

    fn record(
        &mut self,
        item: BlockDirective,
        bound: &BoundPattern,
        range: Range<usize>,
        found: Option<&Occurrence>,
    ) {
        if let Some(matches) = &mut self.matches {
            let mut values = bound.values();
            values.extend(
                found
                    .into_iter()
                    .flat_map(|found| item.entry.pattern.captured(found, self.text)),
            );
            let directive = item.entry.directive(self.predefined.rules);
            matches.push((
                item.part,
                Match {
                    directive,
                    input: self.canonical.original(range),
                    values,
                },
            ));
        }
    }

    fn is_exhausted(&self) -> bool {
        self.wasted_bytes > limits::WASTED_BYTES
    }

    /// Makes the directive's variables unknown, so that their uses do not fail too.
    fn leave_unmatched(&mut self, item: BlockDirective) {
        let variables = item.entry.pattern.defined_variables();
        self.scope
            .defined
            .extend(variables.map(|variable| (variable, Binding::Unknown)));
    }

    fn fail_to_find(
        &mut self,
        item: BlockDirective,
        bound: &BoundPattern,
        from: usize,
        actual: Option<usize>,
    ) {
        let miss = RawFailure {
            kind: CheckFailureKind::NotFound,
            searched: from..self.text.len(),
            found: None,
            actual,
            values: bound.values(),
        };
        self.fail(Some(item), miss);
    }

    fn fail(&mut self, item: Option<BlockDirective>, miss: RawFailure) {
        let (part, directive) = self.locate_directive(item);
        if matches!(
            directive.kind,
            DirectiveKind::Plain | DirectiveKind::Dag | DirectiveKind::Count(_)
        ) {
            self.wasted_bytes += miss.searched.len();
        }
        let original = |range| self.canonical.original(range);
        let failure = CheckFailure {
            kind: miss.kind,
            directive,
            label: None,
            expected: Default::default(),
            searched: original(miss.searched),
            found: miss.found.map(original),
            actual: miss
                .actual
                .map(|at| lines::around(self.input, original(at..at).start)),
            values: miss.values,
        };
        self.failures.push((part, failure));
    }

    fn locate_directive(&self, item: Option<BlockDirective>) -> (Option<usize>, Directive) {
        let rules = self.predefined.rules;
        let nowhere = || Directive {
            prefix: rules.prefixes[0].clone(),
            kind: DirectiveKind::Not,
            range: 0..0,
            pattern: 0..0,
            plain_text: false,
        };
        (
            item.map(|item| item.part),
            item.map_or_else(nowhere, |item| item.entry.directive(rules)),
        )
    }
}
