//! What is remembered, what is forgotten, and the backstop.

use std::os::unix::fs::{PermissionsExt, symlink};

use bstr::ByteSlice;
use wavecheck_incremental::{Confirmation, Need, Reason, Route};
use wavecheck_runner::{Cache, Config, Job, Runner, Toolchain};

use crate::document::{Document, HSA, llvm_bin, loops, runner, spliced, ticket, whole};

#[test]
fn an_edit_to_comments_compiles_nothing() {
    for command in [
        HSA,
        "opt -S -passes=instcombine",
        "llc -mtriple=amdgcn -filetype=obj",
    ] {
        let mut document = Document::open(command, &loops(2));
        document.edit("entry:", "; CHECK: caf\u{e9}\r\n\nentry: ; why");
        document.check(Need::Whole);
        assert_eq!(document.jobs(), 1, "{command}");
    }
}

#[test]
fn an_edit_to_comments_keeps_a_spliced_output() {
    let mut document = Document::open(HSA, &loops(2));
    document.edit("%i, 101", "%i, 7");
    assert_eq!(
        document.edit("entry:", "entry: ; why"),
        Route::Reused { spliced: true }
    );
}

#[test]
fn a_carriage_return_ends_a_comment() {
    let mut document = Document::open(HSA, &loops(2));
    let hidden = "; comment\r  store volatile i32 77, ptr addrspace(1) %p\n  ret void";
    assert_eq!(
        document.edit("  ret void", hidden),
        whole(Reason::SignificantComments)
    );
}

#[test]
fn another_process_compiles_nothing_after_the_checks_are_rewritten() {
    let directory = tempfile::tempdir().unwrap();
    for (checks, jobs) in [("; CHECK: old\n", 1), ("; CHECK: new\n; CHECK: more\n", 0)] {
        let mut document = Document::new(HSA, &(loops(2) + checks));
        document.runner = runner(Cache::in_directory(directory.path()), 1);
        document.check(Need::Whole);
        assert_eq!(document.jobs(), jobs);
    }
}

#[test]
fn the_comments_of_a_piped_test_are_not_compiled_either() {
    let document = Document::new(HSA, &loops(1));
    for comment in ["; RUN: a\n", "; RUN: b\n"] {
        let job = Job {
            own_text: None,
            ..document.job().with_source(loops(2) + comment)
        };
        let compiled = (document.incremental).compile(
            &document.runner,
            &document.file,
            &job,
            Need::Whole,
            &ticket(),
        );
        assert!(compiled.unwrap().output.stdout.contains_str("f1:"));
    }
    assert_eq!(document.jobs(), 1);
}

#[test]
fn a_job_that_includes_a_file_is_never_answered_from_memory() {
    let document = Document::open(HSA, &loops(2));
    let job = Job {
        reads_unknown_files: true,
        ..document.job()
    };
    for jobs in [2, 3] {
        let (runner, file) = (&document.runner, &document.file);
        let compiled =
            (document.incremental).compile(runner, file, &job, Need::FunctionBodies, &ticket());
        assert!(compiled.unwrap().output.status.is_success());
        assert_eq!(document.jobs(), jobs);
    }
}

#[test]
fn versions_may_overlap() {
    let document = Document::open(HSA, &loops(4));
    std::thread::scope(|scope| {
        for step in 100..104 {
            let document = &document;
            scope.spawn(move || {
                let file = (document.file).edited(loops(4).replace(&step.to_string(), "7").into());
                let job = document.job().with_source(file.text().clone());
                let (runner, ticket) = (&document.runner, &ticket());
                let compiled = document
                    .incremental
                    .compile(runner, &file, &job, Need::FunctionBodies, ticket)
                    .unwrap();
                assert!(compiled.is_spliced());
                let confirmation =
                    document
                        .incremental
                        .confirm(runner, &file, &job, &compiled.output, ticket);
                assert!(matches!(confirmation, Ok(Confirmation::Agreed)));
            });
        }
    });
}

fn confirm(document: &Document) -> Confirmation {
    let output = document.compile(Need::FunctionBodies).output;
    (document.incremental.confirm(
        &document.runner,
        &document.file,
        &document.job(),
        &output,
        &ticket(),
    ))
    .unwrap()
}

#[test]
fn a_confirmed_output_is_exact() {
    let mut document = Document::open(HSA, &loops(2));
    document.incremental.prepare(&document.file);
    assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
    assert!(matches!(confirm(&document), Confirmation::Agreed));
    assert_eq!(
        document.check(Need::Whole),
        Route::Reused { spliced: false }
    );
    assert_eq!(
        (document.jobs(), document.runner.counters().background),
        (2, 1)
    );
}

fn runner_in(directory: &tempfile::TempDir) -> Runner {
    let config = Config::default();
    Runner::new(
        Toolchain::in_directory(directory.path(), &config.cache).unwrap(),
        config,
    )
}

#[test]
fn a_disagreement_replaces_the_output_and_ends_slicing() {
    // A backend that treats only the first function of a module specially.
    let directory = tempfile::tempdir().unwrap();
    let (llc, real) = (directory.path().join("llc"), llvm_bin().join("llc"));
    let script = format!(
        "#!/bin/sh\n'{}' \"$@\" | sed '1,/s_setpc/s/s_setpc/s_first/'\n",
        real.display()
    );
    std::fs::write(&llc, script).unwrap();
    std::fs::set_permissions(&llc, std::fs::Permissions::from_mode(0o755)).unwrap();

    let mut document = Document::new(HSA, &loops(3));
    document.runner = runner_in(&directory);
    document.compile(Need::FunctionBodies);
    document.replace("%i, 101", "%i, 7");
    let Confirmation::Corrected(output) = confirm(&document) else {
        panic!("the slice's function was first in its module, and is not in the test");
    };
    assert_eq!(output.stdout.find_iter("s_first").count(), 1);
    assert_eq!(
        document.compile(Need::FunctionBodies).output.stdout,
        output.stdout
    );
    document.replace("%i, 102", "%i, 8");
    assert_eq!(
        document.compile(Need::FunctionBodies).route,
        whole(Reason::Disagreed)
    );
}

#[test]
fn another_toolchain_starts_cold() {
    let mut document = Document::open(HSA, &loops(2));
    assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
    let directory = tempfile::tempdir().unwrap();
    symlink(llvm_bin().join("llc"), directory.path().join("llc")).unwrap();
    document.runner = runner_in(&directory);
    assert_eq!(
        document.compile(Need::FunctionBodies).route,
        whole(Reason::Cold)
    );
}
