//! Asks the dynamic loader which files make up a program.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::{Confinement, Error, Reply, command, file};

/// Changes when a library is installed, which may change the one that the loader finds.
pub const INDEX: &str = "/etc/ld.so.cache";

/// Runs `program --version`, with these variables in its environment.
pub fn ask_version(program: &Path, variables: &[(&str, &str)]) -> Result<Reply, Error> {
    let mut command = command(program, program.file_name().unwrap_or_default());
    command.arg("--version").envs(variables.iter().copied());
    Confinement::query(command, b"")
}

/// The libraries of an executable, as `ldd` lists them, or why it cannot be loaded. Only a static one is run.
pub fn libraries(executable: &Path) -> Result<Vec<PathBuf>, String> {
    let reply = ask_version(executable, &[("LD_TRACE_LOADED_OBJECTS", "1")]);
    let reply = reply.map_err(|error| error.to_string())?;
    let lines = || reply.stdout.lines().map(<[u8]>::trim_ascii);
    if let Some(missing) = lines().find_map(|line| line.strip_suffix(b" => not found")) {
        return Err(format!("the library {} is missing", missing.as_bstr()));
    }
    reply.check()?;
    let found = lines().filter_map(|line| {
        let (entry, _address) = line.rsplit_once_str(" (0x")?;
        let file = entry.split_once_str(" => ").map_or(entry, |(_, file)| file);
        Some(file.to_path().ok()?.to_owned()).filter(|file| file.is_absolute())
    });
    Ok(found.collect())
}

/// What a wrapper prints for `--version`, and the programs and libraries that it loads on the way. Static programs
/// are missed.
pub fn trace(wrapper: &Path) -> Result<(Reply, BTreeSet<PathBuf>), Error> {
    let reply = ask_version(wrapper, &[("LD_DEBUG", "files")])?;
    let files = reply.stderr.lines().filter_map(|line| {
        let (_, name) = ["calling init: ", "transferring control: "]
            .into_iter()
            .find_map(|event| line.split_once_str(event))?;
        match name.starts_with(b"/") {
            true => Some(name.to_path().ok()?.to_owned()),
            false => file::system_tool(name.to_str().ok()?),
        }
    });
    let files = files.collect();
    Ok((reply, files))
}
