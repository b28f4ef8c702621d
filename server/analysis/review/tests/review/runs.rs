//! Adding, splitting and removing RUN lines, and repairing prefixes that name the wrong GPU or lie in a `DEFINE:`.

use wavecheck_review::{NotRefactored, Refactor, RunsEdit, refactors_at};

use crate::prefixes::{HALF, prefixes, refactored};
use crate::*;

fn line(flags: &str, prefixes: &str) -> String {
    format!("; RUN: llc {flags} < %s | FileCheck -check-prefixes={prefixes} %s\n")
}

fn fresh(text: &str) -> Test {
    refactored(&on_main(text), Refactor::Generate)
}

fn add(cpu: &str, like: Option<&str>) -> RunsEdit {
    RunsEdit::Add {
        cpu: cpu.into(),
        like: like.map(String::from),
    }
}

/// The test after `edit`, which must pass and be up to date, and to which the edit must no longer apply.
fn edited(test: &Test, edit: &RunsEdit) -> Test {
    let result = after(test, &edit.apply(test, None, &ticket()).unwrap().unwrap());
    assert!(passes(&result), "{}", text(&result));
    assert_eq!(
        result.regenerate(&Default::default(), &ticket()).unwrap(),
        Generated::default()
    );
    assert!(edit.apply(&result, None, &ticket()).unwrap().is_none());
    result
}

fn run_lines(test: &Test) -> String {
    text(test)
        .split_inclusive('\n')
        .filter(|line| line.contains("RUN:"))
        .collect()
}

#[test]
fn a_new_gpu_gets_a_copy_of_each_line_with_prefixes_named_alike() {
    let pair = |arch: &str, name: &str| {
        line(
            &format!("-mtriple={arch} -mattr=+real-true16"),
            &format!("{name},{name}-TRUE16"),
        ) + &line(
            &format!("-mtriple={arch} -mattr=-real-true16"),
            &format!("{name},{name}-FAKE16"),
        )
    };
    let (gfx9, gfx12) = (
        line("-mtriple=amdgpu9.00", "GFX9"),
        pair("amdgpu12.00", "GFX12"),
    );
    let test = fresh(&format!("{gfx12}{gfx9}{ADD}{HALF}"));
    let result = edited(&test, &add("gfx1250", Some("gfx1200")));
    assert_eq!(
        run_lines(&result),
        format!("{gfx12}{}{gfx9}", pair("amdgpu12.50", "GFX1250"))
    );
    assert_eq!(text(&edited(&test, &add("gfx1250", None))), text(&result));
    assert_eq!(
        text(&edited(
            &result,
            &RunsEdit::Remove {
                cpu: "gfx1250".into()
            }
        )),
        text(&test)
    );
}

#[test]
fn a_gpu_whose_output_agrees_shares_the_checks_unless_their_prefix_names_another() {
    let test = fresh(&(line("-mtriple=amdgpu11.00", "GFX11") + ADD));
    assert_eq!(
        prefixes(&edited(&test, &add("gfx1101", None))),
        ["GFX11", "GFX11"]
    );
    let test = fresh(&(line("-mtriple=amdgpu9.00", "GFX9") + NOTHING));
    assert_eq!(
        prefixes(&edited(&test, &add("gfx1010", None))),
        ["GFX9", "GFX10"]
    );
}

#[test]
fn a_gpu_that_agrees_on_some_functions_shares_those() {
    let dot = "\ndefine float @fma(float %a, float %b, float %c) {\n  %r = call float @llvm.fma.f32(float %a, float %b, float %c)\n  %s = call float @llvm.fma.f32(float %a, float %r, float %r)\n  %t = fadd float %s, %a\n  ret float %t\n}\n";
    let test =
        fresh(&(line("-mtriple=amdgpu9.00", "GFX9") + ADD + &ADD.replace("@add", "@again") + dot));
    assert_eq!(
        prefixes(&edited(&test, &add("gfx906", None))),
        ["GFX9,GFX900", "GFX9,GFX906"]
    );
}

#[test]
fn the_lines_for_other_gpus_stay_as_they_are() {
    let lines = line("-mtriple=amdgpu9.00", "GCN,GFX9,UNUSED")
        + &line("-mtriple=amdgpu12.00", "GCN,DAG")
        + &line("-mtriple=amdgpu12.00 -global-isel", "GCN,GISEL");
    let test = fresh(&(lines.clone() + NOTHING + ADD));
    assert!(text(&test).contains("UNUSED: {{.*}}"));
    assert!(run_lines(&edited(&test, &add("gfx1250", Some("gfx1200")))).starts_with(&lines));
}

#[test]
fn an_older_compiler_gets_the_style_of_the_test() {
    let test = generated(&(run("-mcpu=tonga -mattr=-flat-for-global", "VI") + ADD));
    let subtargets = wavecheck_check::Subtargets::of(test.runner(), &ticket()).unwrap();
    let new = match subtargets.needs_subarch {
        true => line("-mtriple=amdgpu9.00", "GFX9"),
        false => run("-mcpu=gfx900", "GFX9"),
    };
    assert_eq!(
        run_lines(&edited(&test, &add("gfx900", None))),
        run_lines(&test) + &new
    );
}

#[test]
fn lines_are_split_for_true16_and_for_global_isel() {
    let gfx9 = line("-mtriple=amdgpu9.00", "GFX9");
    let test = fresh(&(gfx9.clone() + &line("-mtriple=amdgpu11.00", "GFX11") + ADD + HALF));
    let split = edited(&test, &RunsEdit::SplitTrue16);
    assert_eq!(
        run_lines(&split),
        gfx9 + &line(
            "-mtriple=amdgpu11.00 -mattr=+real-true16",
            "GFX11,GFX11-TRUE16"
        ) + &line(
            "-mtriple=amdgpu11.00 -mattr=-real-true16",
            "GFX11,GFX11-FAKE16"
        )
    );
    let both = edited(&split, &RunsEdit::SplitGlobalIsel);
    assert_eq!(run_lines(&both).matches("-global-isel=0").count(), 3);
    assert_eq!(run_lines(&both).matches("-global-isel=1").count(), 3);
}

#[test]
fn a_twin_does_not_take_a_prefix_that_names_its_opposite() {
    let test = fresh(&(line("-mtriple=amdgpu11.00 -mattr=-real-true16", "SDAG-FAKE16") + HALF));
    assert_eq!(
        prefixes(&edited(&test, &RunsEdit::SplitTrue16)),
        ["SDAG-FAKE16", "SDAG-TRUE16"]
    );
    assert_eq!(
        prefixes(&edited(&test, &RunsEdit::SplitGlobalIsel)),
        ["SDAG-FAKE16", "GISEL-FAKE16"]
    );
}

#[test]
fn a_test_is_left_if_it_fails_or_the_new_line_does_not_compile() {
    let mfma = "\ndefine <4 x float> @f(float %a, <4 x float> %c) {\n  %r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 0, i32 0, i32 0)\n  ret <4 x float> %r\n}\n";
    let test = fresh(&(line("-mtriple=amdgpu9.0a", "GFX90A") + mfma));
    let cause = |test: &Test, edit: RunsEdit| edit.apply(test, None, &ticket()).unwrap_err();
    assert!(
        cause(&test, add("gfx1100", None))
            .to_string()
            .contains("`llc -mtriple=amdgpu11.00 < %s` fails")
    );
    assert!(matches!(
        cause(&test, add("gfx9999", None)),
        NotRefactored::UnknownCpu(_)
    ));
    assert!(
        cause(
            &test,
            RunsEdit::Remove {
                cpu: "gfx90a".into()
            }
        )
        .to_string()
        .contains("all its RUN lines")
    );
    let failing = test.variant(text(&test).replace("v_mfma", "v_other"));
    assert!(matches!(
        cause(&failing, add("gfx942", None)),
        NotRefactored::DoesNotPass(_)
    ));
}

#[test]
fn a_gpu_is_removed_under_any_of_its_names_from_a_hand_written_test() {
    let kept = line("-mtriple=amdgpu9.00", "GCN");
    let test = on_main(&format!(
        "{kept}{}; GCN: v_add\n; VI: s_setpc\n{ADD}",
        line("-mtriple=amdgpu8.02", "GCN,VI")
    ));
    let generated = RunsEdit::Remove {
        cpu: "tonga".into(),
    }
    .apply(&test, None, &ticket())
    .unwrap()
    .unwrap();
    assert_eq!(
        text(&after(&test, &generated)),
        format!("{kept}; GCN: v_add\n{ADD}")
    );
}

#[test]
fn an_editor_offers_the_compiler_s_gpus_and_a_twin_for_each_line() {
    let lines =
        line("-mtriple=amdgpu9.00", "GFX9") + &line("-mtriple=amdgpu11.00 -global-isel", "GFX11");
    let test = fresh(&(lines + ADD));
    let offers = refactors_at(&test, &test.file().script().runs()[0].range, &ticket());
    let titles: Vec<&str> = offers.iter().map(|(title, _)| title.as_str()).collect();
    for title in [
        "Add a RUN line for GlobalISel",
        "Add a RUN line for gfx1250",
        "Remove the RUN lines for gfx900",
    ] {
        assert!(titles.contains(&title), "{titles:?}");
    }
    assert!(
        !titles
            .iter()
            .any(|title| title.contains("gfx11") || title.contains("true16"))
    );
}

#[test]
fn prefixes_are_named_after_the_gpu_in_the_triple() {
    let test =
        fresh(&(line("-mtriple=amdgpu9.00", "GCN") + &line("-mtriple=amdgpu11.00", "GCN") + ADD));
    assert_eq!(prefixes(&test), ["GCN,GFX9", "GCN,GFX11"]);
    let copied = line("-mtriple=amdgpu12.00", "GCN,GFX9") + "\ndefine";
    let wrong = test.variant(text(&test).replacen("\ndefine", &copied, 1));
    assert_eq!(
        prefixes(&refactored(&wrong, Refactor::RepairPrefixes)),
        ["GCN,GFX9", "GCN,GFX11", "GCN,GFX12"]
    );
}

#[test]
fn a_line_borrows_no_prefix_from_another_family_whose_output_happens_to_agree() {
    let float =
        "\ndefine float @g(float %a, float %b) {\n  %r = fadd float %a, %b\n  ret float %r\n}\n";
    let lines = [
        ("9.00", "GCN,GFX9"),
        ("11.00", "GCN"),
        ("12.00", "GCN,GFX12"),
    ];
    let lines = lines.map(|(gpu, prefixes)| line(&format!("-mtriple=amdgpu{gpu}"), prefixes));
    assert_eq!(prefixes(&fresh(&(lines.concat() + float)))[1], "GCN,GFX11");
}

#[test]
fn a_new_prefix_follows_the_names_that_the_test_has() {
    let wave = |gpu: &str, size, prefixes| {
        line(
            &format!("-mtriple=amdgpu{gpu} -mattr=+wavefrontsize{size}"),
            prefixes,
        )
    };
    let lines = [
        wave("10.10", 32, "GFX10,GFX10W32"),
        wave("10.10", 64, "GFX10,GFX10W64"),
        wave("11.00", 32, "GFX11"),
        wave("11.00", 64, "GFX11"),
    ];
    let select = "\ndefine i32 @f(i32 %a, i32 %b) {\n  %c = icmp eq i32 %a, 0\n  %r = select i1 %c, i32 %b, i32 1\n  ret i32 %r\n}\n";
    assert_eq!(
        prefixes(&fresh(&(lines.concat() + select)))[2..],
        ["GFX11,GFX11W32", "GFX11,GFX11W64"]
    );
}

#[test]
fn prefixes_in_a_definition_are_added_to() {
    for (definition, check) in [
        ("FileCheck --check-prefix=GCN %s", "%{c}"),
        ("GCN", "FileCheck --check-prefixes=%{c} %s"),
    ] {
        let line = |gpu| format!("; RUN: llc -mtriple=amdgpu{gpu} < %s | {check}\n");
        let test = fresh(&format!(
            "; DEFINE: %{{c}} = {definition}\n{}{}{ADD}",
            line("9.00"),
            line("11.00")
        ));
        assert_eq!(prefixes(&test), ["GCN,GFX9", "GCN,GFX11"]);
    }
}
