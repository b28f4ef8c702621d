//! `DEFINE:` and `REDEFINE:`, and expanding what they define.

use std::ops::Range;

use crate::error::{ErrorKind, ScriptError, within};
use crate::{Text, limits, substitution};

/// One `DEFINE:` or `REDEFINE:` directive.
#[derive(Clone, Debug)]
pub struct Definition {
    /// With its `%{` and `}`.
    pub name: Text,
    pub value: Text,
    /// From the keyword to the end of the last continuation line.
    pub range: Range<usize>,
    pub redefines: bool,
}

impl Definition {
    pub(crate) fn parse(
        body: &Text,
        range: Range<usize>,
        redefines: bool,
    ) -> Result<Definition, ScriptError> {
        let equals = body
            .find('=')
            .ok_or_else(|| ErrorKind::DefinitionWithoutValue.at(range.clone()))?;
        let name = body.part(0..equals).trimmed();
        let inner = name
            .strip_prefix("%{")
            .and_then(|name| name.strip_suffix('}'))
            .unwrap_or_default();
        if !inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            || !inner
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        {
            return Err(ErrorKind::BadName(name.to_string()).at(name.range()));
        }
        let value = body.part(equals + 1..body.len()).trimmed();
        Ok(Definition {
            name,
            value,
            range,
            redefines,
        })
    }

    /// Whether the directive is the right one of the two, given those before it.
    pub(crate) fn validate(&self, earlier: &[Definition]) -> Result<(), ScriptError> {
        let exists = substitution::is_builtin(&self.name)
            || earlier.iter().any(|other| *other.name == *self.name);
        match (self.redefines, exists) {
            (false, true) => {
                Err(ErrorKind::AlreadyDefined(self.name.to_string()).at(self.name.range()))
            }
            (true, false) => {
                Err(ErrorKind::NotDefined(self.name.to_string()).at(self.name.range()))
            }
            _ => Ok(()),
        }
    }
}

/// Expands `definitions` in `text`.
///
/// As in lit, each name is replaced once, the last defined first, so a value can use only names
/// that were defined before its own. `REDEFINE:` changes a value and keeps its place in that order.
pub(crate) fn expand(mut text: Text, definitions: &[Definition]) -> Result<Text, ScriptError> {
    let defined = definitions
        .iter()
        .rev()
        .filter(|definition| !definition.redefines);
    let builtin = definitions
        .iter()
        .filter(|definition| substitution::is_builtin(&definition.name));
    for name in defined
        .chain(builtin)
        .map(|definition| definition.name.as_str())
    {
        if !text.contains(name) {
            continue;
        }
        let Some(latest) = definitions
            .iter()
            .rfind(|definition| *definition.name == *name)
        else {
            continue;
        };
        let size = text.len() + text.matches(name).count() * latest.value.len();
        within(
            size,
            limits::COMMAND_BYTES,
            "bytes in one command",
            latest.range.clone(),
        )?;
        let replaced = text.rewrite(|index, result| {
            text.has_syntax(index, name).then(|| {
                result.push(&latest.value);
                name.len()
            })
        });
        text = replaced.with_percents_escaped();
    }
    Ok(text)
}
