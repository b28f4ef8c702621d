//! The runner against real LLVM tools, and against stand-ins for a compiler that misbehaves.

mod bench;
mod caching;
mod choice;
mod configuration;
mod reading;
mod safety;
mod scheduling;
mod toolchain;
mod verdicts;
