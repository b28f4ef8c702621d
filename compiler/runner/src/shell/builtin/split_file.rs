//! LLVM's `split-file`: writes the parts of a text, each of which starts at a line such as `;--- name`.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::{Call, Failure, failed, refused};
use crate::{Output, Refusal, path};

struct Part<'a> {
    name: &'a [u8],
    /// The number of the line that names it.
    line: usize,
    range: std::ops::Range<usize>,
}

pub(super) fn split_file(call: &mut Call) -> Result<Output, Failure> {
    let mut keeps_line_numbers = false;
    let mut operands = Vec::new();
    for (index, argument) in call.job.args.iter().enumerate() {
        match argument.as_str() {
            "--leading-lines" => keeps_line_numbers = true,
            "--no-leading-lines" => {}
            other if other.len() > 1 && other.starts_with('-') => {
                return Err(Failure::Exit(format!("unknown option `{other}`")));
            }
            _ => operands.push(index),
        }
    }
    let [input, output] = operands[..] else {
        return Err(Failure::Exit("expected a file and a directory".into()));
    };
    let directory = call.output(output)?;
    let text = call.read(input)?;
    let parts = parts(&text)
        .map_err(|message| Failure::Exit(format!("{}{message}", call.job.args[input])))?;
    if call.shell.files.read(&directory).is_ok() {
        call.shell
            .files
            .remove(&directory)
            .map_err(|error| failed(&directory, error))?;
    }
    let newline: &[u8] = if text
        .lines_with_terminator()
        .next()
        .is_some_and(|line| line.ends_with(b"\r\n"))
    {
        b"\r\n"
    } else {
        b"\n"
    };
    for part in parts {
        let name = part.name.to_str_lossy();
        let file = path::resolve(&directory, name.trim_start_matches('/'));
        if !path::is_scratch(&file) {
            return Err(refused(Refusal::OutsideScratch(name.into_owned()), input));
        }
        let padding = newline.repeat(if keeps_line_numbers { part.line } else { 0 });
        let content = crate::shell::join(vec![padding.into(), text.slice(part.range)]);
        call.shell
            .files
            .write_deep(&file, content.into())
            .map_err(|error| failed(&file, error))?;
    }
    Ok(Output::default())
}

/// An error is the text that follows the file's name in a message.
fn parts(text: &[u8]) -> Result<Vec<Part<'_>>, String> {
    let mut parts: Vec<Part> = Vec::new();
    let mut names = FxHashSet::default();
    let mut end = 0;
    for (line, content) in (1..).zip(text.lines_with_terminator()) {
        end += content.len();
        let comment = if content.starts_with(b"//") { 2 } else { 1 };
        let bare = content.lines().next().unwrap_or_default();
        match bare
            .get(comment..)
            .and_then(|rest| rest.strip_prefix(b"--- "))
        {
            Some(name) if name.is_empty() || name.trim_ascii() != name => {
                return Err(format!(
                    ":{line}: a part needs a name with no space around it"
                ));
            }
            Some(name) if !names.insert(name) => {
                return Err(format!(":{line}: `{}` names two parts", name.as_bstr()));
            }
            Some(name) => parts.push(Part {
                name,
                line,
                range: end..end,
            }),
            None => parts
                .last_mut()
                .into_iter()
                .for_each(|part| part.range.end = end),
        }
    }
    if parts.is_empty() {
        return Err(": no line such as `;--- name` starts a part".into());
    }
    Ok(parts)
}
