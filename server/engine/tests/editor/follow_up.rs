//! Whatever happens after a save, the file ends up right or the user is told.

use crate::rig::{Rig, STATEFUL};

/// An edit whose checks from a slice are wrong.
fn edited() -> Rig {
    let mut rig = Rig::committed(STATEFUL);
    rig.replace("%h = fadd", "%h = fmul");
    rig
}

#[track_caller]
fn assert_right(rig: &mut Rig) {
    rig.rest();
    assert!(
        rig.disk().contains("v_mul_f32") && rig.passes(),
        "{}",
        rig.disk()
    );
    assert_eq!(rig.messages, [""; 0]);
}

#[test]
fn spliced_checks_are_corrected_in_the_document_or_once_it_is_closed_in_the_file() {
    for closes in [false, true] {
        let mut rig = edited();
        rig.format();
        rig.write();
        assert!(!rig.passes());
        if closes {
            rig.close();
        }
        assert_right(&mut rig);
        assert_eq!(rig.text == rig.disk(), !closes);
    }
}

#[test]
fn later_edits_are_kept_while_the_file_is_corrected_without_a_new_time() {
    let mut rig = edited();
    rig.save_at_once();
    let modified = |rig: &Rig| rig.path("a.ll").metadata().unwrap().modified().unwrap();
    let saved_at = modified(&rig);
    rig.replace("%h = fmul", "%h = fdiv");
    let typed = rig.text.clone();
    assert_right(&mut rig);
    assert_eq!((&rig.text, modified(&rig)), (&typed, saved_at));
}

#[test]
fn a_save_waits_for_the_linker_and_takes_the_new_build() {
    let mut rig = edited();
    std::fs::remove_file(rig.path("bin/llc")).unwrap();
    rig.rest();
    rig.save();
    rig.close();
    rig.rest();
    assert!(!rig.disk().contains("v_mul_f32"));
    rig.link(STATEFUL);
    assert_right(&mut rig);
}

#[test]
fn a_save_tries_a_killed_compile_again() {
    let mut rig = edited();
    std::fs::write(rig.path("kill"), "").unwrap();
    rig.rest();
    assert!(rig.verdicts.last().unwrap().is_failure());
    std::fs::remove_file(rig.path("kill")).unwrap();
    rig.save();
    assert_right(&mut rig);
}

#[test]
fn the_user_is_told_when_the_file_cannot_be_made_right() {
    type Mishap = fn(&mut Rig);
    let mishaps: [(Mishap, &str); 3] = [
        (
            |rig| std::fs::write(rig.path("kill"), "").unwrap(),
            "saved without its new checks",
        ),
        (
            |rig| std::fs::write(rig.path("a.ll"), "; another's\n").unwrap(),
            "the file has changed since",
        ),
        (
            |rig| {
                rig.replace("fmul", "fmu");
                rig.save_at_once();
            },
            "was saved, and fails",
        ),
    ];
    for (mishap, expected) in mishaps {
        let mut rig = edited();
        rig.save_at_once();
        mishap(&mut rig);
        let before = rig.disk();
        rig.close();
        rig.rest();
        assert_eq!(rig.disk(), before);
        assert!(
            matches!(&rig.messages[..], [message] if message.contains(expected)),
            "{:?}",
            rig.messages
        );
    }
}

#[test]
fn neither_an_automatic_save_nor_a_save_after_an_undo_brings_checks() {
    let mut rig = edited();
    let typed = rig.text.clone();
    rig.write();
    rig.rest();
    assert_eq!(rig.disk(), typed);
    rig.format();
    rig.set(typed.clone());
    rig.write();
    rig.rest();
    assert_eq!(rig.disk(), typed);
}

#[test]
fn updating_a_failing_test_saves_no_unsaved_edit_and_stays_in_the_workspace() {
    let update = |rig: &mut Rig| {
        rig.ask(|editor, text, reply| editor.update_if_failing(&text.document, None, reply))
    };
    let mut rig = edited();
    let (saved, typed) = (rig.disk(), rig.text.clone());
    rig.editor.set_folders(vec![rig.path("bin")]);
    assert!(
        update(&mut rig).is_err_and(|error| error.to_string().contains("outside the workspace"))
    );
    rig.editor.set_folders(vec![rig.path("")]);
    assert!(update(&mut rig).unwrap().is_changed);
    assert!(rig.text.contains("v_mul_f32") && rig.disk() == saved);

    rig.set(typed);
    rig.write();
    update(&mut rig).unwrap();
    assert_right(&mut rig);
}
