//! The choices that shape every pattern of one block of checks.

use super::values::Scanner;
use crate::{args::UtcArgs, dialect::Dialect, input::Input};

#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub version: u32,
    pub dialect: Dialect,
    pub preserve_names: bool,
    /// Labels start with `define`.
    pub function_signature: bool,
    pub keep_comments: bool,
    /// Goes before a name, such as `%tmp1`, that looks like that of a numbered value.
    pub clash_prefix: &'a [u8],
    pub foreign_prefixes: &'a [String],
}

impl<'a> Style<'a> {
    /// `local` are the flags where the block goes. The script reads only some flags from them.
    pub fn new(input: &Input<'a>, local: &UtcArgs) -> Self {
        Style {
            version: input.args.version,
            dialect: input.dialect,
            preserve_names: local.preserve_names,
            function_signature: local.function_signature,
            keep_comments: local.check_inst_comments,
            clash_prefix: input.args.prefix_filecheck_ir_name.as_bytes(),
            foreign_prefixes: input.foreign_prefixes,
        }
    }

    pub fn scanner(&self) -> Scanner {
        Scanner {
            labels: self.version >= 5,
            bracket_ends_value: self.dialect.captures_before_brackets,
        }
    }
}
