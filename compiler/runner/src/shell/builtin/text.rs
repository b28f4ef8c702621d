//! `cat`, `count`, `echo` and `tee`.

use super::{Call, Failure, failed, printed};
use crate::Output;
use crate::shell::join;

pub(super) fn cat(call: &mut Call) -> Result<Output, Failure> {
    let operands = call.options("")?.1;
    if operands.is_empty() {
        return printed(call.job.stdin.bytes().clone());
    }
    let mut pieces = Vec::new();
    let mut size = 0;
    for index in operands {
        let piece = call.read(index)?;
        size += piece.len();
        call.check_size(size)?;
        pieces.push(piece);
    }
    printed(join(pieces))
}

pub(super) fn tee(call: &mut Call) -> Result<Output, Failure> {
    let (options, operands) = call.options("a")?;
    let input = call.job.stdin.bytes();
    for index in operands {
        if call.job.args[index] == crate::path::NULL {
            continue;
        }
        let path = call.output(index)?;
        let files = &mut call.shell.files;
        let kept = files.read(&path).ok().filter(|_| !options.is_empty());
        let content = join(vec![
            kept.unwrap_or_default().bytes().clone(),
            input.clone(),
        ]);
        files
            .write(&path, content.into())
            .map_err(|error| failed(&path, error))?;
    }
    printed(input.clone())
}

/// Succeeds if its input has as many lines as its argument says.
pub(super) fn count(call: &mut Call) -> Result<Output, Failure> {
    let expected = call
        .only_argument()
        .ok()
        .and_then(|argument| argument.parse::<usize>().ok());
    let expected = expected
        .ok_or_else(|| Failure::Exit("expected one argument, the number of lines".into()))?;
    match memchr::memchr_iter(b'\n', &call.job.stdin).count() {
        lines if lines == expected => Ok(Output::default()),
        lines => Err(Failure::Exit(format!(
            "expected {expected} lines, got {lines}"
        ))),
    }
}

pub(super) fn echo(call: &mut Call) -> Result<Output, Failure> {
    let args = &call.job.args;
    let (options, words) = args.split_at(
        args.iter()
            .take_while(|argument| matches!(argument.as_str(), "-e" | "-n"))
            .count(),
    );
    let has = |option: &str| options.iter().any(|given| given == option);
    let text = words.join(" ");
    let mut line = if has("-e") {
        unescape(&text)
    } else {
        text.into_bytes()
    };
    if !has("-n") {
        line.push(b'\n');
    }
    printed(line)
}

fn unescape(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some((before, escape)) = text.split_once('\\') {
        bytes.extend_from_slice(before.as_bytes());
        let number = |skip: usize, most: usize, radix: u32| {
            let end = skip
                + escape[skip..]
                    .chars()
                    .take(most)
                    .take_while(|digit| digit.is_digit(radix))
                    .count();
            Some((
                u32::from_str_radix(&escape[skip..end], radix).ok()? as u8,
                end,
            ))
        };
        let decoded = match escape.chars().next() {
            Some('x') => number(1, 2, 16),
            Some('0'..='7') => number(0, 3, 8),
            letter => letter
                .and_then(|letter| "abfnrtv\\".find(letter))
                .map(|index| (b"\x07\x08\x0c\n\r\t\x0b\\"[index], 1)),
        };
        let (byte, length) = decoded.unwrap_or((b'\\', 0));
        bytes.push(byte);
        text = &escape[length..];
    }
    bytes.extend_from_slice(text.as_bytes());
    bytes
}
