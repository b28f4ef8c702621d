//! Finds words in new checks that lit, FileCheck under other prefixes, or a generator would take for directives.
//!
//! All look anywhere in a line, so the label of a function named `DRY_RUN` is a RUN line.

use bstr::ByteSlice;
use wavecheck_script::{Keyword, Script};
use wavecheck_testfile::is_prefix_byte;

use crate::{frame, input::Input, line::line_at, note};

/// The first such word, with any colon, in a check that `new` has and `old` lacks.
pub(super) fn misread_word(input: &Input, old: &[u8], new: &[u8]) -> Option<String> {
    let is_in_new_check = |at: usize| {
        let line = line_at(new, at).text;
        input.check(line).is_some() && !old.contains_str(line.trim_ascii_start())
    };
    let script = Script::parse(new);
    let keyword = script.lines().iter().find(|found| {
        let is_inert = found.keyword == Keyword::End && !found.value_range().is_empty();
        !is_inert && is_in_new_check(found.range.start)
    });
    if let Some(found) = keyword {
        return Some(found.keyword.spelling().to_owned());
    }
    let mut marks = [note::ARGS, note::ADVERT, frame::UNUSED].into_iter();
    if let Some(mark) = marks.find(|mark| new.find_iter(mark).any(is_in_new_check)) {
        return Some(mark.trim_end().to_owned());
    }
    let starts_word = |at: usize| !new[..at].last().is_some_and(|&byte| is_prefix_byte(byte));
    let mut heads = input
        .foreign_prefixes
        .iter()
        .map(|prefix| format!("{prefix}:"));
    heads.find(|head| {
        new.find_iter(head)
            .any(|at| starts_word(at) && is_in_new_check(at))
    })
}
