//! A warm memo gives what a cold one gives.

use wavecheck_filecheck::{MatchMemo, check, matches};

use crate::{
    bytes,
    cases::{self, seeds},
    options,
};

#[test]
fn results_after_edits_equal_cold_results() {
    for mut rng in seeds(150) {
        let case = cases::directives(&mut rng);
        let options = options(&case.flags);
        let lines = |text: &str| {
            text.split_inclusive('\n')
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let mut texts = [lines(&case.checks), lines(&case.input)];
        let memo = MatchMemo::default();
        for _ in 0..30 {
            let (checks, input) = (bytes(&texts[0].concat()), bytes(&texts[1].concat()));
            let cold = MatchMemo::default;
            assert_eq!(
                check(&options, &checks, &input, &memo),
                check(&options, &checks, &input, &cold()),
                "{checks:?}\n{input:?}"
            );
            let at = rng.usize(..=checks.len());
            assert_eq!(
                matches(&options, &checks, &input, at..at, &memo),
                matches(&options, &checks, &input, at..at, &cold())
            );

            let (side, donor) = (rng.usize(..2), cases::directives(&mut rng));
            let (text, donor) = (
                &mut texts[side],
                lines(if side == 0 {
                    &donor.checks
                } else {
                    &donor.input
                }),
            );
            let at = rng.usize(..=text.len());
            match rng.usize(..3) {
                0 if at < text.len() => _ = text.remove(at),
                1 if at < text.len() => text[at] = text[at].replace('1', "7"),
                _ => text.insert(at, rng.choice(donor).unwrap_or_default()),
            }
        }
    }
}

#[test]
fn an_unchanged_block_sees_a_changed_variable() {
    let checks = bytes("CHECK-LABEL: f:\nCHECK: [[R:v.]]\nCHECK-LABEL: g:\nCHECK: use [[R]]\n");
    let memo = MatchMemo::default();
    let passes = |input| check(&options(&[]), &checks, &bytes(input), &memo).passed();
    assert!(passes("f:\nv1\ng:\nuse v1\n"));
    assert!(!passes("f:\nv2\ng:\nuse v1\n"));
    assert!(passes("f:\nv1\ng:\nuse v1\n"));
}

#[test]
fn a_deleted_string_variable_no_longer_collides() {
    let numeric = "CHECK-LABEL: f:\nCHECK: [[#N:]]\n";
    let memo = MatchMemo::default();
    let code =
        |checks: &str| check(&options(&[]), &bytes(checks), &bytes("f: 1"), &memo).exit_code();
    assert_eq!(code(&format!("CHECK: [[N:.]]\n{numeric}")), 2);
    assert_eq!(code(numeric), 0);
}
