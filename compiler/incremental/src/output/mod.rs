//! The output side: llc's text cut into functions, and put together again in another arrangement.

mod label;
mod layout;
mod split;

pub use label::without_label_numbers;
pub(crate) use layout::{Layout, Place};
pub use split::{OutputFunction, function_bodies, output_functions};
