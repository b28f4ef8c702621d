//! The build refuses an object whose state a snapshot would miss.

#[path = "../build/audit.rs"]
mod audit;

use std::fs;
use std::process::Command;

/// Compiles `source`, gathers its sections as the build does, and audits the result.
fn check(source: &str) -> Result<(), String> {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("a.cpp"), source).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/shim/sections.ld");
    let status = Command::new("c++")
        .args(["-fPIC", "-r", "-nostdlib", "-Wl,--wrap=malloc", "a.cpp"])
        .args(["-T", script, "-o", "a.o"])
        .current_dir(&scratch)
        .status();
    assert!(status.unwrap().success());
    audit::audit(&fs::read(scratch.path().join("a.o")).unwrap())
}

#[test]
fn variables_and_wrapped_allocators_are_accepted() {
    let source = "int zero, one = 1; thread_local int own_zero, own_one = 1; \
        void *get() { return __builtin_malloc(1); }";
    assert_eq!(check(source), Ok(()));
}

#[test]
fn state_outside_the_snapshot_is_named() {
    for (source, named) in [
        (r#"[[gnu::section("odd")]] int count;"#, "section `odd`"),
        (
            r#"[[gnu::section("odd")]] thread_local int count;"#,
            "section `odd`",
        ),
        ("[[gnu::common]] int count;", "variable `count`"),
        (
            r#"extern "C" void *valloc(long); void *get() { return valloc(1); }"#,
            "allocator `valloc`",
        ),
        (
            "char *get(char *text) { return __builtin_strndup(text, 9); }",
            "allocator `strndup`",
        ),
        ("int *get() { return new int; }", "symbol `_Znwm`"),
    ] {
        let refusal = check(source).unwrap_err();
        assert!(refusal.contains(named), "{source}: {refusal}");
    }
}
