//! Completion in a comment: prefixes, suffixes and the variables in scope.

use memchr::memmem;
use wavecheck_testfile::{Comment, Directive, Suffix, TestFile, line_at};

use super::{Completion, CompletionKind, Found, word_start};
use crate::invocation::Invocation;
use crate::occurrence::touches;
use crate::variable::is_variable_byte;

/// A variable stays in scope to the end of a test, so a large one has thousands. Only so many of the nearest
/// defining directives are read.
const DEFINITIONS_READ: usize = 200;

pub(super) fn complete(file: &TestFile, comment: &Comment, offset: usize) -> Found {
    if touches(&comment.first_word, offset) {
        return Some((comment.first_word.start, heads(file, comment, offset)));
    }
    let text = file.text();
    let directive = file
        .directive_in(comment)
        .filter(|directive| !directive.literal)?;
    let typed = text.get(directive.pattern.start..offset)?;
    let inside = &typed[memmem::rfind(typed, b"[[")? + 2..];
    let start = word_start(text, offset, |byte| is_variable_byte(byte) || byte == b'$');
    let wants_name = inside.len() == offset - start
        || inside.starts_with(b"#") && memmem::find(inside, b"]]").is_none();
    wants_name.then(|| {
        (
            start,
            variables(file, &directive, start, inside.starts_with(b"#")),
        )
    })
}

fn heads(file: &TestFile, comment: &Comment, offset: usize) -> Vec<Completion> {
    let text = file.text();
    let typed = &text[comment.first_word.start..offset];
    let colon: &[u8] = if matches!(text.get(offset), Some(b':' | b'-')) {
        b""
    } else {
        b":"
    };
    let mut items = Vec::new();
    for prefix in file.prefixes() {
        items.push(Completion::new(
            [prefix, colon].concat(),
            CompletionKind::Prefix,
        ));
        if typed.starts_with(prefix) {
            let suffixes = Suffix::SPELLINGS
                .iter()
                .map(|(suffix, _)| [prefix, suffix.as_bytes(), colon].concat());
            let heads = suffixes.chain([[prefix, &b"-COUNT-"[..]].concat()]);
            items.extend(heads.map(|head| Completion::new(head, CompletionKind::Directive)));
        }
    }
    items.push(Completion::new(
        [b"RUN", colon].concat(),
        CompletionKind::Directive,
    ));
    items
}

/// The variables that some command which enables `directive` has bound by `offset`, nearest first.
fn variables(
    file: &TestFile,
    directive: &Directive,
    offset: usize,
    numeric: bool,
) -> Vec<Completion> {
    let text = file.text();
    let mut invocations = Invocation::all(file, Some(directive));
    invocations.retain(|invocation| invocation.enables(file, directive));
    // Going backwards, a label ends the scope of local variables for each command with `--enable-var-scope`.
    let mut has_lost_locals = vec![false; invocations.len()];
    let mut found = Vec::new();
    let mut read = 0;
    let lines = std::iter::successors(Some(line_at(text, offset)), |line| {
        Some(line_at(text, line.start.checked_sub(1)?))
    });
    for earlier in lines.filter_map(|line| file.directives(line).next()) {
        let (mut sees_global, mut sees_local) = (false, false);
        for (invocation, has_lost_locals) in invocations
            .iter()
            .zip(&mut has_lost_locals)
            .filter(|(one, _)| one.enables(file, &earlier))
        {
            *has_lost_locals |= invocation.scoped && earlier.suffix == Suffix::Label;
            (sees_global, sees_local) = (true, sees_local || !*has_lost_locals);
        }
        let pattern = &text[earlier.pattern.clone()];
        if !(sees_local || sees_global && pattern.contains(&b'$'))
            || !pattern.contains(&b':')
            || memmem::find(pattern, b"[[").is_none()
        {
            continue;
        }
        let defined = earlier
            .variables(text)
            .into_iter()
            .rev()
            .filter(|variable| variable.is_definition && variable.range.end < offset);
        found.extend(defined.filter(|variable| sees_local || text[variable.range.start] == b'$'));
        read += 1;
        if read == DEFINITIONS_READ {
            break;
        }
    }
    for (invocation, has_lost_locals) in invocations.into_iter().zip(has_lost_locals) {
        found.extend(
            invocation
                .definitions
                .into_iter()
                .filter(|variable| !has_lost_locals || text[variable.range.start] == b'$'),
        );
    }
    (found
        .into_iter()
        .filter(|variable| variable.is_numeric == numeric))
    .map(|variable| {
        Completion::new(&text[variable.range.clone()], CompletionKind::Variable)
            .defined_at(text, variable.range.start)
    })
    .collect()
}
