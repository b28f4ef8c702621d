//! Finds the functions in the IR that a tool prints.

use bstr::ByteSlice;

use super::values::{is_word, local_name};
use crate::line::{line_at, lines_with};

/// A function's parts, as printed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Printed<'a> {
    /// From the `; Function Attrs:` comment.
    pub attributes: &'a [u8],
    /// Between `define` and the name: linkage, calling convention and return type.
    pub prelude: &'a [u8],
    pub name: &'a [u8],
    /// From `(` through `{`.
    pub signature: &'a [u8],
    pub body: &'a [u8],
}

/// With `as_script`, quoted names are overlooked, and a signature that the script misreads runs on into the next function.
pub(super) fn functions(output: &[u8], as_script: bool) -> Vec<Printed<'_>> {
    let mut functions = Vec::new();
    let mut consumed = 0;
    for line in lines_with(output, 0..output.len(), "define ") {
        if line.start < consumed || !line.text.trim_ascii_start().starts_with(b"define ") {
            continue;
        }
        if let Some((function, end)) = function_at(output, line.start, as_script) {
            functions.push(function);
            consumed = end;
        }
    }
    functions
}

fn function_at(output: &[u8], start: usize, as_script: bool) -> Option<(Printed<'_>, usize)> {
    let rest = output[start..].trim_ascii_start()["define".len()..].trim_ascii_start();
    let (prelude, rest) = rest.split_once_str("@")?;
    let (name, rest) = rest.split_at(match rest.strip_prefix(b"\"") {
        Some(quoted) if !as_script => quoted.find_byte(b'"')? + 2,
        _ => local_name(rest),
    });
    let is_on_one_line = !prelude.contains(&b'\n') && !name.contains(&b'\n');
    if name.is_empty() || !rest.starts_with(b"(") || !(as_script || is_on_one_line) {
        return None;
    }
    let length = if as_script {
        scripts_signature(rest)?
    } else {
        rest.find_byte(b'\n')?
    };
    let (signature, rest) = rest.split_at(length);
    let close = rest
        .find_iter("\n}")
        .find(|&at| matches!(rest.get(at + 2), None | Some(b'\n')))?;
    let attributes = attributes_above(output, start).unwrap_or_default();
    let function = Printed {
        attributes,
        prelude,
        name,
        signature,
        body: &rest[1..close + 1],
    };
    signature
        .ends_with(b"{")
        .then_some((function, output.len() - rest.len() + close))
}

/// The script ends the arguments at a `)` after a name, if the next `{` ends its line.
fn scripts_signature(text: &[u8]) -> Option<usize> {
    let ends_arguments =
        |&at: &usize| at == 1 || is_word(text[at - 1]) || b".-".contains(&text[at - 1]);
    text.find_iter(")").filter(ends_arguments).find_map(|at| {
        let end = at + text[at..].find_byte(b'{')? + 1;
        (text.get(end) == Some(&b'\n')).then_some(end)
    })
}

/// The script checks no attributes at all if they have a quote or the like.
fn attributes_above(output: &[u8], start: usize) -> Option<&[u8]> {
    let attributes = line_at(output, start.checked_sub(1)?)
        .text
        .strip_prefix(b"; Function Attrs: ")?;
    attributes
        .iter()
        .all(|&byte| is_word(byte) || b" ():,".contains(&byte))
        .then_some(attributes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stray_define_does_not_run_on_into_the_next_function() {
        let output = b"define stray\ndefine void @f() {\n  ret void\n}\n";
        let preludes: Vec<_> = super::functions(output, false)
            .iter()
            .map(|function| function.prelude)
            .collect();
        assert_eq!(preludes, [b"void "]);
    }
}
