//! One job on one version of the code: compiling all of it, or slices that are spliced into an earlier output.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use bstr::ByteSlice;
use wavecheck_runner::{Job, Output, RunError, Runner, Status, Ticket};
use wavecheck_testfile::{ItemKind, Language};

use crate::bases::Base;
use crate::flags::Flags;
use crate::guard::{Guard, Guards};
use crate::output::{Layout, Place, has_numbered_metadata, messages};
use crate::source::{Code, Plan};
use crate::{Slice, WholeReason, function_bodies};

/// Why there is no spliced output.
pub(crate) enum Stop {
    Whole(WholeReason),
    Error(RunError),
}

impl From<WholeReason> for Stop {
    fn from(reason: WholeReason) -> Stop {
        Stop::Whole(reason)
    }
}

impl From<RunError> for Stop {
    fn from(error: RunError) -> Stop {
        Stop::Error(error)
    }
}

pub(crate) struct Spliced {
    pub output: Output,
    /// `None` if the slice failed.
    pub layout: Option<Layout>,
    pub functions: usize,
}

impl Spliced {
    fn new(layout: Layout, functions: usize, time: Duration) -> Spliced {
        let output = Output::new(
            Status::SUCCESS,
            layout.stdout.clone(),
            layout.stderr.clone(),
        );
        Spliced {
            output: Output { time, ..output },
            layout: Some(layout),
            functions,
        }
    }
}

/// The job's exact output. The runner's cache knows it by the code alone, unless it names a line.
pub(crate) fn run_whole(
    runner: &Runner,
    job: &Job,
    code: &Code,
    ticket: &Ticket,
) -> Result<Output, RunError> {
    let output = runner.run(&job.with_source(code.text().clone()), ticket)?;
    let messages = if job.merge_stderr {
        &output.stdout
    } else {
        &output.stderr
    };
    match messages::names_a_line(messages) {
        true => runner.run(job, ticket),
        false => Ok(output),
    }
}

pub(crate) struct Compilation<'a> {
    pub runner: &'a Runner,
    pub job: &'a Job,
    pub ticket: &'a Ticket,
    pub flags: Flags,
    pub code: &'a Arc<Code>,
}

impl Compilation<'_> {
    /// Compiles what has changed since `base`.
    pub fn splice_into(&self, base: &Base, guards: &Guards) -> Result<Spliced, Stop> {
        let (plan, earlier) = (self.plan(self.code)?, self.plan(&base.code)?);
        let old = self.layout_of(base)?;

        let items = self.code.file.items();
        let changed = plan.changed_since(earlier);
        let is_stray_marker =
            |&item: &usize| !items[item].is_ir() && items[item].kind() != ItemKind::MachineFunction;
        if changed.is_empty() && plan.malformed.is_empty() {
            let layout = old.splice(&[old], &self.all_places(self.code, plan))?;
            return Ok(Spliced::new(layout, 0, Duration::ZERO));
        }
        // The parser finds fault with an unfinished item at the start of the next.
        let next = (plan.malformed.iter().map(|item| item + 1)).filter(|&next| next < items.len());
        let slice = plan.slice(changed.iter().chain(&plan.malformed).copied().chain(next));
        let functions = plan.functions_in(&slice).len();
        if functions == plan.functions.len() {
            return Err(WholeReason::EveryFunction.into());
        }
        if changed.iter().any(is_stray_marker) {
            return Err(WholeReason::Malformed.into());
        }

        self.add_guard(&changed, &base.code, old, guards)?;
        let output = self.run_slice(&slice, guards)?;
        if !plan.malformed.is_empty() && !is_syntax_error(&output) {
            return Err(WholeReason::Malformed.into());
        }
        if !output.status.is_success() {
            if self.code.file.language() == Language::Mir
                && messages::depends_on_layout(&output.stderr)
            {
                return Err(WholeReason::SignificantComments.into());
            }
            // A verifier prints metadata with the numbers that it has in the slice.
            if !messages::names_a_line(&output.stderr) && has_numbered_metadata(&output.stderr) {
                return Err(WholeReason::ModuleNumbers.into());
            }
            let messages = Slice::of_items(&self.code.file, &slice).relocate(&output.stderr);
            let output = Output {
                time: output.time,
                ..Output::new(output.status, Vec::new(), messages)
            };
            return Ok(Spliced {
                output,
                layout: None,
                functions,
            });
        }
        let printed = plan.printed_in(&slice, self.flags.order)?;
        let new = Layout::of(&output, self.code, &places(self.code, plan, &printed))?;
        if new.command_messages() != old.command_messages() {
            return Err(WholeReason::Messages.into());
        }
        let layout = old.splice(&[old, &new], &self.all_places(self.code, plan))?;
        Ok(Spliced::new(layout, functions, output.time))
    }

    /// The pieces of the output of `base`.
    pub fn layout_of<'b>(&self, base: &'b Base) -> Result<&'b Layout, WholeReason> {
        let plan = self.plan(&base.code)?;
        base.layout(|| match plan.malformed.is_empty() {
            true => Layout::of(&base.output, &base.code, &self.all_places(&base.code, plan)),
            false => Err(WholeReason::Malformed),
        })
    }

    /// Adds a guard for those of the `changed` functions that have had none. `old` is the output for `base`.
    fn add_guard(
        &self,
        changed: &[usize],
        base: &Code,
        old: &Layout,
        guards: &Guards,
    ) -> Result<(), WholeReason> {
        let (plan, earlier) = (self.plan(self.code)?, self.plan(base)?);
        let name = |function: usize| self.code.file.items()[function].name();
        let mut functions = plan.functions_in(changed);
        functions.retain(|&function| !guards.covers(&name(function)));
        // A new function has no unedited form, so the one that was in its place stands in for it.
        let unedited = functions.iter().filter_map(|&function| {
            let is_same = |old: &&usize| base.file.items()[**old].name() == name(function);
            let place = plan.functions.partition_point(|&other| other < function);
            let known = &earlier.functions;
            (known
                .iter()
                .find(is_same)
                .or(known.get(place))
                .or(known.last()))
            .copied()
        });
        let slice = earlier.slice(unedited);
        let printed = earlier.printed_in(&slice, self.flags.order)?;
        if !functions.is_empty() && !printed.is_empty() {
            let expected = old.splice(&[old], &places(base, earlier, &printed))?;
            let guard = Guard {
                job: self.job.with_source(base.text_of(slice)),
                bodies: function_bodies(&expected.stdout).to_vec(),
                messages: expected.stderr,
            };
            guards.add(functions.iter().map(|&it| name(it).into_owned()), guard);
        }
        Ok(())
    }

    /// Runs the pending guards beside the slice if there are processors for both. Otherwise they would double the time
    /// of an edit, and wait for [`crate::Incremental::run_guards`].
    fn run_slice(&self, slice: &[usize], guards: &Guards) -> Result<Output, Stop> {
        let (runner, ticket) = (self.runner, self.ticket);
        let job = (self.job).with_source(self.code.text_of(slice.iter().copied()));
        if !guards.has_pending() || runner.slots() < 2 * self.code.file.script().runs().len().max(1)
        {
            return Ok(runner.run(&job, ticket)?);
        }
        thread::scope(|scope| {
            let guarding = scope.spawn(|| guards.run(runner, ticket));
            let output = runner.run(&job, ticket);
            match guarding
                .join()
                .unwrap_or_else(|panic| resume_unwind(panic))?
            {
                true => Ok(output?),
                false => Err(WholeReason::GuardFailed.into()),
            }
        })
    }

    /// The plan for `code`, if it holds under this job's flags.
    pub fn plan<'a>(&self, code: &'a Code) -> Result<&'a Plan, WholeReason> {
        let plan = code.plan()?;
        let selects = self.flags.selects && code.file.language() == Language::Ir;
        match plan.has_float_options && !selects {
            true => Err(WholeReason::FloatOptions),
            false => Ok(plan),
        }
    }

    fn all_places<'a>(&self, code: &'a Code, plan: &Plan) -> Vec<Place<'a>> {
        places(code, plan, plan.printed(self.flags.order))
    }
}

fn places<'a>(code: &'a Code, plan: &Plan, printed: &[usize]) -> Vec<Place<'a>> {
    // The parser creates the functions of MIR. Those of IR are created as their turn comes.
    let mut documents: Vec<usize> = printed
        .iter()
        .filter_map(|&function| plan.document(code, function))
        .collect();
    documents.sort_unstable();
    let created = |function| {
        documents
            .binary_search(&plan.document(code, function)?)
            .ok()
    };
    (printed.iter().enumerate())
        .map(|(turn, &function)| Place {
            name: code.file.items()[function].name(),
            key: plan.keys[function],
            created: created(function).unwrap_or(turn),
        })
        .collect()
}

/// A name that is missing from a slice may be defined inside a malformed item, so that error proves nothing.
fn is_syntax_error(output: &Output) -> bool {
    !output.status.is_success()
        && messages::names_a_line(&output.stderr)
        && !["use of undefined", "use of unknown"]
            .iter()
            .any(|words| output.stderr.contains_str(words))
}
