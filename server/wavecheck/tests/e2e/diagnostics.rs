//! Each kind of trouble is underlined where it is, in unsaved text, and the server lives on.

use expect_test::{Expect, expect};
use serde_json::json;

use crate::fixture::{RUNS, Sandbox, diagnostic, errors, function, take_action};

const RUN: &str = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n; CHECK: s_setpc\n";
const MIR_RUN: &str = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -o - %s | FileCheck %s\n# CHECK: COPY\n";

/// With the embedded compiler and with the real `llc`, on opening and as the result of an edit.
fn check(name: &str, good: &str, (old, new): (&str, &str), expected: Expect) {
    let sandbox = Sandbox::new();
    for compiler in ["embedded".into(), crate::fixture::llvm_bin()] {
        let (mut client, uri) = (
            sandbox.server(json!({ "llvmBin": compiler })),
            sandbox.uri(name),
        );
        client.open(&uri, good);
        assert_eq!(errors(&mut client, &uri), [""; 0]);
        client.replace(&uri, old, new);
        expected.assert_eq(&errors(&mut client, &uri).join("\n"));
        let (broken, other) = (
            client.buffer(&uri).text.clone(),
            sandbox.uri(&format!("other-{name}")),
        );
        client.open(&other, &broken);
        expected.assert_eq(&errors(&mut client, &other).join("\n"));
        client.edit(&uri, 0..broken.len(), good);
        assert_eq!(errors(&mut client, &uri), [""; 0]);
    }
}

fn check_ir(edit: (&str, &str), expected: Expect) {
    check(
        "a.ll",
        &format!("{RUN}{}{}", function("f", "fadd"), function("g", "fmul")),
        edit,
        expected,
    );
}

fn check_mir(edit: (&str, &str), expected: Expect) {
    let document = |name| {
        format!(
            "---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    %{name}:vgpr_32 = COPY $vgpr0\n...\n"
        )
    };
    check(
        "a.mir",
        &format!("{MIR_RUN}{}{}", document("f"), document("g")),
        edit,
        expected,
    );
}

#[test]
fn syntax_errors() {
    check_ir(("fmul", "fmull"), expect!["syntax-error: fmull"]);
    check_ir(
        ("ret float %g.sum", "ret float %nothing"),
        expect!["syntax-error: %nothing"],
    );
    check_mir(
        ("%g:vgpr_32 = COPY", "%g:vgpr_32 = COPPY"),
        expect!["syntax-error: COPPY"],
    );
}

#[test]
fn verifier_errors() {
    check_ir(
        ("fmul float %a, %b", "fmul float %a, %g.sum"),
        expect!["verifier-error: %g.sum = fmul float %a, %g.sum"],
    );
    check_mir(
        (
            "%g:vgpr_32 = COPY $vgpr0",
            "%g:vgpr_32 = V_MOV_B32_e32 $vgpr7, implicit $exec\n    $vgpr0 = COPY %g",
        ),
        expect!["verifier-error: %g:vgpr_32 = V_MOV_B32_e32 $vgpr7, implicit $exec"],
    );
}

#[test]
fn a_crash_or_a_backend_error_is_at_its_function() {
    check_ir(
        (
            "ret float %g.sum",
            "%id = call i32 @llvm.amdgcn.s.get.waveid.in.workgroup()\n  %r = bitcast i32 %id to float\n  ret float %r",
        ),
        expect!["compiler-crash: g"],
    );
    check_ir(
        (
            "ret float %g.sum",
            "%r = call float @llvm.amdgcn.rcp.legacy(float %a)\n  ret float %r",
        ),
        expect!["command-failed: g"],
    );
}

#[test]
fn faults_of_a_run_line_are_on_it() {
    check_ir(
        ("-mcpu=gfx900", "-mcpu=gfx900 -global-isle"),
        expect!["invalid-flag: -global-isle"],
    );
    check_ir(
        ("-mcpu=gfx900", "-mcpu=gfx900 -global-isel=maybe"),
        expect!["invalid-flag: -global-isel=maybe"],
    );
    check_ir(
        ("| FileCheck", "| python3 | FileCheck"),
        expect!["refused: python3"],
    );
    check_ir(
        ("FileCheck %s", "FileCheck --check-prefixes=CHECK,GONE %s"),
        expect!["unused-prefix: GONE"],
    );
    check_ir(
        ("RUN: llc", "RUN: not llc"),
        expect!["command-failed: not llc -mtriple=amdgcn -mcpu=gfx900 < %s"],
    );
    check_ir(("s_setpc", "{{(}}"), expect!["invalid-check: {{(}}"]);
}

#[test]
fn a_triple_of_a_later_llvm_says_how_to_get_one() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        RUN.replace("amdgcn -mcpu=gfx900", "amdgpu99.00-amd-amdhsa") + &function("f", "fadd"),
    );
    sandbox
        .run(&["check", "a.ll"])
        .expect(1, "needs a newer LLVM")
        .expect(1, "--llvm-bin");
}

#[test]
fn a_stale_function_has_one_error_for_each_prefix_and_an_action() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(
        json!({}),
        &sandbox
            .stale()
            .replace("s_setpc_b64", "s_swappc_b64")
            .replacen("s_swappc_b64", "s_nop", 2)
            .replace("s_swappc_b64", "s_setpc_b64"),
    );
    assert_eq!(
        errors(&mut client, &uri),
        [
            "check-failed: GFX9-NEXT:    v_add_f32_e32 v0, v0, v1",
            "check-failed: GFX11-NEXT:    v_add_f32_e32 v0, v0, v1"
        ]
    );
    let error = diagnostic(&mut client, &uri, "check-failed");
    assert_eq!(error["source"], "wavecheck");
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .eq("actual:   v_sub_f32_e32 v0, v0, v1\nexpected: v_add_f32_e32 v0, v0, v1\nGFX9-NEXT: expected string not found in input [gfx900]")
    );
    take_action(
        &mut client,
        &uri,
        &error["range"],
        "Regenerate the checks of @first",
    );
    assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));
}

#[test]
fn a_check_that_passes_but_is_stale_is_a_hint() {
    let sandbox = Sandbox::new();
    let (mut client, uri, fresh) = (
        sandbox.server(json!({})),
        sandbox.uri("a.ll"),
        sandbox.generated(&["f"]),
    );
    client.open(&uri, &fresh.replacen("v0, v0, v1", "v0, v0", 1));
    let hint = diagnostic(&mut client, &uri, "stale-checks");
    assert_eq!(
        (&hint["severity"], errors(&mut client, &uri).len()),
        (&json!(4), 0)
    );
    take_action(&mut client, &uri, &hint["range"], "Regenerate all checks");
    assert_eq!(client.buffer(&uri).text, fresh);
}

#[test]
fn a_hand_written_check_is_offered_the_nearest_line() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(
        json!({}),
        &format!(
            "{RUNS}; GFX9: v_add_f32_e32 v0, v1, v0\n; GFX11: v_add\n{}",
            function("f", "fadd")
        ),
    );
    let range = diagnostic(&mut client, &uri, "check-failed")["range"].take();
    take_action(
        &mut client,
        &uri,
        &range,
        "Check for `v_add_f32_e32 v0, v0, v1`",
    );
    assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));
}

#[test]
fn a_compiler_that_floods_or_is_killed_costs_one_diagnostic() {
    let sandbox = Sandbox::new();
    for (name, prelude, code) in [
        ("flood", "exec yes", "over-limit"),
        ("killed", "kill -9 $$", "not-checked"),
        ("abort", "kill -ABRT $$", "compiler-crash"),
    ] {
        let (mut client, uri) = sandbox.open(
            json!({ "llvmBin": sandbox.wrap_llc(name, prelude) }),
            &format!("{RUN}{}", function("f", "fadd")),
        );
        let errors = errors(&mut client, &uri);
        assert!(
            errors.len() == 1 && errors[0].starts_with(code),
            "{errors:?}"
        );
        assert!(client.shut_down().success());
    }
}

#[test]
fn a_passing_test_keeps_its_warnings_in_the_cache() {
    let sandbox = Sandbox::new();
    let run = RUN.replace("-mcpu=gfx900", "-mcpu=gfx900 -mattr=+nonsense");
    sandbox.write("a.ll", run + &function("f", "fadd"));
    for _ in 0..2 {
        let ran = sandbox.run(&["check", "--format=json", "a.ll"]);
        let diagnostics =
            &ran.expect(0, "'+nonsense' is not a recognized").json()[0]["diagnostics"];
        assert_eq!(diagnostics[0]["code"], "compiler-warning");
    }
}
