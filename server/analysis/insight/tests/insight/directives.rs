//! Hovers on directives, variables, machine instructions, prefixes and RUN lines.

use expect_test::{Expect, expect};
use wavecheck_insight::{prefix_hover, run_at, run_hover};

use crate::{Fixture, ONE_RUN, TWO_RUNS, check_hover};

const CODE: &str = "\
define float @f(float %a, float %b, float %c) {
  %product = fmul float %b, %c
  %sum = fadd float %product, %a
  ret float %sum
}
";

fn check(checks: &str, expect: Expect) {
    check_hover(
        TWO_RUNS,
        &format!("; GCN: .text\n; GFX9: f:\n; GFX11: f:\n{checks}\n{CODE}"),
        expect,
    );
}

#[test]
fn a_directive_shows_what_it_matched_for_each_run_line() {
    check(
        "; GCN: v_mul_f32_e32 v1,$0 v1",
        expect![[r#"
        **gfx900**

        ```asm
          ; %bb.0:
          s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
        > v_mul_f32_e32 v1, v1, v2
          v_add_f32_e32 v0, v1, v0
          s_setpc_b64 s[30:31]
        ```

        **gfx1100 (GlobalISel)**

        ```asm
          ; %bb.0:
          s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
        > v_mul_f32_e32 v1, v1, v2
          s_delay_alu instid0(VALU_DEP_1)
          v_add_f32_e32 v0, v1, v0
        ```
    "#]],
    );
}

#[test]
fn failing_and_negative_directives() {
    check(
        "; GFX9: v_mul_f32_e32 v1, v1, v2\n; GFX9-NEXT: v_sub_f32_e32 v0,$0 v1, v0",
        expect![[r#"
            **gfx900**: fails; the output has

            ```asm
              s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
              v_mul_f32_e32 v1, v1, v2
            > v_add_f32_e32 v0, v1, v0
              s_setpc_b64 s[30:31]
              .Lfunc_end0:
            ```
        "#]],
    );
    check(
        "; GCN-NOT: $0fma\n; GCN: s_setpc_b64",
        expect![[r#"
        **gfx900, gfx1100 (GlobalISel)**: holds, as nothing between its neighbours matches
    "#]],
    );
}

#[test]
fn a_malformed_check_is_named_as_the_cause() {
    check(
        "; GFX9: v_mul_f32_e32 v1,$0\n; GFX9-NEXT: {{(}}",
        expect![[r#"
        **gfx900**: not checked: `invalid regex: a '(' is not closed`
    "#]],
    );
}

#[test]
fn a_variable_shows_its_value() {
    check(
        "; GCN: v_mul_f32_e32 [[PRODUCT:v[0-9]+]]\n; GCN: v_add_f32_e32 v0, [[$0PRODUCT]]",
        expect![[r#"
            `PRODUCT`

            - **gfx900, gfx1100 (GlobalISel)**: `v1`
        "#]],
    );
    check(
        "; GCN: v_mul_f32_e32 v[[#N:]], v1, v[[#]]\n; GCN: s_setpc_b64 s[30:[[#$0N+30]]]",
        expect![[r#"
            `N`

            - **gfx900, gfx1100 (GlobalISel)**: `N+30` is `31`
        "#]],
    );
}

#[test]
fn a_mnemonic_shows_its_unit_and_encoding() {
    let hover = Fixture::new(ONE_RUN, &format!("; CHECK: $0v_add_f32\n{CODE}")).hover();
    expect!["`v_add_f32`: vector ALU instruction, VOP2, 4 bytes: `01 01 00 02`"]
        .assert_eq(hover.split("\n\n").next().unwrap());
}

#[test]
fn waits_are_put_in_words() {
    let words = |instruction: &str| {
        let hover = Fixture::new(ONE_RUN, &format!("; CHECK: {instruction}$0\n{CODE}")).hover();
        format!("{}\n", hover.lines().next().unwrap())
    };
    let instructions = [
        "s_waitcnt vmcnt(2) lgkmcnt(0)",
        "s_waitcnt_vscnt null, 0x0",
        "s_wait_loadcnt_dscnt 0x100",
        "s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)",
        "s_delay_alu instid0(TRANS32_DEP_1) | instid1(VALU_DEP_1)",
    ];
    expect![[r#"
        Waits for all but 2 of the vector memory loads (and, before GFX10, stores). Waits for all LDS, GDS, scalar memory and message operations.
        Waits for all vector memory stores.
        Waits for all but 1 of the vector memory loads. Waits for all LDS operations.
        The next instruction waits for the vector ALU instruction 2 back. The instruction 2 after that waits 1 cycle for a scalar ALU result.
        The next instruction waits for the last transcendental instruction before it. It also waits for the last vector ALU instruction before it.
    "#]].assert_eq(&instructions.map(words).concat());
}

#[test]
fn a_prefix_lists_its_run_lines() {
    let hover = |checks: &str| {
        let fixture = Fixture::new(TWO_RUNS, checks);
        prefix_hover(fixture.test.file(), fixture.cursor)
            .unwrap()
            .markdown
    };
    expect![[r#"
        `GCN` is enabled by 2 of 2 RUN lines:

        - line 1: gfx900
        - line 2: gfx1100 (GlobalISel)
    "#]]
    .assert_eq(&hover("; $0GCN-NEXT: x\n"));
    expect![[r#"
        No RUN line enables `GFX10`, so FileCheck ignores its directives.
    "#]]
    .assert_eq(&hover("; $0GFX10: x\n"));
}

#[test]
fn a_run_line_is_ready_to_paste() {
    let run = "; DEFINE: %{cpu} = gfx900\n; RUN: $0llc -mtriple=amdgcn -mcpu=%{cpu} < %s \\\n; RUN:   | not FileCheck %s\n";
    let fixture = Fixture::new(run, &format!("; CHECK: absent\n{CODE}"));
    let run = run_at(fixture.test.file(), fixture.cursor).unwrap();
    let hover = run_hover(&fixture.results, run).unwrap().markdown;
    let bin = fixture
        .test
        .runner()
        .toolchain()
        .directory()
        .unwrap()
        .display();
    let command = format!(
        "{bin}/llc -mtriple=amdgcn -mcpu=gfx900 < '/my tests/a.ll' | {bin}/not {bin}/FileCheck '/my tests/a.ll'"
    );
    let words = hover.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.starts_with(&format!("```sh {command} ``` **Passes** with `LLVM ")),
        "{hover}"
    );
    assert!(
        words.ends_with("s An edit compiles the whole test, because all of the output is needed, and not just the functions."),
        "{hover}"
    );
}
