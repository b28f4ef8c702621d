//! One function as a test of its own.

use wavecheck_check::{Test, describe_failure};
use wavecheck_runner::Ticket;
use wavecheck_script::RunIndex;

use crate::draft::Reproducer;
use crate::recipe::{Recipe, slice};
use crate::{NewTest, Result, pass};

/// The function with all that it refers to, and the command of one RUN line. With `before`, a pass as `-stop-before`
/// spells it, it is the machine code that reaches that pass, and the command runs just the pass.
pub fn extract(
    test: &Test,
    function: &[u8],
    run: Option<RunIndex>,
    before: Option<&str>,
    ticket: &Ticket,
) -> Result<NewTest> {
    let (recipe, input) = Recipe::first(test, run, ticket)?;
    let draft = match before {
        Some(pass) => pass::test_of(test, &recipe, &input, function, pass, ticket)?,
        None => Reproducer {
            recipe: recipe.replacing(&["filetype"], &[]),
            file: slice(&input, function)?,
        },
    };
    let output = draft.recipe.run(draft.file.text(), ticket)?;
    Ok(draft.finish((!output.status.is_success()).then(|| describe_failure(&output))))
}
