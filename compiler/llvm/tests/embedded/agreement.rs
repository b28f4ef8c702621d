//! The embedded tools give the status and the bytes of the real ones.

use std::{fs, thread};

use wavecheck_process::Status;

use crate::rig::{ADD, Rig};

const KERNEL: &str = "\
declare i32 @llvm.amdgcn.workitem.id.x()

define i32 @twice(i32 %x) noinline {
  %r = shl i32 %x, 1
  ret i32 %r
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %n
  br i1 %inside, label %work, label %done
work:
  %value = call i32 @twice(i32 %id)
  store i32 %value, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
";
const STORE: &str = "\
define amdgpu_kernel void @store(ptr addrspace(1) %out) {
  store i32 7, ptr addrspace(1) %out
  ret void
}
";
const MIR: &str = "\
---
name: dead
tracksRegLiveness: true
body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
    S_ENDPGM 0
...
";
const ASSEMBLY: &str = "define void @f() {\n  call void asm sideeffect \"s_nop 0\\0Anonsense\", \"\"()\n  ret void\n}\n";
const CONSTRAINT: &str =
    "define void @f() {\n  call void asm \"\", \"I\"(i32 999)\n  ret void\n}\n";
const FAT_GLOBAL: &str = "@fat = addrspace(7) global i32 0\n";
const UNVERIFIED: &str = "define i32 @f() {\n  %x = add i32 %x, 1\n  ret i32 %x\n}\n";

/// A command line, its input, and its exit code. Neighbours are chosen so that state left behind would show:
/// options, the static flag by which r600 turns calls off, help and warnings that LLVM prints only once.
#[rustfmt::skip]
const CASES: &[(&str, &str, i32)] = &[
    ("llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900", KERNEL, 0),
    ("llc -mtriple=r600 -mcpu=redwood", STORE, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx1100 -O0 -global-isel -show-mc-encoding", KERNEL, 0),
    ("llc -march=amdgcn -mcpu=gfx1200 -mattr=+wavefrontsize64 -asm-verbose=0", KERNEL, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -enable-new-pm", STORE, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -enable-new-pm -print-pipeline-passes", STORE, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=finalize-isel", KERNEL, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -debug-pass=Structure -filetype=null", ADD, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -print-after-all 2>&1", KERNEL, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -print-changed", ADD, 0),
    ("llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj", KERNEL, 0),
    ("llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -amdgpu-dump-hsa-metadata 2>&1", KERNEL, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -pass-remarks-analysis=kernel-resource-usage -o /dev/null", STORE, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -pass-remarks-output=- -filetype=null", STORE, 0),
    ("llc -mtriple=amdgcn -mcpu=help", "", 0),
    ("llc -mtriple=amdgcn -mattr=help", "", 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -mattr=+nonsense", ADD, 0),
    ("llc -mtriple=amdgcn -x mir -run-pass=dead-mi-elimination,none -verify-machineinstrs", MIR, 0),
    ("llc -mtriple=amdgcn -x mir -passes=dead-mi-elimination -debug-pass-manager", MIR, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -x mir -start-before=greedy,0", MIR, 0),
    ("llc -mtriple=amdgcn -x mir -run-pass=nonsense", MIR, 1),
    ("llc -mtriple=amdgcn -x mir -run-pass=none -stop-after=greedy", MIR, 1),
    ("llc -mtriple=amdgcn -x mir -passes=nonsense", MIR, 1),
    ("llc -mtriple=amdgcn -x mir -run-pass=none", "---\nname: f\nbody: |\n  bb.0:\n    NONSENSE\n", 1),
    ("llc -mtriple=amdgcn -run-pass=none", ADD, 1),
    ("llc -mtriple=amdgcn", "define nonsense", 1),
    ("llc -mtriple=amdgcn", UNVERIFIED, 1),
    ("llc -mtriple=amdgcn -mcpu=gfx900 2>&1", CONSTRAINT, 1),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -filetype=obj", ASSEMBLY, 1),
    ("llc -mtriple=amdgcn -O7", ADD, 1),
    ("llc -mtriple=amdgcn -verify-machineinstr", ADD, 1),
    ("llc -mtriple=amdgcn missing.ll", "", 1),
    ("llc -mtriple=nonsense", ADD, 1),
    ("opt -S", KERNEL, 0),
    ("opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O2 -S", KERNEL, 0),
    ("opt -mtriple=amdgcn -passes=instcombine", KERNEL, 0),
    ("opt -mtriple=amdgcn -passes=print<uniformity> -disable-output", KERNEL, 0),
    ("opt -mtriple=amdgcn -passes=sroa -debug-pass-manager -S", ADD, 0),
    ("opt -mtriple=amdgcn -O1 -print-pipeline-passes -disable-output", ADD, 0),
    ("opt -mtriple=amdgcn -S -structurizecfg -si-annotate-control-flow", KERNEL, 0),
    ("opt -mtriple=amdgcn -S -instcombine", ADD, 1),
    ("opt -mtriple=amdgcn -S -passes=nonsense", ADD, 1),
    ("opt -mtriple=nonsense -S", ADD, 1),
    ("opt -O1 -O2", ADD, 1),
    ("opt -S", UNVERIFIED, 1),
    ("opt -mtriple=amdgcn -S -passes=amdgpu-lower-buffer-fat-pointers", FAT_GLOBAL, 1),
    ("llc -march=amdgcn -mcpu=gfx900 -stop-after=finalize-isel", ADD, 0),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -mattr=+xnack,help", ADD, 0),
];

/// What works from LLVM 23.
#[rustfmt::skip]
const FROM_23: &[(&str, &str)] = &[
    ("llc -mtriple=amdgcn -mcpu=gfx900 -enable-new-pm -filetype=obj", KERNEL),
    ("llc -mtriple=amdgpu9.0a-amd-amdhsa", KERNEL),
    ("llc -mtriple=amdgpu11 -mcpu=gfx1101 -global-isel", KERNEL),
    ("llc -mtriple=amdgpu9.00 -mcpu=gfx1100", ADD),
    ("llc -mtriple=amdgpu12.50 -x mir -passes=dead-mi-elimination", MIR),
    ("llc -mtriple=amdgcn -mcpu=gfx900 -mtune=gfx906 -stop-after=finalize-isel", ADD),
    ("llc -mtriple=amdgcn -enable-new-pm -print-pipeline-passes=tree", ADD),
    ("opt -mtriple=amdgpu9.42-amd-amdhsa -O2 -S", KERNEL),
    ("opt -mtriple=amdgcn -mcpu=help", ""),
    ("opt -mtriple=amdgcn -S -inline-asm-prepare", ADD),
    ("opt -S -passes=wholeprogramdevirt -whole-program-visibility", ADD),
];

pub fn one_worker_gives_the_real_bytes_in_any_order() {
    let rig = Rig::new();
    let is_older = matches!(wavecheck_llvm::embedded_version(), Some(version) if version < "23");
    let newer = if is_older { &[] } else { FROM_23 };
    let expected: Vec<_> = (CASES.iter())
        .map(|&(line, input, code)| {
            let real = rig.real(line, input);
            assert_eq!(real.status, Status::Exited(code), "{line}: {real:?}");
            (line, input, real)
        })
        .chain((newer.iter()).map(|&(line, input)| (line, input, rig.real(line, input))))
        .collect();
    for (line, input, real) in expected.iter().chain(expected.iter().rev()) {
        assert_eq!(&rig.embedded(line, input).unwrap(), real, "{line}");
    }
}

pub fn files_are_written_and_read_as_by_the_real_tools() {
    let (ours, theirs) = (Rig::new(), Rig::new());
    for rig in [&ours, &theirs] {
        fs::write(rig.path("é_k.ll"), KERNEL).unwrap();
        fs::write(rig.path("bad.ll"), CONSTRAINT).unwrap();
    }
    for (line, file, is_kept) in [
        ("opt -mtriple=amdgcn é_k.ll -o k.bc", "k.bc", true),
        ("llc -mcpu=gfx900 k.bc", "k.s", true),
        ("llc -mcpu=gfx900 -filetype=obj k.bc", "k.o", true),
        (
            "llc -mcpu=gfx900 k.bc -pass-remarks-output=k.yaml",
            "k.yaml",
            true,
        ),
        ("llc -mtriple=amdgcn bad.ll", "bad.s", false),
    ] {
        assert_eq!(
            ours.embedded(line, "").unwrap(),
            theirs.real(line, ""),
            "{line}"
        );
        let written = fs::read(ours.path(file)).ok();
        assert_eq!(written.is_some(), is_kept, "{line}");
        assert_eq!(written, fs::read(theirs.path(file)).ok(), "{line}");
    }
}

pub fn many_threads_share_a_pool() {
    let rig = Rig::new();
    // Each round's threads end, and the workers that they started serve the next round.
    for _ in 0..2 {
        thread::scope(|scope| {
            for &(line, input, _) in &CASES[..4] {
                let rig = &rig;
                scope.spawn(move || {
                    assert_eq!(
                        rig.embedded(line, input).unwrap(),
                        rig.real(line, input),
                        "{line}"
                    );
                });
            }
        });
    }
}
