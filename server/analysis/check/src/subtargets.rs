//! The processors and features that a compiler knows for an architecture.

use wavecheck_runner::{Job, RunError, Runner, Ticket};

#[derive(Default)]
pub struct Subtargets {
    /// Values of `-mcpu`.
    pub cpus: Vec<String>,
    /// Values of `-mattr`, without a sign.
    pub features: Vec<String>,
}

impl Subtargets {
    pub const ARCHITECTURES: [&str; 2] = ["amdgcn", "r600"];

    /// Asks `llc`. The lists are empty if it lacks the architecture.
    pub fn of(
        runner: &Runner,
        architecture: &str,
        ticket: &Ticket,
    ) -> Result<Subtargets, RunError> {
        let triple = format!("-mtriple={architecture}");
        let output = runner.run(
            &Job::new("llc", [triple.as_str(), "-mcpu=help"], ""),
            ticket,
        )?;
        let help = String::from_utf8_lossy(&output.stderr);
        Ok(Subtargets {
            cpus: listed(&help, "Available CPUs"),
            features: listed(&help, "Available features"),
        })
    }
}

/// The first word of each indented line under `heading`.
fn listed(help: &str, heading: &str) -> Vec<String> {
    let lines = help.lines().skip_while(|line| !line.starts_with(heading));
    lines
        .skip(1)
        .take_while(|line| line.is_empty() || line.starts_with(' '))
        .filter_map(|line| line.split_whitespace().next().map(String::from))
        .collect()
}
