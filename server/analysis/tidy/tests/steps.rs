//! What each step proposes. The end-to-end tests prove such edits against LLVM.

use expect_test::{Expect, expect};
use wavecheck_script::apply;
use wavecheck_testfile::{Language, TestFile};
use wavecheck_tidy::{Step, most_of};

#[track_caller]
fn check(language: Language, steps: &[Step], text: &str, expected: Expect) {
    let tidied = steps.iter().fold(text.as_bytes().to_vec(), |text, step| {
        let file = TestFile::parse(text.into(), language);
        apply(file.text(), &step.proposals(&file).concat())
    });
    expected.assert_eq(str::from_utf8(&tidied).unwrap());
}

#[test]
fn names_cover_an_entry_block_that_only_a_phi_mentions() {
    let text = "\
define i32 @f(i32 %0, i1 %add) {
  br i1 %add, label %2, label %4
2:                ; preds = %1
  %3 = add i32 %0, 1
  br label %4
4:
  %5 = phi i32 [ %0, %1 ], [ %3, %2 ]
  ret i32 %5
}
define i32 @implicit(i32) {
  %2 = add i32 %0, 1
  ret i32 %2
}
";
    check(
        Language::Ir,
        &[Step::Names],
        text,
        expect![[r#"
        define i32 @f(i32 %arg, i1 %add) {
        entry:
          br i1 %add, label %bb, label %bb1
        bb:
          %add1 = add i32 %arg, 1
          br label %bb1
        bb1:
          %phi = phi i32 [ %arg, %entry ], [ %add1, %bb ]
          ret i32 %phi
        }
        define i32 @implicit(i32) {
          %2 = add i32 %0, 1
          ret i32 %2
        }
    "#]],
    );
}

#[test]
fn machine_code_loses_its_references_and_keeps_offsets() {
    let text = "\
---
name: f
stack:
  - { id: 0, name: slot, size: 4 }
body: |
  bb.0.entry (align 16):
    %0:vgpr_32 = LOAD %stack.0.slot :: (load (s32) from %ir.p + 4, basealign 16, !tbaa !3, addrspace 1)
    STORE %0, debug-location !7 :: (store (s32) into `ptr addrspace(1) poison`, addrspace 1)
    S_BRANCH %bb.1
  bb.1 (%ir-block.\"a b\"):
    CALL @g :: (load (s64) from got)
...
";
    check(
        Language::Mir,
        &[Step::IrReferences],
        text,
        expect![[r#"
        ---
        name: f
        stack:
          - { id: 0, size: 4 }
        body: |
          bb.0 (align 16):
            %0:vgpr_32 = LOAD %stack.0 :: (load (s32) from unknown-address + 4, basealign 16, addrspace 1)
            STORE %0 :: (store (s32), addrspace 1)
            S_BRANCH %bb.1
          bb.1:
            CALL @g :: (load (s64) from got)
        ...
    "#]],
    );
}

#[test]
fn a_register_table_moves_into_the_code_unless_it_has_hints() {
    let text = "\
---
name: plain
registers:
- { id: 9, class: vreg_64 }
- { id: 4, class: _ }
body: |
  bb.3:
    undef %9.sub0 = COPY %4(s32)
    %4(s32) = G_IMPLICIT_DEF
...
---
name: hinted
registers:
  - { id: 5, class: vgpr_32, preferred-register: '%2' }
body: |
  bb.0:
    %2:vgpr_32 = COPY %5
...
";
    let steps = [
        Step::Fields(0),
        Step::Fields(1),
        Step::RegisterTable,
        Step::Numbers,
    ];
    check(
        Language::Mir,
        &steps,
        text,
        expect![[r#"
        ---
        name: plain
        body: |
          bb.0:
            undef %0.sub0:vreg_64 = COPY %1(s32)
            %1:_(s32) = G_IMPLICIT_DEF
        ...
        ---
        name: hinted
        registers:
          - { id: 0, class: vgpr_32, preferred-register: '%1' }
        body: |
          bb.0:
            %1:vgpr_32 = COPY %0
        ...
    "#]],
    );
}

#[test]
fn of_two_that_cannot_both_go_the_first_does() {
    let holds =
        |some: &[u8]| Ok::<_, ()>(!(some.contains(&3) || some.contains(&1) && some.contains(&5)));
    assert_eq!(most_of(&[0, 1, 2, 3, 4, 5], holds), Ok(vec![0, 1, 2, 4]));
}
