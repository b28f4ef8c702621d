//! Seeded comparisons with LLVM's FileCheck.

use wavecheck_filecheck::{CheckFailureKind, MatchMemo, Options, Report};

use crate::{
    bytes,
    cases::{self, Case, pick, seeds, soup},
    line_of,
    oracle::{CRASHED, Oracle, blamed_line},
};

fn report(
    oracle: &Oracle,
    Case {
        flags,
        checks,
        input,
    }: &Case,
) -> Report {
    let options =
        Options::parse(&[flags, &["-"][..]].concat(), None, Some(oracle.llvm_major)).unwrap();
    wavecheck_filecheck::check(
        &options,
        &bytes(checks),
        &bytes(input),
        &MatchMemo::default(),
    )
}

/// Asserts the same exit code and the same line blamed first. Gives the exit code.
fn agree(oracle: &Oracle, case: &Case) -> usize {
    let Case {
        flags,
        checks,
        input,
    } = case;
    let (code, messages) = oracle.run(flags, checks, input);
    let report = report(oracle, case);
    let explicit = report
        .failures
        .first()
        .filter(|first| !matches!(first.kind, CheckFailureKind::ImplicitlyExcluded(_)));
    let blamed = report.errors.first().map_or(
        explicit.map(|first| first.directive.range.clone()),
        |error| error.range.clone(),
    );
    assert_eq!(
        (
            report.exit_code(),
            blamed.map(|range| line_of(checks, range.end))
        ),
        (code, blamed_line(&messages)),
        "{flags:?}\n{checks:?}\n{input:?}\n{messages}\n{:?} {:?}",
        report.errors.first(),
        report.failures.first(),
    );
    code as usize
}

fn agree_on_many(count: u64, generate: fn(&mut fastrand::Rng) -> Case) -> [usize; 3] {
    let oracle = Oracle::new();
    let mut by_code = [0; 3];
    seeds(count).for_each(|mut rng| by_code[agree(&oracle, &generate(&mut rng))] += 1);
    by_code
}

#[test]
fn directives_and_flags() {
    let [passes, failures, _] = agree_on_many(400, cases::directives);
    assert!(
        passes > 40 && failures > 40,
        "{passes} passes, {failures} failures"
    );
}

#[test]
fn malformed_syntax() {
    let by_code = agree_on_many(400, cases::syntax);
    assert!(by_code.iter().all(|&count| count > 40), "{by_code:?}");
}

#[test]
fn quirks() {
    let reusing = |group: usize| format!("CHECK: {}[[X:a]][[X]]\n", "{{(a)}}".repeat(group - 1));
    let (groups, many) = ([9, 10, 20, 21].map(reusing), "a".repeat(30));
    let quirks: &[(&[&str], &str, &str)] = &[
        (
            &["--enable-var-scope"],
            "CHECK-LABEL: f\nCHECK: [[#N:]]\nCHECK-LABEL: g\nCHECK: [[#N]]\n",
            "f\n1\ng\n1\n",
        ),
        (
            &["--enable-var-scope", "-D#N=1"],
            "CHECK-LABEL: f\nCHECK: [[#N]]\n",
            "f\n1\n",
        ),
        (&["-DX=a", "-DX=b"], "CHECK: [[X]]\n", "a\n"),
        (&["-DX="], "CHECK: [[X]]\n", "a\n"),
        (&["--ignore-case"], "CHECK: [[X:a]] [[X]]\n", "a A\n"),
        (&["--match-full-lines"], "CHECK{LITERAL}: a\n", "bab\n"),
        (&[], "CHECK: a\nCHECK-EMPTY:", "a\n\n"),
        (&[], "CHECK: a{{{}}1\n", "a{1\n"),
        (&[], "CHECK: [[X:^a]] [[X]]\n", "a a\n"),
        (&[], "CHECK: a{{[[:>:]].*$}}\n", "a\n"),
        (
            &[],
            "CHECK: {{^[[:<:]]}}a{{[[:>:]]}}\nCHECK-SAME: !\n",
            "ab\na !\n",
        ),
        (&[], "CHECK: {{[[:<:]]}}a\n", "_a ba\n"),
        (&[], "CHECK: [[X:a]b]]\n", "a\n"),
        (&[], "CHECK: a\nCHECK{\nLITERAL}: [[f-LABEL\n", "a\n"),
        (
            &[],
            "CHECK: [[#mul(18446744073709551615, 16)]]\n",
            "295147905179352825840\n",
        ),
        (&[], "CHECK-COUNT-1000: {{a*}}\n", "b\n"),
        (&[], &groups[0], &many),
        (&[], &groups[1], &many),
        (&[], &groups[2], &many),
        (&[], &groups[3], &many),
        (&[], r"CHECK: {{(a)\g{1}b}}", "aab\n"),
        (&[], r"CHECK: {{(a)\g{2}b}}", "aab\n"),
        (&[], r"CHECK: {{(a)\g{}b}}", "aab\n"),
        (&[], r"CHECK: {{\g}}", "g\n"),
        (&[], "CHECK:", ":\n"),
        (&[], "CHECK: a\nCHECK-NOT:", "a\n"),
    ];
    for oracle in Oracle::of_each_release() {
        for &(flags, checks, input) in quirks {
            let (flags, checks, input) = (flags.to_vec(), checks.into(), input.into());
            agree(
                &oracle,
                &Case {
                    flags,
                    checks,
                    input,
                },
            );
        }
    }
}

#[test]
fn a_label_defines_its_numbers_before_the_block_above_it_is_matched() {
    let oracle = Oracle::new();
    let mut by_code = [0; 3];
    for flags in [vec![], vec!["--enable-var-scope"]] {
        for name in ["N", "$N"] {
            for (user, value) in (0..4).flat_map(|user| (0..4).map(move |value| (user, value))) {
                let (mut checks, mut input) = (String::new(), String::new());
                for block in 0..4 {
                    if block > 0 {
                        checks += &format!("CHECK-LABEL: f[[#{name}:]]\n");
                        input += &format!("f{block}\n");
                    }
                    if block == user {
                        checks += &format!("CHECK: x[[#{name}]]\n");
                        input += &format!("x{value}\n");
                    }
                }
                let flags = flags.clone();
                by_code[agree(
                    &oracle,
                    &Case {
                        flags,
                        checks,
                        input,
                    },
                )] += 1;
            }
        }
    }
    assert!(by_code[0] > 10 && by_code[1] > 10, "{by_code:?}");
}

/// Each block has one pattern, then a directive that fails and so prints what was captured.
#[test]
fn regex_matches_and_captures() {
    let oracle = Oracle::new();
    let mut matched = 0;
    for mut rng in seeds(30) {
        let rng = &mut rng;
        let flags = if rng.usize(..4) == 0 {
            vec!["--ignore-case"]
        } else {
            vec![]
        };
        let (mut checks, mut input) = (String::new(), String::new());
        for block in 0..100 {
            let depth = rng.usize(..2);
            let [first, second, third] = [depth, 1, 0].map(|depth| cases::regex(rng, depth));
            let (glue, reuse) = (
                pick(rng, &["", "", "a", "b"]),
                pick(rng, &["", "", "", "[[X]]"]),
            );
            let first = if reuse.is_empty() {
                first
            } else {
                cases::without_anchors(&first)
            };
            checks += &format!(
                "CHECK-LABEL: #{block}#\nCHECK: [[X:{first}]]{glue}[[Y:{second}]]{reuse}[[Z:{third}]]\nCHECK: ![[X]][[Y]][[Z]]\n"
            );
            input += &format!(
                "#{block}#{}",
                soup(rng, 24, &["a", "a", "a", "b", "b", "c", " ", "\n", "B"])
            );
        }
        let (code, messages) = oracle.run(&flags, &checks, &input);
        // A few regexes with back-references overflow LLVM's stack.
        if code == CRASHED {
            continue;
        }
        let mut expected: Vec<(usize, Vec<String>)> = Vec::new();
        for message in messages.lines() {
            if let Some(line) = blamed_line(message) {
                expected.push((line, Vec::new()));
            } else if let Some((_, value)) = message.split_once("\" equal to ") {
                expected
                    .last_mut()
                    .unwrap()
                    .1
                    .push(value.trim_end_matches(" (escaped value)").into());
            }
        }
        let case = Case {
            flags,
            checks,
            input,
        };
        let mut failures = report(&oracle, &case).failures;
        failures.dedup_by_key(|failure| failure.label.clone());
        assert_eq!(failures.len(), expected.len());
        for (failure, expected) in failures.iter().zip(expected) {
            let line = line_of(&case.checks, failure.directive.range.start);
            let values: Vec<String> = failure
                .values
                .iter()
                .map(|value| format!("{:?}", value.text))
                .collect();
            matched += usize::from(!values.is_empty());
            let (pattern, text) = (
                case.checks.lines().nth((line - 1) / 3 * 3 + 1),
                case.input.split('#').nth((line - 1) / 3 * 2 + 2),
            );
            assert_eq!(
                (line, values),
                expected,
                "{:?} {pattern:?} in {text:?}",
                case.flags
            );
        }
    }
    assert!(matched > 500, "only {matched} patterns matched");
}
