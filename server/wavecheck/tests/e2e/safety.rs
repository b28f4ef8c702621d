//! With default settings, and so with the embedded compiler, a test starts nothing and writes nothing outside.
//!
//! The runner's own tests hold the full list of refusals. These follow each kind from a file to its diagnostic.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::fixture::{NOTE, Sandbox, diagnostic, function};

/// A directory in which `marker` appears if `tool` runs or something is written through `link`.
fn with_traps() -> Sandbox {
    let sandbox = Sandbox::new();
    let marker = sandbox.path("marker");
    let tool = sandbox.write("tool", format!("#!/bin/sh\n: > '{}'\n", marker.display()));
    std::fs::set_permissions(tool, PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.write("arguments", format!("-o {}\n", marker.display()));
    symlink(marker, sandbox.path("link")).unwrap();
    sandbox
}

#[test]
fn each_refusal_is_a_diagnostic_on_its_run_line() {
    let sandbox = with_traps();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let marker = sandbox.path("marker");
    let mut client = sandbox.server(json!({}));
    for (index, line) in [
        "%S/tool",
        "true; sh %S/tool",
        "false || env %S/tool",
        "env LD_PRELOAD=%S/tool llc -mtriple=amdgcn < %s",
        "echo a > %S/marker",
        "echo a > %S/link",
        "ln -s %S %t",
        "sed 'w %S/marker' %s",
        "sed '1e %S/tool' %s",
        "llc -mtriple=amdgcn %s -o %S/marker",
        "llc -mtriple=amdgcn %s -o %S/link",
        "llc -mtriple=amdgcn -load %S/tool < %s",
        "opt -load-pass-plugin=%S/tool -S %s",
        "llc -mtriple=amdgcn @%S/arguments < %s",
        "llc -mtriple=amdgcn -pass-remarks-output=%S/marker < %s",
        "opt -passes=sroa -print-after-all -ir-dump-directory=%S/marker -S %s",
        &format!("split-file %s %t\n;--- ../../..{}", marker.display()),
        &format!("echo a > /dev/tcp/127.0.0.1/{port}"),
        &format!("env DEBUGINFOD_URLS=http://127.0.0.1:{port} llvm-objdump --debuginfod -S %s"),
    ]
    .iter()
    .enumerate()
    {
        let name = format!("{index}.ll");
        let text = format!("; RUN: true\n; RUN: {line}\n{}", function("f", "fadd"));
        sandbox.write(&name, &text);
        let uri = sandbox.uri(&name);
        client.open(&uri, &text);
        let refusal = diagnostic(&mut client, &uri, "refused");
        assert_eq!(refusal["range"]["start"]["line"], 1, "{line}");
        sandbox.run(&["check", &name]).expect(1, "1 unresolved");
        assert!(!marker.exists(), "{line}");
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_program_named_in_a_note_is_not_run() {
    let sandbox = with_traps();
    let tool = sandbox.path("tool").display().to_string();
    for (flag, command) in [
        ("--tool sh".to_owned(), format!("sh {tool}")),
        (format!("--tool {tool}"), tool.clone()),
        (format!("--llc-binary {tool}"), "llc -mtriple=amdgcn".into()),
    ] {
        let note = NOTE.replace('\n', &format!(" {flag} --default-march amdgcn\n"));
        let text = format!(
            "{note}; RUN: {command} < %s | FileCheck %s\n{}",
            function("f", "fadd")
        );
        sandbox.write("a.ll", &text);
        let is_refused = flag.starts_with("--tool");
        assert_eq!(
            sandbox.run(&["update", "--force", "a.ll"]).code,
            i32::from(is_refused),
            "{flag}"
        );
        let (mut client, uri) = sandbox.open(json!({}), &text);
        assert_eq!(client.format(&uri) == json!([]), is_refused, "{flag}");
        assert!(!sandbox.path("marker").exists(), "{flag}");
    }
}
