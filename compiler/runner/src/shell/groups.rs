//! Splits a test's RUN lines into groups that share no state, and so can run at the same time.

use wavecheck_script::{Command, List, Word};

use super::builtin;
use crate::path::{self, SCRATCH, TEMPORARY};
use crate::{Blob, Job, Runner, policy};

/// Each group lists its lines in order.
pub(super) fn independent(runner: &Runner, lines: &[List]) -> Vec<Vec<usize>> {
    let mut claims = Vec::new();
    for (line, list) in lines.iter().enumerate().filter(|_| lines.len() > 1) {
        claims.extend(
            list.commands()
                .flat_map(|command| claimed(runner, command))
                .map(|claim| (claim, line)),
        );
    }
    // Any word of any line could name a file in the working directory, so a claim there keeps all lines together.
    if claims
        .iter()
        .any(|(claim, _)| !path::is_within(claim, TEMPORARY))
    {
        return vec![(0..lines.len()).collect()];
    }
    // Lines whose claims overlap go in one group. After sorting, a claim comes just before those that it is a prefix of.
    claims.sort();
    let mut group_of: Vec<usize> = (0..lines.len()).collect();
    for run in split_by_stem(&claims) {
        for (_, line) in run {
            let (from, into) = (
                group_of[*line].max(group_of[run[0].1]),
                group_of[*line].min(group_of[run[0].1]),
            );
            if from != into {
                group_of
                    .iter_mut()
                    .filter(|group| **group == from)
                    .for_each(|group| *group = into);
            }
        }
    }
    let mut groups = vec![Vec::new(); lines.len()];
    for (line, group) in group_of.into_iter().enumerate() {
        groups[group].push(line);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// Splits sorted claims into stretches that all start with the stretch's first.
fn split_by_stem(mut claims: &[(String, usize)]) -> impl Iterator<Item = &[(String, usize)]> {
    std::iter::from_fn(move || {
        let (stem, _) = claims.first()?;
        claims.split_off(..claims.partition_point(|(claim, _)| claim.starts_with(stem)))
    })
}

/// The command's claims: prefixes that together cover every scratch path that it may touch.
fn claimed(runner: &Runner, command: &Command) -> Vec<String> {
    let tool = command.tool().map_or("", Word::as_str);
    let mut claims = Vec::new();
    let mut claim = |name: &str| {
        let stem = path::resolve(
            SCRATCH,
            name.split(['*', '?', '[', ',', ':', ';', '>'])
                .next()
                .unwrap_or(name),
        );
        claims.extend(Some(stem).filter(|stem| path::is_scratch(stem)));
    };
    if builtin::changes_shell(tool) {
        claim(SCRATCH);
    }
    for word in command.args() {
        let text = word.as_str();
        text.match_indices(SCRATCH)
            .for_each(|(start, _)| claim(&text[start..]));
        let is_operand = !text.starts_with('-');
        if is_operand && (builtin::writes_operands(tool) || word.is_glob && text.contains('/')) {
            claim(text);
        }
        // `%t` can also be reached from the working directory.
        if !text.contains(SCRATCH) && text.contains(&TEMPORARY[SCRATCH.len() + 1..]) {
            claim(TEMPORARY);
        }
    }
    for redirect in &command.redirects {
        use wavecheck_script::RedirectKind::{StderrToStderr, StderrToStdout};
        if !matches!(redirect.kind, StderrToStdout | StderrToStderr) {
            claim(redirect.target.as_str());
        }
    }
    if let Ok(kind) = runner.kind(tool) {
        let job = Job::new(
            tool,
            command.args().iter().map(Word::as_str),
            Blob::default(),
        );
        policy::check(kind, &job)
            .iter()
            .flat_map(|permit| &permit.outputs)
            .for_each(|output| claim(output));
    }
    claims
}
