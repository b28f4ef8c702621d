//! Chooses, for each compiler job on a document, between reusing, splicing and compiling whole.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;
use wavecheck_runner::{Job, Key, Output, Priority, RunError, Runner, Ticket};
use wavecheck_testfile::TestFile;

use crate::bases::{Base, Bases, Entry, RecentCode};
use crate::compilation::{Compilation, Stop, run_whole};
use crate::flags::Flags;
use crate::source::Code;
use crate::{Need, WholeReason};

#[derive(Clone, Debug)]
pub struct Compiled {
    pub output: Output,
    pub route: Route,
}

/// How an output came about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// The code is that of the last output, which was itself `spliced` or not.
    Reused { spliced: bool },
    /// Put together from slices, in which this many `functions` were compiled anew. If a slice failed, the output
    /// is its status and messages, with the test's line numbers.
    Spliced { functions: usize },
    /// By one job on all of the code, which the runner may have had in its cache.
    Whole(WholeReason),
}

impl Compiled {
    /// Whether the output is exact only in the sense of [`Need::FunctionBodies`], and so worth confirming.
    pub fn is_spliced(&self) -> bool {
        matches!(
            self.route,
            Route::Spliced { .. } | Route::Reused { spliced: true }
        )
    }
}

/// What is remembered about one document. Calls may overlap, also for different versions of its text.
#[derive(Default)]
pub struct Incremental {
    recent: RecentCode,
    bases: Bases,
    disagreed: AtomicBool,
}

impl Incremental {
    /// What `runner.run(job, ticket)` would give, as far as `need` goes. `file` is the test that `job` belongs to.
    ///
    /// Under [`Need::Whole`] that is always the output of a whole compile, and the next edit is spliced into it.
    pub fn compile(
        &self,
        runner: &Runner,
        file: &TestFile,
        job: &Job,
        need: Need,
        ticket: &Ticket,
    ) -> Result<Compiled, RunError> {
        let whole = |output, reason| {
            let (test, run) = (
                job.origin.test.as_deref(),
                job.origin.run.map(|run| run.0 + 1),
            );
            tracing::info!(test, run, "compiled whole because {reason}");
            let route = Route::Whole(reason);
            Compiled { output, route }
        };
        let code = match self.code_read_by(job, file) {
            Ok(code) => code,
            Err(reason @ WholeReason::OtherInput) => {
                return Ok(whole(
                    run_on_other_input(runner, file, job, ticket)?,
                    reason,
                ));
            }
            Err(reason) => return Ok(whole(runner.run(job, ticket)?, reason)),
        };
        let flags = match Flags::of(job) {
            Ok(flags) => flags,
            Err(reason) => return Ok(whole(run_whole(runner, job, &code, ticket)?, reason)),
        };
        let compilation = Compilation {
            runner,
            job,
            ticket,
            flags,
            code: &code,
        };
        match self.without_whole(&compilation, need) {
            Ok(compiled) => Ok(compiled),
            Err(Stop::Error(error)) => Err(error),
            Err(Stop::Whole(reason)) => {
                let output = run_whole(runner, job, &code, ticket)?;
                if let Some(base) = Base::whole(&code, &output) {
                    self.bases.put(runner.identity(), command(job), base);
                }
                Ok(whole(output, reason))
            }
        }
    }

    /// Does now the analysis that the first edit to `file` would wait for. Worth calling when an editor is idle.
    pub fn prepare(&self, file: &TestFile) {
        if let Some(code) = self.recent.code(file) {
            // A test that cannot be sliced is no error.
            let _ = code.plan();
        }
    }

    /// Runs the guards for which the edits so far had no processors to spare. Each takes as long as the edit's own
    /// slice did. False means that one failed: spliced results are then void, and its command is compiled whole.
    pub fn run_guards(&self, runner: &Runner, ticket: &Ticket) -> Result<bool, RunError> {
        let all = self.bases.guards(runner.identity());
        (all.iter()).try_fold(true, |held, guards| Ok(guards.run(runner, ticket)? && held))
    }

    /// Ends slicing for this document, because a whole compile contradicted a spliced result.
    pub fn distrust(&self) {
        self.disagreed.store(true, Ordering::Relaxed);
    }

    /// What would make any edit to the code of `file` compile whole, as far as is known before the edit.
    pub fn why_whole(
        &self,
        runner: &Runner,
        file: &TestFile,
        job: &Job,
        need: Need,
    ) -> Option<WholeReason> {
        let sliceable = || {
            let code = self.code_read_by(job, file)?;
            let compilation = Compilation {
                runner,
                job,
                ticket: &Ticket::new(Priority::Background),
                flags: Flags::of(job)?,
                code: &code,
            };
            let entry = self.bases.get(runner.identity(), command(job));
            self.permission(entry.as_ref(), need)?;
            if compilation.plan(&code)?.functions.len() < 2 {
                return Err(WholeReason::EveryFunction);
            }
            compilation
                .layout_of(&entry.ok_or(WholeReason::Cold)?.base)
                .map(drop)
        };
        sliceable().err()
    }

    fn code_read_by(&self, job: &Job, file: &TestFile) -> Result<Arc<Code>, WholeReason> {
        match () {
            _ if job.reads_unknown_files => Err(WholeReason::IncludesFiles),
            _ if !reads(job, file) => Err(WholeReason::OtherInput),
            _ => self
                .recent
                .code(file)
                .ok_or(WholeReason::SignificantComments),
        }
    }

    fn permission(&self, entry: Option<&Entry>, need: Need) -> Result<(), WholeReason> {
        match need {
            _ if self.disagreed.load(Ordering::Relaxed) => Err(WholeReason::Disagreed),
            _ if entry.is_some_and(|entry| entry.guards.has_failed()) => {
                Err(WholeReason::GuardFailed)
            }
            Need::FunctionBodies => Ok(()),
            Need::Whole => Err(WholeReason::NeedsWhole),
        }
    }

    fn without_whole(&self, compilation: &Compilation, need: Need) -> Result<Compiled, Stop> {
        let Compilation {
            runner, job, code, ..
        } = compilation;
        let (toolchain, command) = (runner.identity(), command(job));
        let entry = self.bases.get(toolchain, command);
        let permission = self.permission(entry.as_ref(), need);
        if let Some(Entry { base, .. }) = &entry
            && base.code.hash == code.hash
            && (permission.is_ok() || !base.is_spliced)
        {
            return Ok(Compiled {
                output: base.output.clone(),
                route: Route::Reused {
                    spliced: base.is_spliced,
                },
            });
        }
        permission?;
        let Entry { base, guards, .. } = entry.ok_or(WholeReason::Cold)?;
        let spliced = compilation.splice_into(&base, &guards)?;
        // Code is broken most of the time while it is typed, and the last good base must outlast that.
        if let Some(layout) = spliced.layout {
            self.bases.put(
                toolchain,
                command,
                Base::spliced(code, &spliced.output, layout),
            );
        }
        Ok(Compiled {
            output: spliced.output,
            route: Route::Spliced {
                functions: spliced.functions,
            },
        })
    }
}

fn reads(job: &Job, file: &TestFile) -> bool {
    let text = &file.text()[..];
    (job.source()).is_some_and(|source| std::ptr::eq(&source[..], text) || source[..] == *text)
}

/// Everything about a job but the test's text.
fn command(job: &Job) -> Key {
    Key::of(&job.with_source(Vec::new()))
}

/// A test that has been through `sed` or the like still has its comments, which need not be compiled either.
fn run_on_other_input(
    runner: &Runner,
    file: &TestFile,
    job: &Job,
    ticket: &Ticket,
) -> Result<Output, RunError> {
    let is_test = job.own_text.is_none() && job.stdin.contains_str("RUN:");
    let input = TestFile::parse(job.stdin.bytes().clone(), file.language());
    match is_test.then(|| Code::of(&input, None)).flatten() {
        Some(code) => run_whole(runner, job, &code, ticket),
        None => runner.run(job, ticket),
    }
}
