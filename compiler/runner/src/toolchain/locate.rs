//! Where tools are installed.

use std::path::{Path, PathBuf};

use wavecheck_process::file::{is_executable, search_path};

use crate::tool::CARRIED;

/// conda-forge keeps the tools that only tests need here, relative to `bin`.
const LIBEXEC: &str = "../libexec/llvm";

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

/// Those that are installed, and then the one that the package carries.
pub(super) fn of_any_version(name: &str) -> impl Iterator<Item = PathBuf> {
    let carried = std::env::current_exe().map(|own| own.with_file_name(CARRIED).join(name));
    let installed = search_path().filter_map(move |directory| beside(&directory, name));
    installed.chain(carried.ok().filter(is_executable))
}
