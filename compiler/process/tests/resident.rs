//! A run of a resident program cannot be told from a fresh process.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;
use wavecheck_process::*;

/// Prints all that a process can easily see of itself. Its first argument may ask for more.
const PROGRAM: &str = r#"
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static int runs, loaded_by;
static const char large[12 << 20] = {[7 << 20] = 42};
__attribute__((constructor)) static void load(void) { loaded_by = getpid(); BEFORE_MAIN }
static void farewell(void) { puts("exit handler"); }
int main(int count, char **args) {
  if (!strcmp(args[1], "loader")) return !printf("%d", loaded_by);
  if (!strcmp(args[1], "hang")) for (;;) pause();
  if (!strcmp(args[1], "kill-parent")) return kill(getppid(), SIGKILL), pause();
  atexit(farewell);
  printf("run %d of %s, %d\n", ++runs, program_invocation_short_name, ((volatile char *)large)[7 << 20]);
  for (char **arg = args; *arg; arg++) printf("[%s]", *arg);
  for (char **variable = environ; *variable; variable++) puts(*variable);
  for (int file = 0; file < 16; file++) printf("%d ", fcntl(file, F_GETFD) < 0 ? -2 : (int)lseek(file, 0, SEEK_CUR));
  for (int c; (c = getchar()) != EOF;) putchar(c);
  printf("read %d write %d\n", open(args[2], O_RDONLY) >= 0, open(args[2], O_WRONLY) >= 0);
  fflush(stdout);
  fprintf(stderr, "wrote here %d\n", creat("here", 0600) >= 0);
  if (!strcmp(args[1], "abort")) abort();
  return count;
}
"#;

struct Held {
    directory: TempDir,
    resident: Option<Arc<Resident>>,
}

impl Held {
    fn build(before_main: &str, flags: &[&str]) -> Held {
        let directory = TempDir::new().unwrap();
        fs::write(
            directory.path().join("source.c"),
            PROGRAM.replace("BEFORE_MAIN", before_main),
        )
        .unwrap();
        let mut cc = Command::new("cc");
        let built = cc
            .current_dir(&directory)
            .args(["-w", "source.c", "-o", "program"])
            .args(flags)
            .status();
        assert!(built.unwrap().success());
        let program = directory.path().join("program");
        let libraries = loader::libraries(&program).unwrap_or_default();
        let files: Vec<&Path> = [&program]
            .into_iter()
            .chain(&libraries)
            .map(PathBuf::as_path)
            .collect();
        Held {
            resident: Resident::new(&files, &[]),
            directory,
        }
    }

    fn command(&self, mode: &str) -> Command {
        let mut command = command(&self.directory.path().join("program"), "tool");
        command
            .arg(mode)
            .arg(self.directory.path().join("source.c"))
            .args(["", "a b"])
            .env("TZ", mode);
        command
    }

    fn run(
        &self,
        mode: &str,
        confinement: &Confinement,
        control: Control,
    ) -> Option<Result<Reply, Error>> {
        (self.resident.as_ref()?).run(
            confinement,
            ("tool", &self.command(mode)),
            b"",
            false,
            &|| control,
        )
    }

    /// The process that loaded the program.
    fn loader(&self) -> Option<String> {
        let reply = self
            .run("loader", &Confinement::default(), Control::Run)?
            .unwrap();
        Some(String::from_utf8(reply.stdout.into()).unwrap())
    }
}

#[test]
fn every_run_gives_the_bytes_and_status_of_a_fresh_process() {
    let held = Held::build("", &[]);
    let compare = |round: usize| {
        let scratch = TempDir::new().unwrap();
        let confinement = Confinement {
            scratch: round.is_multiple_of(3).then(|| scratch.path().to_owned()),
            readable: round
                .is_multiple_of(5)
                .then(|| vec![held.directory.path().join("program")]),
            ..Confinement::default()
        };
        let mut command = held.command(if round.is_multiple_of(7) {
            "abort"
        } else {
            "print"
        });
        command.current_dir(&scratch);
        let (input, merge) = (format!("input {round}"), round.is_multiple_of(2));
        let resident = held.resident.as_ref().unwrap();
        let forked = resident.run(
            &confinement,
            ("tool", &command),
            input.as_bytes(),
            merge,
            &|| Control::Run,
        );
        let fresh = confinement
            .run(command, input.as_bytes(), merge, &|| Control::Run)
            .unwrap();
        let access = format!("{input}read {} write 0", u8::from(!round.is_multiple_of(5)));
        assert!(
            String::from_utf8_lossy(&fresh.stdout).contains(&access),
            "{fresh:?}"
        );
        assert_eq!(forked.unwrap().unwrap(), fresh);
    };
    let loader = held.loader();
    // Enough runs for the code to move into large pages on the way.
    thread::scope(|scope| {
        for first in [0, 50, 100] {
            scope.spawn(move || (first..first + 50).for_each(compare));
        }
    });
    assert_eq!(held.loader(), loader);
}

#[test]
fn a_run_that_was_made_ready_long_before_is_the_same() {
    let held = Held::build("", &[]);
    held.resident.as_ref().unwrap().warm(2);
    thread::sleep(Duration::from_millis(200));
    let confinement = Confinement::default();
    let fresh = confinement.run(held.command("print"), b"", false, &|| Control::Run);
    let forked = held.run("print", &confinement, Control::Run);
    assert_eq!(forked.unwrap().unwrap(), fresh.unwrap());
}

#[test]
fn a_process_that_is_killed_while_it_waits_for_its_run_is_replaced() {
    let held = Held::build("", &[]);
    let children = |id: &str| fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
    let worker = children(&held.loader().unwrap());
    let waiting = loop {
        match children(worker.trim()).trim().parse() {
            Ok(id) => break rustix::process::Pid::from_raw(id).unwrap(),
            Err(_) => thread::yield_now(),
        }
    };
    rustix::process::kill_process(waiting, rustix::process::Signal::KILL).unwrap();
    let confinement = Confinement::default();
    let fresh = confinement.run(held.command("print"), b"", false, &|| Control::Run);
    let forked = held.run("print", &confinement, Control::Run);
    assert_eq!(forked.unwrap().unwrap(), fresh.unwrap());
}

#[test]
fn a_run_that_is_stopped_costs_nothing_else() {
    let held = Held::build("", &[]);
    let loader = held.loader();
    let mut confinement = Confinement::default();
    assert!(matches!(
        held.run("hang", &confinement, Control::Cancel),
        Some(Err(Error::Cancelled))
    ));
    confinement.limits.time = Duration::from_millis(20);
    assert!(matches!(
        held.run("hang", &confinement, Control::Run),
        Some(Err(Error::Time(_)))
    ));
    assert_eq!(held.loader(), loader);
}

#[test]
fn the_program_can_be_overwritten_while_it_is_held() {
    let held = Held::build("", &[]);
    assert!(held.loader().is_some());
    fs::write(held.directory.path().join("program"), "new").unwrap();
}

#[test]
fn a_lost_worker_gives_no_result_and_is_replaced() {
    let held = Held::build("", &[]);
    assert!(
        held.run("kill-parent", &Confinement::default(), Control::Run)
            .is_none()
    );
    assert!(held.loader().is_some());
}

#[test]
fn a_program_whose_forks_would_differ_is_not_held() {
    for (before_main, flags) in [
        ("write(2, \"warning\", 7);", &[][..]),
        (
            "pthread_t thread; pthread_create(&thread, 0, (void *)pause, 0);",
            &["-pthread"],
        ),
        ("", &["-static"]),
        ("", &["-fsanitize=undefined"]),
    ] {
        assert_eq!(
            Held::build(before_main, flags).loader(),
            None,
            "{before_main} {flags:?}"
        );
    }
}
