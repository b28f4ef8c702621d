//! Searching for a sequence of elements that has no back-references.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{ByteSet, Look, Node, find_literal, tree::Haystack};
use crate::{
    limits::{Budget, TooCostly},
    lines,
};

/// An element of a pattern's top-level sequence.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Text(&'a [u8]),
    Node(&'a Node),
}

impl<'a> From<&'a Node> for Step<'a> {
    fn from(node: &'a Node) -> Self {
        match node {
            Node::Text(text) => Step::Text(text),
            node => Step::Node(node),
        }
    }
}

impl Step<'_> {
    pub fn crosses_lines(&self) -> bool {
        match self {
            Step::Text(text) => text.contains(&b'\n'),
            Step::Node(node) => node.crosses_lines(),
        }
    }
}

/// The first match in `text`: the position at which each step starts, and then its end.
pub(crate) fn search(
    steps: &[Step],
    text: &[u8],
    ignore_case: bool,
) -> Result<Option<Vec<usize>>, TooCostly> {
    search_from(
        steps,
        0,
        &mut Haystack {
            text,
            ignore_case,
            budget: Budget::for_text(text),
        },
    )
}

pub(super) fn search_from(
    steps: &[Step],
    mut from: usize,
    haystack: &mut Haystack,
) -> Result<Option<Vec<usize>>, TooCostly> {
    let (text, ignore_case) = (haystack.text, haystack.ignore_case);
    let (literal, leads) = required_literal(steps);
    let one_line = !leads && !literal.is_empty() && !steps.iter().any(Step::crosses_lines);
    let mut walk = Walk {
        steps,
        haystack,
        pending: Vec::new(),
        path: vec![0; steps.len() + 1],
        runs: vec![0..0; steps.len()],
        tried: FxHashSet::default(),
        furthest_tried: 0,
    };
    while let Some(rest) = text.get(from..)
        && let Some(offset) = find_literal(rest, literal, ignore_case)
    {
        let starts = match (leads, one_line) {
            (true, _) => offset..=offset,
            (_, true) => lines::start(rest, offset)..=offset,
            _ => 0..=rest.len(),
        };
        for start in starts.clone() {
            if let Some(path) = walk.longest(from + start)? {
                return Ok(Some(path));
            }
        }
        from += starts.end() + 1;
    }
    Ok(None)
}

/// Text that every match holds, and whether every match begins with it.
fn required_literal<'a>(steps: &[Step<'a>]) -> (&'a [u8], bool) {
    const SELECTIVE: usize = 4;
    let mut best: (&[u8], bool) = (b"", false);
    let mut leads = true;
    for step in steps {
        match *step {
            Step::Text(text) if leads && text.len() >= SELECTIVE => return (text, true),
            Step::Text(text) if text.len() > best.0.len() => best = (text, leads),
            Step::Node(Node::Look(_)) => continue,
            _ => {}
        }
        leads = false;
    }
    best
}

/// A depth-first walk that tries each step's longer matches first. It does not return to a step
/// at a position where that step has been: what follows from there has already been seen.
struct Walk<'a, 'b> {
    steps: &'a [Step<'a>],
    haystack: &'a mut Haystack<'b>,
    /// Steps, each with the positions at which it is yet to be tried.
    pending: Vec<(usize, Range<usize>)>,
    path: Vec<usize>,
    /// For each unbounded run, the positions of the latest stretch in which it has started.
    runs: Vec<Range<usize>>,
    /// For the other steps that have a choice, the ends that they have had.
    tried: FxHashSet<(usize, usize)>,
    furthest_tried: usize,
}

impl Walk<'_, '_> {
    fn longest(&mut self, start: usize) -> Result<Option<Vec<usize>>, TooCostly> {
        if start > self.furthest_tried && !self.tried.is_empty() {
            self.tried = FxHashSet::default();
        }
        let last = self.steps.len();
        let mut best: Option<Vec<usize>> = None;
        let mut next = Some((0, start));
        while let Some((step, at)) = next {
            if self.advance(step, at)?
                && best
                    .as_ref()
                    .is_none_or(|best| best[last] < self.path[last])
            {
                best = Some(self.path.clone());
            }
            next = self.take_pending();
        }
        Ok(best)
    }

    fn take_pending(&mut self) -> Option<(usize, usize)> {
        loop {
            let (step, positions) = self.pending.last_mut()?;
            let step = *step;
            let at = match self.steps.get(step) {
                Some(Step::Text([first, ..])) => positions.rfind(|&at| {
                    self.haystack
                        .text
                        .get(at)
                        .is_some_and(|byte| byte.eq_ignore_ascii_case(first))
                }),
                Some(_) => positions.next_back(),
                None => std::mem::take(positions).next_back(),
            };
            match at {
                Some(at) => return Some((step, at)),
                None => self.pending.pop(),
            };
        }
    }

    /// Follows the steps until one fails or has a choice. Tells whether the pattern is complete.
    fn advance(&mut self, first: usize, mut at: usize) -> Result<bool, TooCostly> {
        let text = self.haystack.text;
        for (index, step) in self.steps.iter().enumerate().skip(first) {
            self.haystack.budget.spend(1)?;
            self.path[index] = at;
            match *step {
                Step::Text(literal) if self.haystack.has(literal, at) => at += literal.len(),
                Step::Node(Node::Look(look))
                    if look.holds(text, at) && !self.comes_too_late(*look, index) => {}
                Step::Text(_) | Step::Node(Node::Look(_)) => return Ok(false),
                Step::Node(Node::Run { set, min, max }) if min == max => {
                    if set.span(&text[at..], *max) < *min {
                        return Ok(false);
                    }
                    at += min;
                }
                Step::Node(Node::Run {
                    set,
                    min,
                    max: usize::MAX,
                }) => {
                    return self.queue_run(index, at, set, *min).map(|()| false);
                }
                Step::Node(node) => return self.queue_ends(index, at, node).map(|()| false),
            }
        }
        self.path[self.steps.len()] = at;
        Ok(true)
    }

    /// At one position LLVM tests for the edges of lines before those of words, so `[[:>:]]$`
    /// matches nothing.
    fn comes_too_late(&self, look: Look, step: usize) -> bool {
        let mut here = (0..step)
            .rev()
            .take_while(|&earlier| self.path[earlier] == self.path[step]);
        matches!(look, Look::LineStart | Look::LineEnd)
            && here.any(|earlier| {
                matches!(
                    self.steps[earlier],
                    Step::Node(Node::Look(Look::WordStart | Look::WordEnd))
                )
            })
    }

    fn queue_run(
        &mut self,
        step: usize,
        at: usize,
        set: &ByteSet,
        min: usize,
    ) -> Result<(), TooCostly> {
        let seen = self.runs[step].clone();
        if seen.contains(&at) {
            return Ok(());
        }
        let limit = if at < seen.start {
            seen.start - at
        } else {
            usize::MAX
        };
        let length = set.span(&self.haystack.text[at..], limit);
        let (stretch_end, new_ends) = if length == limit {
            (seen.end, at + min..seen.end.min(seen.start + min))
        } else {
            (at + length + 1, at + min..at + length + 1)
        };
        self.runs[step] = at..stretch_end;
        self.pending.push((step + 1, new_ends));
        self.haystack.budget.spend(length)
    }

    fn queue_ends(&mut self, step: usize, at: usize, node: &Node) -> Result<(), TooCostly> {
        for end in node.ends(&[at], self.haystack)? {
            // Each entry costs several steps, so that the budget also bounds the memory of `tried`.
            self.haystack.budget.spend(16)?;
            if self.tried.insert((step, end)) {
                self.furthest_tried = self.furthest_tried.max(end);
                self.pending.push((step + 1, end..end + 1));
            }
        }
        Ok(())
    }
}
