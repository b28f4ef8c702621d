//! Code lenses: a verdict on each RUN line, and resources and commands on each function.

use std::ops::Range;

use rustc_hash::FxHashSet;
use wavecheck_generate::Generated;
use wavecheck_output::Resources;
use wavecheck_runner::RunOutcome;
use wavecheck_script::RunIndex;
use wavecheck_testfile::line_at;

use crate::results::is_tested;
use crate::{Results, Syntax};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lens {
    /// The first line of a RUN command, or the one that names a function.
    pub range: Range<usize>,
    pub title: String,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    ShowOutput(RunIndex),
    Debug(RunIndex),
    /// Of the function that the lens is on.
    ShowAssembly,
    Regenerate {
        function: String,
    },
}

/// The lenses of the test that gave `current`. Functions take their figures from `good`, which is `current` too
/// unless that does not compile. `generated` is what regenerating would change, if the test is a generated one.
pub fn lenses(current: &Results, good: &Results, generated: Option<&Generated>) -> Vec<Lens> {
    let file = current.test.file();
    let mut lenses = Vec::new();
    for (run, outcome) in file
        .script()
        .runs()
        .iter()
        .zip(&current.checked.outcome.runs)
    {
        let state = match run.lines.is_empty() {
            true => format!("No RUN line; compiled for {}", current.label(run.index)),
            false => verdict(outcome).to_owned(),
        };
        lenses.push(Lens {
            range: line_at(file.text(), run.range.start),
            title: format!("{state} · Show output"),
            action: Action::ShowOutput(run.index),
        });
        if current.compile(run.index).is_some()
            && current.test.runner().toolchain().directory().is_some()
        {
            lenses.push(Lens {
                range: line_at(file.text(), run.range.start),
                title: "Debug".to_owned(),
                action: Action::Debug(run.index),
            });
        }
    }

    let changes = generated.iter().flat_map(|generated| &generated.changes);
    let stale: FxHashSet<&[u8]> = changes
        .filter_map(|change| Some(change.function.as_ref()?.as_slice()))
        .collect();
    for function in file.functions().filter(|found| is_tested(file, found)) {
        let name = function.name();
        let mut add = |title, action| {
            lenses.push(Lens {
                range: line_at(file.text(), function.name_range().start),
                title,
                action,
            })
        };
        if let Some(title) = output_title(good, &name) {
            add(title, Action::ShowAssembly);
        }
        if generated.is_some() {
            let title = if stale.contains(&*name) {
                "Regenerate stale checks"
            } else {
                "Regenerate"
            };
            let function = String::from_utf8_lossy(&name).into_owned();
            add(title.to_owned(), Action::Regenerate { function });
        }
    }
    lenses
}

pub(crate) fn verdict(outcome: &RunOutcome) -> &'static str {
    match outcome.result {
        Ok(true) => "Passes",
        Ok(false) => "Fails",
        Err(_) => "Not run",
    }
}

fn output_title(results: &Results, function: &[u8]) -> Option<String> {
    let outputs: Vec<_> = results
        .compiles()
        .iter()
        .filter_map(|compile| compile.function(function))
        .collect();
    let show = match outputs.first()?.1 {
        Syntax::Assembly => "Show assembly",
        Syntax::Ir => "Show IR",
        Syntax::Mir => "Show MIR",
    };
    let resources: Vec<_> = outputs
        .iter()
        .filter_map(|(text, _)| Resources::read(text))
        .collect();
    Some(match Resources::summary(&resources).as_str() {
        "" => show.to_owned(),
        summary => format!("{show} · {summary}"),
    })
}
