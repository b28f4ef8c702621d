//! Reads what a failing LLVM tool printed: what went wrong, and any clue to where.

use crate::message::{between, function_in};
use crate::{Message, Position, Severity};

const LONGEST_MESSAGE: usize = 600;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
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
    Crash,
    #[default]
    Other,
}

impl Failure {
    /// Reads what a tool `printed` before it ended with `ending`, such as `exit code 1`. `None` if it gave no cause.
    pub fn read(printed: &str, ending: &str, has_crashed: bool) -> Option<Failure> {
        let lines: Vec<&str> = printed.lines().collect();
        let mut failure = bad_machine_code(&lines)
            .or_else(|| fatal_error(&lines, ending, has_crashed))
            .or_else(|| bad_flag(&lines))
            .or_else(|| bad_ir(&lines))
            .or_else(|| error_line(&lines))?;
        if failure.message.len() > LONGEST_MESSAGE {
            failure
                .message
                .truncate(failure.message.floor_char_boundary(LONGEST_MESSAGE));
            failure.message.push('…');
        }
        Some(failure)
    }
}

fn bad_machine_code(lines: &[&str]) -> Option<Failure> {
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
    Some(Failure {
        kind: FailureKind::Verifier,
        message: format!(
            "bad machine code: {what}{}",
            instruction
                .as_ref()
                .map_or(String::new(), |code| format!(", in `{code}`"))
        ),
        function: detail("- function:"),
        quoted: instruction.into_iter().collect(),
        ..Failure::default()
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
        argument: between(&cause, "\"", "\" pass is not registered")
            .or_else(|| cause.strip_prefix("unknown subarch "))
            .map(str::to_owned),
        message: pass.map_or_else(
            || cause.clone(),
            |pass| format!("{cause} (in the pass '{pass}')"),
        ),
        ..Failure::default()
    })
}

fn bad_flag(lines: &[&str]) -> Option<Failure> {
    let flag = |argument: &str, message: String| {
        let name = argument
            .trim_start_matches('-')
            .split('=')
            .next()
            .unwrap_or_default();
        Failure {
            kind: FailureKind::Flag,
            message,
            argument: Some(name.to_owned()),
            ..Failure::default()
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
    if what.contains("does not dominate") {
        quoted.reverse();
    }
    Some(Failure {
        kind: FailureKind::Verifier,
        message: format!("invalid IR: {what}"),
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
        argument: between(error.text, "unable to get target for '", "'")
            .or_else(|| between(error.text, "pass name '", "'"))
            .map(str::to_owned),
        message: error.text.to_owned(),
        position: error.position,
        ..Failure::default()
    })
}
