//! The name by which this crate knows a test after several rounds of edits.

pub(crate) use wavecheck_generate::Rewrite as Draft;
