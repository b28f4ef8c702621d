//! The form in which changes are handed to an editor.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use wavecheck_generate::{Memo, Options, Plan};
use wavecheck_script::Edit;

use crate::fixture::*;

fn two_functions(f: &str, g: &str) -> String {
    asm_test(
        &["A"],
        &(define("f", &checks("A", "f", &["s_nop", f])) + &define("g", &checks("A", "g", &[g]))),
    )
}

fn printed() -> [String; 1] {
    [assembly("f", &["s_nop", "v_f v0, clamp"]) + &assembly("g", &["v_g"])]
}

#[test]
fn a_check_that_passes_but_is_incomplete_is_one_stale_line() {
    let test = two_functions("v_f v0", "v_g");
    let generated = generate(&test, &default(), &printed());
    let [change] = generated.changes.as_slice() else {
        panic!("{generated:?}")
    };
    let [stale] = change.stale.as_slice() else {
        panic!("{change:?}")
    };
    assert_eq!(change.function.as_ref().unwrap(), "f");
    assert_eq!(
        (stale.prefix.as_str(), &test[stale.range.clone()]),
        ("A", "; A-NEXT:    v_f v0")
    );
    assert_eq!(*stale.old, ["f:", "; %bb.0:", "s_nop", "v_f v0"]);
    assert_eq!(stale.new[3], "v_f v0, clamp");
    assert_eq!(
        change.edits,
        [Edit::replace(
            stale.range.start..stale.range.end + 1,
            "; A-NEXT:    v_f v0, clamp\n"
        )]
    );
}

#[test]
fn only_the_chosen_functions_change() {
    let test = two_functions("v_old", "v_old");
    let options = Options {
        only: Some(BTreeSet::from(["g".into()])),
        ..default()
    };
    assert_eq!(
        updated(&test, &options, &printed()),
        two_functions("v_old", "v_g")
    );

    let named = updated(
        &test,
        &with_flags(default(), &["--function", "g"]),
        &printed(),
    );
    assert_eq!(
        named,
        two_functions("v_old", "v_g").replace(".py", ".py UTC_ARGS: --function g")
    );
    assert!(
        updated(
            &named,
            &with_flags(default(), &["--function", "f"]),
            &printed()
        )
        .contains("clamp")
    );
}

#[test]
fn line_endings_and_the_bytes_of_comments_are_kept() {
    let saved = |text: String| {
        text.replace('\n', "\r\n")
            .into_bytes()
            .replace("  ret", b"; caf\xe9\r\n  ret")
    };
    let expected = saved(two_functions("v_f v0, clamp", "v_g"));
    for options in [default(), forced()] {
        let test = saved(two_functions("v_old", "v_old"));
        let test = test.trim_ascii_end();
        assert_eq!(
            generate(test, &options, &printed()).apply(test).as_bstr(),
            expected.as_bstr()
        );
        assert_eq!(generate(&expected, &options, &printed()).changes, []);
    }
}

#[test]
fn a_memo_changes_no_result() {
    let (memo, mut random) = (Memo::default(), fastrand::Rng::with_seed(7));
    for _ in 0..300 {
        let mut pick = |choices: &[&'static str]| random.choice(choices).copied().unwrap();
        let prefixes = [pick(&["A", "A,B", "B,A"]), pick(&["A", "A,C", "C"])];
        let mut function = |name| {
            define(
                name,
                &(checks(pick(&["A", "C"]), name, &[pick(&["v_1", "v_2", "v_{{.}}"])])
                    + pick(&["", "; A-NOT: x\n"])),
            )
        };
        let test = asm_test(&prefixes, &(function("f") + &function("g")))
            .replace('\n', pick(&["\n", "\r\n"]));
        let printed = [(); 2].map(|()| {
            assembly("f", &[pick(&["v_1", "v_2"])]) + &assembly(pick(&["g", "h"]), &["v_1"])
        });
        let options = if random.bool() { default() } else { forced() };
        let plan = Plan::new(&parse(&test), &options).unwrap();
        assert_eq!(
            plan.generate(&outputs(&printed), &memo),
            generate(&test, &options, &printed),
            "{test}"
        );
        update(&test, &options, &printed);
    }
}

#[test]
fn bodies_are_equal_where_runs_could_share_a_prefix() {
    let plan = Plan::new(
        &parse(asm_test(&["A", "B", "C"], &define("f", ""))),
        &default(),
    )
    .unwrap();
    let bodies = plan.bodies(&outputs(
        &["v_a 1", "v_a   1 ", "v_a 2"].map(|line| assembly("f", &[line])),
    ));
    assert_eq!(
        bodies[0].functions,
        [("f".into(), "; %bb.0:\n  v_a 1\n".into())]
    );
    assert_eq!(bodies[0].functions, bodies[1].functions);
    assert_ne!(bodies[0].functions, bodies[2].functions);
}

fn only(names: &[&str]) -> Options {
    Options {
        only: Some(names.iter().map(|&name| name.into()).collect()),
        ..default()
    }
}

#[test]
fn a_new_test_gets_its_note_with_the_chosen_functions() {
    let bare = asm_test(&["A"], &(define("f", "") + &define("g", ""))).replace(ASM_NOTE, "");
    let new = updated(&bare, &only(&["g"]), &printed());
    assert!(new.starts_with(ASM_NOTE.trim_end()), "{new}");
    assert!(
        new.ends_with(&(define("f", "") + &define("g", &checks("A", "g", &["v_g"])))),
        "{new}"
    );
    assert_eq!(updated(&bare, &only(&[]), &printed()), bare);
}

#[test]
fn a_function_that_has_vanished_does_not_hold_back_the_chosen_one() {
    let test = two_functions("v_old", "v_old");
    assert_eq!(
        updated(&test, &only(&["g"]), &[assembly("g", &["v_g"])]),
        two_functions("v_old", "v_g")
    );
    assert_eq!(
        updated(&test, &only(&["f"]), &[assembly("f", &["s_nop", "v_f"])]),
        two_functions("v_f", "v_old")
    );
}

#[test]
fn checks_at_the_end_of_a_test_are_chosen_by_their_labels() {
    let test = |f, g| {
        let blocks = [checks("A", "f", &[f]), checks("A", "g", &[g])].join(";\n");
        asm_test(&["A"], &(define("f", "") + &define("g", "") + &blocks))
            .replace(".py", ".py UTC_ARGS: --include-generated-funcs")
    };
    let printed = || [assembly("f", &["v_f"]) + &assembly("g", &["v_g"])];
    assert_eq!(
        updated(&test("v_old", "v_old"), &only(&["g"]), &printed()),
        test("v_old", "v_g")
    );
    assert_eq!(
        updated(&test("v_old", "v_old"), &only(&["f"]), &printed()),
        test("v_f", "v_old")
    );
}
