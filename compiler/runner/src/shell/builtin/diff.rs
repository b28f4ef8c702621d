//! lit's own `diff`, for two files. Differences are always shown in the unified format.

use std::time::Duration;

use bstr::ByteSlice;
use regex::bytes::Regex;
use similar::TextDiff;

use super::{Call, Failure};
use crate::{Output, Status};

/// After this long the differences are shown less minimally. Whether there are any is never in doubt.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Comparison {
    /// What stands between the words of a line, if white space is to be normalized.
    word_separator: Option<&'static [u8]>,
    strips_carriage_returns: bool,
    ignored: Option<Regex>,
    context: Option<usize>,
}

impl Comparison {
    fn normalize(&self, text: &[u8]) -> Vec<u8> {
        let mut normal = Vec::with_capacity(text.len());
        for line in text.lines_with_terminator().filter(|line| {
            !self
                .ignored
                .as_ref()
                .is_some_and(|ignored| ignored.is_match(line))
        }) {
            match (
                self.word_separator,
                line.strip_suffix(b"\r\n")
                    .filter(|_| self.strips_carriage_returns),
            ) {
                (Some(separator), _) => normal.extend(
                    bstr::join(separator, line.fields())
                        .into_iter()
                        .chain(*b"\n"),
                ),
                (None, Some(bare)) => normal.extend(bare.iter().chain(b"\n")),
                (None, None) => normal.extend_from_slice(line),
            }
        }
        normal
    }
}

pub(super) fn diff(call: &mut Call) -> Result<Output, Failure> {
    let (comparison, operands) = parse(call)?;
    let [old, new] = operands[..] else {
        return Err(Failure::Exit("expected two files".into()));
    };
    let (before, after) = (
        comparison.normalize(&call.read(old)?),
        comparison.normalize(&call.read(new)?),
    );
    if before == after {
        return Ok(Output::default());
    }
    let mut report = Vec::new();
    TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(&before, &after)
        .unified_diff()
        .context_radius(comparison.context.unwrap_or(3))
        .header(&call.job.args[old], &call.job.args[new])
        .to_writer(&mut report)
        .map_err(|error| Failure::Exit(error.to_string()))?;
    Ok(Output::new(Status::Exited(1), report, ""))
}

fn parse(call: &Call) -> Result<(Comparison, Vec<usize>), Failure> {
    let mut comparison = Comparison::default();
    let mut operands = Vec::new();
    let mut rest = call.job.args.iter().map(String::as_str).enumerate();
    while let Some((index, argument)) = rest.next() {
        let letters = match argument.strip_prefix('-') {
            None | Some("") => {
                operands.push(index);
                continue;
            }
            Some("-strip-trailing-cr") => {
                comparison.strips_carriage_returns = true;
                continue;
            }
            Some(letters) => letters,
        };
        let (flags, with_value) =
            letters.split_at(letters.find(['I', 'U']).unwrap_or(letters.len()));
        for flag in flags.chars() {
            match flag {
                'u' => {}
                'w' => comparison.word_separator = Some(b""),
                'b' => comparison.word_separator = comparison.word_separator.or(Some(b" ")),
                'r' => return Err(call.unknown_option(index)),
                _ => {
                    return Err(Failure::Exit(format!(
                        "lit's diff has no option `{argument}`"
                    )));
                }
            }
        }
        let Some((option, attached)) = with_value.split_at_checked(1) else {
            continue;
        };
        let value = Some(attached)
            .filter(|value| !value.is_empty())
            .or_else(|| Some(rest.next()?.1));
        let bad_value = || Failure::Exit(format!("`-{option}` needs a valid value"));
        let value = value.ok_or_else(bad_value)?;
        if option == "U" {
            comparison.context = Some(value.parse::<u32>().map_err(|_| bad_value())? as usize);
        } else {
            // lit matches at the start of a line that still has its newline.
            comparison.ignored =
                Some(Regex::new(&format!(r"\A(?m:{value})")).map_err(|_| bad_value())?);
        }
    }
    Ok((comparison, operands))
}
