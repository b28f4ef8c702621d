//! From a bug report to a test on the command line: files without RUN lines, `extract`, `reduce`, `show` and `debug`.

use std::process::{Command, Stdio};

use crate::fixture::{Sandbox, llvm_bin};
use crate::processes::{kill, wait_for};

/// A kernel as a frontend prints it: with debug information, numbered values, a divergent loop and no RUN line.
pub const REPORT: &str = r#"; ModuleID = 'report'
source_filename = "report"
target triple = "amdgpu9.00-amd-amdhsa"

define float @other(float %0) #0 {
  %2 = fmul float %0, 3.0
  ret float %2
}

define amdgpu_kernel void @fill(ptr addrspace(1) %0, i32 %1) #0 !dbg !3 {
  %3 = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !6
    #dbg_value(i32 %3, !7, !DIExpression(), !6)
  br label %loop, !dbg !6

loop:
  %i = phi i32 [ 0, %2 ], [ %next, %loop ]
  %place = getelementptr i32, ptr addrspace(1) %0, i32 %i, !dbg !6
  %mixed = xor i32 %3, %i, !dbg !6
  store volatile i32 %mixed, ptr addrspace(1) %place, align 4, !dbg !6
  %next = add i32 %i, 42, !dbg !6
  %more = icmp ult i32 %next, %3, !dbg !6
  br i1 %more, label %loop, label %done, !dbg !6

done:
  ret void, !dbg !6
}

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { nounwind "target-cpu"="gfx900" "uniform-work-group-size"="true" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "fill.py", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "fill", file: !1, line: 2, type: !4, scopeLine: 2, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !5)
!5 = !{}
!6 = !DILocation(line: 3, scope: !3)
!7 = !DILocalVariable(name: "id", scope: !3, file: !1, line: 3, type: !8)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
"#;

/// The report with an operation that no GPU has an instruction for.
pub fn crashing() -> String {
    let atomic = "done:\n  %odd = inttoptr i32 %1 to ptr addrspace(77)\n  %old = atomicrmw add ptr addrspace(77) %odd, i32 %i monotonic, align 4\n";
    REPORT.replace("done:\n", atomic)
}

fn with_llvm<'a>(bin: &'a str, arguments: &[&'a str]) -> Vec<&'a str> {
    [&arguments[..1], &["--llvm-bin", bin], &arguments[1..]].concat()
}

impl Sandbox {
    /// Runs a command with LLVM's own tools.
    fn run_real(&self, arguments: &[&str]) -> crate::fixture::Ran {
        self.run(&with_llvm(llvm_bin().to_str().unwrap(), arguments))
    }

    /// Runs the RUN line of `name` in a shell, with LLVM's own tools.
    pub fn run_line(&self, name: &str) -> crate::fixture::Ran {
        let text = self.read(name);
        let line = text
            .lines()
            .find_map(|line| line.split_once(" RUN: "))
            .unwrap()
            .1;
        let mut shell = self.command_of(
            "/bin/bash".as_ref(),
            &["-o", "pipefail", "-c", &line.replace("%s", name)],
        );
        shell
            .env("PATH", llvm_bin())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1");
        crate::fixture::finish(shell)
    }
}

#[test]
fn a_file_without_a_run_line_is_compiled_and_stays_unresolved() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", crashing());
    let result = &sandbox.run(&["check", "--format", "json", "a.ll"]).json()[0];
    let codes = crate::fixture::codes(result["diagnostics"].as_array().unwrap());
    assert_eq!(
        (result["verdict"].as_str().unwrap(), codes),
        ("unresolved", vec!["no-run-line", "compiler-crash"])
    );

    // Neither another target's code nor words for a shell are compiled.
    for triple in ["x86_64-linux-gnu", "amdgcn-- -load=x.so"] {
        sandbox.write("b.ll", crashing().replace("amdgpu9.00-amd-amdhsa", triple));
        let result = &sandbox.run(&["check", "--format", "json", "b.ll"]).json()[0];
        assert_eq!(
            crate::fixture::codes(result["diagnostics"].as_array().unwrap()),
            ["no-run-line"]
        );
    }
}

#[test]
fn show_prints_assembly_passes_and_control_flow() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", REPORT);
    let show =
        |more: &[&str]| sandbox.run(&[&["show"], more, &["a.ll", "--function", "fill"]].concat());
    let assembly = show(&["asm"]);
    assert!(
        !assembly
            .expect(0, "global_store_dword")
            .expect(0, "VGPRs")
            .text
            .contains("v_mul_f32")
    );
    show(&["passes"])
        .expect(0, "(amdgpu-isel)\n@@")
        .expect(0, "+  SI_LOOP");

    for stage in [&["--source"][..], &["--after", "amdgpu-isel"], &[]] {
        let graph = &show(&[&["cfg", "--format", "json"], stage].concat()).json()[0];
        let marks = graph["blocks"].as_array().unwrap().iter().map(|block| {
            let marks =
                ["line", "backEdges", "loopDepth", "divergent"].map(|key| block[key].to_string());
            marks.join(" ")
        });
        assert_eq!(
            marks.collect::<Vec<_>>(),
            ["11 [] 0 false", "15 [1] 1 true", "24 [] 0 false"],
            "{graph}"
        );
    }
    show(&["cfg", "--source"]).expect(
        0,
        "\n  loop -> back to loop, done  ; 7 instructions, loop header, divergent branch\n",
    );
    show(&["cfg", "--format", "dot"]).expect(0, "b1 -> b1 [style=dashed, color=red]");
    show(&["cfg", "--after", "nonsense"])
        .expect(2, "not among the passes that change the function: ");
    sandbox
        .run(&["show", "asm", "a.ll", "--function", "none"])
        .expect(2, "no function @none");
}

#[test]
fn extract_gives_one_function_with_checks() {
    let sandbox = Sandbox::new();
    let runs = "; RUN: llc -mtriple=amdgpu9.00 < %s\n; RUN: sed s/3.0/5.0/ %s | opt -passes='function(instcombine)' | llc -O1 -o %t\n";
    sandbox.write("a.ll", format!("{runs}{REPORT}").replace('\n', "\r\n"));
    let extract = [
        "extract",
        "a.ll",
        "--function",
        "@other",
        "--run",
        "2",
        "-o",
    ];
    sandbox
        .run_real(&[&extract[..], &["b.ll"]].concat())
        .expect(0, "WROTE: b.ll");
    let test = sandbox.read("b.ll");
    assert!(
        test.contains(
            "; RUN: opt -S '-passes=function(instcombine)' < %s | llc -O1 | FileCheck %s\n"
        ),
        "{test}"
    );
    assert!(
        test.contains("v_mul_f32_e32 v0, 0x40a00000, v0") && !test.contains("@fill"),
        "{test}"
    );
    sandbox.run_line("b.ll").expect(0, "");

    sandbox
        .run(&[&extract[..], &["./a.ll"]].concat())
        .expect(2, "would replace the file that it comes from");
    sandbox
        .run(&[&extract[..], &["b.mir"]].concat())
        .expect(2, "ends in .ll");
}

#[test]
fn extract_before_a_pass_gives_tidy_mir_in_which_the_pass_does_the_same() {
    let sandbox = Sandbox::new();
    let plain = REPORT
        .replace(", !dbg !6", "")
        .replace(" !dbg !3", "")
        .replace("#dbg_value", ";");
    sandbox.write("a.ll", plain);
    let extract = |pass| {
        sandbox.run_real(&[
            "extract",
            "a.ll",
            "--function",
            "fill",
            "--before",
            pass,
            "-o",
            "b.mir",
        ])
    };
    extract("si-fold-operands").expect(0, "WROTE");
    let test = sandbox.read("b.mir");
    let (head, body) = test.split_once("body:").unwrap();
    let head: Vec<&str> = head
        .lines()
        .skip(1)
        .flat_map(str::split_whitespace)
        .collect();
    assert_eq!(
        head.join(" "),
        "# RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -run-pass=si-fold-operands -o - %s | FileCheck %s --- name: fill tracksRegLiveness: true"
    );
    let (checks, code): (Vec<&str>, Vec<&str>) =
        body.lines().partition(|line| line.contains("; CHECK"));
    let folds = |lines: &[&str]| {
        lines
            .iter()
            .any(|line| line.contains("S_ADD_I32") && line.contains(", 42,"))
    };
    assert!(folds(&checks) && !folds(&code), "{test}");
    assert!(
        code.iter()
            .find(|line| line.contains(" = "))
            .unwrap()
            .trim()
            .starts_with("%0:"),
        "{test}"
    );
    assert!(!test.contains("%ir") && code.contains(&"  bb.1:"), "{test}");
    sandbox.run_line("b.mir").expect(0, "");
    sandbox
        .run_real(&["lint", "b.mir"])
        .expect(0, "no findings");

    extract("amdgpu-codegenprepare").expect(2, "no machine code yet");
    extract("nonsense").expect(2, "nonsense");
}

#[test]
fn reduce_turns_a_crash_into_a_test_that_a_reviewer_accepts() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", crashing());
    sandbox
        .run_real(&["reduce", "a.ll", "-j", "4", "-o", "b.ll"])
        .expect(0, "It fails: Cannot select");
    let test = sandbox.read("b.ll");
    assert!(
        test.starts_with(
            "; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa < %s | FileCheck %s\n\ndefine "
        ),
        "{test}"
    );
    assert!(
        test.lines().count() < 10 && !test.contains(['!', '#']) && !test.contains("%0"),
        "{test}"
    );
    assert!(
        sandbox.run_line("b.ll").text.contains("AtomicLoadAdd"),
        "{test}"
    );
}

#[test]
fn reduce_takes_mir_and_gives_the_slice_without_llvm_reduce() {
    let sandbox = Sandbox::new();
    let code = "# RUN: llc -mtriple=amdgpu9.00 -mattr=+xnack -amdgpu-sdwa-peephole=0 -run-pass=legalizer -o - %s
---
name: f
alignment: 4
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %70:_(s32) = COPY $vgpr0
    %80:_(s32) = G_MUL %70, %70
    %90:_(p77) = G_IMPLICIT_DEF
    %99:_(s32) = G_ATOMICRMW_ADD %90, %80 :: (load store monotonic (s32), addrspace 77)
    S_ENDPGM 0, implicit %99
...
";
    sandbox.write("a.mir", code);
    sandbox
        .run_real(&["reduce", "a.mir", "-o", "b.mir"])
        .expect(0, "G_ATOMICRMW_ADD");
    let test = sandbox.read("b.mir");
    assert!(
        test.starts_with("# RUN: llc -mtriple=amdgpu9.00 -run-pass=legalizer -o - %s |"),
        "{test}"
    );
    assert!(
        !test.contains("G_MUL") && !test.contains("alignment") && test.contains("%0:_("),
        "{test}"
    );

    sandbox.write(
        "c.ll",
        "define void @f(i32 %a) {\n  call void asm sideeffect \"\", \"s\"(i32 %a)\n  ret void\n}\n",
    );
    let flags = [
        "reduce",
        "c.ll",
        "-o",
        "d.ll",
        "--",
        "-mtriple=amdgpu9.00",
        "-global-isel",
        "-verify-machineinstrs",
    ];
    let bin = sandbox.wrap_llc("bin", "");
    let ran = sandbox.run(&with_llvm(&bin, &flags));
    ran.expect(1, "bad machine code")
        .expect(1, "`llvm-reduce` was not found")
        .expect(1, "only the function's slice");
    assert!(sandbox.run_line("d.ll").text.contains("Bad machine code"));
}

#[test]
fn reduce_keeps_a_pattern_and_says_when_there_is_nothing_to_keep() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", REPORT);
    sandbox
        .run_real(&["reduce", "a.ll", "--pattern", "0x40400000", "-o", "b.ll"])
        .expect(0, "WROTE");
    assert!(
        sandbox.read("b.ll").contains("; CHECK-NEXT:    v_m")
            && !sandbox.read("b.ll").contains("@fill")
    );
    sandbox.run_line("b.ll").expect(0, "");

    sandbox
        .run(&["reduce", "a.ll", "-o", "c.ll"])
        .expect(2, "does not crash, hang or report an error");
    sandbox.write("broken.ll", REPORT.replace("fmul", "mull"));
    sandbox
        .run(&["reduce", "broken.ll", "-o", "c.ll"])
        .expect(2, "the compiler rejects the file");
    assert!(!sandbox.path("c.ll").exists());
}

#[test]
fn a_hang_is_kept_and_an_interrupted_reduction_leaves_its_best() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", REPORT);
    let real = llvm_bin().join("llc");
    let hang = format!(
        "text=$(cat); case $text in *xor*) exec sleep 600;; esac; echo \"$text\" | '{}' \"$@\"; exit",
        real.display()
    );
    let bin = sandbox.wrap_llc("bin", &hang);
    std::os::unix::fs::symlink(
        llvm_bin().join("llvm-reduce"),
        sandbox.path("bin/llvm-reduce"),
    )
    .unwrap();
    let mut command: Command = sandbox.command(&with_llvm(
        &bin,
        &["reduce", "a.ll", "--timeout", "1", "-o", "b.ll"],
    ));
    let mut reduce = command.stdout(Stdio::null()).spawn().unwrap();
    let test = wait_for("the slice", || {
        let text = std::fs::read_to_string(sandbox.path("b.ll")).ok()?;
        (text.contains("RUN") && !text.contains("@other")).then_some(text)
    });
    kill(reduce.id());
    reduce.wait().unwrap();
    assert!(
        test.contains("xor") && sandbox.read("b.ll").contains("xor"),
        "{test}"
    );
}

#[test]
fn debug_runs_llc_on_one_function_under_gdb() {
    let sandbox = Sandbox::new();
    // The odd value reaches `llc` as it is, and no shell sees it.
    let odd = "'-pass-remarks=$(touch made) `x`'";
    sandbox.write(
        "a.ll",
        format!("; RUN: llc {odd} -O1 %s -o %t\n{}", crashing()),
    );
    let debug = |function| {
        sandbox.run_real(&[
            "debug",
            "a.ll",
            "--function",
            function,
            "--",
            "-batch",
            "-ex",
            "run",
            "-ex",
            "shell cat flags | tr -d '\\\\'; ls",
        ])
    };
    let ran = debug("other");
    ran.expect(0, "v_mul_f32")
        .expect(0, "exited normally")
        .expect(0, "-pass-remarks=$(touch made) `x`\nflags\ninput.ll\n");
    assert!(!ran.text.contains("\nmade"), "{}", ran.text);
    debug("fill")
        .expect(0, "Cannot select")
        .expect(0, "received signal SIGABRT");
    sandbox
        .run(&["debug", "a.ll"])
        .expect(2, "the embedded compiler cannot be debugged");
}

#[test]
fn what_the_policy_refuses_is_neither_reduced_nor_debugged() {
    let sandbox = Sandbox::new();
    let lines = [
        ("llc -load=plugin.so < %s", "would load a plugin"),
        (
            "llc -print-changed=diff < %s",
            "would start another program",
        ),
        ("llc @flags < %s", "would read more arguments"),
        (
            "llvm-reduce --test=true %s | llc",
            "is not one of the tools",
        ),
        ("llc -some-file=%S/other < %s", "names a file"),
    ];
    for (line, refusal) in lines {
        sandbox.write("a.ll", format!("; RUN: {line}\n{}", crashing()));
        sandbox
            .run_real(&["reduce", "a.ll", "-o", "b.ll"])
            .expect(2, refusal);
        sandbox
            .run_real(&["debug", "a.ll", "--", "-batch"])
            .expect(2, refusal);
    }
}

#[test]
fn lint_tidies_mir_and_names_values() {
    let sandbox = Sandbox::new();
    let untidy = "# RUN: llc -mtriple=amdgpu9.00-amd-amdhsa -run-pass=si-fold-operands -o - %s | FileCheck %s
--- |
  define void @f() { ret void }
...
---
name: f
exposesReturnsTwice: false
tracksRegLiveness: true
registers:
  - { id: 700, class: sreg_32, preferred-register: '' }
frameInfo:
  hasCalls: true
  maxAlignment: 1
body: |
  bb.0:
    %700 = S_MOV_B32 7
    S_BRANCH %bb.40
  bb.40:
    liveins: $vgpr0
    %55:vgpr_32 = V_AND_B32_e64 %700, $vgpr0, implicit $exec
    S_ENDPGM 0, implicit %55
...
";
    for ending in ["\n", "\r\n"] {
        sandbox.write("a.mir", untidy.replace('\n', ending));
        sandbox.run(&["update", "a.mir"]).expect(0, "1 updated");
        let message = "without the IR section, the register table, the gaps between its numbers, 2 default fields";
        sandbox.run(&["lint", "a.mir"]).expect(1, message);
        sandbox
            .run(&["lint", "--fix", "a.mir"])
            .expect(0, "1 fixed");
        let text = sandbox.read("a.mir");
        let code = text
            .lines()
            .filter(|line| !line.contains(['#', ';']) && !line.trim().is_empty());
        assert_eq!(
            code.map(str::trim).collect::<Vec<_>>().join("|"),
            "---|name: f|tracksRegLiveness: true|frameInfo:|hasCalls: true|body: ||bb.0:|%0:sreg_32 = S_MOV_B32 7|\
             S_BRANCH %bb.1|bb.1:|liveins: $vgpr0|%1:vgpr_32 = V_AND_B32_e64 %0, $vgpr0, implicit $exec|S_ENDPGM 0, implicit %1|..."
        );
        sandbox
            .run(&["update", "--check", "a.mir"])
            .expect(0, "1 up to date");
    }
    // A check that reads the IR keeps it.
    sandbox.write(
        "b.mir",
        untidy.replace("---\nname", "# CHECK: ret void\n---\nname"),
    );
    sandbox
        .run(&["lint", "--fix", "b.mir"])
        .expect(0, "1 fixed");
    assert!(sandbox.read("b.mir").contains("--- |"));

    sandbox.write("c.ll", "; RUN: llc -mtriple=amdgpu9.00 < %s | FileCheck %s\n; CHECK: v_mul\ndefine float @f(float %0, float %fmul) {\n  %2 = fmul float %0, %fmul\n  ret float %2\n}\n");
    sandbox.run(&["lint", "--fix", "c.ll"]).expect(0, "1 fixed");
    assert!(
        sandbox
            .read("c.ll")
            .contains("  %fmul1 = fmul float %arg, %fmul\n  ret float %fmul1\n")
    );
}
