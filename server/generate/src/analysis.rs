//! The generator for what an analysis prints, such as the cost model. It stands in for `update_analyze_test_checks.py`.

use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use regex::bytes::{Captures, Regex};

use crate::{
    args::UtcArgs,
    check::{Check, Place, Suffix},
    dialect::Dialect,
    draft::Draft,
    escape::wildcards,
    input::Input,
    ir::spacing,
    layout::{self, Block},
    line::push_line,
    output::{Found, Functions, Printed},
    prefixes,
    run::Format,
};

/// The passes whose output opens with a heading that the script knows. That of the uniformity analysis does not.
pub(crate) const PRINTERS: [&str; 5] = [
    "print<cost-model>",
    "print<scalar-evolution>",
    "print<branch-prob>",
    "print<access-info>",
    "print<da>",
];

pub(crate) fn draft(input: &Input) -> Draft {
    let outputs: Vec<_> = input
        .outputs
        .iter()
        .map(|output| split(output, input.dialect))
        .collect();
    layout::draft(input, &Functions::new(&outputs), block)
}

pub(crate) fn could_write(input: &Input, check: &Check, place: Place) -> bool {
    let fits = match check.suffix {
        Suffix::Label => check.pattern.starts_with(b"'") && check.pattern.ends_with(b"'"),
        Suffix::Plain => place.in_block && input.args.filters.leave_gaps(),
        Suffix::Next | Suffix::Empty => true,
        Suffix::Same | Suffix::Not | Suffix::Dag | Suffix::Count(_) => false,
    };
    let is_escape = |wildcard: &[u8]| wildcard.iter().all(|byte| br"{}\".contains(byte));
    fits && place.in_function && wildcards(check.pattern).all(is_escape)
}

pub(crate) fn bodies(
    args: &UtcArgs,
    dialect: Dialect,
    _: Format,
    output: &[u8],
) -> Vec<(BString, Bytes)> {
    let named = |function: &Printed| (function.name.into(), body(function, args).into());
    split(output, dialect).iter().map(named).collect()
}

/// Each text runs from a line such as `Printing analysis 'Cost Model Analysis' for function 'f':` to the next.
fn split(output: &[u8], dialect: Dialect) -> Vec<Printed<'_>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte);
    let reports = output.split_str("Printing analysis ").skip(1);
    reports
        .filter_map(|report| {
            let (heading, rest) = report.split_once_str("\n")?;
            let name = heading
                .split_once_str("' for function '")?
                .1
                .trim_ascii_end()
                .strip_suffix(b"':")?;
            let blank = rest
                .lines_with_terminator()
                .take_while(|line| line.trim_ascii().is_empty());
            let text = &rest[blank.map(<[u8]>::len).sum()..];
            (dialect.finds_every_function || name.iter().all(is_plain)).then_some(Printed {
                name,
                label: name,
                text,
            })
        })
        .collect()
}

fn body(function: &Printed, args: &UtcArgs) -> Vec<u8> {
    let text = spacing(&args.filters.apply(function.text), false);
    // Stress tests are long by design, so the script checks only how they end.
    match text
        .lines()
        .next_back()
        .filter(|_| function.name.starts_with(b"stress"))
    {
        Some(last) => last.to_vec(),
        None => text,
    }
}

fn block(input: &Input, name: &[u8], functions: &Functions) -> Block {
    let found = functions.get(name);
    let bodies: Vec<_> = (found.iter())
        .map(|found| match found {
            Found::Once(function) => Some(body(function, input.args)),
            _ => None,
        })
        .collect();
    let agreements = prefixes::of_equal_bodies(input.runs, input.prefixes.len(), found, &bodies);
    let mut text = Vec::new();
    let coverage = prefixes::cover(input.runs, input.dialect, &agreements, |_, prefix, body| {
        let lead = [b"; ", input.prefixes[prefix].as_bytes()].concat();
        push_line(&mut text, &[&lead, b"-LABEL: '", name, b"'"]);
        for line in literal(body, input.dialect).lines() {
            let directive: &[u8] = match input.args.filters.leave_gaps() {
                _ if line.is_empty() => b"-EMPTY:",
                true => b":  ",
                false => b"-NEXT:  ",
            };
            push_line(&mut text, &[&lead, directive, line]);
        }
        if !body.is_empty() {
            push_line(&mut text, &[b";"]);
        }
        !body.is_empty()
    });
    Block { text, coverage }
}

fn literal(body: &[u8], dialect: Dialect) -> Vec<u8> {
    static BRACES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{+|\}\}+").expect("the regex is a constant"));
    if !dialect.escapes_closing_braces || dialect.escapes_output && body.contains_str("[[") {
        return dialect.literal(body).into_owned();
    }
    let escape =
        |run: &Captures| [b"{{", &[b'\\', run[0][0]].repeat(run[0].len())[..], b"}}"].concat();
    BRACES.replace_all(body, escape).into_owned()
}
