//! Slots, priorities, sharing and cancellation, with a compiler that waits until the test lets it go.

use std::time::Duration;
use std::{fs, thread};

use wavecheck_runner::*;

use crate::bench::{Bench, eventually, foreground};

fn gated(jobs: usize) -> Bench {
    // The limit ends a test that fails while the compiler is still held.
    let limits = Limits {
        time: Duration::from_secs(40),
        ..Limits::default()
    };
    let script = "until [ -e \"$HERE/$1\" ]; do sleep 0.01; done; echo $1";
    Bench::with_llc(
        script,
        Config {
            jobs,
            limits,
            ..Config::default()
        },
    )
}

impl Bench {
    fn compile_gated(&self, name: &str, ticket: &Ticket) -> Result<Output, RunError> {
        self.runner.run(&Job::new("llc", [name], ""), ticket)
    }

    fn await_start(&self, name: &str) {
        eventually(&format!("{name} has started"), || {
            !self.processes(name).is_empty()
        });
    }

    fn release(&self, name: &str) {
        fs::write(self.path(name), "").unwrap();
    }
}

#[test]
fn identical_jobs_run_once() {
    let bench = gated(4);
    thread::scope(|scope| {
        let callers: Vec<_> = (0..4)
            .map(|_| scope.spawn(|| bench.compile_gated("a", &foreground())))
            .collect();
        bench.await_start("a");
        bench.release("a");
        callers
            .into_iter()
            .for_each(|caller| assert_eq!(caller.join().unwrap().unwrap().stdout, "a\n"));
    });
    assert_eq!(
        bench.runner.counters(),
        Counters {
            foreground: 1,
            ..Counters::default()
        }
    );
}

#[test]
fn a_shared_job_dies_only_when_nobody_wants_it() {
    let bench = gated(1);
    for second_stays in [true, false] {
        let name = if second_stays { "kept" } else { "dropped" };
        let (first, second) = (Ticket::new(Priority::Background), foreground());
        thread::scope(|scope| {
            let leader = scope.spawn(|| bench.compile_gated(name, &first));
            bench.await_start(name);
            let follower = scope.spawn(|| bench.compile_gated(name, &second));
            eventually("the job is urgent", || {
                bench.runner.idle_slots(Priority::Foreground) == 0
            });
            first.cancel();
            if second_stays {
                bench.release(name);
                assert!(follower.join().unwrap().is_ok());
            } else {
                second.cancel();
                assert_eq!(leader.join().unwrap().unwrap_err(), RunError::Cancelled);
                eventually("the tool is gone", || bench.processes(name).is_empty());
            }
        });
    }
    assert_eq!(
        bench.runner.counters(),
        Counters {
            background: 2,
            ..Counters::default()
        }
    );
}

#[test]
fn urgent_work_pauses_what_runs_and_goes_before_what_waits() {
    let bench = gated(1);
    let background = Ticket::new(Priority::Background);
    thread::scope(|scope| {
        let slow = scope.spawn(|| bench.compile_gated("slow", &background));
        bench.await_start("slow");
        scope.spawn(|| bench.compile_gated("later", &background));
        scope.spawn(|| bench.compile_gated("urgent", &Ticket::new(Priority::Cursor)));
        bench.await_start("urgent");
        eventually("the background job has stopped", || {
            bench.processes("slow").contains(&'T')
        });
        assert_eq!(
            bench.runner.counters(),
            Counters {
                cursor: 1,
                foreground: 0,
                background: 1
            }
        );
        ["urgent", "slow", "later"]
            .into_iter()
            .for_each(|name| bench.release(name));
        assert_eq!(slow.join().unwrap().unwrap().stdout, "slow\n");
    });
    assert_eq!(bench.runner.counters().background, 2);
}

#[test]
fn run_lines_overlap_unless_they_share_a_file() {
    let bench = gated(4);
    let test = "; RUN: llc a -o - > %t.a\n; RUN: llc b -o %t.b\n; RUN: llc c -o - < %t.a\n; RUN: llc d -o -\n";
    thread::scope(|scope| {
        let outcome = scope.spawn(|| bench.test("a.ll", test));
        ["a", "b", "d"]
            .into_iter()
            .for_each(|name| bench.await_start(name));
        assert_eq!(bench.runner.counters().foreground, 3);
        ["a", "b", "c", "d"]
            .into_iter()
            .for_each(|name| bench.release(name));
        assert_eq!(
            *outcome.join().unwrap().runs[2].stages[0].job.stdin,
            *b"a\n"
        );
    });
}

#[test]
fn a_cancelled_test_has_no_outcome() {
    let bench = gated(2);
    let text = "; RUN: llc a -o -\n; RUN: llc b -o -\n; RUN: llc c -o -\n";
    let parent = foreground();
    let ticket = parent.child(Priority::Foreground);
    thread::scope(|scope| {
        let outcome = scope.spawn(|| {
            bench.runner.test(
                &Source::new("a.ll", text),
                &wavecheck_script::Script::parse(text.as_bytes()),
                &bench,
                &ticket,
            )
        });
        ["a", "b"]
            .into_iter()
            .for_each(|name| bench.await_start(name));
        parent.cancel();
        assert!(outcome.join().unwrap().is_err());
    });
    assert_eq!(bench.runner.counters().foreground, 2);
}

#[test]
fn jobs_that_hang_are_named_and_starve_no_others() {
    let bench = gated(2);
    let text = "; RUN: llc a -o -\n; RUN: llc b -o -\n";
    thread::scope(|scope| {
        scope.spawn(|| bench.test("hangs.ll", text));
        eventually("both are listed", || {
            bench.runner.running_for(Duration::ZERO).len() == 2
        });
        let mut listed = bench.runner.running_for(Duration::ZERO);
        listed.sort_by_key(|job| job.run);
        assert_eq!(listed[1].test, Some(bench.path("hangs.ll")));
        assert_eq!(listed[1].command, "llc b -o -");
        assert_eq!(bench.runner.running_for(Duration::from_secs(3600)), []);

        for (name, priority) in [("c", Priority::Foreground), ("d", Priority::Background)] {
            bench.release(name);
            assert!(bench.compile_gated(name, &Ticket::new(priority)).is_ok());
        }
        assert_eq!(bench.runner.running_for(Duration::ZERO).len(), 2);
        ["a", "b"].into_iter().for_each(|name| bench.release(name));
    });
}

#[test]
fn a_cancellation_wakes_every_job_that_waits() {
    let bench = gated(1);
    let (urgent, parent) = (Ticket::new(Priority::Cursor), foreground());
    thread::scope(|scope| {
        scope.spawn(|| bench.compile_gated("holder", &urgent));
        bench.await_start("holder");
        let waiters: Vec<_> = (0..256)
            .map(|index| {
                let (bench, ticket) = (&bench, parent.child(Priority::Background));
                scope.spawn(move || bench.compile_gated(&(index / 2).to_string(), &ticket))
            })
            .collect();
        parent.cancel();
        for waiter in waiters {
            assert_eq!(waiter.join().unwrap().unwrap_err(), RunError::Cancelled);
        }
        urgent.cancel();
    });
}
