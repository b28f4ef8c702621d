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
    let first = test_in(&workspace(), &kernel("nosync", ""));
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
