//! External programs keep to their scratch directory and their limits.

use std::cell::Cell;
use std::io::Read;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use wavecheck_process::{Confinement, Control, Error, Limits, Reply, Status};

fn bash(script: &str, cwd: &Path) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", script]).current_dir(cwd);
    command
}

fn writing_in(scratch: &Path) -> Confinement {
    Confinement {
        scratch: Some(scratch.to_owned()),
        ..Confinement::default()
    }
}

fn run(script: &str, limits: Limits) -> Result<Reply, Error> {
    let scratch = tempfile::tempdir().unwrap();
    let confinement = Confinement {
        limits,
        ..writing_in(scratch.path())
    };
    confinement.run(bash(script, scratch.path()), b"", false, &|| Control::Run)
}

#[test]
fn streams_and_status_come_back() {
    let confinement = Confinement::default();
    let run = |merge| {
        let command = bash("cat; echo b >&2; echo c; exit 3", Path::new("/"));
        let reply = confinement
            .run(command, b"a\n", merge, &|| Control::Run)
            .unwrap();
        (reply.status, reply.stdout, reply.stderr)
    };
    assert_eq!(
        run(false),
        (Status::Exited(3), "a\nc\n".into(), "b\n".into())
    );
    assert_eq!(
        run(true),
        (Status::Exited(3), "a\nb\nc\n".into(), "".into())
    );
}

#[test]
fn streams_are_pipes() {
    let reply = run(
        "[ -p /dev/stdout ] && [ -p /dev/stderr ]",
        Limits::default(),
    );
    assert_eq!(reply.unwrap().status, Status::Exited(0));
}

#[test]
fn writes_stay_in_the_scratch_directory() {
    let root = tempfile::tempdir().unwrap();
    let (scratch, kept) = (root.path().join("scratch"), root.path().join("kept"));
    fs::create_dir(&scratch).unwrap();
    fs::write(&kept, "text").unwrap();
    let script = "echo > ../new; : > ../kept; ln -s ../kept link; echo > link; rm ../kept; \
                  echo > inside && echo > /dev/null";
    let confinement = writing_in(&scratch);
    let reply = confinement.run(bash(script, &scratch), b"", false, &|| Control::Run);

    assert_eq!(reply.unwrap().status, Status::Exited(0));
    assert!(
        !root.path().join("new").exists(),
        "this test needs a kernel with Landlock"
    );
    assert_eq!(fs::read(&kept).unwrap(), b"text");
    fs::write(&kept, "the caller is not confined").unwrap();
}

#[test]
fn tcp_is_refused() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let script = format!(": > /dev/tcp/127.0.0.1/{port}");
    assert!(bash(&script, Path::new("/")).status().unwrap().success());
    let reply = run(&script, Limits::default()).unwrap();
    assert_eq!(
        reply.status,
        Status::Exited(1),
        "this test needs Linux 6.7 or later, with Landlock"
    );
}

#[test]
fn each_limit_has_its_error() {
    let time = Duration::from_millis(50);
    let hang = run(
        "sleep 600",
        Limits {
            time,
            ..Limits::default()
        },
    );
    assert!(matches!(hang, Err(Error::Time(_))), "{hang:?}");

    let output = 1 << 20;
    for script in ["yes", "yes >&2", "exec yes > file"] {
        let flood = run(
            script,
            Limits {
                output,
                ..Limits::default()
            },
        );
        assert!(
            matches!(flood, Err(Error::Output(_))),
            "{script}: {flood:?}"
        );
    }

    let memory = 32 << 20;
    let growth = run(
        "exec tail /dev/zero",
        Limits {
            memory,
            ..Limits::default()
        },
    );
    assert!(matches!(growth, Err(Error::Memory(_))), "{growth:?}");
}

#[test]
fn cancelling_ends_grandchildren_too() {
    let scratch = tempfile::tempdir().unwrap();
    assert!(
        bash("mkfifo fifo", scratch.path())
            .status()
            .unwrap()
            .success()
    );
    let fifo = scratch.path().join("fifo");
    let opener = thread::spawn(|| fs::File::open(fifo).unwrap());
    let confinement = writing_in(scratch.path());
    let command = bash("sleep 600 > fifo & wait", scratch.path());

    let result = confinement.run(command, b"", false, &|| {
        if opener.is_finished() {
            Control::Cancel
        } else {
            Control::Run
        }
    });

    assert!(matches!(result, Err(Error::Cancelled)), "{result:?}");
    // The end of the pipe is reached only when `sleep` is gone.
    assert_eq!(opener.join().unwrap().read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_paused_program_stops_and_then_goes_on() {
    let scratch = tempfile::tempdir().unwrap();
    let state = || {
        let id = fs::read_to_string(scratch.path().join("id")).ok()?;
        let status = fs::read_to_string(format!("/proc/{}/stat", id.trim())).ok()?;
        status.split(' ').nth(2).map(String::from)
    };
    let was_stopped = Cell::new(false);
    let control = || match state().as_deref() {
        Some("T") => {
            was_stopped.set(true);
            fs::write(scratch.path().join("go"), "").unwrap();
            Control::Run
        }
        Some(_) if !was_stopped.get() => Control::Pause,
        _ => Control::Run,
    };
    let command = bash(
        "echo $$ > tmp; mv tmp id; until [ -e go ]; do :; done",
        scratch.path(),
    );
    let confinement = writing_in(scratch.path());
    let reply = confinement.run(command, b"", false, &control).unwrap();
    assert_eq!(reply.status, Status::Exited(0));
    assert!(was_stopped.get());
}

#[test]
fn a_missing_program_is_named() {
    let confinement = Confinement::default();
    let result = confinement.run(Command::new("/no/such/llc"), b"", false, &|| Control::Run);
    let message = result.unwrap_err().to_string();
    assert!(
        message.starts_with("cannot start /no/such/llc"),
        "{message}"
    );
}

#[test]
fn reads_stay_within_what_is_listed() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("listed")).unwrap();
    fs::write(root.path().join("listed/open"), "open").unwrap();
    fs::write(root.path().join("secret"), "secret").unwrap();
    std::os::unix::fs::symlink("../secret", root.path().join("listed/link")).unwrap();
    let confinement = Confinement {
        readable: Some(vec![root.path().join("listed")]),
        ..Confinement::default()
    };
    let command = bash(
        "/bin/cat secret listed/link listed/open /dev/stdin",
        root.path(),
    );
    let reply = confinement.run(command, b" input", false, &|| Control::Run);
    assert_eq!(
        reply.unwrap().stdout,
        "open input",
        "this test needs a kernel with Landlock"
    );
}

#[test]
fn a_program_has_ended_even_if_what_it_started_holds_its_streams() {
    let reply = run("sleep 600 & echo done", Limits::default()).unwrap();
    assert_eq!(
        (reply.status, reply.stdout),
        (Status::SUCCESS, "done\n".into())
    );
    let reply = run("exec >&- 2>&-; sleep 0.05; exit 3", Limits::default()).unwrap();
    assert_eq!(reply.status, Status::Exited(3));
}
