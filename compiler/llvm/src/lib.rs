//! LLVM's `llc` and `opt` for AMDGPU, run in worker processes.
//!
//! The client side ([`Pool`]) is always built. The feature `embedded` links LLVM and adds
//! `worker_main`, which the program that a [`Pool`] starts must call.

mod job;
mod pool;
mod protocol;
#[cfg(feature = "embedded")]
mod worker;

pub use job::{EmbeddedJob, EmbeddedTool, Error};
pub use pool::Pool;
#[cfg(feature = "embedded")]
pub use worker::worker_main;

/// The version of the LLVM that is linked in, such as `22.1.8`.
pub fn embedded_version() -> Option<&'static str> {
    option_env!("WAVECHECK_EMBEDDED_LLVM")
}
