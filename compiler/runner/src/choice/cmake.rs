//! The variables in a build directory's `CMakeCache.txt`.

use std::path::Path;

use wavecheck_process::file::read_ordinary;

pub(crate) struct CMakeCache(String);

impl CMakeCache {
    pub(crate) const FILE: &str = "CMakeCache.txt";

    pub(crate) fn read(build: &Path) -> Option<CMakeCache> {
        let bytes = read_ordinary(&build.join(CMakeCache::FILE)).ok()?;
        Some(CMakeCache(String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// The build directory that `bin` belongs to. In a multi-config build, `bin` lies one level further down.
    pub(crate) fn directory_of(bin: &Path) -> Option<&Path> {
        let mut above = bin.ancestors().skip(1).take(2);
        (above.find(|build| build.join(CMakeCache::FILE).exists())).or(bin.parent())
    }

    /// The values of a list.
    pub(crate) fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        (self.get(name).unwrap_or_default().split(';')).filter(|value| !value.is_empty())
    }

    /// The value in the line `NAME:TYPE=VALUE`.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| {
            Some(
                line.strip_prefix(name)?
                    .strip_prefix(':')?
                    .split_once('=')?
                    .1,
            )
        })
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| {
            ["ON", "1", "TRUE", "YES", "Y"]
                .iter()
                .any(|on| value.eq_ignore_ascii_case(on))
        })
    }
}
