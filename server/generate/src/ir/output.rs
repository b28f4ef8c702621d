//! Splits the functions in the IR that a tool prints into the parts that are checked apart.

use bstr::ByteSlice;

use super::values::is_word;
use crate::line::line_at;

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
    let functions = wavecheck_output::ir_functions(output);
    let mut rest = functions.iter();
    std::iter::from_fn(|| {
        let function = rest.find(|function| {
            output[function.symbol.end] == b'(' && !(as_script && function.symbol != function.name)
        })?;
        let (start, arguments) = (function.range.start, function.symbol.end);
        let (signature_end, last) = match as_script {
            true => {
                let end = arguments + scripts_signature(&output[arguments..])?;
                (
                    end,
                    [function]
                        .into_iter()
                        .chain(&mut rest)
                        .find(|last| last.body.start > end)?,
                )
            }
            false => (line_at(output, start).range().end, function),
        };
        let prelude = output[start..function.symbol.start - 1].trim_ascii_start();
        Some(Printed {
            attributes: attributes_above(output, start).unwrap_or_default(),
            prelude: prelude["define".len()..].trim_ascii_start(),
            name: &output[function.symbol.clone()],
            signature: &output[arguments..signature_end],
            body: &output[last.body.clone()],
        })
    })
    .collect()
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
