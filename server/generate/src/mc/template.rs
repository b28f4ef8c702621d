//! Writes a test's instructions from the template in its first comments.
//!
//! ```text
//! //  INSTS=
//! //      v_mov_b32 v5, SRC
//! //
//! //  SRC=
//! //      v1
//! //      s1
//! ```

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use wavecheck_testfile::Language;

use super::statement::statements;
use crate::{
    dialect::Dialect,
    line::{Line, lines, lines_with, push_line},
    outcome::Refusal,
};

const START: &str = "//  INSTS=";

/// Ends the expansion of a token that stands for itself. LLVM's longest tests have a few percent of this.
const MOST_BYTES: usize = 32 << 20;

pub(super) fn is_in(text: &[u8]) -> bool {
    start(text).is_some()
}

fn code<'a>(line: &Line<'a>) -> &'a [u8] {
    line.text
        .split_str("#")
        .next()
        .unwrap_or_default()
        .trim_ascii_end()
}

fn start(text: &[u8]) -> Option<Line<'_>> {
    lines_with(text, 0..text.len(), START).find(|line| code(line) == START.as_bytes())
}

/// `text` with the statements of its template in place of its own, if it has one.
pub(crate) fn expanded(text: &[u8], dialect: Dialect) -> Result<Option<Vec<u8>>, Refusal> {
    let Some(start) = start(text).filter(|_| dialect.mc_templates) else {
        return Ok(None);
    };
    let broken = |line: Line, message: &str| Refusal::BadTemplate {
        range: line.range(),
        message: message.into(),
    };
    let mut tokens: Vec<(&[u8], Vec<&[u8]>)> = Vec::new();
    let mut is_open = false;
    for line in lines(text, start.start..text.len()).take_while(|line| line.text.starts_with(b"//"))
    {
        let content = &code(&line)[2..];
        let word = content.trim_ascii_start();
        match (
            content.len() - word.len(),
            word.strip_suffix(b"=").map(<[u8]>::trim_ascii),
            tokens.last_mut(),
        ) {
            _ if word.is_empty() => is_open = false,
            (6, _, Some((_, values))) if is_open => values.push(word),
            _ if is_open => {
                return Err(broken(line, "a value must stand six spaces after the `//`"));
            }
            (2, Some(name @ [_, ..]), _) => {
                if tokens.iter().any(|(known, _)| *known == name) {
                    return Err(broken(line, "this token is defined twice"));
                }
                tokens.push((name, Vec::new()));
                is_open = true;
            }
            _ => return Err(broken(line, "expected `NAME=` two spaces after the `//`")),
        }
    }

    // Each statement that stays keeps its checks and comments, so that they are judged like any others.
    let old: Vec<Line> = statements(text, 0..text.len(), Language::Assembly).collect();
    let ends = old
        .iter()
        .skip(1)
        .map(|line| line.start)
        .chain([text.len()]);
    let paragraphs: FxHashMap<&[u8], &[u8]> =
        (old.iter().zip(ends).filter(|_| dialect.keeps_other_text))
            .map(|(line, end)| (line.text, text[line.start..end].trim_ascii_end()))
            .collect();
    let mut new = Vec::new();
    push_line(
        &mut new,
        &[text[..old.first().map_or(text.len(), |line| line.start)].trim_ascii_end()],
    );
    let (mut pending, mut work) = (vec![b"INSTS".to_vec()], 0);
    while let Some(line) = pending.pop() {
        match tokens.iter().find(|(name, _)| line.contains_str(name)) {
            Some((name, values)) => {
                work += values
                    .iter()
                    .map(|value| value.len() + line.len())
                    .sum::<usize>();
                if work > MOST_BYTES {
                    return Err(broken(
                        start,
                        "it yields too many instructions; does a token stand for itself?",
                    ));
                }
                pending.extend(
                    values
                        .iter()
                        .rev()
                        .map(|value| line.replacen(name, value, 1)),
                );
            }
            None => push_line(
                &mut new,
                &[b"\n", paragraphs.get(&line[..]).copied().unwrap_or(&line)],
            ),
        }
    }
    Ok(Some(new))
}
