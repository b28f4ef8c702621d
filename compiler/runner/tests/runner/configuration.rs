//! What is taken from lit's configuration files.

use std::fs;

use wavecheck_runner::*;
use wavecheck_script::ErrorKind;

use crate::bench::{Bench, KERNEL};

fn write(bench: &Bench, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::create_dir_all(bench.path(name).parent().unwrap()).unwrap();
        fs::write(bench.path(name), text).unwrap();
    }
}

fn found(bench: &Bench, directory: &str) -> String {
    let tests = lit::find_tests(&bench.path(directory)).unwrap();
    let names = tests.iter().map(|test| {
        test.strip_prefix(bench.directory.path())
            .unwrap()
            .to_str()
            .unwrap()
    });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn suffixes_and_exclusions_are_inherited_and_changed() {
    let bench = Bench::real(Config::default());
    write(
        &bench,
        &[
            (
                "lit.cfg.py",
                "import os\r\nconfig.suffixes = [\r\n  '.ll', # IR\r\n  \".s\"]\r\nconfig.excludes = ['Data', 'skip.s']",
            ),
            (
                "more/lit.local.cfg",
                "config.suffixes.add('.txt')\nconfig.suffixes.remove('.ll')\nconfig.excludes += ['b.s']\n",
            ),
            ("nested/lit.cfg.py", "config.suffixes = []\n"),
        ],
    );
    for directory in [
        "",
        "more/",
        "more/deep/",
        "more/Data/",
        "nested/",
        "Output/",
    ] {
        for name in ["a.ll", "b.s", "c.txt", "d.mir", "skip.s", ".hidden.s"] {
            write(&bench, &[(&format!("{directory}{name}"), "")]);
        }
    }
    assert_eq!(found(&bench, ""), "a.ll b.s more/c.txt more/deep/c.txt");
    assert_eq!(found(&bench, "more/deep"), "more/deep/c.txt");
}

#[test]
fn outside_a_suite_only_ir_is_a_test_without_a_run_line() {
    let bench = Bench::real(Config::default());
    let run = "# RUN: true";
    write(
        &bench,
        &[
            ("a.ll", ""),
            ("b.s", run),
            ("out.s", ""),
            ("notes.md", run),
            ("Inputs/c.ll", run),
        ],
    );
    assert_eq!(found(&bench, ""), "a.ll b.s");
}

#[test]
fn tests_are_unsupported_only_where_reading_shows_it() {
    use Verdict::{Pass, Unsupported};
    let bench = Bench::real(Config::default());
    write(
        &bench,
        &[
            ("lit.cfg.py", "config.unsupported = False"),
            ("off/lit.local.cfg", "config.unsupported = True"),
        ],
    );
    for (directory, text, verdict) in [
        (
            "a",
            "if not 'AMDGPU' in config.root.targets:\n    config.unsupported = True",
            Pass,
        ),
        (
            "a",
            "if not 'Abacus' in config.root.targets:\n    config.unsupported = True",
            Unsupported,
        ),
        (
            "a",
            "t = set(config.root.targets_to_build.split())\nif 'Abacus' not in t: config.unsupported = True",
            Unsupported,
        ),
        (
            "a",
            "if 'Abacus' in config.targets: pass\nelif False: pass\nelse: config.unsupported = True",
            Unsupported,
        ),
        (
            "a",
            "config.unsupported = ask() or 'none' not in config.available_features",
            Unsupported,
        ),
        ("a", "if ask(): config.unsupported = True", Pass),
        (
            "a",
            "def never():\n    config.unsupported = True\n# config.unsupported = True",
            Pass,
        ),
        ("off/a", "", Unsupported),
        (
            "off/a",
            "config.unsupported = 'AMDGPU' not in config.root.targets",
            Pass,
        ),
        (
            "a",
            &format!("x = {}1{}", "(".repeat(50_000), ")".repeat(50_000)),
            Pass,
        ),
        (
            "a",
            &format!("x = 'a'\n{}", "x = x + x\n".repeat(200)),
            Pass,
        ),
    ] {
        write(&bench, &[(&format!("{directory}/lit.local.cfg"), text)]);
        let outcome = bench.test(&format!("{directory}/a.ll"), "; RUN: true\n");
        assert_eq!(outcome.verdict, verdict, "{text}");
        assert_eq!(outcome.unsupported_by.is_some(), verdict == Unsupported);
        assert!(outcome.dependencies.iter().all(Dependency::is_current));
        fs::remove_file(bench.path(directory).join("lit.local.cfg")).unwrap();
        assert!(!outcome.dependencies.iter().all(Dependency::is_current));
    }
}

#[test]
fn plain_substitutions_apply_and_others_leave_a_test_unresolved() {
    let bench = Bench::real(Config::default());
    let configuration = r#"
import os
open(os.path.dirname(__file__) + "/marker", "w")
tool = "sed"
config.substitutions.append(("%second", tool + " 's/.*://' " "%s"))
config.substitutions.insert(0, ("%first", r"%second"))
config.substitutions.append(("%shlibext", config.extension))
config.substitutions.append(("%shlibdir", config.directory))
config.substitutions.append(("%shell", "sh -c true"))
config.available_features.add("mine")
"#;
    write(&bench, &[("lit.local.cfg", configuration)]);
    let text = "; REQUIRES: mine\n; DEFINE: %{go} = %first\n; RUN: %{go} | grep -x end\n; RUN: echo %%shlibdir %shlibext\n;:end\n";
    assert_eq!(bench.test("a.ll", text).verdict, Verdict::Pass);
    let problem = bench
        .test("a.ll", "; RUN: not cat %shlibdir\n")
        .problem
        .unwrap();
    assert_eq!(
        problem.error,
        ErrorKind::UnknownSubstitution("%shlibdir".into()).into()
    );
    assert_eq!(
        bench.test("a.ll", "; RUN: %shell\n").verdict,
        Verdict::Unresolved
    );
    assert!(!bench.path("marker").exists());
}

#[test]
fn graphs_are_written_only_where_no_function_name_can_lead_out() {
    let bench = Bench::real(Config::default());
    let draw = "opt -passes=dot-cfg -disable-output %s -cfg-dot-filename-prefix";
    for (line, verdict) in [
        (
            format!("{draw}=%t && grep digraph %t.first.dot"),
            Verdict::Pass,
        ),
        (format!("{draw}=%T/."), Verdict::Unresolved),
        (format!("{draw}=%S/graph"), Verdict::Unresolved),
        (format!("mkdir %t.first && {draw}=%t"), Verdict::Unresolved),
    ] {
        let outcome = bench.test("a.ll", &format!("; RUN: {line}\n{KERNEL}"));
        assert_eq!(outcome.verdict, verdict, "{line}");
    }
}

#[test]
fn what_only_a_special_build_asks_for_neither_hides_nor_stops_a_test() {
    let bench = Bench::real(Config::default());
    let configuration = r#"
config.suffixes = [".txt"]
config.excludes = ["README.txt"]
if config.is_special:
    config.suffixes.append(".s")
    config.excludes.append("AMDGPU")
    config.substitutions.append(("FileCheck", "cat > /dev/null"))
config.excludes.extend(computed())
"#;
    write(
        &bench,
        &[
            ("lit.cfg.py", configuration),
            ("README.txt", ""),
            ("AMDGPU/a.txt", ""),
            ("b.s", ""),
        ],
    );
    assert_eq!(found(&bench, ""), "AMDGPU/a.txt b.s");
    let outcome = bench.test("a.txt", "; RUN: echo a | FileCheck %s\n; CHECK: b\n");
    assert_eq!(outcome.verdict, Verdict::Fail);
}
