//! Reports for a terminal, for a pull request and for programs.

mod page;
mod summary;

pub use page::Format;
pub use summary::Summary;
