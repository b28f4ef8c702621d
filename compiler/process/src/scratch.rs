//! The directory that holds the jobs' directories, and its removal even after this process is killed.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::file;

/// A private temporary directory that is removed when it is dropped, or else when this process ends.
pub struct ScratchRoot {
    directory: TempDir,
    _janitor: Janitor,
}

impl ScratchRoot {
    pub fn create() -> io::Result<ScratchRoot> {
        let mut janitor = Janitor::start()?;
        let private = std::fs::Permissions::from_mode(0o700);
        let directory = tempfile::Builder::new()
            .prefix("wavecheck-")
            .permissions(private)
            .tempdir()?;
        if let Some(input) = &mut janitor.0.stdin {
            input.write_all(&[directory.path().as_os_str().as_bytes(), b"\0"].concat())?;
        }
        Ok(ScratchRoot {
            directory,
            _janitor: janitor,
        })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

/// `xargs rm`. It acts at the end of its input, which comes when this process ends, however that happens.
struct Janitor(Child);

impl Janitor {
    fn start() -> io::Result<Janitor> {
        let find = |name| {
            file::system_tool(name)
                .ok_or_else(|| io::Error::other(format!("`{name}` is not installed")))
        };
        let child = Command::new(find("xargs")?)
            .arg("-0")
            .arg(find("rm")?)
            .args(["-rf", "--"])
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // An editor or a terminal signals our whole group.
            .process_group(0)
            .spawn()?;
        Ok(Janitor(child))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // By now the directory is gone, and its name may be another's.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
