//! Whatever state a test and its output are in, a default update keeps the code and then rests.

use wavecheck_generate::{Memo, Options, Plan, resolve_conflicts};

use crate::fixture::*;

#[rustfmt::skip]
const STRAY_LINES: &[&str] = &[
    "", ";", ";.", "}", "...", "---", "--- |", "name: g", "body: |", "  bb.1:", "; é", "define void @g() {",
    "; A-NOT: z", "; A: v_", "; A-NEXT: {{.*}}", "; B-LABEL: f:", "; A: [[", "; A-SAME: x", "; A-COUNT-2: v_",
    "; UTC_ARGS: --disable", "; UTC_ARGS: --enable", "<<<<<<<", "=======", ">>>>>>>",
    "\t.type\tf,@function", "f:", ".Lfunc_end1:", "\t.section", "    %1 =", "    %7:_( = nsw COPY %",
];

fn damaged(text: &str, spared: usize, random: &mut fastrand::Rng) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    for _ in 0..random.usize(0..4) {
        let at = random.usize(spared..lines.len());
        match random.u8(0..4) {
            0 => drop(lines.remove(at)),
            1 => lines.insert(at, lines[random.usize(spared..lines.len())]),
            _ => lines.insert(at, random.choice(STRAY_LINES).unwrap()),
        }
    }
    lines.join("\n") + random.choice(["", "\n"]).unwrap()
}

fn code(text: &str) -> Vec<&str> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.trim_start().starts_with([';', '#']))
        .collect()
}

#[test]
fn code_survives_and_a_second_update_changes_nothing() {
    let body = |value| format!("  bb.0:\n    %0:vgpr_32 = V_MOV {value}\n    S_END %0\n");
    let assemblies =
        ["v_1", "v_2"].map(|own| assembly("f", &[own, "s_end"]) + &assembly("g", &["v_g"]));
    let documents = [1, 2].map(|own| document("f", &body(own)) + &document("g", &body(0)));
    let cases = [
        (
            asm_test(&["A,B", "A,C"], &(define("f", "") + &define("g", ""))),
            assemblies,
        ),
        (mir_test(&["A,B", "A,C"], &documents[0]), documents),
    ];
    let mut random = fastrand::Rng::with_seed(11);
    for (test, printed) in cases {
        let intact = updated(&test, &default(), &printed);
        for _ in 0..3000 {
            let test = damaged(&intact, 3, &mut random);
            let printed = printed.each_ref().map(|output| {
                if random.bool() {
                    damaged(output, 0, &mut random)
                } else {
                    output.clone()
                }
            });
            let (new, _) = update(&test, &default(), &printed);
            assert_eq!(code(&new), code(&test));
            let by_hand = |text: &str| text.lines().filter(|line| *line == "; A-NOT: z").count();
            assert_eq!(by_hand(&new), by_hand(&test), "{test}");

            let file = parse(&test);
            assert!(resolve_conflicts(&file).is_ok() || test.contains("<<<<<<<"));
            let plan = Plan::new(
                &file,
                &Options {
                    llvm_major: None,
                    ..forced()
                },
            )
            .unwrap();
            assert!(
                plan.generate(&outputs(&printed), &Memo::default())
                    .apply(test.as_bytes())
                    .ends_with(b"\n")
            );
        }
    }
}
