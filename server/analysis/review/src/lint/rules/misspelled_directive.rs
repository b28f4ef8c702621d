//! A comment is nearly a directive: its colon is missing, its suffix is wrong or does not come last, it has a space
//! inside, or its prefix is one typo away from an enabled one.
//!
//! FileCheck passes over such a line without a word. This is a warning, given once for a series of the same typo.
//!
//! Fix: a quick fix corrects the spelling. `--fix` does not, as a check that has never run may well fail.

use bstr::ByteSlice;
use wavecheck_check::{count, nearest};
use wavecheck_script::Edit;
use wavecheck_testfile::{Comment, Suffix, TestFile, is_prefix_byte};

use crate::lint::disabled::{intended_prefix, is_check};
use crate::lint::survey::is_like_output;
use crate::lint::{Finding, Lint, Rule, Subject};

pub(super) const LINT: Lint = Lint {
    code: "misspelled-directive",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let mut corrections: Vec<Edit> = subject.survey.edits(|facts| &facts.typos).collect();
    for (prefix, blocks) in subject.survey.disabled() {
        if let Some(intended) =
            intended_prefix(subject, prefix, &blocks).filter(|_| is_check(subject, prefix, &blocks))
        {
            let directives = blocks
                .iter()
                .flat_map(|block| subject.file.directives(block.range.clone()));
            corrections
                .extend(directives.map(|directive| Edit::replace(directive.prefix, intended)));
        }
    }
    corrections.sort_by_key(|edit| edit.range.start);
    let report = |edits: &[Edit]| {
        let (written, meant) = (
            subject.text[edits[0].range.clone()].as_bstr(),
            edits[0].text.as_bstr(),
        );
        let lines = if edits.len() == 1 {
            "this line".into()
        } else {
            count(edits.len(), "line")
        };
        let message = format!(
            "FileCheck ignores {lines}, as `{written}` is no directive; did you mean `{meant}`?"
        );
        Finding::warning(LINT.code, edits[0].range.clone(), message)
            .also_at(edits.iter().map(|edit| edit.range.clone()))
            .with_fix(format!("Change to `{meant}`"), edits.to_vec())
    };
    let is_repeat = |a: &Edit, b: &Edit| {
        a.text == b.text && subject.text[a.range.clone()] == subject.text[b.range.clone()]
    };
    corrections.chunk_by(is_repeat).map(report).collect()
}

/// The correction of a comment that opens with an enabled prefix and yet is no directive.
pub(in crate::lint) fn typo(file: &TestFile, comment: &Comment) -> Option<Edit> {
    misarranged(file, comment).or_else(|| misspelt(file, comment))
}

/// The right words with a space among them, as in `GCN- NEXT:`, or with the suffix too early, as in `GCN-LABEL-GFX9:`.
fn misarranged(file: &TestFile, comment: &Comment) -> Option<Edit> {
    let start = comment.first_word.start;
    let (head, _) = file.text()[start..comment.range.end].split_once_str(":")?;
    let is_in_head = |&byte: &u8| is_prefix_byte(byte) || byte == b' ' || byte == b'\t';
    let head = head.to_str().ok().filter(|_| head.iter().all(is_in_head))?;
    let is_enabled = |name: &String| file.prefixes().iter().any(|known| known == name.as_bytes());
    let parts: Vec<&str> = head
        .split(['-', ' ', '\t'])
        .filter(|part| !part.is_empty())
        .collect();
    let has_space = head.trim_end().contains([' ', '\t']);
    let meant = if has_space {
        // Without a suffix or a hyphen, as in `GFX9 GISEL:`, it may be prose.
        let is_directive = |word: &String| {
            let (prefix, suffix) = Suffix::split(word.as_bytes());
            is_enabled(&prefix.to_str_lossy().into())
                && (suffix != Suffix::Plain || head.contains('-'))
        };
        [parts.join("-"), head.replace([' ', '\t'], "")]
            .into_iter()
            .find(is_directive)?
    } else {
        let is_suffix = |part: &&str| {
            Suffix::SPELLINGS
                .iter()
                .any(|(spelling, _)| spelling[1..] == **part)
        };
        let at = parts[..parts.len().checked_sub(1)?]
            .iter()
            .position(is_suffix)?;
        let (before, after) = (&parts[..at], &parts[at + 1..]);
        // `NOT-HSA:` is a likely name for a prefix, and turning it into `HSA-NOT:` would check something else.
        if before.is_empty() && parts[at] == "NOT" {
            return None;
        }
        let prefixes = [
            &[before, after].concat(),
            &[after, before].concat(),
            after,
            before,
        ];
        format!(
            "{}-{}",
            prefixes
                .map(|parts| parts.join("-"))
                .into_iter()
                .find(is_enabled)?,
            parts[at]
        )
    };
    Some(Edit::replace(start..start + head.len() + 1, meant + ":"))
}

/// One word that is wrong in its case, its suffix or its colon.
fn misspelt(file: &TestFile, comment: &Comment) -> Option<Edit> {
    let text = file.text();
    let word = text[comment.first_word.clone()].to_str().ok()?;
    let enabled = file
        .prefixes()
        .iter()
        .filter_map(|known| known.to_str().ok());
    let opens = |known: &&str| {
        word.get(..known.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(known))
    };
    let (prefix, suffix) = enabled
        .filter(opens)
        .filter_map(|known| Some((known, intended_suffix(&word[known.len()..])?)))
        .max_by_key(|(known, _)| known.len())?;

    let rest = &text[comment.first_word.end..comment.range.end];
    let stray = rest
        .iter()
        .take_while(|byte| byte.is_ascii_whitespace())
        .count();
    let (mark, pattern) = match &rest[stray..] {
        [b':', pattern @ ..] => (stray + 1, pattern),
        [b';' | b'.' | b',', pattern @ ..] if stray == 0 => (1, pattern),
        pattern => (0, pattern),
    };
    let has_colon = rest[..mark].ends_with(b":");
    let is_meant = !suffix.is_empty()
        || word == prefix && has_colon
        || (word == prefix || has_colon) && is_like_output(pattern.trim());
    is_meant.then(|| {
        Edit::replace(
            comment.first_word.start..comment.first_word.end + mark,
            format!("{prefix}{suffix}:"),
        )
    })
}

fn intended_suffix(written: &str) -> Option<String> {
    if Suffix::split(written.as_bytes()).0.is_empty() {
        return Some(written.to_owned());
    }
    let letters = written.trim_matches(['-', '_']).to_ascii_uppercase();
    if let Some(count) = letters
        .strip_prefix("COUNT")
        .map(|count| count.trim_start_matches(['-', '_']))
    {
        return count
            .parse::<u32>()
            .ok()
            .map(|count| format!("-COUNT-{count}"));
    }
    // These end the names of real prefixes.
    if ["SDAG", "NO", "OPT", "NOOPT", "SAFE", "NAME", "EXT"].contains(&letters.as_str()) {
        return None;
    }
    let known = Suffix::SPELLINGS.iter().map(|(spelling, _)| &spelling[1..]);
    nearest(
        &letters,
        known,
        usize::from(written.starts_with(['-', '_'])),
    )
    .map(|suffix| format!("-{suffix}"))
}
