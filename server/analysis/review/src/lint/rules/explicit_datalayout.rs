//! The module has a `target datalayout`, although every RUN line knows its triple.
//!
//! The triple implies the layout, and a copy in a test goes out of date. This is a hint.
//!
//! Fix: a quick fix deletes the line. `--fix` does not, as `opt` obeys a layout that differs from the target's.

use wavecheck_script::Edit;
use wavecheck_testfile::line_at;

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::compilers;

pub(super) const LINT: Lint = Lint {
    code: "explicit-datalayout",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let Some(layout) = subject.file.target("datalayout") else {
        return Vec::new();
    };
    let is_implied =
        compilers(subject.file).all(|(.., compiler)| compiler.target.named().is_some());
    let place = is_implied.then(|| line_at(subject.text, layout.range().start));
    let hint = Finding::hint(
        LINT.code,
        place,
        "the triple implies the data layout; delete this line",
    );
    hint.map(|hint| hint.with_fix("Delete the data layout", [Edit::delete(layout.range())]))
        .into_iter()
        .collect()
}
