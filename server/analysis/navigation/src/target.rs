//! What the cursor is on, and where else that occurs.

use std::ops::Range;

use wavecheck_testfile::TestFile;

use crate::name::Name;
use crate::prefix::Prefix;
use crate::variable::Variable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub range: Range<usize>,
    /// A prefix is defined by the RUN lines that enable it.
    pub is_definition: bool,
}

pub(crate) enum Target<'a> {
    Name(Name<'a>),
    Prefix(Prefix<'a>),
    Variable(Variable<'a>),
}

impl<'a> Target<'a> {
    pub fn at(file: &'a TestFile, offset: usize) -> Option<Target<'a>> {
        (Prefix::at(file, offset).map(Target::Prefix))
            .or_else(|| Variable::at(file, offset).map(Target::Variable))
            .or_else(|| Name::at(file, offset).map(Target::Name))
    }
}

/// Whether a cursor at `offset` is on `range`. Editors put it between characters, so the end counts.
pub(crate) fn touches(range: &Range<usize>, offset: usize) -> bool {
    range.start <= offset && offset <= range.end
}

/// Where the thing at `offset` is defined. There may be several places: a register outside SSA form, a prefix, or a
/// variable that RUN lines see differently.
pub fn definition(file: &TestFile, offset: usize) -> Vec<Range<usize>> {
    match Target::at(file, offset) {
        Some(Target::Name(name)) => name.definitions(),
        Some(Target::Prefix(prefix)) => prefix
            .enablers()
            .into_iter()
            .map(|enabler| enabler.range.clone())
            .collect(),
        Some(Target::Variable(variable)) => variable.definitions(),
        None => Vec::new(),
    }
}

/// Every occurrence of the thing at `offset`, in source order. This also serves to highlight them.
pub fn references(file: &TestFile, offset: usize) -> Vec<Occurrence> {
    match Target::at(file, offset) {
        Some(Target::Name(name)) => {
            let symbols = name.symbols().into_iter();
            symbols
                .map(|symbol| Occurrence {
                    range: symbol.range,
                    is_definition: symbol.is_definition,
                })
                .collect()
        }
        Some(Target::Prefix(prefix)) => prefix.occurrences(),
        Some(Target::Variable(variable)) => variable.occurrences(),
        None => Vec::new(),
    }
}
