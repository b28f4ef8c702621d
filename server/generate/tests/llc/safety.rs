//! Where the default departs from the scripts, because they would do harm.

use wavecheck_generate::{Memo, Options, Plan, Reason};
use wavecheck_script::RunIndex;

use crate::fixture::*;

fn one_function(comments: &str) -> String {
    asm_test(&["A"], &define("f", comments))
}

#[test]
fn hand_written_checks_after_the_block_stay_after_it() {
    let own = ";\n; A: .Lfunc_end\n; A-NEXT: ScratchSize: 8\n; A-NOT: spill\n";
    let test = one_function(&(checks("A", "f", &["v_old"]) + own));
    let printed = [assembly("f", &["v_new", "v_more"])];
    let fresh = checks("A", "f", &["v_new", "v_more"]);
    assert_eq!(
        updated(&test, &default(), &printed),
        one_function(&(fresh.clone() + own))
    );
    assert_eq!(updated(&test, &forced(), &printed), one_function(&fresh));
}

#[test]
fn an_edited_check_stands_in_for_its_line() {
    let test = one_function(&checks(
        "A",
        "f",
        &["v_old", "v_mov v{{[0-9]+}}, 0", "s_end"],
    ));
    let new = updated(
        &test,
        &default(),
        &[assembly("f", &["v_new", "v_extra", "v_mov v7, 0", "s_end"])],
    );
    assert_eq!(
        new,
        one_function(&checks(
            "A",
            "f",
            &["v_new", "v_extra", "v_mov v{{[0-9]+}}, 0", "s_end"]
        ))
    );
}

#[test]
fn lines_below_a_loosened_check_are_still_regenerated() {
    let loosened = |last| {
        one_function(
            &checks("A", "f", &["v_a", "v_b", "v_c", last]).replace("A-NEXT:    v_b", "A: v_b"),
        )
    };
    assert_eq!(
        updated(
            &loosened("v_old"),
            &default(),
            &[assembly("f", &["v_a", "v_b", "v_c", "v_new"])]
        ),
        loosened("v_new")
    );
}

#[test]
fn a_hand_written_check_that_would_break_holds_back_only_its_function() {
    let f = define(
        "f",
        "; A-LABEL: f:\n; A:       ; %bb.0:\n; A-DAG: v_b\n; A-DAG: v_a\n; A-DAG: v_{{.}}\n; A-NOT: v_a\n",
    );
    let test = asm_test(&["A"], &(f.clone() + &define("g", "")));
    let printed = [assembly("f", &["v_a", "v_b", "v_c"]) + &assembly("g", &["v_g"])];
    let (new, left) = update(&test, &default(), &printed);
    assert_eq!(
        new,
        asm_test(&["A"], &(f + &define("g", &checks("A", "g", &["v_g"]))))
    );
    assert!(
        matches!(left.as_slice(), [Reason::HandWritten { .. }]),
        "{left:?}"
    );
}

#[test]
fn a_hand_written_check_that_already_failed_is_kept_and_named() {
    let with =
        |instruction| one_function(&(checks("A", "f", &[instruction]) + "; A: ScratchSize: 4\n"));
    let (new, left) = update(&with("v_old"), &default(), &[assembly("f", &["v_new"])]);
    assert_eq!(new, with("v_new"));
    assert!(
        matches!(left.as_slice(), [Reason::StillFails { .. }]),
        "{left:?}"
    );
}

#[test]
fn a_prefix_conflict_names_the_function_and_the_runs() {
    let f = define("f", &checks("A", "f", &["v_old"]));
    let test = asm_test(&["A", "B", "A"], &(f.clone() + &define("g", "")));
    let printed = ["v_1", "v_2", "v_3"].map(|own| assembly("f", &[own]) + &assembly("g", &["v_g"]));
    let generated = generate(&test, &default(), &printed);
    let [left] = generated.left.as_slice() else {
        panic!("{generated:?}")
    };
    assert_eq!(&test[left.range.clone()], "define void @f() {");
    assert_eq!(
        left.reason,
        Reason::PrefixConflict {
            runs: vec![RunIndex(0), RunIndex(2)]
        }
    );
    assert!(
        left.reason
            .to_string()
            .starts_with("RUN lines 1 and 3 share a prefix")
    );
    let (new, _) = update(&test, &default(), &printed);
    assert!(new.contains(&f) && new.contains("; B-LABEL: g:"), "{new}");
    assert!(!updated(&test, &forced(), &printed).contains("A-LABEL: f:"));
}

#[test]
fn no_run_is_left_checking_nothing() {
    for prefixes in [&["A", "A"][..], &["A", "A", "B"]] {
        let test = asm_test(prefixes, &define("f", ""));
        let printed: Vec<String> = (0..prefixes.len())
            .map(|run| assembly("f", &[&format!("v_{run}")]))
            .collect();
        assert_eq!(
            update(&test, &default(), &printed),
            (
                test,
                vec![Reason::PrefixConflict {
                    runs: vec![RunIndex(0), RunIndex(1)]
                }]
            )
        );
    }
    let test = one_function("");
    assert_eq!(
        update(&test, &default(), &["no assembly\n"]),
        (test, vec![Reason::NothingChecked])
    );
}

#[test]
fn a_function_missing_from_the_output_keeps_its_checks() {
    let test = one_function(&checks("A", "f", &["v_f"]));
    assert_eq!(
        update(&test, &default(), &["\t.text\n"]),
        (
            test,
            vec![Reason::NotInOutput {
                runs: vec![RunIndex(0)]
            }]
        )
    );
}

#[test]
fn checks_that_would_fail_are_not_written() {
    let test = asm_test(
        &["A"],
        &(define("caller", &checks("A", "caller", &["v_a"])) + &define("callee", "")),
    );
    let (new, left) = update(
        &test,
        &default(),
        &[assembly("callee", &["v_b"]) + &assembly("caller", &["v_a"])],
    );
    assert_eq!(new, test);
    assert!(
        matches!(left.as_slice(), [Reason::WouldFail { message, .. }] if message.contains("callees")),
        "{left:?}"
    );
}

#[test]
fn a_run_that_only_reads_the_checks_must_pass_too() {
    let test = one_function("; A-LABEL: f:\n").replace(
        "define",
        "; RUN: not llc -mtriple=amdgcn < %s 2>&1 | FileCheck --check-prefix=A %s\ndefine",
    );
    let (new, left) = update(
        &test,
        &default(),
        &[assembly("f", &["v_f"]), "f: error\n".into()],
    );
    assert_eq!(new, test);
    assert!(
        matches!(
            left.as_slice(),
            [Reason::WouldFail {
                run: RunIndex(1),
                ..
            }]
        ),
        "{left:?}"
    );
}

#[test]
fn a_prefix_that_ends_like_a_suffix_is_not_duplicated() {
    let test = asm_test(&["S-DAG"], &define("f", &checks("S-DAG", "f", &["v_f"])));
    assert_eq!(updated(&test, &default(), &[assembly("f", &["v_f"])]), test);
    assert_eq!(
        updated(&test, &forced(), &[assembly("f", &["v_f"])])
            .matches("%bb.0")
            .count(),
        2
    );
}

#[test]
fn a_function_below_the_unused_prefixes_survives() {
    let printed = [assembly("f", &["v_f"]) + &assembly("g", &["v_g"])];
    let test =
        updated(&asm_test(&["A,B"], &define("f", "")), &default(), &printed) + &define("g", "");
    assert_eq!(
        updated(&test, &default(), &printed),
        updated(
            &asm_test(&["A,B"], &(define("f", "") + &define("g", ""))),
            &default(),
            &printed
        )
    );
    assert!(!updated(&test, &forced(), &printed).contains("@g"));
}

#[test]
fn overlapping_prefixes_give_no_run_two_sets_of_checks() {
    let prefixes = ["SAFE,SI", "SAFE,VI", "FAST,VI,OWN", "FAST,SI,LAST"];
    let instructions = ["v_a", "v_a", "v_a", "v_b"];
    let asm = (
        asm_test(&prefixes, &define("f", "")),
        instructions.map(|own| assembly("f", &[own])),
    );
    let body = |own| document("f", &format!("  bb.0:\n    {own}\n"));
    let mir = (mir_test(&prefixes, &body("S_NOP")), instructions.map(body));
    for (test, printed) in [asm, mir] {
        let new = updated(&test, &default(), &printed);
        assert!(
            new.contains("OWN-LABEL") && !new.contains("VI-LABEL"),
            "{new}"
        );
        assert!(updated(&test, &forced(), &printed).contains("VI-LABEL"));
    }
}

#[test]
fn a_failed_command_changes_nothing() {
    let plan = Plan::new(&parse(asm_test(&["A", "B"], &define("f", ""))), &forced()).unwrap();
    let generated = plan.generate(
        &[
            Ok(assembly("f", &["v_f"]).into()),
            Err("unknown flag".into()),
        ],
        &Memo::default(),
    );
    assert_eq!(generated.changes, []);
    assert_eq!(
        generated.left[0].reason.to_string(),
        "RUN line 2 failed: unknown flag"
    );
}

#[test]
fn converting_removes_the_checks_that_are_replaced() {
    let runs = asm_test(&["A", "ERR"], "").replace(ASM_NOTE, "");
    let test = format!(
        "{runs}\n; ERR: warning\n\n; A-LABEL: {{{{^}}}}f:\n; A-COUNT-2: v_f\n\ndefine void @f() {{\n  ret void ; A: x\n}}\n"
    );
    let new = updated(
        &test,
        &Options {
            convert: true,
            ..default()
        },
        &[assembly("f", &["v_f"]), "warning\n".into()],
    );
    let expected = format!(
        "{runs}\n; ERR: warning\n\n{}",
        define("f", &checks("A", "f", &["v_f"]))
    );
    assert!(new.contains(&expected), "{new}");
}

#[test]
fn a_conversion_that_would_leave_a_function_unchecked_is_not_made() {
    let test = asm_test(
        &["A", "A"],
        &format!("{}; A: v_\n{}", define("f", ""), define("g", "")),
    )
    .replace(ASM_NOTE, "");
    let printed = ["v_1", "v_2"].map(|own| assembly("f", &["s_nop"]) + &assembly("g", &[own]));
    let generated = generate(
        &test,
        &Options {
            convert: true,
            ..default()
        },
        &printed,
    );
    assert_eq!(generated.changes, []);
    assert_eq!(&test[generated.left[0].range.clone()], "define void @g() {");
}

#[test]
fn no_check_is_written_that_lit_would_read_as_its_own() {
    let names = ["DRY_RUN", "f"];
    let test = asm_test(&["A"], &names.map(|name| define(name, "")).concat());
    let printed = [names.map(|name| assembly(name, &["; END.x"])).concat()];
    let (new, left) = update(&test, &default(), &printed);
    let functions = define("DRY_RUN", "") + &define("f", &checks("A", "f", &["; END.x"]));
    assert_eq!(new, asm_test(&["A"], &functions));
    assert_eq!(
        left,
        [Reason::Misread {
            word: "RUN:".into()
        }]
    );
    assert!(updated(&test, &forced(), &printed).contains("; A-LABEL: DRY_RUN:"));
}

#[test]
fn no_check_is_written_that_another_run_would_read_as_its_own() {
    let other = "; RUN: opt -S < %s | FileCheck --check-prefix=IR %s\n; IR: define\n";
    let test = asm_test(
        &["A"],
        &format!("{other}{}{}", define("IR", ""), define("MIR", "")),
    );
    let printed = [assembly("IR", &["v_a"]) + &assembly("MIR", &["v_a"])];
    let (new, left) = update(&test, &default(), &printed);
    assert!(
        new.contains("A-LABEL: MIR:") && !new.contains("A-LABEL: IR:"),
        "{new}"
    );
    assert_eq!(left, [Reason::Misread { word: "IR:".into() }]);
}

#[test]
fn no_check_is_written_that_the_next_update_would_obey() {
    let heading = "NOTE: These prefixes are unused and the list is autogenerated. Do not add tests below this line:";
    for word in [
        "UTC_ARGS:",
        "NOTE: Assertions have been autogenerated by",
        heading,
    ] {
        let test = one_function(&checks("A", "f", &["v_old"]));
        let printed = [assembly("f", &[&format!("; {word} --disable")])];
        let misread = Reason::Misread { word: word.into() };
        assert_eq!(
            update(&test, &default(), &printed),
            (test.clone(), vec![misread])
        );
        assert!(updated(&test, &forced(), &printed).contains("--disable"));
    }
}

#[test]
fn a_hand_written_check_is_not_put_where_it_would_look_generated() {
    let body = "  bb.0:\n    S_NOP 0\n    S_ENDPGM 0\n";
    let by_hand = body.replace("    S_NOP", "    ; A: S_NOP\n    S_NOP");
    for (test, options, printed, line) in [
        (
            one_function("; A: ScratchSize: 8\n"),
            with_flags(default(), &["--filter", "v_"]),
            assembly("f", &["v_a", "s_end"]),
            "; A: ScratchSize: 8",
        ),
        (
            mir_test(&["A"], &document("f", &by_hand)),
            default(),
            document("f", body),
            "    ; A: S_NOP",
        ),
    ] {
        let printed = [printed];
        let (new, left) = update(&test, &options, &printed);
        assert!(new.contains(line) && !new.contains("LABEL"), "{new}");
        assert_eq!(left, [Reason::LooksGenerated]);
        let range = generate(&test, &options, &printed).left[0].range.clone();
        assert_eq!(&test[range], line);
        assert!(
            updated(
                &test,
                &Options {
                    force: true,
                    ..options
                },
                &printed
            )
            .contains("LABEL")
        );
    }
}

#[test]
fn a_loosened_check_stays_when_the_fixed_stack_is_printed() {
    let body = "  bb.0:\n    S_NOP 0\n    S_NOP 1\n    S_NOP 2\n    S_ENDPGM 0\n";
    let options = with_flags(default(), &["--print-fixed-stack"]);
    let printed =
        document("f", body).replace("body:", "fixedStack:\n  - { id: 0 }\nstack: []\nbody:");
    let test = mir_test(&["A"], &document("f", body));
    let loosened = updated(&test, &options, &[&printed]).replace("A-NEXT: S_NOP 2", "A: S_NOP 2");
    assert_eq!(
        updated(
            &loosened,
            &options,
            &[printed.replace("S_NOP 0", "S_NOP 7")]
        ),
        loosened.replace("A: S_NOP 0", "A: S_NOP 7")
    );
}

#[test]
fn a_line_that_quotes_the_note_survives() {
    let note = "NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py";
    let comment = format!("; Keep the line {note} on top.\n");
    let test = asm_test(&["A"], &(comment.clone() + &define("f", "")));
    let new = updated(&test, &default(), &[assembly("f", &["v_f"])]);
    assert!(new.contains(&comment) && new.contains("v_f"), "{new}");

    let run = "RUN: llc -mtriple=amdgcn < %s | FileCheck %s";
    let test = format!("; {note} {run}\n; {run}\n{}", define("f", ""));
    let file = wavecheck_testfile::TestFile::parse(test.into(), wavecheck_testfile::Language::Ir);
    let refusal = wavecheck_generate::Plan::new(&file, &default())
        .err()
        .unwrap();
    assert!(
        refusal.to_string().contains("lit reads the note"),
        "{refusal}"
    );
}
