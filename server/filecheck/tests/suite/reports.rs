//! What a report says beyond the first failure, and where it points.

use std::fmt::Write;

use expect_test::{Expect, expect};
use wavecheck_filecheck::{MatchMemo, matches};

use crate::{bytes, check, line_of, options};

fn expect_report(flags: &[&str], checks: &str, input: &str, expected: Expect) {
    let report = check(flags, checks, input);
    let mut text = String::new();
    for error in &report.errors {
        let place = error.range.clone().map(|range| &checks[range]);
        writeln!(text, "{:?} at {place:?}: {}", error.kind, error.message).unwrap();
    }
    for failure in &report.failures {
        let line = line_of(checks, failure.directive.range.start);
        let actual = failure.actual.clone().map(|range| &input[range]);
        writeln!(
            text,
            "{line}: {:?} {:?}, met {actual:?}",
            failure.kind, failure.expected
        )
        .unwrap();
    }
    expected.assert_eq(&text);
}

const STRAIGHT: &str = "CHECK: one\nCHECK-NEXT: two\nCHECK-NEXT: nop\nCHECK-NEXT: four\nCHECK-NEXT: nop\nCHECK-NEXT: six\n";

#[test]
fn each_changed_line_is_one_failure() {
    expect_report(
        &[],
        STRAIGHT,
        "one\n2\n3\nfour\nnop\n6\n",
        expect![[r#"
        2: NotFound "two", met Some("2")
        3: NotFound "nop", met Some("3")
        6: NotFound "six", met Some("6")
    "#]],
    );
}

#[test]
fn added_and_dropped_lines_do_not_cascade() {
    expect_report(
        &[],
        STRAIGHT,
        "one\nnew\nnop\ntwo\nnop\nfour\nnop\nsix\n",
        expect![[r#"
        2: OnLaterLine "two", met Some("new")
    "#]],
    );
    expect_report(
        &[],
        STRAIGHT,
        "one\ntwo\nfour\nnop\nsix\n",
        expect![[r#"
        3: OnLaterLine "nop", met Some("four")
    "#]],
    );
}

#[test]
fn uses_of_a_failed_definition_are_not_blamed() {
    let checks = "CHECK: [[A:%[0-9]+]] = load\nCHECK-NEXT: [[B:%[0-9]+]] = neg [[A]]\nCHECK-NOT: [[A]]\nCHECK-NEXT: ret [[B]]\n";
    expect_report(
        &[],
        checks,
        "%0 = loaf\n%1 = neg %0\nret %1\n",
        expect![[r#"
        1: NotFound "[[A:%[0-9]+]] = load", met Some("%0 = loaf")
    "#]],
    );
    expect_report(
        &[],
        checks,
        "%0 = loaf\n%1 = neg %0\nret %0\n",
        expect![[r#"
        1: NotFound "[[A:%[0-9]+]] = load", met Some("%0 = loaf")
        4: NotFound "ret [[B]]", met Some("ret %0")
    "#]],
    );
}

#[test]
fn a_match_too_far_down_costs_one_failure() {
    expect_report(
        &[],
        "CHECK: a1\nCHECK: b2\nCHECK: c3\nCHECK: d4\n",
        "b2\nc3\nd4\na1\n",
        expect![[r#"
        2: NotFound "b2", met Some("b2")
    "#]],
    );
}

const FUNCTIONS: &str = "CHECK-LABEL: first:\nCHECK: add\nCHECK-LABEL: second:\nCHECK: sub\nCHECK-LABEL: third:\nCHECK: mul\n";

#[test]
fn functions_around_a_missing_label_are_still_checked() {
    expect_report(
        &[],
        FUNCTIONS,
        "first:\nadc\nsecund:\nxor\nthird:\nmulx\n",
        expect![[r#"
        3: NotFound "second:", met Some("secund:")
        2: NotFound "add", met Some("adc")
    "#]],
    );
}

#[test]
fn a_moved_function_costs_one_failure() {
    expect_report(
        &[],
        FUNCTIONS,
        "second:\nsub\nthird:\nmul\nfirst:\nadd\n",
        expect![[r#"
        3: NotFound "second:", met Some("second:")
    "#]],
    );
}

#[test]
fn every_failing_dag_and_not_is_reported() {
    let checks =
        "CHECK-NOT: spill\nCHECK: go\nCHECK-DAG: load a\nCHECK-DAG: load b\nCHECK-DAG: store c\n";
    expect_report(
        &["--implicit-check-not=trap"],
        checks,
        "trap\nspill\ngo\nload b\nstore d\n",
        expect![[r#"
        2: ImplicitlyExcluded(0) "trap", met Some("trap")
        1: Excluded "spill", met Some("spill")
        3: NotFound "load a", met Some("load b")
        5: NotFound "store c", met Some("store d")
    "#]],
    );
}

#[test]
fn every_error_in_the_check_file_is_placed() {
    let checks =
        "A-NEXT: x\nA:  a\t\t{{(}} b\nA_NOT: x\nA-COUNT-0: x\nA-LABEL: [[X]]\nA: [[#1+]]\nA:\n";
    expect_report(
        &["--check-prefixes=A,B"],
        checks,
        "x\n",
        expect![[r#"
        BadDirective at Some("A-NEXT: x"): 'A-NEXT' needs an earlier 'A:' line to follow
        BadPattern at Some("{{(}}"): invalid regex: a '(' is not closed
        BadDirective at Some("A_NOT:"): 'A_NOT:' is misspelled: write '-' for the '_'
        BadDirective at Some("A-COUNT-0"): 'A-COUNT-0' needs a positive count, as in -COUNT-2:
        BadPattern at Some("[[X]]"): a -LABEL directive may not define or use variables
        BadPattern at Some("[[#1+]]"): expected a number or a variable before ']]'
        BadPattern at Some("A:"): this directive has no pattern
        UnusedPrefix("B") at None: no check strings found with prefix 'B:'
    "#]],
    );
}

#[test]
fn ranges_are_those_of_the_original_texts() {
    let checks = "; é\r\n;\tCHECK-LABEL:   f:\r\n;  CHECK-NEXT:\tmov   v0,  1  \r\n";
    let input = format!(
        "{}f:\r\n\tnop\r\n\tmov \t v0,   1\r\n",
        " \t x\r\n".repeat(500)
    );
    let report = check(&[], checks, &input);
    let [failure] = &report.failures[..] else {
        panic!("{report:?}")
    };
    assert_eq!(
        &checks[failure.directive.range.clone()],
        "CHECK-NEXT:\tmov   v0,  1"
    );
    assert_eq!(&checks[failure.label.clone().unwrap().pattern], "f:");
    assert_eq!(&input[failure.found.clone().unwrap()], "mov \t v0,   1");
    assert_eq!(&input[failure.actual.clone().unwrap()], "\tnop");
    assert!(failure.directive.plain_text);
}

#[test]
fn matches_give_places_and_values() {
    let checks = "CHECK-LABEL: f:\nCHECK: def [[R:v[0-9]+]]\nCHECK-LABEL: g:\nCHECK: use [[R]], [[#N:]]\nCHECK: end\n";
    let input = "f:\n def  v12\ng:\n use\tv12, 7\nend\n";
    let at = checks.find("use").unwrap();
    let found = matches(
        &options(&[]),
        &bytes(checks),
        &bytes(input),
        at..at,
        &MatchMemo::default(),
    );
    let [found] = &found[..] else {
        panic!("{found:?}")
    };
    assert_eq!(&input[found.input.clone()], "use\tv12, 7");
    let values: Vec<_> = found
        .values
        .iter()
        .map(|v| (v.name.as_str(), v.text.to_string(), v.defined))
        .collect();
    assert_eq!(
        values,
        [("R", "v12".into(), false), ("N", "7".into(), true)]
    );
    assert!(!found.directive.plain_text);
}
