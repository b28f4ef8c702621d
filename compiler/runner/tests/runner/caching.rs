//! What the cache keeps, and when it must not answer.

use std::{fs, thread};

use tempfile::TempDir;
use wavecheck_runner::*;

use crate::bench::{Bench, KERNEL};

fn entries(directory: &TempDir) -> Vec<std::path::PathBuf> {
    let walk = walkdir::WalkDir::new(directory.path())
        .into_iter()
        .flatten();
    walk.filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect()
}

#[test]
fn a_new_runner_reuses_outputs_and_written_files_unless_they_are_damaged() {
    let directory = TempDir::new().unwrap();
    let test = format!("; RUN: llc -mtriple=amdgcn -o %t < %s\n; RUN: grep s_endpgm %t\n{KERNEL}");
    let compiles = || {
        let bench = Bench::real(Config {
            cache: Cache::in_directory(directory.path()),
            ..Config::default()
        });
        assert_eq!(bench.test("a.ll", &test).verdict, Verdict::Pass);
        bench.runner.counters().foreground
    };
    assert_eq!([compiles(), compiles()], [1, 0]);
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes[20] ^= 1,
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
    ];
    for damage in damages {
        for entry in entries(&directory) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!([compiles(), compiles()], [1, 0]);
    }
}

#[test]
fn a_file_that_a_test_names_is_part_of_its_jobs_and_its_outcome() {
    let bench = Bench::real(Config::default());
    let test = "; RUN: opt -S %S/Inputs/../input.ll | grep @first\n";
    fs::create_dir(bench.path("Inputs")).unwrap();
    let mut earlier: Option<TestOutcome> = None;
    for (content, verdict) in [
        (None, Verdict::Fail),
        (Some(KERNEL), Verdict::Pass),
        (Some(""), Verdict::Fail),
    ] {
        content.inspect(|content| fs::write(bench.path("input.ll"), content).unwrap());
        assert!(
            earlier.is_none_or(|outcome| !outcome.dependencies.iter().all(Dependency::is_current))
        );
        let outcome = bench.test("a.ll", test);
        assert_eq!(outcome.verdict, verdict);
        assert!(outcome.is_repeatable && outcome.dependencies.iter().all(Dependency::is_current));
        earlier = Some(outcome);
    }
}

#[test]
fn a_file_that_inline_assembly_includes_is_read_anew() {
    let bench = Bench::real(Config::default());
    let included = bench.path("included.s");
    for (compile, directive) in [("llc < %s", ".include"), ("opt < %s | llc", ".INCBIN")] {
        let test = format!(
            "; RUN: {compile} -mtriple=amdgcn -filetype=obj | grep first\nmodule asm \"{directive} \\22{}\\22\"\n",
            included.display()
        );
        for (content, verdict) in [("first:\n", Verdict::Pass), ("other:\n", Verdict::Fail)] {
            fs::write(&included, content).unwrap();
            let outcome = bench.test("a.ll", &test);
            assert_eq!((outcome.verdict, outcome.is_repeatable), (verdict, false));
        }
    }
}

#[test]
fn writers_of_one_key_never_leave_a_mixture() {
    let directory = TempDir::new().unwrap();
    let key = Key::of(&"shared");
    thread::scope(|scope| {
        for byte in 1..=4u8 {
            let open = || Cache::in_directory(directory.path());
            scope.spawn(move || {
                for _ in 0..100 {
                    open().put(key, vec![byte; 10_000 * usize::from(byte)]);
                    if let Some(value) = open().get(key) {
                        assert_eq!(value, vec![value[0]; 10_000 * usize::from(value[0])]);
                    }
                }
            });
        }
    });
    Cache::in_directory(directory.path()).put(key, "last");
    assert_eq!(
        Cache::in_directory(directory.path()).get(key).unwrap(),
        "last"
    );
}

#[test]
fn a_cache_that_cannot_be_written_still_works_in_memory() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cache = Cache::in_directory(file.path());
    cache.put(Key::of(&1), "value");
    assert_eq!(cache.get(Key::of(&1)).unwrap(), "value");
}

#[test]
fn an_accident_is_never_remembered() {
    use Verdict::{Fail, Unresolved};
    let says = |words: &str, code: i32| format!("echo '{words}' >&2; exit {code}");
    for (accident, verdict) in [
        ("kill -SEGV $$".to_owned(), Fail),
        ("kill -ABRT $$".into(), Fail),
        ("exit 139".into(), Fail),
        ("exit 74".into(), Fail),
        ("kill -KILL $$".into(), Unresolved),
        ("exit 137".into(), Unresolved),
        ("exec /no/such/llc".into(), Unresolved),
        (
            says("IO failure on output stream: No space left on device", 1),
            Unresolved,
        ),
        (
            says(
                "LLVM ERROR: pthread_create failed: Resource temporarily unavailable",
                1,
            ),
            Unresolved,
        ),
        (
            says("llc: error while loading shared libraries: libLLVM.so", 127),
            Unresolved,
        ),
    ] {
        let body = format!("[ -e \"$HERE/once\" ] || exit 0; {accident}");
        let bench = Bench::with_llc(&body, Config::default());
        let test = || bench.test("a.ll", "; RUN: llc -o %t\n");
        fs::write(bench.path("once"), "").unwrap();
        let first = test();
        assert_eq!(
            (first.verdict, first.may_be_accident()),
            (verdict, true),
            "{accident}"
        );
        fs::remove_file(bench.path("once")).unwrap();
        let second = test();
        assert_eq!(
            (second.verdict, second.may_be_accident()),
            (Verdict::Pass, false),
            "{accident}"
        );
    }
}

#[test]
fn an_expected_error_is_kept_and_an_expected_crash_is_not() {
    let bench = Bench::real(Config::default());
    for (line, is_kept) in [
        ("not opt -passes=nonsense", true),
        (
            "not --crash opt -passes=trigger-crash-module -disable-output",
            false,
        ),
    ] {
        let outcome = bench.test("a.ll", &format!("; RUN: {line}\n"));
        assert_eq!(
            (outcome.verdict, outcome.is_repeatable),
            (Verdict::Pass, is_kept)
        );
        let job = &outcome.runs[0].stages[0].job;
        assert_eq!(bench.runner.cached(job).is_some(), is_kept);
    }
}

#[test]
fn a_file_attached_to_a_filters_option_is_read_anew() {
    let bench = Bench::real(Config::default());
    for (pattern, verdict) in [("a", Verdict::Pass), ("b", Verdict::Fail)] {
        fs::write(bench.path("patterns"), pattern).unwrap();
        let outcome = bench.test("a.ll", "; RUN: echo a | grep -f%S/patterns\n");
        assert_eq!(outcome.verdict, verdict);
    }
}
