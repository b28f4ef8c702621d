//! A RUN line enables a prefix that has no directive.
//!
//! FileCheck rejects that unless it is given `--allow-unused-prefixes`. This is a warning; in an editor it is the error
//! that fails the test.
//!
//! Fix: a quick fix takes the prefix out of the RUN line. `--fix` does not, as that changes the verdict.

use bstr::ByteSlice;
use wavecheck_testfile::{Suffix, is_prefix_byte};

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{commands, is_on, prefixes_of, set_prefixes};

pub(super) const LINT: Lint = Lint {
    code: "unused-prefix",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let used = subject.survey.enabled();
    let mut findings: Vec<Finding> = Vec::new();
    for (run, filecheck) in commands(subject.file, &["FileCheck"]) {
        let reads_this_test = filecheck.args().iter().any(|word| word.as_str() == "%s");
        if !reads_this_test || filecheck.is_negated() || is_on(filecheck, "allow-unused-prefixes") {
            continue;
        }
        for prefix in filecheck.prefixes() {
            let name = &prefix.name;
            let is_known = findings
                .iter()
                .any(|finding| finding.diagnostic.range == prefix.range);
            if is_known
                || used.contains_key(name.as_bytes())
                || is_used_outside_comments(subject.text, name)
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

/// FileCheck knows no comments, and takes a directive from anywhere.
fn is_used_outside_comments(text: &[u8], prefix: &str) -> bool {
    text.find_iter(prefix).any(|at| {
        let length = text[at..]
            .iter()
            .take_while(|&&byte| is_prefix_byte(byte))
            .count();
        let starts_word = at == 0 || !is_prefix_byte(text[at - 1]);
        starts_word
            && Suffix::split(&text[at..at + length]).0 == prefix.as_bytes()
            && matches!(text.get(at + length), Some(b':' | b'{'))
    })
}
