//! No edit passes the gate that breaks a test or loses a hand-written check.

use std::path::Path;

use wavecheck_check::{Compiler, Harm, Test};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_script::Edit;
use wavecheck_testfile::{Language, TestFile};

const TEST: &str = "\
; RUN: echo one two | FileCheck -check-prefixes=A,B %s
; RUN: echo one | FileCheck -check-prefix=A %s
; A: one
; B: two
";

fn harm(text: &str, old: &str, new: &str) -> Option<Harm> {
    let bin = std::env::var_os("WAVECHECK_TEST_LLVM_BIN")
        .expect("WAVECHECK_TEST_LLVM_BIN names LLVM's tools; scripts/test sets it");
    let file = TestFile::parse(text.to_owned().into(), Language::Ir);
    let test = Test::new(
        Path::new("a.ll"),
        file,
        Compiler::in_directory(bin.as_ref()).unwrap(),
    );
    let start = text.find(old).unwrap();
    let edit = Edit::replace(start..start + old.len(), new);
    test.admit(&[edit], &Ticket::new(Priority::Foreground))
        .unwrap()
        .err()
}

#[test]
fn a_run_line_that_passes_must_go_on_passing_even_in_a_test_that_fails() {
    let failing = TEST.replace("B: two", "B: three");
    assert!(matches!(
        harm(TEST, "B: two", "B: three"),
        Some(Harm::Breaks(_))
    ));
    assert!(matches!(
        harm(&failing, "A: one", "A: uno"),
        Some(Harm::Breaks(_))
    ));
    assert_eq!(harm(&failing, "B: three", "B: four"), None);
    assert_eq!(
        harm(
            &failing,
            "; RUN: echo one | FileCheck -check-prefix=A %s\n",
            ""
        ),
        None
    );
}

#[test]
fn a_hand_written_check_is_neither_deleted_nor_turned_off() {
    assert_eq!(harm(TEST, "A,B", "A"), Some(Harm::LosesChecks));
    assert_eq!(
        harm(&format!("{TEST}; B-NOT: x\n"), "; B-NOT: x\n", ""),
        Some(Harm::LosesChecks)
    );
    assert_eq!(harm(&format!("{TEST}; DEAD: x\n"), "; DEAD: x\n", ""), None);
}
