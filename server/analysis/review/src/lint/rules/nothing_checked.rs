//! FileCheck never runs where the test means it to: a `\` continuation is broken, a `|` is missing or doubled, or the
//! test has directives and no FileCheck command at all.
//!
//! Such a test passes whatever the compiler prints. This is a warning.
//!
//! Fix: none, as only the author knows the intended command.

use bstr::ByteSlice;
use wavecheck_script::Connector;
use wavecheck_testfile::line_at;

use crate::lint::disabled::is_check;
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::whole_lines;

pub(super) const LINT: Lint = Lint {
    code: "nothing-checked",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let text = subject.text;
    let mut findings = Vec::new();
    let mut report = |range, cause: &str| {
        findings.push(Finding::warning(
            LINT.code,
            range,
            format!("nothing is checked: {cause}"),
        ))
    };
    for run in subject.file.script().runs() {
        for pipeline in &run.list.pipelines {
            let first = &pipeline.commands[0];
            if pipeline.connector == Connector::Or && first.runs("FileCheck") {
                report(
                    first.range.clone(),
                    "after `||`, FileCheck runs only if the command before it fails; write `|`",
                );
            }
        }
        for word in run
            .commands()
            .flat_map(|command| command.args())
            .filter(|word| word.as_str() == "FileCheck")
        {
            report(
                word.range.clone(),
                "FileCheck is an argument of the command before it; put a `|` between them",
            );
        }
        for line in &run.lines {
            let below = line_at(text, whole_lines(text, line).end);
            let comment =
                text[below.clone()].trim_start_with(|character| ";# \t".contains(character));
            let continues = text[line.clone()].ends_with(b"\\")
                || comment.starts_with(b"|")
                || comment.starts_with(b"FileCheck ") && comment.contains_str("%s");
            if continues && comment.contains_str("FileCheck") && !comment.contains_str("RUN:") {
                report(
                    below,
                    "lit does not see this line; start it with `RUN:`, and end the one above with `\\`",
                );
            }
        }
    }
    if findings.is_empty() && subject.file.prefixes().is_empty() {
        let checks = subject
            .survey
            .disabled()
            .into_iter()
            .filter(|(prefix, blocks)| is_check(subject, prefix, blocks));
        let first = checks
            .map(|(_, blocks)| blocks[0].range.clone())
            .min_by_key(|range| range.start);
        let message = "nothing is checked: no RUN line runs FileCheck; pipe the output into `FileCheck %s`, or delete the directives";
        findings.extend(first.map(|range| Finding::warning(LINT.code, range, message)));
    }
    findings
}
