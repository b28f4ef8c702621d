//! On machines that are short of files or processes, or whose kernel is old.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::fixture::{RUNS, Sandbox, finish, function, llvm_bin};

/// `pidfd_send_signal` has this number on every architecture. It and all later calls are newer than Linux 5.0.
const FIRST_NEW_CALL: i64 = 424;

/// Makes the system calls with numbers in each range fail with that range's error, in `command` and all that it starts.
fn deny(command: &mut Command, denied: &[(i64, i64, i32)]) {
    let step = |code: u32, k: u32, jt: u8, jf: u8| libc::sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let mut program = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0, 0)];
    for &(first, last, error) in denied {
        program.extend([
            step(libc::BPF_JMP | libc::BPF_JGE, first as u32, 0, 2),
            step(libc::BPF_JMP | libc::BPF_JGT, last as u32, 1, 0),
            step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | error as u32, 0, 0),
        ]);
    }
    program.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0));
    // SAFETY: the closure only makes system calls, with a filter that outlives them.
    unsafe {
        command.pre_exec(move || {
            let filter = libc::sock_fprog {
                len: program.len() as u16,
                filter: program.as_mut_ptr(),
            };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            match libc::prctl(
                libc::PR_SET_SECCOMP,
                libc::SECCOMP_MODE_FILTER,
                &raw const filter,
            ) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        });
    }
}

fn compilers() -> [String; 2] {
    ["embedded".to_owned(), llvm_bin().display().to_string()]
}

#[test]
fn linux_4_18_is_enough_to_check_and_to_refuse() {
    let sandbox = Sandbox::new();
    let secret = sandbox.write("secret", "swordfish");
    let assemble = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -filetype=obj -o %t < %s\n";
    sandbox.write("tests/generated.ll", sandbox.generated(&["f"]));
    sandbox.write(
        "tests/files.ll",
        format!(
            "{assemble}; RUN: grep -c kernel %t\n{}",
            function("kernel", "fadd")
        ),
    );
    sandbox.write(
        "tests/crash.ll",
        "; RUN: not --crash opt -passes=trigger-crash-module -disable-output %s\n",
    );
    sandbox.write(
        "tests/reads.ll",
        format!(
            "{assemble}module asm \".include \\22{}\\22\"\n",
            secret.display()
        ),
    );
    sandbox.write("tests/writes.ll", "; RUN: opt -S %s -o %S/marker\n");
    for compiler in compilers() {
        let mut check = sandbox.command(&["check", "--no-cache", "--llvm-bin", &compiler, "tests"]);
        deny(&mut check, &[(FIRST_NEW_CALL, i64::MAX, libc::ENOSYS)]);
        let ran = finish(check);
        ran.expect(1, "3 passed, 2 unresolved");
        assert!(!ran.text.contains("swordfish") && !sandbox.path("tests/marker").exists());
    }
}

#[test]
fn the_embedded_compiler_cannot_open_a_file_whose_name_a_macro_builds() {
    let sandbox = Sandbox::new();
    let secret = sandbox.write("secret", "swordfish").display().to_string();
    let test = format!(
        "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -filetype=obj < %s\nmodule asm \".irp x,include\\0A.\\5Cx \\22{secret}\\22\\0A.endr\"\n"
    );
    sandbox.write("tests/a.ll", test);
    let ran = sandbox.run(&["check", "tests"]);
    ran.expect(1, &format!("`{secret}` is outside"))
        .expect(1, "1 unresolved");
    assert!(!ran.text.contains("swordfish"));
}

#[test]
fn no_thread_or_process_to_be_had_is_a_message() {
    let sandbox = Sandbox::new();
    let text = sandbox.generated(&["f"]);
    for name in ["tests/a.ll", "tests/b.ll"] {
        sandbox.write(name, &text);
    }
    for compiler in compilers() {
        for action in ["check", "update", "lint"] {
            let mut command = sandbox.command(&[
                action,
                "-j8",
                "--no-cache",
                "--llvm-bin",
                &compiler,
                "tests",
            ]);
            let calls = [libc::SYS_clone, libc::SYS_clone3];
            deny(&mut command, &calls.map(|call| (call, call, libc::EAGAIN)));
            let ran = finish(command);
            assert!(!ran.text.contains("panicked"), "{action}: {}", ran.text);
            // The lints that need no compiler still give their answer.
            assert!(
                action == "lint" || ran.code != 0 && ran.text.contains("limit on processes"),
                "{action}: {}",
                ran.text
            );
        }
    }
    assert_eq!(sandbox.read("tests/a.ll"), text);
}

#[test]
fn more_jobs_than_the_limit_on_open_files_allows_all_get_their_verdict() {
    let sandbox = Sandbox::new();
    let compiler = sandbox.wrap_llc("bin", "exec sleep 0.3");
    let run = RUNS.split(" |").next().unwrap();
    for index in 0..48 {
        sandbox.write(
            &format!("tests/{index}.ll"),
            format!("{run}\n{}", function(&format!("f{index}"), "fadd")),
        );
    }
    for (soft, hard) in [(64, 1024), (128, 128)] {
        let mut check = sandbox.command(&[
            "check",
            "-j256",
            "--no-cache",
            "--llvm-bin",
            &compiler,
            "tests",
        ]);
        let limit = libc::rlimit {
            rlim_cur: soft,
            rlim_max: hard,
        };
        // SAFETY: the closure only makes a system call.
        unsafe {
            check.pre_exec(move || match libc::setrlimit(libc::RLIMIT_NOFILE, &limit) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            });
        }
        finish(check).expect(0, "48 passed");
    }
}
