//! Which compiler the server uses, and that a workspace cannot choose one.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::fixture::{Sandbox, codes, diagnostic, errors, function};
use crate::processes::sleeper;

const TEST: &str = "project/llvm/test/CodeGen/AMDGPU/a.ll";

/// An LLVM checkout, and the directory of a build of it whose compiles all fail with `built here`.
fn checkout(sandbox: &Sandbox) -> String {
    for marker in [
        "llvm/CMakeLists.txt",
        "llvm/test/lit.cfg.py",
        "llvm/utils/lit/lit.py",
        "llvm/lib/Target/AMDGPU/CMakeLists.txt",
    ] {
        sandbox.write(&format!("project/{marker}"), "");
    }
    let source = sandbox.path("project/llvm").display().to_string();
    let cache = format!(
        "CMAKE_HOME_DIRECTORY:INTERNAL={source}\nLLVM_SOURCE_DIR:STATIC={source}\nLLVM_TARGETS_TO_BUILD:STRING=AMDGPU\n"
    );
    sandbox.write("project/build/CMakeCache.txt", cache);
    sandbox.write(TEST, sandbox.stale());
    sandbox.wrap_llc("project/build/bin", "echo 'error: built here' >&2; exit 1")
}

fn has_code(code: &str) -> impl Fn(&[Value]) -> bool {
    move |diagnostics| codes(diagnostics).contains(&code)
}

#[test]
fn a_found_build_runs_only_after_consent_which_is_remembered() {
    let sandbox = Sandbox::new();
    let (build, uri) = (checkout(&sandbox), sandbox.uri(TEST));

    let mut unanswered = sandbox.server(json!({}));
    unanswered.open(&uri, &sandbox.read(TEST));
    assert!(
        unanswered.next("window/showMessageRequest")["message"]
            .as_str()
            .unwrap()
            .contains(&build)
    );
    assert_eq!(
        diagnostic(&mut unanswered, &uri, "check-failed")["severity"],
        4
    );
    assert_eq!(unanswered.format(&uri), json!([]));

    let mut agreeing = sandbox.server(json!({}));
    agreeing.answer = Some("Use this build".into());
    agreeing.open(&uri, &sandbox.read(TEST));
    agreeing.diagnostics_once(&uri, has_code("command-failed"));

    let mut later = sandbox.server(json!({}));
    later.open(&uri, &sandbox.read(TEST));
    assert!(
        diagnostic(&mut later, &uri, "command-failed")["message"]
            .as_str()
            .unwrap()
            .contains("built here")
    );
    assert!(
        later.next("wavecheck/status")["compiler"]
            .as_str()
            .unwrap()
            .contains(&build)
    );
}

#[test]
fn a_committed_build_is_never_run_and_the_checkout_is_not_rewritten() {
    let sandbox = Sandbox::new();
    checkout(&sandbox);
    for arguments in [
        &["-C", "project", "init", "-q"][..],
        &["-C", "project", "add", "."],
    ] {
        assert!(
            sandbox
                .command_of("git".as_ref(), arguments)
                .status()
                .unwrap()
                .success()
        );
    }
    let stale = sandbox.read(TEST);
    sandbox
        .run(&["update", TEST])
        .expect(1, "nothing is regenerated");
    assert_eq!(sandbox.read(TEST), stale);
    sandbox.run(&["doctor", TEST]).expect(0, "passed over");

    let mut client = sandbox.server(json!({}));
    client.open(&sandbox.uri(TEST), &stale);
    assert!(
        client.next("window/showMessage")["message"]
            .as_str()
            .unwrap()
            .contains("only hints")
    );
    sandbox
        .run(&["update", TEST, "--llvm-bin", "embedded"])
        .expect(0, "1 updated");
}

#[test]
fn a_rebuild_checks_open_files_again_and_a_half_linked_llc_gives_no_result() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(
        json!({ "llvmBin": sandbox.wrap_llc("bin", ":") }),
        &sandbox.generated(&["f"]),
    );
    assert_eq!(errors(&mut client, &uri), [""; 0]);

    std::fs::rename(
        sandbox.write("bin/half", b"\x7fELF"),
        sandbox.path("bin/llc"),
    )
    .unwrap();
    client.diagnostics_once(&uri, has_code("not-checked"));
    assert_eq!(client.format(&uri), json!([]));

    sandbox.wrap_llc("bin", "set -- \"$@\" -O0");
    client.diagnostics_once(&uri, |diagnostics| !has_code("not-checked")(diagnostics));
    sandbox.wrap_llc("bin", "echo 'error: regressed' >&2; exit 1");
    client.diagnostics_once(&uri, has_code("command-failed"));
}

#[test]
fn a_compiler_replaced_while_it_runs_costs_one_diagnostic() {
    let sandbox = Sandbox::new();
    let run = "; RUN: llc -mtriple=amdgcn < %s | FileCheck %s\n; CHECK: v_add_f32\n";
    sandbox.write("a.ll", run.to_owned() + &function("f", "fadd"));
    let arguments = [
        "check",
        "a.ll",
        "--format=json",
        "--llvm-bin",
        &sandbox.gated_llc("bin"),
    ];
    let check = sandbox
        .command(&arguments)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    sleeper(check.id());
    sandbox.wrap_llc("bin", ":");
    sandbox.write("go", "");
    let result: Value = serde_json::from_slice(&check.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(result["verdict"], "unresolved");
    assert_eq!(
        codes(result["diagnostics"].as_array().unwrap()),
        ["not-checked"]
    );
    sandbox.run(&arguments).expect(0, "pass");
}

#[test]
fn the_toolchains_on_offer_can_be_chosen() {
    let sandbox = Sandbox::new();
    let (build, uri) = (checkout(&sandbox), sandbox.uri(TEST));
    let mut client = sandbox.server(json!({ "llvmBin": "embedded" }));
    client.open(&uri, &sandbox.read(TEST));
    let offers = client.ask("wavecheck/toolchains", json!({ "uri": uri }));
    let values: Vec<&Value> = offers
        .as_array()
        .unwrap()
        .iter()
        .map(|offer| &offer["llvmBin"])
        .collect();
    assert_eq!(values, ["", "embedded", &build]);
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "wavecheck": { "llvmBin": build } } }),
    );
    client.diagnostics_once(&uri, has_code("command-failed"));
}

#[test]
fn removing_the_last_setting_brings_the_default_back() {
    let sandbox = Sandbox::new();
    let (failing, text) = (sandbox.wrap_llc("bin", "exit 1"), sandbox.generated(&["f"]));
    for cleared in [
        json!({}),
        json!({ "wavecheck": {} }),
        json!({ "wavecheck": { "llvmBin": null } }),
    ] {
        let (mut client, uri) = sandbox.open(json!({ "llvmBin": failing }), &text);
        client.diagnostics_once(&uri, has_code("command-failed"));
        client.notify(
            "workspace/didChangeConfiguration",
            json!({ "settings": cleared }),
        );
        client.diagnostics_once(&uri, |diagnostics| !has_code("command-failed")(diagnostics));
    }
}

#[test]
fn no_other_compiler_steps_in_while_the_checkouts_llc_is_linked() {
    let sandbox = Sandbox::new();
    let (_, uri) = (checkout(&sandbox), sandbox.uri(TEST));
    let mut client = sandbox.server(json!({}));
    client.answer = Some("Use this build".into());
    client.open(&uri, &sandbox.read(TEST));
    client.diagnostics_once(&uri, has_code("command-failed"));

    std::fs::remove_file(sandbox.path("project/build/bin/llc")).unwrap();
    client.diagnostics_once(&uri, has_code("not-checked"));
    client.save(&uri);
    sandbox.wrap_llc("project/build/bin", ":");
    client.ask("wavecheck/finishSaves", Value::Null);
    assert!(sandbox.passes_real_tools(sandbox.read(TEST)));
}

#[test]
fn a_run_takes_all_its_results_from_one_build() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.write(&format!("tests/{name}.ll"), sandbox.generated(&[name]));
    }
    let mut check = sandbox.command(&[
        "check",
        "tests",
        "-j1",
        "--llvm-bin",
        &sandbox.gated_llc("bin"),
    ]);
    let check = check
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    sleeper(check.id());
    sandbox.wrap_llc("bin", ":");
    sandbox.write("go", "");
    let output = check.wait_with_output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        output.status.code() == Some(2) && said.contains("2 not run") && !said.contains("passed"),
        "{said}"
    );
    assert_eq!(said.matches("rebuilt during the run").count(), 1);
}

#[test]
fn a_build_that_appears_while_a_test_is_open_takes_over() {
    let sandbox = Sandbox::new();
    checkout(&sandbox);
    let (build, elsewhere) = (sandbox.path("project/build"), sandbox.path("far/away"));
    std::fs::create_dir(sandbox.path("far")).unwrap();
    std::fs::rename(build, elsewhere).unwrap();
    let (mut client, uri) = (sandbox.server(json!({})), sandbox.uri(TEST));
    client.answer = Some("Use this build".into());
    client.open(&uri, &sandbox.read(TEST));
    diagnostic(&mut client, &uri, "check-failed");

    let presets =
        r#"{"configurePresets": [{"name": "away", "binaryDir": "../../far/${presetName}"}]}"#;
    sandbox.write("project/llvm/CMakeUserPresets.json", presets);
    client.diagnostics_once(&uri, has_code("command-failed"));
}
