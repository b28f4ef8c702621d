//! Writes the block of checks for one function under one prefix.

use bstr::ByteSlice;

use super::{
    body::Body, scope::Scope, scrub, style::Style, tbaa::AccessTypes, values::Context,
    variables::Variables,
};
use crate::{
    args::{CheckGlobals, UtcArgs},
    line::push_line,
};

pub(super) struct Block<'a> {
    pub prefix: &'a str,
    pub body: &'a Body,
    pub args: &'a UtcArgs,
    pub style: &'a Style<'a>,
    pub access_types: &'a AccessTypes,
}

impl Block<'_> {
    /// The block's lines, in place of the `old` patterns. The globals that they define are added to
    /// `scope`.
    pub fn write(&self, old: &[&[u8]], scope: &mut Scope) -> Vec<u8> {
        let signature = scrub::before(&self.body.signature, ";");
        let signature = match self.args.check_globals {
            CheckGlobals::None => scrub::attachments(signature),
            _ => signature.to_vec(),
        };
        let comment = if self.style.keep_comments {
            "; preds = "
        } else {
            ";"
        };
        let code: Vec<&[u8]> = self
            .body
            .text
            .lines()
            .map(|line| scrub::before(line, comment))
            .collect();

        let mut text = Vec::with_capacity(3 * self.body.text.len());
        let mut variables = Variables::new(self.style, self.access_types, scope);
        self.label(
            &mut text,
            &variables
                .patterns(&[&signature], Context::Line, &[])
                .concat(),
        );
        if !code.is_empty() {
            self.lines(&mut text, &variables.patterns(&code, Context::Line, old));
            push_line(&mut text, &[b";"]);
        }
        text
    }

    fn check(&self, text: &mut Vec<u8>, suffix: &str, pattern: &[&[u8]]) {
        text.extend_from_slice(b"; ");
        text.extend_from_slice(self.prefix.as_bytes());
        text.extend_from_slice(suffix.as_bytes());
        push_line(text, pattern);
    }

    fn label(&self, text: &mut Vec<u8>, signature: &[u8]) {
        let Style {
            version,
            function_signature,
            ..
        } = *self.style;
        if !self.body.attributes.is_empty() {
            self.check(text, ": Function Attrs: ", &[&self.body.attributes]);
        }
        let prelude: &[u8] = if version > 1 { &self.body.prelude } else { b"" };
        let keyword: &[u8] = match (function_signature, version) {
            (false, _) => b"",
            (true, 1) => b"define {{[^@]+}}",
            (true, _) => b"define ",
        };
        // A label cannot define variables, so those go on a line of their own.
        let in_label = if signature.contains_str("[[") {
            usize::from(version >= 3)
        } else {
            signature.len()
        };
        let (head, rest) = signature.split_at(in_label);
        self.check(
            text,
            "-LABEL: ",
            &[keyword, prelude, b"@", &self.body.name, head],
        );
        if !rest.is_empty() {
            self.check(text, "-SAME: ", &[rest]);
        }
    }

    fn lines(&self, text: &mut Vec<u8>, patterns: &[Vec<u8>]) {
        let adjacent = if self.args.filters.leave_gaps() {
            ":  "
        } else {
            "-NEXT:  "
        };
        let mut after_gap = false;
        for (pattern, printed) in patterns.iter().zip(self.body.text.lines()) {
            if !pattern.is_empty() {
                let suffix = if std::mem::take(&mut after_gap) {
                    ":       "
                } else {
                    adjacent
                };
                self.check(text, suffix, &[pattern]);
            } else if self.style.version >= 7
                && printed.is_empty()
                && !(self.style.dialect.repairs_checks && after_gap)
            {
                // After a skipped comment the script's `-EMPTY` would look at the wrong line.
                self.check(text, "-EMPTY:", &[]);
            } else {
                after_gap = true;
            }
        }
    }
}
