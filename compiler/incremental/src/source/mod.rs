//! The input side: a test's code without its comments, and which parts of it each function needs.

mod code;
mod comments;
mod graph;
mod hazard;
mod order;
mod plan;
mod reach;
mod slice;

pub(crate) use code::Code;
use hazard::Trait;
pub(crate) use order::Order;
pub(crate) use plan::Plan;
pub use reach::reached_functions;
pub use slice::Slice;
