//! Hovers on functions, instructions and values.

use expect_test::expect;
use wavecheck_insight::{Insight, Probes};

use crate::{Fixture, ONE_RUN, TWO_RUNS, check_hover};

const BRANCH: &str = "\
define amdgpu_ps void @f(ptr addrspace(1) %out, i32 %lane, i32 inreg %flag) {
entry:
  %scaled = mul i32 %lane, %lane
  %skip = icmp eq i32 %flag, 0
  br i1 %skip, label %done, label %write
write:
  store i32 %scaled, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
";

fn at(code: &str, place: &str) -> String {
    code.replacen(place, &format!("$0{place}"), 1)
}

#[test]
fn a_function_has_its_resources_and_equal_outputs_are_merged() {
    let runs = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel -o - %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx90a -o %t.s %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx90a -filetype=obj < %s
; RUN: not llc -mtriple=amdgcn -mcpu=gfx1100 -O7 < %s
";
    let code =
        "define amdgpu_ps float @$0f(float %a) {\n  %r = fmul float %a, %a\n  ret float %r\n}\n";
    check_hover(
        runs,
        code,
        expect![[r#"
        | RUN line                    | SGPRs | VGPRs | AGPRs | scratch (B) | LDS (B) | occupancy | code size (B) |
        | --------------------------- | ----: | ----: | ----: | ----------: | ------: | --------: | ------------: |
        | gfx900, gfx900 (GlobalISel) |     4 |     1 |     – |           0 |       0 |        10 |             4 |
        | gfx90a                      |     4 |     1 |     0 |           0 |       0 |         8 |             4 |

        **gfx900, gfx900 (GlobalISel), gfx90a**

        ```asm
        ; %bb.0:
          v_mul_f32_e32 v0, v0, v0
          ; return to shader part epilog
        ```

        **gfx1100**: no output: `invalid optimization level.`
    "#]],
    );
}

#[test]
fn a_long_function_is_cut() {
    let stores = "  store volatile i32 %a, ptr addrspace(1) %p\n".repeat(100);
    let code =
        format!("define void @$0f(ptr addrspace(1) %p, i32 %a) {{\n{stores}  ret void\n}}\n");
    let hover = Fixture::new(ONE_RUN, &code).hover();
    assert!(
        hover.lines().count() < 80
            && hover.contains("more lines")
            && hover.contains("Show assembly"),
        "{hover}"
    );
}

#[test]
fn an_instruction_has_its_own_code() {
    check_hover(
        TWO_RUNS,
        &at(BRANCH, "mul"),
        expect![[r#"
        `%scaled`: `i32`, divergent

        **gfx900, gfx1100 (GlobalISel)**

        ```asm
        v_mul_lo_u32 v2, v2, v2
        ```
    "#]],
    );
    check_hover(
        TWO_RUNS,
        &at(BRANCH, "store"),
        expect![[r#"
        **gfx900**

        ```asm
        global_store_dword v[0:1], v2, off
        ```

        **gfx1100 (GlobalISel)**

        ```asm
        global_store_b32 v[0:1], v2, off
        ```
    "#]],
    );
}

#[test]
fn an_instruction_that_llvm_sinks_keeps_its_code() {
    let code = "\
define amdgpu_ps float @f(ptr addrspace(1) %out, float %x, i32 inreg %flag) {
entry:
  %square = $0fmul float %x, %x
  %skip = icmp eq i32 %flag, 0
  br i1 %skip, label %write, label %done
write:
  store float %x, ptr addrspace(1) %out
  br label %done
done:
  %r = phi float [ %square, %entry ], [ 2.0, %write ]
  ret float %r
}
";
    check_hover(
        ONE_RUN,
        code,
        expect![[r#"
        `%square`: `float`, divergent

        **gfx900**

        ```asm
        v_mul_f32_e32 v0, v2, v2
        ```
    "#]],
    );
}

#[test]
fn merged_returns_share_their_code() {
    let code = "\
define void @f(ptr addrspace(1) %out, i1 %early) {
  br i1 %early, label %leave, label %write
leave:
  $0ret void
write:
  store i32 1, ptr addrspace(1) %out
  ret void
}
";
    let hover = Fixture::new(ONE_RUN, code).hover();
    assert!(
        hover.starts_with("**gfx900**\n")
            && hover.contains("s_setpc_b64")
            && !hover.contains("store"),
        "{hover}"
    );
}

#[test]
fn values_have_a_type_and_a_uniformity() {
    let first_line = |code: &str| {
        Fixture::new(ONE_RUN, code)
            .hover()
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(first_line(&at(BRANCH, "%skip")), "`%skip`: `i1`, uniform");
    assert_eq!(first_line(&at(BRANCH, "%flag")), "`%flag`: `i32`, uniform");
    assert_eq!(
        first_line(&at(BRANCH, "%out\n")),
        "`%out`: `ptr addrspace(1)`, divergent"
    );

    let numbered = "\
define amdgpu_ps <2 x i1> @f(<2 x i32> %\"a b\", <2 x i32> inreg %s) {
  %5 = add <2 x i32> %s, %s
  %9 = icmp eq <2 x i32> %\"a b\", %5
  ret <2 x i1> %9
}
";
    assert_eq!(
        first_line(&at(numbered, "%5")),
        "`%5`: `<2 x i32>`, uniform"
    );
    assert_eq!(
        first_line(&at(numbered, "%9")),
        "`%9`: `<2 x i1>`, divergent"
    );
    assert_eq!(
        first_line(&at(numbered, "%\"a b")),
        "`%\"a b\"`: `<2 x i32>`, divergent"
    );
}

#[test]
fn a_kernels_first_instruction_does_not_get_the_argument_loads() {
    let code = "\
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %m = $0xor i32 %n, 5
  store i32 %m, ptr addrspace(1) %p
  ret void
}
";
    let hover = Fixture::new(ONE_RUN, code).hover();
    assert!(
        hover.contains("s_xor_b32") && !hover.contains("s_load"),
        "{hover}"
    );
}

#[test]
fn merged_instructions_say_so() {
    let code = "\
define void @f(ptr addrspace(1) %p, ptr addrspace(3) %other, i32 %a, i32 %b) {
  %next = getelementptr i32, ptr addrspace(1) %p, i32 1
  store i32 %a, ptr addrspace(1) %p, align 8
  store i32 %b, ptr addrspace(1) %next
  store i32 %b, ptr addrspace(3) %other
  ret void
}
";
    check_hover(
        ONE_RUN,
        &at(code, "getelementptr"),
        expect![[r#"
        `%next`: `ptr addrspace(1)`, divergent

        **gfx900**: no code of its own: LLVM merged it into other instructions, or removed it
    "#]],
    );
    check_hover(
        ONE_RUN,
        &at(code, "store i32 %a"),
        expect![[r#"
        **gfx900**: merged into, or overwritten by, another store through `%p`

        ```asm
        global_store_dwordx2 v[0:1], v[3:4], off
        ```
    "#]],
    );
}

#[test]
fn instructions_are_traced_through_opt_and_sed_and_into_other_outputs() {
    let runs = "\
; RUN: opt -mtriple=amdgcn -mcpu=gfx900 -passes=instcombine < %s | llc
; RUN: sed s/77/78/ %s | llc -mtriple=amdgcn -mcpu=gfx1030
; RUN: opt -S -passes=instcombine %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -global-isel -stop-before=amdgpu-prelegalizer-combiner < %s
";
    check_hover(
        runs,
        "define i32 @f(i32 %a) {\n  %r = $0xor i32 77, %a\n  ret i32 %r\n}\n",
        expect![[r#"
            `%r`: `i32`, divergent

            **gfx900**

            ```asm
            v_xor_b32_e32 v0, 0x4d, v0
            ```

            **gfx1030**

            ```asm
            v_xor_b32_e32 v0, 0x4e, v0
            ```

            **opt**

            ```llvm
            %r = xor i32 %a, 77
            ```

            **gfx1100 (GlobalISel)**

            ```mir
            %10:_(i32) = G_XOR %9, %0
            ```
        "#]],
    );
}

#[test]
fn a_mir_instruction_is_traced_with_or_without_embedded_ir() {
    let run = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=legalizer -o - %s\n";
    let function = "\
---
name: f
body: |
  bb.0:
    %0:_(p1) = COPY $vgpr0_vgpr1
    %1:_(s64) = G_LOAD %0 :: (load (s64), addrspace 1)
    %2:_(s32) = G_TRUNC %1
    $vgpr0 = COPY %2
...
";
    let module = "--- |\n  define void @f() {\n    ret void\n  }\n...\n";
    let hover = |code: &str| Fixture::new(run, &at(code, "G_LOAD")).hover();
    expect![[r#"
        **gfx900**

        ```mir
        %1:_(s64) = G_LOAD %0(p1) :: (load (s64), addrspace 1)
        ```
    "#]]
    .assert_eq(&hover(function));
    assert_eq!(hover(&format!("{module}{function}")), hover(function));
}

#[test]
fn without_a_trace_the_block_stands_in_and_nothing_is_compiled() {
    let fixture = Fixture::new(ONE_RUN, &at(BRANCH, "store"));
    let cached_only = || Insight {
        probes: Probes::cached_only(&fixture.cache),
        ..fixture.insight()
    };
    let early = cached_only();
    expect![[r#"
        **gfx900**: the whole block, as its instructions are still being traced

        ```asm
        ; %bb.1: ; %write
          v_mul_lo_u32 v2, v2, v2
          global_store_dword v[0:1], v2, off
        ```
    "#]]
    .assert_eq(&early.hover(fixture.cursor).unwrap().markdown);
    assert!(early.probes.missed());

    let (traced, later) = (fixture.hover(), cached_only());
    assert_eq!(later.hover(fixture.cursor).unwrap().markdown, traced);
    assert!(!later.probes.missed());
}

#[test]
fn broken_code_shows_the_last_good_output() {
    let fixture = Fixture::new(ONE_RUN, BRANCH);
    let text = format!(
        "{ONE_RUN}{}",
        BRANCH.replace("  %skip =", "  %new = ad\n  %skip =")
    );
    let broken = fixture.test.edited(text.clone());
    let insight = Insight {
        file: broken.file(),
        is_stale: true,
        ..fixture.insight()
    };
    expect![[r#"
        *The test does not compile now. This is its last good output.*

        **gfx900**

        ```asm
        global_store_dword v[0:1], v2, off
        ```
    "#]]
    .assert_eq(&insight.hover(text.find("store").unwrap()).unwrap().markdown);
}

#[test]
fn results_hold_only_for_functions_that_an_edit_cannot_reach() {
    let code = "\
define i32 @callee() #0 {
  ret i32 1
}
define i32 @$0caller() {
  %r = call i32 @callee()
  ret i32 %r
}
define i32 @other() {
  ret i32 2
}
attributes #0 = { nounwind }
";
    let fixture = Fixture::new(ONE_RUN, code);
    let holds = |old: &str, new: &str| {
        let text = String::from_utf8_lossy(fixture.test.text()).replace(old, new);
        fixture
            .results
            .still_hold(&fixture.test.edited(text), fixture.cursor)
    };
    assert!(holds("i32 2", "i32 3") && holds("  ret i32 %r", "; CHECK: x\n  ret i32 %r"));
    assert!(
        !holds("i32 1", "i32 3") && !holds("nounwind", "noinline") && !holds("gfx900", "gfx906")
    );
}

#[test]
fn a_statement_shows_its_encoding_on_each_target() {
    let run = |gpu| format!("// RUN: not llvm-mc -triple=amdgcn -mcpu={gpu} %s\n");
    let runs = ["tonga", "gfx900", "gfx1100", "gfx900"].map(run).concat();
    check_hover(
        &runs,
        "s_nop 0\nv_pk_$0add_u16 v0, v1, v2\n",
        expect![[r#"
        **tonga**: `instruction not supported on this GPU (tonga): v_pk_add_u16`

        **gfx900**

        ```asm
        v_pk_add_u16 v0, v1, v2 ; encoding: [0x00,0x40,0x8a,0xd3,0x01,0x05,0x02,0x18]
        ```

        **gfx1100**

        ```asm
        v_pk_add_u16 v0, v1, v2 ; encoding: [0x00,0x40,0x0a,0xcc,0x01,0x05,0x02,0x1a]
        ```
    "#]],
    );
}
