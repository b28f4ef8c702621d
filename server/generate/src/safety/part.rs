//! A section of the test, and what is to become of it.

use std::sync::Arc;

use super::revision::Revision;
use crate::draft::Section;

pub(super) struct Part {
    pub section: Section,
    /// `None` while it stays as it is.
    pub revision: Option<Arc<Revision>>,
    /// It stays although the draft differs.
    pub is_withheld: bool,
}
