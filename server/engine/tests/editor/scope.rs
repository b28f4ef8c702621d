//! Which functions a save regenerates after the compiler has regressed in all of them.

use wavecheck_engine::{Answer, UpdateOnSave, Verdict};

use crate::rig::{REGRESSED, Rig, function};

fn regressed() -> Rig {
    let mut rig = Rig::committed("cat");
    rig.link(REGRESSED);
    rig.rest();
    rig
}

/// The functions whose checks on disk have accepted the regression.
fn accepted(rig: &Rig) -> String {
    let disk = rig.disk();
    let functions = disk
        .split("\ndefine ")
        .filter(|function| function.contains("s_nop 7"));
    Vec::from_iter(functions.map(|function| function.split(['@', '(']).nth(1).unwrap())).join(" ")
}

fn save(rig: &mut Rig) -> String {
    rig.save();
    rig.rest();
    accepted(rig)
}

#[test]
fn fixing_a_comment_accepts_nothing_and_one_notice_gives_the_count_and_the_worst() {
    let mut rig = regressed();
    for comment in ["; one\n", "; two\n"] {
        let typed = rig.text.clone() + comment;
        rig.set(typed.clone());
        save(&mut rig);
        assert_eq!(rig.disk(), typed);
    }
    assert_eq!(rig.verdicts.last(), Some(&Verdict::Fail));
    let [notice] = &rig.messages[..] else {
        panic!("{:?}", rig.messages);
    };
    assert!(
        notice.starts_with("a.ll: 3 functions fail")
            && notice.contains("@f (CHECK: +1 instruction"),
        "{notice}"
    );
}

#[test]
fn the_notice_leads_to_a_preview_or_to_new_checks() {
    let mut rig = regressed();
    rig.answer = Answer::Chosen("Preview");
    assert_eq!((save(&mut rig), rig.previews), (String::new(), 1));
    rig.open();
    rig.answer = Answer::Chosen("Regenerate");
    save(&mut rig);
    assert_eq!(rig.text.matches("s_nop 7").count(), 3);
}

#[test]
fn closing_at_once_still_gets_the_notice() {
    let mut rig = regressed();
    rig.save_at_once();
    rig.close();
    rig.rest();
    assert_eq!((accepted(&rig), rig.messages.len()), (String::new(), 1));
    assert!(rig.messages[0].contains("3 functions fail"));
}

#[test]
fn an_edited_function_is_regenerated_and_so_is_one_that_is_edited_back() {
    let mut rig = regressed();
    rig.replace("%g = fadd", "%g = fmul");
    assert_eq!(save(&mut rig), "g");
    assert!(rig.messages[0].contains("2 functions fail"));
    rig.replace("%g = fmul", "%g = fadd");
    assert_eq!(save(&mut rig), "g");
    assert!(!rig.disk().contains("v_mul_f32"));
}

#[test]
fn code_that_differed_from_the_commit_before_opening_is_regenerated() {
    let mut rig = regressed();
    std::fs::write(rig.path("a.ll"), rig.text.replace("%h = fadd", "%h = fmul")).unwrap();
    rig.open();
    assert_eq!(save(&mut rig), "h");
}

#[test]
fn an_edit_that_has_been_committed_is_a_claim_again() {
    let mut rig = Rig::committed("cat");
    rig.replace("%g = fadd", "%g = fmul");
    save(&mut rig);
    rig.commit();
    rig.link(REGRESSED);
    assert_eq!(save(&mut rig), "");
}

#[test]
fn a_function_without_checks_gets_them_even_if_it_was_committed_so() {
    let mut rig = regressed();
    std::fs::write(
        rig.path("a.ll"),
        rig.text.clone() + &function("bare", "fsub"),
    )
    .unwrap();
    rig.commit();
    rig.open();
    assert_eq!(save(&mut rig), "bare");
}

#[test]
fn an_edit_reaches_the_functions_that_use_what_it_changed() {
    let code = function("f", "fadd").replace(") {", ") #0 {")
        + &function("g", "fadd")
        + "\nattributes #0 = { nounwind }\n";
    let mut rig = Rig::new("cat", &code);
    rig.commit();
    rig.link(REGRESSED);
    rig.replace("nounwind", "nounwind strictfp");
    assert_eq!(save(&mut rig), "f");
}

#[test]
fn removing_a_function_renumbers_the_labels_of_the_others() {
    let branching = "\ndefine void @b(i1 %c) {\n  br i1 %c, label %then, label %end\nthen:\n  call void asm sideeffect \"s_sleep 1\", \"\"()\n  br label %end\nend:\n  ret void\n}\n";
    let mut rig = Rig::new("cat", &(function("f", "fadd") + branching));
    rig.commit();
    assert!(rig.text.contains(".LBB1_"));
    let (start, end) = (
        rig.text.find("define float").unwrap(),
        rig.text.find("define void").unwrap(),
    );
    rig.set([&rig.text[..start], &rig.text[end..]].concat());
    save(&mut rig);
    assert!(rig.passes() && rig.messages.is_empty());
}

#[test]
fn a_changed_run_line_counts_for_all_functions() {
    let mut rig = regressed();
    rig.replace("gfx900", "gfx906");
    assert_eq!(save(&mut rig), "f g h");
}

#[test]
fn all_is_new_in_a_file_that_git_does_not_have_but_not_in_a_renamed_one() {
    for (commands, expected) in [
        (
            &[
                &["mv", "a.ll", "b.ll"][..],
                &["commit", "-m", "b"],
                &["mv", "b.ll", "a.ll"],
            ][..],
            "",
        ),
        (
            &[&["rm", "--cached", "a.ll"], &["commit", "-m", "b"]],
            "f g h",
        ),
        (
            &[
                &["rm", "--cached", "a.ll"],
                &["commit", "-m", "b"],
                &["add", "a.ll"],
            ],
            "f g h",
        ),
        (&[&["checkout", "--orphan", "unborn"]], "f g h"),
    ] {
        let mut rig = regressed();
        commands.iter().for_each(|arguments| rig.git(arguments));
        assert_eq!(save(&mut rig), expected, "{commands:?}");
    }
}

#[test]
fn where_git_fails_only_edits_count() {
    let mut rig = regressed();
    std::fs::write(rig.path(".git/index"), "damaged").unwrap();
    std::fs::write(rig.path(".git/HEAD"), "damaged").unwrap();
    rig.replace("%g = fadd", "%g = fmul");
    assert_eq!(save(&mut rig), "g");
}

#[test]
fn formatting_follows_the_setting_as_a_save_does() {
    for (policy, expected) in [
        (UpdateOnSave::Off, ""),
        (UpdateOnSave::Edited, "g"),
        (UpdateOnSave::Changed, "g"),
        (UpdateOnSave::File, "f g h"),
    ] {
        let mut rig = regressed();
        rig.configure(policy);
        rig.replace("%g = fadd", "%g = fmul");
        rig.format();
        rig.write();
        rig.rest();
        assert_eq!(accepted(&rig), expected, "{policy:?}");
    }
}

#[test]
fn in_ir_the_checks_of_attributes_and_globals_follow_edits_that_reach_no_other_function() {
    let text = "\
; NOTE: Assertions have been autogenerated by utils/update_test_checks.py UTC_ARGS: --check-globals all --version 5
; RUN: opt -S -passes=verify < %s | FileCheck %s

@unused = global i32 1

define void @a() nounwind {
  ret void
}

define void @b() noinline {
  ret void
}
";
    let edits: [fn(&str) -> String; 2] = [
        |text| text.replace("\n@unused = global i32 1", "\n@unused = global i32 2"),
        |text| {
            [
                &text[..text.find("\ndefine void @a").unwrap()],
                &text[text.find("\ndefine void @b").unwrap()..],
            ]
            .concat()
        },
    ];
    for edit in edits {
        let mut rig = Rig::committed("cat");
        let opt =
            std::path::Path::new(&std::env::var_os("WAVECHECK_TEST_LLVM_BIN").unwrap()).join("opt");
        std::os::unix::fs::symlink(opt, rig.path("bin/opt")).unwrap();
        rig.set(text.to_owned());
        save(&mut rig);
        rig.commit();
        rig.open();
        rig.set(edit(&rig.text));
        rig.rest();
        assert_eq!(rig.verdicts.last(), Some(&Verdict::Fail));
        save(&mut rig);
        assert_eq!(
            (rig.verdicts.last(), &rig.messages[..]),
            (Some(&Verdict::Pass), &[][..])
        );
    }
}
