//! Repairing and merging prefixes, and adding RUN lines.

use wavecheck_review::{Refactor, refactors_at, repair_prefixes};

use crate::*;

pub const HALF: &str =
    "\ndefine half @half(half %a, half %b) {\n  %sum = fadd half %a, %b\n  ret half %sum\n}\n";

pub fn prefixes(test: &Test) -> Vec<String> {
    let names = |run: &wavecheck_script::Run| {
        run.prefixes
            .iter()
            .map(|prefix| prefix.name.as_str())
            .collect::<Vec<_>>()
            .join(",")
    };
    test.file().script().runs().iter().map(names).collect()
}

/// The test after `refactor`, which must pass, check every function, and be up to date.
pub fn refactored(test: &Test, refactor: Refactor) -> Test {
    let result = after(test, &refactor.apply(test, &ticket()).unwrap());
    assert!(passes(&result), "{}", text(&result));
    assert_eq!(
        result.regenerate(&Default::default(), &ticket()).unwrap(),
        Generated::default()
    );
    result
}

fn repaired(runs: &[(&str, &str)], functions: &str) -> Vec<String> {
    let lines: String = runs
        .iter()
        .map(|(flags, prefixes)| run(flags, prefixes))
        .collect();
    let test = generated(&format!("{lines}{NOTHING}"));
    let test = test.variant(format!("{}{functions}", text(&test)));
    assert_eq!(findings("unchecked-function", &test).len(), 1);
    prefixes(&refactored(&test, Refactor::RepairPrefixes))
}

#[test]
fn new_prefixes_are_named_for_the_flags_that_differ() {
    let true16 = [
        ("-mcpu=gfx1100 -mattr=+real-true16", "GFX11"),
        ("-mcpu=gfx1100 -mattr=-real-true16", "GFX11"),
    ];
    assert_eq!(
        repaired(&true16, HALF),
        ["GFX11,GFX11-TRUE16", "GFX11,GFX11-FAKE16"]
    );
    let cpus = [
        ("-mcpu=gfx900", "GCN"),
        ("-mcpu=gfx906", "GCN"),
        ("-mcpu=gfx1030", "GCN"),
    ];
    let pair = [
        ("-mcpu=gfx900", "GCN,OWN"),
        ("-mcpu=gfx1010", "GCN"),
        ("-mcpu=gfx1030", "GCN"),
        ("-mcpu=gfx1100 -amdgpu-enable-delay-alu=0", "GCN"),
    ];
    assert_eq!(repaired(&pair, ADD)[3], "GCN,GFX10PLUS");
    assert_eq!(repaired(&cpus, ADD), ["GCN,GFX9", "GCN,GFX9", "GCN,GFX10"]);
}

#[test]
fn a_new_prefix_is_no_keyword_of_lit() {
    let runs = [
        ("-mcpu=gfx900 -mattr=+requires", "A"),
        ("-mcpu=gfx900 -show-mc-encoding", "A"),
    ];
    let lines: String = runs.map(|(flags, prefix)| run(flags, prefix)).concat();
    let new = refactored(&test(&(lines + ADD)), Refactor::Generate);
    assert_eq!(prefixes(&new)[0], "A,A-REQUIRES-V2");
}

#[test]
fn only_lines_that_lack_checks_gain_a_prefix() {
    assert_eq!(
        repaired(
            &[("-mcpu=gfx900", "GCN,OWN"), ("-mcpu=gfx1030", "GCN")],
            ADD
        ),
        ["GCN,OWN", "GCN,GFX10"]
    );
}

#[test]
fn a_line_takes_the_prefix_of_a_twin_that_has_its_checks() {
    let runs = [
        ("-mcpu=gfx900", "GCN"),
        ("-mcpu=gfx906", "GCN,GFX9"),
        ("-mcpu=gfx1030", "GCN,GFX10"),
    ];
    assert_eq!(repaired(&runs, ADD), ["GCN,GFX9", "GCN,GFX9", "GCN,GFX10"]);
}

#[test]
fn a_name_for_a_gpu_keeps_what_the_shared_prefix_says() {
    let runs = [
        ("-mcpu=gfx900", "SDAG"),
        ("-global-isel -mcpu=gfx900", "GISEL"),
        ("-global-isel -mcpu=gfx1030", "GISEL,OWN"),
    ];
    assert_eq!(repaired(&runs, ADD)[1], "GISEL,GFX9-GISEL");
}

#[test]
fn a_mir_test_loses_a_prefix_that_is_left_without_checks() {
    let line = |cpu| {
        format!(
            "# RUN: llc -mtriple=amdgcn -mcpu={cpu} -run-pass=legalizer -o - %s | FileCheck %s\n"
        )
    };
    let body = "---\nname: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n    %1:_(s16) = G_TRUNC %0\n    %2:_(s16) = G_ADD %1, %1\n    %3:_(s32) = G_ANYEXT %2\n    $vgpr0 = COPY %3\n...\n";
    let one = generated(&(line("gfx900") + body));
    let two = one.variant(text(&one).replace("---\n", &(line("tahiti") + "---\n")));
    assert_eq!(
        prefixes(&refactored(&two, Refactor::RepairPrefixes)),
        ["GFX9", "GFX6"]
    );
}

#[test]
fn a_test_without_conflicts_keeps_its_prefixes() {
    let test = generated(&(run("-mcpu=gfx900", "A") + &run("-mcpu=gfx1030", "B") + ADD));
    assert_eq!(
        repair_prefixes(&test, &Default::default(), &ticket()).unwrap(),
        Generated::default()
    );
    assert!(findings("mergeable-prefixes", &test).is_empty());
}

#[test]
fn a_function_that_was_never_regenerated_is_unchecked() {
    let test = generated(&(run("-mcpu=gfx900", "A") + NOTHING));
    assert_eq!(
        marked("unchecked-function", &format!("{}{ADD}", text(&test))),
        ["add"]
    );
}

#[test]
fn merging_saves_the_lines_that_it_promises() {
    let test = generated(
        &(run("-mcpu=gfx900", "GFX900")
            + &run("-mcpu=gfx906", "GFX906")
            + &run("-mcpu=gfx1100", "GFX11")
            + ADD),
    );
    let (title, refactor) = findings("mergeable-prefixes", &test)
        .remove(0)
        .refactor
        .unwrap();
    let merged = refactored(&test, refactor);
    let saved = text(&test).lines().count() - text(&merged).lines().count();
    assert_eq!(
        title,
        format!("Share the prefix GFX9 between RUN lines 1 and 2, saving {saved} lines")
    );
    assert_eq!(prefixes(&merged), ["GFX9", "GFX9", "GFX11"]);
}

#[test]
fn no_merge_is_offered_that_would_regenerate_failing_checks() {
    let fresh = generated(&(run("-mcpu=gfx900", "GFX900") + &run("-mcpu=gfx906", "GFX906") + ADD));
    assert_eq!(findings("mergeable-prefixes", &fresh).len(), 1);
    let failing = fresh.variant(text(&fresh).replace("v_add_u32", "v_sub_u32"));
    assert!(findings("mergeable-prefixes", &failing).is_empty());
    assert!(Refactor::MergePrefixes.apply(&failing, &ticket()).is_err());
}

fn offered(test: &Test, title: &str) -> Refactor {
    let offers = refactors_at(test, &test.file().script().runs()[0].range, &ticket());
    offers
        .iter()
        .find(|(own, _)| own.starts_with(title))
        .unwrap_or_else(|| panic!("no `{title}` in {offers:?}"))
        .1
        .clone()
}

#[test]
fn run_lines_are_added_with_their_checks() {
    let wide = "\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p) {\n  store i64 5, ptr addrspace(1) %p\n  ret void\n}\n";
    let test = generated(&(run("-mcpu=gfx900", "GFX9") + NOTHING + wide));
    assert_eq!(
        prefixes(&refactored(
            &test,
            offered(&test, "Add a RUN line for gfx1200")
        )),
        ["GFX9", "GFX12"]
    );
    let both = refactored(&test, offered(&test, "Add a RUN line for GlobalISel"));
    assert_eq!(prefixes(&both), ["GFX9,GFX9-SDAG", "GFX9,GFX9-GISEL"]);
    assert!(findings("implicit-global-isel", &both).is_empty());
}

#[test]
fn a_new_test_is_generated_and_a_hand_written_one_converted() {
    let bare = run("-mcpu=gfx900", "GFX9") + ADD;
    let (new, by_hand) = (
        test(&bare),
        test(&bare.replace("  %sum", "; GFX9-DAG: v_add\n  %sum")),
    );
    assert_eq!(
        text(&refactored(&new, offered(&new, "Generate checks"))),
        text(&generated(&bare))
    );
    assert_eq!(
        text(&refactored(&by_hand, offered(&by_hand, "Convert"))),
        text(&generated(&bare))
    );
}

#[test]
fn generating_leaves_no_prefix_that_filecheck_would_reject() {
    let run = |cpu| {
        format!(
            "# RUN: llc -mtriple=amdgcn -mcpu={cpu} -run-pass=legalizer %s -o - | FileCheck %s\n"
        )
    };
    let function = "---\nname: f\nbody: |\n  bb.0:\n    %0:_(<2 x s16>) = COPY $vgpr0\n    %1:_(<2 x s16>) = G_ADD %0, %0\n    $vgpr0 = COPY %1\n...\n";
    let new = refactored(
        &test(&(run("gfx803") + &run("gfx900") + function)),
        Refactor::Generate,
    );
    assert_eq!(prefixes(&new), ["GFX8", "GFX9"]);
}
