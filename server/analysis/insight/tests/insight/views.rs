//! Lenses, views and the toolchain's vocabulary.

use expect_test::expect;
use wavecheck_check::compiling_runs;
use wavecheck_insight::{View, lenses, preview};
use wavecheck_runner::Verdict;
use wavecheck_script::RunIndex;

use crate::{Fixture, ONE_RUN, TWO_RUNS};

const CODE: &str = "\
@lds = addrspace(3) global i32 poison

define amdgpu_kernel void @other() {
  store i32 1, ptr addrspace(3) @lds
  ret void
}

; GCN: v_mul
; GFX9: s_setpc
; GFX11: absent$0
define float @f(float %a, float %b) #0 {
  %product = fmul float %a, %b
  ret float %product
}

attributes #0 = { nounwind }
";

fn shown(view: &View) -> String {
    let panes = view
        .panes
        .iter()
        .map(|pane| format!("== {} ({})\n{}", pane.title, pane.syntax.name(), pane.text));
    format!("{}\n{}", view.title, panes.collect::<String>())
}

#[test]
fn labels_name_only_what_tells_run_lines_apart() {
    let runs = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -mattr=-real-true16,+wavefrontsize64 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -mattr=+real-true16,+wavefrontsize64 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -global-isel < %s
; RUN: true
; RUN: llc -mtriple=amdgcn -global-isel=0 < %s
; RUN: llc -mtriple=amdgcn < %s
; RUN: opt -S -passes=verify %s
";
    let labels = compiling_runs(Fixture::new(runs, "").test.file())
        .into_iter()
        .map(|run| run.label + "\n");
    expect![[r#"
        gfx1100
        gfx1100 (+real-true16)
        gfx1100 (GlobalISel)
        amdgcn (RUN 5)
        amdgcn (RUN 6)
        opt
    "#]]
    .assert_eq(&labels.collect::<String>());
}

#[test]
fn lenses_have_verdicts_resources_and_staleness() {
    let code =
        "define amdgpu_ps float @f(float %a) {\n  %r = fmul float %a, %a\n  ret float %r\n}\n";
    let fixture = Fixture::new(&format!("{TWO_RUNS}; RUN: true\n"), code);
    let generated = fixture
        .test
        .regenerate(&Default::default(), &fixture.ticket)
        .unwrap();
    let lenses = lenses(&fixture.results, &fixture.results, Some(&generated)).into_iter();
    let lines = lenses.map(|lens| {
        format!(
            "{:.12}: {} -> {:?}\n",
            String::from_utf8_lossy(&fixture.test.text()[lens.range]),
            lens.title,
            lens.action
        )
    });
    expect![[r#"
        ; RUN: llc -: Fails · Show output -> ShowOutput(RunIndex(0))
        ; RUN: llc -: Debug -> Debug(RunIndex(0))
        ; RUN: llc -: Fails · Show output -> ShowOutput(RunIndex(1))
        ; RUN: llc -: Debug -> Debug(RunIndex(1))
        ; RUN: true: Passes · Show output -> ShowOutput(RunIndex(2))
        define amdgp: Show assembly · SGPRs 0–4, VGPRs 1, occupancy 10–16, code size 4 B -> ShowAssembly
        define amdgp: Regenerate stale checks -> Regenerate { function: "f" }
    "#]].assert_eq(&lines.collect::<String>());
}

#[test]
fn the_assembly_is_of_the_nearest_function_and_is_linked() {
    let fixture = Fixture::new(TWO_RUNS, CODE);
    let view = fixture.insight().assembly(fixture.cursor, None).unwrap();
    let (text, pane) = (String::from_utf8_lossy(fixture.test.text()), &view.panes[0]);
    let links = pane.links.iter().map(|&(offset, line)| {
        format!(
            "{} ->{}\n",
            text[offset..].lines().next().unwrap(),
            pane.text.lines().nth(line).unwrap()
        )
    });
    expect![[r#"
        %product = fmul float %a, %b ->  v_mul_f32_e32 v0, v0, v1
        ret float %product ->  s_setpc_b64 s[30:31]
    "#]]
    .assert_eq(&links.collect::<String>());
    assert!(text[view.range.unwrap()].starts_with("define float @f"));
}

#[test]
fn run_lines_are_compared_and_opened_whole() {
    let fixture = Fixture::new(TWO_RUNS, CODE);
    let view = fixture.insight().compare(0, None, None).unwrap();
    assert_eq!(view.title, "@other: gfx900 against gfx1100 (GlobalISel)");
    assert!(
        view.panes[0].text.contains("ds_write_b32") && view.panes[1].text.contains("ds_store_b32")
    );

    let output = fixture
        .insight()
        .output(Some(RunIndex(1)))
        .unwrap()
        .panes
        .remove(0)
        .text;
    assert!(
        output.contains("ds_store_b32")
            && output.contains("v_mul_f32")
            && output.contains(".section")
    );
}

#[test]
fn passes_are_those_that_change_the_function() {
    let fixture = Fixture::new(ONE_RUN, CODE);
    let (insight, cursor) = (fixture.insight(), fixture.cursor);
    let passes = insight.passes(cursor, None).unwrap();
    let find = |name: &str| {
        passes
            .iter()
            .position(|pass| pass.ends_with(&format!("({name})")))
    };
    assert_eq!(
        ["verify", "livevars", "slotindexes", "machine-cse"].map(find),
        [None; 4],
        "{passes:#?}"
    );

    let selection = insight
        .pass(cursor, None, find("amdgpu-isel").unwrap())
        .unwrap();
    assert!(
        selection.panes[0].text.contains("fmul float")
            && selection.panes[1].text.contains("V_MUL_F32_e64")
    );
    let shrinking = insight
        .pass(cursor, None, find("si-shrink-instructions").unwrap())
        .unwrap();
    assert!(
        shrinking.panes[0].text.contains("V_MUL_F32_e64")
            && shrinking.panes[1].text.contains("V_MUL_F32_e32")
    );
}

#[test]
fn a_pass_of_opt_is_shown_as_a_diff() {
    let fixture = Fixture::new(
        "; RUN: opt -S -passes=dce,instcombine %s\n",
        "define i32 @f(i32 %a) {\n  %r = mul i32 %a, 2\n  ret i32 %r\n}\n",
    );
    assert_eq!(
        fixture.insight().passes(0, None).unwrap(),
        ["InstCombinePass"]
    );
    expect![[r#"
        @f: InstCombinePass
        == before InstCombinePass (llvm)
        define i32 @f(i32 %a) {
          %r = mul i32 %a, 2
          ret i32 %r
        }
        == after InstCombinePass (llvm)
        define i32 @f(i32 %a) {
          %r = shl i32 %a, 1
          ret i32 %r
        }
    "#]]
    .assert_eq(&shown(&fixture.insight().pass(0, None, 0).unwrap()));
}

#[test]
fn a_reproducer_stands_alone() {
    let runs = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -o %t %s
; RUN: opt -mtriple=amdgcn '-passes=function(dce)' < %s | llc -mcpu=gfx1100 | FileCheck %s
";
    let fixture = Fixture::new(runs, CODE);
    let texts = [0, 1].map(|run| {
        fixture
            .insight()
            .reproducer(fixture.cursor, Some(RunIndex(run)))
            .unwrap()
            .panes
            .remove(0)
            .text
    });
    expect![[r#"
        ; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s -o -

        define float @f(float %a, float %b) #0 {
          %product = fmul float %a, %b
          ret float %product
        }
        attributes #0 = { nounwind }

        ; RUN: opt -mtriple=amdgcn '-passes=function(dce)' -S -o - < %s | llc -mcpu=gfx1100 -o -

        define float @f(float %a, float %b) #0 {
          %product = fmul float %a, %b
          ret float %product
        }
        attributes #0 = { nounwind }
    "#]]
    .assert_eq(&texts.join("\n"));
    for text in texts {
        let reproducer = Fixture::new(&text, "");
        assert_eq!(
            reproducer.test.check(&reproducer.ticket).unwrap().verdict(),
            Verdict::Pass
        );
    }
}

#[test]
fn a_preview_has_the_test_and_its_regenerated_text() {
    let fixture = Fixture::new(ONE_RUN, "define amdgpu_ps void @f() {\n  ret void\n}\n");
    let generated = fixture
        .test
        .regenerate(&Default::default(), &fixture.ticket)
        .unwrap();
    let view = preview(&fixture.test, &generated).unwrap();
    assert_eq!(view.panes[0].text.as_bytes(), fixture.test.text());
    assert!(view.panes[1].text.contains("; CHECK-NEXT:    s_endpgm\n"));
}

#[test]
fn a_view_that_cannot_be_shown_says_why() {
    let cause = |runs: &str, code: &str| {
        Fixture::new(runs, code)
            .insight()
            .compare(0, None, None)
            .unwrap_err()
            .to_string()
            + "\n"
    };
    let causes = [
        cause(ONE_RUN, ""),
        cause("; RUN: true\n", CODE),
        cause(ONE_RUN, CODE),
        cause(TWO_RUNS, "define void @f() {\n  ret i32 0\n}\n"),
    ];
    expect![[r#"
        the test has no function to show
        no RUN line compiles this test; add one that runs `llc` or `opt`, and see that the test is supported
        only one RUN line compiles this test, so there is nothing to compare
        RUN line 1 failed: value doesn't match function result type 'void'
    "#]].assert_eq(&causes.concat());
}

#[test]
fn the_vocabulary_comes_from_the_toolchain() {
    let fixture = Fixture::new(ONE_RUN, "");
    let words = fixture
        .cache
        .vocabulary(fixture.test.runner(), &fixture.ticket)
        .unwrap();
    let has = |list: &[String], word: &str| list.iter().any(|known| known == word);
    assert!(has(&words.cpus, "gfx1100") && !has(&words.cpus, "wavefrontsize64"));
    assert!(has(&words.features, "wavefrontsize64") && has(&words.llc_flags, "global-isel"));
    assert!(
        has(&words.passes, "si-fold-operands")
            && has(&words.passes, "legalizer")
            && has(&words.passes, "instcombine")
    );
}
