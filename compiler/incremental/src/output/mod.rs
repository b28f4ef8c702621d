//! The output side: llc's text cut into functions, and put together again in another arrangement.

mod label;
mod layout;
pub(crate) mod messages;

pub(crate) use label::has_numbered_metadata;
pub use label::without_label_numbers;
pub use layout::function_bodies;
pub(crate) use layout::{Layout, Place};
