//! Checks and regenerates tests, and explains the results. The CLI and the server are both thin over this.
//!
//! A [`Workspace`] gives each file its [`Compiler`]. A [`Test`] is one version of a file with that compiler;
//! later versions made from it share what it has worked out. Positions are byte offsets.

mod checked;
mod compiler;
mod diagnose;
mod diagnostic;
mod disk;
mod history;
mod host;
mod labels;
mod parallel;
mod regenerate;
mod subtargets;
mod test;
mod verdicts;
mod wording;
mod workspace;

pub use checked::{Checked, Matching};
pub use compiler::Compiler;
pub use diagnose::byte_order_mark::{byte_order_mark, hidden_byte_order_mark};
pub use diagnose::diagnose;
pub use diagnostic::{Diagnostic, Fix, Mismatch, Severity};
pub use disk::DiskError;
pub use history::{EditHistory, Edited};
pub use labels::{CompilingRun, compiling_runs};
pub use parallel::map_in_parallel;
pub use regenerate::{NotRegenerated, Regeneration};
pub use subtargets::Subtargets;
pub use test::Test;
pub use wording::{count, describe_failure, describe_left, name_runs, printable};
pub use workspace::{LoadError, Offer, Settings, Workspace};
