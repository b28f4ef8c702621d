//! `wavecheck update`, and that it never loses anything.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::fixture::{NOTE, RUNS, Sandbox, finish, function, llvm_bin};
use crate::processes::{kill, sleeper};

const HAND_WRITTEN: &str =
    "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n; CHECK: v_mul_f32\n";

#[test]
fn a_stale_test_comes_to_pass_llvms_tools_and_then_stays_the_same() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    assert!(!sandbox.passes_real_tools(&stale));
    sandbox.write("a.ll", &stale);
    sandbox.write("b.ll", &stale);
    sandbox.run(&["update", "a.ll"]).expect(0, "UPDATED: a.ll");
    sandbox
        .run(&[
            "update",
            "b.ll",
            "--llc-binary",
            llvm_bin().join("llc").to_str().unwrap(),
        ])
        .expect(0, llvm_bin().to_str().unwrap());
    assert!(sandbox.passes_real_tools(sandbox.read("a.ll")));
    assert_eq!(sandbox.read("a.ll"), sandbox.read("b.ll"));
    sandbox
        .run(&["update", "--check", "a.ll"])
        .expect(0, "1 up to date");
}

#[test]
fn check_and_diff_write_nothing() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    sandbox.write("a.ll", &stale);
    sandbox
        .run(&["update", "--check", "a.ll"])
        .expect(1, "STALE: a.ll");
    sandbox.run(&["update", "--diff", "a.ll"]).expect(
        0,
        "-; GFX9-NEXT:    v_add_f32_e32 v0, v0, v1\n+; GFX9-NEXT:    v_sub_f32_e32 v0, v0, v1\n",
    );
    assert_eq!(
        sandbox
            .run(&["update", "--check", "--format=json", "a.ll"])
            .json()[0]["status"],
        "stale"
    );
    assert_eq!(sandbox.read("a.ll"), stale);
}

#[test]
fn function_limits_the_update() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", sandbox.stale().replace("= fadd", "= fmul"));
    sandbox.run(&["update", "--function", "second", "a.ll"]);
    let text = sandbox.read("a.ll");
    assert!(
        text.contains("v_mul_f32") && !text.contains("v_sub_f32"),
        "{text}"
    );
}

#[test]
fn hand_written_tests_are_converted_only_when_asked() {
    let sandbox = Sandbox::new();
    let text = format!("{HAND_WRITTEN}{}", function("f", "fadd"));
    sandbox.write("t/a.ll", &text);
    sandbox
        .run(&["update", "t", "--force"])
        .expect(0, "1 hand-written");
    sandbox.run(&["update", "t/a.ll"]).expect(1, "hand-written");
    assert_eq!(sandbox.read("t/a.ll"), text);
    sandbox
        .run(&["update", "t", "t/a.ll", "--convert"])
        .expect(0, "1 updated");
    sandbox.run(&["check", "t"]).expect(0, "1 passed");
}

#[test]
fn failing_regenerates_only_what_fails_and_lists_the_hand_written() {
    let sandbox = Sandbox::new();
    let stale_but_passing = sandbox
        .generated(&["f"])
        .replace("v_add_f32_e32 v0, v0, v1", "v_add_f32_e32 v0, v0");
    sandbox.write("t/passing.ll", &stale_but_passing);
    sandbox.write("t/failing.ll", sandbox.stale());
    sandbox.write(
        "t/manual.ll",
        format!("{HAND_WRITTEN}{}", function("f", "fadd")),
    );
    sandbox
        .run(&["update", "--failing", "t"])
        .expect(1, "UPDATED: t/failing.ll")
        .expect(1, "t/manual.ll");
    assert_eq!(sandbox.read("t/passing.ll"), stale_but_passing);
    assert!(sandbox.passes_real_tools(sandbox.read("t/failing.ll")));
}

#[test]
fn bad_input_is_named_at_its_line_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    let crash = "\ndefine i32 @crash() {\n  %id = call i32 @llvm.amdgcn.s.get.waveid.in.workgroup()\n  ret i32 %id\n}\n";
    for (text, line, cause) in [
        (
            format!("{NOTE}{RUNS}{}", function("f", "fad")),
            6,
            "expected instruction opcode",
        ),
        (
            stale.replace("-mcpu=gfx1100", "-mcpu=gfx1100 -no-such-flag"),
            3,
            "unknown flag `-no-such-flag`",
        ),
        (
            stale.replace(
                "llc -mtriple=amdgcn -mcpu=gfx900 < %s",
                "rot13 < %s | llc -mtriple=amdgcn -mcpu=gfx900",
            ),
            2,
            "`rot13`",
        ),
        (format!("{NOTE}{RUNS}{crash}"), 5, "Cannot select"),
    ] {
        for force in [&[][..], &["--force"]] {
            sandbox.write("a.ll", &text);
            sandbox
                .run(&[&["update", "a.ll"], force].concat())
                .expect(1, cause)
                .expect(1, &format!("a.ll:{line}:"));
            assert_eq!(sandbox.read("a.ll"), text);
        }
    }
}

#[test]
fn a_link_and_a_mode_are_kept_and_a_read_only_file_is_left() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    let real = sandbox.write("elsewhere/real.ll", &stale);
    std::os::unix::fs::symlink(&real, sandbox.path("link.ll")).unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o444)).unwrap();
    sandbox.run(&["update", "link.ll"]).expect(2, "read-only");
    assert_eq!(sandbox.read("link.ll"), stale);

    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o750)).unwrap();
    sandbox.run(&["update", "link.ll"]).expect(0, "1 updated");
    assert!(
        sandbox.path("link.ll").is_symlink()
            && sandbox.read("elsewhere/real.ll").contains("v_sub_f32")
    );
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn an_edit_made_during_an_update_survives() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    sandbox.write("a.ll", &stale);
    let gated = sandbox.gated_llc("bin");
    let update = sandbox
        .command(&["update", "a.ll", "--llvm-bin", &gated])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    sleeper(update.id());
    sandbox.write("a.ll", format!("{stale}; mine\n"));
    sandbox.write("go", "");
    let output = update.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("changed while it was being updated"));
    assert_eq!(
        (output.status.code(), sandbox.read("a.ll")),
        (Some(2), format!("{stale}; mine\n"))
    );
}

#[test]
fn updates_at_once_agree() {
    let sandbox = Sandbox::new();
    sandbox.write("t/a.ll", sandbox.stale());
    let updates: Vec<_> = (0..4)
        .map(|_| {
            sandbox
                .command(&["update", "t/a.ll"])
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        })
        .collect();
    assert!(
        updates
            .into_iter()
            .all(|mut update| update.wait().unwrap().success())
    );
    assert!(sandbox.passes_real_tools(sandbox.read("t/a.ll")));
    assert_eq!(std::fs::read_dir(sandbox.path("t")).unwrap().count(), 1);
}

/// A limit on the size of files stops a write in the middle: with an error, as a full disk does, or with a signal.
#[test]
fn a_write_that_fails_or_is_killed_halfway_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    sandbox.write("t/a.ll", &stale);
    sandbox
        .run(&["update", "--check", "t/a.ll"])
        .expect(1, "stale");
    let limited = |on_limit: libc::sighandler_t| {
        let mut command = sandbox.command(&["update", "t/a.ll"]);
        let limit = move || {
            // SAFETY: these calls are safe between fork and exec.
            unsafe {
                libc::signal(libc::SIGXFSZ, on_limit);
                libc::setrlimit(
                    libc::RLIMIT_CORE,
                    &libc::rlimit {
                        rlim_cur: 0,
                        rlim_max: 0,
                    },
                );
                libc::setrlimit(
                    libc::RLIMIT_FSIZE,
                    &libc::rlimit {
                        rlim_cur: 500,
                        rlim_max: 500,
                    },
                );
            }
            Ok(())
        };
        // SAFETY: as above.
        unsafe { command.pre_exec(limit) };
        command
    };
    finish(limited(libc::SIG_IGN)).expect(2, "cannot write t/a.ll, which is left as it was");
    assert_eq!(limited(libc::SIG_DFL).output().unwrap().status.code(), None);
    assert_eq!(sandbox.read("t/a.ll"), stale);

    sandbox.run(&["update", "t/a.ll"]).expect(0, "1 updated");
    assert_eq!(std::fs::read_dir(sandbox.path("t")).unwrap().count(), 1);
}

#[test]
fn a_kill_during_the_compile_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    sandbox.write("a.ll", &stale);
    let mut update = sandbox
        .command(&[
            "update",
            "a.ll",
            "--llvm-bin",
            &sandbox.script_llc("bin", "exec sleep 600"),
        ])
        .spawn()
        .unwrap();
    sleeper(update.id());
    kill(update.id());
    update.wait().unwrap();
    assert_eq!(sandbox.read("a.ll"), stale);
}
