//! The server lives through what clients and tests throw at it.

use std::io::Write;
use std::process::{Child, Stdio};
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};
use wavecheck_lsp_client::{PATIENCE, listen};

use crate::fixture::{NOTE, Sandbox, codes, errors, function};
use crate::processes::sleeper;

/// A server that gets bytes as they are.
struct Wire(Child, Receiver<Value>);

impl Wire {
    fn start(sandbox: &Sandbox) -> Wire {
        let mut command = sandbox.command(&["lsp"]);
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = listen(server.stdout.take().unwrap());
        let mut wire = Wire(server, output);
        wire.send(
            br#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"capabilities":{}}}"#,
        );
        wire.until(|message| message["id"] == 0);
        wire
    }

    fn send(&mut self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.0
            .stdin
            .as_mut()
            .unwrap()
            .write_all(&[header.as_bytes(), body].concat())
            .unwrap();
    }

    fn send_json(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send(message.to_string().as_bytes());
    }

    fn until(&mut self, holds: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.1.recv_timeout(PATIENCE).expect("the server lives");
            if holds(&message) {
                return message;
            }
        }
    }

    fn symbols(&mut self, uri: &str) -> Value {
        self.send_json(json!({ "id": "symbols", "method": "textDocument/documentSymbol", "params": { "textDocument": { "uri": uri } } }));
        self.until(|message| message["id"] == "symbols")
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_malformed_message_gets_an_error_and_broken_text_keeps_its_positions() {
    let sandbox = Sandbox::new();
    let mut wire = Wire::start(&sandbox);
    for (body, id) in [
        (&b"{not json"[..], Value::Null),
        (b"", Value::Null),
        (b"[]", Value::Null),
        (br#"{"id":7,"method":3}"#, json!(7)),
    ] {
        wire.send(body);
        assert_eq!(
            wire.until(|message| message["error"]["code"] == -32600)["id"],
            id
        );
    }
    assert_eq!(
        wire.symbols("untitled:a")["error"]["message"],
        "untitled:a is not open"
    );

    let start = br#"{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:a","languageId":"llvm","version":1,"text":""#;
    wire.send(
        &[
            &start[..],
            br#"declare void @\"\ud83d"#,
            b"\xe9",
            br#"\ud83d\ude00\\ud83d\"()\n"}}}"#,
        ]
        .concat(),
    );
    let name = wire.symbols("untitled:a")["result"][0]["name"].take();
    assert!(
        name.as_str().unwrap().contains("\u{fffd}?😀\\ud83d"),
        "{name}"
    );

    // With a change lost, its edits would damage the test.
    wire.send_json(json!({ "method": "textDocument/didChange", "params": { "textDocument": { "uri": "untitled:a" } } }));
    let _input = wire.0.stdin.take();
    assert_eq!(wire.0.wait().unwrap().code(), Some(1));
}

#[test]
fn a_command_can_be_cancelled_while_the_client_applies_its_edit() {
    let sandbox = Sandbox::new();
    let (mut wire, uri) = (Wire::start(&sandbox), sandbox.uri("a.ll"));
    let document =
        json!({ "uri": uri, "languageId": "llvm", "version": 1, "text": sandbox.stale() });
    wire.send_json(
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
    );
    let update = json!({ "command": "wavecheck.update", "arguments": [{ "uri": uri }] });
    wire.send_json(
        json!({ "id": "update", "method": "workspace/executeCommand", "params": update }),
    );
    let edit = wire.until(|message| message["method"] == "workspace/applyEdit");
    wire.send_json(json!({ "method": "$/cancelRequest", "params": { "id": "update" } }));
    assert_eq!(
        wire.until(|message| message["id"] == "update")["error"]["code"],
        -32800
    );
    wire.send_json(json!({ "id": edit["id"], "result": { "applied": false } }));
    assert!(wire.symbols(&uri)["result"].is_array());
}

#[test]
fn typing_during_a_slow_compile_takes_no_more_threads() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(
        json!({ "llvmBin": sandbox.script_llc("bin", "exec sleep 600") }),
        &(sandbox.generated(&["f"]) + "; typed\n"),
    );
    sleeper(client.pid());
    let document = json!({ "uri": uri });
    for _ in 0..100 {
        client.replace(&uri, "; typed", "; typed.");
        let range = client.buffer(&uri).range(0..0);
        client.send(
            "textDocument/codeAction",
            json!({ "textDocument": document, "range": range, "context": { "diagnostics": [] } }),
        );
        client.send("textDocument/codeLens", json!({ "textDocument": document }));
        client.ask(
            "textDocument/documentSymbol",
            json!({ "textDocument": document }),
        );
    }
    let threads = std::fs::read_dir(format!("/proc/{}/task", client.pid()))
        .unwrap()
        .count();
    assert!(threads < 40, "{threads} threads");
}

#[test]
fn an_open_test_follows_the_files_that_it_reads() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = (sandbox.server(json!({})), sandbox.uri("a.ll"));
    sandbox.write("input", "one\n");
    client.open(&uri, "; RUN: FileCheck %s < %S/input\n; CHECK: one\n");
    assert_eq!(errors(&mut client, &uri), [""; 0]);
    sandbox.write("input", "two\n");
    client.diagnostics_once(&uri, |diagnostics| {
        codes(diagnostics).contains(&"check-failed")
    });
}

#[test]
fn another_servers_settings_do_not_reset_ours() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = (
        sandbox.server(json!({ "updateOnSave": "off" })),
        sandbox.uri("a.ll"),
    );
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "clangd": { "path": "clangd" } } }),
    );
    client.open(&uri, &sandbox.stale());
    client.diagnostics(&uri);
    client.save(&uri);
    assert_eq!(client.buffer(&uri).version, 1);
}

#[test]
fn a_tests_text_is_no_link_and_no_escape_sequence_in_a_message() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = (sandbox.server(json!({})), sandbox.uri("a.ll"));
    let note = NOTE.replace("--version 5", "--[click](command:marker)");
    client.open(
        &uri,
        &format!("{note}; RUN: tool\u{1b}c %s\n{}", function("f", "fadd")),
    );
    let diagnostics = Value::from(client.diagnostics(&uri)).to_string();
    assert!(
        diagnostics.contains("tool\u{fffd}c") && !diagnostics.contains("\\u001b"),
        "{diagnostics}"
    );
    let update = json!({ "command": "wavecheck.update", "arguments": [{ "uri": uri }] });
    let message = client
        .request("workspace/executeCommand", update)
        .unwrap_err()["message"]
        .to_string();
    assert!(message.contains("[click] (command:marker)"), "{message}");
}

#[test]
fn thousands_of_errors_are_cut_short() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = (sandbox.server(json!({})), sandbox.uri("a.ll"));
    let checks: String = (0..3000)
        .map(|number| format!("; CHECK-NOT: a{{{{{number}|b}}}}\n"))
        .collect();
    client.open(&uri, &format!("; RUN: echo ab | FileCheck %s\n{checks}"));
    assert!((500..1000).contains(&errors(&mut client, &uri).len()));
}
