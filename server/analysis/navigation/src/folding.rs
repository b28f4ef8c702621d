//! Folding ranges: functions, blocks, comments, and each prefix's checks.

use std::ops::Range;

use wavecheck_testfile::{Suffix, TestFile};

use crate::outline::extent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Checks,
    Comment,
    Code,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// Starts on the line that stays visible and ends on the last one that is hidden.
    pub range: Range<usize>,
    pub kind: FoldKind,
}

/// The folds of two lines or more, by their start. Any two are nested or apart.
pub fn folds(file: &TestFile) -> Vec<Fold> {
    let mut folds = comment_folds(file);
    for item in file.items() {
        let labelled = item
            .blocks()
            .into_iter()
            .filter(|block| block.label.is_some())
            .map(|block| block.range);
        folds.extend(
            std::iter::once(extent(item))
                .chain(labelled)
                .map(|range| Fold {
                    range,
                    kind: FoldKind::Code,
                }),
        );
    }
    folds.retain(|fold| has_lines(file.text(), &fold.range));
    folds.sort_by_key(|fold| fold.range.start);
    folds
}

fn has_lines(text: &[u8], range: &Range<usize>) -> bool {
    memchr::memchr(b'\n', &text[range.clone()]).is_some()
}

/// Comment lines in a row that are checks of one prefix under one label, or that are all prose.
struct Stretch<'a> {
    prefix: Option<&'a [u8]>,
    range: Range<usize>,
    /// It follows the stretch before it with no code or blank line between.
    adjoins: bool,
}

fn comment_folds(file: &TestFile) -> Vec<Fold> {
    let stretches = stretches(file);
    let mut folds = Vec::new();
    for group in stretches.chunk_by(|a, b| b.adjoins && a.prefix.is_some() && b.prefix.is_some()) {
        let kind = if group[0].prefix.is_some() {
            FoldKind::Checks
        } else {
            FoldKind::Comment
        };
        if group
            .iter()
            .all(|stretch| has_lines(file.text(), &stretch.range))
        {
            folds.extend(group.iter().map(|stretch| Fold {
                range: stretch.range.clone(),
                kind,
            }));
        } else {
            // Hand-written checks change prefix from line to line, and would not fold at all one by one.
            folds.push(Fold {
                range: group[0].range.start..group[group.len() - 1].range.end,
                kind,
            });
        }
    }
    folds
}

fn stretches(file: &TestFile) -> Vec<Stretch<'_>> {
    let text = file.text();
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut last_end = None;
    for comment in file.comments(0..text.len()) {
        let lead = text[..comment.range.start]
            .iter()
            .rposition(|&byte| byte != b' ' && byte != b'\t');
        if lead.is_some_and(|lead| text[lead] != b'\n') {
            continue;
        }
        let adjoins = last_end
            .zip(lead)
            .is_some_and(|(end, newline)| matches!(&text[end..newline], b"" | b"\r"));
        // A bare `;` parts one prefix's checks from the next, and belongs to those above it.
        let is_bare = comment.first_word.start == comment.range.end;
        let directive = file
            .directive_in(&comment)
            .filter(|directive| directive.looks_like_check(text));
        let is_label = directive
            .as_ref()
            .is_some_and(|directive| directive.suffix == Suffix::Label);
        let prefix = directive.map(|directive| &text[directive.prefix]);
        last_end = Some(comment.range.end);
        match stretches.last_mut() {
            Some(last) if adjoins && (is_bare || last.prefix == prefix && !is_label) => {
                last.range.end = comment.range.end
            }
            _ => stretches.push(Stretch {
                prefix,
                range: comment.range,
                adjoins,
            }),
        }
    }
    stretches
}
