//! `%if condition %{ text %} %else %{ text %}`.

use crate::error::{ErrorKind, ScriptError, within};
use crate::{Condition, Text, limits};

/// Replaces each `%if` in `text` with the branch that `holds` picks.
pub(crate) fn choose_branches(
    text: Text,
    holds: &dyn Fn(&Condition) -> bool,
) -> Result<Text, ScriptError> {
    if text.find_syntax(0, "%if ").is_none() {
        return Ok(text);
    }
    Parser {
        text: &text,
        position: 0,
        holds,
    }
    .branch(0)
}

struct Parser<'a> {
    text: &'a Text,
    position: usize,
    holds: &'a dyn Fn(&Condition) -> bool,
}

impl Parser<'_> {
    /// Reads to the end of the text or, inside a conditional, up to the closing `%}`.
    fn branch(&mut self, depth: usize) -> Result<Text, ScriptError> {
        let mut result = Text::default();
        while let Some(index) = self.text.find_syntax(self.position, "%") {
            result.push_part(self.text, self.position..index);
            self.position = index;
            if depth > 0 && self.text.has_syntax(index, "%}") {
                return Ok(result);
            } else if self.text.has_syntax(index, "%if ") {
                result.push(&self.conditional(depth + 1)?);
            } else {
                result.push_part(self.text, index..index + 1);
                self.position += 1;
            }
        }
        result.push_part(self.text, self.position..self.text.len());
        self.position = self.text.len();
        Ok(result)
    }

    fn conditional(&mut self, depth: usize) -> Result<Text, ScriptError> {
        let start = self.position;
        let keyword = self.text.source_range(start..start + "%if".len());
        within(depth, limits::NESTING, "levels of nesting", keyword.clone())?;
        let missing = |missing| ErrorKind::BadConditional { missing }.at(keyword.clone());

        let open = self
            .text
            .find_syntax(start, "%{")
            .ok_or_else(|| missing("%{"))?;
        let condition = Condition::parse(self.text.part(start + "%if ".len()..open).trimmed())?;
        self.position = open;
        let mut block = |parser: &mut Self| {
            parser
                .eat("%{")
                .then_some(())
                .ok_or_else(|| missing("%{"))?;
            let text = parser.branch(depth)?;
            parser
                .eat("%}")
                .then_some(text)
                .ok_or_else(|| missing("%}"))
        };
        let then = block(self)?;
        let otherwise = self
            .eat("%else")
            .then_some(&mut block)
            .map(|block| block(self))
            .transpose()?;
        Ok(if (self.holds)(&condition) {
            then
        } else {
            otherwise.unwrap_or_default()
        })
    }

    /// Skips white space and `syntax`, or nothing.
    fn eat(&mut self, syntax: &str) -> bool {
        let index = self.text.len() - self.text[self.position..].trim_start().len();
        let found = self.text.has_syntax(index, syntax);
        if found {
            self.position = index + syntax.len();
        }
        found
    }
}
