//! `wavecheck diff`, on repositories that the real git makes.

use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::{Sandbox, finish};

#[track_caller]
fn git(sandbox: &Sandbox, arguments: &str) -> String {
    let mut command = sandbox.command_of(
        Path::new("git"),
        &["-c", "user.name=a", "-c", "user.email=a@example.org"],
    );
    let output = command.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The last commit has `t/a.ll` and `t/b.ll` as a worse compiler left them. Also gives the text that they have now.
fn repository() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let good = sandbox.generated(&["first", "second"]);
    let worse = good.replacen("s_setpc_b64", "s_nop 0\n; GFX9-NEXT:    s_setpc_b64", 1);
    sandbox.write(".gitignore", ".*\n*.patch\n");
    sandbox.write("t/a.ll", &worse);
    sandbox.write("t/b.ll", &worse);
    for arguments in ["init -b main", "add .", "commit -m base"] {
        git(&sandbox, arguments);
    }
    (sandbox, good)
}

/// The tests and functions whose checks the compiler changed.
#[track_caller]
fn rows(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let ran = sandbox.run(&[&["diff", "--format=json"], arguments].concat());
    let object = ran.expect(0, "summary").json().remove(0);
    let row = |row: &Value| {
        ["path", "function", "trend"]
            .map(|key| row[key].as_str().unwrap())
            .join(" ")
    };
    object["summary"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

#[test]
fn after_an_update_it_has_the_same_summary_and_needs_no_compiler() {
    let (sandbox, _) = repository();
    sandbox.run(&["diff"]).expect(0, "No test changed.");
    let updated = sandbox
        .run(&["update", "--format=json", "t"])
        .json()
        .pop()
        .unwrap();
    let mut reviewed = sandbox
        .run(&["diff", "--format=json", "--llvm-bin", "nowhere"])
        .json()
        .remove(0);
    for row in reviewed["summary"].as_array_mut().unwrap() {
        row.as_object_mut()
            .unwrap()
            .retain(|key, _| key != "line" && key != "cause");
    }
    assert_eq!(updated["summary"].as_array().unwrap().len(), 2);
    assert_eq!(reviewed["summary"], updated["summary"]);

    sandbox
        .run(&["diff"])
        .expect(0, "1      2      2  s_nop was removed");
    sandbox
        .run(&["diff", "--format=markdown"])
        .expect(0, "| 1 | 2 | 2 | `s_nop` was removed |");
    sandbox
        .run(&["diff", "--group", "1"])
        .expect(0, "@first, GFX9: -1 instruction\n-s_nop 0\n");
    sandbox
        .run(&["diff", "--function", "first", "t/b.ll"])
        .expect(0, "-s_nop 0\n s_setpc_b64");
    assert_eq!(rows(&sandbox, &["t/b.ll"]), ["t/b.ll first better"]);
    let mut below = sandbox.command(&["diff", "--format=json", "HEAD", "../t/a.ll"]);
    below.current_dir(sandbox.path("t"));
    finish(below).expect(0, r#""path":"a.ll""#);
}

#[test]
fn ranges_and_patches_are_read_from_the_repository() {
    let (sandbox, good) = repository();
    git(&sandbox, "checkout -b topic");
    sandbox.write("t/a.ll", good.replace("@second(", "@second( "));
    git(&sandbox, "commit -am one");
    sandbox.write("t/a.ll", &good);
    git(&sandbox, "commit -am two");
    sandbox.write("series.patch", git(&sandbox, "format-patch --stdout main"));
    git(&sandbox, "checkout main");
    sandbox.write("t/b.ll", &good);
    git(&sandbox, "commit -am other");

    let only_a = ["t/a.ll first better"];
    assert_eq!(rows(&sandbox, &["main...topic"]), only_a);
    assert_eq!(
        rows(&sandbox, &["main..topic"]),
        ["t/b.ll first worse", only_a[0]]
    );
    assert_eq!(rows(&sandbox, &["HEAD~"]), ["t/b.ll first better"]);
    // The patch names its base, so it does not matter that the test has changed since.
    git(&sandbox, "merge topic -m merge");
    assert_eq!(rows(&sandbox, &["--patch", "series.patch"]), only_a);
    sandbox
        .run(&["diff", "--patch", "series.patch", "HEAD"])
        .expect(2, "does not apply to t/a.ll");
    assert_eq!(git(&sandbox, "status --porcelain"), "");
}

#[test]
fn renamed_new_and_deleted_tests_are_named() {
    let (sandbox, good) = repository();
    git(&sandbox, "mv t/a.ll t/moved.ll");
    sandbox.write("t/moved.ll", &good);
    sandbox.write("t/new.ll", good.replace("first", "third"));
    git(&sandbox, "rm t/b.ll");
    assert_eq!(rows(&sandbox, &[]), ["t/moved.ll first better"]);
    sandbox
        .run(&["diff", "t/moved.ll"])
        .expect(0, "renamed from t/a.ll");
    sandbox
        .run(&["diff"])
        .expect(0, "new test: 2 functions, 2 RUN lines");
    sandbox.run(&["diff", "t/b.ll"]).expect(0, "deleted test");
}

#[test]
fn bad_requests_name_their_cause() {
    Sandbox::new()
        .run(&["diff"])
        .expect(2, "is not in a git repository");
    let (sandbox, _) = repository();
    sandbox.write("x.patch", "no patch\n");
    for (arguments, message) in [
        ("nonsense", "`nonsense` is not a commit"),
        ("main..nonsense", "`nonsense` is not a commit"),
        (
            "t/missing.ll",
            "t/missing.ll is neither in the work tree nor in this change",
        ),
        ("t /usr", "is outside the repository"),
        ("--group 1", "there is no group 1"),
        (
            "--function first",
            "leaves the instructions of `first` as they were",
        ),
        ("--patch x.patch", "the patch cannot be read"),
    ] {
        sandbox
            .run(&Vec::from_iter(
                ["diff"].into_iter().chain(arguments.split(' ')),
            ))
            .expect(2, message);
    }
}

#[test]
fn a_repository_runs_no_filter_and_leads_to_no_file_outside() {
    let (sandbox, good) = repository();
    let mark = sandbox.path(".ran");
    let config = format!(
        "[filter \"x\"]\nclean = touch {0}\n[diff \"x\"]\ntextconv = touch {0}\n",
        mark.display()
    );
    sandbox.write(".git/config", sandbox.read(".git/config") + &config);
    sandbox.write(".gitattributes", "*.ll filter=x diff=x\n");
    sandbox.write("t/a.ll", &good);
    let outside = Sandbox::new();
    std::os::unix::fs::symlink(outside.write("secret.ll", &good), sandbox.path("t/link.ll"))
        .unwrap();
    sandbox.run(&["diff"]).expect(0, "1 test changed");
    assert!(!mark.exists());
}

#[test]
fn an_editor_gets_the_rows_and_each_functions_diff() {
    let (sandbox, good) = repository();
    let path = sandbox.write("t/a.ll", &good);
    let mut client = sandbox.server(json!({}));
    let diff = client.ask("wavecheck/diff", json!({ "uri": sandbox.uri("t") }));
    let row = &diff["summary"][0];
    assert_eq!([&row["path"], &row["runs"]], [&json!(path), &json!([1])]);
    let line = good.lines().nth(row["line"].as_u64().unwrap() as usize - 1);
    assert_eq!(line, Some("; GFX9-LABEL: first:"));

    let params =
        json!({ "uri": sandbox.uri("t/a.ll"), "revisions": "main", "function": "first", "run": 0 });
    let view = client.ask("wavecheck/diffFunction", params);
    let has_nop = |pane: usize| {
        view["panes"][pane]["text"]
            .as_str()
            .unwrap()
            .contains("s_nop")
    };
    assert_eq!((has_nop(0), has_nop(1)), (true, false));
}
