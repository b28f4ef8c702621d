//! Costly patterns are refused, and awkward ones are not.

use wavecheck_filecheck::ErrorKind;

use crate::check;

fn assert_refused(pattern: &str, input: &str) {
    let report = check(&[], &format!("CHECK: {pattern}\n"), input);
    assert_eq!(
        report.errors.first().map(|error| &error.kind),
        Some(&ErrorKind::TooCostly)
    );
    assert!(report.errors[0].range.is_some());
    assert_eq!(report.exit_code(), 2);
}

#[test]
fn oversized_patterns_are_refused() {
    assert_refused("{{(((ab){255}){255}){255} }}", "ab");
    assert_refused(&format!("{{{{{}}}}}", "(".repeat(100_000)), "a");
    assert_refused(&format!("[[#{}]]", "(".repeat(100_000)), "1");
    assert_refused(&format!("[[#1{}]]", "+1".repeat(100_000)), "1");
    assert_refused(&"{{a}}".repeat(20_000), "a");
    assert_refused(&"{{((ab){99}){99}c}}\nCHECK-LABEL: ".repeat(9), "a");
    assert_refused("[[#%.4000000000u,1]]", "1");
}

#[test]
fn runaway_searches_are_refused() {
    assert_refused(
        "[[X:(a|aa)+]]b[[X]]c",
        &format!("{}b{}c", "a".repeat(90), "a".repeat(91)),
    );
    assert_refused("[[X:(ab)+]]c[[X]]", &format!("{0}c{0}", "ab".repeat(5_000)));
    assert_refused("[[#N:]]", &"7".repeat(100_000));
}

#[test]
fn many_wildcards_on_a_long_line_stay_within_the_limits() {
    let report = check(
        &[],
        &format!("CHECK: {}{{{{[b]}}}}\n", "{{.*}}a".repeat(20)),
        &"a".repeat(200_000),
    );
    assert_eq!(report.exit_code(), 1);
}

#[test]
fn a_wildcard_may_span_a_large_input() {
    let input = format!("begin\n{}end\n", "line\n".repeat(200_000));
    assert!(check(&[], "CHECK: begin{{(.|[[:space:]])*}}end\n", &input).passed());
}

#[test]
fn an_earlier_failure_settles_the_verdict() {
    let report = check(&[], "CHECK: absent\nCHECK: [[#N:]]\n", &"7".repeat(100_000));
    assert_eq!((report.exit_code(), report.failures.len()), (1, 1));
}

#[test]
fn searching_in_vain_is_bounded() {
    let input = "line\n".repeat(2 << 20);
    for suffix in ["", "-DAG", "-LABEL"] {
        let report = check(
            &[],
            &format!("CHECK{suffix}: absent\n").repeat(10_000),
            &input,
        );
        assert_eq!(report.exit_code(), 1);
        assert_eq!(report.failures[0].directive.range.start, 0);
        assert!((2..100).contains(&report.failures.len()), "CHECK{suffix}");
    }
}

#[test]
fn thousands_of_equal_dag_directives_are_refused_and_hundreds_are_not() {
    let report = |count| {
        check(
            &[],
            &"CHECK-DAG: nop\n".repeat(count),
            &"nop\n".repeat(count),
        )
    };
    assert!(report(900).passed());
    let [error] = &report(20_000).errors[..] else {
        panic!("one error is expected")
    };
    assert_eq!(error.kind, ErrorKind::TooCostly);
    assert!(error.message.contains("-DAG"), "{}", error.message);
}

#[test]
fn definitions_cannot_square_a_number_again_and_again() {
    let flags = [&["-D#N=99"][..], &["-D#N=mul(N,N)"; 20]].concat();
    assert!(check(&flags[..10], "CHECK: a\n", "a").passed());
    let report = check(&flags, "CHECK: a\n", "a");
    assert_eq!(report.exit_code(), 2);
    assert!(
        report.errors[0].message.contains("digits at most"),
        "{report:?}"
    );
}
