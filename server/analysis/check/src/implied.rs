//! The command that AMDGPU code implies when it has no RUN line, and the fixes that write it down.

use bstr::ByteSlice;
use wavecheck_runner::Ticket;
use wavecheck_script::{Architecture, Edit, Script, Triple};
use wavecheck_testfile::{Language, TestFile, line_ending};

use crate::{Fix, Subtargets, Test};

/// Code that has one of these is for AMDGPU, whether or not it has a triple.
const SIGNS: [&str; 8] = [
    " amdgpu_",
    "@llvm.amdgcn.",
    "\"amdgpu-",
    "\"target-cpu\"=\"gfx",
    "$vgpr",
    "$sgpr",
    "$exec",
    "S_ENDPGM",
];

/// The HSA runtime does not take these calling conventions.
const SHADERS: [&str; 8] = ["vs", "gs", "ps", "cs", "hs", "es", "ls", "gfx"];

/// What a file without RUN lines was compiled as.
pub struct Implied {
    /// The same text, with a script of one RUN line.
    pub test: Test,
    /// One, or a choice if the code names no GPU.
    pub fixes: Vec<Fix>,
}

impl Test {
    /// `None` if this has a RUN line, or is not for AMDGPU.
    pub fn implied(&self, ticket: &Ticket) -> Option<Implied> {
        let file = self.file();
        let is_code = matches!(file.language(), Language::Ir | Language::Mir);
        if !is_code || !file.script().runs().is_empty() {
            return None;
        }
        let (triple, gpu) = (
            triple_of(file)?,
            file.target_cpu().filter(|gpu| is_plain(gpu)),
        );
        let command = |gpu: Option<&str>| {
            let target = self.target_flags(triple, gpu, ticket).join(" ");
            match file.language() {
                Language::Mir => format!("llc {target} -run-pass=none -o - %s"),
                _ => format!("llc {target} < %s"),
            }
        };
        let fix = |gpu: Option<&str>, name: &str| {
            let (marker, end) = (file.language().comment_marker(), line_ending(file.text()));
            let line = format!("{marker} RUN: {} | FileCheck %s{end}{end}", command(gpu));
            Fix {
                title: format!("Add a RUN line for {name}"),
                edits: vec![Edit::insert(0, line)],
            }
        };
        let fixes = match gpu.map(String::from).or(triple.gpu()) {
            Some(name) => vec![fix(gpu, &name)],
            None => {
                let known = Subtargets::of(self.runner(), ticket).unwrap_or_default();
                let choice = one_of_each_series(known.cpus(triple.architecture()));
                choice.map(|gpu| fix(Some(gpu), gpu)).collect()
            }
        };
        let test = self.with_command(&command(gpu));
        Some(Implied { test, fixes })
    }

    /// The same text, as if `command` were its only RUN line.
    pub fn with_command(&self, command: &str) -> Test {
        self.with_file(self.file().with_script(Script::of_command(command)))
    }

    /// The flags for a GPU, in a spelling that the compiler does not object to.
    pub fn target_flags(&self, triple: Triple, gpu: Option<&str>, ticket: &Ticket) -> Vec<String> {
        let (runner, rest) = (self.runner(), triple.rest());
        let arch = gpu.and_then(|gpu| {
            let known = Subtargets::of(runner, ticket).ok()?;
            let is_exact = triple.gpu().as_deref() == Some(gpu);
            (known.needs_subarch || is_exact).then(|| known.arch_of(gpu, runner, ticket))?
        });
        match arch {
            Some(arch) => vec![format!("-mtriple={arch}{rest}")],
            None => {
                let mcpu = gpu.map(|gpu| format!("-mcpu={gpu}"));
                [format!("-mtriple={}", triple.0)]
                    .into_iter()
                    .chain(mcpu)
                    .collect()
            }
        }
    }
}

/// These words go into a command line, so they must mean nothing to lit or its shell.
fn is_plain(word: &str) -> bool {
    !word.is_empty()
        && word
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"-._".contains(&it))
}

fn triple_of(file: &TestFile) -> Option<Triple<'_>> {
    if let Some(triple) = file.triple() {
        return (triple.architecture() != Architecture::Other && is_plain(triple.0))
            .then_some(triple);
    }
    let has = |words: &str| file.text().contains_str(words);
    match SHADERS.iter().any(|stage| has(&format!(" amdgpu_{stage}"))) {
        true => Some(Triple("amdgcn-amd-amdpal")),
        false => SIGNS
            .into_iter()
            .any(has)
            .then_some(Triple("amdgcn-amd-amdhsa")),
    }
}

/// The first GPU of each run of numbers such as gfx1100 to gfx1103, the newest first. R600's have only names.
fn one_of_each_series(gpus: &[String]) -> impl Iterator<Item = &str> {
    let series = |gpu: &str| {
        gpu.strip_prefix("gfx")?
            .get(..gpu.len().checked_sub(4)?)?
            .parse::<u32>()
            .ok()
    };
    let mut gpus: Vec<&str> = gpus.iter().map(String::as_str).collect();
    if gpus.iter().any(|gpu| series(gpu).is_some()) {
        gpus.retain(|gpu| series(gpu).is_some());
        gpus.sort_by_key(|gpu| (std::cmp::Reverse(series(gpu)), *gpu));
        gpus.dedup_by_key(|gpu| series(gpu));
    }
    gpus.into_iter()
}
