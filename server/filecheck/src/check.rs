//! Checking a whole input: cutting it at the labels, and matching or recalling each block.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
use wavecheck_memo::Digest;

use crate::{
    CheckFailure, CheckFailureKind, Directive, Error, ErrorKind, Match, MatchMemo, Options, Report,
    block::{self, BlockDirective, BlockResult, Extent},
    canonical::Canonical,
    label::{Label, LabelFinder},
    limits::{self, TooCostly},
    lines,
    memo::RunMemo,
    program::{Block, CheckFile, ChunkDirectives, Predefined},
    variables::{BlockScope, OuterScope},
};

/// Checks `input` against the directives of `check_text`.
///
/// Give every RUN line a clone of the same `check_text`, so that `memo` recognises it.
pub fn check(options: &Options, check_text: &Bytes, input: &Bytes, memo: &MatchMemo) -> Report {
    check_and_match(options, check_text, input, None, memo).0
}

/// What the directives that touch `within`, a range of the check text, match.
pub fn matches(
    options: &Options,
    check_text: &Bytes,
    input: &Bytes,
    within: Range<usize>,
    memo: &MatchMemo,
) -> Vec<Match> {
    check_and_match(options, check_text, input, Some(within), memo).1
}

pub(crate) fn check_and_match(
    options: &Options,
    check_text: &Bytes,
    input: &[u8],
    wanted: Option<Range<usize>>,
    memo: &MatchMemo,
) -> (Report, Vec<Match>) {
    let chunks = memo.chunks(check_text);
    let run_memo = memo.run(&options.rules);
    let run_memo = &mut *run_memo.lock();
    let outcome = Predefined::new(&options.rules)
        .map_err(|error| vec![error])
        .and_then(|predefined| {
            let (program, entries) =
                CheckFile::read(&predefined, check_text, &chunks, &mut run_memo.summaries);
            run_memo.summaries.finish_round();
            let mut errors = program.errors(&options.rules);
            if errors.is_empty() && input.is_empty() && !options.rules.allow_empty {
                let message = "the input is empty; if it is meant to be, pass --allow-empty".into();
                errors.push(Error {
                    kind: ErrorKind::EmptyInput,
                    range: None,
                    message,
                });
            }
            if !errors.is_empty() {
                return Err(errors);
            }
            let mut checker = InputChecker {
                predefined: &predefined,
                check_text,
                input,
                entries,
                outer: OuterScope::new(predefined.defines.clone(), options.rules.scoping()),
                memo: run_memo,
                wanted,
                failures: Vec::new(),
                matches: Vec::new(),
            };
            let finished = checker.all(&program.blocks());
            checker.memo.blocks.finish_round();
            match finished {
                // A failure before the costly pattern has settled the verdict.
                Err(error) if checker.failures.is_empty() => Err(vec![error]),
                _ => Ok((checker.failures, checker.matches)),
            }
        });
    match outcome {
        Ok((failures, matches)) => (
            Report {
                errors: Vec::new(),
                failures,
            },
            matches,
        ),
        Err(errors) => (
            Report {
                errors,
                failures: Vec::new(),
            },
            Vec::new(),
        ),
    }
}

struct InputChecker<'a> {
    predefined: &'a Predefined<'a>,
    check_text: &'a [u8],
    input: &'a [u8],
    entries: ChunkDirectives<'a>,
    outer: OuterScope,
    memo: &'a mut RunMemo,
    /// The part of the check text whose matches to collect.
    wanted: Option<Range<usize>>,
    failures: Vec<CheckFailure>,
    matches: Vec<Match>,
}

/// Where a block ends in the input.
enum Boundary {
    Label(Range<usize>),
    /// The label is not after the previous one. Perhaps it is here, before it.
    Missing(Option<Range<usize>>),
    EndOfInput,
}

impl InputChecker<'_> {
    fn all(&mut self, blocks: &[Block]) -> Result<(), Error> {
        let boundaries = self.boundaries(blocks)?;
        let (mut start, mut opened) = (0, true);
        let mut opening = None;
        // The next boundary whose label was found in order.
        let mut next_found = 0;
        for (index, (block, boundary)) in blocks.iter().zip(&boundaries).enumerate() {
            next_found = next_found.max(index);
            let end = loop {
                match &boundaries[next_found] {
                    Boundary::Label(range) => break range.end,
                    Boundary::Missing(None) => next_found += 1,
                    Boundary::Missing(Some(_)) | Boundary::EndOfInput => break self.input.len(),
                }
            };
            if let (Boundary::Missing(earlier), Some(closing)) = (boundary, block.closing) {
                self.report_missing(closing, opening, start..end, earlier.as_ref());
            }
            let (extent, region) = match boundary {
                _ if !opened => (Extent::Absent, start..start),
                Boundary::Label(_) => (Extent::ToLabel, start..end),
                Boundary::Missing(_) => (Extent::Unclosed, start..end),
                Boundary::EndOfInput => (Extent::ToEndOfInput, start..end),
            };
            if let (Extent::ToLabel, Some(closing)) = (extent, block.closing) {
                self.define_from_label(closing.0, region.clone())
                    .map_err(|TooCostly| too_costly(&self.label(closing)))?;
            }
            let result = self.result(block, extent, region.clone());
            self.collect(block, opening, region.start, &result)?;
            self.outer.finish_block(result.defined.clone());
            (start, opened) = match boundary {
                Boundary::Label(range) | Boundary::Missing(Some(range)) => (range.end, true),
                _ => (start, false),
            };
            opening = block.closing;
        }
        Ok(())
    }

    /// Sets the numeric variables of the label that ends `region`, which the block above it sees too.
    fn define_from_label(&mut self, label: &Label, region: Range<usize>) -> Result<(), TooCostly> {
        let pattern = &label.entry.pattern;
        if pattern.defined_variables().next().is_none() {
            return Ok(());
        }
        let text =
            Canonical::new(&self.input[region], self.predefined.rules.strict_whitespace).text;
        if let Some(found) = pattern.unbound().find(&text, 0..text.len())? {
            let mut scope = BlockScope::new(&mut self.outer);
            pattern.define(&found, &text, &mut scope)?;
            let defined = scope.defined;
            self.outer.define_from_label(defined);
        }
        Ok(())
    }

    fn boundaries(&self, blocks: &[Block]) -> Result<Vec<Boundary>, Error> {
        let finder = LabelFinder::new(self.input, self.predefined.rules);
        let mut boundaries = Vec::with_capacity(blocks.len());
        let (mut from, mut wasted_bytes) = (0, 0);
        for closing in blocks.iter().filter_map(|block| block.closing) {
            let find = |from| {
                finder
                    .find(closing.0, from)
                    .map_err(|TooCostly| too_costly(&self.label(closing)))
            };
            let boundary = match find(from)? {
                Some(range) => Boundary::Label(range),
                None => Boundary::Missing(find(0)?),
            };
            if let Boundary::Label(range) | Boundary::Missing(Some(range)) = &boundary {
                from = range.end;
            }
            let is_absent = matches!(boundary, Boundary::Missing(None));
            boundaries.push(boundary);
            wasted_bytes += if is_absent { self.input.len() } else { 0 };
            if wasted_bytes > limits::WASTED_BYTES {
                break;
            }
        }
        boundaries.push(Boundary::EndOfInput);
        Ok(boundaries)
    }

    fn result(&mut self, block: &Block, extent: Extent, region: Range<usize>) -> Arc<BlockResult> {
        let is_idle = block.spans.is_empty()
            && block.closing.is_none()
            && self.predefined.implicit_nots.is_empty();
        let input = if is_idle { &[] } else { &self.input[region] };
        let wants_matches = self
            .wanted
            .as_ref()
            .is_some_and(|wanted| block.touches(wanted));
        let key = (block.hash(extent as u8), Digest::of_bytes(input));
        if !wants_matches
            && let Some(known) = self.memo.blocks.get(&key)
            && self.outer.gives(&known.reads)
        {
            return known;
        }
        block.spans.iter().for_each(|span| self.entries.load(span));
        let mut items = Vec::new();
        for (part, span) in block.spans.iter().enumerate() {
            items.extend(
                self.entries
                    .of(span)
                    .iter()
                    .map(|entry| BlockDirective { part, entry }),
            );
        }
        if let (Extent::ToLabel, Some((label, _))) = (extent, block.closing) {
            items.push(BlockDirective {
                part: block.spans.len(),
                entry: &label.entry,
            });
        }
        let result = Arc::new(block::run(
            self.predefined,
            &items,
            input,
            extent,
            &mut self.outer,
            wants_matches,
        ));
        if !wants_matches {
            let weight = 1 + result.failures.len() + result.reads.len() + result.defined.len();
            self.memo
                .blocks
                .insert_weighted(key, result.clone(), weight);
        }
        result
    }

    /// Moves a block's findings to their places in the two texts.
    fn collect(
        &mut self,
        block: &Block,
        opening: Option<(&Label, usize)>,
        input_origin: usize,
        result: &BlockResult,
    ) -> Result<(), Error> {
        if result.failures.is_empty() && result.matches.is_empty() && result.too_costly.is_none() {
            return Ok(());
        }
        let label = opening.map(|opening| self.label(opening));
        let place = |part: Option<usize>, directive: &Directive| match part {
            Some(part) => moved(directive.clone(), block.origin(part)),
            None => label.as_ref().unwrap_or(directive).clone(),
        };

        let shift = |range: &Range<usize>| input_origin + range.start..input_origin + range.end;
        for (part, failure) in &result.failures {
            let directive = place(*part, &failure.directive);
            self.failures.push(CheckFailure {
                kind: failure.kind.clone(),
                expected: match failure.kind {
                    CheckFailureKind::ImplicitlyExcluded(index) => {
                        self.predefined.rules.implicit_nots[index].clone()
                    }
                    _ => self.check_text[directive.pattern.clone()].into(),
                },
                directive,
                label: label.clone(),
                searched: shift(&failure.searched),
                found: failure.found.as_ref().map(shift),
                // The block's part of the input begins and ends in the middle of a line.
                actual: failure
                    .actual
                    .as_ref()
                    .map(|line| lines::around(self.input, shift(line).start)),
                values: failure.values.clone(),
            });
        }
        for (part, found) in &result.matches {
            let directive = place(Some(*part), &found.directive);
            let touches = |wanted: &Range<usize>| {
                directive.range.start <= wanted.end && wanted.start <= directive.range.end
            };
            if self.wanted.as_ref().is_some_and(touches) {
                self.matches.push(Match {
                    directive,
                    input: shift(&found.input),
                    values: found.values.clone(),
                });
            }
        }
        result
            .too_costly
            .as_ref()
            .map_or(Ok(()), |(part, directive)| {
                Err(too_costly(&place(*part, directive)))
            })
    }

    fn report_missing(
        &mut self,
        missing: (&Label, usize),
        opening: Option<(&Label, usize)>,
        gap: Range<usize>,
        earlier: Option<&Range<usize>>,
    ) {
        let directive = self.label(missing);
        let words = missing.0.entry.pattern.unbound().literals().concat();
        let actual = earlier
            .map(|range| range.start)
            .or_else(|| lines::most_similar(self.input, gap.clone(), &words));
        self.failures.push(CheckFailure {
            kind: CheckFailureKind::NotFound,
            expected: self.check_text[directive.pattern.clone()].into(),
            directive,
            label: opening.map(|opening| self.label(opening)),
            searched: gap.start..self.input.len(),
            found: earlier.cloned(),
            actual: actual.map(|at| lines::around(self.input, at)),
            values: Vec::new(),
        });
    }

    fn label(&self, (label, origin): (&Label, usize)) -> Directive {
        moved(label.entry.directive(self.predefined.rules), origin)
    }
}

fn moved(directive: Directive, origin: usize) -> Directive {
    let shift = |range: Range<usize>| origin + range.start..origin + range.end;
    Directive {
        range: shift(directive.range),
        pattern: shift(directive.pattern),
        ..directive
    }
}

fn too_costly(directive: &Directive) -> Error {
    Error {
        kind: ErrorKind::TooCostly,
        range: Some(directive.range.clone()),
        message: TooCostly.message(),
    }
}
