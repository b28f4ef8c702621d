//! Compiles a large test that has no earlier output as several slices at once, when processors are idle.

use std::panic::resume_unwind;
use std::thread;

use wavecheck_runner::{Job, Output};

use crate::Reason;
use crate::compilation::{Compilation, Spliced, Stop};
use crate::output::Layout;
use crate::source::Plan;

/// A test is large by its code, or by its checks, which tell how much the code expands.
const LARGE_CODE: usize = 64 << 10;
const LARGE_TEXT: usize = 512 << 10;
const MOST_CHUNKS: usize = 32;

pub(crate) fn compile(compilation: &Compilation) -> Result<Spliced, Stop> {
    let Compilation {
        runner,
        job,
        ticket,
        code,
        ..
    } = compilation;
    // The count must not depend on the load, or a later run would not find the chunks in the cache.
    let share = runner.slots() / code.file.script().runs().len().max(1);
    let is_large = code.text().len() >= LARGE_CODE || code.file.text().len() >= LARGE_TEXT;
    if share < 2
        || !is_large
        || runner
            .cached(&job.with_source(code.text().clone()))
            .is_some()
    {
        return Err(Reason::Cold.into());
    }
    let plan = compilation.plan(code)?;
    let slices = divide(plan, share.min(MOST_CHUNKS)).ok_or(Reason::Cold)?;
    let jobs: Vec<Job> = slices
        .iter()
        .map(|slice| compilation.job_on(slice))
        .collect();
    if runner.idle_slots(ticket.priority()) < 2 && runner.cached(&jobs[0]).is_none() {
        return Err(Reason::Cold.into());
    }

    let outputs: Vec<Output> = thread::scope(|scope| {
        let threads: Vec<_> = jobs
            .iter()
            .map(|job| scope.spawn(|| runner.run(job, ticket)))
            .collect();
        (threads.into_iter())
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect::<Result<_, _>>()
    })?;
    if outputs.iter().any(|output| !output.status.is_success()) {
        return Err(Reason::Cold.into());
    }
    let layouts = (slices.iter().zip(&outputs))
        .map(|(slice, output)| compilation.layout(plan, slice, output))
        .collect::<Result<Vec<Layout>, _>>()?;
    let sources: Vec<&Layout> = layouts.iter().collect();
    let layout = layouts[0].splice(&sources, &compilation.all_places(code, plan))?;
    let time = outputs.iter().map(|output| output.time).sum();
    Ok(Spliced::new(layout, plan.functions.len(), time))
}

/// At least two slices that hold every item between them, unless they would repeat much of each other's work.
fn divide(plan: &Plan, most: usize) -> Option<Vec<Vec<usize>>> {
    let count = most.min(plan.functions.len() / 2);
    if count < 2 || !plan.malformed.is_empty() {
        return None;
    }
    // Neighbours tend to cost alike, so dealing them out evens the load.
    let mut slices: Vec<Vec<usize>> = (0..count)
        .map(|chunk| plan.slice(plan.functions.iter().copied().skip(chunk).step_by(count)))
        .collect();
    // An item that nothing needs can still be invalid.
    let is_left_out = |item: &usize| {
        slices
            .iter()
            .all(|slice| slice.binary_search(item).is_err())
    };
    slices[0] = plan.slice(
        (0..plan.keys.len())
            .filter(is_left_out)
            .chain(slices[0].iter().copied()),
    );

    let compiled: usize = slices
        .iter()
        .map(|slice| plan.functions_in(slice).len())
        .sum();
    (compiled <= plan.functions.len() * 3 / 2).then_some(slices)
}
