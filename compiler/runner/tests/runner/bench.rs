//! A runner in a temporary directory, with LLVM's FileCheck as its host.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;
use wavecheck_runner::*;
use wavecheck_script::Script;

pub const KERNEL: &str = "define amdgpu_kernel void @first() {\n  ret void\n}\n";

pub fn llvm_bin() -> PathBuf {
    let bin = std::env::var_os("WAVECHECK_TEST_LLVM_BIN");
    bin.expect("set WAVECHECK_TEST_LLVM_BIN to a directory with llc, opt and FileCheck")
        .into()
}

pub fn foreground() -> Ticket {
    Ticket::new(Priority::Foreground)
}

/// Another process writes the file: while this one had it open, a child of another test could inherit
/// the descriptor and make the file busy.
pub fn write_script(path: &Path, body: &str) {
    let draft = path.with_extension("draft");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&draft, format!("#!/bin/sh\n{body}\n")).unwrap();
    assert!(
        Command::new("cp")
            .arg(&draft)
            .arg(path)
            .status()
            .unwrap()
            .success()
    );
    fs::remove_file(draft).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(30),
            "gave up waiting until {what}"
        );
        thread::sleep(Duration::from_millis(5));
    }
}

pub struct Bench {
    pub runner: Runner,
    pub directory: TempDir,
}

impl Bench {
    pub fn real(config: Config) -> Bench {
        let toolchain = Toolchain::in_directory(&llvm_bin(), &config.cache).unwrap();
        Bench {
            runner: Runner::new(toolchain, config),
            directory: TempDir::new().unwrap(),
        }
    }

    /// Its `llc` is a shell script, in which `$HERE` is the bench's directory.
    pub fn with_llc(body: &str, config: Config) -> Bench {
        let directory = TempDir::new().unwrap();
        let here = directory.path().display();
        let script = format!(
            "HERE='{here}'\n[ \"$1\" = --version ] && echo 'LLVM version 22.0.0' && exit\n{body}"
        );
        write_script(&directory.path().join("bin/llc"), &script);
        let toolchain =
            Toolchain::in_directory(&directory.path().join("bin"), &config.cache).unwrap();
        Bench {
            runner: Runner::new(toolchain, config),
            directory,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Runs text that was never saved.
    pub fn test(&self, name: &str, text: &str) -> TestOutcome {
        let source = Source::new(self.path(name), text.to_owned());
        self.runner
            .test(
                &source,
                &Script::parse(text.as_bytes()),
                self,
                &foreground(),
            )
            .unwrap()
    }

    /// The states, such as `S` or `T`, of the processes that run the bench's `llc` with this first argument.
    pub fn processes(&self, argument: &str) -> Vec<char> {
        processes_with(&format!("{}\0{argument}\0", self.path("bin/llc").display()))
    }
}

pub fn processes_with(command_line: &str) -> Vec<char> {
    let state = |process: PathBuf| {
        fs::read_to_string(process.join("cmdline"))
            .ok()
            .filter(|line| line.contains(command_line))?;
        fs::read_to_string(process.join("stat"))
            .ok()?
            .rsplit_once(") ")?
            .1
            .chars()
            .next()
    };
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| state(entry.ok()?.path()))
        .collect()
}

impl Host for Bench {
    fn filecheck(&self, call: &FileCheckCall) -> Result<Output, Problem> {
        let directory = TempDir::new().unwrap();
        let save = |name: &str, index: usize| {
            let copy = directory.path().join(index.to_string());
            call.read(name)
                .map(|bytes| fs::write(&copy, bytes).unwrap())
                .map(|()| copy)
        };
        let mut command = Command::new(llvm_bin().join("FileCheck"));
        for (index, argument) in call.args.iter().enumerate() {
            command.arg(save(argument, index).unwrap_or_else(|_| argument.into()));
        }
        command.env("FILECHECK_OPTS", call.options.unwrap_or_default());
        let output = command
            .stdin(fs::File::open(save("-", usize::MAX).unwrap()).unwrap())
            .output()
            .unwrap();
        Ok(Output::new(
            Status::Exited(output.status.code().unwrap()),
            output.stdout,
            output.stderr,
        ))
    }

    fn compile(
        &self,
        _: Option<wavecheck_script::RunIndex>,
        job: &Job,
        ticket: &Ticket,
    ) -> Result<Output, RunError> {
        self.runner.run(job, ticket)
    }
}
