//! Incremental output against that of a real llc, and the number of jobs that it takes.

mod assembly;
mod document;
mod failures;
mod fallbacks;
mod guard;
mod mir;
mod need;
mod reach;
mod reuse;
mod seeded;
mod slices;
