//! The editor's views of a function, for a test on disk.

use std::sync::Arc;

use wavecheck_check::{Test, printable};
use wavecheck_insight::{Graph, Insight, ProbeCache, Probes, Results, Stage, View};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_script::RunIndex;

use crate::{Error, Result};

pub enum Sight {
    Assembly,
    /// A pair of panes for each pass that changes the function.
    Passes,
    SourceGraph,
    /// The pass is spelt as for `-stop-after`.
    GraphAfter(String),
    OutputGraph,
}

pub fn show(
    test: &Test,
    function: &[u8],
    run: Option<RunIndex>,
    sight: &Sight,
) -> Result<Vec<(View, Option<Graph>)>> {
    let mut functions = test.file().functions();
    let function = functions
        .rfind(|own| *own.name() == *function)
        .ok_or_else(|| Error::Because(format!("there is no function @{}", printable(function))))?;
    let (ticket, cache, offset) = (
        Ticket::new(Priority::Foreground),
        ProbeCache::default(),
        function.name_range().start,
    );
    let insight = Insight {
        file: test.file(),
        results: &Results::new(test.clone(), Arc::new(test.check(&ticket)?)),
        is_stale: false,
        probes: Probes::running(&cache, &ticket),
    };
    let stage = match sight {
        Sight::Assembly => return Ok(vec![(insight.assembly(offset, run)?, None)]),
        Sight::Passes => {
            let passes = 0..insight.passes(offset, run)?.len();
            return passes
                .map(|pass| Ok((insight.pass(offset, run, pass)?, None)))
                .collect();
        }
        Sight::SourceGraph => Stage::Source,
        Sight::OutputGraph => Stage::Output,
        Sight::GraphAfter(wanted) => {
            let passes = insight.pass_arguments(offset, run)?;
            let place = passes
                .iter()
                .position(|pass| pass == wanted || format!("{pass},0") == *wanted);
            Stage::AfterPass(place.ok_or_else(|| {
                Error::Because(format!(
                    "{wanted} is not among the passes that change the function: {}",
                    passes.join(" ")
                ))
            })?)
        }
    };
    let (view, graph) = insight.graph(offset, run, stage)?;
    Ok(vec![(view, Some(graph))])
}
