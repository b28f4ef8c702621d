//! Starts, limits and confines processes. What wavecheck needs from Linux in particular is in this crate.
//!
//! It needs nothing newer than Linux 4.18. Where the kernel has Landlock, that enforces a [`Confinement`].

mod allocator;
mod capture;
mod confine;
pub mod file;
mod lifeline;
pub mod loader;
mod outcome;
pub mod own;
mod process;
pub mod question;
pub mod relocate;
mod resident;
mod scratch;

pub use allocator::keep_heap_small;
pub use confine::{Confinement, NOWHERE, WORKING_DIRECTORY, command, forbid_exec, restrict_reads};
pub use outcome::{Control, Error, Limits, Reply, Status};
pub use process::Process;
pub use resident::Resident;
pub use rustix::io::Errno;
pub use scratch::ScratchRoot;
