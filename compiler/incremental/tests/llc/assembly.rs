//! Splicing assembly.

use bstr::ByteSlice;
use wavecheck_incremental::{Need, WholeReason};

use crate::document::{Document, HSA, looping, loops, spliced, whole};

#[test]
fn an_edit_to_one_of_fifty_functions_is_one_job_on_one_function() {
    let mut document = Document::open(HSA, &loops(50));
    assert_eq!(document.jobs(), 1);
    assert_eq!(document.edit("%i, 125", "%i, 7"), spliced(1));
    assert_eq!(document.jobs(), 2);
}

#[test]
fn labels_and_their_comments_follow_when_functions_come_go_and_move() {
    for command in [HSA, "llc -mtriple=amdgcn -mcpu=tahiti -show-mc-encoding"] {
        // The tenth function's labels gain and lose a digit.
        let mut document = Document::open(command, &loops(11));
        let (first, added) = (looping("f0", 100), looping("added", 3));
        assert_eq!(
            document.edit(&first, &format!("{added}{first}")),
            spliced(1)
        );
        assert_eq!(document.edit("@f9(", "@renamed("), spliced(1));
        let jobs = document.jobs();
        assert_eq!(
            document.edit(&format!("{added}{first}"), &format!("{first}{added}")),
            spliced(0)
        );
        assert_eq!(document.edit(&format!("{first}{added}"), ""), spliced(0));
        assert_eq!(document.jobs(), jobs);
    }
}

#[test]
fn long_branches_are_renumbered() {
    let far = |name: &str| {
        let padding =
            "  call void asm sideeffect \"s_nop 0\\0As_nop 0\\0As_nop 0\\0As_nop 0\", \"\"()\n";
        looping(name, 1).replace("  %next =", &format!("{}  %next =", padding.repeat(3)))
    };
    let command = format!("{HSA} -amdgpu-s-branch-bits=5");
    let mut document = Document::open(&command, &[loops(1), far("a"), far("b")].concat());
    assert_eq!(document.edit(&loops(1), &far("new")), spliced(1));
    assert!(document.expected().stdout.contains_str(".Lpost_getpc2"));
}

const CALLS: &str = "
define amdgpu_kernel void @kernel(ptr addrspace(1) %p) {
  call void @middle(ptr addrspace(1) %p)
  ret void
}
define void @bystander() {
  call void @elsewhere()
  ret void
}
define void @middle(ptr addrspace(1) %p) {
  call void @leaf(ptr addrspace(1) %p, i32 1)
  ret void
}
define void @leaf(ptr addrspace(1) %p, i32 %x) {
  call void asm sideeffect \"\", \"~{v50}\"()
  ret void
}
declare void @elsewhere()
";

#[test]
fn callers_are_compiled_with_their_callees_and_printed_after_them() {
    let mut document = Document::open(HSA, CALLS);
    assert_eq!(document.edit("v50", "v90"), spliced(3));
    assert!(document.expected().stdout.contains_str("; Kernel info:"));
    assert_eq!(
        document.edit("  call void @middle(ptr addrspace(1) %p)\n", ""),
        spliced(1)
    );
    assert_eq!(
        document.edit("declare void", "declare hidden void"),
        spliced(1)
    );
}

#[test]
fn an_internal_function_goes_with_its_last_caller() {
    let mut document = Document::open(
        HSA,
        &CALLS.replace(
            "void @leaf(ptr addrspace(1) %p, i32 %x",
            "internal void @leaf(ptr addrspace(1) %p, i32 %x",
        ),
    );
    assert_eq!(
        document.edit("  call void @leaf(ptr addrspace(1) %p, i32 1)\n", ""),
        spliced(3)
    );
    assert!(!document.expected().stdout.contains_str("leaf"));
}

#[test]
fn a_call_that_is_optimized_away_cannot_misorder_the_output() {
    let mut document = Document::open(HSA, CALLS);
    let dead = "  ret void\nunreached:\n  call void @middle(";
    assert_eq!(
        document.edit("  call void @middle(", dead),
        whole(WholeReason::UnexpectedOutput)
    );
}

#[test]
fn attributes_globals_and_metadata_reach_only_their_users() {
    let text = "
@table = addrspace(1) global i32 0
@shared = addrspace(3) global [4 x i32] poison
define i32 @reads() {
  %x = load i32, ptr addrspace(1) @table, !range !7
  %y = lshr i32 %x, 8
  ret i32 %y
}
define amdgpu_kernel void @stores() #3 {
  store volatile i32 1, ptr addrspace(3) @shared
  ret void
}
attributes #3 = { nounwind }
!7 = !{i32 0, i32 4096}
";
    let mut document = Document::open(HSA, &[text, &loops(1)].concat());
    assert_eq!(
        document.edit("@table = ", "@table = protected "),
        spliced(1)
    );
    assert_eq!(document.edit("4096", "16"), spliced(1));
    assert_eq!(document.edit("[4 x", "[64 x"), spliced(1));
    assert_eq!(
        document.edit("nounwind", "\"amdgpu-ieee\"=\"false\""),
        spliced(1)
    );
    assert_eq!(
        document.edit("!7 =", "declare void @unused()\n!7 ="),
        spliced(0)
    );
    let flags =
        "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400}\n!7 =";
    assert_eq!(
        document.edit("!7 =", flags),
        whole(WholeReason::EveryFunction)
    );
}

#[test]
fn need_whole_gets_fresh_metadata() {
    let mut document = Document::open(HSA, CALLS);
    assert_eq!(document.edit("@kernel", "@other"), spliced(3));
    assert_eq!(document.check(Need::Whole), whole(WholeReason::NeedsWhole));
}
