//! Reports for a terminal, for a pull request and for programs.

mod diff;
mod page;
mod summary;

pub use page::Format;
pub use summary::Summary;
