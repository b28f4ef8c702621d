//! Broken code, which is the usual state of a test while it is typed.

use bstr::ByteSlice;
use wavecheck_incremental::{Need, Route, WholeReason};

use crate::document::{Document, HSA, loops, spliced, whole};

fn commented(count: usize) -> String {
    loops(count).replace("loop:\n", "; one\n; two\n\nloop:\n")
}

#[test]
fn an_error_comes_from_a_slice_with_the_tests_line_and_the_base_survives() {
    let mut document = Document::open(HSA, &commented(6));
    let mut old = "  %next = add i32 %i, 103";
    for broken in [
        "  %next = add i32 %i, %missing",
        "\t%next = ad i32 %i, 1\t; with a comment",
        "  %next = add i32 %next, 1",
        "  %next = call i32 @missing()",
        "  %next = call i32 @f0(",
    ] {
        let jobs = document.jobs();
        assert!(
            matches!(document.edit(old, broken), Route::Spliced { .. }),
            "{broken}"
        );
        assert!(document.expected().stderr.contains_str("error"));
        assert_eq!(document.jobs(), jobs + 1);
        old = broken;
    }
    assert_eq!(document.edit(old, "  %next = add i32 %i, 3"), spliced(1));
}

#[test]
fn invalid_metadata_is_quoted_with_the_tests_numbers() {
    let load = |name: &str, node: usize| {
        format!(
            "define i32 @{name}(ptr %p) {{\n  %x = load i32, ptr %p, !range !{node}\n  ret i32 %x\n}}\n"
        )
    };
    let text = load("a", 0) + &load("b", 1) + "!0 = !{i32 0, i32 9}\n!1 = !{i32 1, i32 8}\n";
    let mut document = Document::open(HSA, &text);
    assert_eq!(
        document.edit("i32 8}", "i32 8, i32 2, i32 5}"),
        whole(WholeReason::ModuleNumbers)
    );
    assert!(document.expected().stderr.contains_str("overlapping"));
}

#[test]
fn a_missing_brace_is_reported_at_the_next_function() {
    let mut document = Document::open(HSA, &commented(4));
    assert_eq!(
        document.edit("}\ndefine void @f2", "\ndefine void @f2"),
        spliced(2)
    );
}

#[test]
fn an_open_string_reaches_into_the_comments() {
    let mut document = Document::open(HSA, &format!("{}; \" closes it\n", commented(3)));
    assert_eq!(
        document.edit("%i, 101", "%i, \""),
        whole(WholeReason::SignificantComments)
    );
    assert_eq!(document.edit("%i, \"", "%i, 1"), spliced(1));
}

#[test]
fn faults_in_what_no_function_uses_are_found() {
    let tail = "declare void @unused()\n!0 = !{!1}\n!1 = !{}\n";
    let text = commented(2) + tail;
    let mut document = Document::open(HSA, &text);
    for (old, new) in [
        ("void @unused", "vod @unused"),
        ("!1 = !{}\n", ""),
        ("@unused", "@f1"),
        ("!0 =", "target triple = \"amdgcn\"\n!0 ="),
    ] {
        document.set(text.as_str());
        document.edit(old, new);
        assert!(!document.expected().status.is_success(), "{new}");
    }
}

#[test]
fn two_entities_on_a_line_are_no_error() {
    let text = format!("declare void @a()\n{}", loops(4));
    let mut document = Document::open(HSA, &text);
    document.replace("  br label %loop", "  call void @b()\n  br label %loop");
    assert_eq!(
        document.edit("@a()", "@a() declare void @b()"),
        whole(WholeReason::Malformed)
    );
    assert!(document.expected().status.is_success());
}

#[test]
fn an_error_moves_with_the_comments_above_it() {
    let mut document = Document::new(HSA, &commented(2).replace("%i, 101", "%i, %missing"));
    document.check(Need::Whole);
    document.replace("; one", "; zero\n; one");
    document.check(Need::Whole);
}

#[test]
fn an_error_in_mir_has_the_tests_line() {
    let function = |name: &str| {
        format!("# note\n---\nname: {name}\nbody: |\n  bb.0:\n    ; note\n    S_NOP {name}0\n...\n")
    };
    let text = [function("a"), function("b")]
        .concat()
        .replace("a0", "1")
        .replace("b0", "2");
    let mut document = Document::open("llc -mtriple=amdgcn -x mir -run-pass=none", &text);
    assert_eq!(document.edit("S_NOP 2", "S_NOPE 2"), spliced(1));
    let body = "b\nbody: |\n  bb.0:\n    ; note";
    let by_layout = || whole(WholeReason::SignificantComments);
    for (old, new, route) in [
        ("name: b", "name: b\nunknown: 1", by_layout()),
        (body, "b\nbody: |\n bb.0\n    ; note: a: b", spliced(1)),
        (body, "b\nbody |\n  bb.0:\n    ; note: a: b", by_layout()),
        ("S_NOP 2", "BUNDLE {\n      S_NOP 2\n\n", by_layout()),
    ] {
        document.set(text.as_str());
        assert_eq!(document.edit(old, new), route, "{new}");
        assert!(!document.expected().status.is_success(), "{new}");
    }
}
