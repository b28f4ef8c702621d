//! What is remembered, what is forgotten, and the backstop.

use std::os::unix::fs::symlink;

use bstr::ByteSlice;
use wavecheck_incremental::{Need, Route, WholeReason, function_bodies};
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
        whole(WholeReason::SignificantComments)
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
                let whole =
                    (document.incremental).compile(runner, &file, &job, Need::Whole, ticket);
                assert_eq!(
                    function_bodies(&compiled.output.stdout),
                    function_bodies(&whole.unwrap().output.stdout)
                );
            });
        }
    });
}

#[test]
fn a_whole_compile_replaces_a_spliced_base() {
    let mut document = Document::open(HSA, &loops(2));
    document.incremental.prepare(&document.file);
    assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
    assert_eq!(document.check(Need::Whole), whole(WholeReason::NeedsWhole));
    assert_eq!(
        document.check(Need::FunctionBodies),
        Route::Reused { spliced: false }
    );
    assert_eq!(document.edit("%i, 7", "%i, 8"), spliced(1));
}

#[test]
fn distrust_ends_slicing_and_voids_a_spliced_base() {
    let mut document = Document::open(HSA, &loops(2));
    assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
    document.incremental.distrust();
    assert_eq!(
        document.check(Need::FunctionBodies),
        whole(WholeReason::Disagreed)
    );
    assert_eq!(
        document.edit("%i, 7", "%i, 8"),
        whole(WholeReason::Disagreed)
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
fn another_toolchain_starts_cold() {
    let mut document = Document::open(HSA, &loops(2));
    assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
    let directory = tempfile::tempdir().unwrap();
    symlink(llvm_bin().join("llc"), directory.path().join("llc")).unwrap();
    document.runner = runner_in(&directory);
    assert_eq!(
        document.compile(Need::FunctionBodies).route,
        whole(WholeReason::Cold)
    );
}
