//! A RUN line enables a prefix that has no directive.
//!
//! FileCheck rejects that unless it is given `--allow-unused-prefixes`. This is a warning; in an editor it is the error
//! that fails the test.
//!
//! Fix: a quick fix takes the prefix out of the RUN line. `--fix` does not, as that changes the verdict.

use wavecheck_navigation::opens_directive;

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{commands, prefixes_of, set_prefixes};

pub(super) const LINT: Lint = Lint {
    code: "unused-prefix",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let used = subject.survey.enabled();
    let mut findings: Vec<Finding> = Vec::new();
    for (run, filecheck) in commands(subject.file, &["FileCheck"]) {
        let reads_this_test = filecheck.args().iter().any(|word| word.as_str() == "%s");
        if !reads_this_test || filecheck.is_negated() || filecheck.is_on("allow-unused-prefixes") {
            continue;
        }
        for prefix in filecheck.prefixes() {
            let name = &prefix.name;
            let is_known = findings
                .iter()
                .any(|finding| finding.diagnostic.range == prefix.range);
            if is_known
                || used.contains_key(name.as_bytes())
                || opens_directive(subject.text, name.as_bytes())
            {
                continue;
            }
            let mut others = prefixes_of(run);
            others.retain(|other| other != name);
            let fix = set_prefixes(subject.text, run, &others).filter(|_| !others.is_empty());
            let message = format!(
                "no directive has the prefix {name}, which FileCheck rejects; write its checks or remove it"
            );
            findings.push(
                Finding::warning(LINT.code, prefix.range, message)
                    .with_fix(format!("Remove the prefix {name}"), fix.unwrap_or_default()),
            );
        }
    }
    findings
}
