//! Where the default departs from the script, because that would do harm.

use expect_test::expect;
use wavecheck_generate::{Memo, Reason};

use crate::fixture::*;

#[test]
fn brackets_and_dots_stay_literal() {
    let output = format!(
        "@t = global [1 x [1 x i8]] [[1 x i8] c\"a\"]\n@s = global [4 x i8] c\"%.2f\"\n{F}"
    );
    let case = case("--check-globals", F, &output);
    assert!(case.forced().contains("%dot2f"));
    case.check_repair(
        "]] [[1 x i8]",
        expect![[r#"
        ;.
        ; CHECK: @t = global [1 x [1 x i8]] {{\[\[}}1 x i8] c"a"]
        ; CHECK: @s = global [4 x i8] c"%.2f"
        ;.
        define void @f() {
        ; CHECK-LABEL: @f(
        ; CHECK-NEXT:    ret void
        ;
          ret void
        }
    "#]],
    );
    let repaired = case.updated();
    assert_eq!(case.llvm(24).forced(), repaired);
}

#[test]
fn quoted_names_are_found() {
    let source = "define void @\"a b\"(i8 %\"x y\") {\n  ret void\n}\n";
    case("--version 3", source, source).check_repair(
        source,
        expect![[r#"
        define void @"a b"(i8 %"x y") {
        ; CHECK-LABEL: define void @"a b"(i8 %"x y") {
        ; CHECK-NEXT:    ret void
        ;
          ret void
        }
    "#]],
    );
}

#[test]
fn one_function_leaves_the_checks_of_others() {
    let g = F.replace("@f", "@g");
    let case = case(
        "--function g",
        &format!("{NAMED}{g}"),
        &format!("{RENUMBERED}{g}"),
    );
    assert!(!case.forced().contains("[[SUM]]"));
    expect![[r#"
        define void @g() {
        ; CHECK-LABEL: @g(
        ; CHECK-NEXT:    ret void
        ;
          ret void
        }
    "#]]
    .assert_eq(case.updated().strip_prefix(NAMED).unwrap());
}

#[test]
fn hand_written_checks_are_kept() {
    let source = NAMED.replace("add i8 [[TMP1]], 1", "add i8 [[TMP1]], {{1|2}}")
        + "; CHECK: attributes #0 = { \"a@b\" }\n";
    let output = format!("{RENUMBERED}attributes #0 = {{ \"a@b\" }}\n");
    let text = case("", &source, &output).updated();
    assert!(
        text.contains("@new()") && text.contains("{{1|2}}") && text.contains("a@b"),
        "{text}"
    );
}

#[test]
fn removed_checks_of_created_variables_stay_removed() {
    let function = "define void @f() {\n  store ptr @made.a, ptr @made.b, align 8\n  ret void\n}\n";
    let output = format!("@made.a = global i8 0\n@made.b = global ptr null\n{function}");
    let checked = case("", &format!("\n{F}"), &output).updated();
    let case = case("--check-globals", &checked, &output);
    let (text, generated) = case.generate(&checked, false, &Memo::default());
    assert_eq!(text, checked);
    assert_eq!(
        generated
            .left
            .iter()
            .map(|left| &left.reason)
            .collect::<Vec<_>>(),
        [&Reason::GlobalsRemoved]
    );
    assert!(case.forced().contains("; CHECK: @made.a = "));
}

#[test]
fn function_without_a_closing_line_ends_at_the_checks_of_globals() {
    for source in [
        "define void @f() { ret void }\n",
        "define void @f() {\n  ret void\n} ; of f\n",
    ] {
        let text = case("--version 5", source, LOOP).updated();
        assert!(
            text.contains("[[DOTI]]") && text.ends_with("mustprogress\"}\n;.\n"),
            "{text}"
        );
    }
}

#[test]
fn nothing_is_appended_to_a_disabled_region() {
    let source = format!("{F}; UTC_ARGS: --disable\n");
    let case = case("--version 5", &source, LOOP);
    assert!(case.forced().ends_with(";.\n"));
    assert!(case.updated().ends_with("--disable\n"));
}

#[test]
fn function_that_other_changes_free_is_updated_at_once() {
    // Until B has a check FileCheck matches nothing, which hides that the odd directive already fails.
    let source = "define void @f() {\n; BOTH-LABEL: @f(\n; see BOTH: absent\n  ret void\n}\n";
    let case = case("", source, F).second_run(F);
    let (once, generated) = case.generate(source, false, &Memo::default());
    assert_eq!(generated.left.len(), 1);
    assert_eq!(case.generate(&once, false, &Memo::default()).0, once);
    assert!(once.contains("BOTH-NEXT:    ret void"), "{once}");
}
