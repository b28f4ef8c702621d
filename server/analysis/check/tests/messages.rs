//! What real compilers say, as diagnostics.

use std::path::{Path, PathBuf};

use wavecheck_check::{Compiler, Diagnostic, Severity, Test, diagnose};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_testfile::{Language, TestFile};

const NOTHING: &str = "define void @nothing() {\n  ret void\n}\n";

fn bin(variable: &str) -> PathBuf {
    let bin = std::env::var_os(variable);
    bin.unwrap_or_else(|| panic!("{variable} names LLVM's tools; scripts/test sets it"))
        .into()
}

fn main_branch() -> PathBuf {
    bin("WAVECHECK_TEST_LLVM_MAIN_BIN")
}

/// Each diagnostic, with the text that it underlines.
fn diagnostics(bin: &Path, run: &str, code: &str) -> Vec<(Diagnostic, String)> {
    let (name, marker) = if code.starts_with("---") {
        ("/a.mir", '#')
    } else {
        ("/a.ll", ';')
    };
    let text = format!("{marker} RUN: {run}\n{code}");
    let file = TestFile::parse(text.clone().into(), Language::of_path(Path::new(name)));
    let test = Test::new(Path::new(name), file, Compiler::in_directory(bin).unwrap());
    let checked = test.check(&Ticket::new(Priority::Foreground)).unwrap();
    let with_text = |it: Diagnostic| (it.clone(), text[it.range].to_owned());
    diagnose(&test, &checked, None)
        .into_iter()
        .map(with_text)
        .collect()
}

#[track_caller]
fn only(bin: &Path, run: &str, code: &str) -> (Diagnostic, String) {
    let mut all = diagnostics(bin, run, code);
    assert_eq!(all.len(), 1, "{run}: {all:?}");
    all.remove(0)
}

#[test]
fn warnings_stand_at_their_flag_or_function_unless_the_test_expects_them() {
    let large = "define void @large() \"warn-stack-size\"=\"4\" {\n  %a = alloca [40 x i32], addrspace(5)\n  store volatile i32 1, ptr addrspace(5) %a\n  ret void\n}\n";
    for (flags, code, place, words) in [
        (
            "-mtriple=amdgcn -mcpu=gfx900",
            NOTHING,
            "-mtriple=amdgcn",
            "deprecated",
        ),
        (
            "-mtriple=amdgpu9.00 -mattr=+nonsense",
            NOTHING,
            "-mattr=+nonsense",
            "not a recognized feature",
        ),
        ("-mtriple=amdgpu9.00", large, "large", "exceeds limit"),
    ] {
        let (warning, text) = only(&main_branch(), &format!("llc {flags} < %s"), code);
        assert_eq!(
            (warning.code, warning.severity, &*text),
            ("compiler-warning", Severity::Warning, place)
        );
        assert!(warning.message.contains(words), "{}", warning.message);
        for redirect in ["2>&1", "2> %t"] {
            assert_eq!(
                diagnostics(
                    &main_branch(),
                    &format!("llc {flags} < %s {redirect}"),
                    code
                ),
                []
            );
        }
    }
}

#[test]
fn only_a_triple_that_may_come_later_needs_a_newer_llvm() {
    let code = format!("; CHECK: some other error\n{NOTHING}");
    for (run, expected) in [
        ("llc -mtriple=amdgpu99.00 < %s", "needs-newer-llvm"),
        (
            "opt -S -mtriple=amdgpu99.00-amd-amdhsa < %s",
            "needs-newer-llvm",
        ),
        (
            "not llc -mtriple=amdgpu99.00 < %s 2>&1 | FileCheck %s",
            "needs-newer-llvm",
        ),
        ("llc -mtriple=amdgpu9.99 < %s", "invalid-flag"),
        ("llc -mtriple=amdgpux < %s", "invalid-flag"),
        (
            "llc -mtriple=amdgpu9.00 -stop-after=amdgpu-no-such-thing < %s",
            "invalid-flag",
        ),
    ] {
        for bin in [bin("WAVECHECK_TEST_LLVM_BIN"), main_branch()] {
            let (error, text) = only(&bin, run, &code);
            assert_eq!(error.code, expected, "{run}: {}", error.message);
            assert!(text.starts_with('-') && text.contains("=amdgpu"), "{text}");
        }
    }
}

#[test]
fn the_nearest_pass_or_flag_is_offered_only_when_it_is_close() {
    for (run, expected) in [
        ("llc -stop-after=si-fold-operand", Some("si-fold-operands")),
        (
            "llc -global-isel -stop-after=amdgpu-regbanklegalize",
            Some("amdgpu-reg-bank-legalize"),
        ),
        ("opt -S -passes=function(instcombin)", Some("instcombine")),
        ("llc -global-isle", Some("global-isel")),
        ("llc -stop-after=amdgpu-make-it-fast", None),
        ("llc -zzzqq-foo-bar", None),
    ] {
        let run = run.replace("function(instcombin)", "'function(instcombin)'");
        let (error, _) = only(
            &main_branch(),
            &format!("{run} -mtriple=amdgpu9.00 < %s"),
            NOTHING,
        );
        let offered = error
            .fixes
            .first()
            .map(|fix| String::from_utf8_lossy(&fix.edits[0].text).into_owned());
        assert_eq!(offered.as_deref(), expected, "{}", error.message);
        assert_eq!(error.message.contains("did you mean"), expected.is_some());
    }
}

#[test]
fn a_verifier_error_keeps_the_operand_what_was_expected_and_the_count() {
    let wrong = |number| format!("    %{number}:sreg_32 = V_MOV_B32_e32 0, implicit $exec\n");
    let code = format!(
        "---\nname: f\nbody: |\n  bb.0:\n{}{}...\n",
        wrong(0),
        wrong(1)
    );
    let (error, text) = only(
        &main_branch(),
        "llc -mtriple=amdgpu9.00 -run-pass=none -o - %s",
        &code,
    );
    assert_eq!(text, wrong(0).trim());
    let details: Vec<&str> = error.message.lines().skip(1).collect();
    let expected = [
        "basic block: %bb.0",
        "operand 0: %0:sreg_32",
        "Expected a VGPR_32 register, but got a SReg_32 register",
    ];
    assert!(
        expected.iter().all(|line| details.contains(line)),
        "{details:?}"
    );
    assert!(
        details.last().unwrap().starts_with("this is the first of "),
        "{details:?}"
    );
}

#[test]
fn a_command_under_not_is_told_what_was_expected_of_it() {
    let too_large = "@lds = addrspace(3) global [100000 x i32] poison\ndefine amdgpu_kernel void @f() {\n  store volatile i32 1, ptr addrspace(3) @lds\n  ret void\n}\n";
    for (not, code, start) in [
        (
            "not",
            NOTHING,
            "`llc` succeeds, although `not` expects it to fail",
        ),
        (
            "not --crash",
            too_large,
            "`llc` failed without the crash that `not --crash` expects: ",
        ),
    ] {
        let run = format!("{not} llc -mtriple=amdgpu9.00 < %s");
        let (error, _) = only(&main_branch(), &run, code);
        assert!(error.message.starts_with(start), "{}", error.message);
    }
}
