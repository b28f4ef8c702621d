//! `wavecheck check`, `doctor` and `filecheck`.

use serde_json::json;

use crate::fixture::{Sandbox, finish, function, llvm_bin};

fn hand_written(header: &str, check: &str) -> String {
    format!(
        "{header}; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n; CHECK: {check}\n{}",
        function("f", "fadd")
    )
}

fn suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t/fail.ll", hand_written("", "v_mul_f32 <&>"));
    sandbox.write("t/pass.ll", hand_written("", "v_add_f32"));
    sandbox.write("t/unresolved.ll", "; RUN: no-such-tool %s\n");
    sandbox.write(
        "t/unsupported.ll",
        hand_written("; REQUIRES: no-such-feature\n", "v_add_f32"),
    );
    sandbox.write("t/xfail.ll", hand_written("; XFAIL: *\n", "v_mul_f32"));
    sandbox.write("t/xpass.ll", hand_written("; XFAIL: *\n", "v_add_f32"));
    sandbox.write("t/Inputs/not-a-test.ll", "");
    sandbox
}

fn paths(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let lines = sandbox
        .run(&[&["check", "t", "--format", "json"], flags].concat())
        .json();
    let mut paths: Vec<String> = lines
        .iter()
        .map(|line| line["path"].as_str().unwrap().to_owned())
        .collect();
    paths.sort();
    paths
}

#[test]
fn every_verdict_is_reported_with_either_compiler_and_again_from_the_cache() {
    let sandbox = suite();
    for compiler in ["embedded", llvm_bin().to_str().unwrap(), "embedded"] {
        let ran = sandbox.run(&["check", "t", "--format", "json", "--llvm-bin", compiler]);
        assert_eq!((ran.code, ran.json().len()), (1, 6));
        for line in ran.json() {
            assert_eq!(
                line["path"],
                format!("t/{}.ll", line["verdict"].as_str().unwrap())
            );
        }
    }
    sandbox
        .run(&["check", "t/pass.ll", "t/xfail.ll", "t/unsupported.ll"])
        .expect(0, "1 passed, 1 failed as expected, 1 unsupported");
}

#[test]
fn a_cached_verdict_follows_the_test_and_the_files_that_it_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %S/code.txt | FileCheck %s\n; CHECK: v_add_f32\n");
    sandbox.write("code.txt", function("f", "fadd"));
    sandbox.run(&["check", "a.ll"]).expect(0, "1 passed");
    sandbox.write("code.txt", function("f", "fmul"));
    sandbox
        .run(&["check", "a.ll"])
        .expect(1, "actual:   v_mul_f32");
}

#[test]
fn a_failure_shows_its_place_and_the_output_that_it_met() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", sandbox.stale());
    let ran = sandbox.run(&["check", "a.ll"]);
    ran.expect(1, "a.ll:9: @first [GFX9, GFX11]\n").expect(
        1,
        "-   v_add_f32_e32 v0, v0, v1\n+   v_sub_f32_e32 v0, v0, v1\n",
    );
    sandbox.write("b.ll", hand_written("", "v_add_f32_e32 v0, v0, v7"));
    (sandbox.run(&["check", "b.ll"]).expect(1, "--> b.ll:2:3"))
        .expect(1, "expected: v_add_f32_e32 v0, v0, v7")
        .expect(1, "actual:   v_add_f32_e32 v0, v0, v1");
    assert_eq!(
        sandbox.run(&["check", "a.ll", "--format=json"]).json()[0]["failed_runs"],
        json!([1, 2])
    );
}

#[test]
fn shards_and_filters_divide_a_suite() {
    let sandbox = suite();
    let mut sharded: Vec<String> = ["1", "2", "3", "4"]
        .iter()
        .flat_map(|shard| paths(&sandbox, &["--num-shards=4", "--run-shard", shard]))
        .collect();
    sharded.sort();
    assert_eq!(sharded, paths(&sandbox, &[]));
    assert_eq!(
        paths(&sandbox, &["--filter=PASS", "--filter-out=xp"]),
        ["t/pass.ll"]
    );
    sandbox
        .run(&["check", "t", "--num-shards=2", "--run-shard=3"])
        .expect(2, "from 1 to 2");
}

#[test]
fn the_xunit_report_counts_tests_and_escapes_their_text() {
    let sandbox = suite();
    sandbox.run(&["check", "t", "--xunit-xml-output", "report.xml"]);
    let report = sandbox.read("report.xml");
    assert!(
        report.contains(r#"tests="6" failures="3" skipped="1""#),
        "{report}"
    );
    assert!(
        report.contains("v_mul_f32 &lt;&amp;&gt;") && !report.contains('\x1b'),
        "{report}"
    );
}

#[test]
fn a_tests_escape_sequences_never_reach_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a\x1b]0;name\x07.ll",
        hand_written("", "\x1b]0;title\x07 \u{9b}2J"),
    );
    sandbox.write("b.ll", "; RUN: \x1b]0;tool\x07\n");
    let mut command = sandbox.command(&["check", "."]);
    command.env("CLICOLOR_FORCE", "1");
    let ran = finish(command);
    ran.expect(1, "title").expect(1, "\x1b[");
    assert!(
        !ran.text.contains("\x1b]") && !ran.text.contains(['\x07', '\u{9b}']),
        "{:?}",
        ran.text
    );
}

#[test]
fn trouble_of_our_own_exits_with_2_and_names_its_cause() {
    let sandbox = suite();
    sandbox
        .run(&["check", "missing.ll"])
        .expect(2, "cannot read missing.ll");
    sandbox
        .run(&["check", "t", "--llvm-bin", "t"])
        .expect(2, "there is no `llc` in");
    sandbox.run(&["check", ".tmp"]).expect(2, "found no test");
    sandbox
        .run(&["check", "/dev/zero"])
        .expect(2, "not an ordinary file")
        .expect(2, " s\n");
}

#[test]
fn doctor_says_which_compiler_and_why() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["doctor"])
        .expect(0, "(embedded)")
        .expect(0, "no other compiler");
    let mut command = sandbox.command(&["doctor"]);
    command.env("WAVECHECK_LLVM_BIN", sandbox.wrap_llc("bin", ":"));
    finish(command)
        .expect(0, "chosen by WAVECHECK_LLVM_BIN")
        .expect(0, "`llvm-readobj` was not found");
    let without_target = sandbox.wrap_llc("other", "echo 'no such target' >&2; exit 1");
    sandbox
        .run(&["doctor", "--llvm-bin", &without_target])
        .expect(2, "no such target");
}

#[test]
fn the_binary_is_filecheck_under_that_name() {
    let sandbox = Sandbox::new();
    sandbox.write("checks", "A: one\nA-NEXT: two\nB: three\n");
    sandbox.write("input", "one\ntwo\n");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_wavecheck"), sandbox.path("FileCheck")).unwrap();
    for (prefix, code) in [("A", 0), ("B", 1), ("C", 2)] {
        let arguments = [
            "filecheck",
            "checks",
            "--input-file=input",
            "-check-prefix",
            prefix,
        ];
        assert_eq!(sandbox.run(&arguments).code, code);
        assert_eq!(
            finish(sandbox.command_of(&sandbox.path("FileCheck"), &arguments[1..])).code,
            code
        );
    }
}

#[test]
fn completions_and_the_manual_cover_the_subcommands() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["completions", "bash"])
        .expect(0, "--xunit-xml-output");
    sandbox
        .run(&["--help"])
        .expect(0, "Turn a bug into a test:\n  reduce ")
        .expect(0, "\n  doctor ");
    sandbox.run(&["man"]).expect(0, "WAVECHECK UPDATE");
}

#[test]
fn a_directory_has_the_tests_that_lits_configuration_gives_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "test/lit.cfg.py",
        "config.suffixes = ['.ll', '.s', '.txt']\nconfig.excludes = ['README.txt']\n",
    );
    sandbox.write("test/README.txt", "");
    sandbox.write(
        "test/MC/AMDGPU/lit.local.cfg",
        "config.substitutions.append(('%first-line', 'head -n 1'))\n",
    );
    sandbox.write("test/MC/AMDGPU/a.s", "// RUN: %first-line %s | count 1\n");
    sandbox.write("test/MC/AMDGPU/b.txt", "# RUN: %python %s\n");
    sandbox.write(
        "test/MC/Abacus/lit.local.cfg",
        "config.unsupported = 'Abacus' not in config.root.targets\n",
    );
    sandbox.write("test/MC/Abacus/c.s", "// RUN: false\n");
    sandbox
        .run(&["check", "test"])
        .expect(1, "3 tests: 1 passed, 1 unsupported, 1 unresolved")
        .expect(1, "UNRESOLVED: test/MC/AMDGPU/b.txt");
    sandbox
        .run(&["check", "--filter", "AMDGPU", "test"])
        .expect(1, "2 tests: 1 passed, 1 unresolved");
}
