//! One job on one version of the code: compiling all of it, or slices that are spliced into an earlier output.

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use wavecheck_runner::{Job, Output, RunError, Runner, Status, Ticket};
use wavecheck_testfile::{ItemKind, Language};

use crate::flags::Flags;
use crate::memory::Base;
use crate::output::{Layout, Place};
use crate::source::{Code, Plan};
use crate::{Reason, Slice, diagnostic};

/// Why there is no spliced output.
pub(crate) enum Stop {
    Whole(Reason),
    Error(RunError),
}

impl From<Reason> for Stop {
    fn from(reason: Reason) -> Stop {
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
    pub fn new(layout: Layout, functions: usize, time: Duration) -> Spliced {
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
    match diagnostic::names_a_line(messages) {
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
    pub fn splice_into(&self, base: &Base) -> Result<Spliced, Stop> {
        let (plan, earlier) = (self.plan(self.code)?, self.plan(&base.code)?);
        let old = base.layout(|| match earlier.malformed.is_empty() {
            true => {
                let places = self.all_places(&base.code, earlier);
                Layout::of(&base.output.stdout, &base.output.stderr, &places)
            }
            false => Err(Reason::Malformed),
        })?;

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
            return Err(Reason::EveryFunction.into());
        }
        if changed.iter().any(is_stray_marker) {
            return Err(Reason::Malformed.into());
        }

        let output = self.runner.run(&self.job_on(&slice), self.ticket)?;
        if !plan.malformed.is_empty() && !is_syntax_error(&output) {
            return Err(Reason::Malformed.into());
        }
        if !output.status.is_success() {
            if self.code.file.language() == Language::Mir
                && diagnostic::depends_on_layout(&output.stderr)
            {
                return Err(Reason::SignificantComments.into());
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
        let new = self.layout(plan, &slice, &output)?;
        let layout = old.splice(&[old, &new], &self.all_places(self.code, plan))?;
        Ok(Spliced::new(layout, functions, output.time))
    }

    /// The plan for `code`, if it holds under this job's flags.
    pub fn plan<'a>(&self, code: &'a Code) -> Result<&'a Plan, Reason> {
        let plan = code.plan()?;
        let selects = self.flags.selects && code.file.language() == Language::Ir;
        match plan.has_float_options && !selects {
            true => Err(Reason::FloatOptions),
            false => Ok(plan),
        }
    }

    pub fn job_on(&self, slice: &[usize]) -> Job {
        self.job
            .with_source(self.code.text_of(slice.iter().copied()))
    }

    /// The pieces of `output`, which is that of `slice`.
    pub fn layout(&self, plan: &Plan, slice: &[usize], output: &Output) -> Result<Layout, Reason> {
        let printed = plan.printed_in(slice, self.flags.order)?;
        Layout::of(
            &output.stdout,
            &output.stderr,
            &places(self.code, plan, &printed),
        )
    }

    pub fn all_places<'a>(&self, code: &'a Code, plan: &Plan) -> Vec<Place<'a>> {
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
        && diagnostic::names_a_line(&output.stderr)
        && !["use of undefined", "use of unknown"]
            .iter()
            .any(|words| output.stderr.contains_str(words))
}
