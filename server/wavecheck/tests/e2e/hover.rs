//! Hovers and completions that need the compiler, through the protocol.

use serde_json::{Value, json};
use wavecheck_lsp_client::{Client, Encoding};

use crate::fixture::{RUNS, Sandbox, function, llvm_bin};
use crate::processes::sleeper;

const TEST: &str = r#"; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefix=GCN %s
; 𝄞é GCN: v_xor_b32_e32 [[MIXED:v[0-9]+]]
define void @f(ptr addrspace(1) %"𝄞é", i32 %value) {
  %"𝄞 mixed" = xor i32 %value, 1
  store i32 %"𝄞 mixed", ptr addrspace(1) %"𝄞é"
  ret void
}
"#;

/// The Markdown, and the text that it is about.
fn hover(client: &mut Client, uri: &str, text: &str) -> (String, String) {
    let hover = client.ask("textDocument/hover", client.on(uri, text));
    let markdown = hover["contents"]["value"].as_str().expect("a hover");
    (
        markdown.to_owned(),
        client.buffer(uri).slice(&hover["range"]).to_owned(),
    )
}

/// The same, which must have `wanted`.
#[track_caller]
fn hover_with(client: &mut Client, uri: &str, text: &str, wanted: &str) -> (String, String) {
    let (markdown, about) = hover(client, uri, text);
    assert!(markdown.contains(wanted), "no `{wanted}` in:\n{markdown}");
    (markdown, about)
}

#[test]
fn hovers_come_from_either_compiler_in_either_encoding() {
    let sandbox = Sandbox::new();
    for (encoding, settings) in [
        (Encoding::Utf16, Value::Null),
        (Encoding::Utf8, json!({ "llvmBin": llvm_bin() })),
    ] {
        let (mut client, uri) = (
            Client::start(sandbox.command(&["lsp"]), encoding, settings),
            sandbox.uri("a.ll"),
        );
        client.open(&uri, TEST);

        let (markdown, about) = hover_with(
            &mut client,
            &uri,
            "xor i32",
            "`i32`, divergent\n\n**gfx900**\n\n```asm\nv_xor_b32",
        );
        assert!(!markdown.contains("global_store"), "{markdown}");
        assert_eq!(about, "%\"𝄞 mixed\" = xor i32 %value, 1");
        assert_eq!(
            hover_with(&mut client, &uri, "MIXED", "**gfx900**: `v2`").1,
            "MIXED"
        );
        assert_eq!(
            hover_with(&mut client, &uri, "GCN: ", "line 1: gfx900").1,
            "GCN"
        );
        hover_with(&mut client, &uri, "v_xor", "VOP2, 4 bytes");
        hover_with(&mut client, &uri, "define", "VGPRs");
        hover_with(&mut client, &uri, "llc", "**Passes**");
        hover_with(&mut client, &uri, "addrspace", "global");
    }
}

#[test]
fn broken_code_keeps_its_last_good_output() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(Value::Null, TEST);
    client.diagnostics(&uri);
    client.replace(&uri, "ret void", "ret vo");
    let (markdown, _) = hover_with(
        &mut client,
        &uri,
        "store",
        "**gfx900**\n\n```asm\nglobal_store_dword",
    );
    assert!(markdown.contains("last good output"), "{markdown}");

    client.replace(&uri, "ret vo", "ret void");
    client.diagnostics(&uri);
    assert!(!hover(&mut client, &uri, "store").0.contains("last good"));
}

#[test]
fn an_unchanged_function_does_not_wait_for_a_compile() {
    let sandbox = Sandbox::new();
    let hang = format!(
        "input=$(cat); case \"$input\" in *fsub*) exec sleep 600;; esac\nprintf '%s\\n' \"$input\" | '{}/llc' \"$@\"; exit",
        llvm_bin().display()
    );
    let (mut client, uri) = sandbox.open(
        json!({ "llvmBin": sandbox.wrap_llc("bin", &hang) }),
        &format!(
            "{RUNS}{}{}",
            function("first", "fadd"),
            function("second", "fmul")
        ),
    );
    client.diagnostics(&uri);
    client.replace(&uri, "fadd", "fsub");
    sleeper(client.pid());
    let (markdown, _) = hover(&mut client, &uri, "fmul");
    assert!(
        markdown.contains("v_mul_f32") && !markdown.contains("last good"),
        "{markdown}"
    );
}

#[test]
fn completions_know_the_compiler() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(Value::Null, &TEST.replace("ret void", "call void @llvm"));
    for (place, wanted) in [
        ("gfx900", "gfx1100"),
        ("mcpu", "global-isel"),
        ("llvm\n", "llvm.amdgcn.s.barrier"),
    ] {
        let items = client.ask("textDocument/completion", client.on(&uri, place));
        assert!(
            items
                .as_array()
                .unwrap()
                .iter()
                .any(|item| item["label"] == wanted),
            "no {wanted}"
        );
    }
}
