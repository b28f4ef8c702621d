//! A job that crashes, hangs, floods or is cancelled costs only that job.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::{self, Command};
use std::time::Duration;
use std::{env, thread};

use wavecheck_llvm::{Error, Pool};
use wavecheck_process::{Error as Stopped, Limits, Status};

use crate::rig::{ADD, Rig, WORKER, text};

/// The argument that makes this binary run `be_a_parent`.
pub const PARENT: &str = "__parent";

/// A file that keeps its reader waiting.
fn fifo(rig: &Rig) -> PathBuf {
    let path = rig.path("fifo");
    assert!(
        Command::new("mkfifo")
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    path
}

fn assert_serves(rig: &Rig) {
    let reply = rig.embedded("opt -S", ADD).unwrap();
    assert_eq!(
        (reply.status, &*text(&reply.stderr)),
        (Status::Exited(0), "")
    );
    assert!(text(&reply.stdout).starts_with("; ModuleID = '<stdin>'"));
}

/// Returns once nobody reads from the pipe any more.
fn assert_reader_ends(writer: &File) {
    let mut event = libc::pollfd {
        fd: writer.as_raw_fd(),
        events: 0,
        revents: 0,
    };
    // SAFETY: `event` is one valid entry.
    unsafe { libc::poll(&mut event, 1, 60_000) };
    assert_eq!(event.revents, libc::POLLERR, "the worker lives on");
}

pub fn a_crash_names_the_pass_and_the_function() {
    let rig = Rig::new();
    let line = "llc -mtriple=amdgcn -x mir -run-pass=machineverifier";
    let input =
        "---\nname: broken\nbody: |\n  bb.0:\n    $sgpr0 = V_MOV_B32_e32 0, implicit $exec\n";
    let reply = rig.embedded(line, input).unwrap();
    assert_eq!(reply.status, rig.real(line, input).status);
    assert!(
        text(&reply.stderr).contains("Bad machine code"),
        "{reply:?}"
    );

    let reply = rig
        .embedded("opt -passes=trigger-crash-function -disable-output", ADD)
        .unwrap();
    assert_eq!(reply.status, Status::Crashed(libc::SIGABRT));
    let context = "Running pass \"trigger-crash-function\" on function \"add\"\n";
    assert!(text(&reply.stderr).ends_with(context), "{reply:?}");

    let flat = "define void @flat(ptr %p) {\n  store i32 0, ptr %p\n  ret void\n}\n";
    let reply = rig
        .embedded("llc -mtriple=amdgcn -mcpu=gfx600", flat)
        .unwrap();
    assert_eq!(reply.status, Status::Crashed(libc::SIGABRT));
    assert!(
        text(&reply.stderr).ends_with("' on function '@flat'\n"),
        "{reply:?}"
    );
    assert_serves(&rig);
}

pub fn each_limit_has_its_error() {
    let rig = Rig::with(Limits {
        time: Duration::from_secs(2),
        ..Limits::default()
    });
    fifo(&rig);
    let hang = rig.embedded("opt fifo", "");
    assert!(
        matches!(hang, Err(Error::Process(Stopped::Time(_)))),
        "{hang:?}"
    );
    assert_serves(&rig);

    let rig = Rig::with(Limits {
        output: 500,
        memory: 128 << 20,
        ..Limits::default()
    });
    for line in [
        "llc -mtriple=amdgcn",
        "opt -O2 -print-after-all -disable-output",
        "llc -mtriple=amdgcn -o file",
    ] {
        let flood = rig.embedded(line, ADD);
        assert!(
            matches!(flood, Err(Error::Process(Stopped::Output(500)))),
            "{line}: {flood:?}"
        );
        assert_serves(&rig);
    }
    let growth = rig.embedded("opt /dev/zero", "");
    assert!(
        matches!(growth, Err(Error::Process(Stopped::Memory(_)))),
        "{growth:?}"
    );
    assert_serves(&rig);
}

pub fn a_job_can_be_cancelled() {
    let rig = Rig::new();
    let path = fifo(&rig);
    // Opening returns when the job has opened the other end.
    let opener = thread::spawn(|| File::create(path).unwrap());
    let result = rig.submit("opt fifo", "", &[], &|| opener.is_finished());
    assert!(
        matches!(result, Err(Error::Process(Stopped::Cancelled))),
        "{result:?}"
    );
    assert_reader_ends(&opener.join().unwrap());
    assert_serves(&rig);
}

pub fn a_worker_killed_while_idle_is_replaced() {
    let mut rig = Rig::new();
    let script = format!("echo $$ > \"$1\"; exec \"$0\" {WORKER}");
    let own = env::current_exe().unwrap();
    let args = vec![
        "-c".into(),
        script.into(),
        own.into(),
        rig.path("id").into(),
    ];
    rig.pool = Pool::new("sh".into(), args, rig.confinement.clone());
    let worker = || {
        fs::read_to_string(rig.path("id"))
            .unwrap()
            .trim()
            .parse::<i32>()
            .unwrap()
    };

    assert_serves(&rig);
    let first = worker();
    assert_eq!(
        rig.embedded("opt -nonsense", "").unwrap().status,
        Status::Exited(1)
    );
    assert_serves(&rig);
    assert_eq!(worker(), first, "an error must not cost a worker");

    // SAFETY: the worker is this process's child. It is waited for without being reaped, which the pool does.
    unsafe {
        libc::kill(first, libc::SIGKILL);
        libc::waitid(
            libc::P_PID,
            first as _,
            &mut std::mem::zeroed(),
            libc::WEXITED | libc::WNOWAIT,
        );
    }
    assert_serves(&rig);
    assert_ne!(worker(), first);
}

/// Runs a job that reads `fifo`, until this process is killed.
pub fn be_a_parent(fifo: &str) -> ! {
    let _ = Rig::new().embedded(&format!("opt {fifo}"), "");
    process::exit(1)
}

pub fn a_worker_dies_with_its_parent() {
    let rig = Rig::new();
    let path = fifo(&rig);
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .arg(PARENT)
        .arg(&path)
        .env("TMPDIR", rig.scratch.path());
    let mut parent = command.spawn().unwrap();
    let writer = File::create(path).unwrap();
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert_reader_ends(&writer);
}

pub fn a_worker_writes_only_in_the_scratch_directory() {
    let (rig, outside) = (Rig::new(), tempfile::tempdir().unwrap());
    let marker = outside.path().join("marker");
    for option in ["-o", "-pass-remarks-output"] {
        let line = format!("llc -mtriple=amdgcn {option}={}", marker.display());
        assert_eq!(rig.embedded(&line, ADD).unwrap().status, Status::Exited(1));
        assert!(!marker.exists(), "this test needs a kernel with Landlock");
    }
}

pub fn a_program_that_is_no_worker_is_reported() {
    let mut rig = Rig::new();
    let args = vec!["-c".into(), "echo unknown subcommand >&2; exit 2".into()];
    rig.pool = Pool::new("sh".into(), args, rig.confinement.clone());
    assert_eq!(
        rig.embedded("opt", "").unwrap_err().to_string(),
        "the compiler's worker ended with exit code 2 as it started: unknown subcommand"
    );
}
