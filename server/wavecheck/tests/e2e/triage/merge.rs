//! A real rebase in which both sides have appended a function.

use super::RUN;
use crate::fixture::{Sandbox, finish, function};

/// Leaves `name` in conflict, with git's conflict style `style`.
pub(super) fn rebase(sandbox: &Sandbox, name: &str, style: &str, [base, ours, theirs]: [&str; 3]) {
    for (version, text) in [(".base", base), (".ours", ours), (".theirs", theirs)] {
        sandbox.write(version, text);
    }
    let script = format!(
        "git init -qb main; git config user.name t; git config user.email t@example.com
         git config merge.conflictStyle {style}
         commit() {{ cp $1 {name}; git add {name}; git commit -qm $1; }}
         commit .base; git branch topic; commit .ours; git switch -q topic; commit .theirs; git rebase main"
    );
    finish(sandbox.command_of("sh".as_ref(), &["-ec", &script])).expect(1, "CONFLICT");
}

#[test]
fn both_sides_functions_are_kept_and_the_file_is_listed_apart() {
    for style in ["merge", "diff3", "zdiff3"] {
        let sandbox = Sandbox::new();
        let base = sandbox.generated(&["f"]);
        // Our side also has checks from an older compiler, and theirs adds two functions.
        let ours = sandbox
            .generated(&["f", "ours"])
            .replace("v0, v0, v1", "v0, v1, v0");
        let theirs = sandbox.generated(&["f", "theirs", "more"]);
        rebase(&sandbox, "a.ll", style, [&base, &ours, &theirs]);
        sandbox.write("stale.ll", sandbox.stale());
        let conflicted = sandbox.read("a.ll");

        let offer = "wavecheck update --keep-both a.ll";
        sandbox.run(&["check", "a.ll"]).expect(1, offer);
        (sandbox.run(&["update", "a.ll"]).expect(1, offer)).expect(1, "(@ours, @theirs, @more)");
        assert_eq!(sandbox.read("a.ll"), conflicted);
        (sandbox
            .run(&["update", "--keep-both", "."])
            .expect(0, "RESOLVED: ./a.ll"))
        .expect(0, "  git add ./a.ll\n")
        .expect(0, "1 updated, 1 resolved");
        assert_eq!(
            sandbox.read("a.ll"),
            sandbox.generated(&["f", "ours", "theirs", "more"])
        );
    }
}

#[test]
fn hand_written_checks_and_declarations_go_with_their_functions() {
    let sandbox = Sandbox::new();
    let tested = |name: &str, opcode: &str| {
        let code = function(name, &format!("f{opcode}"));
        format!("\n; CHECK-LABEL: {name}:\n; CHECK: v_{opcode}_f32{code}")
    };
    let (start, end) = (
        format!("{RUN}{}", tested("f", "add")),
        "\nattributes #0 = { nounwind }\n",
    );
    let (ours, theirs) = (
        tested("ours", "sub"),
        tested("theirs", "mul") + "\ndeclare void @g()\n",
    );
    let versions = ["", &ours, &theirs].map(|added| format!("{start}{added}{end}"));
    rebase(
        &sandbox,
        "a.ll",
        "merge",
        versions.each_ref().map(String::as_str),
    );
    (sandbox.run(&["update", "--keep-both", "."])).expect(0, "1 resolved");
    assert_eq!(sandbox.read("a.ll"), format!("{start}{ours}{theirs}{end}"));
}

#[test]
fn machine_functions_are_kept_too() {
    let sandbox = Sandbox::new();
    let generated = |names: &[&str]| {
        let function = |name| {
            format!("---\nname: {name}\nbody: |\n  bb.0:\n    S_NOP 0\n    S_ENDPGM 0\n...\n")
        };
        let functions: String = names.iter().map(function).collect();
        let run = "# RUN: llc -mtriple=amdgpu9.00 -run-pass=none %s -o - | FileCheck %s\n";
        sandbox.write(".new.mir", format!("{run}{functions}"));
        sandbox.run(&["update", ".new.mir"]).expect(0, "1 updated");
        sandbox.read(".new.mir")
    };
    let versions = [&["f"][..], &["f", "ours"], &["f", "theirs"]].map(generated);
    rebase(
        &sandbox,
        "a.mir",
        "merge",
        versions.each_ref().map(String::as_str),
    );
    (sandbox.run(&["update", "--keep-both", "."])).expect(0, "1 resolved");
    assert_eq!(sandbox.read("a.mir"), generated(&["f", "ours", "theirs"]));
}

#[test]
fn any_other_difference_in_code_is_left() {
    let version = |sandbox: &Sandbox, names: &[&str], opcode: &str| {
        sandbox.generated(names).replace("= fadd", opcode)
    };
    for (style, ours, theirs) in [
        // One name for two functions; a change to the function that both have; a function that each renamed.
        (
            "merge",
            (&["f", "g"][..], "= fadd"),
            (&["f", "g"][..], "= fsub"),
        ),
        ("merge", (&["f", "g"], "= fmul"), (&["f", "h"], "= fsub")),
        ("diff3", (&["g"], "= fadd"), (&["h"], "= fadd")),
    ] {
        let sandbox = Sandbox::new();
        let versions = [(&["f"][..], "= fadd"), ours, theirs];
        let versions = versions.map(|(names, opcode)| version(&sandbox, names, opcode));
        rebase(
            &sandbox,
            "a.ll",
            style,
            versions.each_ref().map(String::as_str),
        );
        let conflicted = sandbox.read("a.ll");
        (sandbox.run(&["update", "--keep-both", "a.ll"])).expect(1, "resolve it by hand");
        assert_eq!(sandbox.read("a.ll"), conflicted);
    }
}
