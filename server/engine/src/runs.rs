//! Makes one bulk edit of RUN lines to one test, or finds why it must be left as it is.

use bytes::Bytes;
use wavecheck_check::Test;
use wavecheck_review::{NotRefactored, RunsEdit};
use wavecheck_runner::Ticket;

use crate::{Error, Result};

pub enum RunsOutcome {
    /// The test has no RUN line to which the edit applies.
    Unaffected,
    /// Its new text.
    Changed(Bytes),
    /// Why it is untouched.
    Left(String),
}

pub(crate) fn edit(test: &Test, edit: &RunsEdit, ticket: &Ticket) -> Result<RunsOutcome> {
    let admitted = edit.apply(test, None, ticket).and_then(|generated| {
        let admit = |generated| test.admit_regeneration(generated, ticket);
        Ok(generated.map(admit).transpose()?)
    });
    Ok(match admitted {
        Ok(None) => RunsOutcome::Unaffected,
        Ok(Some(generated)) => RunsOutcome::Changed(generated.apply(test.text()).into()),
        Err(cause @ NotRefactored::UnknownCpu(_)) => return Err(Error::because(cause)),
        Err(NotRefactored::Incomplete(cause)) => RunsOutcome::Left(cause),
        Err(cause) => RunsOutcome::Left(cause.to_string()),
    })
}
