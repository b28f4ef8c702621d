//! Diagnostics for what a compiler warns of.

use bstr::ByteSlice;
use wavecheck_output::{Message, Severity as Level};
use wavecheck_script::RedirectKind;

use super::ByRun;
use super::place::{command_of, find_argument, find_code};
use crate::{Checked, Diagnostic, Severity, Test};

pub const COMPILER_WARNING: &str = "compiler-warning";
/// Of one command. A warning may repeat for each of thousands of functions.
const MOST_WARNINGS: usize = 100;

pub(super) fn diagnose(test: &Test, checked: &Checked, found: &mut ByRun) {
    for (run, stage) in checked
        .compiles()
        .filter(|(_, stage)| !stage.output.stderr.is_empty())
    {
        // A test that sends the messages somewhere expects them.
        let command = command_of(test, run, stage);
        let mut redirects = command.iter().flat_map(|command| &command.redirects);
        if !stage.output.status.is_success()
            || redirects.any(|it| matches!(it.kind, RedirectKind::Stderr { .. }))
        {
            continue;
        }
        let messages = stage
            .output
            .stderr
            .lines()
            .filter_map(|line| Message::parse(line.to_str().ok()?));
        for warning in messages
            .filter(|it| it.severity == Level::Warning)
            .take(MOST_WARNINGS)
        {
            let argument = match warning.text.split('\'').nth(1) {
                _ if warning.text.contains("target triple") => Some("mtriple"),
                quoted => quoted.filter(|_| warning.text.contains("is not a recognized")),
            };
            let range = (command
                .zip(argument)
                .and_then(|(command, argument)| find_argument(command, argument)))
            .or_else(|| {
                find_code(
                    test,
                    stage,
                    warning.position.as_ref(),
                    warning.function,
                    &[],
                )
            })
            .unwrap_or_else(|| stage.range.clone());
            found.add(
                run.index,
                Diagnostic::new(Severity::Warning, COMPILER_WARNING, range, warning.text),
            );
        }
    }
}
