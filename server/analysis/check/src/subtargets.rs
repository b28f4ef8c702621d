//! The GPUs, features and triples that a compiler knows. All of it is asked of that compiler.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;
use parking_lot::Mutex;
use wavecheck_runner::{Job, Key, Output, RunError, Runner, Ticket};
use wavecheck_script::{Architecture, Triple};

/// Every LLVM has this GPU, so probes use it, in whichever spelling the compiler prefers.
const WITH_SUBARCH: &[&str] = &["-mtriple=amdgpu9.00"];
const WITH_MCPU: &[&str] = &["-mtriple=amdgcn", "-mcpu=gfx900"];

/// The answers of the builds that were last asked. Lints read them after each edit.
static RECENT: Mutex<Vec<(Key, Arc<Subtargets>)>> = Mutex::new(Vec::new());
const MOST_RECENT: usize = 8;

#[derive(Default)]
pub struct Subtargets {
    gcn: Listing,
    r600: Listing,
    /// It takes triples such as `amdgpu9.00`.
    pub has_subarchs: bool,
    /// It warns about a triple without a subarchitecture, such as `amdgcn`, or rejects it.
    pub needs_subarch: bool,
}

/// What `-mcpu=help` prints. Empty if the compiler lacks the architecture.
#[derive(Default)]
struct Listing {
    cpus: Vec<String>,
    features: Vec<String>,
}

impl Subtargets {
    pub fn of(runner: &Runner, ticket: &Ticket) -> Result<Arc<Subtargets>, RunError> {
        let build = runner.identity();
        if let Some((_, known)) = RECENT.lock().iter().find(|(other, _)| *other == build) {
            return Ok(known.clone());
        }
        let has_accident = Cell::new(false);
        let ask = |args: &[&str]| {
            ask(runner, args, ticket)
                .inspect(|output| has_accident.set(has_accident.get() || output.may_be_accident()))
        };
        let list = |triple| {
            let help = ask(&[triple, "-mcpu=help"])?.stderr;
            Ok::<_, RunError>(Listing {
                cpus: listed(&help, "Available CPUs"),
                features: listed(&help, "Available features"),
            })
        };
        let gcn = list(WITH_SUBARCH[0])?;
        let has_subarchs = !gcn.cpus.is_empty();
        let objects =
            |old: Output| !old.status.is_success() || old.stderr.contains_str("deprecated");
        let subtargets = Arc::new(Subtargets {
            gcn: if has_subarchs {
                gcn
            } else {
                list(WITH_MCPU[0])?
            },
            r600: list("-mtriple=r600")?,
            has_subarchs,
            needs_subarch: has_subarchs && objects(ask(WITH_MCPU)?),
        });
        if !has_accident.get() {
            let mut recent = RECENT.lock();
            recent.insert(0, (build, subtargets.clone()));
            recent.truncate(MOST_RECENT);
        }
        Ok(subtargets)
    }

    /// Flags that name one GCN GPU in a spelling that this compiler does not object to.
    pub fn probe_flags(&self) -> &'static [&'static str] {
        if self.has_subarchs {
            WITH_SUBARCH
        } else {
            WITH_MCPU
        }
    }

    /// Values of `-mcpu`.
    pub fn cpus(&self, architecture: Architecture) -> &[String] {
        match architecture {
            Architecture::Gcn => &self.gcn.cpus,
            Architecture::R600 => &self.r600.cpus,
            Architecture::Other => &[],
        }
    }

    /// Values of `-mattr`, without a sign.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        (self.gcn.features.iter().chain(&self.r600.features)).map(String::as_str)
    }

    /// The first parts of triples that the compiler takes without a warning.
    pub fn archs(&self) -> BTreeSet<String> {
        let cpus = self.gcn.cpus.iter().filter(|_| self.has_subarchs);
        let mut archs: BTreeSet<String> = cpus.filter_map(|cpu| Triple::arch_of_gpu(cpu)).collect();
        // A generation that has no generic GPU still has a triple of its own.
        let generation = |arch: &String| arch.split('.').next().unwrap_or_default().to_owned();
        let is_family = |arch: &&String| {
            Triple(arch)
                .gpu()
                .is_some_and(|gpu| gpu.ends_with("generic"))
        };
        let with_family: BTreeSet<String> =
            archs.iter().filter(is_family).map(generation).collect();
        archs.extend(&archs.iter().map(generation).collect::<BTreeSet<_>>() - &with_family);
        archs.extend((!self.needs_subarch && !self.gcn.cpus.is_empty()).then(|| "amdgcn".into()));
        archs.extend((!self.r600.cpus.is_empty()).then(|| "r600".into()));
        archs
    }

    /// The first part of the triple for `cpu`, such as `amdgpu8.02` for `tonga`. `None` if the compiler has none.
    pub fn arch_of(&self, cpu: &str, runner: &Runner, ticket: &Ticket) -> Option<String> {
        if !self.has_subarchs || !self.gcn.cpus.iter().any(|known| known == cpu) {
            return None;
        }
        Triple::arch_of_gpu(cpu).or_else(|| {
            // For a name, the compiler suggests the triple if it wants one, and else prints the GPU's number.
            let args = ["-mtriple=amdgpu-amd-amdhsa", &format!("-mcpu={cpu}")];
            let output = ask(runner, &args, ticket).ok()?;
            let suggested = output
                .stderr
                .split_str("'")
                .filter_map(|quoted| quoted.to_str().ok());
            if let Some(triple) = suggested
                .map(Triple)
                .find(|triple| triple.subarch().is_some())
            {
                return Some(triple.arch().to_owned());
            }
            let (_, target) = output.stdout.split_once_str(".amdgcn_target \"")?;
            let target = target.split_str("\"").next()?.to_str().ok()?;
            Triple::arch_of_gpu(&target[target.find("gfx")?..])
        })
    }
}

/// Runs `llc` on an empty module. The output is empty for a target that is not embedded.
fn ask(runner: &Runner, args: &[&str], ticket: &Ticket) -> Result<Output, RunError> {
    match runner.run(&Job::new("llc", args.iter().copied(), ""), ticket) {
        Err(RunError::NotEmbedded(_)) => Ok(Output::default()),
        answer => answer,
    }
}

/// The first word of each indented line under `heading`.
fn listed(help: &[u8], heading: &str) -> Vec<String> {
    let lines = help
        .lines()
        .skip_while(|line| !line.starts_with_str(heading));
    lines
        .skip(1)
        .take_while(|line| line.is_empty() || line.starts_with(b" "))
        .filter_map(|line| Some(line.fields().next()?.to_str_lossy().into_owned()))
        .collect()
}
