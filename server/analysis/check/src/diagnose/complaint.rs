//! What a failing LLVM tool has to say.

use bstr::ByteSlice;
use wavecheck_output::Failure;
use wavecheck_runner::{Output, Status};

use crate::printable;

/// A compiler may print megabytes before it fails. What matters is near the end.
const MOST_READ: usize = 256 << 10;

pub(crate) struct Complaint;

impl Complaint {
    pub fn read(output: &Output) -> Failure {
        // Under `2>&1` it is all in the standard output.
        let printed = match output.stderr.is_empty() {
            true => &output.stdout,
            false => &output.stderr,
        };
        let printed =
            printable(&printed[printed.len().saturating_sub(MOST_READ)..].replace("\r", ""));
        let (ending, has_crashed) = (
            output.status.to_string(),
            matches!(output.status, Status::Crashed(_)),
        );
        Failure::read(&printed, &ending, has_crashed).unwrap_or_else(|| {
            let said = (printed.lines().find(|line| !line.trim().is_empty()))
                .filter(|_| !output.stderr.is_empty());
            Failure {
                message: said.map_or_else(
                    || format!("it ended with {ending}"),
                    |line| line.chars().take(600).collect(),
                ),
                ..Failure::default()
            }
        })
    }
}
