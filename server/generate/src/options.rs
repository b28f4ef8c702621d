//! What a caller asks of a regeneration.

use std::collections::BTreeSet;

use bstr::BString;

use crate::{dialect::Dialect, flags::Flags, generator::Generator};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Write exactly what LLVM's script would, even where that loses checks or breaks the test.
    pub force: bool,
    /// Generate checks for a hand-written test, and remove its own.
    pub convert: bool,
    /// The scripts' flags from the command line. Those in a note override them.
    pub flags: Flags,
    /// Regenerate only these functions, with the checks of the globals that they use. A note that the test has stays as it is.
    pub only: Option<BTreeSet<BString>>,
    /// Use this generator, whatever the note and the RUN lines suggest.
    pub generator: Option<Generator>,
    /// The compiler's major version, whose scripts are followed. `None` follows the newest.
    pub llvm_major: Option<u32>,
}

/// `force` has two effects, and is read nowhere else.
impl Options {
    /// What the generators draft: with `force`, the scripts' bytes, faults included.
    pub(crate) fn dialect(&self) -> Dialect {
        Dialect::new(self.llvm_major, self.force)
    }

    /// Whether a draft must be shown to do no harm before it is written.
    pub(crate) fn is_guarded(&self) -> bool {
        !self.force
    }
}
