//! Merge conflicts.

use wavecheck_generate::resolve_conflicts;
use wavecheck_script::apply;

use crate::fixture::*;

fn conflict(ours: &str, theirs: &str) -> String {
    format!("<<<<<<< HEAD\n{ours}||||||| base\n  anything\n=======\n{theirs}>>>>>>> main\n")
}

fn in_function(lines: &str) -> String {
    asm_test(&["A"], &define("f", &(checks("A", "f", &[]) + lines)))
}

#[test]
fn a_conflict_in_generated_checks_takes_our_side() {
    let test = in_function(
        &(conflict("; A-NEXT: v_a\n", "; A-NEXT: v_b\n;\n") + &conflict("", "; A-NEXT: v_c\n")),
    );
    let edits = resolve_conflicts(&parse(&test)).unwrap();
    assert_eq!(
        apply(test.as_bytes(), &edits),
        in_function("; A-NEXT: v_a\n").as_bytes()
    );
    assert_eq!(resolve_conflicts(&parse(in_function(""))), Ok(Vec::new()));
}

#[test]
fn any_other_conflict_is_reported() {
    let moot = conflict("; A-NEXT: v_a\n", "; A-NEXT: v_b\n");
    for theirs in [
        "  %x = add i32 0, 0\n",
        "; A-NOT: v_a\n",
        "; A-NEXT: v_{{.}}\n",
        "; B-NEXT: v_b\n",
        "; a comment\n",
        "; RUN: true\n",
    ] {
        let real = conflict("; A-NEXT: v_a\n", theirs);
        let test = in_function(&(moot.clone() + &real));
        let ranges = resolve_conflicts(&parse(&test)).unwrap_err();
        assert_eq!(
            ranges
                .iter()
                .map(|range| &test[range.clone()])
                .collect::<Vec<_>>(),
            [real]
        );
    }
    assert!(
        resolve_conflicts(&parse(in_function(&moot).replace(ASM_NOTE, ""))).is_err(),
        "hand-written"
    );
    assert!(
        resolve_conflicts(&parse(in_function("<<<<<<< HEAD\n; A-NEXT: v_a\n"))).is_err(),
        "unclosed"
    );
}
