//! A toolchain's description, and its identity through a rebuild.

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use tempfile::TempDir;
use wavecheck_runner::*;

use crate::bench::{Bench, eventually, foreground, llvm_bin, write_script};

#[test]
fn describes_a_real_llvm() {
    let toolchain = Toolchain::in_directory(&llvm_bin(), &Cache::in_memory()).unwrap();
    let Description {
        version, features, ..
    } = toolchain.description().unwrap();
    let banner = String::from_utf8(
        Command::new(llvm_bin().join("llc"))
            .arg("--version")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    assert!(banner.contains(&format!("version {version}")));
    assert!(features.contains("amdgpu-registered-target"));
    assert_eq!(features.contains("asserts"), banner.contains("assertions"));
}

#[test]
fn names_a_directory_without_llc() {
    let empty = TempDir::new().unwrap();
    let error = Toolchain::in_directory(empty.path(), &Cache::in_memory()).err();
    assert_eq!(
        error,
        Some(ToolchainError::NoCompiler(empty.path().to_owned()))
    );
}

fn compile_c(directory: &Path, source: &str, args: &[&str]) {
    fs::write(directory.join("source.c"), source).unwrap();
    assert!(
        Command::new("cc")
            .current_dir(directory)
            .arg("source.c")
            .args(args)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn follows_a_rebuild_of_only_a_library_and_never_runs_half_of_one() {
    let build = TempDir::new().unwrap();
    let library = |word: &str| {
        let source = format!("const char *word(void) {{ return \"LLVM version 22.0.0 {word}\"; }}");
        compile_c(
            build.path(),
            &source,
            &["-shared", "-fPIC", "-o", "libword.so"],
        );
    };
    library("old");
    let main = "int puts(const char *); const char *word(void); int main(void) { puts(word()); }";
    compile_c(
        build.path(),
        main,
        &["-o", "llc", "-L.", "-lword", "-Wl,-rpath,$ORIGIN"],
    );
    let config = Config {
        cache: Cache::in_directory(build.path().join("cache")),
        ..Config::default()
    };
    let old = Runner::new(
        Toolchain::in_directory(build.path(), &config.cache).unwrap(),
        config,
    );
    let run = |runner: &Runner, input: &'static str| {
        runner.run(&Job::new("llc", [""; 0], input), &foreground())
    };
    assert!(run(&old, "a").unwrap().stdout.ends_with(b"old\n"));
    assert!(old.toolchain().is_current());

    fs::write(build.path().join("libword.so"), b"\x7fELF").unwrap();
    assert!(!old.toolchain().is_current());
    assert!(matches!(run(&old, "b"), Err(RunError::ToolChanged { .. })));
    assert!(matches!(
        old.toolchain().reopen(),
        Err(ToolchainError::Broken { .. })
    ));

    library("new");
    let new = old.with_toolchain(old.toolchain().reopen().unwrap());
    assert_ne!(new.identity(), old.identity());
    assert!(run(&new, "a").unwrap().stdout.ends_with(b"new\n"));
}

#[test]
fn a_compiler_replaced_while_it_runs_has_no_result() {
    let bench = Bench::with_llc(
        "until [ -e \"$HERE/go\" ]; do sleep 0.01; done",
        Config::default(),
    );
    let job = Job::new("llc", ["a"], "");
    thread::scope(|scope| {
        let result = scope.spawn(|| bench.runner.run(&job, &foreground()));
        eventually("it has started", || !bench.processes("a").is_empty());
        write_script(&bench.path("next"), "exit 1");
        fs::rename(bench.path("next"), bench.path("bin/llc")).unwrap();
        fs::write(bench.path("go"), "").unwrap();
        assert!(matches!(
            result.join().unwrap(),
            Err(RunError::ToolChanged { .. })
        ));
    });
    assert!(bench.runner.cached(&job).is_none());
}

#[test]
fn a_compiler_that_fails_on_everything_gives_no_verdict() {
    let mut bench = Bench::with_llc("", Config::default());
    write_script(&bench.path("bin/llc"), "kill -SEGV $$");
    bench.runner = bench
        .runner
        .with_toolchain(Toolchain::in_directory(&bench.path("bin"), &Cache::in_memory()).unwrap());
    assert_eq!(
        bench.test("a.ll", "; RUN: not --crash llc\n").verdict,
        Verdict::Unresolved
    );
}

#[test]
fn notices_when_a_missing_tool_has_been_built() {
    let bench = Bench::with_llc("", Config::default());
    assert_eq!(
        bench.test("a.ll", "; RUN: llvm-mc\n").verdict,
        Verdict::Unresolved
    );
    assert!(bench.runner.toolchain().is_current());
    write_script(&bench.path("bin/llvm-mc"), "");
    assert!(!bench.runner.toolchain().is_current());
}

#[test]
fn notices_a_rebuild_behind_a_wrapper_script() {
    let build = TempDir::new().unwrap();
    let link = || compile_c(build.path(), "int main(void) {}", &["-o", "real"]);
    link();
    let wrapper = format!("exec '{}/real' \"$@\"", build.path().display());
    write_script(&build.path().join("llc"), &wrapper);
    let toolchain = Toolchain::in_directory(build.path(), &Cache::in_memory()).unwrap();
    toolchain.identity();
    assert!(toolchain.is_current());
    link();
    assert!(!toolchain.is_current());
}

#[test]
fn a_probe_notices_that_a_wrapper_script_has_switched_builds() {
    let build = TempDir::new().unwrap();
    for name in ["old", "new"] {
        compile_c(build.path(), "int main(void) {}", &["-o", name]);
    }
    let wrapper = format!(
        "cd '{}'; exec \"$PWD/$(cat which)\"",
        build.path().display()
    );
    write_script(&build.path().join("llc"), &wrapper);
    fs::write(build.path().join("which"), "old").unwrap();
    let toolchain = Toolchain::in_directory(build.path(), &Cache::in_memory()).unwrap();
    toolchain.identity();
    assert!(toolchain.probe_is_current());
    fs::write(build.path().join("which"), "new").unwrap();
    assert!(!toolchain.probe_is_current() && !toolchain.is_current());
}

#[test]
fn opening_runs_no_tool_and_a_job_runs_only_its_own() {
    let bench = Bench::with_llc("echo compiled", Config::default());
    write_script(&bench.path("bin/opt"), "exec sleep 600");
    let runner = bench
        .runner
        .with_toolchain(bench.runner.toolchain().reopen().unwrap());
    let output = runner.run(&Job::new("llc", ["a"], ""), &foreground());
    assert_eq!(output.unwrap().stdout, "compiled\n");

    write_script(&bench.path("bin/llc"), "exec sleep 600");
    let toolchain = runner.toolchain().reopen().unwrap();
    assert!(toolchain.is_current() && !toolchain.is_version_known());
}

#[test]
fn the_identity_covers_the_program_behind_a_compiled_wrapper() {
    let build = TempDir::new().unwrap();
    let link = || compile_c(build.path(), "int main(void) {}", &["-o", "real"]);
    link();
    let wrapper = format!(
        "#include <unistd.h>\nint main(int c, char **v) {{ execv(v[0] = \"{}/real\", v); }}",
        build.path().display()
    );
    compile_c(build.path(), &wrapper, &["-o", "llc"]);
    let cache = Cache::in_memory();
    let identity = || {
        Toolchain::in_directory(build.path(), &cache)
            .unwrap()
            .identity()
    };
    let first = identity();
    assert_eq!(identity(), first);
    link();
    assert_ne!(identity(), first);
}

#[test]
fn a_tool_first_needed_after_a_rebuild_is_not_mixed_with_the_old_compiler() {
    let bench = Bench::with_llc("true", Config::default());
    assert_eq!(bench.test("a.ll", "; RUN: llc\n").verdict, Verdict::Pass);
    write_script(&bench.path("bin/llc"), "exit 1");
    write_script(&bench.path("bin/llvm-mc"), "");
    let outcome = bench.test("a.ll", "; RUN: llc | llvm-mc\n");
    assert_eq!(
        (outcome.verdict, outcome.may_be_accident()),
        (Verdict::Unresolved, true)
    );
}

#[test]
fn a_verdict_that_rests_on_a_feature_depends_on_the_builds_configuration() {
    let bench = Bench::with_llc("", Config::default());
    let outcome = bench.test("a.ll", "; REQUIRES: expensive_checks\n; RUN: false\n");
    assert_eq!(outcome.verdict, Verdict::Unsupported);
    assert!(outcome.dependencies.iter().all(Dependency::is_current));
    fs::write(
        bench.path("CMakeCache.txt"),
        "LLVM_ENABLE_EXPENSIVE_CHECKS:BOOL=ON",
    )
    .unwrap();
    assert!(!outcome.dependencies.iter().all(Dependency::is_current));
}

#[test]
fn a_tool_is_loaded_once_can_be_overwritten_and_crashes_only_as_a_fresh_process_would() {
    let build = TempDir::new().unwrap();
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        const char *like_llvm = "CommandLine Error";
        static int loader;
        __attribute__((constructor)) static void load(void) { loader = getpid(); }
        int main(int count, char **args) {
          if (args[1][0] == 'c' && loader != getpid()) abort();
          printf("%d", loader);
        }"#;
    compile_c(build.path(), source, &["-o", "llc"]);
    for keeps_tools_resident in [false, true] {
        let config = Config {
            keeps_tools_resident,
            ..Config::default()
        };
        let runner = Runner::new(
            Toolchain::in_directory(build.path(), &config.cache).unwrap(),
            config,
        );
        let run = |argument| runner.run(&Job::new("llc", [argument], ""), &foreground());
        assert_eq!(
            run("a").unwrap().stdout == run("b").unwrap().stdout,
            keeps_tools_resident
        );
        assert!(run("crash if forked").unwrap().status.is_success());
        if keeps_tools_resident {
            fs::write(build.path().join("llc"), "being linked").unwrap();
            assert!(matches!(run("d"), Err(RunError::ToolChanged { .. })));
        }
    }
}
