//! Reads what a failing LLVM tool printed: what went wrong, and any clue to where.

use bstr::ByteSlice;

use crate::message::{between, function_in};
use crate::{Message, Position, Severity};

/// A compiler may print megabytes before it fails. What matters is near the end, or at the verifier's first report.
const MOST_READ: usize = 256 << 10;
const BAD_MACHINE_CODE: &str = "*** Bad machine code: ";
const MOST_DETAILS: usize = 12;
const LONGEST_MESSAGE: usize = 600;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// One line.
    pub message: String,
    /// What else a verifier said about the fault.
    pub details: Vec<String>,
    pub position: Option<Position>,
    pub function: Option<String>,
    /// Lines of code as LLVM prints them, the likeliest cause first.
    pub quoted: Vec<String>,
    /// The flag's name without dashes, or a value that a flag has.
    pub argument: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureKind {
    Syntax,
    Verifier,
    Flag,
    UnknownPass,
    UnknownTriple,
    Crash,
    #[default]
    Other,
}

impl Failure {
    /// Reads what a tool printed before it ended with `ending`, such as `exit code 1`.
    pub fn read(stdout: &[u8], stderr: &[u8], ending: &str, has_crashed: bool) -> Failure {
        // Under `2>&1` it is all in the standard output.
        let printed = if stderr.is_empty() { stdout } else { stderr };
        let tail = printed[printed.len().saturating_sub(MOST_READ)..].to_str_lossy();
        let is_warning =
            |line: &&str| Message::parse(line).is_some_and(|it| it.severity != Severity::Error);
        let lines: Vec<&str> = tail.lines().filter(|line| !is_warning(line)).collect();
        let mut failure = bad_machine_code(printed, &lines)
            .or_else(|| unknown_name(&lines))
            .or_else(|| fatal_error(&lines, ending, has_crashed))
            .or_else(|| bad_flag(&lines))
            .or_else(|| bad_ir(&lines))
            .or_else(|| error_line(&lines))
            .unwrap_or_else(|| {
                let said = lines
                    .iter()
                    .find(|line| !line.trim().is_empty() && !stderr.is_empty());
                Failure {
                    message: said.map_or_else(
                        || format!("it ended with {ending}"),
                        |line| line.to_string(),
                    ),
                    ..Failure::default()
                }
            });
        failure.details.truncate(MOST_DETAILS);
        for line in failure.details.iter_mut().chain([&mut failure.message]) {
            if line.len() > LONGEST_MESSAGE {
                line.truncate(line.floor_char_boundary(LONGEST_MESSAGE));
                line.push('…');
            }
        }
        failure
    }
}

/// The verifier prints a banner, the whole function, and then a paragraph for each fault.
fn bad_machine_code(printed: &[u8], last_lines: &[&str]) -> Option<Failure> {
    let (above, report) = printed.split_once_str(BAD_MACHINE_CODE)?;
    let report = report[..report.len().min(MOST_READ)].to_str_lossy();
    let mut lines = report.lines();
    let what = lines.next()?.trim_end_matches(" ***");
    let paragraph = lines.take_while(|line| !line.is_empty() && !line.starts_with("LLVM ERROR"));
    let said: Vec<String> = paragraph
        .map(|line| {
            // A block comes with its address, which differs from run to run.
            let line = line
                .split_once(" (0x")
                .filter(|_| line.starts_with("- basic block"))
                .map_or(line, |it| it.0);
            Vec::from_iter(line.trim_start_matches("- ").split_whitespace()).join(" ")
        })
        .collect();
    let field = |name: &str| {
        said.iter()
            .find_map(|line| Some(line.strip_prefix(name)?.to_owned()))
    };
    let instruction = field("instruction: ");

    let banner = above
        .lines()
        .rev()
        .find(|line| line.starts_with(b"# After ") || line.starts_with(b"# Before "));
    let banner = banner.map(|line| {
        line[2..]
            .to_str_lossy()
            .replacen("After", "after", 1)
            .replacen("Before", "before", 1)
    });
    let count = last_lines
        .iter()
        .find_map(|line| between(line, "Found ", " machine code errors"));
    let others = said
        .iter()
        .filter(|line| !line.starts_with("function: ") && !line.starts_with("instruction: "));
    let place = instruction
        .as_ref()
        .map_or(String::new(), |code| format!(", in `{code}`"));
    Some(Failure {
        kind: FailureKind::Verifier,
        message: format!("bad machine code: {what}{place}"),
        details: (banner
            .map(|banner| format!("found {banner}"))
            .into_iter()
            .chain(others.cloned()))
        .chain(
            count
                .filter(|count| *count != "1")
                .map(|count| format!("this is the first of {count} errors")),
        )
        .collect(),
        function: field("function: "),
        quoted: instruction.into_iter().collect(),
        ..Failure::default()
    })
}

fn unknown_name(lines: &[&str]) -> Option<Failure> {
    lines.iter().find_map(|line| {
        let unknown = line.split_once(": unknown ").map_or("", |(_, rest)| rest);
        let pass = between(line, "\"", "\" pass is not registered")
            .or_else(|| between(line, "run-pass ", " is not registered"))
            .or_else(|| between(unknown, "pass name '", "'"))
            .or_else(|| between(unknown, " pass '", "'"));
        let triple = between(line, "unable to get target for '", "'")
            .or_else(|| between(line, "unrecognized architecture '", "'"))
            .or_else(|| unknown.strip_prefix("subarch "));
        let (kind, noun, name) = (pass.map(|name| (FailureKind::UnknownPass, "pass", name)))
            .or(triple.map(|name| (FailureKind::UnknownTriple, "triple", name)))?;
        Some(Failure {
            kind,
            message: format!("unknown {noun} `{name}`"),
            argument: Some(name.to_owned()),
            ..Failure::default()
        })
    })
}

fn fatal_error(lines: &[&str], ending: &str, has_crashed: bool) -> Option<Failure> {
    let reported = lines
        .iter()
        .find_map(|line| Some(line.split_once("LLVM ERROR: ")?.1));
    if reported.is_none() && !has_crashed {
        return None;
    }
    // `llvm_unreachable` prints its message on the line before.
    let unreachable = lines
        .windows(2)
        .find(|pair| pair[1].starts_with("UNREACHABLE executed"))
        .map(|pair| pair[0]);
    let assertion = lines
        .iter()
        .find_map(|line| Some(&line[line.find("Assertion `")?..]));
    let cause = reported
        .or(assertion)
        .or(unreachable)
        .map_or_else(|| format!("it ended with {ending}"), str::to_owned);
    let running = lines.iter().rfind(|line| line.contains("Running pass "));
    let pass = running.and_then(|line| {
        between(line, "Running pass '", "' on")
            .or_else(|| between(line, "Running pass \"", "\" on"))
    });
    let function = running.and_then(|line| {
        between(line, "on function '@", "'").or_else(|| between(line, "on function \"", "\""))
    });
    let function = function.or_else(|| function_in(&cause)).or_else(|| {
        lines
            .iter()
            .find_map(|line| line.strip_prefix("In function: "))
    });
    Some(Failure {
        kind: if has_crashed {
            FailureKind::Crash
        } else {
            FailureKind::Other
        },
        function: function.map(|name| name.trim_matches('"').to_owned()),
        message: pass.map_or_else(
            || cause.clone(),
            |pass| format!("{cause} (in the pass '{pass}')"),
        ),
        ..Failure::default()
    })
}

fn bad_flag(lines: &[&str]) -> Option<Failure> {
    let bare_name = |flag: &str| {
        flag.trim_start_matches('-')
            .split('=')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let flag = |argument: &str, message: String| Failure {
        kind: FailureKind::Flag,
        message,
        argument: Some(bare_name(argument)),
        ..Failure::default()
    };
    lines.iter().find_map(|line| {
        if let Some(unknown) = between(line, "Unknown command line argument '", "'.") {
            return Some(flag(unknown, format!("unknown flag `{unknown}`")));
        }
        // LLVM 24 has a second wording, for the options that a library declares in a table.
        if let Some(given) = between(line, ": invalid value '", "' in '-") {
            let option = line.rsplit_once("' in '")?.1.split(['=', '\'']).next()?;
            return Some(flag(option, format!("{option}: invalid value '{given}'")));
        }
        let (option, fault) = line.split_once(": for the ")?.1.split_once(" option: ")?;
        Some(flag(option, format!("{option}: {fault}")))
    })
}

/// The verifier prints a sentence and the code that it is about, for each fault, and then the tool gives up.
fn bad_ir(lines: &[&str]) -> Option<Failure> {
    let end = lines.iter().position(|line| {
        line.ends_with("input module cannot be verified")
            || line.ends_with("input module is broken!")
    })?;
    let (what, code) = lines[..end].split_first()?;
    let is_code = |line: &&&str| {
        line.starts_with([' ', '!']) || line.starts_with("ptr ") || line.starts_with("label ")
    };
    let mut quoted: Vec<String> = code
        .iter()
        .take_while(is_code)
        .map(|line| line.trim().to_owned())
        .collect();
    let details = quoted.clone();
    if what.contains("does not dominate") {
        quoted.reverse();
    }
    Some(Failure {
        kind: FailureKind::Verifier,
        message: format!("invalid IR: {what}"),
        details,
        quoted,
        ..Failure::default()
    })
}

fn error_line(lines: &[&str]) -> Option<Failure> {
    let mut messages = lines.iter().filter_map(|line| Message::parse(line));
    let error = messages.find(|message| message.severity == Severity::Error)?;
    Some(Failure {
        kind: match error.position {
            Some(_) => FailureKind::Syntax,
            None => FailureKind::Other,
        },
        function: error.function.map(str::to_owned),
        message: error.text.to_owned(),
        position: error.position,
        ..Failure::default()
    })
}
