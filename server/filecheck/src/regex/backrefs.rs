//! Searching with back-references, where captures go to the first alternative that fits.

use std::ops::Range;

use super::{Node, Step, search::search_from, tree::Haystack};
use crate::limits::{self, Budget, TooCostly};

/// The first match of `tree`, then what each of its `groups` captured.
pub(crate) fn search_with_backrefs(
    tree: &Node,
    groups: usize,
    text: &[u8],
    ignore_case: bool,
) -> Result<Option<Vec<Range<usize>>>, TooCostly> {
    let outline = Node::Sequence(without_backrefs(tree, groups)?.elements());
    let steps: Vec<Step> = outline.children().iter().map(Step::from).collect();
    let mut haystack = Haystack {
        text,
        ignore_case,
        budget: Budget::for_text(text),
    };
    let mut from = 0;
    while let Some(path) = search_from(&steps, from, &mut haystack)? {
        let start = path[0];
        let mut attempt = Backtracker {
            ends: outline.ends(&[start], &mut haystack)?,
            haystack: &mut haystack,
            captures: vec![None; groups + 1],
            best: None,
            depth: 0,
        };
        attempt.node(tree, start, &Then::Capture(0, start, &Then::Finish))?;
        if attempt.best.is_some() {
            return Ok(attempt.best);
        }
        from = start + 1;
    }
    Ok(None)
}

/// Replaces each back-reference by its group. LLVM requires a match of this tree as well, so a
/// group that holds an anchor constrains its repetitions too.
fn without_backrefs(tree: &Node, groups: usize) -> Result<Node, TooCostly> {
    let mut bodies = vec![Node::Choice(Vec::new()); groups + 1];
    let mut size = 0;
    let mut tree = tree.clone();
    tree.visit_mut(&mut |node| match node {
        Node::Group(number, body) => bodies[*number] = (**body).clone(),
        Node::Backref(number) if size <= limits::REGEX_SIZE => {
            size += bodies[*number].size();
            *node = bodies[*number].clone();
        }
        _ => {}
    });
    if size > limits::REGEX_SIZE {
        Err(TooCostly)
    } else {
        Ok(tree)
    }
}

/// What remains to be matched after a node.
enum Then<'a> {
    Finish,
    Nodes(&'a [Node], &'a Then<'a>),
    /// Closes the group that began at this position.
    Capture(usize, usize, &'a Then<'a>),
    /// Perhaps repeats the node, whose last round began at this position.
    Again(&'a Node, usize, &'a Then<'a>),
}

/// Backtracking from one start. The methods tell whether no longer match can exist.
struct Backtracker<'a, 'b> {
    haystack: &'a mut Haystack<'b>,
    /// Where a match may end, ascending.
    ends: Vec<usize>,
    captures: Vec<Option<Range<usize>>>,
    best: Option<Vec<Range<usize>>>,
    depth: usize,
}

impl Backtracker<'_, '_> {
    fn node(&mut self, node: &Node, at: usize, then: &Then) -> Result<bool, TooCostly> {
        self.haystack.budget.spend(2)?;
        if self.depth == limits::OPEN_CHOICES {
            return Err(TooCostly);
        }
        self.depth += 1;
        let done = self.try_node(node, at, then);
        self.depth -= 1;
        done
    }

    fn try_node(&mut self, node: &Node, at: usize, then: &Then) -> Result<bool, TooCostly> {
        let text = self.haystack.text;
        match node {
            Node::Text(literal) => {
                Ok(self.haystack.has(literal, at) && self.then(at + literal.len(), then)?)
            }
            Node::Look(look) => Ok(look.holds(text, at) && self.then(at, then)?),
            Node::Backref(number) => match self.captures[*number].clone() {
                // Case counts here even under --ignore-case.
                Some(earlier) if text[at..].starts_with(&text[earlier.clone()]) => {
                    self.then(at + earlier.len(), then)
                }
                _ => Ok(false),
            },
            Node::Run { set, min, max } => {
                let longest = set.span(&text[at..], *max);
                self.haystack.budget.spend(longest)?;
                for length in (*min..=longest).rev() {
                    if self.then(at + length, then)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Node::Choice(branches) => {
                for branch in branches {
                    if self.node(branch, at, then)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Node::Sequence(nodes) => self.then(at, &Then::Nodes(nodes, then)),
            Node::Group(number, body) => self.node(body, at, &Then::Capture(*number, at, then)),
            Node::OneOrMore(body) => self.node(body, at, &Then::Again(body, at, then)),
        }
    }

    fn then(&mut self, at: usize, then: &Then) -> Result<bool, TooCostly> {
        match *then {
            Then::Nodes([], then) => self.then(at, then),
            Then::Nodes([node, rest @ ..], then) => self.node(node, at, &Then::Nodes(rest, then)),
            Then::Capture(number, start, then) => {
                let earlier = self.captures[number].replace(start..at);
                let done = self.then(at, then);
                self.captures[number] = earlier;
                done
            }
            Then::Again(body, began, then) => Ok(at > began
                && self.node(body, at, &Then::Again(body, at, then))?
                || self.then(at, then)?),
            Then::Finish => {
                let longer = self.best.as_ref().is_none_or(|best| best[0].end < at);
                if longer && self.ends.binary_search(&at).is_ok() {
                    self.best = Some(
                        self.captures
                            .iter()
                            .map(|c| c.clone().unwrap_or_default())
                            .collect(),
                    );
                }
                Ok(self.ends.last() == Some(&at))
            }
        }
    }
}
