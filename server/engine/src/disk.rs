//! Reads tests, and replaces them so that a file is always either the old one or the new one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The largest test that is worked on. LLVM's largest has under 5 MB.
const SIZE_LIMIT: u64 = 128 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DiskError {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is not an ordinary file", .0.display())]
    NotAFile(PathBuf),
    #[error("{} is over wavecheck's limit of {} MB; split it", .0.display(), SIZE_LIMIT >> 20)]
    TooLarge(PathBuf),
    #[error("cannot write {}, which is left as it was: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} is read-only, so it is left as it was", .0.display())]
    ReadOnly(PathBuf),
    #[error("{} changed while it was being updated, so it is left as it is now; run the command again", .0.display())]
    Changed(PathBuf),
}

pub(crate) fn check_size(path: &Path, size: u64) -> Result<(), DiskError> {
    match size > SIZE_LIMIT {
        true => Err(DiskError::TooLarge(path.to_owned())),
        false => Ok(()),
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, DiskError> {
    let failed = |cause| DiskError::Read {
        path: path.to_owned(),
        cause,
    };
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(DiskError::NotAFile(path.to_owned()));
    }
    check_size(path, metadata.len())?;
    fs::read(path).map_err(failed)
}

/// The modification time of a file that is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Modified {
    Now,
    /// For a file that has unsaved edits in an editor, which would otherwise refuse the next save.
    AsBefore,
}

/// Makes the file at `path` hold `new`, provided that it holds `old`. A symbolic link is followed and kept.
pub(crate) fn replace(
    path: &Path,
    old: &[u8],
    new: &[u8],
    time: Modified,
) -> Result<(), DiskError> {
    if old == new {
        return Ok(());
    }
    let failed = |cause| DiskError::Write {
        path: path.to_owned(),
        cause,
    };
    let target = path.canonicalize().map_err(failed)?;
    let metadata = target.metadata().map_err(failed)?;
    if metadata.permissions().readonly() {
        return Err(DiskError::ReadOnly(path.to_owned()));
    }

    // Updates in one directory take turns. So the draft can have a fixed name, and one that a kill left behind is
    // removed by the next update.
    let directory = target.parent().unwrap_or(&target);
    let turn = File::open(directory).map_err(failed)?;
    // Some network file systems cannot lock a directory. There, each draft has a name of its own.
    let has_turn = turn.lock().is_ok();
    let draft = Replacement::write(directory, has_turn, new, &metadata, time).map_err(failed)?;

    // This comes last, to leave an editor the least time in which to save unnoticed.
    match read(&target)? {
        current if current == old => draft.rename(&target).map_err(failed),
        current if current == new => Ok(()),
        _ => Err(DiskError::Changed(path.to_owned())),
    }
}

/// A complete new file beside the old one. It is removed unless it takes the old one's place.
struct Replacement(PathBuf);

impl Replacement {
    fn write(
        directory: &Path,
        has_turn: bool,
        text: &[u8],
        like: &fs::Metadata,
        time: Modified,
    ) -> io::Result<Replacement> {
        let name = if has_turn {
            ".wavecheck-draft".to_owned()
        } else {
            format!(
                ".wavecheck-draft-{}-{:?}",
                std::process::id(),
                std::thread::current().id()
            )
        };
        let draft = Replacement(directory.join(name));
        let _ = fs::remove_file(&draft.0);
        let mut file = File::create_new(&draft.0)?;
        // Only root may give a file away, and anyone else's copy is as good as their editor would make.
        let _ = wavecheck_process::file::copy_owner(&file, like);
        file.set_permissions(like.permissions())?;
        file.write_all(text)?;
        if time == Modified::AsBefore {
            file.set_modified(like.modified()?)?;
        }
        file.sync_data()?;
        Ok(draft)
    }

    fn rename(self, target: &Path) -> io::Result<()> {
        fs::rename(&self.0, target)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
