//! IR has a typed pointer, such as `i32 addrspace(1)*`.
//!
//! LLVM has only opaque pointers, and reads that as `ptr addrspace(1)`. This is a hint.
//!
//! Fix: rewrites them all. It is safe.

use bstr::ByteSlice;
use wavecheck_check::count;
use wavecheck_script::Edit;
use wavecheck_testfile::{Token, TokenKind};

use crate::lint::{Finding, Lint, Rule, Subject};

pub(super) const LINT: Lint = Lint {
    code: "typed-pointer",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let edits: Vec<Edit> = subject
        .survey
        .edits(|facts| &facts.typed_pointers)
        .collect();
    let Some(first) = edits.first() else {
        return Vec::new();
    };
    let message = format!(
        "LLVM has only opaque pointers, so write `{}`; the test has {}",
        first.text.as_bstr(),
        count(edits.len(), "typed pointer")
    );
    let hint = Finding::hint(
        LINT.code,
        edits.iter().map(|edit| edit.range.clone()),
        message,
    );
    hint.map(|hint| hint.with_safe_fix("Use opaque pointers", edits))
        .into_iter()
        .collect()
}

/// The opaque form of each outermost typed pointer among `tokens`.
pub(in crate::lint) fn rewrites(text: &[u8], tokens: &[Token]) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut rest = tokens;
    while let Some(star) = rest.iter().rposition(|token| token.text(text) == b"*") {
        let start = type_start(text, &rest[..=star]);
        if let Some(start) = start {
            let range = rest[start].range.start..rest[star].range.end;
            let space = address_space(text, &rest[..star])
                .map(|at| &text[rest[at].range.start..rest[star - 1].range.end]);
            // Comments may lie inside a type that runs over several lines.
            if !text[range.clone()].contains(&b'\n') {
                edits.push(Edit::replace(
                    range,
                    bstr::join(" ", [&b"ptr"[..]].into_iter().chain(space)),
                ));
            }
        }
        rest = &rest[..start.unwrap_or(star)];
    }
    edits.reverse();
    edits
}

/// Where the type that ends `tokens` begins.
fn type_start(text: &[u8], mut tokens: &[Token]) -> Option<usize> {
    loop {
        let (last, before) = tokens.split_last()?;
        tokens = match last.text(text) {
            b"*" => &before[..address_space(text, before).unwrap_or(before.len())],
            // A function's parameters, or the address space of `ptr`.
            b")" => &tokens[..address_space(text, tokens).or_else(|| opening(text, tokens))?],
            b"]" | b"}" | b">" => return opening(text, tokens),
            _ => {
                return matches!(last.kind, TokenKind::Word | TokenKind::Local)
                    .then_some(before.len());
            }
        };
    }
}

/// Where the `addrspace(N)` that ends `tokens` begins.
fn address_space(text: &[u8], tokens: &[Token]) -> Option<usize> {
    let start = tokens.len().checked_sub(4)?;
    (tokens[start].text(text) == b"addrspace" && tokens[start + 3].text(text) == b")")
        .then_some(start)
}

/// The bracket that the last token closes.
fn opening(text: &[u8], tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().rposition(|token| {
        match token.text(text) {
            b")" | b"]" | b"}" | b">" => depth += 1,
            b"(" | b"[" | b"{" | b"<" => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}
