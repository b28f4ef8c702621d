//! Names the variables of `!tbaa` tags after the type that is accessed, from version 6 on.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::style::Style;
use super::values::{is_word, node};

/// For each tag, such as `!4`, the start of its variable's name, such as `INT_`.
#[derive(Debug, Default, Hash)]
pub(super) struct AccessTypes(BTreeMap<Vec<u8>, Vec<u8>>);

impl AccessTypes {
    /// Empty unless every tag in `output` leads to a named type.
    pub fn of(output: &[u8], style: &Style) -> Self {
        let tags = output
            .find_iter("!tbaa ")
            .map(|at| &output[at + "!tbaa ".len()..]);
        let mut tags = tags
            .map(|rest| &rest[..node(rest)])
            .filter(|tag| !tag.is_empty());
        let Some(first) = (style.version >= 6).then(|| tags.next()).flatten() else {
            return Self::default();
        };
        let operands: FxHashMap<&[u8], &[u8]> = (output.lines())
            .filter(|line| node(line) > 0)
            .filter_map(|line| line.strip_suffix(b"}")?.split_once_str(" = !{"))
            .collect();
        let operand = |node: &[u8], index| {
            operands
                .get(node)?
                .split_str(",")
                .nth(index)
                .map(<[u8]>::trim_ascii)
        };
        let entries = std::iter::once(first).chain(tags).map(|tag| {
            let name = operand(operand(tag, 1)?, 0)?
                .strip_prefix(b"!\"")?
                .strip_suffix(b"\"")?;
            Some((tag.to_vec(), prefix_for(name, style.dialect.repairs_checks)))
        });
        AccessTypes(entries.collect::<Option<_>>().unwrap_or_default())
    }

    pub fn prefix(&self, tag: &[u8]) -> &[u8] {
        self.0.get(tag).map_or(b"", Vec::as_slice)
    }
}

fn prefix_for(type_name: &[u8], repair: bool) -> Vec<u8> {
    let plain = |name| {
        if <[u8]>::starts_with(name, b"omnipotent") {
            b"char"
        } else {
            name
        }
    };
    let name = match type_name.split_once_str(" ") {
        Some((level, pointee)) if level.starts_with(b"p") => [plain(pointee), b"ptr"].concat(),
        _ if type_name.starts_with(b"any") => b"anyptr".to_vec(),
        _ => plain(type_name).to_vec(),
    };
    let spell = |byte: u8| match byte == b' ' || (repair && !is_word(byte)) {
        true => b'_',
        false => byte.to_ascii_uppercase(),
    };
    name.into_iter().map(spell).chain([b'_']).collect()
}
