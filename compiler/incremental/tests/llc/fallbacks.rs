//! What ties functions together, and so is compiled whole.

use wavecheck_incremental::{Need, WholeReason, function_bodies};

use crate::document::{Document, HSA, llvm_major, loops, spliced, whole};

/// With `text` in the test, an edit to an unrelated function is compiled whole for `reason`.
#[track_caller]
fn check(flags: &str, text: &str, reason: WholeReason) {
    let mut document = Document::open(format!("{HSA} {flags}").trim(), &(loops(2) + text));
    assert_eq!(document.why_whole().as_ref(), Some(&reason));
    assert_eq!(document.edit("%i, 101", "%i, 7"), whole(reason));
}

#[test]
fn lds_outside_a_kernel() {
    let text = "@v = addrspace(3) global i32 poison
define void @user() {
  store i32 0, ptr addrspace(3) @v
  ret void
}
define amdgpu_kernel void @kernel() {
  call void @user()
  ret void
}";
    check("", text, WholeReason::SharedLds);
}

#[test]
fn debug_information() {
    let text = "!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: \"a.c\", directory: \"\")
!2 = !{i32 2, !\"Debug Info Version\", i32 3}";
    check("", text, WholeReason::DebugInfo);
}

#[test]
fn scope_and_metadata_numbers_in_mir() {
    let fence = "define void @f() {\n  fence syncscope(\"agent\") acquire\n  ret void\n}";
    let range =
        "define i32 @f(ptr %p) {\n  %x = load i32, ptr %p, !range !{i32 0, i32 9}\n  ret i32 %x\n}";
    for text in [fence, range] {
        check(
            "-global-isel -stop-before=amdgpu-prelegalizer-combiner",
            text,
            WholeReason::ModuleNumbers,
        );
    }
}

#[test]
fn names_that_a_pass_numbers_across_the_module() {
    // Both arrays move to LDS under the kernel's name, and the second gets a suffix.
    let kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) \"amdgpu-flat-work-group-size\"=\"1,64\" \"amdgpu-waves-per-eu\"=\"1,2\" {
  %1 = alloca [4 x i32], addrspace(5)
  %2 = alloca [4 x i32], addrspace(5)
  %a = getelementptr inbounds [4 x i32], ptr addrspace(5) %1, i32 0, i32 %i
  %b = getelementptr inbounds [4 x i32], ptr addrspace(5) %2, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %a
  store i32 2, ptr addrspace(5) %b
  %x = load i32, ptr addrspace(5) %1
  %y = load i32, ptr addrspace(5) %2
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %out
  ret void
}";
    let flags = "-global-isel -disable-promote-alloca-to-vector -stop-before=legalizer";
    check(flags, kernel, WholeReason::ModuleNumbers);

    let own = "@v.1 = addrspace(1) global i32 0\ndefine ptr addrspace(1) @f() {\n  ret ptr addrspace(1) @v.1\n}";
    for command in [HSA.to_owned(), format!("{HSA} {flags}")] {
        let mut document = Document::open(&command, &(loops(2) + own));
        assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
    }
}

#[test]
fn mutual_recursion() {
    let text = "define void @a() {\n  call void @b()\n  ret void\n}\ndefine void @b() {\n  call void @a()\n  ret void\n}";
    check("", text, WholeReason::Recursion);
}

#[test]
fn a_function_in_a_table() {
    check(
        "",
        "@table = addrspace(4) constant ptr @f0",
        WholeReason::FunctionInData,
    );
}

#[test]
fn an_unnamed_global() {
    check(
        "",
        "@0 = addrspace(1) global i32 0",
        WholeReason::UnnamedGlobal,
    );
}

#[test]
fn a_feature_that_the_module_takes_from_a_function() {
    let text = "define void @f() \"target-features\"=\"+xnack\" {\n  ret void\n}";
    check("", text, WholeReason::SharedState("xnack"));
}

#[test]
fn flags_that_look_across_functions_or_are_unknown() {
    for flag in ["enable-ipra", "function-sections"] {
        check(&format!("-{flag}"), "", WholeReason::Flag(flag.to_owned()));
    }
}

#[test]
fn a_message_about_no_function() {
    check("-mattr=+no-such-feature", "", WholeReason::Messages);
}

#[test]
fn opt() {
    let mut document = Document::open("opt -S -passes=instcombine", &loops(2));
    assert_eq!(document.edit("%i, 101", "%i, 7"), whole(WholeReason::Tool));
}

#[test]
fn clause_numbers_on_r600() {
    let kernel = |name: &str| {
        format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %p) {{\n  store volatile i32 1, ptr addrspace(1) %p\n  ret void\n}}\n"
        )
    };
    let mut document = Document::open(
        "llc -mtriple=r600 -mcpu=redwood",
        &(kernel("a") + &kernel("b")),
    );
    assert_eq!(document.edit("i32 1", "i32 2"), spliced(1));
    assert_eq!(
        document.edit("ret void", "unreachable"),
        whole(WholeReason::ModuleNumbers)
    );
}

#[test]
fn a_function_for_another_processor_changes_the_registers_that_kernels_reserve() {
    let kernel = "define amdgpu_kernel void @kernel() {\n  call void asm sideeffect \"\", \"~{s7}\"()\n  ret void\n}\n";
    let mut document = Document::open("llc -mtriple=amdgcn -mcpu=gfx900", &(loops(1) + kernel));
    let before = document.expected().stdout;
    let route = document.edit(
        "define",
        "declare void @other() \"target-cpu\"=\"gfx1030\"\ndefine",
    );
    assert_eq!(route, whole(WholeReason::SharedState("target-cpu")));
    // LLVM 24 no longer lets the other function's processor decide.
    if llvm_major() < 24 {
        assert_ne!(
            function_bodies(&document.expected().stdout),
            function_bodies(&before)
        );
    }
}

#[test]
fn a_deprecated_triple_and_module_flags_are_no_cause() {
    let bin = std::env::var_os("WAVECHECK_TEST_LLVM_MAIN_BIN")
        .expect("scripts/test names LLVM's main branch");
    let flags = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdgpu.xnack\", i32 1}\n";
    let mut document = Document::new(HSA, &(loops(2) + flags));
    document.use_tools_in(bin.as_ref());
    document.check(Need::Whole);
    assert!(document.expected().stderr.starts_with(b"warning: "));
    assert_eq!(document.why_whole(), None);
    assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
}
