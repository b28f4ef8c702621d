//! `wavecheck baseline`, and `--llvm-bin baseline`.

use std::path::Path;

use serde_json::json;

use super::{WITHOUT_DELAYS, build, generated};
use crate::fixture::{Sandbox, finish, llvm_bin};

const KEPT: &str = ".home/.local/state/wavecheck/baseline";

/// Where the dynamic loader finds `program`'s copy of LLVM.
fn library_of(sandbox: &Sandbox, program: &Path, search: &Path) -> std::path::PathBuf {
    let mut command = sandbox.command_of(program, &[]);
    command
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .env("LD_LIBRARY_PATH", search);
    let listing = finish(command).text;
    let line = listing
        .lines()
        .find(|line| line.contains("libLLVM"))
        .unwrap();
    Path::new(line.split(' ').nth(2).unwrap())
        .canonicalize()
        .unwrap()
}

#[test]
fn a_baseline_runs_on_its_own_libraries_after_the_build_is_gone() {
    let sandbox = Sandbox::new();
    generated(&sandbox, "a.ll");
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(llvm_bin().join("llc"), sandbox.path("bin/llc")).unwrap();
    let original = library_of(&sandbox, &sandbox.path("bin/llc"), Path::new(""));
    let saved = sandbox.run(&["baseline", "save", "--llvm-bin=bin", "--format=json"]);
    assert_eq!(saved.expect(0, "").json()[0]["tools"], json!(["llc"]));

    std::fs::remove_dir_all(sandbox.path("bin")).unwrap();
    let kept = sandbox.path(KEPT).canonicalize().unwrap();
    let loaded = library_of(&sandbox, &kept.join("bin/llc"), original.parent().unwrap());
    assert!(loaded.starts_with(&kept), "{loaded:?}");
    (sandbox
        .run(&["check", "a.ll", "--llvm-bin=baseline"])
        .expect(0, "1 passed"))
    .expect(0, "baseline/bin");
    sandbox.run(&["baseline", "show"]).expect(0, "copied from");

    sandbox.run(&["baseline", "clear"]).expect(0, "removed");
    assert!(!kept.exists());
    sandbox.run(&["baseline", "clear"]).expect(0, "No baseline");
}

#[test]
fn checks_for_the_commit_before_a_change_come_from_the_baseline() {
    let sandbox = Sandbox::new();
    let before = generated(&sandbox, "a.ll");
    let bin = build(&sandbox, "bin", "");
    (sandbox.run(&["baseline", "save", "--llvm-bin", &bin])).expect(0, "still uses");
    build(&sandbox, "bin", WITHOUT_DELAYS);
    (sandbox.run(&["check", "a.ll", "--llvm-bin", &bin])).expect(1, "wavecheck explain --llvm-bin");
    (sandbox.run(&["update", "a.ll", "--llvm-bin", &bin])).expect(0, "1 updated");
    (sandbox.run(&["update", "a.ll", "--llvm-bin=baseline"])).expect(0, "1 updated");
    assert_eq!(sandbox.read("a.ll"), before);
}

#[test]
fn a_baseline_that_is_missing_damaged_or_no_longer_the_saved_build_is_refused() {
    let sandbox = Sandbox::new();
    generated(&sandbox, "a.ll");
    let refuses = |cause: &str| {
        sandbox.run(&["baseline", "show"]).expect(2, cause);
        sandbox.run(&["explain", "a.ll"]).expect(2, cause);
        (sandbox.run(&["check", "a.ll", "--llvm-bin=baseline"])).expect(2, cause);
    };
    refuses("no baseline is saved; run `wavecheck baseline save`");
    sandbox
        .run(&["baseline", "save"])
        .expect(2, "embedded compiler is never rebuilt");

    // The real `llc` starts by way of a copy of `env`, which a baseline cannot take along.
    let copied = finish(sandbox.command_of("install".as_ref(), &["/usr/bin/env", "env"]));
    copied.expect(0, "");
    let (env, llc) = (sandbox.path("env"), llvm_bin().join("llc"));
    let bin = sandbox.script_llc("bin", &format!("exec {env:?} {llc:?} \"$@\""));
    (sandbox.run(&["baseline", "save", "--llvm-bin", &bin])).expect(0, "still uses");
    let manifest = format!("{KEPT}/baseline.json");
    let saved = sandbox.read(&manifest);

    let relative = sandbox.script_llc("other", "[ -e \"$(dirname \"$0\")/draft\" ] || exit 1");
    (sandbox.run(&["baseline", "save", "--llvm-bin", &relative])).expect(2, "stays as it was");
    assert_eq!(sandbox.read(&manifest), saved);

    sandbox.write(&manifest, saved.replace("\"version\": 1", "\"version\": 2"));
    refuses("has layout version 2, and this wavecheck reads only version 1");
    sandbox.write(&manifest, &saved[..20]);
    refuses("is damaged");
    sandbox.write(&manifest, &saved);
    sandbox.write("env", "rebuilt");
    refuses("has changed since");
}

#[test]
fn a_baseline_of_layout_1_is_found() {
    let sandbox = Sandbox::new();
    generated(&sandbox, "a.ll");
    build(&sandbox, &format!("{KEPT}/bin"), "");
    let manifest = r#"{"version": 1, "source": "/b", "llvm": "23.0.0", "saved": 1, "tools": ["llc"], "bytes": 1, "borrowed": {"/gone": null}}"#;
    sandbox.write(&format!("{KEPT}/baseline.json"), manifest);
    (sandbox.run(&["check", "a.ll", "--llvm-bin=baseline"])).expect(0, "1 passed");
}
