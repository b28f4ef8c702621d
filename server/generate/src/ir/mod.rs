//! Generates the checks of IR tests, as `update_test_checks.py` does.
//!
//! `output` and `body` read what the tool printed. `variables` turns its lines into patterns, with
//! the names that `stable` takes over from the old checks. `block` and `globals` write check lines,
//! `checker` picks their prefixes, and `layout` puts them into the test.

mod align;
mod authorship;
mod block;
mod body;
mod checker;
mod globals;
mod layout;
mod output;
mod previous;
mod restraint;
mod scope;
mod scrub;
mod stable;
mod style;
mod tbaa;
mod values;
mod variables;

use bstr::BString;
use bytes::Bytes;

pub(crate) use self::{
    authorship::could_write,
    previous::{labelled_function, without_global_variables},
    scrub::spacing,
};
use crate::{
    args::UtcArgs, dialect::Dialect, draft::Draft, input::Input, output::unquoted, run::Format,
};

pub(crate) fn draft(input: &Input) -> Draft {
    let layout = if input.args.include_generated_funcs {
        layout::at_end
    } else {
        layout::within_functions
    };
    Draft {
        sections: layout(input),
        stop: None,
    }
}

pub(crate) fn bodies(
    args: &UtcArgs,
    _: Dialect,
    _: Format,
    output: &[u8],
) -> Vec<(BString, Bytes)> {
    (output::functions(output, false).iter())
        .map(|function| {
            (
                unquoted(function.name).into(),
                body::scrubbed(function.body, args).into(),
            )
        })
        .collect()
}
