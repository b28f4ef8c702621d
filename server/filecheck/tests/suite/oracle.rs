//! LLVM's own FileCheck.

use std::{fs, path::PathBuf, process::Command};

use tempfile::TempDir;

pub const CRASHED: i32 = -1;

pub struct Oracle {
    program: PathBuf,
    directory: TempDir,
    pub llvm_major: u32,
}

impl Oracle {
    pub fn new() -> Oracle {
        Oracle::in_directory("WAVECHECK_TEST_LLVM_BIN")
    }

    pub fn of_each_release() -> [Oracle; 2] {
        [
            Oracle::new(),
            Oracle::in_directory("WAVECHECK_TEST_LLVM_MAIN_BIN"),
        ]
    }

    fn in_directory(variable: &str) -> Oracle {
        let bin = std::env::var_os(variable)
            .unwrap_or_else(|| panic!("set {variable} to a directory that holds LLVM's FileCheck"));
        let program = PathBuf::from(bin).join("FileCheck");
        let version = Command::new(&program)
            .arg("--version")
            .output()
            .expect("FileCheck should start");
        let version = String::from_utf8_lossy(&version.stdout);
        let major = version
            .split_once("LLVM version ")
            .and_then(|(_, rest)| rest.split('.').next());
        Oracle {
            program,
            directory: TempDir::new().unwrap(),
            llvm_major: major.unwrap().parse().unwrap(),
        }
    }

    /// The exit code and the messages, in which the check file is called `checks`.
    pub fn run(&self, flags: &[&str], checks: &str, input: &str) -> (i32, String) {
        fs::write(self.directory.path().join("checks"), checks).unwrap();
        fs::write(self.directory.path().join("input"), input).unwrap();
        let output = Command::new(&self.program)
            .current_dir(&self.directory)
            .env_remove("FILECHECK_OPTS")
            .args(["checks", "--input-file=input", "--dump-input=never"])
            .args(flags)
            .output()
            .unwrap();
        let code = output.status.code().unwrap_or(CRASHED);
        (code, String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

/// The line of the check file that a message blames.
pub fn blamed_line(message: &str) -> Option<usize> {
    message
        .strip_prefix("checks:")?
        .split(':')
        .next()?
        .parse()
        .ok()
}
