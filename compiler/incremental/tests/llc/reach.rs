//! Which functions an edit reaches.

use wavecheck_incremental::{reached_functions, without_label_numbers};
use wavecheck_testfile::{Language, TestFile};

#[track_caller]
fn check(language: Language, text: &str, edits: &[(&str, &str, &str)]) {
    let parse = |text: String| TestFile::parse(text.into(), language);
    for (old, new, expected) in edits {
        assert!(text.contains(old), "{old}");
        let edited = parse(text.replacen(old, new, 1));
        let reached = reached_functions(&parse(text.to_owned()), &edited);
        let names: Vec<String> = reached.iter().map(ToString::to_string).collect();
        assert_eq!(names.join(" "), *expected, "{old} -> {new}");
    }
}

#[test]
fn through_calls_and_what_functions_name() {
    let text = "%inner = type { i32 }
%outer = type { %inner }
@table = constant ptr @leaf
declare void @external() #1
define void @leaf() #0 {
  ; CHECK: leaf
  ret void
}
define void @caller() {
  call void @leaf()
  call void @helper()
  ret void
}
define internal void @helper() {
  fence acquire
  ret void
}
define void @typed(ptr %p) {
  %x = load %outer, ptr %p, !nontemporal !1
  call void @external()
  ret void
}
define ptr @indirect() {
  ret ptr @table
}
attributes #0 = { nounwind }
attributes #1 = { cold }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}
!1 = !{i32 1}
";
    let all = "caller helper indirect leaf typed";
    let edits = [
        ("CHECK: leaf", "CHECK: other", ""),
        ("nounwind", "optsize", "caller indirect leaf"),
        ("attributes #1 = { cold }\n", "", "typed"),
        ("acquire", "release", "caller helper"),
        ("  call void @helper()\n", "", "caller helper"),
        ("{ i32 }", "{ i64 }", "typed"),
        ("!{i32 1}", "!{i32 2}", "typed"),
        ("@indirect", "@renamed", "renamed"),
        (
            "@table =",
            "%new = type { i8 }\ndeclare void @new()\n@table =",
            "",
        ),
        ("i32 500", "i32 600", all),
        ("%inner =", "target triple = \"amdgcn\"\n%inner =", all),
    ];
    check(Language::Ir, text, &edits);
}

#[test]
fn through_lds_that_is_laid_out_for_the_module() {
    let user = |convention: &str, name: &str, variable: &str| {
        format!(
            "define {convention} void @{name}() {{\n  store i8 0, ptr addrspace(3) @{variable} ; {name}\n  ret void\n}}\n"
        )
    };
    let text = ["a", "b", "own"].map(|it| format!("@{it} = addrspace(3) global i8 poison\n"));
    let text = text.concat()
        + &user("", "f", "a")
        + &user("", "g", "b")
        + &user("amdgpu_kernel", "k", "own")
        + &user("amdgpu_kernel", "l", "own");
    let edits = [(" ; f", ", align 4", "f g"), (" ; k", ", align 4", "k")];
    check(Language::Ir, &text, &edits);
}

#[test]
fn between_mir_and_its_ir() {
    let text = "--- |
  define void @a() #0 { ret void }
  define void @b() { ret void }
  attributes #0 = { nounwind }
...
---
name: a
body: |
  bb.0:
    S_NOP 1
...
---
name: b
body: |
  bb.0:
    S_NOP 2
...
";
    let edits = [("nounwind", "optsize", "a"), ("S_NOP 2", "S_NOP 3", "b")];
    check(Language::Mir, text, &edits);
}

#[test]
fn label_numbers_are_not_a_difference_but_block_numbers_are() {
    let plain = |text: &str| without_label_numbers(text.as_bytes());
    let branch = plain(".LBB9_2: ; in Loop: Header=BB9_1");
    assert_eq!(branch, plain(".LBB10_2: ; in Loop: Header=BB10_1"));
    assert_ne!(branch, plain(".LBB9_3: ; in Loop: Header=BB9_1"));
}
