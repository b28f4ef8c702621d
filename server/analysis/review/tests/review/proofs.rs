//! The lints that compile without the thing that they report.

use std::time::Duration;

use wavecheck_review::Effort;

use crate::*;

const ATTRIBUTE: &str = "unneeded-attribute";

fn kernel(head: &str, group: &str) -> String {
    format!(
        "{}define amdgpu_kernel void @k() {head} {{\n  ret void\n}}\n{group}",
        run("-mcpu=gfx900", "A")
    )
}

#[test]
fn only_attributes_that_change_nothing_are_reported() {
    let text = kernel(
        "#0",
        "attributes #0 = { nosync \"target-cpu\"=\"gfx1100\" memory(none) \"unread\"=\"1\" }\n",
    );
    assert_eq!(
        marked(ATTRIBUTE, &text),
        ["nosync", "memory(none)", "\"unread\"=\"1\""]
    );
    assert_eq!(
        fixed(ATTRIBUTE, &text),
        kernel("#0", "attributes #0 = { \"target-cpu\"=\"gfx1100\" }\n")
    );
}

#[test]
fn of_two_attributes_that_stand_in_for_each_other_one_stays() {
    let needed = "\"target-cpu\"=\"gfx1100\"";
    let text = kernel(
        &format!("{needed} #0"),
        &format!("attributes #0 = {{ {needed} }}\n"),
    );
    assert_eq!(
        fixed(ATTRIBUTE, &text),
        kernel("#0", &format!("attributes #0 = {{ {needed} }}\n"))
    );
}

#[test]
fn an_emptied_group_goes_with_its_uses() {
    assert_eq!(
        fixed(
            ATTRIBUTE,
            &kernel("nofree #0 align 256", "attributes #0 = { nosync }\n")
        ),
        kernel("align 256", "")
    );
}

#[test]
fn a_flag_is_needed_if_it_changes_output_verifies_or_tells_lines_apart() {
    let idle = run(
        "-mcpu=gfx900 -amdgpu-enable-vopd=0 -verify-machineinstrs -mattr=+wavefrontsize64 -show-mc-encoding",
        "A",
    ) + ADD;
    assert_eq!(
        marked("unneeded-flag", &idle),
        ["-amdgpu-enable-vopd=0", "+wavefrontsize64"]
    );
    assert_eq!(
        fixed("unneeded-flag", &idle),
        run("-mcpu=gfx900 -verify-machineinstrs -show-mc-encoding", "A") + ADD
    );
    let siblings = run("-mcpu=gfx900 -amdgpu-enable-vopd=0", "A") + &run("-mcpu=gfx900", "A") + ADD;
    assert!(marked("unneeded-flag", &siblings).is_empty());
}

#[test]
fn proofs_outlive_edits_to_comments_and_are_skipped_when_too_slow() {
    let first = test_in(&compiler(), &kernel("nosync", ""));
    let count = |test: &Test, effort| {
        Linter::default()
            .findings(test, None, None, &only(ATTRIBUTE), effort, &ticket())
            .unwrap()
            .len()
    };
    assert_eq!(
        [
            Effort::Remembered,
            Effort::Within(Duration::ZERO),
            Effort::Unlimited
        ]
        .map(|effort| count(&first, effort)),
        [0, 0, 1]
    );
    assert_eq!(
        count(
            &first.edited(format!("; A comment.\n{}", text(&first))),
            Effort::Remembered
        ),
        1
    );
    assert_eq!(
        count(
            &first.edited(text(&first).replace("@k", "@other")),
            Effort::Remembered
        ),
        0
    );
}

#[test]
fn what_a_pass_may_be_meant_to_remove_is_not_reported() {
    let text = "; RUN: opt -passes=globaldce -S < %s\ndeclare void @unused() nofree\ndefine internal void @f() nosync {\n  ret void\n}\n";
    assert_eq!(marked(ATTRIBUTE, text), ["nofree"]);
}

#[test]
fn a_proof_is_made_again_when_a_file_that_is_compiled_changes() {
    let directory = tempfile::tempdir().unwrap();
    let (path, input) = (
        directory.path().join("a.ll"),
        directory.path().join("input.txt"),
    );
    let line =
        "; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -amdgpu-enable-delay-alu=0 < %S/input.txt\n";
    std::fs::write(&path, line).unwrap();
    let compiler = compiler();
    let count = |code: &str| {
        std::fs::write(&input, code).unwrap();
        let file = TestFile::parse(std::fs::read(&path).unwrap().into(), Language::Ir);
        findings("unneeded-flag", &Test::new(&path, file, compiler.clone())).len()
    };
    let dependent = "define float @f(float %a) {\n  %b = fmul float %a, %a\n  %c = fmul float %b, %b\n  ret float %c\n}\n";
    assert_eq!([count(NOTHING), count(dependent)], [1, 0]);
}

#[test]
fn a_proof_in_which_the_compiler_was_killed_is_not_kept() {
    use std::os::unix::fs::PermissionsExt;
    let directory = tempfile::tempdir().unwrap();
    let (llc, switch) = (
        directory.path().join("llc"),
        directory.path().join("is-killed"),
    );
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *vopd*|*version*) ;; *) [ -e {} ] && kill -9 $$ ;; esac\nexec {}/llc \"$@\"\n",
        switch.display(),
        std::env::var("WAVECHECK_TEST_LLVM_BIN").unwrap()
    );
    std::fs::write(&llc, script).unwrap();
    std::fs::set_permissions(&llc, PermissionsExt::from_mode(0o755)).unwrap();
    let test = test_in(
        &compiler_in(directory.path().into()),
        &(run("-mcpu=gfx900 -amdgpu-enable-vopd=0", "A") + ADD),
    );
    std::fs::write(&switch, "").unwrap();
    assert!(findings("unneeded-flag", &test).is_empty());
    std::fs::remove_file(&switch).unwrap();
    assert_eq!(findings("unneeded-flag", &test).len(), 1);
}
