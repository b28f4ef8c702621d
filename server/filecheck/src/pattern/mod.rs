//! A directive's pattern: text, `{{regexes}}`, `[[variables]]` and `[[#expressions]]`.

mod matching;
mod names;
mod number;
mod numeric_syntax;
mod syntax;

use std::{ops::Range, sync::Arc};

pub(crate) use matching::{Bound, Found, Unusable};
use number::{Expression, Format};
pub(crate) use syntax::PatternParser;

use crate::{ErrorKind, limits, regex::Regex, variables::Variable};

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// The pattern as written, with canonical white space. Ranges in `form` point into it.
    pub source: Box<[u8]>,
    form: Form,
    ignore_case: bool,
}

#[derive(Clone, Debug)]
enum Form {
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
    format: Format,
    source: String,
}

#[derive(Clone, Debug)]
struct Capture {
    variable: Variable,
    name: Range<usize>,
    group: usize,
    /// Present for a numeric variable.
    format: Option<Format>,
}

/// What is wrong with a pattern.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub kind: ErrorKind,
    pub message: String,
    /// The part of the pattern's source that is at fault, if it is not the whole.
    pub within: Option<Range<usize>>,
}

impl<T: Into<String>> From<T> for Mistake {
    fn from(message: T) -> Self {
        Mistake {
            kind: ErrorKind::BadPattern,
            message: message.into(),
            within: None,
        }
    }
}

impl Mistake {
    fn too_many_digits() -> Mistake {
        Mistake::too_costly(format!(
            "a number may have {} digits at most",
            limits::DIGITS
        ))
    }

    fn too_costly(message: String) -> Mistake {
        Mistake {
            kind: ErrorKind::TooCostly,
            message,
            within: None,
        }
    }
}

impl Pattern {
    fn pieces(&self) -> &[Piece] {
        match &self.form {
            Form::Pieces(pieces) => &pieces.list,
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

    /// Whether it has what a label may not. LLVM overlooks definitions of numeric variables.
    pub fn has_variables(&self) -> bool {
        self.captures().any(|capture| capture.format.is_none())
            || self
                .pieces()
                .iter()
                .any(|piece| matches!(piece, Piece::Use(..) | Piece::Number(_)))
    }

    pub fn is_plain_text(&self) -> bool {
        match &self.form {
            Form::Text | Form::EmptyLine => true,
            // --match-full-lines puts anchors around plain text.
            _ => self
                .pieces()
                .iter()
                .any(|piece| matches!(piece, Piece::Text(all) if all.len() == self.source.len())),
        }
    }
}
