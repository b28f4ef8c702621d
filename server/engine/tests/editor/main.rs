//! Drives the engine's editor without LSP, on one thread, with a clock and a compiler that each test controls.

mod follow_up;
mod live;
mod rig;
mod scope;
