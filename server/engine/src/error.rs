//! Why the engine has no answer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wavecheck_check::NotRegenerated;
use wavecheck_insight::ViewError;
use wavecheck_runner::{Cancelled, RunError, ToolchainError};

use crate::disk::DiskError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text has changed, or the answer is no longer wanted.
    #[error("the test was edited meanwhile")]
    Outdated,
    /// A message for the user.
    #[error("{0}")]
    Because(String),
}

impl Error {
    pub fn because(cause: impl ToString) -> Error {
        Error::Because(cause.to_string())
    }
}

impl From<Cancelled> for Error {
    fn from(Cancelled: Cancelled) -> Error {
        Error::Outdated
    }
}

impl From<DiskError> for Error {
    fn from(error: DiskError) -> Error {
        Error::because(error)
    }
}

impl From<ToolchainError> for Error {
    fn from(error: ToolchainError) -> Error {
        Error::because(error)
    }
}

impl From<NotRegenerated> for Error {
    fn from(error: NotRegenerated) -> Error {
        match error {
            NotRegenerated::Cancelled => Error::Outdated,
            error => Error::because(error),
        }
    }
}

impl From<ViewError> for Error {
    fn from(error: ViewError) -> Error {
        match error {
            ViewError::Run(RunError::Cancelled) => Error::Outdated,
            ViewError::NotRegenerated(error) => error.into(),
            error => Error::because(error),
        }
    }
}

impl From<wavecheck_reproduce::Error> for Error {
    fn from(error: wavecheck_reproduce::Error) -> Error {
        match error {
            wavecheck_reproduce::Error::Run(RunError::Cancelled) => Error::Outdated,
            error => Error::because(error),
        }
    }
}

/// Runs `work` on the test `name`, so that a panic ends that work alone.
pub(crate) fn guarded<T>(
    name: impl std::fmt::Display,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::Because(format!(
            "{name}: wavecheck met a bug of its own; please report it with this test"
        )))
    })
}
