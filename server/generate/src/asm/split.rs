//! Picks the functions that get checks from llc's assembly, or from its dump of the selected DAG.

use bstr::ByteSlice;
use wavecheck_output::{Function, Syntax};

use crate::{
    dialect::Dialect,
    line::line_at,
    output::{Printed, read_as_script},
};

pub(crate) fn assembly(output: &[u8], dialect: Dialect) -> Vec<Printed<'_>> {
    let is_seen = |function: &Function| {
        dialect.finds_every_function || script_sees(output, function, dialect)
    };
    let printed = |(function, end): (&Function, usize)| {
        let (name, symbol) = (
            &output[function.name.clone()],
            &output[function.symbol.clone()],
        );
        let label = symbol
            .strip_prefix(b".L")
            .filter(|_| symbol != name)
            .unwrap_or(symbol);
        Printed {
            name,
            label,
            text: output[function.body.start..end].trim_ascii_end(),
        }
    };
    let mut functions = wavecheck_output::functions(output);
    functions.retain(|function| function.syntax == Syntax::Assembly);
    read_as_script(&functions, dialect, is_seen)
        .map(printed)
        .collect()
}

/// The script wants a label without quotes, right below the function's `.type`.
fn script_sees(output: &[u8], function: &Function, dialect: Dialect) -> bool {
    let (name, symbol) = (
        &output[function.name.clone()],
        &output[function.symbol.clone()],
    );
    let above = line_at(output, function.symbol.start - 1)
        .text
        .trim_ascii_start();
    (above.ends_with(b",@function") || above.starts_with(b".amdgpu_hsa_kernel "))
        && (symbol == name || dialect.private_labels && symbol.strip_prefix(b".L") == Some(name))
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
