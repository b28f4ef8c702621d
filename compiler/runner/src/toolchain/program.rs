//! An executable and the shared libraries that it loads, since a rebuild may change only those.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use wavecheck_llvm::{Reply, Status};

use super::locate;
use crate::policy::Kind;
use crate::{Cache, Dependency, Key, ToolchainError, launch};

pub(crate) struct Program {
    path: PathBuf,
    dependency: Dependency,
    identity: Key,
    pub(super) is_script: bool,
}

impl Program {
    pub(super) fn open(path: &Path, cache: &Cache) -> Result<Program, ToolchainError> {
        let broken = |cause: String| ToolchainError::Broken {
            path: path.to_owned(),
            cause,
        };
        let key = Key::of(&("libraries", path, std::env::var_os("LD_LIBRARY_PATH")));
        if let Some(program) = cache
            .get(key)
            .and_then(|record| Program::from_record(path, &record))
        {
            return Ok(program);
        }
        let before = Key::of_metadata([path]);
        let mut magic = [0; 4];
        File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .map_err(|error| broken(error.to_string()))?;
        if magic.starts_with(b"#!") {
            // There is no telling all that a script runs, so its results must not outlast this process.
            let program =
                Program::new([path.to_owned()].into_iter().chain(wrapped(path)).collect());
            return Ok(Program {
                identity: Key(fastrand::u128(..)),
                is_script: true,
                ..program
            });
        }
        if magic != *b"\x7fELF" {
            return Err(broken("it is not a complete executable".into()));
        }
        let files: Vec<PathBuf> = [path.to_owned()]
            .into_iter()
            .chain(libraries(path).map_err(broken)?)
            .collect();
        let names = files
            .iter()
            .map(|file| file.as_os_str().as_bytes())
            .collect::<Vec<_>>()
            .join(&0);
        let program = Program::new(files);
        if Key::of_metadata([path]) != before {
            return Err(broken("it has just changed".into()));
        }
        cache.put(
            key,
            [&program.identity.0.to_le_bytes()[..], &names].concat(),
        );
        Ok(program)
    }

    fn new(files: Vec<PathBuf>) -> Program {
        let path = files[0].clone();
        let dependency = Dependency::on_programs(files);
        Program {
            is_script: false,
            path,
            identity: Key::of(&dependency),
            dependency,
        }
    }

    /// A record is an identity and the files that it covers. It holds for as long as none of them changes.
    fn from_record(path: &Path, record: &[u8]) -> Option<Program> {
        let (identity, names) = record.split_first_chunk()?;
        let program = Program::new(
            names
                .split(|&byte| byte == 0)
                .map(|name| OsStr::from_bytes(name).into())
                .collect(),
        );
        (program.path == path && program.identity == Key(u128::from_le_bytes(*identity)))
            .then_some(program)
    }

    /// Whether a script now runs other programs than it did.
    pub(super) fn has_switched(&self) -> bool {
        let Dependency::Program { files, .. } = &self.dependency else {
            return false;
        };
        self.is_script && !files[1..].iter().eq(&wrapped(&self.path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn identity(&self) -> Key {
        self.identity
    }

    pub(super) fn dependency(&self) -> &Dependency {
        &self.dependency
    }
}

/// Asks the dynamic loader, as `ldd` does. A static executable just prints its version.
fn libraries(path: &Path) -> Result<Vec<PathBuf>, String> {
    let reply = launch::probe(path, Some(("LD_TRACE_LOADED_OBJECTS", "1")))
        .map_err(|error| error.to_string())?;
    if let Some(missing) = reply
        .stdout
        .lines()
        .find_map(|line| line.strip_suffix(b" => not found"))
    {
        return Err(format!(
            "the library {} is missing",
            missing.trim().as_bstr()
        ));
    }
    if reply.status != Status::Exit(0) {
        return Err(failure(&reply));
    }
    let found = reply.stdout.lines().filter_map(|line| {
        let (entry, _address) = line.trim().rsplit_once_str(" (0x")?;
        let file = entry.split_once_str(" => ").map_or(entry, |(_, file)| file);
        file.starts_with(b"/")
            .then(|| OsStr::from_bytes(file).into())
    });
    Ok(found.collect())
}

/// The programs and libraries that a wrapper around one of LLVM's tools is seen to load. Static ones are missed.
fn wrapped(script: &Path) -> BTreeSet<PathBuf> {
    let name = script.file_name().unwrap_or_default().to_string_lossy();
    if Kind::of(&name, &[]) != Ok(Kind::Llvm) {
        return BTreeSet::new();
    }
    let log = launch::probe(script, Some(("LD_DEBUG", "files")))
        .map(|reply| reply.stdout)
        .unwrap_or_default();
    let files = log.lines().filter_map(|line| {
        let (_, file) = ["calling init: ", "transferring control: "]
            .into_iter()
            .find_map(|event| line.split_once_str(event))?;
        match file.starts_with(b"/") {
            true => Some(OsStr::from_bytes(file).into()),
            false => locate::system_tool(file.to_str().ok()?),
        }
    });
    files.collect()
}

/// Says in a few words why a probe failed.
pub(super) fn failure(reply: &Reply) -> String {
    match (reply.stdout.lines().next(), reply.status) {
        (_, Status::Signal(signal)) => format!("it ends with {}", crate::Status::Crashed(signal)),
        (Some(line), _) => line.as_bstr().to_string(),
        (None, Status::Exit(code)) => format!("it exits with code {code}"),
    }
}
