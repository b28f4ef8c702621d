//! Tests that name their GPU in the triple, with the compiler of LLVM's main branch.

use wavecheck_check::{Subtargets, compiling_runs};
use wavecheck_runner::Job;

use crate::*;

fn checked(command: &str) -> String {
    format!("; RUN: {command} < %s | FileCheck %s\n; CHECK: s_endpgm\n{NOTHING}")
}

fn after_fixes(test: &Test) -> Test {
    Linter::default()
        .fix(test, &Selection::default(), &ticket())
        .unwrap()
        .test
}

#[test]
fn the_compiler_takes_every_triple_that_is_offered_without_a_word() {
    let test = on_main("");
    let subtargets = Subtargets::of(test.runner(), &ticket()).unwrap();
    let archs = subtargets.archs();
    assert!(
        ["amdgpu6", "amdgpu9.0a", "amdgpu12.5", "r600"]
            .iter()
            .all(|arch| archs.contains(*arch))
    );
    for arch in archs {
        let job = Job::new("llc", [format!("-mtriple={arch}")], "");
        let output = test.runner().run(&job, &ticket()).unwrap();
        assert!(
            output.status.is_success() && output.stderr.is_empty(),
            "{arch}"
        );
    }
}

#[test]
fn a_deprecated_triple_takes_the_gpu_in() {
    for (old, new) in [
        (
            "llc -mtriple=amdgcn -mcpu=gfx900",
            "llc -mtriple=amdgpu9.00",
        ),
        (
            "llc -mcpu=tonga -O1 --mtriple amdgcn--amdpal",
            "llc -O1 --mtriple amdgpu8.02--amdpal",
        ),
        (
            "llc -mtriple=amdgpu -mcpu=gfx11-generic",
            "llc -mtriple=amdgpu11",
        ),
        ("llc -march=amdgcn -mcpu=gfx90a", "llc -mtriple=amdgpu9.0a"),
    ] {
        let fixed = after_fixes(&on_main(&checked(old)));
        assert_eq!(text(&fixed), checked(new));
        assert!(passes(&fixed) && findings("deprecated-triple", &fixed).is_empty());
    }
    let module = "target triple = \"amdgcn--amdpal\"\n";
    let fixed = after_fixes(&on_main(&(checked("llc -mcpu=gfx1030") + module)));
    assert_eq!(
        text(&fixed),
        checked("llc -mtriple=amdgpu10.30--amdpal") + module
    );
}

#[test]
fn a_plain_test_is_moved_without_being_compiled() {
    let compiler = compiler_of("WAVECHECK_TEST_LLVM_MAIN_BIN");
    let test = test_in(&compiler, &checked("llc -mtriple=amdgcn -mcpu=gfx900"));
    Subtargets::of(test.runner(), &ticket()).unwrap();
    let before = test.runner().counters();
    assert_ne!(after_fixes(&test).text(), test.text());
    assert_eq!(test.runner().counters(), before);
}

#[test]
fn a_triple_stays_where_moving_it_would_change_the_test() {
    let line = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s | FileCheck %s\n";
    let shared = "; DEFINE: %{llc} = llc -mtriple=amdgcn\n; RUN: %{llc} -mcpu=gfx900 < %s\n; RUN: %{llc} -mcpu=fiji < %s\n";
    for before in [
        format!("{line}; CHECK: \"amdgcn-amd-amdhsa-\n"),
        line.replace('|', "2>&1 |") + "; CHECK: deprecated\n",
        checked("llc -mtriple=amdgcn"),
        shared.into(),
    ] {
        let test = on_main(&before);
        assert!(passes(&test), "{before}");
        assert_eq!(findings("deprecated-triple", &test).len(), 1, "{before}");
        assert_eq!(text(&after_fixes(&test)), before);
    }
}

#[test]
fn a_misspelt_triple_is_corrected_to_one_that_is_not_deprecated() {
    for (written, meant) in [
        ("-mtriple=amdgpu900", "-mtriple=amdgpu9.00"),
        ("-mtriple=amdgcn11.00--", "-mtriple=amdgpu11.00--"),
        ("-mtriple=amgpu12.50", "-mtriple=amdgpu12.50"),
        (
            "-mtriple=amdgpu9.00-amd-amdpla",
            "-mtriple=amdgpu9.00-amd-amdpal",
        ),
        (
            "-mtriple=amdgnc -mcpu=fiji",
            "-mtriple=amdgpu8.03 -mcpu=fiji",
        ),
        (
            "-mtriple=amdgpu9 -mcpu=gxf906",
            "-mtriple=amdgpu9 -mcpu=gfx906",
        ),
        ("-march=amdgcn -mtriple=amdgpu9.00", "-mtriple=amdgpu9.00"),
    ] {
        let test = on_main(&checked(&format!("llc {written}")));
        let edits = &findings("march", &test)[0].diagnostic.fixes[0].edits;
        let fixed = test.variant(wavecheck_script::apply(test.text(), edits));
        assert_eq!(text(&fixed), checked(&format!("llc {meant}")));
        assert!(passes(&fixed) && findings("march", &fixed).is_empty());
    }
    for flags in ["-march=amdgcn", "-mtriple=amdgnc"] {
        let found = findings("march", &on_main(&checked(&format!("llc {flags}")))).remove(0);
        assert!(found.diagnostic.fixes.is_empty() && !found.diagnostic.message.contains("amdgcn"));
    }
}

#[test]
fn a_flag_is_unneeded_for_the_gpu_in_the_triple() {
    let lines =
        "; RUN: llc -mtriple=amdgpu9.00 -mattr=+dpp < %s\n; RUN: llc -mtriple=amdgpu11.00 < %s\n";
    let found = findings("unneeded-flag", &on_main(&format!("{lines}{ADD}")));
    assert_eq!(
        found[0].diagnostic.message,
        "the output is the same without `-mattr=+dpp` in RUN line 1"
    );
}

#[test]
fn labels_name_the_gpu() {
    let test = on_main(
        "; RUN: llc -mtriple=amdgpu9.0a-amd-amdhsa\n; RUN: llc -global-isel\ntarget triple = \"amdgpu12.50\"\n",
    );
    let labels: Vec<String> = compiling_runs(test.file())
        .into_iter()
        .map(|run| run.label)
        .collect();
    assert_eq!(labels, ["gfx90a", "gfx1250 (GlobalISel)"]);
}
