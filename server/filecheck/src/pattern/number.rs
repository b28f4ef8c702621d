//! Numeric formats and expressions, over integers of any size.

use num_bigint::{BigInt, Sign};

use super::Unusable;
use crate::variables::{Binding, Variable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Notation {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NumberFormat {
    pub notation: Notation,
    /// The least number of digits.
    pub precision: usize,
    /// Whether `0x` comes first.
    pub prefixed: bool,
}

impl NumberFormat {
    pub fn radix(self) -> u32 {
        match self.notation {
            Notation::Unsigned | Notation::Signed => 10,
            Notation::LowerHex | Notation::UpperHex => 16,
        }
    }

    /// A regex for every number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.notation {
            Notation::Unsigned => ("", ""),
            Notation::Signed => ("-?", ""),
            Notation::LowerHex => (self.prefix(), "a-f"),
            Notation::UpperHex => (self.prefix(), "A-F"),
        };
        let digit = format!("[0-9{letters}]");
        match self.precision {
            0 => format!("{lead}{digit}+"),
            least => format!("{lead}([1-9{letters}]{digit}*)?{digit}{{{least}}}"),
        }
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    /// `None` if the format has no way to write the number.
    pub fn write(self, number: &BigInt) -> Option<String> {
        let sign = match (number.sign(), self.notation) {
            (Sign::Minus, Notation::Signed) => "-",
            (Sign::Minus, _) => return None,
            _ => "",
        };
        let mut digits = number.magnitude().to_str_radix(self.radix());
        if self.notation == Notation::UpperHex {
            digits.make_ascii_uppercase();
        }
        Some(format!(
            "{sign}{}{digits:0>width$}",
            self.prefix(),
            width = self.precision
        ))
    }

    /// Reads text that `wildcard` or `write` accounts for.
    pub fn read(self, text: &[u8]) -> Option<BigInt> {
        BigInt::parse_bytes(text.get(self.prefix().len()..)?, self.radix())
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Constant(BigInt),
    Variable(Variable, String),
    Binary(Operator, Box<[Expression; 2]>),
}

impl Expression {
    /// The value, or `None` if it depends on an unknown one. `source` names it in a fault.
    pub fn evaluate(
        &self,
        source: &str,
        lookup: &mut dyn FnMut(Variable) -> Option<Binding>,
    ) -> Result<Option<BigInt>, Unusable> {
        let (operator, operands) = match self {
            Expression::Constant(number) => return Ok(Some(number.clone())),
            Expression::Variable(variable, name) => {
                return match lookup(*variable) {
                    Some(Binding::Number(number)) => Ok(Some(*number)),
                    Some(_) => Ok(None),
                    None => Err(Unusable::Undefined(name.clone())),
                };
            }
            Expression::Binary(operator, operands) => (operator, operands),
        };
        let (Some(left), Some(right)) = (
            operands[0].evaluate(source, lookup)?,
            operands[1].evaluate(source, lookup)?,
        ) else {
            return Ok(None);
        };
        Ok(Some(match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left
                .checked_div(&right)
                .ok_or_else(|| Unusable::BadValue(source.into()))?,
            Operator::Max => left.max(right),
            Operator::Min => left.min(right),
        }))
    }
}
