//! A regex's syntax tree, and the positions at which a match of a subtree can end.

use std::collections::BTreeSet;

use super::{ByteSet, literal};
use crate::limits::{Budget, TooCostly};

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Text(Vec<u8>),
    /// `min` to `max` bytes of a set; `usize::MAX` is no bound.
    Run {
        set: ByteSet,
        min: usize,
        max: usize,
    },
    Look(Look),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    OneOrMore(Box<Node>),
    Group(usize, Box<Node>),
    Backref(usize),
}

/// A condition on a position.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Look {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
    NoDigitNext,
}

impl Look {
    pub(super) fn holds(self, text: &[u8], at: usize) -> bool {
        let (before, after) = (text[..at].last(), text.get(at));
        let word =
            |byte: Option<&u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
        match self {
            Look::LineStart => before.is_none_or(|&byte| byte == b'\n'),
            Look::LineEnd => after.is_none_or(|&byte| byte == b'\n'),
            Look::WordStart => !word(before) && word(after),
            Look::WordEnd => word(before) && !word(after),
            Look::NoDigitNext => !after.is_some_and(u8::is_ascii_digit),
        }
    }
}

/// What a search runs over.
pub(super) struct Haystack<'a> {
    pub text: &'a [u8],
    pub ignore_case: bool,
    pub budget: Budget,
}

impl Haystack<'_> {
    pub fn has(&self, literal: &[u8], at: usize) -> bool {
        literal::starts_with(&self.text[at..], literal, self.ignore_case)
    }
}

impl Node {
    pub const EMPTY: Node = Node::Sequence(Vec::new());
    /// Any text within a line.
    pub const ANYTHING: Node = Node::Run {
        set: ByteSet::NOT_NEWLINE,
        min: 0,
        max: usize::MAX,
    };

    pub fn one_of(set: ByteSet) -> Node {
        Node::Run {
            set,
            min: 1,
            max: 1,
        }
    }

    pub fn optional(self) -> Node {
        Node::Choice(vec![self, Node::EMPTY])
    }

    pub(super) fn children(&self) -> &[Node] {
        match self {
            Node::Sequence(nodes) | Node::Choice(nodes) => nodes,
            Node::OneOrMore(node) | Node::Group(_, node) => std::slice::from_ref(node),
            Node::Text(_) | Node::Run { .. } | Node::Look(_) | Node::Backref(_) => &[],
        }
    }

    /// Calls `visit` on every node, children first.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        match self {
            Node::Sequence(nodes) | Node::Choice(nodes) => {
                nodes.iter_mut().for_each(|node| node.visit_mut(visit));
            }
            Node::OneOrMore(node) | Node::Group(_, node) => node.visit_mut(visit),
            Node::Text(_) | Node::Run { .. } | Node::Look(_) | Node::Backref(_) => {}
        }
        visit(self);
    }

    pub(super) fn size(&self) -> usize {
        1 + self.children().iter().map(Node::size).sum::<usize>()
    }

    pub(super) fn crosses_lines(&self) -> bool {
        match self {
            Node::Text(text) => text.contains(&b'\n'),
            Node::Run { set, .. } => set.contains(b'\n'),
            _ => self.children().iter().any(Node::crosses_lines),
        }
    }

    /// The top-level sequence of a tree that matches the same texts, without groups, and with
    /// choices and repetitions of single bytes turned into runs.
    pub(super) fn elements(mut self) -> Vec<Node> {
        self.visit_mut(&mut |node| *node = std::mem::replace(node, Node::EMPTY).simplified());
        match self {
            Node::Sequence(nodes) => nodes,
            node => vec![node],
        }
    }

    fn simplified(self) -> Node {
        match self {
            Node::Group(_, inner) => *inner,
            Node::OneOrMore(inner) => match inner.single_byte() {
                Some(set) => Node::Run {
                    set,
                    min: 1,
                    max: usize::MAX,
                },
                None => Node::OneOrMore(inner),
            },
            Node::Choice(branches) => {
                let union = |all: ByteSet, branch: &Node| Some(all.union(branch.single_byte()?));
                match (
                    &branches[..],
                    branches.iter().try_fold(ByteSet::default(), union),
                ) {
                    (_, Some(set)) => Node::one_of(set),
                    ([Node::Run { set, min: 1, max }, Node::Sequence(none)], _)
                        if none.is_empty() =>
                    {
                        Node::Run {
                            set: *set,
                            min: 0,
                            max: *max,
                        }
                    }
                    _ => Node::Choice(branches),
                }
            }
            Node::Sequence(nodes) => {
                let mut flat = Vec::new();
                for node in nodes {
                    match (flat.last_mut(), node) {
                        (Some(Node::Text(text)), Node::Text(more)) => text.extend(more),
                        (_, Node::Sequence(inner)) => flat.extend(inner),
                        (_, node) => flat.push(node),
                    }
                }
                if flat.len() == 1 {
                    flat.remove(0)
                } else {
                    Node::Sequence(flat)
                }
            }
            other => other,
        }
    }

    pub(super) fn single_byte(&self) -> Option<ByteSet> {
        match self {
            Node::Text(text) if text.len() == 1 => Some(ByteSet::of([text[0]])),
            Node::Run {
                set,
                min: 1,
                max: 1,
            } => Some(*set),
            _ => None,
        }
    }

    /// Where a match that begins at one of `starts` can end. Both lists ascend. Back-references
    /// match nothing here.
    pub(super) fn ends(
        &self,
        starts: &[usize],
        haystack: &mut Haystack,
    ) -> Result<Vec<usize>, TooCostly> {
        // A call allocates, which takes as long as several steps of a plain scan.
        haystack.budget.spend(8 + starts.len())?;
        let (text, each) = (haystack.text, starts.iter().copied());
        let mut ends = Vec::new();
        match self {
            _ if starts.is_empty() => {}
            Node::Backref(_) => {}
            Node::Text(literal) => {
                ends.extend(
                    each.filter(|&at| haystack.has(literal, at))
                        .map(|at| at + literal.len()),
                );
            }
            Node::Look(look) => ends.extend(each.filter(|&at| look.holds(text, at))),
            Node::Run { set, min, max } => {
                let mut reach = 0;
                for at in each {
                    reach = reach.max(at);
                    reach += set.span(&text[reach..], max - (reach - at));
                    ends.extend(ends.last().map_or(0, |last| last + 1).max(at + min)..=reach);
                }
            }
            Node::Group(_, inner) => ends = inner.ends(starts, haystack)?,
            Node::Sequence(nodes) => {
                ends.extend(each);
                for node in nodes {
                    ends = node.ends(&ends, haystack)?;
                    if ends.is_empty() {
                        break;
                    }
                }
            }
            Node::Choice(branches) => {
                for branch in branches {
                    ends.extend(branch.ends(starts, haystack)?);
                }
                ends.sort_unstable();
                ends.dedup();
            }
            Node::OneOrMore(inner) => {
                let mut reached = BTreeSet::new();
                let mut frontier = starts.to_vec();
                while !frontier.is_empty() {
                    frontier = inner.ends(&frontier, haystack)?;
                    haystack.budget.spend(4 * frontier.len())?;
                    frontier.retain(|&end| reached.insert(end));
                }
                ends.extend(reached);
            }
        }
        haystack.budget.spend(ends.len())?;
        Ok(ends)
    }
}
