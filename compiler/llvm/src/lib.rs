//! LLVM's `llc` and `opt` for AMDGPU, run in worker processes, and the confinement that every tool runs under.
//!
//! The client side ([`Pool`], [`Confinement`]) is always built. The feature `embedded` links LLVM and adds
//! `worker_main`, which the program that a [`Pool`] starts must call.

mod capture;
mod confine;
mod job;
mod pool;
mod process;
mod protocol;
mod standby;
#[cfg(feature = "embedded")]
mod worker;

pub use confine::Confinement;
pub use job::{Control, Error, Limits, Reply, Request, Status, Tool};
pub use pool::Pool;
pub use standby::Standby;
#[cfg(feature = "embedded")]
pub use worker::worker_main;

/// The version of the LLVM that is linked in, such as `22.1.8`.
pub fn embedded_version() -> Option<&'static str> {
    option_env!("WAVECHECK_EMBEDDED_LLVM")
}
