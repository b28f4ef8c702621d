//! What machine code says of the IR that it came from.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};
use wavecheck_script::Edit;
use wavecheck_testfile::{ItemKind, TestFile};

use crate::{fields, machine_functions};

/// The group `kept` stays. A memory operand with an `offset` keeps that, as its alignment depends on it.
static IN_BODY: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:[-\w.$]+|"[^"]*")"#;
    let patterns = [
        format!(r"(?<way> (?:from|into|on)) (?:%ir\.{name}|@{name}|`[^`]*`)(?<offset> [-+] \d+)?"),
        r"(?<kept>(?:^\s*bb|%bb|%stack)\.\d+)\.[-\w.$]+".to_owned(),
        format!(r" \(%ir-block\.{name}\)"),
        format!(r"%ir-block\.{name}, "),
        r", ![a-z.]+ !\d+".to_owned(),
        r",? (?:debug-location|pcsections|mmra) !\d+".to_owned(),
    ];
    Regex::new(&patterns.join("|")).unwrap()
});

static STACK_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bname:\s*(?:'[^']*'|[^,}\s]+),\s*").unwrap());

pub(crate) fn removals(file: &TestFile) -> Vec<Edit> {
    let (text, mut edits) = (file.text(), Vec::new());
    let replacement = |found: &Captures| match (found.name("kept"), found.name("offset")) {
        (Some(kept), _) => kept.as_bytes().to_vec(),
        (_, Some(offset)) => [&found["way"], b" unknown-address", offset.as_bytes()].concat(),
        _ => Vec::new(),
    };
    for function in machine_functions(file) {
        let body = function.body_range().unwrap_or_default();
        let lines = function.code().filter(|line| body.contains(&line.start));
        let stack = fields::field(text, function, "stack").map(|stack| (stack, &STACK_NAME));
        for (range, pattern) in stack.into_iter().chain(lines.map(|line| (line, &IN_BODY))) {
            edits.extend(pattern.captures_iter(&text[range.clone()]).map(|found| {
                let all = found.get_match();
                Edit::replace(
                    range.start + all.start()..range.start + all.end(),
                    replacement(&found),
                )
            }));
        }
    }
    edits
}

/// Nothing if the section has a comment of an author's, which may be a check.
pub(crate) fn without_ir_section(file: &TestFile) -> Vec<Edit> {
    let items = file.items().iter();
    let mut section =
        items.take_while(|item| item.is_ir() || item.kind() == ItemKind::DocumentMarker);
    let Some(first) = section
        .next()
        .filter(|first| first.text().starts_with(b"---"))
    else {
        return Vec::new();
    };
    let range = first.range().start..section.last().unwrap_or(first).range().end;
    let mut comments = file.comments(range.start..range.end - 1);
    let is_printed = comments.all(|comment| {
        let printed = [
            "ModuleID = ",
            "Function Attrs: ",
            "preds = ",
            "No predecessors!",
        ];
        printed
            .iter()
            .any(|words| file.text()[comment.range.clone()].contains_str(words))
    });
    if !is_printed {
        return Vec::new();
    }
    [vec![Edit::delete(range)], removals(file)].concat()
}
