//! Semantic tokens. After an edit, only those of the items that it touched are made again.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use wavecheck_engine::{Snapshot, TestFile, TokenType, line_at};

use crate::documents::Open;
use crate::server::Server;

/// The tokens that the client has.
pub(crate) struct SentTokens {
    id: String,
    file: TestFile,
    /// Where each token starts.
    starts: Vec<u32>,
}

pub(crate) fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TokenType::ALL
            .iter()
            .map(|kind| SemanticTokenType::new(kind.name()))
            .collect(),
        token_modifiers: vec![SemanticTokenModifier::DEFINITION],
    }
}

/// All tokens or, if the client still has those of `previous_id`, the difference from them.
pub(crate) async fn all(
    server: &Server,
    uri: &Url,
    previous_id: Option<String>,
) -> Result<SemanticTokensFullDeltaResult> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);

    let sent = server
        .tokens
        .lock()
        .get(uri)
        .filter(|sent| Some(&sent.id) == previous_id.as_ref())
        .cloned();
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed).to_string();
    let work = server.read(uri, move |snapshot, open| {
        let (file, result_id) = (snapshot.file().clone(), Some(id.clone()));
        let (starts, result) = match sent.filter(|sent| sent.file.prefixes() == file.prefixes()) {
            Some(sent) => {
                let (starts, edit) = difference(&sent, snapshot, open);
                let edits = vec![edit];
                (starts, SemanticTokensDelta { result_id, edits }.into())
            }
            None => {
                let (starts, data) = encode(snapshot, open, 0..file.text().len(), 0);
                (starts, SemanticTokens { result_id, data }.into())
            }
        };
        Ok((SentTokens { id, file, starts }, result))
    });
    let (sent, result) = work.await?;
    // The document may have been closed meanwhile, which does not make the answer wrong.
    if server.open(uri).is_ok() {
        server.tokens.lock().insert(uri.clone(), Arc::new(sent));
    }
    Ok(result)
}

/// The tokens of `span` and their starts. The first is placed relative to the offset `previous`.
pub(crate) fn encode(
    snapshot: &Snapshot,
    open: &Open,
    span: Range<usize>,
    mut previous: usize,
) -> (Vec<u32>, Vec<SemanticToken>) {
    let (text, encoding) = (snapshot.file().text(), open.text.encoding);
    let tokens = snapshot.tokens(span).into_iter().map(|token| {
        let between = &text[std::mem::replace(&mut previous, token.range.start)..token.range.start];
        let line_start = between
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |newline| newline + 1);
        let encoded = SemanticToken {
            delta_line: between.iter().filter(|&&byte| byte == b'\n').count() as u32,
            delta_start: encoding.width(&between[line_start..]),
            length: encoding.width(&text[token.range.clone()]),
            token_type: token.kind as u32,
            token_modifiers_bitset: token.is_definition.into(),
        };
        (token.range.start as u32, encoded)
    });
    tokens.unzip()
}

fn difference(
    sent: &SentTokens,
    snapshot: &Snapshot,
    open: &Open,
) -> (Vec<u32>, SemanticTokensEdit) {
    const NUMBERS_IN_A_TOKEN: u32 = 5;

    let shift = snapshot.file().text().len() as isize - sent.file.text().len() as isize;
    let mut span = snapshot.file().reparsed_since(&sent.file);
    let kept = sent
        .starts
        .partition_point(|&start| (start as usize) < span.start);
    let index_at = |offset: usize| {
        sent.starts
            .partition_point(|&start| (start as usize) < offset.wrapping_add_signed(-shift))
    };
    // A token is placed relative to the one before it, so the line of the first token after the change is redone too.
    if let Some(&next) = sent.starts.get(index_at(span.end)) {
        span.end = line_at(
            snapshot.file().text(),
            (next as usize).wrapping_add_signed(shift),
        )
        .end;
    }
    let resumed = index_at(span.end);

    let previous = sent.starts[..kept]
        .last()
        .map_or(0, |&start| start as usize);
    let (new_starts, data) = encode(snapshot, open, span, previous);
    let moved = sent.starts[resumed..]
        .iter()
        .map(|start| start.wrapping_add_signed(shift as i32));
    let starts = sent.starts[..kept]
        .iter()
        .copied()
        .chain(new_starts)
        .chain(moved)
        .collect();
    let edit = SemanticTokensEdit {
        start: kept as u32 * NUMBERS_IN_A_TOKEN,
        delete_count: (resumed - kept) as u32 * NUMBERS_IN_A_TOKEN,
        data: Some(data),
    };
    (starts, edit)
}
