//! Reads the checks that the test has now, for the sake of their variables' names.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::values::local_name;
use crate::{check::Suffix, definition, input::Input, line::lines};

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
            let Some(function) = labelled_function(label.pattern) else {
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

/// The script needs the `(` after the name, which labels of versions 1 and 2 often lack, and so
/// does not keep their variables' names.
fn labelled_function(pattern: &[u8]) -> Option<&[u8]> {
    let Some(rest) = pattern.strip_prefix(b"@") else {
        return definition::any_name(pattern);
    };
    let rest = rest.strip_prefix(b"\"").unwrap_or(rest);
    let (name, rest) = rest.split_at(local_name(rest));
    rest.trim_start_with(|letter| letter == '"' || letter == ' ')
        .starts_with(b"(")
        .then_some(name)
}
