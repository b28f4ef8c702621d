//! The limits lie well above real use, and past them comes a refusal that names them.

use serde_json::json;

use crate::fixture::{Sandbox, diagnostic, function};

const RUN: &str = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n";

#[test]
fn a_test_as_large_as_llvms_largest_is_checked() {
    let sandbox = Sandbox::new();
    let (long_line, code) = ("x".repeat(5 << 20), function("f", "fadd"));
    let runs = RUN.repeat(118);
    sandbox.write(
        "a.ll",
        format!("{runs}; CHECK: v_add_f32\n; {long_line}\n{code}"),
    );
    sandbox.run(&["check", "a.ll"]).expect(0, "1 passed");
}

#[test]
fn each_limit_is_named_on_the_command_line_and_in_an_editor() {
    let sandbox = Sandbox::new();
    let groups = format!("{}v{}", "(".repeat(101), ")".repeat(101));
    for (text, code, limit) in [
        (RUN.repeat(2_001), "invalid-run-line", "2000 RUN lines"),
        (
            format!("; RUN: echo {}\n", "a".repeat(70_000)),
            "invalid-run-line",
            "65536 bytes in one command",
        ),
        (
            format!("; RUN: {}\n", "%if a %{".repeat(65)),
            "invalid-run-line",
            "64 levels of nesting",
        ),
        (
            format!("{RUN}; CHECK: {{{{{groups}}}}}\n"),
            "over-limit",
            "100 nested groups",
        ),
        (
            format!("; RUN: echo v | not FileCheck %s 2>&1\n; CHECK: {{{{{groups}}}}}\n"),
            "over-limit",
            "100 nested groups",
        ),
    ] {
        sandbox.write("a.ll", &text);
        for words in [limit, "1 unresolved"] {
            sandbox.run(&["check", "a.ll"]).expect(1, words);
        }
        let (mut client, uri) = sandbox.open(json!({}), &text);
        let message = diagnostic(&mut client, &uri, code)["message"].to_string();
        assert!(message.contains(limit), "{message}");
    }
}

#[test]
fn a_huge_test_is_refused_on_disk_and_in_an_editor() {
    let sandbox = Sandbox::new();
    let huge = std::fs::File::create(sandbox.path("huge.ll")).unwrap();
    huge.set_len(1 << 30).unwrap();
    sandbox
        .run(&["check", "huge.ll"])
        .expect(2, "limit of 128 MB");

    let comment = format!("; {}\n", "x".repeat(1 << 20));
    let (mut client, uri) = sandbox.open(json!({}), &(RUN.to_owned() + &comment.repeat(128)));
    let message = diagnostic(&mut client, &uri, "not-checked")["message"].to_string();
    assert!(message.contains("limit of 128 MB"), "{message}");
}
