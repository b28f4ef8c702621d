//! The figures of a change, and their tables.

use wavecheck_changes::{Summary, Trend};

use crate::*;

#[test]
fn figures_come_from_instructions_alone() {
    let spilling = "f:\n; %bb.0:\n.LBB0_1: ; %loop\ns_waitcnt vmcnt(0)\nbuffer_store_dword v[4:7], off, s[0:3], s32 ; 4-byte Folded Spill\nv_nop";
    assert_eq!(
        described("f:\nv_mov_b32_e32 v1, s32", spilling),
        "+2 instructions, +6 VGPRs, +1 spill, +1 wait, look at waits"
    );
    let mir =
        "name: f\nliveins: $vgpr9\n{{  $}}\n[[COPY:%[0-9]+]]:_(<2 x s16>) = COPY $vgpr0_vgpr1";
    assert_eq!(
        described(
            mir,
            &format!(
                "{mir}\n$vgpr0 = IMPLICIT_DEF\nframe-setup CFI_INSTRUCTION undefined $sgpr90\nbb.1:\nS_WAITCNT 0\n$sgpr3 = COPY [[COPY]](s32)"
            )
        ),
        "+2 instructions, +4 SGPRs, +1 wait, look at waits"
    );
    let lane = "v_nop\nv_writelane_b32 v0, s0, 3";
    assert!(!described("v_nop", lane).contains("spill"));
    assert!(
        described(
            "v_nop",
            &format!("; implicit-def: $vgpr0 : SGPR spill to VGPR lane\n{lane}")
        )
        .contains("+1 spill")
    );
    assert_eq!(described("v_nop\n; old", "v_nop\n; new"), "");
}

#[test]
fn checks_that_move_to_other_prefixes_are_compared_for_each_run_line() {
    let rows = change(
        "f",
        &[
            ("GCN", "v_nop\nv_nop", ""),
            ("A", "", "v_nop"),
            ("B", "", "v_nop\nv_nop\nv_nop"),
        ],
    );
    assert_eq!(
        rows.iter()
            .map(|row| (row.prefix.as_str(), row.trend))
            .collect::<Vec<_>>(),
        [("B", Trend::Worse), ("A", Trend::Better)]
    );
}

#[test]
fn markdown_lists_the_worst_first_and_keeps_names_as_text() {
    let rows = [
        change("small", &[("A", "v_nop", "v_nop\nv_nop")]),
        change("`<b>|@all", &[("GCN", "v_nop", "v_nop\nv_nop\nv_nop")]),
    ];
    let summary = Summary::new(
        rows.concat()
            .into_iter()
            .map(|row| ("a.ll".into(), row))
            .collect(),
    )
    .unwrap();
    expect_test::expect![[r#"
        Changed check blocks: 2 worse, 0 better, 0 even, 0 with registers renumbered only. In all: instructions +3, spills +0, waits +0.

        ### Regressions

        | test | function | prefix | RUN | instructions |
        | --- | --- | --- | --- | ---: |
        | `a.ll` | `` `<b>¦@all `` | `GCN` | 1,2 | +2 (3) |
        | `a.ll` | `small` | `A` | 1 | +1 (2) |
    "#]]
    .assert_eq(&summary.markdown());
}

#[test]
fn a_name_cannot_break_a_row_or_command_the_terminal() {
    let row = change("f\x1b[2J\ng", &[("A", "v_nop", "v_nop\nv_nop")]).remove(0);
    let summary = Summary::new(vec![("a\x07\n\\|.ll".into(), row)]).unwrap();
    let row = |table: String| {
        table
            .lines()
            .find(|line| line.contains(".ll"))
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        row(summary.text()).split_whitespace().collect::<Vec<_>>(),
        [
            "a\u{fffd}",
            "\\|.ll",
            "f\u{fffd}[2J",
            "g",
            "A",
            "1",
            "+1",
            "(2)"
        ]
    );
    assert_eq!(
        row(summary.markdown()),
        "| `a  \\¦.ll` | `f\u{fffd}[2J g` | `A` | 1 | +1 (2) |"
    );
}

#[test]
fn costs_are_summed_and_one_that_becomes_invalid_needs_attention() {
    let cost = |cost| format!("'f'\nCost Model: {cost} for: %a = add i32 %x, 7");
    let four = cost("Found costs of RThru:1 CodeSize:1 Lat:4 SizeLat:1");
    assert_eq!(
        described(
            &cost("Found costs of RThru:1 CodeSize:1 Lat:1 SizeLat:1"),
            &four
        ),
        "+3 cost"
    );
    assert_eq!(
        described(&four, &cost("Found costs of Invalid")),
        "-7 cost, look at validity"
    );
}

#[test]
fn a_statement_is_judged_by_its_encoding_and_by_whether_it_is_accepted() {
    let text = "// RUN: llvm-mc %s | FileCheck %s\ns_nop 0\n";
    let file = TestFile::parse(text.into(), Language::Assembly);
    let (nop, error) = ("s_nop 0 ; encoding: [0x00]", ":[[@LINE-1]]:1: error: no");
    for (old, new, expected) in [
        (
            nop,
            "s_nop 0 ; encoding: [0x01]",
            "encoding ([0x00] to [0x01])",
        ),
        (nop, "s_nop 0x0 ; encoding: [0x00]", "printing (s_nop 0x0)"),
        (nop, "", "validity (now rejected)"),
        (error, "", "validity (now accepted)"),
        (error, ":[[@LINE-2]]:1: error: no", ""),
        ("", nop, ""),
    ] {
        let [old, new] = [old, new].map(|it| it.lines().map(Into::into).collect());
        let change = Change {
            function: Some("s_nop 0".into()),
            range: 0..text.len(),
            edits: Vec::new(),
            stale: vec![Stale {
                prefix: "CHECK".into(),
                range: 0..0,
                old,
                new,
            }],
        };
        let found = String::from_iter(
            differences(&change, &[&file])
                .iter()
                .map(ToString::to_string),
        );
        assert_eq!(found, expected);
    }
}
