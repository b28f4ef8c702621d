//! What `check` and `update --failing` say after a rebuild, in which order tests run, and `--watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::{FUNCTIONS, RUN, WITHOUT_DELAYS, build, generated};
use crate::fixture::{Sandbox, finish, function};

fn hand_written(check: &str) -> String {
    format!("{RUN}; CHECK: {check}\n{FUNCTIONS}")
}

fn failing_suite() -> Sandbox {
    let sandbox = Sandbox::new();
    let stale = sandbox.generated(&["a", "b", "c"]);
    let stale = stale.replacen("= fadd", "= fsub", 2);
    sandbox.write("t/stale.ll", stale.replace("= fadd", "= fmul"));
    sandbox.write("t/by hand.ll", hand_written("v_add_f32_e32 v0, v0, v9"));
    sandbox.write("t/pass.ll", hand_written("v_add_f32"));
    sandbox
}

#[test]
fn failures_are_short_and_end_with_commands_that_mend_them() {
    let sandbox = failing_suite();
    let ran = sandbox.run(&["check", "t"]);
    ran.expect(
        1,
        "t/stale.ll:9: @a, @b [GFX9, GFX11]\n-   v_add_f32_e32 v0, v0, v1\n+   v_sub_f32",
    )
    .expect(
        1,
        ": @c [GFX9, GFX11]\n-   v_add_f32_e32 v0, v0, v1\n+   v_mul_f32",
    )
    .expect(
        1,
        "Failed (2):\n  t/by hand.ll  check-failed at line 2\n  t/stale.ll    3 stale functions\n",
    );
    assert!(ran.text.lines().count() < 30, "{}", ran.text);

    let next = ran.text.split_once("Next:\n").unwrap().1;
    let script = next.replace("wavecheck", env!("CARGO_BIN_EXE_wavecheck"));
    finish(sandbox.command_of("sh".as_ref(), &["-ec", &script])).expect(0, "1 repaired");
    sandbox.run(&["check", "t"]).expect(0, "3 passed");
}

#[test]
fn quiet_lists_only_what_fails() {
    let sandbox = failing_suite();
    let ran = sandbox.run(&["check", "-q", "t"]);
    ran.expect(1, "Failed (2)").expect(1, "1 passed, 2 failed");
    assert!(!ran.text.contains("v_add_f32"), "{}", ran.text);
    let objects = sandbox.run(&["check", "-q", "t", "--format=json"]).json();
    assert_eq!(objects.len(), 2);
    assert!(objects.iter().all(|object| object["verdict"] == "fail"));
}

#[test]
fn a_run_stops_at_the_most_failures() {
    let sandbox = Sandbox::new();
    for number in 0..8 {
        sandbox.write(&format!("t/{number}.ll"), hand_written("no_such_thing"));
    }
    (sandbox.run(&[
        "check",
        "t",
        "-j4",
        "--max-failures=2",
        "--xunit-xml-output=x",
    ]))
    .expect(1, "Failed (2)")
    .expect(1, "2 failed, 6 not run");
    assert!(
        sandbox
            .read("x")
            .contains(r#"tests="8" failures="2" skipped="6""#)
    );
    (sandbox.run(&["check", "t", "--max-failures=0"])).expect(2, "--max-failures");
}

#[test]
fn the_last_failures_run_first_and_then_what_git_shows_as_changed() {
    let sandbox = Sandbox::new();
    let padded = |check, lines| hand_written(check) + &";\n".repeat(lines);
    sandbox.write("t/large.ll", padded("v_add_f32", 300));
    sandbox.write("t/medium.ll", padded("v_add_f32", 200));
    sandbox.write("t/small.ll", padded("no_such_thing", 100));
    // git cannot tell whether a file that is as new as its index has changed.
    finish(sandbox.command_of("sh".as_ref(), &["-c", "touch -d yesterday t/*"])).expect(0, "");
    sandbox.commit();
    let order = || {
        let objects = sandbox.run(&["check", "t", "-j1", "--format=json"]).json();
        let name = |object: &serde_json::Value| object["path"].as_str().unwrap()[2..3].to_owned();
        objects.iter().map(name).collect::<String>()
    };
    assert_eq!(order(), "lms");
    assert_eq!(order(), "slm");
    sandbox.write("t/medium.ll", padded("v_mul_f32", 200));
    sandbox.write("t/untracked.ll", padded("v_mul_f32", 0));
    assert_eq!(order(), "smul");
    sandbox.write("t/small.ll", padded("v_mul_f32", 100));
    assert_eq!(order(), "smul");
    assert_eq!(order(), "msul");
}

/// A `check --watch`, and the closing lines and warnings that it prints.
struct Watching(Child, Receiver<String>);

impl Watching {
    fn start(sandbox: &Sandbox, bin: &str) -> Watching {
        let script = r#"exec "$0" check --watch -q t --llvm-bin "$1" 2>&1"#;
        let arguments = ["-c", script, env!("CARGO_BIN_EXE_wavecheck"), bin];
        let mut command = sandbox.command_of("sh".as_ref(), &arguments);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let (output, (send, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().try_for_each(|it| send.send(it.unwrap())));
        Watching(child, lines)
    }

    #[track_caller]
    fn until(&self, text: &str) {
        let mut seen = String::new();
        while !seen.contains(text) {
            let line = self.1.recv_timeout(Duration::from_secs(120));
            seen += &line.unwrap_or_else(|_| panic!("no `{text}` after:\n{seen}"));
            seen.push('\n');
        }
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn watch_runs_again_after_a_rebuild_an_edit_and_a_change_to_an_input() {
    let sandbox = Sandbox::new();
    generated(&sandbox, "t/a.ll");
    let watching = Watching::start(&sandbox, &build(&sandbox, "bin", ""));
    watching.until("1 test: 1 passed");

    std::fs::remove_file(sandbox.path("bin/llc")).unwrap();
    watching.until("there is no `llc`");
    build(&sandbox, "bin", WITHOUT_DELAYS);
    watching.until("The compiler has changed");
    watching.until("1 test: 1 failed");

    sandbox.write("t/Inputs/code", FUNCTIONS);
    let included = RUN.replace("< %s", "< %S/Inputs/code") + "; CHECK: v_add_f32\n";
    sandbox.write("t/b.ll", included);
    watching.until("A test has changed");
    watching.until("2 tests: 1 passed, 1 failed");
    sandbox.write("t/Inputs/code", function("f", "fsub"));
    watching.until("2 tests: 2 failed");
}

#[test]
fn watch_ends_at_once_on_a_mistake() {
    let sandbox = failing_suite();
    (sandbox.run(&["check", "--watch", "missing"])).expect(2, "cannot read missing");
    (sandbox.run(&["check", "--watch", "t", "--llvm-bin=t"])).expect(2, "there is no `llc`");
}

#[test]
fn update_failing_names_each_real_cause_at_its_place_on_disk() {
    let sandbox = Sandbox::new();
    let unsound = "\ndefine float @unsound(float %a) {\n  %x = fadd float %y, %a\n  %y = fadd float %a, %a\n  ret float %x\n}\n";
    sandbox.write("t/invalid.ll", hand_written("v_add_f32") + unsound);
    let attributes = "attributes #0 = { \"target-features\"=\",+cumode\" }";
    let marked = hand_written("v_add_f32").replace("%a) {", "%a) #0 {");
    sandbox.write("t/attribute.ll", marked + attributes);
    sandbox.write("t/checks.ll", hand_written("v_add_f32_e32 v0, v0, v9"));
    let longer = (sandbox.generated(&["f"])).replace(
        "  ret float %f.sum",
        "  %more = fdiv float %f.sum, %a\n  ret float %more",
    );
    sandbox.write("t/both.ll", longer + "; RUN: false\n");

    let objects = sandbox
        .run(&["update", "--failing", "t", "--format=json"])
        .json();
    let cause = |path: &str| {
        let left = &objects.iter().find(|it| it["path"] == path).unwrap()["left"][0];
        let text = sandbox.read(path);
        let line = text
            .lines()
            .nth(left["line"].as_u64().unwrap() as usize - 1);
        format!(
            "{}: {}",
            left["code"].as_str().unwrap(),
            line.unwrap().trim()
        )
    };
    assert_eq!(
        cause("t/invalid.ll"),
        "verifier-error: %x = fadd float %y, %a"
    );
    assert_eq!(
        cause("t/checks.ll"),
        "check-failed: ; CHECK: v_add_f32_e32 v0, v0, v9"
    );
    assert_eq!(
        cause("t/attribute.ll"),
        format!("verifier-error: {attributes}")
    );
    assert_eq!(cause("t/both.ll"), "command-failed: ; RUN: false");
    (sandbox.run(&["update", "--failing", "t"])).expect(1, "update --failing --repair t/checks.ll");
}
