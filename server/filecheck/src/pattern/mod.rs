//! A directive's pattern: text, `{{regexes}}`, `[[variables]]` and `[[#expressions]]`.

mod matching;
mod names;
mod number;
mod numeric_syntax;
mod syntax;

use std::{ops::Range, sync::Arc};

pub(crate) use matching::{BoundPattern, Occurrence, Unusable};
use number::{Expression, NumberFormat};
pub(crate) use syntax::PatternParser;

use crate::{ErrorKind, limits, regex::Regex, variables::Variable};

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// The pattern as written, with canonical white space. Ranges in `form` point into it.
    pub source: Box<[u8]>,
    form: PatternForm,
    ignore_case: bool,
}

#[derive(Clone, Debug)]
enum PatternForm {
    Text,
    EmptyLine,
    /// LLVM builds a regex that it then cannot compile, and so finds nothing.
    Impossible,
    Pieces(Box<Pieces>),
}

#[derive(Clone, Debug, Default)]
struct Pieces {
    list: Vec<Piece>,
    groups: usize,
    has_backrefs: bool,
}

#[derive(Clone, Debug)]
enum Piece {
    Text(Range<usize>),
    /// A regex, and how many groups come before its own.
    Regex(Arc<Regex>, usize),
    /// A string variable of an earlier directive, and its name.
    Use(Variable, Range<usize>),
    /// A string variable of this directive, by its group.
    Backref(usize),
    Number(Box<Computed>),
    /// Defines a variable as what the next piece matches.
    Capture(Box<Capture>),
    /// Makes the next piece the group with this number.
    Group(usize),
    NoDigitNext,
}

#[derive(Clone, Debug)]
struct Computed {
    expression: Expression,
    format: NumberFormat,
    source: String,
}

#[derive(Clone, Debug)]
struct Capture {
    variable: Variable,
    name: Range<usize>,
    group: usize,
    /// Present for a numeric variable.
    format: Option<NumberFormat>,
}

/// What is wrong with a pattern.
#[derive(Debug)]
pub(crate) struct PatternError {
    pub kind: ErrorKind,
    pub message: String,
    /// The part of the pattern's source that is at fault, if it is not the whole.
    pub within: Option<Range<usize>>,
}

impl<T: Into<String>> From<T> for PatternError {
    fn from(message: T) -> Self {
        PatternError {
            kind: ErrorKind::BadPattern,
            message: message.into(),
            within: None,
        }
    }
}

impl PatternError {
    fn too_many_digits() -> PatternError {
        PatternError::too_costly(format!(
            "a number may have {} digits at most",
            limits::DIGITS
        ))
    }

    fn too_costly(message: String) -> PatternError {
        PatternError {
            kind: ErrorKind::TooCostly,
            message,
            within: None,
        }
    }
}

impl Pattern {
    fn pieces(&self) -> &[Piece] {
        match &self.form {
            PatternForm::Pieces(pieces) => &pieces.list,
            _ => &[],
        }
    }

    fn captures(&self) -> impl Iterator<Item = &Capture> {
        self.pieces().iter().filter_map(|piece| match piece {
            Piece::Capture(capture) => Some(&**capture),
            _ => None,
        })
    }

    pub fn defined_variables(&self) -> impl Iterator<Item = Variable> {
        self.captures().map(|capture| capture.variable)
    }

    /// Whether it defines or uses variables, which a label may not. FileCheck lets a numeric definition through.
    pub fn has_variables(&self) -> bool {
        self.captures().any(|capture| capture.format.is_none())
            || self
                .pieces()
                .iter()
                .any(|piece| matches!(piece, Piece::Use(..) | Piece::Number(_)))
    }

    pub fn is_plain_text(&self) -> bool {
        match &self.form {
            PatternForm::Text | PatternForm::EmptyLine => true,
            // --match-full-lines puts anchors around plain text.
            _ => self
                .pieces()
                .iter()
                .any(|piece| matches!(piece, Piece::Text(all) if all.len() == self.source.len())),
        }
    }
}
