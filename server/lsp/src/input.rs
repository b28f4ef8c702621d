//! Screens the client's messages, since tower-lsp stops reading at the first that it cannot decode.

use std::io;

use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tower_lsp::jsonrpc::{Id, Request, Response};
use tower_lsp::lsp_types::DidChangeTextDocumentParams;

use crate::text::with_stray_bytes_masked;

/// The method that stands in for a message that cannot be decoded, so that it gets an error for an answer.
pub(crate) const MALFORMED: &str = "wavecheck/malformed";

/// Passes messages on until the input ends or a change to a document is lost.
pub(crate) async fn relay(
    mut input: impl AsyncBufRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    while let Some(mut body) = read_body(&mut input).await? {
        if !is_sound(&body) {
            body = repaired(&body)?.into();
        }
        output
            .write_all(format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes())
            .await?;
        output.write_all(&body).await?;
    }
    Ok(())
}

async fn read_body(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut line) = (None, Vec::new());
    while input.read_until(b'\n', &mut line).await? > 0 {
        let header = String::from_utf8_lossy(&std::mem::take(&mut line)).to_ascii_lowercase();
        if let Some((_, value)) = header.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| header.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body).await?;
            return Ok(Some(body));
        }
    }
    Ok(None)
}

fn is_sound(body: &[u8]) -> bool {
    let Ok(message) = serde_json::from_slice::<Value>(body) else {
        return false;
    };
    if message.get("method").is_none() {
        return serde_json::from_value::<Response>(message).is_ok();
    }
    serde_json::from_value::<Request>(message).is_ok_and(|request| {
        let (method, _, params) = request.into_parts();
        method != "textDocument/didChange"
            || serde_json::from_value::<DidChangeTextDocumentParams>(params.unwrap_or_default())
                .is_ok()
    })
}

/// Editors send a buffer's stray bytes and halves of surrogate pairs as they are. What replaces them is as wide.
fn repaired(body: &[u8]) -> io::Result<String> {
    let body = without_lone_surrogates(&with_stray_bytes_masked(body));
    if is_sound(body.as_bytes()) {
        return Ok(body);
    }
    // Going on would mean editing a text that the client does not have. A client that restarts us sends it anew.
    if body.contains("/didChange\"") {
        return Err(io::Error::other(
            "a change to a document could not be decoded",
        ));
    }
    let message = serde_json::from_str::<Value>(&body).unwrap_or_default();
    let id = message
        .get("method")
        .and_then(|_| serde_json::from_value(message["id"].clone()).ok());
    Ok(json!({ "jsonrpc": "2.0", "id": id.unwrap_or(Id::Null), "method": MALFORMED }).to_string())
}

fn without_lone_surrogates(mut json: &str) -> String {
    const ESCAPE: usize = r"\ud800".len();

    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut whole = String::with_capacity(json.len());
    while let Some(start) = json.find('\\') {
        whole += &json[..start];
        json = &json[start..];
        let (kept, length) = match (unit(json), json.get(ESCAPE..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (&json[..2 * ESCAPE], 2 * ESCAPE),
            (Some(0xd800..0xe000), _) => (r"\ufffd", ESCAPE),
            _ if json.starts_with(r"\\") => (r"\\", 2),
            _ => (r"\", 1),
        };
        whole += kept;
        json = &json[length..];
    }
    whole + json
}
