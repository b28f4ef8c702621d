//! Asks git about a repository that may be a stranger's, without letting its configuration run anything.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use bytes::Bytes;
use wavecheck_process::{Confinement, file};

/// The roots of the repositories around the absolute `path`, the nearest first.
///
/// Left to find a repository itself, git could pick a bare one that was committed as plain files. An entry called
/// `.git` is the one thing that a checkout cannot bring.
pub fn roots(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().filter(|root| root.join(".git").exists())
}

/// What git prints in the repository at `root`, or the first line of its complaint.
///
/// Use it only for commands that apply no filters or diff drivers, such as `ls-files`, `cat-file` and `rev-parse`.
/// Those can still run a file-system monitor, a pager and, in a partial clone, a transport. Each is turned off here
/// in a way that the repository's configuration cannot undo.
pub fn run(
    root: &Path,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    stdin: &[u8],
) -> Result<Bytes, String> {
    let mut git = Command::new(file::system_tool("git").ok_or("git is not installed")?);
    git.env_clear()
        .env("GIT_ALLOW_PROTOCOL", "")
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_DIR", root.join(".git"))
        .env("GIT_WORK_TREE", root)
        .current_dir(root)
        .args(["--no-pager", "--literal-pathspecs"])
        .args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"])
        .args(args);
    let reply = Confinement::query(git, stdin).map_err(|error| error.to_string())?;
    reply.check()?;
    Ok(reply.stdout)
}
