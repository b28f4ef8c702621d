//! The generators for `llvm-mc` and for analyses, with LLVM's own tools.

mod analysis;
mod arranging;
mod fixture;
mod statements;
