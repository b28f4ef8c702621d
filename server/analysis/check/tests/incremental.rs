//! An edit compiles only what it changes.

use std::path::Path;

use bstr::ByteSlice;
use wavecheck_check::{Compiler, Test};
use wavecheck_runner::{Priority, Ticket, Verdict};
use wavecheck_testfile::{Language, TestFile};

const CPUS: [&str; 3] = ["gfx900", "gfx1030", "gfx1100"];

/// Does what the server does after an edit. Returns the regenerated test and how many compiler jobs that took.
fn analyze(test: &Test) -> (Test, usize) {
    let (before, ticket) = (
        test.runner().counters().foreground,
        Ticket::new(Priority::Foreground),
    );
    let generated = test.regenerate(&Default::default(), &ticket).unwrap();
    test.check(&ticket).unwrap();
    let regenerated = test.edited(generated.apply(test.text()));
    assert_eq!(regenerated.check(&ticket).unwrap().verdict(), Verdict::Pass);
    (
        regenerated,
        (test.runner().counters().foreground - before) as usize,
    )
}

#[test]
fn editing_one_of_fifty_functions_compiles_it_alone_and_comments_compile_nothing() {
    let real = std::env::var("WAVECHECK_TEST_LLVM_BIN")
        .expect("WAVECHECK_TEST_LLVM_BIN names LLVM's tools; scripts/test sets it");
    // This `llc` fails once it is given the edited function together with any other.
    let directory = tempfile::tempdir().unwrap();
    let guard = r#"input=$(cat); case "$input" in *define*define*) case "$input" in *xor*) exit 1;; esac;; esac"#;
    std::fs::write(
        directory.path().join("llc"),
        format!("#!/bin/sh\n{guard}\nprintf '%s\\n' \"$input\" | '{real}/llc' \"$@\"\n"),
    )
    .unwrap();
    std::fs::set_permissions(
        directory.path().join("llc"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let compiler = Compiler::in_directory(directory.path()).unwrap();

    let runs = CPUS.map(|cpu| {
        format!(
            "; RUN: llc -mtriple=amdgcn -mcpu={cpu} < %s | FileCheck -check-prefix={} %s\n",
            cpu.to_uppercase()
        )
    });
    let functions = (100..150).map(|n| {
        format!("\ndefine i32 @f{n}(i32 %a) {{\n  %r = add i32 %a, {n}\n  ret i32 %r\n}}\n")
    });
    let text: String = runs.into_iter().chain(functions).collect();
    let file = TestFile::parse(text.into(), Language::Ir);
    let (test, _) = analyze(&Test::new(Path::new("a.ll"), file, compiler).sliced());

    let (test, jobs) =
        analyze(&test.edited(test.text().replace("add i32 %a, 125", "xor i32 %a, 125")));
    assert_eq!(
        (jobs, test.text().find_iter("v_xor_b32").count()),
        (CPUS.len(), CPUS.len())
    );
    let (test, jobs) = analyze(
        &test.edited(
            test.text()
                .replace("\ndefine i32 @f110", "\n; A comment.\ndefine i32 @f110"),
        ),
    );
    assert_eq!(jobs, 0);
    let (_, jobs) = analyze(&test.edited(test.text().replace("v_xor_b32", "v_wrong_b32")));
    assert_eq!(jobs, 0);
}

#[test]
fn a_hand_written_test_is_sliced_unless_a_check_fails_in_the_text_around_the_functions() {
    let bin = std::env::var_os("WAVECHECK_TEST_LLVM_BIN")
        .expect("WAVECHECK_TEST_LLVM_BIN names LLVM's tools");
    let kernel = |name: &str| {
        format!(
            "; CHECK-LABEL: {{{{^}}}}{name}:\n; CHECK-NOT: s_sleep\n; CHECK: s_endpgm\n\
             define amdgpu_kernel void @{name}(i32 %{name}.x) {{\n  ret void ; {name}\n}}\n"
        )
    };
    let run = "; RUN: llc -mtriple=amdgpu9.00-amd-amdhsa < %s | FileCheck %s\n";
    let text = [
        run.to_owned(),
        kernel("a"),
        kernel("b"),
        "; CHECK: .name: a.x\n".into(),
    ]
    .concat();
    let file = TestFile::parse(text.clone().into(), Language::Ir);
    let test = Test::new(
        Path::new("a.ll"),
        file,
        Compiler::in_directory(bin.as_ref()).unwrap(),
    );
    let ticket = Ticket::new(Priority::Foreground);
    let after = |old: &str, new: &str| {
        assert_eq!(test.check(&ticket).unwrap().verdict(), Verdict::Pass);
        let edited = test.edited(text.replace(old, new)).sliced();
        let checked = edited.check(&ticket).unwrap();
        let whole = edited
            .variant(edited.text().clone())
            .check(&ticket)
            .unwrap();
        (
            checked.verdict(),
            checked.matchings[0].input == whole.matchings[0].input,
        )
    };
    let sleep = "call void @llvm.amdgcn.s.sleep(i32 1)\n  store volatile i32 1, ptr addrspace(1) null\n  ret void ; a";
    assert_eq!(after("ret void ; a", sleep), (Verdict::Fail, false));
    // The metadata at the end names the argument, and a splice would keep its old name.
    assert_eq!(after("a.x", "a.y"), (Verdict::Pass, true));
}
