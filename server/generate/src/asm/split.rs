//! Finds the body of each function in llc's assembly, or in its dump of the selected DAG.

use bstr::ByteSlice;
use memchr::memmem::Finder;

use crate::{
    dialect::Dialect,
    line::{Line, line_at, lines},
    output::{Printed, unquoted},
};

/// A body runs from the line after its label to the last line before `.Lfunc_end` or `.section`.
pub(crate) fn assembly(output: &[u8], dialect: Dialect) -> Vec<Printed<'_>> {
    let header = Finder::new(",@function");
    let (function_end, section) = (Finder::new(".Lfunc_end"), Finder::new(".section"));
    let mut functions = Vec::new();
    let mut from = 0;
    while let Some(found) = header.find(&output[from..]) {
        let line = line_at(output, from + found);
        from = line.end;
        let Some((name, label, start)) = label_after(output, line, dialect) else {
            continue;
        };
        let rest = &output[start..];
        let opens_line = |at: usize| {
            rest[..at]
                .rfind_not_byteset(" \t")
                .is_some_and(|last| rest[last] == b'\n')
        };
        let closes = |&at: &usize| {
            let number = &line_at(rest, at).text.trim_ascii_start();
            let number = number
                .strip_prefix(b".Lfunc_end")
                .and_then(|rest| rest.strip_suffix(b":"));
            (opens_line(at) || dialect.finds_every_function && at == 0)
                && number.is_some_and(|digits| digits.iter().all(u8::is_ascii_digit))
        };
        let end = function_end.find_iter(rest).find(closes);
        let Some(end) = section
            .find_iter(&rest[..end.unwrap_or(rest.len())])
            .find(|&at| opens_line(at))
            .or(end)
        else {
            break;
        };
        functions.push(Printed {
            name,
            label,
            text: rest[..end].trim_ascii_end(),
        });
        from = start + end;
    }
    functions
}

/// For the line `.type f,@function`: the function's name, its label, and where its body starts.
fn label_after<'a>(
    output: &'a [u8],
    header: Line<'a>,
    dialect: Dialect,
) -> Option<(&'a [u8], &'a [u8], usize)> {
    let symbol = header
        .text
        .strip_suffix(b",@function")?
        .split_once_str(".type")?
        .1
        .trim_ascii_start();
    let mut below = lines(output, header.end..output.len());
    let line = if dialect.finds_every_function {
        let mut own = below.take_while(|line| !line.text.ends_with(b",@function"));
        own.find(|line| {
            line.text
                .strip_prefix(symbol)
                .is_some_and(|rest| rest.starts_with(b":"))
        })?
    } else {
        below.find(|line| {
            !line
                .text
                .trim_ascii_start()
                .starts_with(b".amdgpu_hsa_kernel ")
        })?
    };
    let comment = line.text.strip_prefix(symbol)?.strip_prefix(b":")?;
    let commented = comment.split_once_str("@").map(|(_, name)| unquoted(name));
    let private = symbol
        .strip_prefix(b".L")
        .filter(|_| dialect.private_labels);
    if dialect.finds_every_function {
        let label = private
            .filter(|_| commented != Some(symbol))
            .unwrap_or(symbol);
        return Some((commented.unwrap_or(unquoted(label)), label, line.end));
    }
    // With no comment to say otherwise, the script takes a leading underscore for a mangling prefix.
    let names = [symbol.strip_prefix(b"_"), private, Some(symbol)];
    let name = names
        .into_iter()
        .flatten()
        .find(|name| comment.is_empty() || commented == Some(name))?;
    Some((name, name, line.end))
}

/// The first block's DAG for each function, as `-debug-only=isel` prints it.
pub(crate) fn selection_dags(output: &[u8]) -> Vec<Printed<'_>> {
    let dumps = output.split_str("Selected selection DAG: %bb.0 '").skip(1);
    dumps
        .filter_map(|dump| {
            let (title, rest) = dump.split_once_str("\n")?;
            let (name, _) = title.split_once_str(":")?;
            let (text, _) = rest.split_once_str("\nTotal amount of phi nodes to update:")?;
            Some(Printed {
                name,
                label: name,
                text,
            })
        })
        .collect()
}
