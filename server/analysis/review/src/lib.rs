//! Does a reviewer's work on a test: lints, prefix repair and merge conflicts.

mod lint;
mod merge_conflicts;
mod prefixes;
mod refactor;
mod run_line;
mod runs;

pub use lint::{Effort, Finding, Fixed, LINTS, Lint, Linter, Selection, Since, combine};
pub use merge_conflicts::{merge_conflicts, unresolvable_conflicts};
pub use prefixes::repair_prefixes;
pub use refactor::{NotRefactored, Refactor, refactors_at};
pub use runs::RunsEdit;
