//! Directives have a prefix that no RUN line enables.
//!
//! They read as checks and never fire. Usually their RUN line was removed, renamed or switched off. Each prefix is one
//! warning, and an editor dims its lines.
//!
//! Fix: a quick fix deletes them. `--fix` does not, as the missing RUN line may be the fault.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_check::count;
use wavecheck_script::Edit;
use wavecheck_testfile::{is_prefix_byte, line_at};

use super::misspelled_directive::intended_prefix;
use crate::lint::survey::Block;
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{removal, whole_lines};

pub(super) const LINT: Lint = Lint {
    code: "dead-prefix",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    // Without any FileCheck command, `nothing-checked` says it all.
    if subject.file.prefixes().is_empty() {
        return Vec::new();
    }
    let disabled = subject.survey.disabled().into_iter();
    let dead = disabled.filter(|(prefix, blocks)| {
        is_check(subject, prefix, blocks) && intended_prefix(subject, prefix, blocks).is_none()
    });
    dead.map(|(prefix, blocks)| {
        let lines = count(blocks.iter().map(|block| block.lines).sum(), "directive");
        let message = format!("no RUN line enables {prefix}, so FileCheck ignores its {lines}; enable the prefix or delete them");
        let ranges = || blocks.iter().map(|block| block.range.clone());
        Finding::warning(LINT.code, blocks[0].range.clone(), message)
            .also_at(ranges())
            .dimmed()
            .with_fix(format!("Delete the {prefix} directives"), ranges().map(|range| deletion(subject.text, range)))
    })
    .collect()
}

/// Whether the lines of a disabled prefix are checks, and not remarks.
pub(super) fn is_check(subject: &Subject, prefix: &str, blocks: &[Block]) -> bool {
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
            || is_in_idle_command(subject, prefix)
            || blocks.iter().any(|block| block.is_surely_a_check))
}

/// Whether a FileCheck command that is switched off names `prefix`.
pub(super) fn is_in_idle_command(subject: &Subject, prefix: &str) -> bool {
    let flags = |line: Range<usize>| {
        subject.text[line]
            .split_once_str("check-prefix")
            .map(|(_, flags)| flags)
    };
    let mut commands = subject
        .survey
        .ranges(|facts| &facts.idle_commands)
        .filter_map(flags);
    commands.any(|flags| {
        flags
            .split(|&byte| !is_prefix_byte(byte))
            .any(|word| word == prefix.as_bytes())
    })
}

fn deletion(text: &[u8], block: Range<usize>) -> Edit {
    let line = line_at(text, block.start);
    let code = text[line.start..block.start].trim_end_with(|character| ";# \t".contains(character));
    if code.is_empty() {
        let mut lines = whole_lines(text, &block);
        // A generator sets each prefix's checks apart with an empty comment.
        if text[line_at(text, lines.end)].trim() == b";" {
            lines.end = whole_lines(text, &(lines.end..lines.end)).end;
        }
        Edit::delete(lines)
    } else {
        removal(text, line.start + code.len()..block.end)
    }
}
