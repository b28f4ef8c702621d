//! What a test can read. The secrets are files that these tests make in the bench's directory.

use std::fs;
use std::os::unix::fs::symlink;

use wavecheck_runner::*;

use crate::bench::{Bench, foreground, llvm_bin, write_script};

const SECRET: &str = "swordfish";

/// A repository in `repo`, whose tests lie in `repo/tests`, with a secret beside it and one in its `.git`.
fn with_secrets(bench: Bench) -> Bench {
    for (name, text) in [
        ("secret", SECRET),
        ("repo/.git/config", SECRET),
        ("repo/Inputs/open.s", "open:\n"),
        ("repo/tests/nested.s", ".include \"HERE/secret\"\n"),
        ("elsewhere/deep/unused", ""),
    ] {
        fs::create_dir_all(bench.path(name).parent().unwrap()).unwrap();
        fs::write(bench.path(name), located(&bench, text)).unwrap();
    }
    symlink(bench.path("secret"), bench.path("repo/tests/link")).unwrap();
    symlink(bench.path("secret"), bench.path("repo/link")).unwrap();
    symlink(bench.path("elsewhere/deep"), bench.path("repo/tests/door")).unwrap();
    bench
}

fn located(bench: &Bench, text: &str) -> String {
    text.replace("HERE", bench.directory.path().to_str().unwrap())
}

fn assert_refused(bench: &Bench, test: &str, text: &str, named: &str) {
    let outcome = bench.test(test, &located(bench, &format!("; RUN: {text}\n")));
    let run = &outcome.runs[0];
    let Err(Problem {
        error: RunError::Refused(Refusal::OutsideRepository(path)),
        ..
    }) = &run.result
    else {
        panic!("{text}: {run:?}");
    };
    assert!(path.ends_with(named), "{text}: {path}");
    assert_eq!(outcome.verdict, Verdict::Unresolved);
    assert!(!format!("{run:?}").contains(SECRET), "{text}");
}

const ASSEMBLE: &str = "llc -mtriple=amdgcn -filetype=obj < %s\nmodule asm";

#[test]
fn a_file_outside_the_repository_is_refused_by_name() {
    let bench = with_secrets(Bench::real(Config::default()));
    for (line, named) in [
        ("cat HERE/secret", "/secret"),
        ("not cat %S/../../secret", "/secret"),
        ("cd HERE && cat secret", "/secret"),
        ("cat %S/link", "/link"),
        ("cat %S/../.git/config", "/.git/config"),
        ("true < HERE/secret", "/secret"),
        ("cp HERE/secret %t", "/secret"),
        ("diff %s HERE/secret", "/secret"),
        ("echo HERE/*", ""),
        ("echo | FileCheck HERE/secret", "/secret"),
        ("not llc HERE/secret", "/secret"),
        ("opt -internalize-public-api-file=HERE/secret", "/secret"),
        ("sed p %S/link", "/link"),
        ("sed p %S/door/../../secret", "/secret"),
        ("echo | grep -ifHERE/secret", "/secret"),
        ("grep -r s HERE", ""),
        ("grep -R s %S/../Inputs %S", ""),
        (
            &format!(r#"{ASSEMBLE} ".include \22HERE/secret\22""#),
            "/secret",
        ),
        (
            &format!(r#"{ASSEMBLE} "\2EiNcbin \22HERE/repo/link\22""#),
            "/link",
        ),
        (
            &format!(r#"{ASSEMBLE} ".include \22HERE/repo/tests/nested.s\22""#),
            "/secret",
        ),
    ] {
        assert_refused(&bench, "repo/tests/a.ll", line, named);
    }
}

#[test]
fn outside_a_repository_a_test_reads_its_own_directory() {
    let bench = with_secrets(Bench::real(Config::default()));
    let inside = bench.test("elsewhere/a.ll", "; RUN: cat %S/deep/unused\n");
    assert_eq!(inside.verdict, Verdict::Pass);
    assert_refused(&bench, "elsewhere/a.ll", "cat %S/../secret", "/secret");
}

#[test]
fn all_of_the_repository_can_be_read() {
    let bench = with_secrets(Bench::real(Config::default()));
    for line in [
        "cat %S/../Inputs/*.s | grep open",
        "grep -r open %S/../Inputs",
        "echo a/b | tr / _ | sed 's/../x/' | grep xb",
        "llc -mtriple=amdgcn -filetype=obj < %s | grep open\nmodule asm \".include \\22HERE/repo/Inputs/open.s\\22\"",
    ] {
        let outcome = bench.test(
            "repo/tests/a.ll",
            &located(&bench, &format!("; RUN: {line}\n")),
        );
        assert_eq!(outcome.verdict, Verdict::Pass, "{line}: {:?}", outcome.runs);
    }
}

#[test]
fn the_sandbox_keeps_back_a_file_whose_name_a_macro_builds() {
    let direct = with_secrets(Bench::real(Config::default()));
    let mut wrapped = with_secrets(Bench::real(Config::default()));
    let script = format!("exec '{}/llc' \"$@\"", llvm_bin().display());
    write_script(&wrapped.path("bin/llc"), &script);
    let toolchain = Toolchain::in_directory(&wrapped.path("bin"), &Cache::in_memory()).unwrap();
    wrapped.runner = wrapped.runner.with_toolchain(toolchain);
    for bench in [direct, wrapped] {
        for file in ["secret", "repo/link", "repo/.git/config"] {
            let text = format!(r#"{ASSEMBLE} ".irp x,incbin\0A.\5Cx \22HERE/{file}\22\0A.endr""#);
            assert_refused(&bench, "repo/tests/a.ll", &text, file);
        }
    }
}

#[test]
fn a_job_that_may_be_cached_can_open_no_file_of_the_repository() {
    let bench = with_secrets(Bench::real(Config::default()));
    let text = located(
        &bench,
        "module asm \".include \\22HERE/repo/Inputs/open.s\\22\"",
    );
    let mut job = Job::new("llc", ["-mtriple=amdgcn", "-filetype=obj"], text);
    job.origin.test = bench.path("repo/tests/a.ll").to_str().map(Into::into);
    for reads_unknown_files in [false, true] {
        job.reads_unknown_files = reads_unknown_files;
        let output = bench.runner.run(&job, &foreground()).unwrap();
        assert_eq!(output.status.is_success(), reads_unknown_files);
    }
}

#[test]
fn the_assembler_finds_a_relative_name_where_lit_would() {
    let bench = with_secrets(Bench::real(Config::default()));
    let assemble = "llvm-mc -triple=amdgcn -mcpu=gfx900 %s";
    for line in [
        format!("{assemble} -I %S/../Inputs"),
        format!("cd %S/../Inputs && {assemble}"),
        format!("mkdir %t && echo open: > %t/open.s && {assemble} -I=%t"),
    ] {
        let text = format!("; RUN: {line} | grep open:\n.include \"open.s\"\n");
        let outcome = bench.test("repo/tests/a.s", &text);
        assert_eq!(outcome.verdict, Verdict::Pass, "{line}: {:?}", outcome.runs);
    }
    let text = format!("{assemble} -I HERE\n.include \"secret\"");
    assert_refused(&bench, "repo/tests/a.s", &text, "/secret");
}
