//! Renames, and refusals.

use expect_test::{Expect, expect};
use wavecheck_navigation::{prepare_rename, rename};

use crate::{IR, MIR, VARIABLES, changed_lines, fixture, marked_lines, place};

/// Tries each pair of a cursor and a new name.
fn check(text: &str, renames: &[(&str, &str)], expected: Expect) {
    let outcomes = renames.iter().map(|(cursor, new)| {
        let (file, offset) = fixture(&place(text, cursor));
        rename(&file, offset, new).map_or_else(
            |error| format!("refused: {error}\n"),
            |edits| changed_lines(&file, &edits),
        )
    });
    expected.assert_eq(&outcomes.collect::<String>());
}

#[test]
fn the_sigil_is_no_part_of_the_name() {
    let (file, offset) = fixture(&place(MIR, "$0%ir.out"));
    expect![[r#"
        GLOBAL_STORE_DWORD %wide, %0, 0, 0, implicit $exec :: (store (s32) into %ir.«out», addrspace 1)
    "#]].assert_eq(&marked_lines(&file, [("", prepare_rename(&file, offset).unwrap())]));
}

#[test]
fn ir_names() {
    check(
        IR,
        &[
            ("ret i32 %$0next", "%sum"),
            ("d$0one:", "out"),
            ("%$03 =", "id"),
            ("#$00", "7"),
            ("!$01 =", "!5"),
        ],
        expect![[r#"
        %i = phi i32 [ 0, %entry ], [ %sum, %loop ]
        %sum = add i32 %i, 1
        %more = icmp ult i32 %sum, %n
        ret i32 %sum
        @resume = addrspace(1) global ptr blockaddress(@count, %out)
        br i1 %more, label %loop, label %out
        out:
        %id = call i32 @llvm.amdgcn.workitem.id.x(), !range !0
        define i32 @count(i32 %n, %cell %c) #7 {
        %next = call i32 @count(i32 %5, %cell poison) #7
        attributes #7 = { nounwind }
        %6 = load i32, ptr addrspace(1) @table, !range !0, !note !5
        !named = !{!5}
        !5 = !{!0, !"```"}
    "#]],
    );
}

#[test]
fn ir_names_that_would_break_the_test() {
    let renames = [
        ("%$0more", "loop"),
        ("%$0more", "cell"),
        ("%$0more", "1st"),
        ("%$0more", ""),
        ("%$00, i32)", "first"),
        ("%$02", "entry"),
        ("@$0table", "count"),
        ("@$0table", "llvm.used"),
        ("@$0llvm", "id"),
        ("!$00 =", "1"),
        ("!$00 =", "range"),
        ("!$0named", "other"),
        ("p$0hi", "other"),
    ];
    check(
        IR,
        &renames,
        expect![[r#"
        refused: `loop` is already in use in this function; choose another name
        refused: `cell` is already in use for a type; choose another name
        refused: `1st` cannot be the new name: a name starts with a letter, `_` or `.`, and goes on with those, digits, `-` and `$`
        refused: `` cannot be the new name: a name starts with a letter, `_` or `.`, and goes on with those, digits, `-` and `$`
        refused: `%0` cannot be renamed: that would renumber an unnamed value or block that is used by its number; name that one first
        refused: `%2` cannot be renamed: the function does not write its definition; give the value or block a name there first
        refused: `count` is already in use in this test; choose another name
        refused: `llvm.used` cannot be the new name: names that start with `llvm.` belong to LLVM
        refused: `@llvm.amdgcn.workitem.id.x` cannot be renamed: LLVM gives this name its meaning
        refused: `1` is already in use in this test; choose another name
        refused: `range` cannot be the new name: this can only have a number
        refused: `!named` cannot be renamed: LLVM looks this metadata up by its name
        refused: nothing here can be renamed: put the cursor on a name in code, a check prefix or a FileCheck variable
    "#]],
    );
    check(
        "$f = comdat any\ndefine void @f() comdat {\n  ret void\n}",
        &[("@$0f", "g")],
        expect![[r#"
        refused: `@f` cannot be renamed: a comdat has the same name, and may be tied to it by that
    "#]],
    );
}

#[test]
fn ir_and_mir_names_stay_in_step() {
    let renames = [
        ("%$0slot", "tmp"),
        ("bb.0.$0entry", "start"),
        ("name: $0spill", "fill"),
        ("%$01:", "frame"),
        ("%bb.$01", "4"),
    ];
    check(
        MIR,
        &renames,
        expect![[r#"
        %tmp = alloca i32, addrspace(5)
        - { id: 0, name: tmp, size: 4 }
        %1:_(p5) = G_FRAME_INDEX %stack.0.tmp
        start:
        bb.0.start:
        define void @fill(ptr addrspace(1) %out, ptr addrspace(1) %0) {
        name: fill
        %frame:_(p5) = G_FRAME_INDEX %stack.0.slot
        S_BRANCH %bb.4
        bb.4 (%ir-block.exit):
    "#]],
    );
}

#[test]
fn mir_names_that_would_break_the_test() {
    let renames = [
        ("COPY %$00", "x"),
        ("%$0wide", "1"),
        ("%$0wide", "a.b"),
        ("%$0wide", "stack"),
        ("%bb.$01", "end"),
        ("$v$0gpr0", "x"),
        ("%$00)", "x"),
    ];
    check(
        MIR,
        &renames,
        expect![[r#"
        refused: `x` cannot be the new name: the YAML above the body lists this register, and takes only numbers
        refused: `1` is already in use in this function; choose another name
        refused: `a.b` cannot be the new name: a register has a number, or a name of letters, digits and `_`
        refused: `stack` cannot be the new name: MIR reserves it
        refused: `end` cannot be the new name: a machine block has a number; the name after it is that of its IR block
        refused: `$vgpr0` cannot be renamed: it is a register of the hardware
        refused: `%0` cannot be renamed: that would renumber an unnamed value or block that is used by its number; name that one first
    "#]],
    );
}

const CHECKED: &str = "\
; RUN: opt -S < %s | FileCheck %s
; CHECK-LABEL: @add(
; CHECK: entry:
; CHECK: %tmp = add i32 %tmp1, [[tmp:%.*]]
; CHECK-NOT: %tmp
; CHECK-LABEL: @add.1(
; CHECK: call i32 @add(i32 %tmp)
; ASM-LABEL: {{^}}add:
; ASM: ; %entry
; ASM: .set add.num_vgpr, max(add.1.num_vgpr)
; ASM: s_add_u32 s4, s4, add@rel32@lo+4
define i32 @add(i32 %tmp1) {
entry:
  %tmp = add i32 %tmp1, 1
  ret i32 %tmp
}
define i32 @add.1(i32 %tmp) {
; MIR: bb.0.entry:
; MIR: (load (s32) from %ir.tmp)
entry:
  ret i32 %tmp
}
";

#[test]
fn a_name_takes_its_own_checks_along() {
    let renames = [
        ("  %$0tmp =", "sum"),
        ("i32 @$0add(i32 %tmp1", "plus"),
        ("add.1(i32 %$0tmp", "x"),
        ("{\n$0entry", "top"),
        ("tmp)\n$0entry", "top"),
    ];
    check(
        CHECKED,
        &renames,
        expect![[r#"
        ; CHECK: %sum = add i32 %tmp1, [[tmp:%.*]]
        ; CHECK-NOT: %sum
        %sum = add i32 %tmp1, 1
        ret i32 %sum
        ; CHECK-LABEL: @plus(
        ; CHECK: call i32 @plus(i32 %tmp)
        ; ASM-LABEL: {{^}}plus:
        ; ASM: .set plus.num_vgpr, max(add.1.num_vgpr)
        ; ASM: s_add_u32 s4, s4, plus@rel32@lo+4
        define i32 @plus(i32 %tmp1) {
        ; CHECK: call i32 @add(i32 %x)
        define i32 @add.1(i32 %x) {
        ; MIR: (load (s32) from %ir.x)
        ret i32 %x
        ; CHECK: top:
        ; ASM: ; %top
        top:
        ; MIR: bb.0.top:
        top:
    "#]],
    );
}

const PREFIXES: &str = "\
; DEFINE: %{check} = FileCheck --check-prefix BUF
; RUN: llc < %s | %{check} %s
; RUN: llc < %s | FileCheck -check-prefixes=GFX9-BUF,\\
; RUN:   --check-prefixes='BUF,BUF2' %s
; RUN: llc < %s | FileCheck %s
; BUF-LABEL: f: BUF
; GFX9-BUF: a
; BUF2-NEXT: Size: 4
; CHECK: b
loop:
";

#[test]
fn a_prefix_leaves_longer_ones_alone() {
    check(
        PREFIXES,
        &[("; B$0UF-LABEL", "MEM"), ("; C$0HECK", "ALL")],
        expect![[r#"
        ; DEFINE: %{check} = FileCheck --check-prefix MEM
        ; RUN:   --check-prefixes='MEM,BUF2' %s
        ; MEM-LABEL: f: BUF
        ; RUN: llc < %s | FileCheck --check-prefix=ALL %s
        ; ALL: b
    "#]],
    );
}

#[test]
fn prefixes_that_would_change_what_is_checked() {
    let renames = [
        "BUF2", "CHECK", "Size", "loop", "X-NEXT", "DRYRUN", "COM", "9X", "A B",
    ]
    .map(|new| ("; B$0UF-LABEL", new));
    check(
        PREFIXES,
        &renames,
        expect![[r#"
        refused: `BUF2` is already in use in this test; choose another name
        refused: `CHECK` is already in use in this test; choose another name
        refused: `Size` is already in use in this test; choose another name
        refused: `loop` is already in use in this test; choose another name
        refused: `X-NEXT` cannot be the new name: it ends like a directive's suffix
        refused: `DRYRUN` cannot be the new name: lit or FileCheck would read it as a keyword
        refused: `COM` cannot be the new name: lit or FileCheck would read it as a keyword
        refused: `9X` cannot be the new name: a prefix starts with a letter, and has only letters, digits, `-` and `_`
        refused: `A B` cannot be the new name: a prefix starts with a letter, and has only letters, digits, `-` and `_`
    "#]],
    );
    check(
        "; DEFINE: %{n} = 9\n; RUN: FileCheck --check-prefix=G%{n} %s\n; G9: a\n",
        &[("; G$09", "H")],
        expect![[r#"
        refused: `G9` cannot be renamed: a RUN line puts it together from substitutions; edit that line by hand
    "#]],
    );
    check(
        "; RUN: FileCheck --check-prefix=A %S/other.ll\n",
        &[("=$0A", "B")],
        expect![[r#"
        refused: `A` cannot be renamed: a RUN line looks for it in another file
    "#]],
    );
}

#[test]
fn a_variable_may_take_a_name_that_is_dead_there() {
    check(
        VARIABLES,
        &[("fresh [[$0REG", "OTHER"), ("[[$0GIVEN", "ARG")],
        expect![[r#"
        ; ALL: fresh [[OTHER:v.]] [[OTHER]] [[$KEPT]]
        ; RUN: FileCheck --check-prefixes=ALL,ONE --enable-var-scope -DARG=g %s
        ; RUN: FileCheck --check-prefixes=ALL,TWO --enable-var-scope -DARG=g %s
        ; ALL: [[ARG]] [[$KEPT:k.]]
    "#]],
    );
}

#[test]
fn no_name_may_become_a_directive() {
    check(
        VARIABLES,
        &[("use [[$0REG", "TWO"), ("use [[$0REG", "DRYRUN")],
        expect![[r#"
        refused: `TWO` is already in use as a check prefix; choose another name
        refused: `DRYRUN` cannot be the new name: lit or FileCheck would read it as a keyword
    "#]],
    );
    check(
        PREFIXES
            .replace("loop:", "define void @f() {\nloop:")
            .as_str(),
        &[("l$0oop", "a.BUF-NEXT")],
        expect![[r#"
        refused: `a.BUF-NEXT` is already in use as a check prefix; choose another name
    "#]],
    );
}

#[test]
fn variables_that_would_bind_differently() {
    check(
        VARIABLES,
        &[
            ("use [[$0REG", "OTHER"),
            ("[[$K$0EPT", "KEPT"),
            ("fresh [[$0REG", "N"),
            ("use [[$0REG", "A-B"),
        ],
        expect![[r#"
        refused: `OTHER` is already in use where this variable is used; choose another name
        refused: `KEPT` is already in use where this variable is used; choose another name
        refused: `N` is already in use where this variable is used; choose another name
        refused: `A-B` cannot be the new name: a variable has only letters, digits and `_`, after an optional `$`, and does not start with a digit
    "#]],
    );
}
