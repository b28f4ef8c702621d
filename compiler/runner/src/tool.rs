//! One tool as it is on disk: its program and the libraries that it loads, since a rebuild may change only those.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;
use bytes::Bytes;
use parking_lot::Mutex;
use wavecheck_process::{Reply, loader};

use crate::policy::Kind;
use crate::{Cache, Dependency, Key, ToolchainError};

/// A program that is larger, and has the name of one of LLVM's tools, is taken to be that tool without a look inside.
const LARGEST_WRAPPER: u64 = 16 << 20;
/// A release package carries a few tools here, relative to `bin`. They have AMDGPU's targets only.
pub(crate) const CARRIED: &str = "../libexec/wavecheck";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// A worker of the embedded compiler.
    Embedded,
    Executable,
    /// An executable that has the name of one of LLVM's tools, and must start another program to do the work.
    Wrapper,
    Script,
}

pub(crate) struct Tool {
    pub(crate) kind: Kind,
    pub(crate) form: Form,
    /// The program comes first.
    files: Vec<PathBuf>,
    stamp: Key,
    /// Filled in on first use, as that means running a wrapper.
    resolved: OnceLock<Resolved>,
    banner: Mutex<Option<Bytes>>,
}

struct Resolved {
    /// What a wrapper or a script was seen to load.
    behind: Vec<PathBuf>,
    dependency: Dependency,
    identity: Key,
    is_lasting: bool,
}

impl Tool {
    pub(crate) fn embedded(program: &Path) -> Tool {
        Tool::new(Kind::Llvm, Form::Embedded, vec![program.to_owned()])
    }

    /// Asks the dynamic loader about it, unless the cache knows. The tool's own code does not run.
    pub(crate) fn open(path: &Path, kind: Kind, cache: &Cache) -> Result<Tool, ToolchainError> {
        let broken = |cause: String| ToolchainError::Broken {
            path: path.to_owned(),
            cause,
        };
        let search = (
            std::env::var_os("LD_LIBRARY_PATH"),
            Key::of_metadata([loader::INDEX]),
        );
        let key = Key::of(&("libraries", path, search));
        if let Some(tool) = (cache.get(key)).and_then(|record| Tool::from_record(kind, &record)) {
            return Ok(tool);
        }
        let before = Key::of_metadata([path]);
        let mut magic = [0; 4];
        File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .map_err(|error| broken(error.to_string()))?;
        let mut files = vec![path.to_owned()];
        if magic.starts_with(b"#!") {
            return Ok(Tool::new(kind, Form::Script, files));
        }
        if magic != *b"\x7fELF" {
            return Err(broken("it is not a complete executable".into()));
        }
        files.extend(loader::libraries(path).map_err(broken)?);
        let is_wrapper = kind == Kind::Llvm && !holds_llvm(&files);
        let form = if is_wrapper {
            Form::Wrapper
        } else {
            Form::Executable
        };
        let tool = Tool::new(kind, form, files);
        if Key::of_metadata([path]) != before {
            return Err(broken("it has just changed".into()));
        }
        if let Ok(record) = serde_json::to_vec(&(is_wrapper, &tool.files, tool.stamp)) {
            cache.put(key, record);
        }
        Ok(tool)
    }

    fn new(kind: Kind, form: Form, files: Vec<PathBuf>) -> Tool {
        Tool {
            kind,
            form,
            stamp: Key::of_metadata(&files),
            files,
            resolved: OnceLock::new(),
            banner: Mutex::default(),
        }
    }

    /// A record holds for as long as none of its files changes.
    fn from_record(kind: Kind, record: &[u8]) -> Option<Tool> {
        let (is_wrapper, files, stamp): (bool, _, Key) = serde_json::from_slice(record).ok()?;
        let form = if is_wrapper {
            Form::Wrapper
        } else {
            Form::Executable
        };
        Some(Tool::new(kind, form, files)).filter(|tool| tool.stamp == stamp)
    }

    /// Whether it is one of LLVM's tools in name only.
    pub(crate) fn is_indirect(&self) -> bool {
        self.kind == Kind::Llvm && matches!(self.form, Form::Wrapper | Form::Script)
    }

    /// Whether it is a carried tool, and has said that it lacks a target which LLVM may have.
    pub(crate) fn lacks_target(&self, reply: &Reply) -> bool {
        let said = |words| reply.stderr.contains_str(words) || reply.stdout.contains_str(words);
        self.path()
            .parent()
            .is_some_and(|parent| parent.ends_with(CARRIED))
            && (said("unable to get target for '") || said("invalid target '"))
    }

    fn resolved(&self) -> &Resolved {
        self.resolved.get_or_init(|| {
            let (mut behind, mut is_lasting) = (Vec::new(), self.form != Form::Script);
            if self.is_indirect() {
                let banner;
                (banner, behind) = self.trace();
                is_lasting &= banner.is_some();
                *self.banner.lock() = banner;
            }
            let dependency = Dependency::on_metadata([&self.files[..], &behind].concat());
            // There is no telling all that a script runs, so its results must not outlast this object.
            let nonce = (!is_lasting).then(|| fastrand::u128(..));
            Resolved {
                identity: Key::of(&(self.stamp, &dependency, nonce)),
                behind,
                dependency,
                is_lasting,
            }
        })
    }

    /// The banner, if there is one, and the files that are loaded to print it.
    fn trace(&self) -> (Option<Bytes>, Vec<PathBuf>) {
        loader::trace(self.path()).map_or_else(
            |_| Default::default(),
            |(reply, files)| {
                (
                    reply.check().ok().map(|()| reply.stdout),
                    Vec::from_iter(files),
                )
            },
        )
    }

    pub(crate) fn path(&self) -> &Path {
        &self.files[0]
    }

    /// All that it must read in order to run, as far as that is known.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.resolved().behind)
    }

    pub(crate) fn identity(&self) -> Key {
        self.resolved().identity
    }

    /// Whether its identity means the same to another process.
    pub(crate) fn is_lasting(&self) -> bool {
        self.resolved().is_lasting
    }

    pub(crate) fn dependency(&self) -> &Dependency {
        &self.resolved().dependency
    }

    /// Costs one `stat` for each file, and never waits for a probe.
    pub(crate) fn is_current(&self) -> bool {
        let behind = self.resolved.get().filter(|_| self.is_indirect());
        // Workers are started from the running program, which an upgrade leaves as it is.
        self.form == Form::Embedded
            || Key::of_metadata(&self.files) == self.stamp
                && behind.is_none_or(|resolved| resolved.dependency.is_current())
    }

    /// Runs a script that has been used, to see whether it now starts other programs than it did.
    pub(crate) fn has_switched(&self) -> bool {
        let is_probed = self.form == Form::Script && self.is_indirect();
        (self.resolved.get()).is_some_and(|resolved| is_probed && self.trace().1 != resolved.behind)
    }

    /// What `--version` prints, if that is known without running anything.
    pub(crate) fn known_banner(&self, cache: &Cache) -> Option<Bytes> {
        let known = self.banner.try_lock()?.clone();
        known.or_else(|| (!self.is_indirect()).then(|| cache.get(self.banner_key()))?)
    }

    /// What `--version` prints. `ask` is called the first time that a build is seen, by one thread at a time.
    pub(crate) fn banner(
        &self,
        cache: &Cache,
        ask: impl FnOnce() -> Result<Reply, String>,
    ) -> Result<Bytes, ToolchainError> {
        let key = self.banner_key();
        let mut banner = self.banner.lock();
        if let Some(known) = banner.clone().or_else(|| cache.get(key)) {
            return Ok(banner.insert(known).clone());
        }
        let reply = ask().and_then(|reply| reply.check().map(|()| reply));
        let reply = reply.map_err(|cause| self.broken(cause))?;
        if !self.is_current() {
            return Err(self.broken("it has just changed".into()));
        }
        cache.put(key, reply.stdout.clone());
        Ok(banner.insert(reply.stdout).clone())
    }

    fn banner_key(&self) -> Key {
        Key::of(&("banner", self.identity()))
    }

    pub(crate) fn broken(&self, cause: String) -> ToolchainError {
        let path = match self.form {
            Form::Embedded => "the embedded compiler".into(),
            _ => self.path().to_owned(),
        };
        ToolchainError::Broken { path, cause }
    }
}

/// Whether a program, or one of the libraries that follow it in `files`, has LLVM's code in it.
fn holds_llvm(files: &[PathBuf]) -> bool {
    let mut names = files.iter().filter_map(|file| file.file_name()?.to_str());
    names.any(|name| name.starts_with("libLLVM"))
        || files[0]
            .metadata()
            .is_ok_and(|file| file.len() > LARGEST_WRAPPER)
        || std::fs::read(&files[0]).is_ok_and(|bytes| bytes.contains_str("CommandLine Error"))
}
