//! Definitions and references. `=` marks a definition, and `>` where the cursor would jump.

use expect_test::{Expect, expect};
use wavecheck_navigation::{definition, references};

use crate::{IR, MIR, VARIABLES, fixture, marked_lines, place, with_either_line_ending};

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&with_either_line_ending(text, |text| {
        let (file, offset) = fixture(text);
        let (found, targets) = (references(&file, offset), definition(&file, offset));
        assert!(targets.iter().all(|target| {
            found
                .iter()
                .any(|one| one.range == *target && one.is_definition)
        }));
        let tag = |range, is_definition| {
            if targets.contains(range) {
                ">"
            } else if is_definition {
                "="
            } else {
                ""
            }
        };
        marked_lines(
            &file,
            found
                .iter()
                .map(|one| (tag(&one.range, one.is_definition), one.range.clone())),
        )
    }));
}

#[test]
fn a_value_belongs_to_its_function() {
    check(
        &place(IR, "ret i32 %next$0"),
        expect![[r#"
        %i = phi i32 [ 0, %entry ], [ «%next», %loop ]
        «>%next» = add i32 %i, 1
        %more = icmp ult i32 «%"next"», %n
        ret i32 «%next»
    "#]],
    );
}

#[test]
fn a_block_is_found_in_phis_and_block_addresses() {
    check(
        &place(IR, "%next, %lo$0op"),
        expect![[r#"
        br label «%loop»
        «>loop»: ; %loop in a comment
        %i = phi i32 [ 0, %entry ], [ %next, «%loop» ]
        br i1 %more, label «%loop», label %done
    "#]],
    );
    check(
        &place(IR, "@count, %$0done"),
        expect![[r#"
        @resume = addrspace(1) global ptr blockaddress(@count, «%done»)
        br i1 %more, label %loop, label «%done»
        «>done»:
    "#]],
    );
}

#[test]
fn module_level_names_cross_functions() {
    check(
        &place(IR, "call i32 @c$0ount"),
        expect![[r#"
        @resume = addrspace(1) global ptr blockaddress(«@count», %done)
        define i32 «>@count»(i32 %n, %cell %c) #0 {
        %next = call i32 «@count»(i32 %5, %cell poison) #0
    "#]],
    );
    check(
        &place(IR, "poison) $0#0"),
        expect![[r#"
        define i32 @count(i32 %n, %cell %c) «#0» {
        %next = call i32 @count(i32 %5, %cell poison) «#0»
        attributes «>#0» = { nounwind }
    "#]],
    );
    check(
        &place(IR, "!range !$00"),
        expect![[r#"
        %3 = call i32 @llvm.amdgcn.workitem.id.x(), !range «!0»
        %6 = load i32, ptr addrspace(1) @table, !range «!0», !note !1
        «>!0» = !{i32 0, i32 64}
        !1 = !{«!0», !"```"}
    "#]],
    );
    check(
        &place(IR, "%c$0ell poison"),
        expect![[r#"
        «>%cell» = type { i32 }
        define i32 @count(i32 %n, «%cell» %c) #0 {
        %next = call i32 @count(i32 %5, «%cell» poison) #0
    "#]],
    );
}

#[test]
fn machine_names_reach_the_yaml_and_the_ir() {
    check(
        &place(MIR, "COPY %$00"),
        expect![[r#"
        - { id: «0», class: vgpr_32 }
        «>%0» = COPY $vgpr0
        undef %wide.sub0:vreg_64 = COPY «%0»
        %wide.sub1:vreg_64 = COPY «%0»
        GLOBAL_STORE_DWORD %wide, «%0», 0, 0, implicit $exec :: (store (s32) into %ir.out, addrspace 1)
        GLOBAL_STORE_DWORD %wide, «%0», 0, 0, implicit $exec :: (store (s32) into %ir.0, addrspace 1)
    "#]],
    );
    check(
        &place(MIR, "DWORD %w$0ide"),
        expect![[r#"
        undef «>%wide».sub0:vreg_64 = COPY %0
        «>%wide».sub1:vreg_64 = COPY %0
        GLOBAL_STORE_DWORD «%wide», %0, 0, 0, implicit $exec :: (store (s32) into %ir.out, addrspace 1)
        GLOBAL_STORE_DWORD «%wide», %0, 0, 0, implicit $exec :: (store (s32) into %ir.0, addrspace 1)
    "#]],
    );
    check(
        &place(MIR, "S_BRANCH %b$0b.1"),
        expect![[r#"
        S_BRANCH «%bb.1»
        «>bb.1» (%ir-block.exit):
    "#]],
    );
    check(
        &place(MIR, "%stack.0.s$0lot"),
        expect![[r#"
        «>%slot» = alloca i32, addrspace(5)
        - { id: 0, name: «slot», size: 4 }
        %1:_(p5) = G_FRAME_INDEX %stack.0.«slot»
    "#]],
    );
    check(
        &place(MIR, "name: s$0pill"),
        expect![[r#"
        define void «>@spill»(ptr addrspace(1) %out, ptr addrspace(1) %0) {
        name: «=spill»
    "#]],
    );
}

#[test]
fn broken_code_still_resolves() {
    check(
        "define void @f(i32 %a) {\n  call void @g(i32 %a, \"\n  %b = add [ %a$0\ndefine void @h(i32 %a) {",
        expect![[r#"
        define void @f(i32 «>%a») {
        call void @g(i32 «%a», "
        %b = add [ «%a»
    "#]],
    );
}

#[test]
fn a_variable_joins_the_definitions_that_reach_one_use() {
    check(
        &place(VARIABLES, "use [[R$0EG"),
        expect![[r#"
        ; ONE: one [[«>REG»:v.]]
        ; TWO: two [[«>REG»:v.]]
        ; ALL: use [[«REG»]] [[OTHER:s.]]
        ; ALL: again [[«REG»]] [[OTHER]] [[#N:]]
    "#]],
    );
    check(
        &place(VARIABLES, "one [[R$0EG"),
        expect![[r#"
        ; ONE: one [[«>REG»:v.]]
        ; TWO: two [[«=REG»:v.]]
        ; ALL: use [[«REG»]] [[OTHER:s.]]
        ; ALL: again [[«REG»]] [[OTHER]] [[#N:]]
    "#]],
    );
}

#[test]
fn an_exclusion_sees_the_definition_that_follows_it() {
    check(
        &place(VARIABLES, "NOT: [[R$0EG"),
        expect![[r#"
        ; ALL-NOT: [[«REG»]]!
        ; ALL: step [[#N:N+1]] [[«>REG»:v.]]
    "#]],
    );
}

#[test]
fn a_numeric_variable_is_used_before_it_is_redefined() {
    check(
        &place(VARIABLES, "N:$0N+1"),
        expect![[r#"
        ; ALL: again [[REG]] [[OTHER]] [[#«>N»:]]
        ; ALL: step [[#N:«N»+1]] [[REG:v.]]
    "#]],
    );
}

#[test]
fn a_variable_may_come_from_the_command_line() {
    check(
        &place(VARIABLES, "[[G$0IVEN"),
        expect![[r#"
        ; RUN: FileCheck --check-prefixes=ALL,ONE --enable-var-scope -D«>GIVEN»=g %s
        ; RUN: FileCheck --check-prefixes=ALL,TWO --enable-var-scope -D«>GIVEN»=g %s
        ; ALL: [[«GIVEN»]] [[$KEPT:k.]]
    "#]],
    );
}

#[test]
fn a_label_ends_a_variable_only_under_var_scope() {
    let checks = "; CHECK: [[X:a]] [[$Y:b]]\n; CHECK-LABEL: f\n; CHECK: [[X]] [[$Y]]\n";
    let scoped = format!("; RUN: FileCheck --enable-var-scope %s\n{checks}");
    check(
        &place(&scoped, "[[$0X]]"),
        expect![[r#"
        ; CHECK: [[«X»]] [[$Y]]
    "#]],
    );
    check(
        &place(&scoped, "[[$Y$0]]"),
        expect![[r#"
        ; CHECK: [[X:a]] [[«>$Y»:b]]
        ; CHECK: [[X]] [[«$Y»]]
    "#]],
    );
    check(
        &place(&format!("; RUN: FileCheck %s\n{checks}"), "[[$0X]]"),
        expect![[r#"
        ; CHECK: [[«>X»:a]] [[$Y:b]]
        ; CHECK: [[«X»]] [[$Y]]
    "#]],
    );
}

#[test]
fn a_prefix_is_defined_by_its_run_lines() {
    check(
        &place(VARIABLES, "; O$0NE"),
        expect![[r#"
        ; RUN: FileCheck --check-prefixes=ALL,«>ONE» --enable-var-scope -DGIVEN=g %s
        ; «ONE»: one [[REG:v.]]
    "#]],
    );
}
