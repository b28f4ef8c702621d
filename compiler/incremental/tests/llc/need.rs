//! Which RUN lines can do with the functions' bodies.

use wavecheck_incremental::Need;
use wavecheck_testfile::{Language, TestFile};

const TEST: &str = "; RUN: llc < %s | FileCheck %s --check-prefixes=A,B
define void @first() {
; A-LABEL: first:
; A: anything
; A-NOT: between labels
  ret void
}
define void @last() {
; B-LABEL: last:
; B: ; %bb.0:
; B-NEXT: s_endpgm
; OTHER: .amdgpu_metadata
  ret void
}
; A: {{.*}}
";

fn need(old: &str, new: &str) -> Need {
    assert!(TEST.contains(old));
    let file = TestFile::parse(TEST.replace(old, new).into(), Language::Ir);
    Need::of_run(&file, &file.script().runs()[0])
}

#[test]
fn checks_that_stay_in_functions() {
    for (old, new) in [
        ("", ""),
        ("< %s", "< %s 2> %t.err"),
        ("LABEL: last:", "LABEL: name: last\n; B-NOT: anything"),
    ] {
        assert_eq!(need(old, new), Need::FunctionBodies, "{new}");
    }
}

#[test]
fn checks_that_can_look_outside() {
    for (old, new) in [
        ("; OTHER:", "; B:"),
        ("; A: {{.*}}", "; A-NOT: .amdgpu_lds"),
        ("; A: {{.*}}", "; A-LABEL: .amdgpu_metadata"),
        ("s_endpgm", ".Lfunc_end1:"),
        (
            "define void @first",
            "; A: .amdgcn_target\ndefine void @first",
        ),
        ("LABEL: first:", "LABEL: define void @first"),
        ("-LABEL", ""),
        ("=A,B", "=A,B --implicit-check-not=x"),
        ("llc <", "not llc <"),
        ("llc <", "opt <"),
        ("< %s", "< %s 2>&1"),
        ("| FileCheck", "| llvm-mc | FileCheck"),
        ("| FileCheck %s", "| FileCheck %t.checks"),
        ("| FileCheck", "> %t && FileCheck"),
    ] {
        assert_eq!(need(old, new), Need::Whole, "{new}");
    }
}
