//! Results as the user types, and the whole compile that confirms them.

use std::sync::mpsc::channel;
use std::time::Duration;

use wavecheck_engine::{Error, Snapshot, Verdict};

use crate::rig::{REGRESSED, Rig, STATEFUL};

#[test]
fn a_false_pass_from_slices_is_taken_back_in_the_next_pause_and_slicing_ends() {
    let mut rig = Rig::committed(STATEFUL);
    rig.replace("%h = fadd", "%h = fmul");
    rig.format();
    rig.pass(Duration::from_millis(100));
    assert_eq!(rig.verdicts.last(), Some(&Verdict::Pass));
    let (_, judgement) = rig
        .ask(|editor, text, reply| editor.check(&text.document, None, reply))
        .unwrap();
    assert_eq!(judgement.verdict, Verdict::Fail);
    rig.rest();
    assert_eq!(rig.verdicts.last(), Some(&Verdict::Fail));

    rig.replace("%g = fadd", "%g = fsub");
    rig.format();
    rig.write();
    assert!(rig.passes());
}

#[test]
fn a_confirmed_result_is_not_sent_again() {
    let mut rig = Rig::committed("cat");
    rig.replace("%h = fadd", "%h = fmul");
    rig.rest();
    assert_eq!(rig.verdicts, [Verdict::Fail]);
}

#[test]
fn a_burst_of_typing_is_compiled_at_its_start_and_after_its_end() {
    let mut rig = Rig::committed("cat");
    for _ in 0..10 {
        rig.replace("float %a, %b", "float  %a, %b");
        rig.pass(Duration::from_millis(10));
        rig.replace("float  %a", "float %a");
        rig.pass(Duration::from_millis(10));
    }
    assert_eq!(rig.verdicts.len(), 1);
    rig.rest();
    assert_eq!(rig.verdicts, [Verdict::Pass; 2]);
}

#[test]
fn a_request_outlasts_a_new_compiler_but_not_an_edit() {
    let mut rig = Rig::committed("cat");
    let (sender, answers) = channel();
    let ask = |rig: &Rig| {
        let sender = sender.clone();
        rig.editor
            .request(&rig.current(), Snapshot::lenses, move |lenses| {
                sender.send(lenses.map(drop)).unwrap()
            })
    };
    rig.replace("%h = fadd", "%h = fmul");
    let _overtaken = ask(&rig);
    rig.replace("%h = fmul", "%h = fsub");
    let _waiting = ask(&rig);
    rig.link("cat -");
    rig.rest();
    assert_eq!(
        Vec::from_iter(answers.try_iter()),
        [Err(Error::Outdated), Ok(())]
    );
}

#[test]
fn a_panic_while_applying_an_edit_costs_only_that_document() {
    let mut rig = Rig::committed("cat");
    assert!(rig.editor.change(&rig.id, || panic!("a bug")).is_err());
    rig.rest();
    assert!(rig.messages[0].contains("Close the test and open it again"));
    rig.open();
    rig.replace("%h = fadd", "%h = fmul");
    rig.rest();
    assert_eq!(rig.verdicts, [Verdict::Fail]);
}

#[test]
fn a_rebuild_outdates_the_verdict_of_a_closed_test_once() {
    let mut rig = Rig::committed("cat");
    rig.close();
    rig.rest();
    assert!(rig.outdated.is_empty());
    rig.link(REGRESSED);
    rig.pass(Duration::from_secs(10));
    assert_eq!(rig.outdated, [rig.id.clone()]);
}
