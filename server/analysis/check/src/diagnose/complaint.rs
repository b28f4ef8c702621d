//! Reads what a failing LLVM tool printed: what went wrong, and any clue to where.

use bstr::ByteSlice;
use wavecheck_runner::{Output, Status};

use crate::printable;

/// A compiler may print megabytes before it fails. What matters is near the end.
const MOST_READ: usize = 256 << 10;
const LONGEST_MESSAGE: usize = 600;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Complaint {
    pub kind: Kind,
    pub message: String,
    /// A file's name, and a line and column in it, from 1.
    pub position: Option<(String, usize, usize)>,
    pub function: Option<String>,
    /// Lines of code as LLVM prints them, the likeliest cause first.
    pub quoted: Vec<String>,
    /// The flag's name without dashes, or a value that a flag has.
    pub argument: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Syntax,
    Verifier,
    Flag,
    Crash,
    #[default]
    Other,
}

impl Complaint {
    pub fn read(output: &Output) -> Complaint {
        // Under `2>&1` it is all in the standard output.
        let printed = if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        };
        let printed =
            printable(&printed[printed.len().saturating_sub(MOST_READ)..].replace("\r", ""));
        let lines: Vec<&str> = printed.lines().collect();
        let mut complaint = bad_machine_code(&lines)
            .or_else(|| fatal_error(&lines, output.status))
            .or_else(|| bad_flag(&lines))
            .or_else(|| bad_ir(&lines))
            .or_else(|| error_line(&lines))
            .unwrap_or_else(|| {
                let said = lines
                    .iter()
                    .find(|line| !line.trim().is_empty())
                    .filter(|_| !output.stderr.is_empty());
                Complaint {
                    message: said.map_or_else(
                        || format!("it ended with {}", output.status),
                        |line| line.to_string(),
                    ),
                    ..Complaint::default()
                }
            });
        if complaint.message.len() > LONGEST_MESSAGE {
            complaint
                .message
                .truncate(complaint.message.floor_char_boundary(LONGEST_MESSAGE));
            complaint.message.push('…');
        }
        complaint
    }
}

fn between<'a>(line: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(line.split_once(before)?.1.split_once(after)?.0)
}

fn bad_machine_code(lines: &[&str]) -> Option<Complaint> {
    let (index, what) = lines.iter().enumerate().find_map(|(index, line)| {
        Some((index, between(line, "*** Bad machine code: ", " ***")?))
    })?;
    let details = lines[index + 1..]
        .iter()
        .take_while(|line| line.starts_with("- "));
    let detail = |name: &str| {
        details
            .clone()
            .find_map(|line| line.strip_prefix(name))
            .map(|value| value.trim().to_owned())
    };
    let instruction = detail("- instruction:");
    Some(Complaint {
        kind: Kind::Verifier,
        message: format!(
            "bad machine code: {what}{}",
            instruction
                .as_ref()
                .map_or(String::new(), |code| format!(", in `{code}`"))
        ),
        function: detail("- function:"),
        quoted: instruction.into_iter().collect(),
        ..Complaint::default()
    })
}

fn fatal_error(lines: &[&str], status: Status) -> Option<Complaint> {
    let reported = lines
        .iter()
        .find_map(|line| Some(line.split_once("LLVM ERROR: ")?.1));
    if reported.is_none() && !matches!(status, Status::Crashed(_)) {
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
        .map_or_else(|| format!("it ended with {status}"), str::to_owned);
    let running = lines.iter().rfind(|line| line.contains("Running pass "));
    let pass = running.and_then(|line| {
        between(line, "Running pass '", "' on")
            .or_else(|| between(line, "Running pass \"", "\" on"))
    });
    let function = running.and_then(|line| {
        between(line, "on function '@", "'").or_else(|| between(line, "on function \"", "\""))
    });
    let function = function
        .or_else(|| between(&cause, "(in function: ", ")"))
        .or_else(|| {
            lines
                .iter()
                .find_map(|line| line.strip_prefix("In function: "))
        });
    Some(Complaint {
        kind: if matches!(status, Status::Crashed(_)) {
            Kind::Crash
        } else {
            Kind::Other
        },
        function: function.map(|name| name.trim_matches('"').to_owned()),
        argument: between(&cause, "\"", "\" pass is not registered").map(str::to_owned),
        message: pass.map_or_else(
            || cause.clone(),
            |pass| format!("{cause} (in the pass '{pass}')"),
        ),
        ..Complaint::default()
    })
}

fn bad_flag(lines: &[&str]) -> Option<Complaint> {
    let flag = |argument: &str, message: String| {
        let name = argument
            .trim_start_matches('-')
            .split('=')
            .next()
            .unwrap_or_default();
        Complaint {
            kind: Kind::Flag,
            message,
            argument: Some(name.to_owned()),
            ..Complaint::default()
        }
    };
    lines.iter().find_map(|line| {
        if let Some(unknown) = between(line, "Unknown command line argument '", "'.") {
            let guess = lines
                .iter()
                .find_map(|line| between(line, "Did you mean '", "'?"));
            return Some(flag(
                unknown,
                format!(
                    "unknown flag `{unknown}`{}",
                    guess.map_or(String::new(), |guess| format!("; did you mean `{guess}`?"))
                ),
            ));
        }
        let (option, fault) = line.split_once(": for the ")?.1.split_once(" option: ")?;
        Some(flag(option, format!("{option}: {fault}")))
    })
}

/// The verifier prints a sentence and the code that it is about, for each fault, and then the tool gives up.
fn bad_ir(lines: &[&str]) -> Option<Complaint> {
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
    if what.contains("does not dominate") {
        quoted.reverse();
    }
    Some(Complaint {
        kind: Kind::Verifier,
        message: format!("invalid IR: {what}"),
        quoted,
        ..Complaint::default()
    })
}

/// The first line like `llc: error: llc: FILE:LINE:COLUMN: error: MESSAGE`, any part of which may be absent.
fn error_line(lines: &[&str]) -> Option<Complaint> {
    let line = lines.iter().find(|line| line.contains("error: "))?;
    let (position, message) = match split_position(line) {
        Some((position, message)) => (Some(position), message),
        None => (None, line.split_once("error: ")?.1),
    };
    let message = message.trim_start_matches("error: ");
    // The backend's own errors have no line, and name the function with its type.
    if let Some((function, rest)) = message
        .strip_prefix("in function ")
        .and_then(|rest| rest.split_once(' '))
    {
        let message = rest
            .split_once("): ")
            .map_or(rest, |(_, message)| message)
            .to_owned();
        return Some(Complaint {
            message,
            function: Some(function.to_owned()),
            ..Complaint::default()
        });
    }
    let position = position.filter(|&(_, line, _)| line > 0);
    Some(Complaint {
        kind: if position.is_some() {
            Kind::Syntax
        } else {
            Kind::Other
        },
        function: between(message, "in function '", "'")
            .or_else(|| between(message, "function '", "'"))
            .map(str::to_owned),
        argument: between(message, "unable to get target for '", "'")
            .or_else(|| between(message, "pass name '", "'"))
            .map(str::to_owned),
        message: message.to_owned(),
        position,
        ..Complaint::default()
    })
}

fn split_position(line: &str) -> Option<((String, usize, usize), &str)> {
    line.match_indices(": ").find_map(|(end, _)| {
        let mut parts = line[..end].rsplitn(3, ':');
        let (column, number) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let file = parts.next()?.rsplit(": ").next()?;
        Some(((file.to_owned(), number, column), &line[end + 2..]))
    })
}
