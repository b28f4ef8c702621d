//! Code actions: the fixes of diagnostics, and regeneration.

use std::ops::Range;

use tower_lsp::lsp_types::{self as lsp, CodeAction, CodeActionKind, CodeActionOrCommand};
use wavecheck_script::Edit;

use crate::review::{self, Linting};
use crate::revision::{Revision, Unavailable};
use crate::to_proto;

pub(crate) const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.wavecheck");

pub(crate) fn code_actions(
    revision: &Revision,
    linting: &Linting,
    range: lsp::Range,
    only: Option<&[CodeActionKind]>,
) -> Result<Vec<CodeActionOrCommand>, Unavailable> {
    if revision.test().is_err() {
        return Ok(Vec::new());
    }
    let is_wanted = |kind: &CodeActionKind| {
        only.is_none_or(|only| only.iter().any(|wanted| includes(wanted, kind)))
    };
    // People put the cursor anywhere on an underlined line.
    let span = revision.text.span(range);
    let line = |offset| wavecheck_testfile::line_at(revision.file.text(), offset);
    let span = line(span.start).start..line(span.end).end;

    let mut actions = Vec::new();
    if is_wanted(&CodeActionKind::QUICKFIX) {
        actions.extend(regenerate_function(revision, &span)?);
        actions.extend(fixes(revision, &span)?);
        actions.extend(linting.fixes(revision, &span)?);
    }
    if is_wanted(&CodeActionKind::REFACTOR) {
        let mut refactors = review::refactors(revision, &span)?;
        refactors.retain(|refactor| actions.iter().all(|fix| fix.title != refactor.title));
        actions.extend(refactors);
    }
    if is_wanted(&FIX_ALL)
        && let Ok(generated) = revision.regeneration()?
        && !generated.changes.is_empty()
    {
        actions.push(action(
            revision,
            "Regenerate all checks".into(),
            FIX_ALL,
            &generated.edits(),
        ));
    }
    Ok(actions
        .into_iter()
        .map(CodeActionOrCommand::CodeAction)
        .collect())
}

fn regenerate_function(
    revision: &Revision,
    span: &Range<usize>,
) -> Result<Option<CodeAction>, Unavailable> {
    let Ok(generated) = revision.regeneration()? else {
        return Ok(None);
    };
    Ok(generated
        .changes
        .iter()
        .filter(|change| touches(&change.range, span))
        .find_map(|change| {
            let title = format!("Regenerate the checks of @{}", change.function.as_ref()?);
            Some(CodeAction {
                is_preferred: Some(true),
                ..action(revision, title, CodeActionKind::QUICKFIX, &change.edits)
            })
        }))
}

fn fixes(revision: &Revision, span: &Range<usize>) -> Result<Vec<CodeAction>, Unavailable> {
    let diagnostics = revision
        .analysis()?
        .diagnostics
        .iter()
        .filter(|diagnostic| touches(&diagnostic.range, span));
    let fixes = diagnostics.flat_map(|diagnostic| {
        diagnostic.fixes.iter().map(move |fix| CodeAction {
            diagnostics: Some(vec![to_proto::diagnostic(revision, diagnostic)]),
            ..action(
                revision,
                fix.title.clone(),
                CodeActionKind::QUICKFIX,
                &fix.edits,
            )
        })
    });
    Ok(fixes.collect())
}

pub(crate) fn action(
    revision: &Revision,
    title: String,
    kind: CodeActionKind,
    edits: &[Edit],
) -> CodeAction {
    CodeAction {
        title,
        kind: Some(kind),
        edit: Some(to_proto::workspace_edit(revision, edits)),
        ..Default::default()
    }
}

pub(crate) fn touches(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start <= b.end && b.start <= a.end
}

/// Kinds form a tree: `source` includes `source.fixAll`.
fn includes(wanted: &CodeActionKind, kind: &CodeActionKind) -> bool {
    kind.as_str()
        .strip_prefix(wanted.as_str())
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
