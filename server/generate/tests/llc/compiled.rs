//! Checks generated from a real llc's output pass LLVM's FileCheck.

use std::{collections::BTreeSet, fs, path::PathBuf, process::Command};

use wavecheck_generate::{Options, Plan, Reason};

use crate::fixture::*;

const FUNCTIONS: &str = r#"
@table = addrspace(1) global ptr @scale

define private float @scale(float %x) {
  %y = fmul float %x, 3.0
  ret float %y
}

define amdgpu_kernel void @"store-if"(ptr addrspace(1) %out, i32 %n) {
entry:
  %positive = icmp sgt i32 %n, 0
  br i1 %positive, label %store, label %done
store:
  store i32 %n, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
"#;

/// Runs a command on the test, with LLVM's tools, and returns its output.
fn shell(command: &str, test: &str, extension: &str) -> String {
    let tools = std::env::var_os("WAVECHECK_TEST_LLVM_BIN")
        .expect("set WAVECHECK_TEST_LLVM_BIN to a directory with llc and FileCheck");
    let directory = tempfile::tempdir().unwrap();
    let name = format!("test.{extension}");
    fs::write(directory.path().join(&name), test).unwrap();
    let output = Command::new("/bin/sh")
        .args(["-c", &command.replace("%s", &name)])
        .env("PATH", PathBuf::from(tools))
        .current_dir(&directory)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{command}\n{}\n{test}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn assert_generates(test: &str, extension: &str, functions: usize) {
    let options = Options {
        llvm_major: None,
        ..default()
    };
    let plan = Plan::new(&parse(test), &options).unwrap();
    let printed: Vec<String> = plan
        .requests()
        .iter()
        .map(|request| shell(&request.command, test, extension))
        .collect();
    let new = updated(test, &options, &printed);
    let labels: BTreeSet<&str> = new
        .lines()
        .filter_map(|line| Some(line.split_once("-LABEL:")?.1))
        .collect();
    assert_eq!(labels.len(), functions, "{new}");
    for run in parse(&new).script().runs() {
        shell(&run.text, &new, extension);
    }
}

/// The converted test, which passes, or why it was left alone.
fn converted(test: &str) -> Result<String, Vec<Reason>> {
    let options = Options {
        convert: true,
        llvm_major: None,
        ..default()
    };
    let plan = Plan::new(&parse(test), &options).unwrap();
    let printed: Vec<String> = plan
        .requests()
        .iter()
        .map(|request| shell(&request.command, test, "ll"))
        .collect();
    let (new, left) = update(test, &options, &printed);
    for run in parse(&new).script().runs() {
        shell(&run.text, &new, "ll");
    }
    if left.is_empty() {
        Ok(new)
    } else {
        Err(left).inspect_err(|_| assert_eq!(new, test))
    }
}

const SHADERS: &str = "\
; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx900 < %s | FileCheck %s

; CHECK: .globl a
; CHECK-LABEL: {{^}}a:
; CHECK-NOT: v_mov
; CHECK: s_endpgm
; CHECK: ScratchSize: 0
define amdgpu_cs void @a() {
  ret void
}

; CHECK-LABEL: {{^}}b:
; CHECK-NOT: .amdhsa_kernel
define amdgpu_ps void @b() {
  ret void
}

; CHECK: .amdgpu_pal_metadata
; CHECK-NEXT: ---
";

#[test]
fn converting_keeps_the_checks_that_no_generator_writes() {
    let new = converted(SHADERS).unwrap();
    expect_test::expect![[r#"


        ; CHECK: .globl a
        define amdgpu_cs void @a() {
        ; CHECK-LABEL: a:
        ; CHECK:       ; %bb.0:
        ; CHECK-NEXT:    s_endpgm
          ret void
        }
        ; CHECK: ScratchSize: 0

        define amdgpu_ps void @b() {
        ; CHECK-LABEL: b:
        ; CHECK:       ; %bb.0:
        ; CHECK-NEXT:    s_endpgm
          ret void
        }
        ; CHECK-NOT: .amdhsa_kernel

        ; CHECK: .amdgpu_pal_metadata
        ; CHECK-NEXT: ---
    "#]]
    .assert_eq(&new[new.find("\n\n").unwrap()..]);
}

#[test]
fn converting_keeps_the_checks_of_attributes_in_ir() {
    let test = "; RUN: opt -mtriple=amdgcn -S < %s | FileCheck %s\n; CHECK: @g = \n@g = global i8 0\n; CHECK: ret void\n\
        define void @f() cold {\n  ret void\n}\n; CHECK: attributes #0 = { cold\n";
    let new = converted(test).unwrap();
    expect_test::expect![[r#"
        ; CHECK: @g =
        @g = global i8 0
        define void @f() cold {
        ; CHECK-LABEL: define void @f(
        ; CHECK-SAME: ) #[[ATTR0:[0-9]+]] {
        ; CHECK-NEXT:    ret void
        ;
          ret void
        }
        ; CHECK: attributes #0 = { cold
    "#]]
    .assert_eq(&new[new.find("; CHECK").unwrap()..]);
}

#[test]
fn a_conversion_that_would_lose_or_break_a_check_is_not_made() {
    let uses_a_variable = SHADERS
        .replace("{{^}}b:", "{{^}}b:\n; CHECK: [[END:s_endpgm]]")
        .replace("NOT: .amdhsa_kernel", "NOT: .[[END]]");
    assert!(matches!(
        converted(&uses_a_variable).unwrap_err()[..],
        [Reason::HandWritten { .. }]
    ));
    let checks_a_field = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=finalize-isel < %s | FileCheck %s\n\
        ; CHECK: isEntryFunction: false\ndefine void @f() {\n  ret void\n}\n";
    assert_eq!(converted(checks_a_field), Err(vec![Reason::NotReplaced]));
}

#[test]
fn assembly_for_amdgcn() {
    let run = |cpu| {
        format!(
            "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} < %s | FileCheck --check-prefixes=GCN,{cpu} %s\n"
        )
    };
    assert_generates(&(run("gfx900") + &run("gfx1100") + FUNCTIONS), "ll", 2);
}

#[test]
fn assembly_for_r600() {
    let kernel = &FUNCTIONS[FUNCTIONS.find("define amdgpu_kernel").unwrap()..];
    assert_generates(
        &format!("; RUN: llc -mtriple=r600 -mcpu=redwood < %s | FileCheck %s\n{kernel}"),
        "ll",
        1,
    );
}

#[test]
fn mir_from_ir() {
    let run = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel -stop-before=amdgpu-prelegalizer-combiner < %s | FileCheck %s\n";
    assert_generates(&(run.to_owned() + FUNCTIONS), "ll", 2);
}

#[test]
fn mir_from_mir() {
    let run =
        "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=legalizer %s -o - | FileCheck %s\n";
    let body = "      bb.0:\n        %0:_(s64) = COPY $vgpr0_vgpr1\n        %1:_(s64) = G_ADD %0, %0\n        S_ENDPGM 0, implicit %1\n";
    assert_generates(
        &(run.to_owned() + &document("add", body) + &document("'with$sign'", body)),
        "mir",
        2,
    );
}
