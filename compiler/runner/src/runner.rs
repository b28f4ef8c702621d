//! Takes a job through the cache, the safety policy and the scheduler to its tool.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::cache::record;
use crate::policy::{self, Kind, Permit};
use crate::repository::Repository;
use crate::scheduler::{Scheduler, Slot};
use crate::tool::Tool;
use crate::{
    Cache, Job, Key, Limits, Output, Priority, Refusal, RunError, RunningJob, Ticket, Toolchain,
};

#[derive(Clone)]
pub struct Config {
    /// How many tools run at once.
    pub jobs: usize,
    pub cache: Cache,
    /// Further programs that tests may run. Fill this only from the user's own settings, never from a workspace.
    pub tools: Vec<String>,
    /// For each run of a tool. The output limit also bounds what a whole test keeps.
    pub limits: Limits,
    /// LLVM's tools are loaded once and forked for each job. Without this, each job is a fresh process.
    pub keeps_tools_resident: bool,
}

/// One job for each processor, and a cache in memory only.
impl Default for Config {
    fn default() -> Config {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Config {
            jobs,
            cache: Cache::in_memory(),
            tools: Vec::new(),
            limits: Limits::default(),
            keeps_tools_resident: true,
        }
    }
}

/// How many `llc` and `opt` jobs were really started, by their priority at that moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub cursor: u64,
    pub foreground: u64,
    pub background: u64,
}

/// Cheap to clone. Clones share everything.
#[derive(Clone)]
pub struct Runner {
    toolchain: Toolchain,
    shared: Arc<Shared>,
}

struct Shared {
    config: Config,
    scheduler: Arc<Scheduler>,
    started: [AtomicU64; 3],
}

impl Runner {
    pub fn new(toolchain: Toolchain, config: Config) -> Runner {
        let scheduler = Scheduler::new(config.jobs.min(wavecheck_process::own::most_children()));
        Runner {
            toolchain,
            shared: Arc::new(Shared {
                config,
                scheduler,
                started: Default::default(),
            }),
        }
    }

    /// A runner for another toolchain that shares this one's slots, cache and counters.
    pub fn with_toolchain(&self, toolchain: Toolchain) -> Runner {
        Runner {
            toolchain,
            shared: self.shared.clone(),
        }
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    /// The toolchain's identity.
    pub fn identity(&self) -> Key {
        self.toolchain.identity()
    }

    pub fn slots(&self) -> usize {
        self.shared.scheduler.slots()
    }

    /// How many more jobs of this priority would start at once.
    pub fn idle_slots(&self, priority: Priority) -> usize {
        self.shared.scheduler.idle_slots(priority)
    }

    /// The jobs of all toolchains that have run for longer than `least` and have not ended, the oldest first.
    pub fn running_for(&self, least: Duration) -> Vec<RunningJob> {
        self.shared.scheduler.running_for(least)
    }

    pub fn counters(&self) -> Counters {
        let count =
            |priority: Priority| self.shared.started[priority as usize].load(Ordering::Relaxed);
        Counters {
            cursor: count(Priority::Cursor),
            foreground: count(Priority::Foreground),
            background: count(Priority::Background),
        }
    }

    /// The job's output if it is in the cache. Runs nothing.
    pub fn cached(&self, job: &Job) -> Option<Output> {
        self.lookup(job_key(job, &*self.tool(&job.tool).ok()?))
    }

    /// Runs a job, unless its output is cached or an identical one is under way.
    /// A tool that fails or crashes has an output; an error means that there is no telling what it would do.
    pub fn run(&self, job: &Job, ticket: &Ticket) -> Result<Output, RunError> {
        self.run_and(job, ticket, |key, output| {
            self.config().cache.put(key, record::encode(output))
        })
    }

    /// The same for an output that is not worth its place in the cache.
    pub fn run_without_keeping(&self, job: &Job, ticket: &Ticket) -> Result<Output, RunError> {
        self.run_and(job, ticket, |_, _| {})
    }

    fn run_and(
        &self,
        job: &Job,
        ticket: &Ticket,
        keep: impl Fn(Key, &Output),
    ) -> Result<Output, RunError> {
        if ticket.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let tool = self.tool(&job.tool)?;
        let key = job_key(job, &tool);
        if let Some(output) = self.lookup(key) {
            tracing::debug!(test = job.origin.test.as_deref(), "cached: {job}");
            return Ok(output);
        }
        let permit = policy::check(tool.kind, job).map_err(|refused| refused.refusal)?;
        self.shared.scheduler.run(key, job, ticket, |slot| {
            // An identical job may have finished since the first look.
            if let Some(output) = self.lookup(key) {
                return Ok(output);
            }
            let result = self.launch(job, &permit, &tool, slot);
            let ending = result
                .as_ref()
                .map_or_else(RunError::to_string, |output| output.status.to_string());
            let time = slot.elapsed();
            tracing::info!(
                test = job.origin.test.as_deref(),
                "{time:.1?}, {ending}: {job}"
            );
            let output = result?;
            if permit.is_repeatable && !output.may_be_accident() {
                keep(key, &output);
            }
            Ok(output)
        })
    }

    fn launch(
        &self,
        job: &Job,
        permit: &Permit,
        tool: &Tool,
        slot: &Slot,
    ) -> Result<Output, RunError> {
        let check_unchanged = || match tool.is_current() {
            true => Ok(()),
            false => Err(RunError::ToolChanged {
                tool: job.tool.clone(),
            }),
        };
        check_unchanged()?;
        if let Some(priority) = slot.priority().filter(|_| job.is_compiler()) {
            self.shared.started[priority as usize].fetch_add(1, Ordering::Relaxed);
        }
        let output = (self.toolchain.launcher()).run(job, permit, tool, self.config(), slot);
        check_unchanged()?;
        let output = output?;
        if !output.status.is_success() {
            policy::check_failure(tool.kind, job, &output)?;
            // A half-linked tool fails too, and that says nothing about the test.
            self.toolchain.check_health(tool)?;
        }
        Ok(output)
    }

    /// Loads the tools of `jobs`, which are about to be run again on other text.
    pub fn stand_by<'a>(&self, jobs: impl Iterator<Item = &'a Job>) {
        let mut counts = FxHashMap::<&str, usize>::default();
        jobs.for_each(|job| *counts.entry(&job.tool).or_default() += 1);
        for (name, count) in counts {
            let (tool, residents) = (self.tool(name), &self.toolchain.launcher().residents);
            if let Some(resident) = tool.ok().and_then(|tool| residents.of(&tool)) {
                resident.warm(count.min(2 * self.slots()));
            }
        }
    }

    pub(crate) fn kind(&self, tool: &str) -> Result<Kind, Refusal> {
        Kind::of(tool, &self.config().tools)
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Arc<Tool>, RunError> {
        self.toolchain.tool(name, self.kind(name)?)
    }

    fn lookup(&self, key: Key) -> Option<Output> {
        self.config().cache.get(key).and_then(record::decode)
    }
}

fn job_key(job: &Job, tool: &Tool) -> Key {
    // Such a job is never cached, but callers from two repositories must not share one run of it either.
    let test = job.origin.test.as_ref().filter(|_| job.reads_unknown_files);
    Key::of(&(
        "job",
        tool.identity(),
        job,
        test.map(|test| Repository::of(test)),
    ))
}
