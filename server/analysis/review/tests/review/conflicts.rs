//! Merge conflicts.

use wavecheck_review::merge_conflicts;

use crate::*;

fn conflicted(test: &Test, needle: &str) -> Test {
    let line = text(test)
        .lines()
        .find(|line| line.contains(needle))
        .unwrap();
    test.variant(text(test).replacen(
        line,
        &format!("<<<<<<< HEAD\n{line}0\n=======\n{line}1\n>>>>>>> other"),
        1,
    ))
}

#[test]
fn a_conflict_in_generated_checks_is_resolved_and_any_other_is_left() {
    let fresh = generated(&(run("-mcpu=gfx900", "A") + ADD));
    let in_checks = conflicted(&fresh, "v_add_u32");
    assert_eq!(
        text(&after(
            &in_checks,
            &in_checks
                .regenerate(&Default::default(), &ticket())
                .unwrap()
        )),
        text(&fresh)
    );

    for needle in ["%sum = add", "RUN:"] {
        let both = conflicted(&in_checks, needle);
        let regeneration = both.regenerate(&Default::default(), &ticket());
        assert!(
            regeneration
                .iter()
                .all(|generated| generated.changes.is_empty())
        );
        let [only] = &merge_conflicts(both.file(), &regeneration)[..] else {
            panic!("wanted one conflict")
        };
        assert!(
            text(&both)[only.range.end..]
                .lines()
                .nth(1)
                .unwrap()
                .contains(needle)
        );
    }
}

#[test]
fn no_side_is_taken_while_the_test_does_not_compile() {
    let test = conflicted(&generated(&(run("-mcpu=gfx900", "A") + ADD)), "v_add_u32");
    let broken = test.variant(text(&test).replace("= add", "= ad"));
    assert_eq!(
        broken
            .regenerate(&Default::default(), &ticket())
            .unwrap()
            .changes,
        []
    );
}

#[test]
fn regenerating_some_functions_adds_those_with_conflicts_and_no_others() {
    let other = ADD.replacen('@', "@other_", 1).replace("= add", "= xor");
    let fresh = generated(&(run("-mcpu=gfx900", "A") + ADD + &other));
    let stale = fresh.variant(text(&fresh).replace("v_xor_b32", "v_stale"));
    let test = conflicted(&stale, "v_add_u32");
    let options = wavecheck_generate::Options {
        only: Some([].into()),
        ..Default::default()
    };
    assert_eq!(
        text(&after(
            &test,
            &test.regenerate(&options, &ticket()).unwrap()
        )),
        text(&stale)
    );
}
