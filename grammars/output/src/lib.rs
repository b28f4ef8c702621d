//! The model of what `llc` and `opt` print: functions, their instructions and resources, and messages.
//!
//! Everything here reads text and does no I/O. Any bytes are accepted, as a compiler may stop at any point.

mod failure;
mod flow;
mod function;
mod instruction;
mod listing;
mod message;
mod register;
mod resources;

pub use failure::{Failure, FailureKind};
pub use flow::{FlowBlock, flow};
pub use function::{Function, Syntax, functions, ir_functions};
pub use instruction::Instruction;
pub use listing::{Line, LineKind, Listing};
pub use message::{Message, Position, Severity, positions};
pub use register::{Register, RegisterFile, registers};
pub use resources::{Amount, Resource, Resources};
