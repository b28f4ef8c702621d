//! The IR generator, from a test and what `opt` prints for it to the test's new text.

mod chosen;
mod fixture;
mod formats;
mod names;
mod safety;
