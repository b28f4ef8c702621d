//! Lints, prefix repair, the summary and merge conflicts, on the command line and in the server.

use serde_json::json;

use crate::fixture::{RUNS, Sandbox, codes, diagnostic, errors, function, take_action};

const SLOPPY: &str = "\
; RUN: llc -march=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; CHECK: global_store_dword
; OLD: buffer_store_dword
define void @f(i32 addrspace(1)* %p) nosync {
  store i32 1, i32 addrspace(1)* %p
  ret void
}
";

/// A generated test whose second RUN line has been given the prefix of the first.
fn with_shared_prefix(sandbox: &Sandbox) -> String {
    let text = sandbox
        .generated(&["f"])
        .replace("-check-prefix=GFX11", "-check-prefix=GFX9");
    text.split_inclusive('\n')
        .filter(|line| !line.starts_with("; GFX11"))
        .collect()
}

fn with_conflict(text: &str, needle: &str) -> String {
    let line = text.lines().find(|line| line.contains(needle)).unwrap();
    text.replacen(
        line,
        &format!("<<<<<<< HEAD\n{line}0\n=======\n{line}1\n>>>>>>> other"),
        1,
    )
}

#[test]
fn lint_reports_and_fixes_what_is_safe() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", SLOPPY);
    let found = sandbox
        .run(&["lint", "--format=json", "a.ll"])
        .expect(1, "")
        .json();
    assert_eq!(
        codes(&found),
        [
            "march",
            "dead-prefix",
            "typed-pointer",
            "unneeded-attribute"
        ]
    );
    assert_eq!(
        (&found[1]["path"], &found[1]["line"]),
        (&json!("a.ll"), &json!(3))
    );

    sandbox
        .run(&["lint", "--fix", "a.ll"])
        .expect(1, "2 fixed, 1 warning, 1 hint");
    assert_eq!(
        sandbox.read("a.ll"),
        SLOPPY
            .replace("-march", "-mtriple")
            .replace("i32 addrspace(1)*", "ptr addrspace(1)")
    );
    sandbox
        .run(&["lint", "--disable=dead-prefix,unneeded-attribute", "a.ll"])
        .expect(0, "no findings");
    sandbox
        .run(&["lint", "--disable=dead-prefx", "a.ll"])
        .expect(2, "dead-prefix");
}

#[test]
fn the_server_dims_dead_checks_and_proves_attributes_unneeded_afterwards() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(json!({ "disabledLints": ["march"] }), SLOPPY);
    assert_eq!(
        diagnostic(&mut client, &uri, "dead-prefix")["tags"],
        json!([1])
    );
    let all = client.diagnostics_once(&uri, |all| codes(all).contains(&"unneeded-attribute"));
    assert_eq!(
        codes(&all),
        ["dead-prefix", "typed-pointer", "unneeded-attribute"]
    );

    take_action(
        &mut client,
        &uri,
        &all[0]["range"],
        "Delete the OLD directives",
    );
    let remembered = diagnostic(&mut client, &uri, "unneeded-attribute");
    take_action(&mut client, &uri, &remembered["range"], "Remove `nosync`");
    assert_eq!(
        client.buffer(&uri).text,
        SLOPPY
            .replace("; OLD: buffer_store_dword\n", "")
            .replace(" nosync", "")
    );
}

#[test]
fn an_unused_prefix_is_reported_once() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(
        json!({}),
        &format!("{RUNS}; GFX9: v_add_f32\n{}", function("f", "fadd")),
    );
    assert_eq!(codes(&client.diagnostics(&uri)), ["unused-prefix"]);
}

#[test]
fn prefixes_are_repaired_alike_by_the_command_and_the_quick_fix() {
    let sandbox = Sandbox::new();
    let text = with_shared_prefix(&sandbox).replace("fadd float %a, %b", "fdiv float %a, %b");
    sandbox.write("a.ll", &text);
    sandbox.run(&["update", "a.ll"]).expect(1, "--fix-prefixes");
    sandbox
        .run(&["update", "--fix-prefixes", "a.ll"])
        .expect(0, "1 updated");
    sandbox.run(&["check", "a.ll"]).expect(0, "1 passed");

    let (mut client, uri) = sandbox.open(json!({}), &text);
    assert!(!codes(&client.diagnostics(&uri)).contains(&"not-regenerated"));
    let unchecked = diagnostic(&mut client, &uri, "unchecked-function");
    take_action(&mut client, &uri, &unchecked["range"], "Add the prefixes");
    assert_eq!(client.buffer(&uri).text, sandbox.read("a.ll"));
}

#[test]
fn update_and_the_lens_tell_what_a_change_costs() {
    let sandbox = Sandbox::new();
    let text = sandbox
        .generated(&["first", "second"])
        .replacen("= fadd", "= fdiv", 1);
    sandbox.write("a.ll", &text);
    let lines = sandbox
        .run(&["update", "--check", "--format=json", "a.ll"])
        .json();
    let worst = &lines[1]["summary"][0];
    assert_eq!(
        (
            &worst["function"],
            &worst["trend"],
            &worst["old"]["instructions"]
        ),
        (&json!("first"), &json!("worse"), &json!(3))
    );
    let added = format!("{:+}", worst["new"]["instructions"].as_i64().unwrap() - 3);
    sandbox
        .run(&["update", "--check", "--format=markdown", "a.ll"])
        .expect(1, &format!("| `a.ll` | `first` | `GFX11` | 2 | {added} "));
    sandbox.run(&["update", "a.ll"]).expect(0, "Regressions");
    assert!(
        !sandbox
            .run(&["update", "a.ll"])
            .text
            .contains("check blocks")
    );

    let (mut client, uri) = sandbox.open(json!({}), &text);
    let lenses = client
        .ask(
            "textDocument/codeLens",
            json!({ "textDocument": { "uri": uri } }),
        )
        .to_string();
    assert!(
        lenses.contains(&format!("(GFX11: {added} instructions")),
        "{lenses}"
    );
}

#[test]
fn failing_tells_of_a_test_that_regenerating_does_not_mend() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        sandbox
            .stale()
            .replace(RUNS, &format!("{RUNS}; RUN: false\n")),
    );
    sandbox
        .run(&["update", "--failing", "."])
        .expect(1, "still fails");
}

#[test]
fn conflicts_in_generated_checks_are_resolved_by_update_save_and_action() {
    let sandbox = Sandbox::new();
    let fresh = sandbox.generated(&["first", "second"]);
    let text = with_conflict(&fresh, "v_add_f32");
    sandbox.write("a.ll", &text);
    sandbox.run(&["update", "a.ll"]).expect(0, "1 resolved");
    assert_eq!(sandbox.read("a.ll"), fresh);

    let (mut client, uri) = sandbox.open(json!({}), &text);
    assert_eq!(errors(&mut client, &uri), ["merge-conflict: <<<<<<< HEAD"]);
    client.save_with_checks(&uri);
    assert_eq!(client.buffer(&uri).text, fresh);
    client.edit(&uri, 0..fresh.len(), &text);
    let conflict = diagnostic(&mut client, &uri, "merge-conflict");
    take_action(
        &mut client,
        &uri,
        &conflict["range"],
        "Resolve the conflicts",
    );
    assert_eq!(client.buffer(&uri).text, fresh);
}

#[test]
fn a_conflict_in_code_is_left_and_reported_at_its_place() {
    let sandbox = Sandbox::new();
    let text = with_conflict(&sandbox.generated(&["f"]), "= fadd");
    sandbox.write("a.ll", &text);
    let line = text
        .lines()
        .position(|line| line.starts_with("<<<"))
        .unwrap()
        + 1;
    sandbox
        .run(&["update", "a.ll"])
        .expect(1, "merge-conflict")
        .expect(1, &format!("a.ll:{line}:"));
    assert_eq!(sandbox.read("a.ll"), text);

    let (mut client, uri) = sandbox.open(json!({}), &text);
    assert_eq!(
        (errors(&mut client, &uri).len(), client.format(&uri)),
        (1, json!([]))
    );
}

#[test]
fn a_gpu_is_added_to_a_directory_and_the_tests_that_cannot_take_it_are_named() {
    let sandbox = Sandbox::new();
    let good = sandbox.generated(&["f"]);
    let stale = sandbox.stale();
    sandbox.write("suite/good.ll", &good);
    sandbox.write("suite/crlf.ll", good.replace('\n', "\r\n"));
    sandbox.write("suite/stale.ll", &stale);
    sandbox.write("suite/other.ll", SLOPPY);
    let add = |more: &[&str]| {
        sandbox.run(
            &[
                &["runs", "add", "--cpu=gfx1250", "--like=gfx1100", "suite"],
                more,
            ]
            .concat(),
        )
    };

    add(&["--diff"]).expect(1, "+; GFX1250-LABEL: f:");
    assert_eq!(sandbox.read("suite/good.ll"), good);
    add(&[])
        .expect(1, "LEFT: suite/stale.ll: its verdict is fail")
        .expect(
            1,
            "2 updated, 1 left as they were, 1 with nothing to change",
        );
    let added = sandbox.read("suite/good.ll");
    assert!(sandbox.passes_real_tools(&added));
    assert_eq!(sandbox.read("suite/crlf.ll"), added.replace('\n', "\r\n"));
    assert_eq!(
        [
            sandbox.read("suite/stale.ll"),
            sandbox.read("suite/other.ll")
        ],
        [stale, SLOPPY.into()]
    );

    let removed = sandbox.run(&[
        "runs",
        "remove",
        "--cpu=gfx1250",
        "--format=json",
        "suite/good.ll",
    ]);
    assert_eq!(
        removed.expect(0, "").json(),
        [json!({ "path": "suite/good.ll", "status": "updated" })]
    );
    assert_eq!(sandbox.read("suite/good.ll"), good);
    sandbox
        .run(&["runs", "add", "--cpu=gfx125", "suite"])
        .expect(2, "knows no GPU `gfx125`");
}

#[test]
fn run_lines_are_edited_alike_by_the_command_and_the_editor() {
    let sandbox = Sandbox::new();
    let text = sandbox.generated(&["f"]);
    let second =
        json!({ "start": { "line": 2, "character": 4 }, "end": { "line": 2, "character": 4 } });
    for (arguments, title) in [
        (&["add", "--cpu=gfx1250"][..], "Add a RUN line for gfx1250"),
        (&["split", "true16"], "Split this RUN line"),
        (
            &["remove", "--cpu=gfx1100"],
            "Remove the RUN lines for gfx1100",
        ),
    ] {
        sandbox.write("b.ll", &text);
        sandbox
            .run(&[&["runs"], arguments, &["b.ll"]].concat())
            .expect(0, "1 updated");
        let (mut client, uri) = sandbox.open(json!({}), &text);
        take_action(&mut client, &uri, &second, title);
        assert_eq!(client.buffer(&uri).text, sandbox.read("b.ll"));
    }
}

#[test]
fn a_tree_is_moved_to_the_triples_of_the_main_branch() {
    let sandbox = Sandbox::new();
    let main = std::env::var("WAVECHECK_TEST_LLVM_MAIN_BIN").expect("scripts/test sets it");
    sandbox.write("tree/a.ll", SLOPPY);
    sandbox
        .run(&[
            "lint",
            "--fix",
            "--only=deprecated-triple",
            "--llvm-bin",
            &main,
            "tree",
        ])
        .expect(0, "1 fixed");
    assert_eq!(
        sandbox.read("tree/a.ll"),
        SLOPPY.replace("-march=amdgcn -mcpu=gfx900", "-mtriple=amdgpu9.00")
    );
}

#[test]
fn only_changed_lines_are_reported_and_fixed_since_a_revision() {
    let sandbox = Sandbox::new();
    // More places than a finding lists come before the new one.
    let old: String = (0..120)
        .map(|index| format!("declare void @d{index}(i8*)\n"))
        .collect();
    sandbox.write("tests/a.ll", format!("{SLOPPY}{old}"));
    sandbox.write("tests/same.ll", SLOPPY);
    sandbox.commit();
    sandbox
        .run(&["lint", "--since=HEAD", "tests"])
        .expect(0, "no findings");

    sandbox.write(
        "tests/a.ll",
        format!("{SLOPPY}{old}declare void @new(i8*)\n"),
    );
    sandbox.write("tests/new.ll", SLOPPY);
    let found = sandbox
        .run(&[
            "lint",
            "--since=HEAD",
            "--only=typed-pointer,dead-prefix",
            "--format=json",
            "-j1",
            "tests",
        ])
        .json();
    let places: Vec<String> = found
        .iter()
        .map(|it| format!("{} {}", it["path"].as_str().unwrap(), it["line"]))
        .collect();
    assert_eq!(
        places,
        ["tests/a.ll 128", "tests/new.ll 3", "tests/new.ll 4"]
    );

    sandbox
        .run(&["lint", "--fix", "--since=HEAD", "tests/a.ll"])
        .expect(0, "1 fixed");
    assert_eq!(
        sandbox.read("tests/a.ll"),
        format!("{SLOPPY}{old}declare void @new(ptr)\n")
    );
    sandbox
        .run(&["lint", "--since=nowhere", "tests"])
        .expect(2, "`nowhere` is not a commit");
}

#[test]
fn an_editor_shows_hints_only_on_lines_that_differ_from_the_last_commit() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", SLOPPY);
    sandbox.commit();
    let (mut client, uri) = sandbox.open(json!({ "disabledLints": ["deprecated-triple"] }), SLOPPY);
    assert_eq!(codes(&client.diagnostics(&uri)), ["dead-prefix"]);
    client.edit(&uri, SLOPPY.len()..SLOPPY.len(), "declare void @new(i8*)\n");
    assert_eq!(
        diagnostic(&mut client, &uri, "typed-pointer")["range"]["start"]["line"],
        7
    );
}
