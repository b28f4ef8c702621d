//! Variable names: their syntax, and what earlier patterns have declared about them.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{PatternError, number::NumberFormat};
use crate::variables::Variable;

/// Takes a name from the front of `text`, or leaves `text` as it is.
pub(super) fn take_name<'a>(text: &mut &'a [u8]) -> Result<&'a [u8], PatternError> {
    let sigil = usize::from(matches!(text.first(), Some(b'$' | b'@')));
    let word = text[sigil..]
        .iter()
        .take_while(|b| b.is_ascii_alphanumeric() || **b == b'_')
        .count();
    if word == 0 || text[sigil].is_ascii_digit() {
        return Err(not_a_name(text));
    }
    let name;
    (name, *text) = text.split_at(sigil + word);
    Ok(name)
}

/// Checks that all of `text` is a name that a test may define.
pub(super) fn validate_name(text: &[u8]) -> Result<(), PatternError> {
    if take_name(&mut &*text)?.len() < text.len() || text.starts_with(b"@") {
        return Err(not_a_name(text));
    }
    Ok(())
}

fn not_a_name(text: &[u8]) -> PatternError {
    let text = text.as_bstr();
    format!("'{text}' is not a variable name: a letter or '_', then letters, digits and '_'").into()
}

#[derive(Clone, Copy, Default)]
pub(super) struct NumberDeclaration {
    pub format: NumberFormat,
    /// The line that defines it, if that came before any use.
    pub line: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Declarations {
    strings: FxHashSet<Variable>,
    numbers: FxHashMap<Variable, NumberDeclaration>,
    /// Whether a pattern has named a numeric variable, whose meaning depends on earlier patterns.
    pub saw_number: bool,
}

impl Declarations {
    pub fn define_string(&mut self, name: &[u8]) -> Result<Variable, PatternError> {
        validate_name(name)?;
        if !self.numbers.is_empty() && self.numbers.contains_key(&Variable::number(name)) {
            return Err(format!("'{}' is already a numeric variable", name.as_bstr()).into());
        }
        let variable = Variable::string(name);
        self.strings.insert(variable);
        Ok(variable)
    }

    pub fn define_number(
        &mut self,
        name: &[u8],
        declaration: NumberDeclaration,
    ) -> Result<(), PatternError> {
        self.saw_number = true;
        validate_name(name)?;
        if self.strings.contains(&Variable::string(name)) {
            return Err(format!("'{}' is already a string variable", name.as_bstr()).into());
        }
        if self
            .numbers
            .entry(Variable::number(name))
            .or_insert(declaration)
            .format
            != declaration.format
        {
            return Err(format!("'{}' had another format earlier", name.as_bstr()).into());
        }
        Ok(())
    }

    /// The variable's format. One that is used before its definition is unsigned.
    pub fn use_number(
        &mut self,
        name: &[u8],
        line: Option<usize>,
    ) -> Result<NumberFormat, PatternError> {
        self.saw_number = true;
        let declaration = self.numbers.entry(Variable::number(name)).or_default();
        if line.is_some() && declaration.line == line {
            return Err(format!(
                "'{}' cannot be used in the directive that defines it",
                name.as_bstr()
            )
            .into());
        }
        Ok(declaration.format)
    }
}
