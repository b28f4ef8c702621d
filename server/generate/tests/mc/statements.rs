//! The checks of each statement.

use expect_test::expect;
use wavecheck_generate::{Options, Reason};

use crate::fixture::*;

/// Each wave size gets one RUN line for encodings and one for errors.
fn waves(statements: &str) -> String {
    let lines = [64, 32].map(|size| {
        let mc = format!("// RUN: not {MC} -mcpu=gfx1100 -mattr=+wavefrontsize{size}");
        format!(
            "{mc} -show-encoding %s | FileCheck --check-prefixes=GFX11,W{size} %s\n\
             {mc} -filetype=null %s 2>&1 | FileCheck --check-prefix=W{size}-ERR --implicit-check-not=error: %s\n"
        )
    });
    format!("{}\n{statements}", lines.concat())
}

const COMPARISONS: &str =
    "v_cmp_eq_u32 vcc, v1, v2\n\n// A remark.\n  v_cmp_eq_u32 vcc_lo, v1, v2\n\ns_branch target\n";

fn plain(statements: &str) -> String {
    format!("// RUN: {MC} -mcpu=gfx900 -show-encoding %s | FileCheck %s\n\n{statements}")
}

#[test]
fn encodings_and_errors_go_under_the_prefix_that_most_runs_share() {
    let new = updated(&waves(COMPARISONS), &options(22, &[]));
    expect![[r#"
        v_cmp_eq_u32 vcc, v1, v2
        // W32-ERR: :[[@LINE-1]]:1: error: operands are not valid for this GPU or mode
        // W64: v_cmp_eq_u32_e32 vcc, v1, v2            ; encoding: [0x01,0x05,0x94,0x7c]

        // A remark.
          v_cmp_eq_u32 vcc_lo, v1, v2
        // W32: v_cmp_eq_u32_e32 vcc_lo, v1, v2         ; encoding: [0x01,0x05,0x94,0x7c]
        // W64-ERR: :[[@LINE-2]]:3: error: operands are not valid for this GPU or mode

        s_branch target
        // GFX11: s_branch target                         ; encoding: [A,A,0xa0,0xbf]
        // GFX11: ;   fixup A - offset: 0, value: target, kind: fixup_si_sopp_br
    "#]]
    .assert_eq(body(&new));
    // The script runs the branch's two lines together.
    let scripts = new.replace("\n// GFX11: ;   fixup", ";   fixup");
    assert_eq!(
        update(&waves(COMPARISONS), &forced(options(22, &[]))).0,
        scripts
    );
}

#[test]
fn llvm_21_orders_the_checks_as_the_run_lines_are() {
    let new = updated(&waves(COMPARISONS), &options(21, &[]));
    let prefixes: Vec<&str> = body(&new)
        .lines()
        .filter_map(|line| Some(line.strip_prefix("// ")?.split_once(':')?.0))
        .collect();
    assert_eq!(
        prefixes,
        ["W64", "W32-ERR", "W64-ERR", "W32", "GFX11", "GFX11"]
    );
}

#[test]
fn the_number_of_runs_does_not_grow_with_the_statements() {
    let many: String = (0..500).map(|number| format!("s_nop {number}\n")).collect();
    assert_eq!(
        plan(&waves(&many), &options(22, &[]))
            .unwrap()
            .requests()
            .len(),
        8
    );
}

#[test]
fn the_disassembler_reads_each_line_by_itself() {
    let run = format!("# RUN: {MC} -mcpu=gfx900 -disassemble -show-encoding < %s");
    let test = format!(
        "{run} | FileCheck %s\n{run} -filetype=null 2>&1 | FileCheck --check-prefix=ERR %s\n\n\
         0x01,0x03,0x00,0x7e\n\n[0x57,0x7e,0x80,0xbf]\n\n0xff,0xff,0xff,0xff\n# COM: Not an instruction.\n"
    );
    expect![[r#"
        0x01,0x03,0x00,0x7e
        # CHECK: v_mov_b32_e32 v0, v1                    ; encoding: [0x01,0x03,0x00,0x7e]

        [0x57,0x7e,0x80,0xbf]
        # CHECK: s_nop 0x7e57                            ; encoding: [0x57,0x7e,0x80,0xbf]

        0xff,0xff,0xff,0xff
        # ERR: :[[@LINE-1]]:1: warning: invalid instruction encoding
        # COM: Not an instruction.
    "#]]
    .assert_eq(body(&updated(&test, &options(22, &[]))));
    assert!(!update(&test, &forced(options(22, &[]))).0.contains("COM:"));
}

#[test]
fn a_round_trip_shares_one_run() {
    let mc = format!("{MC} -mcpu=gfx900 -show-encoding");
    let test = format!(
        "// RUN: {mc} %s | sed -n 's/.*encoding://p' | {mc} -disassemble | FileCheck %s\n\nv_mov_b32 v0, 0x1\ns_endpgm\n"
    );
    assert_eq!(plan(&test, &options(22, &[])).unwrap().requests().len(), 2);
    expect![[r#"
        v_mov_b32 v0, 0x1
        // CHECK: v_mov_b32_e32 v0, 1                     ; encoding: [0x81,0x02,0x00,0x7e]
        s_endpgm
        // CHECK: s_endpgm                                ; encoding: [0x00,0x00,0x81,0xbf]
    "#]]
    .assert_eq(body(&updated(&test, &options(22, &[]))));
}

#[test]
fn checks_that_hold_only_for_a_statement_on_its_own_are_not_written() {
    let test = plain("s_nop 1\n.set size, 2\ns_mov_b32 s0, size\n");
    let (new, left) = update(&test, &options(22, &[]));
    assert!(matches!(left[..], [Reason::WouldFail { .. }]), "{left:?}");
    assert!(
        passes(&new) && new.contains("CHECK: s_nop 1") && new.ends_with("s_mov_b32 s0, size\n"),
        "{new}"
    );
    assert!(!passes(&update(&test, &forced(options(22, &[]))).0));
}

#[test]
fn a_statement_that_needs_no_check_gets_no_blank_line() {
    let test = waves(COMPARISONS)
        .lines()
        .filter(|line| !line.contains("2>&1") && !line.contains("size32"))
        .collect::<Vec<_>>()
        .join("\n")
        + "\n";
    let new = updated(&test, &options(22, &[]));
    assert!(new.contains("vcc_lo, v1, v2\n\ns_branch"), "{new}");
    assert!(
        update(&new, &forced(options(22, &[])))
            .0
            .contains("vcc_lo, v1, v2\n\n\ns_branch")
    );
}

#[test]
fn an_error_check_gives_way_to_an_encoding_but_not_to_nothing() {
    let old = updated(&waves(COMPARISONS), &options(22, &[]));
    let mended = updated(
        &(old.clone() + "\ns_nop 0\n// W32-ERR: :[[@LINE-1]]:1: error: invalid instruction\n"),
        &options(22, &[]),
    );
    assert!(mended.ends_with("s_nop 0\n// GFX11: s_nop 0                                 ; encoding: [0x00,0x00,0x80,0xbf]\n"), "{mended}");

    let errors_only = format!(
        "// RUN: not {MC} -mcpu=gfx900 -filetype=null %s 2>&1 | FileCheck %s\n\nv_none\n\nv_nought\n"
    );
    let now_valid = updated(&errors_only, &options(22, &[])).replace("v_none", "v_nop");
    let (new, left) = update(&now_valid, &options(22, &[]));
    assert!(
        matches!(left[..], [Reason::ChecksWouldBeLost { .. }]),
        "{left:?}"
    );
    assert_eq!(new, now_valid);
}

#[test]
fn hand_written_checks_stay() {
    let old = updated(&plain("s_nop 1\n\ns_nop 2\n"), &options(22, &[]));
    let edited = old
        .replace("]\n\n", "]\n// CHECK-NOT: warning\n\n")
        .replace("s_nop 1\n", "s_nop 3\n");
    let new = updated(&edited, &options(22, &[]));
    assert!(
        new.contains("[0x03,0x00,0x80,0xbf]\n// CHECK-NOT: warning\n"),
        "{new}"
    );
}

#[test]
fn only_the_chosen_statement_changes_although_the_others_fail() {
    let old = updated(&plain("s_nop 1\n\ns_nop 2\n\ns_nop 3\n"), &options(22, &[]));
    // The stale check of the first statement matches the output of the last.
    let edited = old
        .replace("s_nop 1\n", "s_nop 4\n")
        .replace("s_nop 2\n", "s_nop 5\n")
        .replace("s_nop 3\n", "s_nop 1\n");
    let only = Options {
        only: Some(["s_nop 5".into()].into()),
        ..options(22, &[])
    };
    let expected = edited
        .replace("CHECK: s_nop 2", "CHECK: s_nop 5")
        .replace("0x02", "0x05");
    assert_eq!(update(&edited, &only), (expected, vec![]));
}

#[test]
fn converting_replaces_the_checks_above_the_statements() {
    let test = waves(
        "// W32-ERR: :[[@LINE+2]]:{{.*}} error:\n// W64: v_cmp_eq_u32\nv_cmp_eq_u32 vcc, v1, v2\n\n\
        // W64-ERR: :[[@LINE+2]]:{{.*}} error:\n// W32: v_cmp_eq_u32\nv_cmp_eq_u32 vcc_lo, v1, v2\n\ns_nop 0 // GFX11: s_nop\n",
    );
    assert!(passes(&test));
    let bare = waves("v_cmp_eq_u32 vcc, v1, v2\n\nv_cmp_eq_u32 vcc_lo, v1, v2\n\ns_nop 0\n");
    assert_eq!(
        updated(
            &test,
            &Options {
                convert: true,
                ..options(22, &[])
            }
        ),
        updated(&bare, &options(22, &[]))
    );
}

#[test]
fn line_endings_stay() {
    let new = updated(&waves(COMPARISONS).replace('\n', "\r\n"), &options(22, &[]));
    assert_eq!(
        new,
        updated(&waves(COMPARISONS), &options(22, &[])).replace('\n', "\r\n")
    );
    assert_eq!(
        updated(waves(COMPARISONS).trim_end(), &options(22, &[])),
        new.replace('\r', "")
    );
}

#[test]
fn a_statement_that_fails_where_no_error_is_expected_stops_the_update() {
    let (new, left) = update(&plain("s_nop 0\nv_none\n"), &options(22, &[]));
    assert!(
        matches!(&left[..], [Reason::CommandFailed { cause, .. }] if cause.contains("invalid instruction")),
        "{left:?}"
    );
    assert_eq!(new, plain("s_nop 0\nv_none\n"));
}
