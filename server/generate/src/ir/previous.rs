//! Reads the checks that the test has now, for the sake of their variables' names.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::values::{GLOBAL_STEMS, is_word, local_name, run};
use crate::{check::Suffix, escape::wildcards, input::Input, line::lines};

/// The patterns below each label, by function and prefix.
#[derive(Default)]
pub(super) struct Previous<'a>(FxHashMap<(&'a [u8], usize), Vec<&'a [u8]>>);

impl<'a> Previous<'a> {
    pub fn of_test(input: &Input<'a>) -> Self {
        if input.args.reset_variable_names {
            return Previous::default();
        }
        Previous::read(input, &input.text[input.range.clone()])
    }

    pub fn read(input: &Input, text: &'a [u8]) -> Self {
        let mut blocks = FxHashMap::default();
        let mut checks = lines(text, 0..text.len())
            .map(|line| input.check(line.text))
            .peekable();
        while let Some(check) = checks.next() {
            let Some(label) = check.filter(|check| check.suffix == Suffix::Label) else {
                continue;
            };
            let Some(function) = labelled_function(label.pattern)
                .filter(|name| is_read_by_script(label.pattern, name))
            else {
                continue;
            };
            let mut patterns = Vec::new();
            while let Some(Some(check)) = checks.next_if(|check| {
                check.is_some_and(|check| {
                    check.prefix == label.prefix && check.suffix != Suffix::Label
                })
            }) {
                patterns.extend((check.suffix != Suffix::Same).then_some(check.pattern));
            }
            blocks.insert((function, label.prefix), patterns);
        }
        Previous(blocks)
    }

    pub fn patterns<'s>(&'s self, function: &'s [u8], prefix: usize) -> &'s [&'s [u8]] {
        let blocks: &FxHashMap<(&'s [u8], usize), Vec<&'s [u8]>> = &self.0;
        blocks.get(&(function, prefix)).map_or(&[], Vec::as_slice)
    }
}

/// The script keeps no names below a label of version 1, which has a regex before the name, or below one that
/// lacks the `(` after the name, as those of version 2 often do.
fn is_read_by_script(label: &[u8], name: &[u8]) -> bool {
    let after = label.split_once_str("@").and_then(|(_, rest)| {
        rest.trim_start_with(|letter| letter == '"')
            .strip_prefix(name)
    });
    after.is_some_and(|after| {
        after
            .trim_start_with(|letter| letter == '"' || letter == ' ')
            .starts_with(b"(")
    })
}

/// The function that a label's pattern names.
pub(crate) fn labelled_function(pattern: &[u8]) -> Option<&[u8]> {
    let rest = match pattern.strip_prefix(b"define {{[^@]+}}@") {
        Some(rest) => rest,
        None => pattern.split_once_str("@")?.1,
    };
    match rest.strip_prefix(b"\"") {
        Some(quoted) => Some(quoted.split_once_str("\"")?.0),
        None => Some(&rest[..local_name(rest)]),
    }
}

/// A line without its variables for attribute groups, metadata and numbered globals, and the names of those.
pub(crate) fn without_global_variables(line: &[u8]) -> (Vec<u8>, Vec<&[u8]>) {
    let (mut shape, mut names, mut rest) = (Vec::new(), Vec::new(), line);
    for wildcard in wildcards(line).filter(|wildcard| wildcard.starts_with(b"[[")) {
        let name = &wildcard[2..][..run(&wildcard[2..], is_word)];
        let stem = name.trim_end_with(|character| character.is_ascii_digit());
        if stem.len() < name.len()
            && GLOBAL_STEMS.iter().any(|known| stem.ends_with_str(known))
            && let Some((before, after)) = rest.split_once_str(wildcard)
        {
            shape.extend_from_slice(before);
            names.push(name);
            rest = after;
        }
    }
    shape.extend_from_slice(rest);
    (shape, names)
}
