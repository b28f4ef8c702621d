//! Where tools are installed.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// conda-forge keeps the tools that only tests need here, relative to `bin`.
const LIBEXEC: &str = "../libexec/llvm";

fn is_executable(path: &impl AsRef<Path>) -> bool {
    path.as_ref()
        .metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The directories of PATH and the system's own. A relative one would lead into the workspace.
fn search_path() -> impl Iterator<Item = PathBuf> {
    let listed: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    listed
        .into_iter()
        .filter(|directory| directory.is_absolute())
        .chain(["/usr/bin".into(), "/bin".into()])
}

pub(crate) fn system_tool(name: &str) -> Option<PathBuf> {
    search_path()
        .map(|directory| directory.join(name))
        .find(is_executable)
}

/// The tool that belongs to the `llc` in `directory`.
pub(super) fn beside(directory: &Path, name: &str) -> Option<PathBuf> {
    [directory.join(name), directory.join(LIBEXEC).join(name)]
        .into_iter()
        .find(is_executable)
}

/// The tool in a place whose name says that it is of this major version.
pub(super) fn named_for_version(name: &str, major: u32) -> Option<PathBuf> {
    let packaged = [
        format!("/usr/lib/llvm-{major}"),
        format!("/usr/lib/llvm{major}"),
        format!("/usr/lib64/llvm{major}"),
    ];
    let packaged = packaged
        .into_iter()
        .map(|prefix| Path::new(&prefix).join("bin").join(name));
    packaged
        .chain(search_path().map(|directory| directory.join(format!("{name}-{major}"))))
        .find(is_executable)
}

pub(super) fn of_any_version(name: &str) -> impl Iterator<Item = PathBuf> {
    search_path().filter_map(move |directory| beside(&directory, name))
}
