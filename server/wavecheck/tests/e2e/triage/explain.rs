//! `wavecheck explain`, with builds that differ in one pass.

use serde_json::{Value, json};

use super::{FUNCTIONS, RUN, WITHOUT_DELAYS, build, generated, real};
use crate::fixture::{Sandbox, llvm_bin};

/// The real compiler is the baseline.
#[track_caller]
fn explain(sandbox: &Sandbox, bin: &str, arguments: &[&str]) -> Vec<Value> {
    let common = [
        "explain",
        "--format=json",
        "--baseline",
        &real(),
        "--llvm-bin",
        bin,
    ];
    sandbox
        .run(&[&common, arguments].concat())
        .expect(0, "")
        .json()
}

fn blamed(rows: &[Value]) -> Vec<String> {
    let text = |row: &Value| format!("{} {} {}", row["function"], row["run"], row["pass"]);
    rows.iter().map(|row| text(row).replace('"', "")).collect()
}

fn changed_lines(row: &Value) -> Vec<&str> {
    let lines = row["diff"].as_str().unwrap().lines();
    lines.filter(|line| line.starts_with(['+', '-'])).collect()
}

#[test]
fn the_pass_is_named_for_each_function_and_run_line_that_differs() {
    let sandbox = Sandbox::new();
    let runs = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -global-isel %s -o - | FileCheck %s
; RUN: sed s/fadd/fsub/ %s | llc -mtriple=amdgpu11.00 -filetype=obj -o %t
; CHECK: v_add_f32
";
    sandbox.write(
        "a.ll",
        format!("{RUN}{runs}{FUNCTIONS}").replace('\n', "\r\n"),
    );
    let bin = build(&sandbox, "bin", WITHOUT_DELAYS);
    let rows = explain(&sandbox, &bin, &["a.ll"]);
    let expected = [1, 3, 4].map(|run| format!("chain {run} amdgpu-insert-delay-alu"));
    assert_eq!(blamed(&rows), expected);
    assert_eq!(rows[0]["path"], "a.ll");
    assert_eq!(
        rows[0]["remarks"],
        json!(["only the baseline runs this pass here"])
    );
    assert!(matches!(changed_lines(&rows[0])[..], [line] if line.starts_with("-  S_DELAY_ALU")));

    let chosen = explain(&sandbox, &bin, &["a.ll", "--function=chain", "--run=3"]);
    assert_eq!(blamed(&chosen), expected[1..2]);
    assert!(explain(&sandbox, &bin, &["a.ll", "--function=plain"]).is_empty());
    (sandbox.run(&["explain", "a.ll", "--baseline", &bin, "--run=1"]))
        .expect(
            0,
            "a.ll: @chain, RUN line 1 (gfx1100): amdgpu-insert-delay-alu\n",
        )
        .expect(0, "only this build runs this pass here")
        .expect(0, "+  S_DELAY_ALU");
}

#[test]
fn a_pass_on_ir_is_blamed_and_not_those_that_follow_from_it() {
    let sandbox = Sandbox::new();
    let code = "
define <2 x i32> @pair(ptr addrspace(1) %p) {
  %q = getelementptr inbounds i32, ptr addrspace(1) %p, i64 1
  %a = load i32, ptr addrspace(1) %p, align 8
  %b = load i32, ptr addrspace(1) %q, align 4
  %1 = mul i32 %a, %b
  %2 = xor i32 %1, %a
  %3 = insertelement <2 x i32> zeroinitializer, i32 %2, i32 0
  ret <2 x i32> %3
}
";
    sandbox.write(
        "a.ll",
        format!("; RUN: llc -mtriple=amdgpu9.00 -stop-after=amdgpu-isel < %s\n{code}"),
    );
    let bin = build(
        &sandbox,
        "bin",
        "-amdgpu-load-store-vectorizer=0 -combiner-store-merging=0",
    );
    let rows = explain(&sandbox, &bin, &["a.ll"]);
    assert_eq!(blamed(&rows), ["pair 1 load-store-vectorizer"]);
    // The values below the load have other numbers now, which is no change.
    let lines = changed_lines(&rows[0]).concat();
    assert!(
        lines.contains("load <2 x i32>") && !lines.contains("insertelement"),
        "{lines}"
    );
}

#[test]
fn a_difference_that_a_later_pass_undoes_is_not_the_cause() {
    let sandbox = Sandbox::new();
    let code = FUNCTIONS.replace(
        "ret float %product",
        "%unused = fsub float %a, %b\n  ret float %product",
    );
    sandbox.write("a.ll", format!("{RUN}{code}"));
    let bin = build(
        &sandbox,
        "bin",
        &format!("-disable-machine-dce -disable-peephole -disable-cgp {WITHOUT_DELAYS}"),
    );
    assert_eq!(
        blamed(&explain(&sandbox, &bin, &["a.ll"])),
        ["chain 1 amdgpu-insert-delay-alu"]
    );
}

#[test]
fn passes_are_paired_across_releases_that_rename_them() {
    let main = std::env::var("WAVECHECK_TEST_LLVM_MAIN_BIN").expect("scripts/test sets it");
    let sandbox = Sandbox::new();
    generated(&sandbox, "a.ll");
    let prelude = format!("exec '{main}/llc' \"$@\" {WITHOUT_DELAYS}");
    let rows = explain(&sandbox, &sandbox.script_llc("bin", &prelude), &["a.ll"]);
    assert_eq!(blamed(&rows), ["chain 1 amdgpu-insert-delay-alu"]);
}

#[test]
fn the_printer_opt_and_a_failing_compiler_are_blamed_too() {
    let sandbox = Sandbox::new();
    generated(&sandbox, "a.ll");
    let printer = build(&sandbox, "printer", "-show-mc-encoding");
    let rows = explain(&sandbox, &printer, &["a.ll", "--function=plain"]);
    assert_eq!(blamed(&rows), ["plain 1 amdgpu-asm-printer"]);

    let rows = explain(
        &sandbox,
        &build(&sandbox, "broken", "-no-such-flag"),
        &["a.ll"],
    );
    assert_eq!(blamed(&rows), ["null 1 null"]);
    assert!(
        rows[0]["remarks"][0]
            .as_str()
            .unwrap()
            .contains("no-such-flag")
    );

    // An older GPU lacks the instruction, so the selector gives up on one function.
    let code = "define void @fine() {\n  ret void\n}\ndefine i32 @id() {\n  %id = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 128)\n  ret i32 %id\n}\n";
    sandbox.write(
        "crash.ll",
        format!("; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -global-isel=0 < %s\n{code}"),
    );
    let rows = explain(
        &sandbox,
        &build(&sandbox, "crash", "-mcpu=gfx900"),
        &["crash.ll"],
    );
    assert_eq!(blamed(&rows), ["id 1 amdgpu-isel"]);

    let code =
        "define i32 @f(i32 %a) {\n  %b = mul i32 %a, 8\n  %c = add i32 %b, 0\n  ret i32 %c\n}\n";
    sandbox.write(
        "opt.ll",
        format!("; RUN: opt -S -passes=sroa,instcombine,dce < %s\n{code}"),
    );
    let bin = build(&sandbox, "opt", "");
    std::fs::rename(sandbox.path("opt/llc"), sandbox.path("opt/kept")).unwrap();
    let opt = llvm_bin().join("opt");
    sandbox.script_llc("opt", &format!("exec {opt:?} \"$@\" -opt-bisect-limit=1"));
    std::fs::rename(sandbox.path("opt/llc"), sandbox.path("opt/opt")).unwrap();
    std::fs::rename(sandbox.path("opt/kept"), sandbox.path("opt/llc")).unwrap();
    assert_eq!(
        blamed(&explain(&sandbox, &bin, &["opt.ll"])),
        ["f 1 instcombine"]
    );
}

#[test]
fn a_directory_is_grouped_by_pass_and_has_only_what_fails() {
    let sandbox = Sandbox::new();
    let text = generated(&sandbox, "t/a.ll");
    sandbox.write("t/b.ll", text.replace("chain", "other"));
    sandbox.write(
        "t/passes.ll",
        format!("{RUN}; CHECK: v_add_f32\n{FUNCTIONS}"),
    );
    let bin = build(&sandbox, "bin", WITHOUT_DELAYS);
    (sandbox.run(&["explain", "t", "--baseline", &real(), "--llvm-bin", &bin]))
        .expect(
            0,
            "amdgpu-insert-delay-alu  2 functions in 2 tests\n  t/a.ll: @chain\n  t/b.ll: @other\n",
        )
        .expect(0, "3 tests: 2 functions differ");
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::new();
    generated(&sandbox, "a.ll");
    sandbox.write("text.ll", "; RUN: echo\n");
    let run = |arguments: &[&str]| {
        sandbox.run(&[&["explain", "--baseline", &real()], arguments].concat())
    };
    run(&["a.ll"]).expect(0, "no function differs from the baseline");
    run(&["a.ll", "--function=gone"]).expect(2, "a.ll: the test defines no function named @gone");
    run(&["a.ll", "--run=7"]).expect(2, "RUN line 7");
    run(&["a.ll", "--run=0"]).expect(2, "--run");
    run(&["text.ll"]).expect(2, "text.ll: ");
    sandbox.write("never.ll", format!("; REQUIRES: nothing\n{RUN}"));
    run(&["never.ll"]).expect(2, "this build does not compile this test");
    run(&["gone.ll"]).expect(2, "cannot read gone.ll");
    (sandbox.run(&["explain", "a.ll", "--baseline=."])).expect(2, "there is no `llc` in");
}
