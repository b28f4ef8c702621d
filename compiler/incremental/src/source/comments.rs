//! Decides whether a test means the same without its comments and blank lines.
//!
//! It may not: YAML takes a block's indentation from its first line, even if that is a comment.

use std::sync::Arc;

use bstr::ByteSlice;
use memchr::memmem;
use wavecheck_testfile::{Item, ItemKind, Language, TestFile, line_at};

use super::code::{Entity, missing_marker};

pub(super) fn are_inert(file: &TestFile, entities: &[Arc<Entity>]) -> bool {
    let text = file.text();
    // LLVM ends a comment at a carriage return, and may end the input at a NUL.
    memchr::memchr2_iter(b'\r', 0, text).all(|at| text[at..].starts_with(b"\r\n"))
        && entities.iter().all(|entity| entity.is_closed)
        && (file.language() == Language::Ir || yaml_is_inert(file, entities))
}

/// Whether every string in `code`, which is that of `item`, is closed, and it has no block comment of IR.
pub(super) fn is_closed(item: &Item, code: &[u8]) -> bool {
    if !item.is_ir() {
        return b"'\""
            .iter()
            .all(|&quote| memchr::memchr_iter(quote, code).count().is_multiple_of(2));
    }
    let mut quoted = false;
    for at in memchr::memchr2_iter(b'"', b'/', code) {
        if code[at] == b'"' {
            quoted = !quoted;
        } else if !quoted && code[at..].starts_with(b"/*") {
            return false;
        }
    }
    !quoted
}

fn yaml_is_inert(file: &TestFile, entities: &[Arc<Entity>]) -> bool {
    let (text, items) = (file.text(), file.items());
    let start_of = |index: usize| items.get(index).map_or(text.len(), |it| it.range().start);
    memmem::find(text, b"\n\t").is_none()
        && items
            .iter()
            .enumerate()
            .all(|(index, item)| match item.kind() {
                _ if item.is_ir() => true,
                ItemKind::DocumentMarker if item.text().starts_with(b"---") => {
                    let rest = &items[index + 1..];
                    let module = &rest[..rest.iter().take_while(|item| item.is_ir()).count()];
                    let block = item.range().end..start_of(index + 1 + module.len());
                    module_is_inert(&text[block], module)
                }
                _ => {
                    let after = &text[item.range().end..start_of(index + 1)];
                    let follows_end = entities[..index].last().is_none_or(|it| is_ended(&it.text));
                    item.is_well_formed()
                        && (missing_marker(item).is_empty()
                            || follows_end && item.text().starts_with(b"name:"))
                        && document_is_inert(item.text(), &entities[index].text, after)
                }
            })
}

/// Any of the module's items may come first in a slice, so each must set the block's indentation.
fn module_is_inert(block: &[u8], module: &[Item]) -> bool {
    let Some(indent) = block_indent(block) else {
        return block.trim_ascii().is_empty();
    };
    let mut after_block = (block.lines())
        .filter(|line| !is_blank(line))
        .skip_while(|line| indent > 0 && indent_of(line) >= indent);
    after_block.all(|line| line.starts_with(b"#"))
        && module.iter().all(|item| indent_of(item.text()) == indent)
}

fn document_is_inert(document: &[u8], code: &[u8], after: &[u8]) -> bool {
    let body_indent = |text: &[u8]| {
        let key = memmem::find_iter(text, b"body:")
            .find(|&at| is_blank(&text[line_at(text, at).start..at]))?;
        block_indent(text[key..].split_once_str("\n")?.1)
    };
    // Without a closing `...`, an indented `#` line still belongs to the body.
    let ends_here = is_ended(code) || block_indent(after).is_none_or(|indent| indent == 0);
    // Without its `|`, the body is YAML, in which `;` starts no comment.
    let is_block = |line: &[u8]| !line.starts_with(b"body:") || line.ends_with(b"|");
    ends_here && code.lines().all(is_block) && body_indent(document) == body_indent(code)
}

fn is_ended(code: &[u8]) -> bool {
    code.lines().next_back() == Some(b"...")
}

/// The indentation of the first line with text, unless a longer blank line comes first, which YAML rejects.
fn block_indent(block: &[u8]) -> Option<usize> {
    let mut longest_blank = 0;
    for line in block.lines() {
        if indent_of(line) < line.len() {
            return Some(indent_of(line)).filter(|&indent| indent == 0 || indent >= longest_blank);
        }
        longest_blank = longest_blank.max(line.len());
    }
    None
}

fn indent_of(line: &[u8]) -> usize {
    line.iter().take_while(|&&byte| byte == b' ').count()
}

fn is_blank(line: &[u8]) -> bool {
    indent_of(line) == line.len()
}
