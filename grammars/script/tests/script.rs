//! What a test's text says to lit, and where it says it.

use wavecheck_script::{
    Connector, Edit, ErrorKind, Expectation, Features, Paths, RedirectKind, Release, Script, Text,
    apply, limits, parse_shell,
};

fn features(names: &[&str]) -> Features {
    names.iter().map(|name| name.to_string()).collect()
}

fn expand_at(test: &str, source: &str) -> Vec<Text> {
    let script = Script::parse(test.as_bytes());
    assert_eq!(script.errors(), []);
    let paths = Paths {
        configured: &[],
        release: &|| Release::of(Some(21)),
        source,
        temporary: "/out",
        resolve: &|path| format!("/real{path}"),
    };
    let expand = |run: &wavecheck_script::Run| {
        script
            .expand(&run.text, run.range.start, &features(&["asserts"]), &paths)
            .unwrap()
    };
    script.runs().iter().map(expand).collect()
}

fn expand(test: &str) -> Vec<String> {
    expand_at(test, "/src/a.ll")
        .iter()
        .map(Text::to_string)
        .collect()
}

fn words(line: &str) -> Vec<String> {
    let list = parse_shell(&Text::written(line, 0)).unwrap();
    list.commands()
        .flat_map(|command| &command.words)
        .map(|word| word.as_str().to_owned())
        .collect()
}

/// The first error, and the text that it points at.
fn error(test: &str) -> (ErrorKind, &str) {
    let script = Script::parse(test.as_bytes());
    let error = script.errors().first().expect("an error");
    (error.kind.clone(), &test[error.range.clone()])
}

#[test]
fn joins_continuations_whatever_the_line_ending() {
    for newline in ["\n", "\r\n"] {
        let test = [
            "; RUN: llc -O\\ ",
            "text",
            "; RUN:0 \\",
            "; RUN:   < %s",
            "; RUN: true",
        ]
        .join(newline);
        assert_eq!(expand(&test), ["llc -O0    < /src/a.ll", "true"]);
        let script = Script::parse(test.as_bytes());
        let lines: Vec<&str> = script.runs()[0]
            .lines
            .iter()
            .map(|line| &test[line.clone()])
            .collect();
        assert_eq!(lines, ["RUN: llc -O\\", "RUN:0 \\", "RUN:   < %s"]);
        assert_eq!(script.runs()[1].line, 5);
    }
}

#[test]
fn takes_the_first_keyword_of_a_line_wherever_it_stands() {
    assert_eq!(
        expand("; NORUN: a XFAIL: *\n; END. not yet\n; RUN: b\n; END.\n; RUN: c\n"),
        ["a XFAIL: *", "b"]
    );
}

#[test]
fn substitutes_paths_lines_and_percents() {
    assert_eq!(
        expand(
            "\nRUN: %s %S %p %t %T %/s %:t %{s:real} %{s:basename} %basename_t x=%s.o\nRUN: %%s %%%s %(line) %(line+2) %(line - 1) %shlibext %q"
        ),
        [
            "/src/a.ll /src /src /out/a.ll.tmp /out /src/a.ll out/a.ll.tmp /real/src/a.ll a.ll a.ll x=/src/a.ll.o",
            "%s %/src/a.ll 3 5 2 .so %q"
        ]
    );
    assert_eq!(
        *expand_at("RUN: %{/S:regex_replacement}", "/a@b&c/t.ll")[0],
        *r"/a\@b\&c"
    );
}

#[test]
fn a_path_is_never_shell_syntax() {
    let path = "/my tests/é; 'rm' *|%t\\/a.ll";
    let list = parse_shell(&expand_at("RUN: llc %s \"%s\" '%s'", path)[0]).unwrap();
    let command = list.commands().next().unwrap();
    assert_eq!(
        command
            .args()
            .iter()
            .map(|word| (word.as_str(), word.is_glob))
            .collect::<Vec<_>>(),
        [(path, false); 3]
    );
}

#[test]
fn a_definition_may_use_only_earlier_ones() {
    let test = "DEFINE: %{cpu} = gfx900\nDEFINE: %{run} = llc -mcpu=%{cpu} \\\nDEFINE:   %s %{late} 100%%s\nDEFINE: %{late} = x\n\
        RUN: %{run}\nREDEFINE: %{cpu} = gfx1100\nRUN: %{run} %{late}";
    assert_eq!(
        expand(test),
        [
            "llc -mcpu=gfx900 /src/a.ll %{late} 100%s",
            "llc -mcpu=gfx1100 /src/a.ll %{late} 100%s x"
        ]
    );
}

#[test]
fn chooses_conditional_branches() {
    let test = "RUN: a%if asserts %{b%if !asserts %{c%} %else %{d%}%} %else %{e%} f %iffy\nRUN: %if debug %{ x %}";
    assert_eq!(expand(test), ["abd f %iffy", ""]);
}

#[test]
fn evaluates_conditions_in_lits_order() {
    let decide = |lines: &str| {
        let script = Script::parse(format!("RUN: true\n{lines}").as_bytes());
        match script
            .expectation(&features(&["asserts", "target=x86_64-linux"]))
            .unwrap()
        {
            Expectation::Pass => "pass".to_owned(),
            Expectation::Fail(condition) => format!("xfail {}", condition.text()),
            Expectation::Requires(condition) => format!("needs {}", condition.text()),
            Expectation::Unsupported(condition) => format!("not on {}", condition.text()),
        }
    };
    assert_eq!(decide("REQUIRES: asserts, true, a && b || !c"), "pass");
    assert_eq!(decide("REQUIRES: asserts, debug\nXFAIL: *"), "needs debug");
    assert_eq!(
        decide("REQUIRES: !(asserts || \\\nREQUIRES: debug)"),
        "needs !(asserts || debug)"
    );
    assert_eq!(
        decide("UNSUPPORTED: a, target={{x86.*}}-linux"),
        "not on target={{x86.*}}-linux"
    );
    assert_eq!(decide("XFAIL: target={{x86}}"), "pass");
    assert_eq!(decide("XFAIL: *"), "xfail *");
    assert_eq!(decide("REQUIRES: debug\nRUN: a |"), "needs debug");
}

#[test]
fn splits_words_as_lit_does() {
    assert_eq!(
        words(r#"a 'b c'd "e\"\\\f" g\ h '' \i $x #y"#),
        ["a", "b cd", r#"e"\\f"#, "g h", "", r"\i", "$x", "#y"]
    );
    let list = parse_shell(&Text::written("a<i 2>&1|b x2>o&&c 1>p||d &>q;e 2>>r", 0)).unwrap();
    let connectors: Vec<Connector> = list
        .pipelines
        .iter()
        .map(|pipeline| pipeline.connector)
        .collect();
    assert_eq!(
        connectors,
        [
            Connector::Always,
            Connector::And,
            Connector::Or,
            Connector::Always
        ]
    );
    let kinds: Vec<RedirectKind> = list
        .commands()
        .flat_map(|command| &command.redirects)
        .map(|redirect| redirect.kind.clone())
        .collect();
    use RedirectKind::*;
    assert_eq!(
        kinds,
        [
            Stdin,
            StderrToStdout,
            Stdout { append: false },
            Unsupported("1>".into()),
            Both,
            Stderr { append: true }
        ]
    );
}

#[test]
fn locates_flags_and_prefixes() {
    let test = "; DEFINE: %{p} = THIRD\n; RUN: env A=b not --crash llc -run-pass foo --mcpu='gfx900' %s | \\\n\
        ; RUN: FileCheck -check-prefix ONE --check-prefixes=TWO,%{p} %s\n\
        ; RUN: FileCheck %s %if asserts %{ -check-prefix=A %} %else %{ %}";
    let script = Script::parse(test.as_bytes());
    let llc = script.runs()[0].command("llc").unwrap();
    assert!(llc.is_negated());
    let flags: Vec<_> = llc
        .flags()
        .map(|flag| (flag.name, &test[flag.range], &test[flag.value_range]))
        .collect();
    assert_eq!(
        flags,
        [
            ("run-pass", "-run-pass foo", "foo"),
            ("mcpu", "--mcpu='gfx900'", "gfx900")
        ]
    );
    let prefixes = script.runs().iter().flat_map(|run| &run.prefixes);
    let prefixes: Vec<_> = prefixes
        .map(|prefix| (prefix.name.as_str(), &test[prefix.range.clone()]))
        .collect();
    assert_eq!(
        prefixes,
        [
            ("ONE", "ONE"),
            ("TWO", "TWO"),
            ("THIRD", "THIRD"),
            ("A", "A"),
            ("CHECK", "FileCheck")
        ]
    );
}

#[test]
fn errors_point_at_their_cause() {
    assert_eq!(error("define void @f()"), (ErrorKind::NoRunLine, ""));
    assert_eq!(
        error("; RUN: a \\\n; CHECK: b"),
        (ErrorKind::Unterminated("RUN:"), "RUN: a \\")
    );
    assert_eq!(
        error("RUN: a\nXFAIL: b \\"),
        (ErrorKind::Unterminated("XFAIL:"), "XFAIL: b \\")
    );
    assert_eq!(
        error("RUN: a 'b c"),
        (ErrorKind::UnclosedQuote('\''), "'b c")
    );
    assert_eq!(
        error("RUN: a &&"),
        (ErrorKind::MissingCommand("after `&&`".into()), "&&")
    );
    assert_eq!(
        error("RUN: a > | b"),
        (ErrorKind::MissingRedirectTarget(">".into()), ">")
    );
    assert_eq!(
        error("RUN: %if a %{ b"),
        (ErrorKind::BadConditional { missing: "%}" }, "%if")
    );
    assert_eq!(
        error("DEFINE: %a = b\nRUN: c"),
        (ErrorKind::BadName("%a".into()), "%a")
    );
    assert_eq!(
        error("REDEFINE: %{a} = b\nRUN: c"),
        (ErrorKind::NotDefined("%{a}".into()), "%{a}")
    );
    assert_eq!(
        error("DEFINE: %{pathsep} = b\nRUN: c"),
        (ErrorKind::AlreadyDefined("%{pathsep}".into()), "%{pathsep}")
    );
    assert_eq!(error("RUN: a\nREQUIRES: b c").1, "c");
    assert_eq!(error("RUN: a\nREQUIRES: *").1, "*");
    assert_eq!(
        error("RUN: a\nALLOW_RETRIES: 1\nALLOW_RETRIES: 2").1,
        "ALLOW_RETRIES: 2"
    );
    assert_eq!(Script::parse(b"; caf\xe9\n; RUN: a").errors(), []);
    assert_eq!(Script::parse(b"; RUN: caf\xe9").errors()[0].range, 10..11);
}

#[test]
fn refuses_what_is_over_a_limit() {
    let doubling: String = (1..40)
        .map(|n| format!("DEFINE: %{{d{n}}} = %{{d{0}}}%{{d{0}}}\n", n - 1))
        .collect();
    for test in [
        "RUN: true\n".repeat(limits::RUNS + 1),
        "RUN: a \\\n".repeat(limits::KEYWORD_LINES + 1),
        format!("RUN: {}", "a".repeat(limits::COMMAND_BYTES + 1)),
        format!("RUN: {}", "%if a %{".repeat(1_000)),
        format!("RUN: a\nREQUIRES: {}", "(".repeat(100_000)),
        format!("RUN: a\n{}", "XFAIL: {{a}}\n".repeat(limits::PATTERNS + 1)),
        format!("DEFINE: %{{d0}} = x\n{doubling}RUN: %{{d39}}"),
    ] {
        assert!(
            matches!(error(&test).0, ErrorKind::Limit { .. }),
            "{test:.40}"
        );
    }
}

#[test]
fn random_scripts_parse_with_ranges_inside_the_text_and_survive_only_harmless_edits() {
    let pieces = [
        "\nRUN: ",
        "\nRUN: ",
        "\nDEFINE: %{a} =",
        "\nREDEFINE: %{a}=",
        "\nXFAIL:",
        "END.",
        "RU",
        "N:",
        "\n",
        "\r",
        " ",
        " ",
        "\\",
        "%",
        "%s",
        "%{a}",
        "%if a ",
        "%else",
        "%{",
        "%}",
        "%(line+1)",
        "'",
        "\"",
        "|",
        "&",
        ">",
        "<",
        "2",
        "é",
        "\u{a0}",
        "{{",
        "}}",
        ",",
        "*",
        "(",
        "not",
        "env",
        "FileCheck -check-prefixes=",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = |most: usize| -> String {
        (0..random.usize(..most))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect()
    };
    for round in 0..20_000 {
        let test = text(24);
        let script = Script::parse(test.as_bytes());
        let words = script
            .runs()
            .iter()
            .flat_map(|run| run.commands())
            .flat_map(|command| &command.words);
        for range in words
            .map(|word| &word.range)
            .chain(script.errors().iter().map(|error| &error.range))
        {
            assert!(test.as_bytes().get(range.clone()).is_some(), "{test:?}");
        }
        let (at, inserted) = (round % (test.len() + 1), text(3));
        let edited = apply(
            test.as_bytes(),
            &[Edit::replace(
                at..test.len().min(at + round % 3),
                inserted.as_str(),
            )],
        );
        if script.is_unaffected_by(&edited, at..at + inserted.len()) {
            assert_eq!(Script::parse(&edited).lines(), script.lines(), "{test:?}");
        }
    }
}

#[test]
fn applies_edits_in_any_order() {
    let edits = [
        Edit::delete(4..5),
        Edit::insert(1, "x"),
        Edit::replace(1..3, "-"),
        Edit::insert(1, "y"),
    ];
    assert_eq!(apply(b"abcde", &edits), b"axy-d");
}

#[test]
fn readfile_is_refused_rather_than_passed_on_as_text() {
    let test = "; RUN: FileCheck -DX=%{readfile:%t} %s\n";
    let script = Script::parse(test.as_bytes());
    let paths = Paths {
        configured: &[],
        release: &|| Release::of(Some(21)),
        source: "/a.ll",
        temporary: "/out",
        resolve: &str::to_owned,
    };
    let error = script
        .expand(&script.runs()[0].text, 0, &features(&[]), &paths)
        .unwrap_err();
    assert_eq!(
        (error.kind, &test[error.range]),
        (ErrorKind::ReadFile, "%{readfile:")
    );
    assert_eq!(expand("; RUN: echo %%{readfile:x}"), ["echo %{readfile:x}"]);
}
