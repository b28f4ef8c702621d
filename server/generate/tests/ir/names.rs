//! The names of the checks' variables.

use expect_test::expect;
use wavecheck_generate::Memo;

use crate::fixture::*;

#[test]
fn variables_keep_their_names() {
    case("", NAMED, RENUMBERED).check(expect![[r#"
        define void @f() {
        ; CHECK-LABEL: @f(
        ; CHECK-NEXT:    [[TMP2:%.*]] = call i8 @new()
        ; CHECK-NEXT:    [[TMP1:%.*]] = call i8 @a()
        ; CHECK-NEXT:    [[SUM:%.*]] = add i8 [[TMP1]], 1
        ; CHECK-NEXT:    ret i8 [[SUM]]
        ;
          ret void
        }
    "#]]);
}

#[test]
fn names_settle_in_one_update() {
    // The script cannot read the labels that it writes with this flag, and so forgets the names.
    let case = case("--function-signature", NAMED, RENUMBERED);
    assert!(case.forced().contains("[[SUM]]"));
    assert_eq!(
        case.updated(),
        case.generate(&case.forced(), true, &Memo::default()).0
    );
}

const CLASH: &str = "\
define i8 @f(i8 %a.b, i8 %a_b) {
  %1 = add i8 %a.b, %a_b
  %tmp1 = add i8 %1, 1
  %r = add i8 %1, %tmp1
  ret i8 %r
}
";

#[test]
fn values_that_suggest_one_name_get_two() {
    case("--version 3", F, CLASH).check_repair(
        "add i8 [[TMP1]], [[TMP1]]",
        expect![[r#"
        define void @f() {
        ; CHECK-LABEL: define i8 @f(
        ; CHECK-SAME: i8 [[A_B:%.*]], i8 [[A_B1:%.*]]) {
        ; CHECK-NEXT:    [[TMP1:%.*]] = add i8 [[A_B]], [[A_B1]]
        ; CHECK-NEXT:    [[TMP2:%.*]] = add i8 [[TMP1]], 1
        ; CHECK-NEXT:    [[R:%.*]] = add i8 [[TMP1]], [[TMP2]]
        ; CHECK-NEXT:    ret i8 [[R]]
        ;
          ret void
        }
    "#]],
    );
}

#[test]
fn prefix_keeps_named_values_from_numbered_ones() {
    let text = case("--prefix-filecheck-ir-name IR", F, CLASH).forced();
    assert!(text.contains("add i8 [[TMP1]], [[IRTMP1]]"), "{text}");
}

#[test]
fn memo_follows_where_a_global_is_first_used() {
    let function =
        |name, attributes| format!("define void @{name}(){attributes} {{\n  ret void\n}}\n");
    let source = function("f", "") + &function("g", "");
    let memo = Memo::default();
    for (attributes, expected) in [(" #0", ") #[[ATTR0]] {"), ("", ") #[[ATTR0:[0-9]+]] {")] {
        let output = function("f", attributes) + &function("g", " #0");
        let (text, _) = case("--version 3", &source, &output).generate(&source, false, &memo);
        assert!(
            text.split("@g").last().unwrap().contains(expected),
            "{text}"
        );
    }
}

#[test]
fn variables_are_not_named_like_the_keywords_of_lit() {
    let f = "define i32 @f(i32 %dry.run) {\nentry:\n  br label %unsupported\n\nunsupported:\n  ret i32 %dry.run\n}\n";
    let case = case("--version 5", f, f);
    let (text, generated) = case.generate(f, false, &Memo::default());
    assert_eq!(generated.left, []);
    assert!(
        text.contains("[[DRY_RUN_:%.*]]") && text.contains("[[UNSUPPORTED_:.*]]"),
        "{text}"
    );
    assert_eq!(case.generate(&text, false, &Memo::default()).1.changes, []);
    assert!(case.forced().contains("[[DRY_RUN:%.*]]"));
}

#[test]
fn variables_are_not_named_like_the_prefix_of_another_run() {
    let f = "define i32 @f(i32 %isa, i32 %check) {\n  ret i32 %isa\n}\n";
    let other =
        "; RUN: llc -mtriple=amdgcn < %s | FileCheck --check-prefix=ISA %s\n; ISA: s_setpc\n";
    let (text, generated) =
        case("--version 5", f, f).generate(&format!("{other}{f}"), false, &Memo::default());
    assert_eq!(generated.left, []);
    assert!(
        text.contains("i32 [[ISA_:%.*]], i32 [[CHECK:%.*]]"),
        "{text}"
    );
}
