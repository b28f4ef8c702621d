//! A pool in a scratch directory, beside the real tools.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use wavecheck_llvm::{EmbeddedJob, EmbeddedTool, Error, Pool};
use wavecheck_process::{Confinement, Control, Limits, Reply};

pub const WORKER: &str = "__worker";

pub const ADD: &str = "\
define float @add(float %x) {
  %sum = fadd float %x, 1.0
  ret float %sum
}
";

pub struct Rig {
    pub pool: Pool,
    pub confinement: Confinement,
    pub scratch: TempDir,
}

impl Rig {
    pub fn new() -> Rig {
        Rig::with(Limits::default())
    }

    pub fn with(limits: Limits) -> Rig {
        let scratch = tempfile::tempdir().unwrap();
        let confinement = Confinement {
            scratch: Some(scratch.path().to_owned()),
            readable: None,
            limits,
        };
        let pool = Pool::new(
            env::current_exe().unwrap(),
            vec![WORKER.into()],
            confinement.clone(),
        );
        Rig {
            pool,
            confinement,
            scratch,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn embedded(&self, line: &str, stdin: &str) -> Result<Reply, Error> {
        self.submit(line, stdin, &[], &|| false)
    }

    pub fn submit(
        &self,
        line: &str,
        stdin: &str,
        overlays: &[(&Path, &[u8])],
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Reply, Error> {
        let (tool, args, merge_stderr) = parse(line);
        let (stdin, cwd) = (stdin.as_bytes(), self.scratch.path());
        let request = EmbeddedJob {
            tool,
            args: &args,
            stdin,
            overlays,
            cwd,
            merge_stderr,
        };
        self.pool.run(&request, &|| {
            if cancelled() {
                Control::Cancel
            } else {
                Control::Run
            }
        })
    }

    pub fn real(&self, line: &str, stdin: &str) -> Reply {
        let directory = env!("WAVECHECK_EMBEDDED_LLVM_BIN");
        let (tool, args, merge_stderr) = parse(line);
        let mut command = Command::new(Path::new(&directory).join(tool.name()));
        command
            .arg0(tool.name())
            .args(args)
            .current_dir(&self.scratch);
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let reply = self
            .confinement
            .run(command, stdin.as_bytes(), merge_stderr, &|| Control::Run);
        reply.unwrap()
    }
}

/// A line is a tool, its arguments, and perhaps `2>&1`.
fn parse(line: &str) -> (EmbeddedTool, Vec<OsString>, bool) {
    let command = line.trim_end_matches(" 2>&1");
    let mut words = command.split_whitespace();
    let tool = if words.next() == Some("opt") {
        EmbeddedTool::Opt
    } else {
        EmbeddedTool::Llc
    };
    (tool, words.map(OsString::from).collect(), command != line)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
