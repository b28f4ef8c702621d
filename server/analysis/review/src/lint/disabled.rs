//! Judges the directives of a prefix that no RUN line enables: they are remarks, dead checks, or a typo.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_check::nearest;
use wavecheck_testfile::is_prefix_byte;

use super::Subject;
use super::survey::DisabledBlock;

/// A prefix with more directives than this is no typo.
const MOST_TYPOS: usize = 3;

/// Whether the lines of a disabled prefix are checks, and not remarks.
pub(super) fn is_check(subject: &Subject, prefix: &str, blocks: &[DisabledBlock]) -> bool {
    let is_remark = ["FIXME", "TODO", "NOTE", "XXX"]
        .iter()
        .any(|word| prefix.contains(word));
    let is_switched_off = prefix.strip_prefix('X').is_some_and(|rest| {
        subject
            .file
            .prefixes()
            .iter()
            .any(|known| known == rest.as_bytes())
    });
    !is_remark
        && (prefix == "CHECK"
            || is_switched_off
            || is_in_disabled_command(subject, prefix)
            || blocks.iter().any(|block| block.is_surely_a_check))
}

/// Whether a FileCheck command that is switched off names `prefix`.
fn is_in_disabled_command(subject: &Subject, prefix: &str) -> bool {
    let flags = |line: Range<usize>| {
        subject.text[line]
            .split_once_str("check-prefix")
            .map(|(_, flags)| flags)
    };
    let mut commands = subject
        .survey
        .ranges(|facts| &facts.disabled_commands)
        .filter_map(flags);
    commands.any(|flags| {
        flags
            .split(|&byte| !is_prefix_byte(byte))
            .any(|word| word == prefix.as_bytes())
    })
}

/// The enabled prefix of which `prefix` is a misspelling.
pub(super) fn intended_prefix<'a>(
    subject: &Subject<'a>,
    prefix: &str,
    blocks: &[DisabledBlock],
) -> Option<&'a str> {
    if blocks.iter().map(|block| block.lines).sum::<usize>() > MOST_TYPOS
        || is_in_disabled_command(subject, prefix)
    {
        return None;
    }
    // GFX10 is not a typo for GFX11, nor VI for SI, and an X in front switches a check off on purpose.
    let digits = |name: &str| {
        name.chars()
            .filter(char::is_ascii_digit)
            .collect::<String>()
    };
    let is_switched_off = |known: &str| {
        prefix.strip_prefix(['X', 'x']) == Some(known)
            || prefix.strip_suffix(['X', 'x']) == Some(known)
    };
    let enabled = subject
        .file
        .prefixes()
        .iter()
        .filter_map(|known| known.to_str().ok());
    let alike = enabled.filter(|known| {
        known.len() > 2 && digits(known) == digits(prefix) && !is_switched_off(known)
    });
    nearest(prefix, alike, 1)
}
