//! A RUN line whose checks a generator writes.

use wavecheck_script::RunIndex;

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub index: RunIndex,
    /// Indices into the generator's prefixes, in order of preference.
    pub prefixes: Vec<usize>,
    pub format: Format,
}

/// What a RUN line prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Assembly,
    SelectionDag,
    Mir,
    Ir,
    Analysis,
    /// What `llvm-mc` makes of each statement, as `mc::Batch` collects it.
    Statements,
}
