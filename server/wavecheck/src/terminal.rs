//! Writes to the terminal: in colour where that is wanted, and with a test's text kept as text.

use std::io::{self, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use bstr::ByteSlice;
use wavecheck_engine::{Diagnostic, Severity, Test, line_at, printable};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn print(text: &str) {
    written(anstream::stdout().lock().write_all(text.as_bytes()));
}

/// For output that a program will read, such as a patch.
pub fn print_bytes(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    written(stdout.write_all(bytes).and_then(|()| stdout.flush()));
}

/// A closed pipe is no error: the reader has seen enough, and the work goes on.
fn written(result: io::Result<()>) {
    if let Err(cause) = result
        && cause.kind() != io::ErrorKind::BrokenPipe
    {
        error(&format!("cannot write to the standard output: {cause}"));
        std::process::exit(crate::Status::Trouble as i32);
    }
}

pub fn error(message: &str) {
    complain(BAD, "error", message);
}

pub fn warning(message: &str) {
    complain(DOUBTFUL, "warning", message);
}

pub fn log(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn complain(style: Style, kind: &str, message: &str) {
    let message = printable(message.as_bytes());
    let _ = writeln!(anstream::stderr(), "{style}{kind}{style:#}: {message}");
}

pub fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes()).replace('\n', "\u{fffd}")
}

/// The number, from 1, of the line that holds `offset`.
pub fn line_number(test: &Test, offset: usize) -> usize {
    test.text()[..offset].find_iter("\n").count() + 1
}

/// A diagnostic with its line of the test.
pub fn render(test: &Test, diagnostic: &Diagnostic) -> String {
    let text = test.text();
    let line = line_at(text, diagnostic.range.start);
    let offset =
        |offset: usize| printable(&text[line.start..offset.clamp(line.start, line.end)]).len();
    let source = printable(&text[line.clone()]);
    let span = source.floor_char_boundary(offset(diagnostic.range.start))
        ..source.floor_char_boundary(offset(diagnostic.range.end));

    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Information => Level::NOTE,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let snippet = Snippet::source(&source)
        .path(shown(test.path()))
        .line_start(line_number(test, line.start))
        .annotation(AnnotationKind::Primary.span(span));
    let message = printable(diagnostic.full_message().as_bytes());
    let mut lines = message.lines();
    let group = level
        .primary_title(lines.next().unwrap_or_default())
        .id(diagnostic.code)
        .element(snippet);
    let group = group.elements(lines.map(|line| Level::NOTE.no_name().message(line)));
    Renderer::styled().render(&[group]) + "\n\n"
}

/// A diagnostic as JSON.
pub fn to_json(test: &Test, diagnostic: &Diagnostic) -> serde_json::Value {
    serde_json::json!({
        "line": line_number(test, diagnostic.range.start),
        "code": diagnostic.code,
        "message": diagnostic.full_message(),
    })
}

/// Such as `a, b and 7 more`.
pub fn first_few(names: &[impl AsRef<str>], most: usize) -> String {
    let first: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// The paths as a shell needs them.
pub fn shell_words(paths: &[impl AsRef<Path>]) -> String {
    let words: Vec<String> = paths.iter().map(|path| shown(path.as_ref())).collect();
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// Such as `3 passed, 1 failed`, without the counts that are zero.
pub fn tally(counts: impl IntoIterator<Item = (usize, &'static str, Style)>) -> String {
    let parts = counts
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, what, style)| format!("{style}{count} {what}{style:#}"));
    parts.collect::<Vec<_>>().join(", ")
}

/// The lines of a patch, with those added and removed in colour.
pub fn coloured(patch: &[u8]) -> String {
    let line = |line: &[u8]| {
        let style = match line.first() {
            Some(b'+') => GOOD.effects(anstyle::Effects::new()),
            Some(b'-') => BAD.effects(anstyle::Effects::new()),
            _ => Default::default(),
        };
        format!("{style}{}{style:#}\n", printable(line))
    };
    bstr::ByteSlice::lines(patch).map(line).collect()
}
