//! The user's answers to "may this build be run?", kept outside every workspace.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;
use wavecheck_memo::Digest;

use crate::cache::user_directory;

/// There is one file for each build, so that two servers never write the same one. It holds the answer and the path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consent {
    directory: Option<PathBuf>,
}

impl Consent {
    /// The answers in `wavecheck/builds` under the user's state directory.
    pub fn for_user() -> Consent {
        Consent {
            directory: user_directory("XDG_STATE_HOME", ".local/state")
                .map(|state| state.join("builds")),
        }
    }

    pub fn in_directory(directory: impl Into<PathBuf>) -> Consent {
        Consent {
            directory: Some(directory.into()),
        }
    }

    /// The file that holds the answer for the build whose tools are in `bin`. Deleting it forgets the answer.
    pub fn file(&self, bin: &Path) -> Option<PathBuf> {
        // The name needs no cryptographic hash, since an answer counts only if the file spells out the same path.
        let name = Digest::of_bytes(bin.as_os_str().as_encoded_bytes()).to_string();
        Some(self.directory.as_ref()?.join(name))
    }

    pub fn answer(&self, bin: &Path) -> Option<bool> {
        let stored = fs::read(self.file(bin)?).ok()?;
        [true, false]
            .into_iter()
            .find(|&allowed| stored == record(bin, allowed))
    }

    /// The `bin` directories of the builds that the user has agreed to run, or has chosen.
    pub fn allowed(&self) -> Vec<PathBuf> {
        let files = self
            .directory
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let named = files.filter_map(|file| {
            let record = fs::read(file.path()).ok()?;
            let bin = record.strip_prefix(b"allow ")?.strip_suffix(b"\n")?;
            Some(bin.to_path().ok()?.to_owned())
        });
        named.collect()
    }

    pub fn remember(&self, bin: &Path, allowed: bool) -> io::Result<()> {
        let (directory, file) = self
            .directory
            .as_ref()
            .zip(self.file(bin))
            .ok_or_else(|| io::Error::other("HOME is not set"))?;
        fs::create_dir_all(directory)?;
        fs::write(file, record(bin, allowed))
    }
}

fn record(bin: &Path, allowed: bool) -> Vec<u8> {
    [
        if allowed { &b"allow "[..] } else { b"deny " },
        bin.as_os_str().as_encoded_bytes(),
        b"\n",
    ]
    .concat()
}
