//! The cases in which the script would do harm outside functions, so that the text there is kept.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    globals::{Kind, definitions},
    values::local_name,
};
use crate::{
    args::CheckGlobals,
    check::{Check, Suffix, is_code},
    draft::Section,
    input::Input,
    line::lines_with,
    outcome::Reason,
};

/// The reason is reported once.
pub(super) struct Restraint(Option<Reason>);

impl Restraint {
    pub fn of(input: &Input) -> Option<Restraint> {
        if !input.dialect.keeps_other_text {
            None
        } else if checks_other_functions(input) {
            Some(Restraint(None))
        } else {
            lost_variable_checks(input).then_some(Restraint(Some(Reason::GlobalsRemoved)))
        }
    }

    pub fn keep(&mut self, input: &Input, old: Range<usize>) -> Section {
        let mut section = Section {
            old: old.clone(),
            ..Section::default()
        };
        section.obstacle = self.0.take_if(|_| !old.is_empty());
        let written = &mut section.coverage.written;
        written.extend(checks_with(input, old, "-LABEL:").map(|check| check.prefix));
        written.sort_unstable();
        written.dedup();
        section
    }
}

fn checks_with<'a>(
    input: &'a Input,
    range: Range<usize>,
    needle: &'a str,
) -> impl Iterator<Item = Check<'a>> {
    lines_with(input.text, range, needle).filter_map(|line| input.check(line.text))
}

/// With `--function`, the script deletes the checks of all other functions and of their globals.
fn checks_other_functions(input: &Input) -> bool {
    let Some(only) = &input.args.function else {
        return false;
    };
    checks_with(input, input.range.clone(), "-LABEL:").any(|label| {
        let unquoted = |rest: &'_ [u8]| rest.strip_prefix(b"\"").unwrap_or(rest).to_vec();
        let mut names = label.pattern.split_str("@").skip(1).map(unquoted);
        !names.any(|rest| &rest[..local_name(&rest)] == only.as_bytes())
    })
}

/// Whether someone has removed the checks of variables that the pass creates. People do so where
/// the pass creates them in a different order on each run, which no single output can show.
///
/// The evidence: the note asks for all globals and the functions' checks use such variables, yet no
/// variable's definition is checked.
fn lost_variable_checks(input: &Input) -> bool {
    let range = || input.range.clone();
    let checks_definition =
        |check: Check| check.suffix == Suffix::Plain && check.pattern.starts_with(b"@");
    if input.args.check_globals != CheckGlobals::All
        || !input.args.global_value_regex.is_empty()
        || !input.text[..input.range.start].contains_str("--check-globals")
        || checks_with(input, range(), ": @").any(checks_definition)
    {
        return false;
    }
    input.outputs.iter().any(|output| {
        let names = definitions(output, Kind::NamedVariable)
            .into_iter()
            .filter_map(|(_, line)| line.split_once_str(" = ")?.0.to_str().ok());
        let is_created_and_used = |name: &&str| {
            !lines_with(input.text, range(), name).any(|line| is_code(line.text))
                && checks_with(input, range(), name).next().is_some()
        };
        names.filter(is_created_and_used).nth(1).is_some()
    })
}
