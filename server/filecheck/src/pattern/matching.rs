//! Giving a pattern's variables their values, and finding the result in a text.

use std::ops::Range;

use bstr::ByteSlice;

use super::{Pattern, PatternForm, Piece, Pieces};
use crate::{
    Value,
    limits::{self, TooCostly},
    regex::{self, Look, Node, Step},
    variables::{Binding, BlockScope},
};

static ANYTHING: Node = Node::ANYTHING;
static NO_DIGIT_NEXT: Node = Node::Look(Look::NoDigitNext);

/// Why a pattern cannot be searched for.
#[derive(Debug)]
pub(crate) enum Unusable {
    Undefined(String),
    BadValue(String),
}

/// A pattern with the text of each of its uses and expressions; `None` stands for any text.
pub(crate) struct BoundPattern<'a> {
    pattern: &'a Pattern,
    values: Vec<Option<Box<[u8]>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Occurrence {
    pub range: Range<usize>,
    /// One for each variable that the pattern defines.
    captures: Vec<Range<usize>>,
}

impl Pattern {
    pub fn bind(&self, scope: &mut BlockScope) -> Result<BoundPattern<'_>, Unusable> {
        let mut values = Vec::new();
        for piece in self.pieces() {
            values.push(match piece {
                Piece::Use(variable, name) => match scope.get(*variable) {
                    Some(Binding::Text(text)) => Some(text.clone()),
                    Some(_) => None,
                    None => return Err(Unusable::Undefined(self.name(name))),
                },
                Piece::Number(computed) => {
                    let lookup = &mut |variable| scope.get(variable).cloned();
                    let unwritable = || Unusable::BadValue(computed.source.clone());
                    let number = computed.expression.evaluate(&computed.source, lookup)?;
                    let text =
                        number.map(|number| computed.format.write(&number).ok_or_else(unwritable));
                    text.transpose()?.map(|text| text.into_bytes().into())
                }
                _ => continue,
            });
        }
        Ok(BoundPattern {
            pattern: self,
            values,
        })
    }

    /// The pattern with any text in place of its variables.
    pub fn unbound(&self) -> BoundPattern<'_> {
        let uses = self
            .pieces()
            .iter()
            .filter(|piece| matches!(piece, Piece::Use(..) | Piece::Number(_)));
        BoundPattern {
            pattern: self,
            values: uses.map(|_| None).collect(),
        }
    }

    /// Sets the variables that `found`, a match in `text`, defines.
    pub fn define(
        &self,
        found: &Occurrence,
        text: &[u8],
        scope: &mut BlockScope,
    ) -> Result<(), TooCostly> {
        for (capture, range) in self.captures().zip(&found.captures) {
            let captured = &text[range.clone()];
            let binding = match capture.format {
                None => Binding::Text(captured.into()),
                Some(_) if captured.len() > limits::DIGITS => return Err(TooCostly),
                Some(format) => format
                    .read(captured)
                    .map_or(Binding::Unknown, |n| Binding::Number(n.into())),
            };
            scope.defined.insert(capture.variable, binding);
        }
        Ok(())
    }

    /// The variables that `found`, a match in `text`, defines.
    pub fn captured(&self, found: &Occurrence, text: &[u8]) -> impl Iterator<Item = Value> {
        self.captures()
            .zip(&found.captures)
            .map(move |(capture, range)| Value {
                name: self.name(&capture.name),
                text: text[range.clone()].into(),
                defined: true,
            })
    }

    fn name(&self, range: &Range<usize>) -> String {
        self.source[range.clone()].to_str_lossy().into_owned()
    }
}

impl BoundPattern<'_> {
    pub fn has_unknowns(&self) -> bool {
        self.values.contains(&None)
    }

    pub fn values(&self) -> Vec<Value> {
        let names = self
            .pattern
            .pieces()
            .iter()
            .filter_map(|piece| match piece {
                Piece::Use(_, name) => Some(self.pattern.name(name)),
                Piece::Number(computed) => Some(computed.source.clone()),
                _ => None,
            });
        let value = |(name, text): (_, &Option<Box<[u8]>>)| {
            Some(Value {
                name,
                text: text.as_deref()?.into(),
                defined: false,
            })
        };
        names.zip(&self.values).filter_map(value).collect()
    }

    /// The pieces of plain text that every match holds, in order.
    pub fn literals(&self) -> Vec<&[u8]> {
        if let PatternForm::Text = self.pattern.form {
            return vec![&self.pattern.source];
        }
        let text = |step| {
            if let Step::Text(text) = step {
                Some(text)
            } else {
                None
            }
        };
        self.steps().0.into_iter().filter_map(text).collect()
    }

    pub fn crosses_lines(&self) -> bool {
        self.steps().0.iter().any(Step::crosses_lines)
    }

    /// The first match in `text[within]`, whose ends count as ends of lines.
    pub fn find(&self, text: &[u8], within: Range<usize>) -> Result<Option<Occurrence>, TooCostly> {
        let Pattern {
            source,
            form,
            ignore_case,
        } = self.pattern;
        let base = within.start;
        let text = &text[within];
        let plain = |start: usize, length| Occurrence {
            range: start..start + length,
            captures: Vec::new(),
        };
        let mut found = match form {
            PatternForm::Impossible => None,
            PatternForm::Text => {
                regex::find_literal(text, source, *ignore_case).map(|at| plain(at, source.len()))
            }
            PatternForm::EmptyLine => memchr::memchr_iter(b'\n', text)
                .find(|&at| text.get(at + 1).is_none_or(|&next| next == b'\n'))
                .map(|at| plain(at + 1, 0)),
            PatternForm::Pieces(pieces) if pieces.has_backrefs => {
                self.find_with_backrefs(pieces, text)?
            }
            // Nothing but variables that are empty makes an empty regex, which LLVM rejects.
            PatternForm::Pieces(pieces) if pieces.list.len() == self.empty_values() => None,
            PatternForm::Pieces(_) => {
                let (steps, captured_steps) = self.steps();
                regex::search(&steps, text, *ignore_case)?.map(|path| Occurrence {
                    range: path[0]..path[steps.len()],
                    captures: captured_steps
                        .into_iter()
                        .map(|steps| path[steps.start]..path[steps.end])
                        .collect(),
                })
            }
        };
        if let Some(Occurrence { range, captures }) = &mut found {
            for range in captures.iter_mut().chain([range]) {
                *range = base + range.start..base + range.end;
            }
        }
        Ok(found)
    }

    fn empty_values(&self) -> usize {
        self.values
            .iter()
            .flatten()
            .filter(|text| text.is_empty())
            .count()
    }

    /// The top-level sequence, and the steps that each capture spans.
    fn steps(&self) -> (Vec<Step<'_>>, Vec<Range<usize>>) {
        let pieces = self.pattern.pieces();
        let (mut steps, mut captures) = (Vec::with_capacity(2 * pieces.len()), Vec::new());
        let mut values = self.values.iter();
        let mut capturing = false;
        for piece in pieces {
            let first = steps.len();
            match piece {
                Piece::Text(range) => steps.push(Step::Text(&self.pattern.source[range.clone()])),
                Piece::Regex(regex, _) => steps.extend(regex.elements.iter().map(Step::from)),
                Piece::Use(..) | Piece::Number(_) => steps.push(match values.next() {
                    Some(Some(text)) => Step::Text(text),
                    _ => Step::Node(&ANYTHING),
                }),
                Piece::NoDigitNext => steps.push(Step::Node(&NO_DIGIT_NEXT)),
                Piece::Capture(_) | Piece::Group(_) | Piece::Backref(_) => {}
            }
            if std::mem::replace(&mut capturing, matches!(piece, Piece::Capture(_))) {
                captures.push(first..steps.len());
            }
        }
        (steps, captures)
    }

    fn find_with_backrefs(
        &self,
        pieces: &Pieces,
        text: &[u8],
    ) -> Result<Option<Occurrence>, TooCostly> {
        let mut nodes = Vec::new();
        let mut values = self.values.iter();
        let mut group = None;
        for piece in &pieces.list {
            let node = match piece {
                Piece::Text(range) => Node::Text(self.pattern.source[range.clone()].to_vec()),
                Piece::Regex(regex, groups_before) => {
                    // A `\1` in the regex keeps its number, and so counts from the pattern's start.
                    let mut tree = regex.tree.clone();
                    tree.visit_mut(&mut |node| {
                        if let Node::Group(number, _) = node {
                            *number += groups_before;
                        }
                    });
                    tree
                }
                Piece::Use(..) | Piece::Number(_) => match values.next() {
                    Some(Some(text)) => Node::Text(text.to_vec()),
                    _ => Node::ANYTHING,
                },
                Piece::NoDigitNext => NO_DIGIT_NEXT.clone(),
                Piece::Backref(number) => Node::Backref(*number),
                Piece::Capture(capture) => {
                    group = Some(capture.group);
                    continue;
                }
                Piece::Group(number) => {
                    group = Some(*number);
                    continue;
                }
            };
            nodes.push(match group.take() {
                Some(number) => Node::Group(number, Box::new(node)),
                None => node,
            });
        }
        let tree = Node::Sequence(nodes);
        let groups =
            regex::search_with_backrefs(&tree, pieces.groups, text, self.pattern.ignore_case)?;
        Ok(groups.map(|groups| Occurrence {
            range: groups[0].clone(),
            captures: self
                .pattern
                .captures()
                .map(|capture| groups[capture.group].clone())
                .collect(),
        }))
    }
}
