//! Completion.

use expect_test::{Expect, expect};
use wavecheck_navigation::{Vocabulary, completions};

use crate::{IR, MIR, VARIABLES, fixture, place};

/// One line for each text: what would be replaced, and the labels.
fn check(texts: &[impl AsRef<str>], expected: Expect) {
    let words = |words: &str| words.split(' ').map(str::to_owned).collect();
    let vocabulary = Vocabulary {
        archs: words("amdgpu9.00 r600"),
        cpus: words("gfx900 gfx1100"),
        features: words("xnack"),
        llc_flags: words("--global-isel mcpu"),
        passes: words("legalizer"),
        intrinsics: words("llvm.amdgcn.workitem.id.x llvm.amdgcn.rcp"),
    };
    let lines = texts.iter().map(|text| {
        let (file, offset) = fixture(text.as_ref());
        let found = completions(&file, offset, &vocabulary);
        let labels: String = found
            .items
            .iter()
            .map(|item| format!(" {}", item.label))
            .collect();
        format!("«{}»{labels}\n", file.text()[found.range].escape_ascii())
    });
    expected.assert_eq(&lines.collect::<String>());
}

#[test]
fn triples_are_completed_in_two_steps() {
    check(
        &[
            "; RUN: llc -mtriple=am$0",
            "; RUN: llc -mtriple=amdgpu9.00-$0 < %s",
        ],
        expect![[r#"
        «am» amdgpu9.00 r600
        «amdgpu9.00-» amdgpu9.00-amd-amdhsa amdgpu9.00-amd-amdpal amdgpu9.00-mesa-mesa3d
    "#]],
    );
}

#[test]
fn run_lines() {
    let texts = [
        "; RUN: llc -mcpu=gf$0 < %s",
        "; RUN: llc -mattr=+a,-xn$0",
        "; RUN: llc -mattr=$0",
        "; RUN: llc \\\n; RUN: --glo$0 < %s",
        "; RUN: llc < %s | FileCheck -$0",
        "; RUN: llc -run-pass le$0",
        "; RUN: opt -passes='function(le$0",
        "; RUN: FileCheck -check-prefix=A\n; RUN: FileCheck --check-prefixes=A,G$0\n; GCN-NEXT: x\n; TODO: y",
        "; RUN: llc -o $0",
    ];
    check(
        &texts,
        expect![[r#"
        «gf» gfx900 gfx1100
        «xn» xnack
        «» +xnack
        «glo» global-isel mcpu
        «»
        «le» legalizer
        «le» legalizer
        «G» GCN A
        «»
    "#]],
    );
}

#[test]
fn prefixes_and_suffixes() {
    check(
        &["; $0", "; ONE-N$0", "; T$0: x", "; some prose$0"]
            .map(|line| format!("{VARIABLES}{line}")),
        expect![[r#"
        «» ALL: ONE: TWO: RUN:
        «ONE-N» ALL: ONE: ONE-NEXT: ONE-SAME: ONE-NOT: ONE-DAG: ONE-LABEL: ONE-EMPTY: ONE-COUNT- TWO: RUN:
        «T» ALL ONE TWO RUN
        «»
    "#]],
    );
}

#[test]
fn variables_in_scope() {
    let before =
        |anchor: &str, line: &str| VARIABLES.replacen(anchor, &format!("{line}\n{anchor}"), 1);
    let texts = [
        before("; ALL-LABEL: first", "; ALL: [[$0"),
        before("; TWO:", "; TWO: [[$0"),
        before("; TWO:", "; ONE: [[A:a]] v[[[R$0]]"),
        before("; ALL: last", "; ALL: [[#1+$0"),
        before("; ALL: fresh", "; ALL: [[$0"),
        before("; ALL: fresh", "; ALL: [[X]] $0"),
    ];
    check(
        &texts,
        expect![[r#"
        «» $KEPT GIVEN
        «» $KEPT
        «R» A REG $KEPT
        «» N
        «» $KEPT
        «»
    "#]],
    );
}

#[test]
fn names_in_code() {
    let ir = [
        "add i32 %$0i",
        "label %lo$0op",
        "call i32 @llvm.am$0dgcn",
        "poison) #$00",
        "!range !$00",
    ]
    .map(|cursor| place(IR, cursor));
    check(
        &ir,
        expect![[r#"
        «» n c entry loop i next more done cell
        «lo» entry loop done
        «llvm.am» count numbered llvm.amdgcn.workitem.id.x table resume llvm.amdgcn.rcp
        «» 0
        «» 0 1
    "#]],
    );
    check(
        &["S_BRANCH %bb.$01", "COPY $v$0gpr0"].map(|cursor| place(MIR, cursor)),
        expect![[r#"
        «bb.» stack.0 bb.0 0 1 wide bb.1 ir.out ir.0 ir-block.entry ir.slot ir-block.exit
        «v» vgpr0 exec
    "#]],
    );
    check(
        &["define void @f(i32 %a) {\n  call void @g(i32 %$0"],
        expect![[r#"
        «» a
    "#]],
    );
}
