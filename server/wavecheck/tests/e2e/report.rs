//! From a bug report to a test through the protocol, and help with machine code.

use serde_json::{Value, json};
use wavecheck_lsp_client::Client;

use crate::fixture::{Sandbox, diagnostic, errors, llvm_bin, take_action};
use crate::reproduce::{REPORT, crashing};

fn hover(client: &mut Client, uri: &str, text: &str) -> String {
    let place = client.on(uri, text);
    client.ask("textDocument/hover", place)["contents"]["value"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_report_is_live_and_gets_a_run_line() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(Value::Null, REPORT);
    // The instruction has the debug location of its neighbours, and still gets its own code.
    let lowered = hover(&mut client, &uri, "xor i32");
    assert!(
        lowered.contains("v_xor_b32") && !lowered.contains("global_store"),
        "{lowered}"
    );
    let lenses = client
        .ask(
            "textDocument/codeLens",
            json!({ "textDocument": { "uri": uri } }),
        )
        .to_string();
    assert!(
        lenses.contains("No RUN line; compiled for gfx900") && lenses.contains("VGPRs"),
        "{lenses}"
    );
    let position = client.on(&uri, "xor i32")["position"].take();
    let graph = client.ask(
        "wavecheck/view",
        json!({ "uri": uri, "kind": "graph", "position": position }),
    );
    assert_eq!(graph["graph"][1]["line"], 14);
    client.replace(&uri, "= xor", "= oops");
    assert_eq!(errors(&mut client, &uri), ["syntax-error: oops"]);

    let bare = REPORT.replace("amdgpu9.00", "amdgcn");
    for (name, text) in [
        ("b.ll", bare.clone()),
        ("c.ll", bare.replace("\"target-cpu\"=\"gfx900\"", "")),
    ] {
        let uri = sandbox.uri(name);
        client.open(&uri, &text);
        let range = diagnostic(&mut client, &uri, "no-run-line")["range"].take();
        let gpu = if name == "b.ll" { "gfx900" } else { "gfx1100" };
        take_action(
            &mut client,
            &uri,
            &range,
            &format!("Add a RUN line for {gpu}"),
        );
        let line =
            format!("; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={gpu} < %s | FileCheck %s\n");
        assert_eq!(client.buffer(&uri).find(&line).start, 0);
    }
}

#[test]
fn actions_reduce_extract_and_debug() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(json!({ "llvmBin": llvm_bin() }), &crashing());
    let range = diagnostic(&mut client, &uri, "compiler-crash")["range"].take();
    sandbox.write("a-reduced.ll", "mine");
    take_action(&mut client, &uri, &range, "Reduce this failure");
    assert_eq!(
        client.next("window/showDocument")["uri"],
        sandbox.uri("a-reduced-2.ll")
    );
    assert_eq!(sandbox.read("a-reduced.ll"), "mine");
    assert!(
        sandbox
            .run_line("a-reduced-2.ll")
            .text
            .contains("Cannot select")
    );

    let other = client.buffer(&uri).range(client.buffer(&uri).find("fmul"));
    take_action(&mut client, &uri, &other, "Extract @other");
    sandbox.run_line("a-other.ll").expect(0, "");

    // Away from any function, the one that fails is debugged.
    take_action(&mut client, &uri, &other, "Debug the compile of @other");
    let asked = client.next("wavecheck/debug");
    for (place, wanted, unwanted) in [
        (asked, "@other", "@fill"),
        (json!({ "uri": uri }), "@fill", "@other"),
    ] {
        let debuggee = client.ask("wavecheck/debuggee", place);
        let input =
            std::fs::read_to_string(format!("{}/input.ll", debuggee["cwd"].as_str().unwrap()))
                .unwrap();
        assert!(
            input.contains(wanted) && !input.contains(unwanted),
            "{input}"
        );
    }
}

#[test]
fn a_reduction_that_is_stopped_keeps_its_best() {
    let sandbox = Sandbox::new();
    let bin = sandbox.wrap_llc("bin", "");
    let stuck = "#!/bin/sh\n[ \"$1\" = --version ] && exit\nexec sleep 600\n";
    let draft = sandbox.write("draft", stuck);
    assert!(
        std::process::Command::new("install")
            .arg(draft)
            .arg(sandbox.path("bin/llvm-reduce"))
            .status()
            .unwrap()
            .success()
    );
    let (mut client, uri) = sandbox.open(json!({ "llvmBin": bin }), &crashing());
    let range = diagnostic(&mut client, &uri, "compiler-crash")["range"].take();
    let reduce = json!({ "command": "wavecheck.reduce", "arguments": [{ "uri": uri }] });
    let _pending = client.send("workspace/executeCommand", reduce);
    crate::processes::wait_for("the slice", || {
        let text = std::fs::read_to_string(sandbox.path("a-reduced.ll")).ok()?;
        (text.contains("@fill") && !text.contains("@other")).then_some(())
    });
    take_action(&mut client, &uri, &range, "Stop reducing");
    assert_eq!(
        client.next("window/showDocument")["uri"],
        sandbox.uri("a-reduced.ll")
    );
    assert!(
        sandbox
            .run_line("a-reduced.ll")
            .text
            .contains("Cannot select")
    );
}

#[test]
fn machine_code_completes_and_names_its_operands() {
    let sandbox = Sandbox::new();
    let code = "# RUN: llc -mtriple=amdgpu11.00 -run-pass=none -o - %s
---
name: f
body: |
  bb.0:
    %0:vreg_64 = IMPLICIT_DEF
    %1:vgpr_32, %2:sreg_32 = V_ADD_CO_U32_e64 %0.sub0, 77, 0, implicit $exec
    GLOBAL_STORE_DWORD %0, %1, 12, 0, implicit $exec :: (store (s32), addrspace 1)
...
";
    let (mut client, uri) = (
        sandbox.server(json!({ "llvmBin": llvm_bin() })),
        sandbox.uri("a.mir"),
    );
    client.open(&uri, code);
    let hovers = [
        (
            "77, 0",
            "operand 3, **src1**: a source register or constant, of the class `vs_32`",
        ),
        (
            "%2:sreg",
            "operand 1, **sdst**: a result, of the class `sreg_32`",
        ),
        ("12, 0", "operand 2, **offset**: an immediate"),
        (
            "GLOBAL_STORE",
            "has the operands `vaddr, vdata, offset, cpol`",
        ),
    ];
    for (place, wanted) in hovers {
        let text = hover(&mut client, &uri, place);
        assert!(text.contains(wanted), "{text}");
    }

    let ir = sandbox.uri("b.ll");
    client.open(&ir, REPORT);
    let completions = [
        (&uri, "DD_CO_U32", "V_ADD_F32_e64"),
        (&uri, "reg_64", "vreg_128"),
        (&uri, "ub0,", "sub2_sub3"),
        (&ir, "kitem.id.x(),", "llvm.amdgcn.readfirstlane"),
    ];
    for (uri, place, wanted) in completions {
        let place = client.on(uri, place);
        let items = client.ask("textDocument/completion", place).to_string();
        assert!(
            items.contains(&format!("\"label\":\"{wanted}\"")),
            "no {wanted} in {items:.300}"
        );
    }
}
