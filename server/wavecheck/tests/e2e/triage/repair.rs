//! `update --repair`. LLVM's own FileCheck judges each repair.

use std::process::Stdio;

use expect_test::{Expect, expect};

use super::RUN;
use crate::fixture::{Sandbox, llvm_bin};

/// Its code is `s_waitcnt`, `v_add_f32_e32 v0, v0, v1`, `s_delay_alu`, `v_mul_f32_e32 v0, v0, v1`, `s_setpc_b64`.
const CODE: &str = "@kept = global ptr @chain
define private float @chain(float %a, float %b) {
  %sum = fadd float %a, %b
  %product = fmul float %sum, %b
  ret float %product
}
";

fn passes_real_tools(sandbox: &Sandbox) -> bool {
    let (llc, filecheck) = (llvm_bin().join("llc"), llvm_bin().join("FileCheck"));
    let script = format!("{llc:?} -mtriple=amdgpu11.00 < a.ll | {filecheck:?} a.ll");
    let mut command = sandbox.command_of("sh".as_ref(), &["-c", &script]);
    command.stderr(Stdio::null()).status().unwrap().success()
}

#[track_caller]
fn check(checks: &str, expected: Expect) {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", format!("{RUN}{checks}{CODE}"));
    assert!(!passes_real_tools(&sandbox));
    (sandbox.run(&["update", "--repair", "."])).expect(0, "REPAIRED: ./a.ll\n@@");
    assert!(passes_real_tools(&sandbox));
    let text = sandbox.read("a.ll");
    expected.assert_eq(
        text.strip_prefix(RUN)
            .and_then(|it| it.strip_suffix(CODE))
            .unwrap(),
    );
}

/// `line` is counted among the checks.
#[track_caller]
fn check_stuck(run: &str, checks: &str, line: usize) {
    let (sandbox, text) = (Sandbox::new(), format!("{run}{checks}{CODE}"));
    sandbox.write("a.ll", &text);
    (sandbox.run(&["update", "--repair", "a.ll"]))
        .expect(1, "[not-repaired]: the repair is stuck here")
        .expect(1, &format!("a.ll:{}:3", line + run.lines().count()));
    assert_eq!(sandbox.read("a.ll"), text);
}

#[test]
fn literal_text_is_patched_around_regexes_and_variables() {
    check(
        "; CHECK-LABEL: {{^}}chain:
; CHECK:   v_add_f32_e64 v[[SUM:[0-9]+]],   v{{[0-9]+}}, v7
; CHECK-DAG: v_mul_f32_e32 v[[#N:]], v[[SUM]], v[[#M:]] clamp
; CHECK: s_setpc_b64
; CHECK: NumVgprs: 24
",
        expect![[r#"
            ; CHECK-LABEL: {{^}}.Lchain:
            ; CHECK:   v_add_f32_e32 v[[SUM:[0-9]+]],   v{{[0-9]+}}, v1
            ; CHECK-DAG: v_mul_f32_e32 v[[#N:]], v[[SUM]], v[[#M:]]{{$}}
            ; CHECK: s_setpc_b64
            ; CHECK: NumVgprs: 2{{$}}
        "#]],
    );
}

#[test]
fn a_chain_gains_a_line_or_changes_its_order() {
    check(
        "; CHECK: v_add_f32\n; CHECK-NEXT:   v_mul_f32_e32 v0, v{{[0-9]}}, v5\n",
        expect![[r#"
            ; CHECK: v_add_f32
            ; CHECK-NEXT:   s_delay_alu instid0(VALU_DEP_1)
            ; CHECK-NEXT:   v_mul_f32_e32 v0, v{{[0-9]}}, v1
        "#]],
    );
    check(
        "; CHECK: s_waitcnt\n; CHECK-NEXT: v_mul_f32\n; CHECK-NEXT: s_delay_alu\n; CHECK-NEXT: v_add_f32\n; CHECK-NEXT: s_setpc\n",
        expect![[r#"
            ; CHECK: s_waitcnt
            ; CHECK-NEXT: v_add_f32
            ; CHECK-NEXT: s_delay_alu
            ; CHECK-NEXT: v_mul_f32
            ; CHECK-NEXT: s_setpc
        "#]],
    );
}

#[test]
fn a_wildcard_never_takes_the_place_of_text() {
    check(
        "; CHECK: v_add_f32_e32 {{.*}}, s0, v1\n",
        expect![[r#"
        ; CHECK: v_add_f32_e32 {{.*}}, v0, v1
    "#]],
    );
    check_stuck(RUN, "; CHECK: v_add_f32_e32 {{.*}}, v0, v0, v1\n", 1);
}

#[test]
fn what_would_change_the_claim_is_left_with_all_else() {
    let mendable = "; CHECK: v_add_f32_e32 v0, v0, v7\n";
    // Another operation, a directive too many, and another order.
    check_stuck(
        RUN,
        &format!("{mendable}; CHECK: v_max_f32_e32 v0, v0, v1\n"),
        2,
    );
    check_stuck(
        RUN,
        "; CHECK: s_delay_alu\n; CHECK-NEXT: s_nop 0\n; CHECK-NEXT: v_mul_f32\n",
        2,
    );
    check_stuck(RUN, "; CHECK: v_mul_f32\n; CHECK: v_add_f32\n", 2);
    // A variable that no longer holds, and another function's label.
    check_stuck(
        RUN,
        "; CHECK: v_add_f32_e32 v0, v0, [[B:v[0-9]]]\n; CHECK: v_mul_f32_e32 [[B]], [[B]], [[B]]\n",
        2,
    );
    check_stuck(RUN, "; CHECK-LABEL: {{^}}chain_2:\n", 1);
    // An exclusion that fails, and those that a new line would get around.
    check_stuck(
        RUN,
        &format!("{mendable}; CHECK-NOT: v_mul_f32_e32 v0\n"),
        2,
    );
    check_stuck(
        RUN,
        "; CHECK: v_add_f32\n; CHECK-NOT: s_delay_alu\n; CHECK-NEXT: v_mul_f32\n",
        3,
    );
    let implicit = RUN.replace("FileCheck", "FileCheck --implicit-check-not=s_delay_alu");
    check_stuck(
        &implicit,
        "; CHECK: v_add_f32\n; CHECK-NEXT: v_mul_f32\n",
        2,
    );
}

#[test]
fn no_check_gets_a_path_of_this_machine_or_a_word_of_lit() {
    for gap in ["%s", "'R'UN:true"] {
        let runs = format!("; RUN: printf 'one\\n%%s\\ntwo\\n' {gap} | FileCheck %s\n");
        check_stuck(&runs, "; CHECK: one\n; CHECK-NEXT: two\n", 2);
    }
}

#[test]
fn run_lines_that_share_a_prefix_all_keep_passing() {
    let runs = "\
; RUN: llc -mtriple=amdgpu9.00 < %s | FileCheck --check-prefixes=CHECK,GFX9 %s
; RUN: llc -mtriple=amdgpu11.00 < %s | FileCheck --check-prefixes=CHECK,GFX11 %s
; GFX9: s_waitcnt
; GFX11: s_waitcnt
";
    let sandbox = Sandbox::new();
    let text = format!("{runs}; CHECK: v_add_f32\n; CHECK-NEXT: v_mul_f32\n{CODE}");
    sandbox.write("a.ll", text.replace('\n', "\r\n").trim_end());
    (sandbox.run(&["update", "--repair", "a.ll"])).expect(0, "1 repaired");
    let added = "; GFX11-NEXT: s_delay_alu instid0(VALU_DEP_1)\n; CHECK-NEXT";
    let expected = text.replace("; CHECK-NEXT", added).replace('\n', "\r\n");
    assert_eq!(sandbox.read("a.ll"), expected.trim_end());
    check_stuck(runs, "; CHECK: codeLenInByte = 16\n", 1);
}

#[test]
fn a_repair_is_shown_and_is_written_only_when_asked() {
    let sandbox = Sandbox::new();
    let text = format!("{RUN}; CHECK: v_add_f32_e32 v{{{{[0-9]+}}}}, v0, v7\n{CODE}");
    sandbox.write("t/a.ll", &text);
    let invalid = text.replace("fmul", "fmull");
    sandbox.write("t/invalid.ll", &invalid);
    let shown = "\n+; CHECK: v_add_f32_e32 v{{[0-9]+}}, v0, v1\n";
    sandbox
        .run(&["update", "--failing", "t"])
        .expect(1, "a hand-written check fails");
    (sandbox.run(&["update", "--repair", "--check", "t/a.ll"])).expect(1, shown);
    (sandbox.run(&["update", "--repair", "--diff", "t/a.ll"])).expect(0, shown);
    (sandbox.run(&["update", "--repair", "--force", "t"])).expect(2, "cannot be used with");
    assert_eq!(sandbox.read("t/a.ll"), text);

    let object = (sandbox
        .run(&["update", "--repair", "t/a.ll", "--format=json"])
        .json())
    .remove(0);
    assert!(object["repaired"] == true && object["diff"].as_str().unwrap().contains(shown));
    (sandbox
        .run(&["update", "--repair", "t"])
        .expect(1, "syntax-error"))
    .expect(1, "1 not failing");
    assert_eq!(sandbox.read("t/invalid.ll"), invalid);
}
