//! One slow thing stops nothing else, and is named.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::fixture::{Sandbox, errors};
use crate::processes::{kill, sleeper};

/// An `llc` that hangs at `-O1`, and a test of that kind.
fn hanging(sandbox: &Sandbox) -> (String, String) {
    let bin = sandbox.script_llc("bin", "case \"$*\" in *-O1*) exec sleep 600;; esac");
    (bin, sandbox.generated(&["f"]).replace(" < %s", " -O1 < %s"))
}

#[test]
fn the_command_line_names_a_hanging_compile_and_a_timeout_ends_it() {
    let sandbox = Sandbox::new();
    let (bin, text) = hanging(&sandbox);
    sandbox.write("hangs.ll", text);
    let arguments = ["check", "hangs.ll", "--llvm-bin", &bin];
    let mut check = sandbox
        .command(&arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(check.stderr.take().unwrap()).lines().next();
    kill(check.id());
    check.wait().unwrap();
    let line = line.unwrap().unwrap();
    assert!(
        line.contains("hangs.ll: RUN line") && line.contains("-O1"),
        "{line}"
    );

    sandbox
        .run(&[&arguments[..], &["--timeout", "0.2"]].concat())
        .expect(1, "stopped after 0.2 s");
    sandbox
        .run(&[&arguments[..], &["--timeout", "0"]].concat())
        .expect(2, "above 0");
}

#[test]
fn thousands_of_requests_behind_a_hanging_compile_hold_up_nothing_and_it_is_named() {
    let sandbox = Sandbox::new();
    let (bin, text) = hanging(&sandbox);
    let (mut client, uri) = sandbox.open(json!({ "llvmBin": bin }), &text);
    sleeper(client.pid());
    let document = json!({ "textDocument": { "uri": uri }, "options": { "tabSize": 2, "insertSpaces": true } });
    let methods = ["textDocument/codeLens", "textDocument/formatting"]
        .into_iter()
        .cycle();
    let pending = Vec::from_iter(
        methods
            .take(3000)
            .map(|method| client.send(method, document.clone())),
    );

    let healthy = sandbox.uri("b.ll");
    client.open(&healthy, &sandbox.generated(&["g"]));
    assert_eq!(errors(&mut client, &healthy), [""; 0]);
    let message = client.next("window/showMessage")["message"].to_string();
    assert!(
        message.contains("a.ll: RUN line") && message.contains("still running"),
        "{message}"
    );

    client.edit(&uri, 0..text.len(), &text.replace(" -O1", ""));
    assert_eq!(errors(&mut client, &uri), [""; 0]);
    for id in pending {
        assert_eq!(client.wait(id).unwrap_err()["code"], -32801);
    }
}

#[test]
fn a_compiler_that_cannot_even_tell_its_version_holds_up_no_request_about_the_text() {
    let sandbox = Sandbox::new();
    let bin = sandbox.script_llc("bin", "exec sleep 600");
    let (mut client, uri) = sandbox.open(json!({ "llvmBin": bin }), &sandbox.generated(&["f"]));
    sleeper(client.pid());
    sandbox.script_llc("bin", "exec sleep 601");
    client.replace(&uri, "= fadd", "= fsub");
    let symbols = client.ask(
        "textDocument/documentSymbol",
        json!({ "textDocument": { "uri": uri } }),
    );
    assert_eq!(symbols.as_array().unwrap().len(), 1);
}
