//! Arguments, exit codes and printed output.

use std::{io, path::Path};

use expect_test::expect;
use wavecheck_filecheck::{MatchMemo, Outcome, command_line};

use crate::{bytes, oracle::Oracle};

const CHECKS: &str = "; CHECK-LABEL: f:\n; CHECK: load [[R:v[0-9]]]\n; CHECK-NEXT: add [[R]], 1\n";

fn run(args: &[&str], filecheck_opts: &str, stdin: &str) -> Outcome {
    run_as(None, args, filecheck_opts, stdin)
}

fn run_as(llvm_major: Option<u32>, args: &[&str], filecheck_opts: &str, stdin: &str) -> Outcome {
    let read = |path: &Path| match path.to_str() {
        Some("-") => Ok(bytes(stdin)),
        Some("test.ll") => Ok(bytes(CHECKS)),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    command_line(
        args,
        Some(filecheck_opts.as_bytes()),
        llvm_major,
        &read,
        &MatchMemo::default(),
    )
}

#[test]
fn a_pass_is_silent() {
    let outcome = run(&["test.ll"], "", "f:\nload v1\nadd v1, 1\n");
    assert_eq!(
        (outcome.exit_code, outcome.stdout, outcome.stderr),
        (0, vec![], vec![])
    );
}

#[test]
fn a_failure_shows_expected_beside_actual() {
    let outcome = run(
        &["test.ll"],
        "-v '--dump-input-context' 2",
        "\n\n\nf:\n\tload v1\n\tadd v1, 2 \x1b[2J\n",
    );
    assert_eq!(outcome.exit_code, 1);
    expect![[r#"
        test.ll:3:15: error: CHECK-NEXT: expected string not found in input
        ; CHECK-NEXT: add [[R]], 1
                      ^~~~~~~~~~~~
        <stdin>:6:2: note: the input has this instead
         add v1, 2 �[2J
         ^~~~~~~~~~~~~~
        note: with "R" equal to "v1"

        Input file: <stdin>
        Check file: test.ll

        Input was:
        <<<<<<
                  ...
                    4: f:
        CHECK-LABEL:1  ^~
                    5:  load v1
        CHECK:2         ^~~~~~~ captured "R" as "v1"
                    6:  add v1, 2 �[2J
        CHECK-NEXT:3   !~~~~~~~~~~~~~~ error: CHECK-NEXT: expected string not found in input
        >>>>>>
    "#]]
    .assert_eq(&String::from_utf8(outcome.stderr).unwrap());
}

#[test]
fn a_failure_under_a_very_long_prefix_is_printed() {
    let prefix = "A".repeat(70_000);
    let args = ["-", "--input-file=test.ll", "--check-prefix", &prefix];
    let outcome = run(&args, "", &format!("{prefix}: absent\n"));
    assert_eq!(outcome.exit_code, 1);
    assert!(outcome.stderr.ends_with(b">>>>>>\n"));
}

#[test]
fn a_missing_file_is_named() {
    for args in [&["gone"][..], &["test.ll", "--input-file", "gone"]] {
        let outcome = run(args, "", "");
        assert_eq!(outcome.exit_code, 2);
        assert!(
            String::from_utf8(outcome.stderr)
                .unwrap()
                .contains("'gone'")
        );
    }
}

#[test]
fn arguments_give_llvms_exit_codes() {
    let oracles = Oracle::of_each_release();
    let input = "f:\nLOAD v1\nadd v1, 1\n";
    for flags in [
        "--ignore-case",
        "-ignore-case=0",
        "-ignore-case=yes",
        "-ignore-case=",
        "--ignore-case --check-prefix=CHECK,B --allow-unused-prefixes",
        "--ignore-case --dump-input-label-width=9",
        "--ignore-case --dump-input-label-width=wide",
        "--no-such-flag",
        "second-file",
        "-D",
        "-DX",
        "-D=1",
        "-D1X=1",
        "-D#N=M",
        "-D#R=1",
        "--check-prefix",
        "--check-prefix=",
        "--check-prefix=A,B",
        "--check-prefix RUN",
        "--check-prefixes=CHECK,CHECK",
        "--check-prefixes=CHECK,B",
        "--comment-prefixes=CHECK",
        "--dump-input=often",
        "--dump-input=help",
        "--dump-input-context=-1",
        "--ignore-case --implicit-check-not=",
        "--ignore-case --implicit-check-not=f{{(",
        "--ignore-case --implicit-check-not=[[U]]",
    ] {
        let flags: Vec<&str> = flags.split(' ').collect();
        for oracle in &oracles {
            let major = Some(oracle.llvm_major);
            let ours = run_as(major, &[&["test.ll"], &flags[..]].concat(), "", input);
            let theirs = oracle.run(&flags, CHECKS, input).0;
            assert_eq!(ours.exit_code, theirs, "{major:?}: {flags:?}");
        }
    }
}
