//! Parsing what stands inside `[[# ]]`, and the older `[[@LINE+1]]`.

use bstr::ByteSlice;
use num_bigint::BigInt;

use super::{
    PatternError,
    names::{Declarations, NumberDeclaration, take_name},
    number::{Expression, Notation, NumberFormat, Operator},
};
use crate::{canonical::is_blank, limits, variables::Variable};

/// `[[#FORMAT, NAME: == EXPRESSION]]`, of which every part is optional.
pub(super) struct NumericBlock<'a> {
    pub format: NumberFormat,
    pub defines: Option<&'a [u8]>,
    pub expression: Option<Expression>,
}

pub(super) fn parse_block<'a>(
    mut text: &'a [u8],
    line: Option<usize>,
    names: &mut Declarations,
) -> Result<NumericBlock<'a>, PatternError> {
    let (mut explicit, mut precision) = (None, 0);
    if let Some((specifier, rest)) = text
        .split_once_str(",")
        .filter(|(head, _)| !head.contains(&b'('))
    {
        (explicit, precision) = parse_format(trim(specifier))?;
        text = rest;
    }
    let (defines, text) = text
        .split_once_str(":")
        .map_or((None, text), |(name, rest)| (Some(trim(name)), rest));
    let mut parser = Parser {
        rest: trim(text),
        line,
        names,
        formats: Vec::new(),
        operators: 0,
    };
    let constrained = parser.eat(b"==");
    let expression = match parser.rest {
        [] if constrained => return Err("'==' needs an expression after it".into()),
        [] => None,
        _ => Some(parser.sum()?),
    };
    if !parser.rest.is_empty() {
        return Err(format!("unexpected '{}' in an expression", parser.rest.as_bstr()).into());
    }
    let implied = parser.formats.first().copied();
    if explicit.is_none() && parser.formats.iter().any(|&format| Some(format) != implied) {
        return Err(
            "the variables of this expression differ in format; give one, such as '%u,'".into(),
        );
    }
    let format = explicit.or(implied).unwrap_or(NumberFormat {
        precision,
        ..NumberFormat::default()
    });
    if let Some(name) = defines {
        names.define_number(name, NumberDeclaration { format, line })?;
    }
    Ok(NumericBlock {
        format,
        defines,
        expression,
    })
}

/// The older form allows only `@LINE`, then perhaps `+` or `-` and one decimal number.
pub(super) fn parse_line_offset(
    text: &[u8],
    line: Option<usize>,
    names: &mut Declarations,
) -> Result<Expression, PatternError> {
    let mut parser = Parser {
        rest: text,
        line,
        names,
        formats: Vec::new(),
        operators: 0,
    };
    let name = take_name(&mut parser.rest)?;
    let mut expression = parser.variable(name)?;
    if let Some(operator) = parser.sign() {
        let offset = Expression::Constant(parser.constant(false)?);
        expression = Expression::Binary(operator, Box::new([expression, offset]));
    }
    if !parser.rest.is_empty() {
        return Err("[[@LINE]] takes one offset; write [[#@LINE...]] for an expression".into());
    }
    Ok(expression)
}

fn trim(text: &[u8]) -> &[u8] {
    text.trim_with(|character| character == ' ' || character == '\t')
}

/// The format, if the specifier has a letter, and its precision.
fn parse_format(specifier: &[u8]) -> Result<(Option<NumberFormat>, usize), PatternError> {
    let malformed = || {
        let specifier = specifier.as_bstr();
        PatternError::from(format!(
            "'{specifier}' is not a format such as %u, %d, %X or %#.8x"
        ))
    };
    let rest = specifier.strip_prefix(b"%").ok_or_else(malformed)?;
    let (prefixed, mut rest) = rest
        .strip_prefix(b"#")
        .map_or((false, rest), |rest| (true, rest));
    let mut precision = 0;
    if let Some(after_point) = rest.strip_prefix(b".") {
        let digits;
        (digits, rest) = after_point.split_at(
            after_point
                .iter()
                .take_while(|b| b.is_ascii_digit())
                .count(),
        );
        precision = digits.to_str_lossy().parse().map_err(|_| malformed())?;
        if precision > limits::DIGITS {
            return Err(PatternError::too_costly(format!(
                "a precision may be {} at most",
                limits::DIGITS
            )));
        }
    }
    let notation = match (rest, prefixed) {
        (b"", false) => None,
        (b"u", false) => Some(Notation::Unsigned),
        (b"d", false) => Some(Notation::Signed),
        (b"x", _) => Some(Notation::LowerHex),
        (b"X", _) => Some(Notation::UpperHex),
        _ => return Err(malformed()),
    };
    Ok((
        notation.map(|notation| NumberFormat {
            notation,
            precision,
            prefixed,
        }),
        precision,
    ))
}

struct Parser<'a> {
    /// Never begins with a blank.
    rest: &'a [u8],
    line: Option<usize>,
    names: &'a mut Declarations,
    /// The formats of the variables used so far.
    formats: Vec<NumberFormat>,
    operators: usize,
}

impl Parser<'_> {
    fn skip(&mut self, length: usize) {
        let blanks = self.rest[length..]
            .iter()
            .take_while(|&&byte| is_blank(byte))
            .count();
        self.rest = &self.rest[length + blanks..];
    }

    fn eat(&mut self, token: &[u8]) -> bool {
        let found = self.rest.starts_with(token);
        if found {
            self.skip(token.len());
        }
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), PatternError> {
        if self.eat(token.as_bytes()) {
            return Ok(());
        }
        Err(format!(
            "expected '{token}' in an expression, before '{}]]'",
            self.rest.as_bstr()
        )
        .into())
    }

    fn sign(&mut self) -> Option<Operator> {
        if self.eat(b"+") {
            Some(Operator::Add)
        } else {
            self.eat(b"-").then_some(Operator::Subtract)
        }
    }

    fn sum(&mut self) -> Result<Expression, PatternError> {
        let mut sum = self.operand()?;
        while let Some(operator) = self.sign() {
            sum = Expression::Binary(operator, Box::new([sum, self.operand()?]));
        }
        Ok(sum)
    }

    fn operand(&mut self) -> Result<Expression, PatternError> {
        self.operators += 1;
        if self.operators > limits::NESTING {
            return Err(PatternError::too_costly(format!(
                "an expression may have {} operands at most",
                limits::NESTING
            )));
        }
        if self.eat(b"(") {
            let inner = self.sum()?;
            return self.expect(")").map(|()| inner);
        }
        let Ok(name) = take_name(&mut self.rest) else {
            return self.constant(true).map(Expression::Constant);
        };
        self.skip(0);
        if self.eat(b"(") {
            self.call(name)
        } else {
            self.variable(name)
        }
    }

    fn call(&mut self, function: &[u8]) -> Result<Expression, PatternError> {
        let operator = match function {
            b"add" => Operator::Add,
            b"sub" => Operator::Subtract,
            b"mul" => Operator::Multiply,
            b"div" => Operator::Divide,
            b"max" => Operator::Max,
            b"min" => Operator::Min,
            other => {
                let other = other.as_bstr();
                return Err(
                    format!("'{other}' is not one of add, sub, mul, div, max and min").into(),
                );
            }
        };
        let left = self.sum()?;
        self.expect(",")?;
        let right = self.sum()?;
        self.expect(")")?;
        Ok(Expression::Binary(operator, Box::new([left, right])))
    }

    fn variable(&mut self, name: &[u8]) -> Result<Expression, PatternError> {
        if name.starts_with(b"@") && name != b"@LINE" {
            return Err(format!(
                "'{}' is unknown; the only such variable is @LINE",
                name.as_bstr()
            )
            .into());
        }
        self.formats.push(self.names.use_number(name, self.line)?);
        Ok(match self.line {
            Some(line) if name == b"@LINE" => Expression::Constant(line.into()),
            _ => Expression::Variable(Variable::number(name), name.to_str_lossy().into_owned()),
        })
    }

    fn constant(&mut self, any_radix: bool) -> Result<BigInt, PatternError> {
        let negative = self.rest.starts_with(b"-");
        let unsigned = &self.rest[usize::from(negative)..];
        let (radix, body) = match unsigned {
            _ if !any_radix => (10, unsigned),
            [b'0', b'x' | b'X', body @ ..] => (16, body),
            [b'0', b'b' | b'B', body @ ..] => (2, body),
            [b'0', b'o', body @ ..] => (8, body),
            [b'0', b'0'..=b'9', ..] => (8, unsigned),
            _ => (10, unsigned),
        };
        let digits = body
            .iter()
            .take_while(|&&byte| char::from(byte).is_digit(radix))
            .count();
        // LLVM reads a bare radix prefix as zero, if anything at all follows it.
        if body.is_empty() || digits == 0 && radix == 10 {
            return Err(format!(
                "expected a number or a variable before '{}]]'",
                self.rest.as_bstr()
            )
            .into());
        }
        if digits > limits::DIGITS {
            return Err(PatternError::too_many_digits());
        }
        let magnitude = BigInt::parse_bytes(&body[..digits], radix).unwrap_or_default();
        self.skip(self.rest.len() - body.len() + digits);
        Ok(if negative { -magnitude } else { magnitude })
    }
}
