//! What the cursor is on, and where else that occurs.

use std::ops::Range;

use wavecheck_testfile::TestFile;

use crate::name::Name;
use crate::occurrence::Occurrence;
use crate::prefix::Prefix;
use crate::variable::Variable;

pub(crate) enum Referent<'a> {
    Name(Name<'a>),
    Prefix(Prefix<'a>),
    Variable(Variable<'a>),
}

impl<'a> Referent<'a> {
    pub fn at(file: &'a TestFile, offset: usize) -> Option<Referent<'a>> {
        (Prefix::at(file, offset).map(Referent::Prefix))
            .or_else(|| Variable::at(file, offset).map(Referent::Variable))
            .or_else(|| Name::at(file, offset).map(Referent::Name))
    }
}

/// Where the thing at `offset` is defined. There may be several places: a register outside SSA form, a prefix, or a
/// variable that RUN lines see differently.
pub fn definition(file: &TestFile, offset: usize) -> Vec<Range<usize>> {
    match Referent::at(file, offset) {
        Some(Referent::Name(name)) => name.definitions(),
        Some(Referent::Prefix(prefix)) => prefix
            .in_run_lines()
            .into_iter()
            .map(|prefix| prefix.range.clone())
            .collect(),
        Some(Referent::Variable(variable)) => variable.definitions(),
        None => Vec::new(),
    }
}

/// Every occurrence of the thing at `offset`, in source order. This also serves to highlight them.
pub fn references(file: &TestFile, offset: usize) -> Vec<Occurrence> {
    match Referent::at(file, offset) {
        Some(Referent::Name(name)) => {
            let symbols = name.symbols().into_iter();
            symbols
                .map(|symbol| Occurrence {
                    range: symbol.range,
                    is_definition: symbol.is_definition,
                })
                .collect()
        }
        Some(Referent::Prefix(prefix)) => prefix.occurrences(),
        Some(Referent::Variable(variable)) => variable.occurrences(),
        None => Vec::new(),
    }
}
