//! Seeded generators of check files and inputs, over alphabets small enough that much matches.

use fastrand::Rng;

pub struct Case {
    pub flags: Vec<&'static str>,
    pub checks: String,
    pub input: String,
}

/// `WAVECHECK_TEST_SCALE` multiplies the number of cases.
pub fn seeds(count: u64) -> impl Iterator<Item = Rng> {
    let scale = std::env::var("WAVECHECK_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..count * scale).map(Rng::with_seed)
}

pub fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

pub fn soup(rng: &mut Rng, most: usize, tokens: &[&'static str]) -> String {
    (0..rng.usize(1..=most))
        .map(|_| pick(rng, tokens))
        .collect()
}

/// A valid regex.
pub fn regex(rng: &mut Rng, depth: usize) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..=2) {
        if rng.usize(..12) == 0 {
            text += pick(rng, &["^", "$"]);
        }
        text += &match rng.usize(..4) {
            0 if depth > 0 => format!("({})", without_anchors(&regex(rng, depth - 1))),
            _ => pick(
                rng,
                &["a", "a", "b", "c", ".", "[ab]", "[^a]", "[[:space:]]", "B"],
            )
            .into(),
        };
        text += pick(
            rng,
            &["", "", "", "*", "*", "+", "?", "{1,2}", "{0,2}", "{2,}"],
        );
    }
    if depth > 0 && rng.usize(..4) == 0 {
        // Without the parentheses, LLVM can miss the leftmost match of a choice that may be empty.
        format!("{text}|({})", regex(rng, depth - 1))
    } else {
        text
    }
}

/// LLVM can miss a match in which a repeated anchor holds twice in one place.
pub fn without_anchors(regex: &str) -> String {
    regex.replace(['^', '$'], "").replace("[a]", "[^a]")
}

/// An input, and checks of every kind that follow it loosely.
pub fn directives(rng: &mut Rng) -> Case {
    const FLAGS: [&str; 11] = [
        "--strict-whitespace",
        "--match-full-lines",
        "--ignore-case",
        "--enable-var-scope",
        "--enable-var-scope",
        "--allow-deprecated-dag-overlap",
        "--implicit-check-not=mul",
        "--implicit-check-not={{7$}}",
        "-DR=v1",
        "-D#N=1",
        "--allow-empty",
    ];
    let mut flags = vec!["--check-prefixes=A,A-B", "--allow-unused-prefixes"];
    flags.extend(FLAGS.iter().filter(|_| rng.usize(..7) == 0));
    let numeric = rng.usize(..3) == 0;
    let (mut checks, mut input) = (String::new(), String::new());
    let (mut after_match, mut defined) = (false, false);
    for line in 0..rng.usize(1..16) {
        let prefix = pick(rng, &["A", "A", "A-B"]);
        let (suffix, pattern, text) = match rng.usize(..12) {
            0 | 1 => {
                let pattern = pick(rng, &["fN:", "{{^}}fN:", "fN:{{$}}", "fN:{{[[:space:]]?}}"]);
                (
                    "-LABEL",
                    pattern.replace('N', &line.to_string()),
                    format!("f{line}:"),
                )
            }
            2 if after_match => ("-EMPTY", String::new(), String::new()),
            _ => {
                let (opcode, digit) = (
                    pick(rng, &["add", "sub", "mov", "mov", "mul"]),
                    pick(rng, &["1", "1", "1", "7"]),
                );
                let operand = match (rng.usize(..7), numeric) {
                    (0, _) => "{{v[0-9]}}",
                    (1 | 2, false) => pick(rng, &["[[R:v.]] [[$G:]]", "[[R:v[0-9]+]] [[$G:.*]]"]),
                    (3, false) if defined => pick(rng, &["[[R]]", "[[R]] [[$G]]"]),
                    (1 | 2, true) => "v[[#N:]]",
                    (3, true) if defined => pick(rng, &["v[[#N]]", "v[[#N+6]]", "v[[#N:N]]"]),
                    _ => &format!("v{digit} x"),
                };
                defined |= operand.contains(':');
                let suffixes = [
                    "",
                    "",
                    "-DAG",
                    "-DAG",
                    "-NOT",
                    "-COUNT-2",
                    "{LITERAL}",
                    "-SAME",
                    "-NEXT",
                    "-NEXT",
                    "-NEXT",
                ];
                let suffix = pick(
                    rng,
                    &suffixes[..if after_match { suffixes.len() } else { 7 }],
                );
                let blank = pick(rng, &[" ", " ", " ", " ", " ", "\t", "  "]);
                (
                    suffix,
                    format!("{opcode} {operand}"),
                    format!("{opcode}{blank}v{digit} x"),
                )
            }
        };
        after_match |= !matches!(suffix, "-DAG" | "-NOT");
        checks += &format!(
            "; {prefix}{suffix}:{}{pattern}\n",
            pick(rng, &["", "", "", " ", "\t "])
        );
        if suffix == "-SAME" {
            input.pop();
        }
        let copies = match suffix {
            _ if rng.usize(..14) == 0 => rng.usize(..3),
            "-NOT" => 0,
            "-COUNT-2" => 2,
            _ => 1,
        };
        let lines = format!("{text}\n").repeat(copies);
        let swapped = suffix == "-DAG" && rng.bool();
        let last_line = input.trim_end().rfind('\n').map_or(0, |at| at + 1);
        input.insert_str(if swapped { last_line } else { input.len() }, &lines);
    }
    for text in [&mut checks, &mut input] {
        match rng.usize(..16) {
            0 | 1 => *text = text.replace('\n', "\r\n"),
            2 => *text = text.replacen('\n', pick(rng, &["\r", "\n\r", "\r\r\n"]), 2),
            3 | 4 => _ = text.pop(),
            _ => {}
        }
    }
    Case {
        flags,
        checks,
        input,
    }
}

/// Directives and patterns that are as often malformed as not.
pub fn syntax(rng: &mut Rng) -> Case {
    const HEAD: &[&str] = &[
        "CHECK",
        "CHECK",
        "CHECK",
        "CHECK-",
        "-",
        "_",
        ":",
        ":",
        ": a",
        "NOT",
        "-NOT",
        "-DAG",
        "-NEXT",
        "-LABEL",
        "-EMPTY",
        "-COUNT-",
        "2",
        "0",
        "{LITERAL}",
        "{",
        "LITERAL",
        ",",
        "}",
        " ",
        "\n",
        "COM",
        "RUN:",
        "x",
    ];
    const REGEX: &[&str] = &[
        "a",
        "a",
        "b",
        "1",
        "(",
        ")",
        "(a)",
        "|",
        "*",
        "+",
        "?",
        "{",
        "{1",
        "{0",
        "{256",
        ",",
        "}",
        "[",
        "[",
        "]",
        "]",
        "^",
        "$",
        "-",
        "\\",
        "\\1",
        ".",
        "[:alpha:]",
        "[:no:]",
        "[.a.]",
        "[.hyphen.]",
        "[=a=]",
        "[:<:]",
    ];
    const PATTERN: &[&str] = &[
        "[[", "[[", "]]", "]]", "{{", "}}", "[", "]", "{", "X", "X:", "$", "@", "@LINE", "+1", " ",
        "a", "1", "#", "\\", ".", "[[X:a]]", "[[X]]", "[[#X:]]", "[[E]]", "{{{}}", "|",
    ];
    const NUMERIC: &[&str] = &[
        "N", "N", "H", "M:", "N:", "1", "1", "2", "0x", "0", "9", "a", "+", "-", " ", "(", ")",
        ",", "==", "%x,", "%d,", "%#.2X,", "%.2,", "%", "@LINE", "div(", "max(N,", "mul(2,N)",
        "+1", "-N",
    ];
    let checks = match rng.usize(..4) {
        0 => format!(
            "CHECK: z\nCHECK{}",
            soup(rng, 4, HEAD) + pick(rng, &["", ": a\n"])
        ),
        1 => format!("CHECK: {{{{{} }}}}\n", soup(rng, 5, REGEX)),
        2 => format!("CHECK: {}\n", soup(rng, 5, PATTERN)),
        _ => format!("CHECK: <[[#{}]]>\n", soup(rng, 4, NUMERIC)),
    };
    let input = "z\na b aa ab 1 - { a{1 {1 [ ] <0> <1> <2> <-1> <a> <0x0A> <01> <4> \n".into();
    Case {
        flags: vec!["-D#N=2", "-D#%x,H=10", "-DE="],
        checks,
        input,
    }
}
