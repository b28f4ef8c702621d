//! `--unique` and `--sort`, which act on the paragraphs of a test: the runs of lines between blank ones.

use bstr::ByteSlice;
use bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_testfile::{Language, Suffix, TestFile};

use super::{
    batch::results,
    statement::{is_self_contained, is_statement, statements},
};
use crate::{args::UtcArgs, check::comment_text, dialect::Dialect};

/// The text of `file` before `end`, rearranged. `outputs` are those of the generator's runs, and `prefixes` its own.
pub(crate) fn rearranged(
    file: &TestFile,
    end: usize,
    (args, dialect): (&UtcArgs, Dialect),
    prefixes: &[String],
    outputs: &[&Bytes],
) -> Option<Vec<u8>> {
    let language = file.language();
    if dialect.keeps_other_text && !can_be_rearranged(file, end, prefixes) {
        return None;
    }
    let text = bstr::join("\n", file.text()[..end].lines());
    let is_run =
        |line: &[u8]| comment_text(line).is_some_and(|comment| comment.starts_with(b"RUN:"));
    let mut paragraphs: Vec<(Option<&[u8]>, &[u8])> = (text.split_str("\n\n"))
        .map(|paragraph| {
            (
                paragraph
                    .lines()
                    .find(|line| is_run(line) || is_statement(line, language)),
                paragraph,
            )
        })
        .collect();
    if args.unique {
        // The script looks only at a paragraph's first statement, and so can delete others, and comments.
        let mut seen: FxHashMap<&[u8], FxHashSet<&[u8]>> = FxHashMap::default();
        paragraphs.retain(|&(first, paragraph)| {
            let Some(first) = first else { return true };
            let is_new = !seen.contains_key(first);
            let lines = seen.entry(first).or_default();
            let adds_lines = paragraph
                .lines()
                .filter(|line| !line.is_empty() && lines.insert(line))
                .count()
                > 0;
            is_new || adds_lines && dialect.keeps_other_text
        });
    }
    if args.sort {
        let mut instructions: FxHashMap<&[u8], &[u8]> = FxHashMap::default();
        let decoded = outputs
            .iter()
            .filter(|_| language == Language::MachineCode)
            .flat_map(|output| results(output));
        for result in decoded.filter(|result| result.text.contains_str("encoding:")) {
            let least = instructions.entry(result.name).or_insert(result.text);
            *least = result.text.min(least);
        }
        // A note that is a paragraph by itself would sink below the RUN lines, where the scripts no longer see it.
        let fixed = usize::from(dialect.keeps_other_text);
        paragraphs[fixed..].sort_by_key(|&(first, paragraph)| {
            let line = first.unwrap_or_else(|| paragraph.lines().next().unwrap_or_default());
            let order = instructions.get(line).copied().unwrap_or(line);
            // RUN lines in several paragraphs may depend on each other.
            (
                !is_run(line),
                if is_run(line) && dialect.keeps_other_text {
                    &[][..]
                } else {
                    order
                },
            )
        });
    }
    let mut text = bstr::join("\n\n", paragraphs.iter().map(|(_, paragraph)| paragraph));
    text.push(b'\n');
    Some(text)
}

/// Whether the checks pass in any order of the paragraphs: each stands for the statement above it, and for nothing else.
fn can_be_rearranged(file: &TestFile, end: usize, prefixes: &[String]) -> bool {
    let (text, language) = (file.text(), file.language());
    let is_generated = |directive: wavecheck_testfile::Directive| {
        let above = file
            .statement_at(directive.range.start)
            .map(|statement| &text[statement.range().start..directive.range.start]);
        directive.suffix == Suffix::Plain
            && prefixes
                .iter()
                .any(|prefix| prefix.as_bytes() == &text[directive.prefix.clone()])
            && above.is_some_and(|above| {
                above
                    .lines_with_terminator()
                    .all(|line| !line.trim_ascii().is_empty())
            })
    };
    statements(text, 0..end, language).all(|line| is_self_contained(line.text, language))
        && file
            .directives(0..end)
            .filter(|directive| directive.enabled)
            .all(is_generated)
}
