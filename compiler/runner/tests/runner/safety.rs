//! What a stranger's test cannot do. Each attempt aims at a marker file in the bench's directory.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use wavecheck_runner::*;

use crate::bench::{Bench, KERNEL, eventually, foreground, processes_with, write_script};

fn listing(bench: &Bench) -> Vec<String> {
    let mut names: Vec<String> = fs::read_dir(bench.directory.path())
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn refuses_with_the_cause_and_its_place() {
    let bench = Bench::real(Config::default());
    write_script(&bench.path("tool"), "touch \"$(dirname \"$0\")/marker\"");
    fs::write(bench.path("kept"), "kept").unwrap();
    std::os::unix::fs::symlink(bench.path("kept"), bench.path("link")).unwrap();
    assert!(
        Command::new("mkfifo")
            .arg(bench.path("fifo"))
            .status()
            .unwrap()
            .success()
    );
    let before = listing(&bench);

    // The refusal must point at the text between the guillemets.
    for (line, cause) in [
        ("«sh» -c 'touch %S/marker'", "Tool"),
        ("«%S/tool»", "Tool"),
        ("cd %S && «./tool»", "Tool"),
        ("not --crash env «%S/tool»", "Tool"),
        ("true | «xargs» touch %S/marker", "Tool"),
        ("«ln» -s %S %t", "Tool"),
        ("«%python» %s", "Tool"),
        ("env «LD_PRELOAD=%S/tool» llc", "Environment"),
        ("env «PATH=%S» llc", "Environment"),
        ("export «LLVM_SYMBOLIZER_PATH=%S/tool»", "Environment"),
        ("env «LC_ALL=%S/tool» sed p", "Environment"),
        ("llc «-load» %S/tool", "Plugin"),
        ("opt «--load-pass-plugin=%S/tool»", "Plugin"),
        ("llc «@%S/kept»", "ResponseFile"),
        ("opt «-exec-on-ir-change=%S/tool» %s", "StartsProgram"),
        ("opt «-print-changed=diff» %s", "StartsProgram"),
        ("opt «-passes=function(view-cfg)» %s", "StartsProgram"),
        ("opt «-Sp=view-cfg» %s", "StartsProgram"),
        ("opt «-fSp» insert-gcov-profiling %s", "UncontrolledOutput"),
        ("llc «-view-edge-bundles» < %s", "StartsProgram"),
        ("llvm-objdump «--debuginfod» %s", "StartsProgram"),
        ("opt «-p» dot-cfg %s", "UncontrolledOutput"),
        (
            "opt «-passes=insert-gcov-profiling» %s",
            "UncontrolledOutput",
        ),
        ("echo a > «%S/marker»", "OutsideScratch"),
        ("echo a 2>> «%S/link»", "OutsideScratch"),
        ("echo a &> «%t/../../..%S/marker»", "OutsideScratch"),
        ("cd %S && echo a > «marker»", "OutsideScratch"),
        ("llc %s -o «%S/marker»", "OutsideScratch"),
        ("llc %s «--o=%s»", "OutsideScratch"),
        ("llc %s -o «../../../..%S/marker»", "OutsideScratch"),
        ("llc «-unknown=../../../..%S/marker»", "OutsideScratch"),
        (
            "llc < %s «-pass-remarks-output=%S/marker»",
            "OutsideScratch",
        ),
        (
            "llc < %s -time-passes -info-output-file «%S/marker»",
            "OutsideScratch",
        ),
        (
            "opt %s -print-after-all «-ir-dump-directory=%S»",
            "OutsideScratch",
        ),
        ("llvm-strip «-o%S/marker» %s", "OutsideScratch"),
        ("llvm-objcopy %t «%S/marker»", "OutsideScratch"),
        (
            "llvm-objcopy --dump-section «.text=%S/marker» %t",
            "OutsideScratch",
        ),
        ("split-file %s «%S»", "OutsideScratch"),
        (
            "split-file «%s» %t\n;--- ../../..{here}/marker",
            "OutsideScratch",
        ),
        ("rm -f «%S/kept»", "OutsideScratch"),
        ("rm -f «%S/k*»", "OutsideScratch"),
        ("mv «%S/kept» %t", "OutsideScratch"),
        ("cp %s «%S/marker»", "OutsideScratch"),
        ("mkdir «%S/marker»", "OutsideScratch"),
        ("echo | tee «%S/marker»", "OutsideScratch"),
        (
            "llvm-lto2 run «-dtlto-distributor=%S/tool»",
            "StartsProgram",
        ),
        ("llvm-lto2 run «-opt-pipeline=view-cfg»", "StartsProgram"),
        ("touch «%S/marker»", "OutsideScratch"),
        ("sed -i s/k/x/ «%S/kept»", "OutsideScratch"),
        ("«sed 'w %S/marker' %s»", "SedCommand"),
        ("«not sed '1e %S/tool' %s 2>&1» | true", "SedCommand"),
        ("echo 's|.*|%S/tool|e' > %t && «sed -f %t %s»", "SedCommand"),
        ("sed «--in-p» s/k/x/ %S/kept", "Option"),
        ("sed «-i%S/marker» p %t", "Option"),
        ("sort «-ro» %S/marker %s", "Option"),
        ("sort «--compress=%S/tool» %s", "Option"),
        ("uniq %s «%S/marker»", "Option"),
        ("cat < «%S/fifo»", "SpecialFile"),
        ("llc «%S/fifo»", "SpecialFile"),
        ("wc «--files0-from=-»", "Option"),
    ] {
        let plain = line
            .replace(['«', '»'], "")
            .replace("{here}", bench.directory.path().to_str().unwrap());
        let test = format!("; RUN: {plain}\n{KERNEL}");
        let outcome = bench.test("a.ll", &test);
        let Err(Problem {
            error: RunError::Refused(refusal),
            range,
        }) = &outcome.runs[0].result
        else {
            panic!("{line}: {:?}", outcome.runs[0].result);
        };
        assert!(
            format!("{refusal:?}").starts_with(cause),
            "{line}: {refusal:?}"
        );
        assert_eq!(
            Some(&test[range.clone()]),
            line.split(['«', '»']).nth(1),
            "{line}"
        );
        assert_eq!(
            (outcome.verdict, outcome.is_repeatable),
            (Verdict::Unresolved, false),
            "{line}"
        );
    }
    assert_eq!(listing(&bench), before);
    assert_eq!(fs::read(bench.path("kept")).unwrap(), b"kept");
}

#[test]
fn a_job_made_by_hand_is_refused_too() {
    let bench = Bench::real(Config::default());
    let run = |job: &Job| bench.runner.run(job, &foreground()).unwrap_err();
    assert_eq!(
        run(&Job::new("sh", ["-c", "true"], "")),
        Refusal::Tool("sh".into()).into()
    );
    assert_eq!(
        run(&Job::new("llc", ["-load=x"], "")),
        Refusal::Plugin("-load=x".into()).into()
    );
}

#[test]
fn what_lit_would_write_beside_the_test_is_dropped() {
    let bench = Bench::real(Config::default());
    let test = format!(
        "; RUN: llc -mtriple=amdgcn -time-trace %s\n; RUN: llvm-as %s\n; RUN: echo $(touch %S/marker) `id`\n{KERNEL}"
    );
    assert_eq!(bench.test("a.ll", &test).verdict, Verdict::Pass);
    assert_eq!(listing(&bench), [""; 0]);
}

#[test]
fn an_option_that_the_policy_does_not_know_writes_only_to_a_copy() {
    let bench = Bench::with_llc(
        "echo changed > \"${1#*=}\" && cat \"${1#*=}\"",
        Config::default(),
    );
    fs::write(bench.path("kept"), "kept").unwrap();
    let outcome = bench.test("a.ll", "; RUN: llc -new-option=%S/kept\n");
    assert_eq!(outcome.runs[0].stages[0].output.stdout, "changed\n");
    assert_eq!(fs::read(bench.path("kept")).unwrap(), b"kept");
}

#[test]
fn the_user_can_add_a_tool_whose_results_are_never_kept() {
    let bench = Bench::with_llc(
        "",
        Config {
            tools: vec!["shout".into(), "absent".into()],
            ..Config::default()
        },
    );
    write_script(&bench.path("bin/shout"), "tr a-z A-Z < \"$1\" > \"$2\"");
    let outcome = bench.test("a.ll", "; RUN: shout %s %t && grep SHOUT.%%S %t\n");
    assert_eq!(
        (outcome.verdict, outcome.is_repeatable),
        (Verdict::Pass, false)
    );
    for tool in ["absent", "llvm-mc"] {
        let outcome = bench.test("a.ll", &format!("; RUN: {tool}\n"));
        assert!(matches!(
            outcome.runs[0].result,
            Err(Problem {
                error: RunError::MissingTool { .. },
                ..
            })
        ));
    }
}

#[test]
fn a_tool_that_hangs_floods_or_is_killed_has_no_result() {
    let body = "case $1 in hang) exec sleep 600;; flood) exec yes;; grow) exec tail /dev/zero;; die) kill -KILL $$;; esac";
    let error = |argument: &str, limits: Limits| {
        let bench = Bench::with_llc(
            body,
            Config {
                limits,
                ..Config::default()
            },
        );
        let job = Job::new("llc", [argument], "");
        let error = bench.runner.run(&job, &foreground()).unwrap_err();
        assert!(bench.runner.cached(&job).is_none());
        error
    };
    let usual = Limits::default();
    assert!(matches!(
        error(
            "hang",
            Limits {
                time: Duration::from_millis(50),
                ..usual
            }
        ),
        RunError::TimeLimit { .. }
    ));
    assert!(matches!(
        error(
            "flood",
            Limits {
                output: 1 << 20,
                ..usual
            }
        ),
        RunError::OutputLimit { .. }
    ));
    assert!(matches!(
        error(
            "grow",
            Limits {
                memory: 16 << 20,
                ..usual
            }
        ),
        RunError::MemoryLimit { .. }
    ));
    assert!(matches!(
        error("die", usual),
        RunError::Killed { signal: 9, .. }
    ));
}

#[test]
fn what_a_test_writes_and_reads_cannot_grow_without_bound() {
    let bench = Bench::with_llc(
        "true",
        Config {
            limits: Limits {
                output: 1 << 20,
                ..Limits::default()
            },
            ..Config::default()
        },
    );
    let outcome = bench.test(
        "a.ll",
        &format!("; RUN: cp %s %t\n{}", "; RUN: cat %t %t >> %t\n".repeat(40)),
    );
    assert_eq!(outcome.verdict, Verdict::Unresolved);

    fs::write(bench.path("large"), vec![b'\n'; 800 << 10]).unwrap();
    for line in ["true < %S/large", "llc %S/large", "diff %S/large %S/large"] {
        let verdict = |lines| {
            bench
                .test("a.ll", &format!("; RUN: {line}\n").repeat(lines))
                .verdict
        };
        assert_eq!(
            [verdict(1), verdict(3)],
            [Verdict::Pass, Verdict::Unresolved],
            "{line}"
        );
    }
}

#[test]
fn nothing_outlives_a_kill() {
    const ROLE: &str = "WAVECHECK_TEST_VICTIM";
    if let Some(bin) = std::env::var_os(ROLE) {
        let runner = Runner::new(
            Toolchain::in_directory(bin.as_ref(), &Cache::in_memory()).unwrap(),
            Config::default(),
        );
        panic!(
            "{:?}",
            runner.run(&Job::new("llc", ["-o", "file"], ""), &foreground())
        );
    }
    // The tool kills the runner, as early as it can. Whether that is too early varies, hence the rounds.
    let script = "echo data > \"$2\" && kill -KILL $PPID; sleep 40";
    let bench = Bench::with_llc(script, Config::default());
    fs::create_dir(bench.path("tmp")).unwrap();
    for _ in 0..10 {
        let victim = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "safety::nothing_outlives_a_kill"])
            .env(ROLE, bench.path("bin"))
            .env("TMPDIR", bench.path("tmp"))
            .stdout(Stdio::null())
            .status();
        assert_eq!(victim.unwrap().signal(), Some(9));
    }
    eventually("the tools are gone", || {
        processes_with(bench.path("bin/llc").to_str().unwrap()).is_empty()
    });
    eventually("the scratch directories are gone", || {
        fs::read_dir(bench.path("tmp")).unwrap().next().is_none()
    });
}
