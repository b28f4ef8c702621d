//! Checks and regenerates one test, and explains the results.
//!
//! A [`Test`] is one version of a file with its [`Compiler`]; later versions made from it share what it has worked
//! out. Positions are byte offsets.

mod checked;
mod compiler;
mod diagnose;
mod diagnostic;
mod gate;
mod host;
mod implied;
mod known;
mod labels;
mod parallel;
mod provenance;
mod regenerate;
mod spelling;
mod subtargets;
mod test;
mod wording;

pub use checked::{Checked, Matching};
pub use compiler::Compiler;
pub use diagnose::byte_order_mark::{byte_order_mark, hidden_byte_order_mark};
pub use diagnose::diagnose;
pub use diagnose::warnings::COMPILER_WARNING;
pub use diagnostic::{Diagnostic, Fix, Mismatch, Severity};
pub use gate::Harm;
pub use implied::Implied;
pub use known::{flag_names, pass_names};
pub use labels::{CompilingRun, compiling_runs};
pub use parallel::map_in_parallel;
pub use provenance::{Accident, Provenance};
pub use regenerate::{NotRegenerated, Regeneration};
pub use spelling::nearest;
pub use subtargets::Subtargets;
pub use test::Test;
pub use wording::{count, describe_failure, describe_left, name_runs, printable, read_failure};
