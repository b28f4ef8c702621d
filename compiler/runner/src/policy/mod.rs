//! What a test may ask of a tool.

mod llvm;
mod text;

use crate::{Job, Output, Refusal, RunError, Status, path};

pub(crate) const LLVM_TOOLS: [&str; 29] = [
    "llc",
    "opt",
    "llvm-as",
    "llvm-bcanalyzer",
    "llvm-cat",
    "llvm-cxxfilt",
    "llvm-debuginfo-analyzer",
    "llvm-diff",
    "llvm-dis",
    "llvm-dwarfdump",
    "llvm-extract",
    "llvm-link",
    "llvm-lto",
    "llvm-lto2",
    "llvm-mc",
    "llvm-mca",
    "llvm-modextract",
    "llvm-nm",
    "llvm-objcopy",
    "llvm-objdump",
    "llvm-readelf",
    "llvm-readobj",
    "llvm-size",
    "llvm-split",
    "llvm-strings",
    "llvm-strip",
    "obj2yaml",
    "verify-uselistorder",
    "yaml2obj",
];

const TEXT_TOOLS: [&str; 14] = [
    "cmp", "cut", "egrep", "fgrep", "grep", "head", "od", "printf", "sed", "sort", "tail", "tr",
    "uniq", "wc",
];

/// The sorts of program that may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// One of LLVM's tools. They have too many options to check them all, so they get only paths to copies.
    Llvm,
    /// A system filter that, with the options allowed here, only reads.
    Text,
    /// Added by the user, who vouches for it.
    User,
}

impl Kind {
    pub(crate) fn of(tool: &str, user_tools: &[String]) -> Result<Kind, Refusal> {
        if LLVM_TOOLS.contains(&tool) {
            Ok(Kind::Llvm)
        } else if TEXT_TOOLS.contains(&tool) {
            Ok(Kind::Text)
        } else if user_tools.iter().any(|allowed| allowed == tool) {
            Ok(Kind::User)
        } else {
            Err(Refusal::Tool(tool.to_owned()))
        }
    }
}

/// What is known of a job that may run.
#[derive(Default)]
pub(crate) struct Permit {
    /// It may create or change a file.
    pub(crate) writes: bool,
    /// Its output depends on nothing outside the job.
    pub(crate) is_repeatable: bool,
    /// It reads all the files in a directory that it is given.
    pub(crate) searches_directories: bool,
    /// Its inputs may name other scratch files, as a ThinLTO index does.
    pub(crate) reads_scratch: bool,
    /// The files that its options tell it to write, or the stems of those that it names itself.
    pub(crate) outputs: Vec<String>,
}

pub(crate) struct Refused {
    pub(crate) refusal: Refusal,
    /// The index of the argument at fault.
    pub(crate) argument: Option<usize>,
}

impl Refusal {
    fn of_argument(self, index: usize) -> Refused {
        Refused {
            refusal: self,
            argument: Some(index),
        }
    }
}

pub(crate) fn check(kind: Kind, job: &Job) -> Result<Permit, Refused> {
    let whole = |refusal| Refused {
        refusal,
        argument: None,
    };
    for (name, value) in &job.env {
        check_variable(name, value).map_err(whole)?;
    }
    // These are created under the job's directory, so none may hold a `..` that leads out of it.
    let mut made = job
        .files
        .iter()
        .map(|(path, _)| path)
        .chain(&job.directories)
        .chain([&job.cwd]);
    if let Some(odd) = made.find(|made| **made != path::resolve("/", made)) {
        return Err(whole(Refusal::OutsideScratch(odd.clone())));
    }
    match kind {
        Kind::Llvm => llvm::check(job),
        Kind::Text => text::check(job),
        Kind::User => Ok(Permit {
            writes: true,
            outputs: vec![job.cwd.clone()],
            ..Permit::default()
        }),
    }
}

/// Allows the variables that only affect how text is shown or checked.
pub(crate) fn check_variable(name: &str, value: &str) -> Result<(), Refusal> {
    const HARMLESS: [&str; 8] = [
        "COLUMNS",
        "LANG",
        "LLVM_DISABLE_CRASH_REPORT",
        "LLVM_DISABLE_SYMBOLIZATION",
        "NO_COLOR",
        "SOURCE_DATE_EPOCH",
        "TERM",
        "TZ",
    ];
    // A locale or a time zone with a slash in it is a file to load.
    let harmless = (HARMLESS.contains(&name) || name.starts_with("LC_")) && !value.contains('/');
    if harmless || name == "FILECHECK_OPTS" {
        Ok(())
    } else {
        Err(Refusal::Environment(name.to_owned()))
    }
}

/// Turns a failure that says nothing about the test into an error: a refusal by sed's sandbox, a shortage, or a kill.
pub(crate) fn check_failure(kind: Kind, job: &Job, output: &Output) -> Result<(), RunError> {
    const SHORTAGES: [&str; 17] = [
        "No space left on device",
        "Disk quota exceeded",
        "Too many open files",
        "Input/output error",
        "Stale file handle",
        "Text file busy",
        "Resource temporarily unavailable",
        "Cannot fork",
        "Cannot allocate memory",
        "cannot allocate memory",
        "LLVM ERROR: out of memory",
        "std::bad_alloc",
        "memory exhausted",
        "Sanitizer failed to allocate",
        "Sanitizer: out of memory",
        "error while loading shared libraries",
        "symbol lookup error",
    ];
    let says = |words: &str| memchr::memmem::find(output.messages(job), words.as_bytes()).is_some();
    if job.tool == "sed" && says("disabled in sandbox mode") {
        return Err(Refusal::SedCommand.into());
    }
    if let Some(signal) = output.status.outside_signal() {
        let tool = job.tool.clone();
        return Err(RunError::Killed { tool, signal });
    }
    let cause = match output.status {
        _ if let Some(shortage) = SHORTAGES.into_iter().find(|shortage| says(shortage)) => shortage,
        // These are the codes of the loader and of a wrapper's shell.
        Status::Exited(126 | 127) if kind == Kind::Llvm => "it could not be started",
        _ => return Ok(()),
    };
    Err(RunError::io(format!("run `{}`", job.tool), cause))
}

/// Options that go before the test's own.
pub(crate) fn imposed_arguments(tool: &str) -> &'static [&'static str] {
    // A sed that lacks this option rejects it, and so runs no script at all.
    if tool == "sed" { &["--sandbox"] } else { &[] }
}

/// The absolute form of a path that is to be written, which must lie in the scratch directory.
pub(crate) fn check_output(cwd: &str, target: &str) -> Result<String, Refusal> {
    let resolved = path::resolve(cwd, target);
    if path::is_scratch(&resolved) && !path::climbs_past_root(cwd, target) {
        Ok(resolved)
    } else {
        Err(Refusal::OutsideScratch(target.to_owned()))
    }
}
