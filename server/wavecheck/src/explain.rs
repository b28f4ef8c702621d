//! `wavecheck explain`: which pass makes a function differ between two builds.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anstyle::Style;
use anyhow::Result;
use clap::Args;
use serde_json::json;
use wavecheck_engine::{Engine, Explanation, Question, RunIndex, Suite, count, find_tests};

use crate::Status;
use crate::arguments::{Common, Format};
use crate::progress::Progress;
use crate::terminal::{self, BAD, DOUBTFUL};

const BOLD: Style = Style::new().bold();
/// Unless one function is asked for: the lines of a diff, the tests of a pass, and the functions of such a test.
const MOST_LINES: usize = 24;
const MOST_TESTS: usize = 6;
const MOST_FUNCTIONS: usize = 3;

#[derive(Args)]
pub struct Explain {
    /// Tests, and directories whose failing tests are explained
    #[arg(required = true, value_name = "TEST")]
    paths: Vec<PathBuf>,
    /// Explain only this function, and show all of its diff
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Explain only this RUN line, from 1
    #[arg(long, value_name = "N")]
    run: Option<NonZeroUsize>,
    /// The directory that holds the earlier llc, or `embedded` [default: the copy from `wavecheck baseline save`]
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    common: Common,
}

/// An explanation without the two dumps, which in a suite would fill the memory.
struct Row {
    test: PathBuf,
    subject: String,
    pass: Option<String>,
    /// Its heading and the start of its diff, ready for the terminal.
    text: String,
    lines: usize,
}

pub fn run(arguments: &Explain) -> Result<Status> {
    let start = Instant::now();
    let tests = find_tests(&arguments.paths)?;
    let engine = Engine::for_command(arguments.common.settings());
    let progress = Progress::new(&tests)?;
    let suite = Suite::new(&engine, &tests, &progress)?;
    let question = Question {
        function: arguments.function.clone(),
        run: arguments.run.map(|run| RunIndex(run.get() - 1)),
        ..Question::default()
    };
    let baseline = arguments.baseline.as_deref();
    let results = suite.explain(baseline, &question, |test, explanations| {
        if arguments.format == Format::Json {
            let objects = explanations.iter().map(|it| to_json(test.path(), it));
            progress.print_bytes(objects.collect::<String>().as_bytes());
            return Vec::new();
        }
        let is_whole = arguments.function.is_some();
        let rows = explanations.iter().map(|it| row(test.path(), it, is_whole));
        rows.collect()
    })?;

    let troubled = results.iter().filter(|result| result.is_err()).count();
    if arguments.format == Format::Text && troubled < tests.len() {
        let rows: Vec<&Row> = results.iter().flatten().flatten().collect();
        let passes = by_pass(&rows);
        match &tests[..] {
            [only] if only.is_named => {
                terminal::print(&rows.iter().map(|it| &*it.text).collect::<String>())
            }
            _ => passes.iter().for_each(|rows| print_group(rows)),
        }
        if passes.len() > 1 {
            print_table(&passes);
        }
        let differing = match (functions(&rows), tests.iter().all(|test| test.is_named)) {
            (0, true) => "no function differs from the baseline".into(),
            (0, false) => "no failing function differs from the baseline".into(),
            (1, _) => format!("{DOUBTFUL}1 function differs{DOUBTFUL:#}"),
            (many, _) => format!("{DOUBTFUL}{many} functions differ{DOUBTFUL:#}"),
        };
        let errors = terminal::tally([(troubled, "with errors", BAD)]);
        let tally = [differing, errors].join(", ");
        progress.print_closing_line(&suite, tally.trim_end_matches(", "), start.elapsed());
    }
    Ok(match troubled {
        0 => Status::AllIsWell,
        _ => Status::Trouble,
    })
}

fn to_json(test: &Path, explanation: &Explanation) -> String {
    let object = json!({
        "path": test.to_string_lossy(),
        "function": explanation.function,
        "run": explanation.run.0 + 1,
        "pass": explanation.pass,
        "instance": explanation.instance,
        "remarks": explanation.remarks,
        "diff": explanation.diff(),
    });
    format!("{object}\n")
}

fn row(test: &Path, explanation: &Explanation, is_whole: bool) -> Row {
    let (subject, cause, diff) = (
        explanation.subject(),
        explanation.cause(),
        explanation.diff(),
    );
    let label = wavecheck_engine::printable(explanation.label.as_bytes());
    let (path, run) = (terminal::shown(test), explanation.run.0 + 1);
    let mut text = format!("{path}: {subject}, RUN line {run} ({label}): {BOLD}{cause}{BOLD:#}\n");
    text.extend(explanation.remarks.iter().map(|it| format!("note: {it}\n")));
    let lines = diff.lines().count();
    let most = if is_whole { lines } else { MOST_LINES };
    let shown: String = diff.split_inclusive('\n').take(most).collect();
    text += &terminal::coloured(shown.as_bytes());
    if lines > most {
        let advice = match &explanation.function {
            Some(function) => format!("--function {function} --run {run}"),
            None => "--format json".into(),
        };
        text += &format!(
            "… and {}, which `{advice}` shows\n",
            count(lines - most, "more line")
        );
    }
    Row {
        test: test.to_owned(),
        pass: explanation.pass.clone(),
        text: text + "\n",
        subject,
        lines,
    }
}

/// The pass with the most functions comes first.
fn by_pass<'a>(rows: &[&'a Row]) -> Vec<Vec<&'a Row>> {
    let mut passes: BTreeMap<_, Vec<&Row>> = BTreeMap::new();
    (rows.iter()).for_each(|row| passes.entry(&row.pass).or_default().push(row));
    let mut passes = Vec::from_iter(passes.into_values());
    passes.sort_by_cached_key(|rows| Reverse(functions(rows)));
    passes
}

/// Each test's functions, once each however many RUN lines they differ for.
fn by_test<'a>(rows: &[&'a Row]) -> BTreeMap<&'a Path, Vec<&'a str>> {
    let mut tests: BTreeMap<&Path, Vec<&str>> = BTreeMap::new();
    for row in rows {
        let subjects = tests.entry(&row.test).or_default();
        subjects.extend((!subjects.contains(&&*row.subject)).then_some(&*row.subject));
    }
    tests
}

fn functions(rows: &[&Row]) -> usize {
    by_test(rows).values().map(Vec::len).sum()
}

fn heading(rows: &[&Row], width: usize) -> String {
    let pass = rows[0].pass.as_deref().unwrap_or("no pass");
    let (functions, tests) = (count(functions(rows), "function"), by_test(rows).len());
    format!(
        "{BOLD}{pass:width$}{BOLD:#}  {functions} in {}\n",
        count(tests, "test")
    )
}

/// The tests of one pass, and its shortest diff as an example.
fn print_group(rows: &[&Row]) {
    let (mut text, tests) = (heading(rows, 0), by_test(rows));
    for (test, subjects) in tests.iter().take(MOST_TESTS) {
        let subjects = terminal::first_few(subjects, MOST_FUNCTIONS);
        text += &format!("  {}: {subjects}\n", terminal::shown(test));
    }
    if tests.len() > MOST_TESTS {
        let more = count(tests.len() - MOST_TESTS, "more test");
        text += &format!("  … and {more}, which `--format json` lists\n");
    }
    let example = rows.iter().min_by_key(|row| row.lines);
    terminal::print(&(text + example.map_or("", |row| &row.text)));
}

fn print_table(passes: &[Vec<&Row>]) {
    let names = passes.iter().filter_map(|rows| rows[0].pass.as_ref());
    let width = names.map(String::len).max().unwrap_or_default();
    (passes.iter()).for_each(|rows| terminal::print(&heading(rows, width)));
}
