//! Which tests are regenerated, by which generator, and from which commands.

use wavecheck_generate::{Options, Plan, Refusal};

use crate::fixture::*;

fn commands(test: &str, options: &Options) -> Vec<String> {
    let plan = Plan::new(&parse(test), options).unwrap();
    plan.requests()
        .iter()
        .map(|request| request.command.clone())
        .collect()
}

fn refusal(test: &str, options: &Options) -> Refusal {
    Plan::new(&parse(test), options).err().expect("a refusal")
}

#[test]
fn a_request_is_the_run_line_up_to_filecheck() {
    let test = format!(
        "{ASM_NOTE}; DEFINE: %{{llc}} = llc -mtriple=amdgcn
; RUN: %{{llc}} -x-file=%s.txt %s \\
; RUN:   -o - | FileCheck %s --implicit-check-not='a|b'
; RUN: sed 's/a|b/100%%/' %s | llc -march=r600 | FileCheck %s
; RUN: not llc -mtriple=amdgcn < %s 2>&1 | FileCheck --check-prefix=ERR %s
; RUN: opt %s -o %t.bc
; RUN: llc -mtriple=amdgcn < %t.bc | FileCheck %s
"
    );
    let own = commands(&test, &default());
    assert_eq!(
        own[0].split_whitespace().collect::<Vec<_>>(),
        ["llc", "-mtriple=amdgcn", "-x-file=%s.txt", "%s", "-o", "-"]
    );
    assert_eq!(
        own[1..],
        [
            "sed 's/a|b/100%%/' %s | llc -march=r600",
            "opt %s -o %t.bc && llc -mtriple=amdgcn < %t.bc"
        ]
    );
    assert!(commands(&test, &forced())[0].starts_with("llc -mtriple=amdgcn -x-file=%s.txt < %s"));
    assert_eq!(
        commands(&mir_test(&["A"], ""), &forced()),
        ["llc -mtriple=amdgcn -run-pass=none -x mir < %s -o -"]
    );
}

#[test]
fn a_note_can_name_a_tool_but_no_binary() {
    let test = asm_test(&["A"], "; RUN: other %s | FileCheck %s\n").replace(
        ".py",
        ".py UTC_ARGS: --tool other --default-march amdgcn --llc-binary /bin/evil",
    );
    assert_eq!(
        commands(&test, &default()),
        ["llc -mtriple=amdgcn < %s", "other %s"]
    );
}

#[test]
fn what_is_not_understood_is_refused() {
    let test = asm_test(&["A"], &define("f", "; A: x\n"));
    let after = |old, new| refusal(&test.replace(old, new), &default());
    assert!(
        matches!(after("update_llc", "update_mca"), Refusal::UnknownGenerator { script } if script == "update_mca_test_checks.py")
    );
    assert!(matches!(
        after(".py", ".py UTC_ARGS: --version 8"),
        Refusal::UnknownVersion { .. }
    ));
    assert!(
        matches!(after(".py", ".py UTC_ARGS: --novel"), Refusal::BadFlag { cause, .. } if cause.contains("--novel"))
    );
    assert!(matches!(
        after(".py", ".py UTC_ARGS: --print-fixed-stack"),
        Refusal::BadFlag { .. }
    ));
    assert!(matches!(
        after(".py", ".py UTC_ARGS: --filter \"(\""),
        Refusal::BadFlag { .. }
    ));
    assert!(matches!(
        after("define", "; UTC_ARGS: --novel\ndefine"),
        Refusal::BadFlag { .. }
    ));
    assert!(matches!(
        after("amdgcn", "x86_64"),
        Refusal::OtherTarget { .. }
    ));
    assert!(matches!(
        after("-mtriple=amdgcn", ""),
        Refusal::NoTarget { .. }
    ));
    assert!(matches!(
        after("amdgcn", "amdgpu9.00"),
        Refusal::NeedsNewerCompiler { major: 23, .. }
    ));
    assert!(matches!(
        after("< %s", "'< %s"),
        Refusal::BrokenScript { .. }
    ));
    assert_eq!(after("FileCheck", "diff"), Refusal::NoRuns);
    assert_eq!(after(ASM_NOTE, ""), Refusal::HandWritten);
    assert_eq!(
        after(ASM_NOTE, "; NOTE: Do not autogenerate\n"),
        Refusal::OptedOut
    );
    assert!(matches!(
        refusal(&test, &with_flags(default(), &["--function", "g"])),
        Refusal::NoSuchFunction { .. }
    ));
}

#[test]
fn the_compiler_decides_the_version_of_a_new_test() {
    let test = asm_test(&["A"], &define("f", "")).replace(ASM_NOTE, "");
    for (major, triple, version) in [
        (21, "amdgcn", 5),
        (22, "r600", 6),
        (23, "amdgpu9.00-amd-amdhsa", 6),
    ] {
        let options = Options {
            llvm_major: Some(major),
            ..default()
        };
        let new = updated(
            &test.replace("amdgcn", triple),
            &options,
            &[assembly("f", &["v_f"])],
        );
        assert!(
            new.starts_with(&ASM_NOTE.replace('\n', &format!(" UTC_ARGS: --version {version}\n"))),
            "{new}"
        );
    }
}

#[test]
fn the_note_overrides_the_command_line_and_lists_flags_in_the_scripts_order() {
    let test =
        asm_test(&["A"], &define("f", "")).replace(".py", ".py UTC_ARGS: --version=2 --extra");
    let options = with_flags(
        default(),
        &[
            "--version",
            "4",
            "--no_x86_scrub_sp",
            "--check-globals",
            "-v",
        ],
    );
    let new = updated(&test, &options, &[assembly("f", &["v_f"])]);
    assert!(
        new.contains(".py UTC_ARGS: --extra_scrub --no_x86_scrub_sp --version 2\n"),
        "{new}"
    );
}

#[test]
fn two_notes_run_both_generators() {
    let notes = ASM_NOTE.replace("_llc", "") + ASM_NOTE;
    let test = asm_test(
        &["A"],
        &format!("; RUN: opt -S < %s | FileCheck %s\n{}", define("f", "")),
    )
    .replace(ASM_NOTE, &notes);
    let printed = [define("f", ""), assembly("f", &["v_f"])];
    let new = updated(&test, &default(), &printed);
    assert!(
        new.starts_with(&notes)
            && new.contains("; CHECK-LABEL: @f(")
            && new.contains(&checks("A", "f", &["v_f"])),
        "{new}"
    );
    let generated = generate(&test, &default(), &printed);
    let stale = generated.changes.iter().flat_map(|change| {
        change
            .stale
            .iter()
            .map(|stale| (change.function.clone().unwrap(), stale.prefix.as_str()))
    });
    assert_eq!(
        stale.collect::<Vec<_>>(),
        [("f".into(), "CHECK"), ("f".into(), "A")]
    );
}

#[test]
fn a_prefix_whose_checks_could_not_be_read_back_is_refused() {
    for prefix in ["B C", "B:C", "gfx9.4", "DRY_RUN", "XFAIL", "UTC_ARGS"] {
        let test = asm_test(&[&format!("'A,{prefix}'")], &define("f", ""));
        let message = refusal(&test, &default()).to_string();
        assert!(
            message.contains(&format!("the prefix '{prefix}'")),
            "{message}"
        );
        assert_eq!(commands(&test, &forced()).len(), 1);
    }
    let test = asm_test(&["RUN1,GFX9-x_y,END"], &define("f", ""));
    assert_eq!(commands(&test, &default()).len(), 1);
}

#[test]
fn hundreds_of_flags_are_refused() {
    let test = |lines| asm_test(&["A"], &"; UTC_ARGS: --filter a\n".repeat(lines));
    assert_eq!(commands(&test(20), &default()).len(), 1);
    let message = refusal(&test(500), &default()).to_string();
    assert!(message.contains("more than 200"), "{message}");
}

#[test]
fn from_llvm_22_a_new_test_of_assembly_and_mir_gets_one_note() {
    let test = "; RUN: llc -mtriple=amdgcn -stop-after=finalize-isel < %s | FileCheck --check-prefix=MIR %s\n\
        ; RUN: llc -mtriple=amdgcn < %s | FileCheck --check-prefix=ASM %s\n".to_owned() + &define("f", "");
    let update = |test: &str, major, force| {
        let options = Options {
            llvm_major: Some(major),
            force,
            ..default()
        };
        let print = |request: &wavecheck_generate::Request| match request.run.0 {
            0 => document("f", "  bb.0:\n    SI_RETURN\n"),
            _ => assembly("f", &["s_setpc_b64"]),
        };
        let printed: Vec<String> = Plan::new(&parse(test), &options)
            .unwrap()
            .requests()
            .iter()
            .map(print)
            .collect();
        updated(test, &options, &printed)
    };
    assert_eq!(
        update(&test, 21, false).matches("NOTE: Assertions").count(),
        2
    );
    let new = update(&test, 22, false);
    assert!(
        new.starts_with(ASM_NOTE.trim_end()) && new.matches("NOTE: Assertions").count() == 1,
        "{new}"
    );
    assert!(
        new.contains("MIR-NEXT:   SI_RETURN") && new.contains("ASM-NEXT:    s_setpc_b64"),
        "{new}"
    );
    assert_eq!(update(&new, 22, true), new);
}

#[test]
fn from_llvm_24_conditional_llc_lines_get_checks() {
    let line =
        "; RUN: %if asserts %{ llc -mtriple=amdgcn -O0 < %s | FileCheck --check-prefix=B %s %}\n";
    let test = asm_test(&["A"], &(line.to_owned() + &define("f", "")));
    let requests = |major| {
        let options = Options {
            llvm_major: Some(major),
            ..default()
        };
        let plan = Plan::new(&parse(&test), &options).unwrap();
        plan.requests()
            .iter()
            .map(|request| request.command.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(requests(23), ["llc -mtriple=amdgcn < %s"]);
    assert_eq!(
        requests(24),
        ["llc -mtriple=amdgcn < %s", "llc -mtriple=amdgcn -O0 < %s"]
    );
}
