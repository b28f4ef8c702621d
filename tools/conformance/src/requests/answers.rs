//! Sends every request, and sorts the replies into answers, refusals and errors.

use serde_json::{Value, json};

use super::Opened;
use crate::figure::{Case, Figure};
use crate::suite::Compiler;

const OF_DOCUMENT: [&str; 6] = [
    "textDocument/documentSymbol",
    "textDocument/foldingRange",
    "textDocument/semanticTokens/full",
    "textDocument/codeLens",
    "wavecheck/runs",
    "wavecheck/checkRanges",
];

const AT_POSITION: [&str; 7] = [
    "textDocument/hover",
    "textDocument/definition",
    "textDocument/references",
    "textDocument/documentHighlight",
    "textDocument/completion",
    "textDocument/codeAction",
    "textDocument/semanticTokens/range",
];

/// The views that compile much are asked for at this many positions only.
const COSTLY_POSITIONS: usize = 2;

/// The code of an error whose message is meant for the user.
const REQUEST_FAILED: i64 = -32803;

#[derive(Default)]
pub struct Answers {
    cases: Vec<Case>,
    refusals: usize,
}

pub(super) fn ask(opened: &mut Opened, offsets: &[usize]) -> Answers {
    let mut answers = Answers::default();
    for method in OF_DOCUMENT {
        answers.send(opened, method, 0, Value::Null, false);
    }
    for (turn, &offset) in offsets.iter().enumerate() {
        for method in AT_POSITION {
            answers.send(opened, method, offset, Value::Null, false);
        }
        // A name may be fixed, and a RUN line may print no function: such requests are refused with the reason.
        answers.send(
            opened,
            "textDocument/prepareRename",
            offset,
            Value::Null,
            true,
        );
        answers.send(opened, "textDocument/rename", offset, Value::Null, true);
        for kind in ["assembly", "compare", "reproducer"] {
            answers.send(opened, "wavecheck/view", offset, kind.into(), true);
        }
        if turn < COSTLY_POSITIONS {
            answers.send(opened, "wavecheck/passes", offset, "pass".into(), true);
            for kind in ["pass", "output", "preview"] {
                answers.send(opened, "wavecheck/view", offset, kind.into(), true);
            }
        }
    }
    answers
}

impl Answers {
    fn send(
        &mut self,
        opened: &mut Opened,
        method: &str,
        offset: usize,
        kind: Value,
        may_refuse: bool,
    ) {
        let buffer = opened.client.buffer(&opened.uri);
        // Each request takes the fields that it knows.
        let params = json!({
            "textDocument": { "uri": opened.uri },
            "uri": opened.uri,
            "position": buffer.position(offset),
            "range": buffer.range(offset..buffer.text.floor_char_boundary(offset + 200)),
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1 },
            "newName": "renamed",
            "kind": kind,
        });
        let is_refusal = |error: &Value| {
            may_refuse
                && error["code"] == REQUEST_FAILED
                && !error["message"].to_string().contains("bug of its own")
        };
        match opened.client.request(method, params) {
            Err(error) if !is_refusal(&error) => self.cases.push(Err(format!(
                "{}: {method} {kind}: {error}",
                opened.place(offset)
            ))),
            reply => {
                self.refusals += usize::from(reply.is_err());
                self.cases.push(Ok(()));
            }
        }
    }
}

pub fn figure<'a>(all: impl Iterator<Item = &'a Answers> + Clone, compiler: Compiler) -> Figure {
    let refusals: usize = all.clone().map(|answers| answers.refusals).sum();
    Figure::new(
        format!("requests are answered with {compiler}"),
        all.flat_map(|answers| answers.cases.iter().cloned()),
    )
    .with_notes([format!(
        "{refusals} of them are renames or views that are refused with a reason"
    )])
}
