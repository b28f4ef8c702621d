//! Turns diagnostics and edits into LSP's types.

use std::ops::Range;

use tower_lsp::lsp_types::{
    self as lsp, DiagnosticSeverity, DiagnosticTag, Location, OneOf, TextEdit,
};
use wavecheck_engine::{Diagnostic, Edit, Mismatch, Severity};

use crate::documents::Open;
use crate::wording::for_editor;

pub(crate) fn location(open: &Open, span: &Range<usize>) -> Location {
    Location::new(open.uri.clone(), open.text.range(span))
}

pub(crate) fn diagnostic(open: &Open, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let related =
        diagnostic
            .related
            .iter()
            .map(|(span, message)| lsp::DiagnosticRelatedInformation {
                location: location(open, span),
                message: message.clone(),
            });
    lsp::Diagnostic {
        range: open.text.range(&diagnostic.range),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Information => DiagnosticSeverity::INFORMATION,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(lsp::NumberOrString::String(diagnostic.code.to_owned())),
        source: Some("wavecheck".to_owned()),
        message: for_editor(&message(diagnostic)),
        related_information: (!diagnostic.related.is_empty()).then(|| related.collect()),
        tags: diagnostic
            .is_unnecessary
            .then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Default::default()
    }
}

/// Editors show the first line beside the directive, which already says what is expected.
fn message(diagnostic: &Diagnostic) -> String {
    match &diagnostic.mismatch {
        Some(Mismatch {
            expected,
            actual: Some(actual),
        }) if diagnostic.code == "check-failed" => {
            format!(
                "actual:   {actual}\nexpected: {expected}\n{}",
                diagnostic.message
            )
        }
        _ => diagnostic.full_message(),
    }
}

pub(crate) fn text_edits(open: &Open, edits: &[Edit]) -> Vec<TextEdit> {
    let text_edit = |edit: &Edit| {
        TextEdit::new(
            open.text.range(&edit.range),
            String::from_utf8_lossy(&edit.text).into_owned(),
        )
    };
    edits.iter().map(text_edit).collect()
}

/// A client that knows versions refuses it if the document is no longer at this version.
pub(crate) fn workspace_edit(open: &Open, edits: &[Edit]) -> lsp::WorkspaceEdit {
    if !open.peer.has_versioned_edits {
        return lsp::WorkspaceEdit::new([(open.uri.clone(), text_edits(open, edits))].into());
    }
    let edit = lsp::TextDocumentEdit {
        text_document: lsp::OptionalVersionedTextDocumentIdentifier::new(
            open.uri.clone(),
            open.version,
        ),
        edits: text_edits(open, edits)
            .into_iter()
            .map(OneOf::Left)
            .collect(),
    };
    lsp::WorkspaceEdit {
        document_changes: Some(lsp::DocumentChanges::Edits(vec![edit])),
        ..Default::default()
    }
}
