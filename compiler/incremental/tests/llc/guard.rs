//! A compiler that carries state between functions in a way that no known hazard describes.

use std::os::unix::fs::PermissionsExt;

use bstr::ByteSlice;
use wavecheck_incremental::{Need, WholeReason};
use wavecheck_runner::{Cache, Config, Runner, Toolchain};

use crate::document::{Document, HSA, llvm_bin, looping, loops, runner, spliced, whole};

/// Three functions, compiled by a backend that treats only the first of a module specially.
fn open_with_stateful_llc(jobs: usize) -> (Document, tempfile::TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let (llc, real) = (directory.path().join("llc"), llvm_bin().join("llc"));
    let script = format!(
        "#!/bin/sh\n'{}' \"$@\" | sed '1,/s_setpc/s/s_setpc/s_first/'\n",
        real.display()
    );
    std::fs::write(&llc, script).unwrap();
    std::fs::set_permissions(&llc, std::fs::Permissions::from_mode(0o755)).unwrap();
    let config = Config {
        jobs,
        ..Config::default()
    };
    let toolchain = Toolchain::in_directory(directory.path(), &config.cache).unwrap();
    let mut document = Document::new(HSA, &loops(3));
    document.runner = Runner::new(toolchain, config);
    document.compile(Need::FunctionBodies);
    (document, directory)
}

#[track_caller]
fn assert_compiled_whole(document: &Document) {
    let compiled = document.compile(Need::FunctionBodies);
    assert_eq!(compiled.route, whole(WholeReason::GuardFailed));
    assert_eq!(compiled.output.stdout.find_iter("s_first").count(), 1);
}

#[test]
fn with_a_processor_to_spare_no_wrong_splice_is_given_out() {
    for edited in [loops(3).replace("101", "7"), loops(3) + &looping("new", 1)] {
        let (mut document, _directory) = open_with_stateful_llc(2);
        document.set(edited);
        assert_compiled_whole(&document);
    }
}

#[test]
fn without_one_the_guard_voids_the_splice_in_the_next_pause() {
    let (mut document, _directory) = open_with_stateful_llc(1);
    for (old, new) in [("%i, 101", "%i, 7"), ("%i, 7", "%i, 8")] {
        document.replace(old, new);
        assert_eq!(document.compile(Need::FunctionBodies).route, spliced(1));
    }
    assert!(!document.run_guards());
    assert_compiled_whole(&document);
    document.replace("%i, 102", "%i, 9");
    assert_compiled_whole(&document);
}

#[test]
fn each_function_is_guarded_once() {
    let mut document = Document::new(HSA, &loops(3));
    document.runner = runner(Cache::in_memory(), 2);
    document.check(Need::Whole);
    for (old, new, jobs) in [("101", "71", 3), ("71", "72", 5), ("102", "73", 8)] {
        assert_eq!(document.edit(old, new), spliced(1));
        assert_eq!(document.jobs(), jobs, "{new}");
        document.check(Need::Whole);
    }
}
