//! The lints that only read the test, and `--fix`.

use wavecheck_check::Severity;
use wavecheck_review::{Effort, Linter, Selection};

use crate::*;

const NONE: [&str; 0] = [];

fn with_checks(checks: &str) -> String {
    format!(
        "{}; GCN: s_setpc_b64\n{checks}{ADD}",
        run("-mcpu=gfx900", "GCN")
    )
}

#[test]
fn dead_prefixes_are_told_from_prose() {
    let dead = "; XGCN: v_nop\n; XGCN-NEXT: v_nop\n; GFX7-NOT: mul\n";
    let prose = "; TODO: use v_add_u32\n; VI: has no such instruction\n; FIXME-NEXT: v_nop\n; XUN: llc < %s | FileCheck %s\n";
    let text = with_checks(&format!("{dead}{prose}"));
    assert_eq!(
        marked("dead-prefix", &text),
        ["XGCN: v_nop\n; XGCN-NEXT: v_nop", "GFX7-NOT: mul"]
    );
    assert_eq!(marked("misspelled-directive", &text), NONE);
    assert_eq!(
        fixed("dead-prefix", &text),
        with_checks(&format!("; GFX7-NOT: mul\n{prose}"))
    );
}

#[test]
fn deleting_a_dead_directive_keeps_the_code_before_it() {
    let text = with_checks("@x = addrspace(1) global i32 0 ; OLD: v_nop\n");
    assert_eq!(
        fixed("dead-prefix", &text),
        with_checks("@x = addrspace(1) global i32 0\n")
    );
}

#[test]
fn each_kind_of_typo_is_corrected() {
    for (written, meant) in [
        ("GCN-NEXT v_nop", "GCN-NEXT: v_nop"),
        ("GCN v_nop", "GCN: v_nop"),
        ("GCN : nop", "GCN: nop"),
        ("GCN- NEXT: nop", "GCN-NEXT: nop"),
        ("GCN -NEXT: nop", "GCN-NEXT: nop"),
        ("GCN NEXT: v_nop", "GCN-NEXT: v_nop"),
        ("GCN-LABEL-NO: f:", "GCN-LABEL: f:"),
        ("CHECK-LABEL-GCN: f:", "GCN-LABEL: f:"),
        ("LABEL-GCN: f:", "GCN-LABEL: f:"),
        ("GCN-NEXT; v_nop", "GCN-NEXT: v_nop"),
        ("GCN-NXT: v_nop", "GCN-NEXT: v_nop"),
        ("GCN_LABEL: f:", "GCN-LABEL: f:"),
        ("GCN-COUNT2: v_nop", "GCN-COUNT-2: v_nop"),
        ("gcn-DAG: v_nop", "GCN-DAG: v_nop"),
        ("GNC-NEXT: v_nop", "GCN-NEXT: v_nop"),
    ] {
        let text = with_checks(&format!("; {written}\n"));
        assert_eq!(
            fixed("misspelled-directive", &text),
            with_checks(&format!("; {meant}\n"))
        );
        assert_eq!(marked("dead-prefix", &text), NONE);
    }
    assert_eq!(
        marked(
            "misspelled-directive",
            &with_checks(
                "; GCN has no such thing.\n; GCN-SDAG: v_nop\n; GCN3: v_nop\n; NOT-GCN: v_nop\n; GCN only: so it is\n"
            )
        ),
        NONE
    );
}

#[test]
fn a_repeated_typo_is_one_warning_with_one_fix() {
    let text = with_checks("; GCN-NEXT v_nop\n; GCN-NEXT s_nop\n")
        + &run("-mcpu=fjii", "GCN")
        + &run("-O0 -mcpu=fjii", "GCN");
    assert_eq!(
        fixed("misspelled-directive", &text),
        text.replace("-NEXT", "-NEXT:")
    );
    assert_eq!(fixed("march", &text), text.replace("fjii", "fiji"));
}

#[test]
fn a_test_whose_filecheck_never_runs_checks_nothing() {
    let llc = "; RUN: llc -mtriple=amdgcn < %s";
    for (rest, place) in [
        ("\n;   | FileCheck %s\n", ";   | FileCheck %s"),
        (" \\\n; RUN: FileCheck %s\n", "FileCheck"),
        (" || FileCheck %s\n", "FileCheck %s"),
        ("\n", "CHECK: v_nop"),
    ] {
        assert_eq!(
            marked(
                "nothing-checked",
                &format!("{llc}{rest}; CHECK: v_nop\n{ADD}")
            ),
            [place]
        );
    }
    assert_eq!(
        marked(
            "nothing-checked",
            &format!("{llc} \\\n; RUN: | FileCheck %s\n; CHECK: v_nop\n{ADD}")
        ),
        NONE
    );
    assert_eq!(
        marked(
            "nothing-checked",
            &format!("{llc}\n; Must not crash.\n{ADD}")
        ),
        NONE
    );
}

#[test]
fn an_unused_prefix_is_one_that_filecheck_would_reject() {
    let text = |prefixes| format!("{}; GCN: s_setpc_b64\n{ADD}", run("", prefixes));
    assert_eq!(fixed("unused-prefix", &text("GCN,GFX9")), text("GCN"));
    assert_eq!(
        marked("unused-prefix", &text("GCN,GFX9 -allow-unused-prefixes")),
        NONE
    );
}

#[test]
fn repeated_flags_are_hints_and_overridden_ones_warnings() {
    let severities = |flags| {
        findings("duplicate-flag", &test(&run(flags, "A")))
            .iter()
            .map(|finding| finding.diagnostic.severity)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        severities("-global-isel -O0 --global-isel=1 -mattr=+xnack -mattr=+xnack"),
        [Severity::Hint]
    );
    assert_eq!(
        severities("-mcpu=gfx900 -mcpu=gfx1100"),
        [Severity::Warning]
    );
    assert_eq!(
        severities("-mattr=+xnack -mattr=+cumode -run-pass=a -run-pass=a"),
        []
    );
    assert_eq!(
        marked(
            "duplicate-flag",
            "; RUN: opt -verify -structurizecfg -verify %s\n"
        ),
        NONE
    );
    assert_eq!(
        fixed("duplicate-flag", &run("-mattr=+xnack,+cumode,-xnack", "A")),
        run("-mattr=+cumode,-xnack", "A")
    );
}

#[test]
fn a_run_line_repeats_another_whatever_the_order_of_its_flags() {
    let distinct = run("-O0 -mcpu=gfx900", "A") + &run("-O0 -mcpu=gfx900", "B");
    assert_eq!(
        fixed(
            "duplicate-run",
            &(distinct.clone() + &run("--mcpu=gfx900 -O0", "A"))
        ),
        distinct
    );
}

#[test]
fn run_lines_that_redirect_different_streams_differ() {
    let line = |stream| format!("; RUN: llc -mtriple=amdgcn < %s {stream}> /dev/null\n");
    assert_eq!(marked("duplicate-run", &(line("") + &line("2"))), NONE);
    assert_eq!(marked("duplicate-run", &line("2").repeat(2)).len(), 1);
}

#[test]
fn a_flag_that_is_partly_in_a_definition_is_not_rewritten() {
    let written = |flags: &str| {
        format!(
            "; DEFINE: %{{arch}} = amdgcn\n; RUN: llc {flags} -march %{{arch}} < %s\n; RUN: llc -march=%{{arch}} -global-isel < %s\n{ADD}"
        )
    };
    let before = test(&written("-O0"));
    let [finding] = &findings("march", &before)[..] else {
        panic!("wanted one finding")
    };
    assert!(finding.diagnostic.fixes.is_empty() && !finding.has_safe_fix);
    let fixed = Linter::default().fix(&before, &Selection::default(), &ticket());
    assert_eq!(text(&fixed.unwrap().test), written("-global-isel=0 -O0"));
}

#[test]
fn a_flag_that_other_run_lines_need_stays_in_their_definition() {
    for (code, shared, own) in [
        ("duplicate-flag", "-mcpu=fiji", "-mcpu=tonga"),
        ("march", "-march=amdgcn", "-mtriple=amdgcn--amdpal"),
    ] {
        let text = format!(
            "; DEFINE: %{{llc}} = llc {shared}\n; RUN: %{{llc}} {own} < %s\n; RUN: %{{llc}} < %s\n"
        );
        let fixes = findings(code, &test(&text)).remove(0).diagnostic.fixes;
        assert!(
            !fixes.iter().any(|fix| fix.title.starts_with("Remove")),
            "{fixes:?}"
        );
    }
}

#[test]
fn messages_and_titles_hold_no_control_characters() {
    let found = findings("duplicate-flag", &test(&run("-a=\x1b[2J -a=b", "A"))).remove(0);
    assert!(found.diagnostic.message.starts_with("`-a=\u{fffd}[2J` has"));
    assert_eq!(found.diagnostic.fixes[0].title, "Remove `-a=\u{fffd}[2J`");
}

#[test]
fn targets_are_named_by_a_well_spelt_triple() {
    let line = |flags| format!("; RUN: llc {flags} < %s\n");
    for (written, meant) in [
        ("-march=r600", "-mtriple=r600"),
        ("-march=r600 -mtriple=r600--mesa3d", "-mtriple=r600--mesa3d"),
        ("-mtriple=amdgcn-amd-amdhas", "-mtriple=amdgcn-amd-amdhsa"),
        ("-mtriple=amdgcn-amd-pal", "-mtriple=amdgcn-amd-amdpal"),
        (
            "-mtriple=amdgcn -mcpu=tahtii",
            "-mtriple=amdgcn -mcpu=tahiti",
        ),
    ] {
        assert_eq!(fixed("march", &line(written)), line(meant));
        assert_eq!(marked("march", &line(meant)), NONE);
    }
    assert_eq!(
        marked("march", &line("-mtriple=amdgpu9.00-amd-amdhsa")),
        NONE
    );
}

#[test]
fn every_shape_of_typed_pointer_becomes_opaque() {
    let text = |types: &str| with_checks(&format!("declare void @f({types}) ; 2 * 3\n"));
    let typed = "i8*, <2 x i32> addrspace(1)*, { i8*, [2 x %T] } addrspace(3)* addrspace(4)*, void (i32*)*, [2 x i8*]";
    assert_eq!(
        fixed("typed-pointer", &text(typed)),
        text("ptr, ptr addrspace(1), ptr addrspace(4), ptr, [2 x ptr]")
    );
}

#[test]
fn style_is_reported_once_and_only_in_code() {
    let text = with_checks(
        "; undef %7\ndefine i32 @f(i32 %0) {\n  %2 = add i32 undef, undef\n  ret i32 %2\n}\n",
    );
    assert_eq!(
        (
            findings("undef", &test(&text)).len(),
            marked("undef", &text).len()
        ),
        (1, 2)
    );
    assert_eq!(marked("unnamed-value", &text), ["%0", "%2", "%2"]);
}

#[test]
fn the_verifier_is_unwanted_only_where_it_is_not_tested() {
    assert_eq!(
        fixed(
            "verify-machineinstrs",
            &run("-O0 -verify-machineinstrs", "A")
        ),
        run("-O0", "A")
    );
    let rejected = run("-verify-machineinstrs", "A") + "define void @f() {\n  ret i32 0\n}\n";
    assert_eq!(marked("verify-machineinstrs", &rejected), NONE);
    assert_eq!(
        marked(
            "verify-machineinstrs",
            "; RUN: not --crash llc -verify-machineinstrs < %s\n"
        ),
        NONE
    );
    assert_eq!(
        marked(
            "verify-machineinstrs",
            "# RUN: llc -verify-machineinstrs -o - %s\n"
        ),
        NONE
    );
}

#[test]
fn the_selector_is_named_beside_global_isel() {
    let text = run("-O0", "A") + &run("-global-isel", "B");
    assert_eq!(
        fixed("implicit-global-isel", &text),
        text.replacen("llc", "llc -global-isel=0", 1)
    );
    assert_eq!(marked("implicit-global-isel", &run("-O0", "A")), NONE);
}

#[test]
fn a_data_layout_is_needed_only_without_a_triple() {
    let layout = "target datalayout = \"A5\"\n";
    assert_eq!(
        fixed("explicit-datalayout", &(run("", "A") + layout)),
        run("", "A")
    );
    assert_eq!(
        marked(
            "explicit-datalayout",
            &format!("; RUN: opt -S < %s\n{layout}")
        ),
        NONE
    );
}

#[test]
fn debug_output_requires_assertions() {
    let text = run("-debug-only=isel", "A").replace('\n', "\r\n");
    assert_eq!(
        fixed("needs-asserts", &text),
        format!("; REQUIRES: asserts\r\n{text}")
    );
    assert_eq!(
        marked("needs-asserts", &fixed("needs-asserts", &text)),
        NONE
    );
}

#[test]
fn fix_applies_safe_fixes_only_and_none_that_changes_a_verdict() {
    let written = |check: &str| {
        format!(
            "; RUN: llc -march=amdgcn -O0 -O0 < %s | FileCheck %s\n; CHECK: {check}\n; OLD: v_nop\ndefine void @f(i8* %p) {{\n  ret void\n}}\n"
        )
    };
    let fix = |before: &str| {
        text(
            &Linter::default()
                .fix(&test(before), &Selection::default(), &ticket())
                .unwrap()
                .test,
        )
        .to_owned()
    };
    // From LLVM 24 `-mtriple=amdgcn` is deprecated, so no fix writes it.
    let is_deprecated = test("").compiler().major_version() >= Some(24);
    assert_eq!(
        fix(&written("s_setpc_b64")),
        written("s_setpc_b64")
            .replace("-march", if is_deprecated { "-march" } else { "-mtriple" })
            .replace("i8*", "ptr")
    );
    // With `-march`, the triple goes on with the host's vendor and system.
    let on_host = written(".amd_amdgpu_isa \"amdg{{.+}}linux");
    assert!(passes(&test(&on_host)));
    assert_eq!(fix(&on_host), on_host.replace("i8*", "ptr"));
}

#[test]
fn a_fix_makes_no_further_directive_fail_in_a_test_that_fails_already() {
    let before = "; RUN: llc -march=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n; CHECK-LABEL: add:\n; CHECK: v_nop\n; CHECK-LABEL: nothing:\n; CHECK: linux\n".to_owned() + ADD + NOTHING;
    let fixed = Linter::default().fix(&test(&before), &Selection::default(), &ticket());
    assert_eq!(text(&fixed.unwrap().test), before);
}

#[test]
fn a_linter_that_has_seen_other_versions_finds_the_same() {
    let (linter, mut current) = (
        Linter::default(),
        test(&with_checks(
            "; OLD: v_nop\ndeclare void @f(i8*)\n; GCN-NXT: v_nop\n",
        )),
    );
    for (old, new) in [
        ("; GCN:", "\n\n; GCN:"),
        ("=GCN", "=GCN,OLD"),
        ("%a, %b", "undef, %b"),
        ("=GCN,OLD", "=OLD"),
    ] {
        let find = |linter: &Linter, test| {
            linter
                .findings(
                    test,
                    None,
                    None,
                    &Selection::default(),
                    Effort::Remembered,
                    &ticket(),
                )
                .unwrap()
        };
        let next = current.edited(text(&current).replacen(old, new, 1));
        let (before, after) = (find(&linter, &current), find(&linter, &next));
        assert!(after != before && after == find(&Linter::default(), &next));
        current = next;
    }
}
