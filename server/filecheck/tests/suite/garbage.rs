//! Damaged texts cause no panic, and every range in a report lies inside its text.

use std::path::Path;

use bytes::Bytes;
use fastrand::Rng;
use wavecheck_filecheck::{MatchMemo, command_line};

use crate::cases::{self, seeds};

fn damaged(text: String, rng: &mut Rng) -> Bytes {
    const AWKWARD: &[u8] = b"\0\r\r\n\n\t  \xe9\xff[]{}()\\|*^$:#@-,";
    let mut text = text.into_bytes();
    for _ in 0..rng.usize(..4) {
        let start = rng.usize(..=text.len());
        let end = rng.usize(start..=text.len().min(start + 12));
        match rng.usize(..3) {
            0 => _ = text.drain(start..end),
            1 => text.insert(start, AWKWARD[rng.usize(..AWKWARD.len())]),
            _ => {
                let (copy, at) = (text[start..end].to_vec(), rng.usize(..=text.len()));
                text.splice(at..at, copy);
            }
        }
    }
    text.into()
}

#[test]
fn damaged_texts_give_sound_reports() {
    for mut rng in seeds(5_000) {
        let case = if rng.bool() {
            cases::directives(&mut rng)
        } else {
            cases::syntax(&mut rng)
        };
        let (checks, input) = (
            damaged(case.checks, &mut rng),
            damaged(case.input, &mut rng),
        );
        let dump = cases::pick(
            &mut rng,
            &[
                "--dump-input=never",
                "--dump-input=always",
                "--dump-input-filter=annotation-full",
            ],
        );
        let args = [&case.flags[..], &["checks", "-vv", dump]].concat();
        let read = |path: &Path| {
            Ok(if path == "-" {
                input.clone()
            } else {
                checks.clone()
            })
        };
        let outcome = command_line(&args, None, None, &read, &MatchMemo::default());
        assert!(outcome.exit_code == 0 || !outcome.stderr.is_empty());

        let report = outcome.report.unwrap();
        let errors = report.errors.iter().filter_map(|error| error.range.clone());
        let directives = report.failures.iter().flat_map(|failure| {
            [
                failure.directive.range.clone(),
                failure.directive.pattern.clone(),
            ]
        });
        assert!(
            errors
                .chain(directives)
                .all(|range| checks.get(range).is_some()),
            "{checks:?}"
        );
        let places = report
            .failures
            .into_iter()
            .flat_map(|failure| [Some(failure.searched), failure.found, failure.actual]);
        assert!(
            places.flatten().all(|range| input.get(range).is_some()),
            "{checks:?}\n{input:?}"
        );
    }
}

#[test]
fn options_that_ask_for_help_still_give_a_sound_report() {
    for help in ["-h", "--version", "--dump-input=help"] {
        for flag in ["--implicit-check-not=bad", "--check-prefix=", "-DX"] {
            assert!(crate::options(&[help, flag]).help);
            for checks in ["", "CHECK: good\n"] {
                assert_eq!(
                    crate::check(&[help, flag], checks, "bad\n"),
                    crate::check(&[], checks, "bad\n"),
                    "{help} {flag}"
                );
            }
        }
    }
}
