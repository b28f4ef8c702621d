//! The choices that shape every pattern of one block of checks.

use std::borrow::Cow;

use super::values::Scanner;
use crate::{escape::escape, input::Input, release::Release, settings::Settings};

#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub version: u32,
    pub release: Release,
    /// Depart from the script where its checks could not pass.
    pub repair: bool,
    pub preserve_names: bool,
    /// Labels start with `define`.
    pub function_signature: bool,
    pub keep_comments: bool,
    /// Goes before a name, such as `%tmp1`, that looks like that of a numbered value.
    pub clash_prefix: &'a [u8],
    pub foreign_prefixes: &'a [String],
}

impl<'a> Style<'a> {
    /// `local` are the settings where the block goes. The script reads only some flags from them.
    pub fn new(input: &Input<'a>, local: &Settings) -> Self {
        Style {
            version: input.settings.version,
            release: input.release,
            repair: !input.force,
            preserve_names: local.preserve_names,
            function_signature: local.function_signature,
            keep_comments: local.check_inst_comments,
            clash_prefix: input.settings.prefix_filecheck_ir_name.as_bytes(),
            foreign_prefixes: input.foreign_prefixes,
        }
    }

    pub fn scanner(&self) -> Scanner {
        Scanner {
            labels: self.version >= 5,
            bracket_ends_value: self.release.captures_before_brackets,
        }
    }

    /// Output text as the start of a pattern.
    pub fn literal<'text>(&self, text: &'text [u8]) -> Cow<'text, [u8]> {
        if self.repair || self.release.escapes_output {
            escape(text)
        } else {
            Cow::Borrowed(text)
        }
    }
}
