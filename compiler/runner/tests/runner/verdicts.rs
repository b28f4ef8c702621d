//! Verdicts, and what an outcome reports.

use std::fs;
use std::process::Command;

use wavecheck_runner::*;
use wavecheck_script::{RunIndex, Script};

use crate::bench::{Bench, KERNEL, foreground, llvm_bin};

#[test]
fn gives_lits_verdicts() {
    let bench = Bench::real(Config::default());
    let major = bench.runner.toolchain().version().unwrap().major as usize;
    for case in include_str!("verdicts.txt").split("=== ").skip(1) {
        let (title, text) = case.split_once('\n').unwrap();
        let (verdicts, name) = title.split_once(' ').unwrap();
        let verdict = verdicts.split(',').take(major - 20).last().unwrap();
        for name in [format!("{name}.ll"), format!("déjà vu; 'a'/{name}.ll")] {
            let outcome = bench.test(&name, &format!("{text}{KERNEL}"));
            let culprit = outcome.runs.iter().find(|run| !run.passed());
            let detail = culprit.map(|run| {
                (
                    &run.command,
                    &run.result,
                    run.failed_stage().map(|stage| &stage.output),
                )
            });
            assert_eq!(outcome.verdict.name(), verdict, "{name}: {detail:?}");
        }
    }
}

#[test]
fn reports_every_line_and_the_stage_that_failed() {
    let test = "; RUN: false || llc -bad-flag < %s | FileCheck %s\n; RUN: true\n; RUN: not true\n; CHECK: a\n";
    let outcome = Bench::real(Config::default()).test("a.ll", test);
    let failed: Vec<_> = outcome
        .runs
        .iter()
        .map(|run| run.failed_stage().map(|stage| &test[stage.range.clone()]))
        .collect();
    assert_eq!(failed, [Some("llc -bad-flag < %s"), None, Some("not true")]);
}

#[test]
fn unsaved_text_gives_the_bytes_of_the_saved_file() {
    let bench = Bench::real(Config::default());
    let machine_function = "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n";
    for (name, text, command) in [
        ("café 1.ll", KERNEL, "opt -S"),
        ("broken.ll", "define void @f() {\n  nonsense\n}\n", "opt -S"),
        (
            "a.mir",
            machine_function,
            "llc -mtriple=amdgcn -run-pass=none -o -",
        ),
    ] {
        let path = bench.path(name);
        let mut words = command.split(' ');
        let tool = words.next().unwrap();
        fs::write(&path, text).unwrap();
        let saved = std::os::unix::process::CommandExt::arg0(
            &mut Command::new(llvm_bin().join(tool)),
            tool,
        )
        .args(words)
        .arg(&path)
        .output()
        .unwrap();
        fs::write(&path, "stale").unwrap();
        let source = Source::new(&path, text);
        let unsaved = bench
            .runner
            .command(
                &source,
                &Script::default(),
                &format!("{command} %s"),
                None,
                &bench,
                &foreground(),
            )
            .unwrap();
        assert_eq!(
            (unsaved.stdout, unsaved.stderr),
            (saved.stdout.into(), saved.stderr.into())
        );
        assert_eq!(unsaved.status, Status::Exited(saved.status.code().unwrap()));
    }
}

#[test]
fn the_tests_path_survives_a_trip_through_bitcode() {
    let bench = Bench::real(Config::default());
    let outcome = bench.test("a.ll", "; RUN: opt %s -o %t.bc\n; RUN: opt -S < %t.bc\n");
    let printed = String::from_utf8_lossy(&outcome.runs[1].stages[0].output.stdout);
    assert!(
        printed.contains(&format!(
            "source_filename = \"{}\"",
            bench.path("a.ll").display()
        )),
        "{printed}"
    );
}

#[test]
fn a_command_uses_its_runs_definitions() {
    let bench = Bench::real(Config::default());
    let text = "DEFINE: %{x} = one\nRUN: true\nREDEFINE: %{x} = two\nRUN: true\n";
    let (source, script) = (Source::new("a.ll", text), Script::parse(text.as_bytes()));
    let run = |command, index| {
        bench.runner.command(
            &source,
            &script,
            command,
            Some(RunIndex(index)),
            &bench,
            &foreground(),
        )
    };
    assert_eq!(run("echo %{x}", 0).unwrap().stdout, "one\n");
    assert_eq!(run("echo %{x}", 1).unwrap().stdout, "two\n");
    assert_eq!(run("perl", 1).unwrap_err().range, script.runs()[1].range);
}

#[test]
fn a_job_knows_where_the_tests_text_enters() {
    let bench = Bench::real(Config::default());
    let test =
        format!("; RUN: opt -S < %s\n; RUN: opt -S %s\n; RUN: sed s/x/y/ %s | opt -S\n{KERNEL}");
    let outcome = bench.test("a.ll", &test);
    let jobs: Vec<&Job> = outcome
        .runs
        .iter()
        .map(|run| &run.stages.last().unwrap().job)
        .collect();
    assert_eq!(
        jobs.iter().map(|job| job.own_text).collect::<Vec<_>>(),
        [Some(OwnText::Stdin), Some(OwnText::File(0)), None]
    );
    for job in &jobs[..2] {
        let output = bench
            .runner
            .run(&job.with_source("@other = global i8 0"), &foreground())
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("@other"));
    }
}
