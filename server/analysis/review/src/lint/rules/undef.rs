//! A `.ll` test uses `undef`.
//!
//! It is deprecated, and LLVM's checks of pull requests object to new uses. This is a hint.
//!
//! Fix: none. `poison` is not always equivalent, and an argument or a constant is often the better choice.

use wavecheck_check::count;
use wavecheck_testfile::Language;

use crate::lint::{Finding, Lint, Rule, Subject};

pub(super) const LINT: Lint = Lint {
    code: "undef",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    if subject.file.language() == Language::Mir {
        return Vec::new();
    }
    let uses = || subject.survey.ranges(|facts| &facts.undefs);
    let message = format!(
        "`undef` is deprecated, so use `poison` or a real value unless it is what is tested; the test has {}",
        count(uses().count(), "use")
    );
    Finding::hint(LINT.code, uses(), message)
        .into_iter()
        .collect()
}
