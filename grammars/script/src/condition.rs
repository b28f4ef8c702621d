//! Boolean expressions over features, as in `REQUIRES:`, `UNSUPPORTED:`, `XFAIL:` and `%if`.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::{Regex, RegexBuilder};

use crate::error::{ErrorKind, ScriptError, within};
use crate::{Text, limits};

/// What a toolchain and its host offer, such as `asserts` or `amdgpu-registered-target`.
pub type Features = BTreeSet<String>;

#[derive(Clone, Debug)]
pub struct Condition {
    text: Text,
    expression: Expression,
}

#[derive(Clone, Debug)]
enum Expression {
    Feature(String),
    Pattern(Regex),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
}

impl Condition {
    pub(crate) fn parse(text: Text) -> Result<Condition, ScriptError> {
        within(
            text.matches("{{").count(),
            limits::PATTERNS,
            "patterns in conditions",
            text.range(),
        )?;
        let mut parser = Parser {
            text: &text,
            position: 0,
        };
        let expression = parser.any(0)?;
        if !parser.rest().is_empty() {
            return Err(parser.expected("`&&`, `||` or a comma"));
        }
        Ok(Condition { text, expression })
    }

    /// The `*` of `XFAIL: *`.
    pub(crate) fn always(text: Text) -> Condition {
        Condition {
            text,
            expression: Expression::All(Vec::new()),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn range(&self) -> Range<usize> {
        self.text.range()
    }

    pub fn holds(&self, features: &Features) -> bool {
        self.expression.holds(features)
    }
}

impl Expression {
    fn holds(&self, features: &Features) -> bool {
        match self {
            Expression::Feature(name) => name == "true" || features.contains(name),
            Expression::Pattern(pattern) => {
                pattern.is_match("true") || features.iter().any(|name| pattern.is_match(name))
            }
            Expression::Not(operand) => !operand.holds(features),
            Expression::All(operands) => operands.iter().all(|operand| operand.holds(features)),
            Expression::Any(operands) => operands.iter().any(|operand| operand.holds(features)),
        }
    }
}

struct Parser<'a> {
    text: &'a Text,
    position: usize,
}

impl<'a> Parser<'a> {
    fn rest(&mut self) -> &'a str {
        let rest = self.text.as_str()[self.position..].trim_start();
        self.position = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.position += token.len();
        }
        found
    }

    fn expected(&mut self, what: &str) -> ScriptError {
        let (message, range) = match self.rest() {
            "" => (format!("expected {what} at the end"), self.text.range()),
            rest => (
                format!("expected {what} before `{rest}`"),
                self.text.source_range(self.position..self.text.len()),
            ),
        };
        ErrorKind::BadCondition(message).at(range)
    }

    fn any(&mut self, depth: usize) -> Result<Expression, ScriptError> {
        let mut alternatives = Vec::new();
        loop {
            let mut operands = vec![self.operand(depth)?];
            while self.eat("&&") {
                operands.push(self.operand(depth)?);
            }
            alternatives.push(Expression::All(operands));
            if !self.eat("||") {
                return Ok(Expression::Any(alternatives));
            }
        }
    }

    fn operand(&mut self, depth: usize) -> Result<Expression, ScriptError> {
        if depth > limits::NESTING {
            let limit = ErrorKind::Limit {
                what: "levels of nesting",
                limit: limits::NESTING,
            };
            return Err(limit.at(self.text.range()));
        }
        if self.eat("!") {
            return Ok(Expression::Not(Box::new(self.operand(depth + 1)?)));
        }
        if self.eat("(") {
            let inner = self.any(depth + 1)?;
            return if self.eat(")") {
                Ok(inner)
            } else {
                Err(self.expected("`)`"))
            };
        }
        self.feature()
    }

    fn feature(&mut self) -> Result<Expression, ScriptError> {
        let whole = self.rest();
        let mut rest = whole;
        let mut pattern = String::new();
        loop {
            let after =
                rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            pattern += &regex::escape(&rest[..rest.len() - after.len()]);
            rest = after;
            match rest
                .strip_prefix("{{")
                .and_then(|inner| inner.split_once("}}"))
            {
                Some((inner, after)) if !inner.is_empty() => {
                    pattern += &format!("(?:{inner})");
                    rest = after;
                }
                _ => break,
            }
        }
        let name = &whole[..whole.len() - rest.len()];
        if name.is_empty() {
            return Err(self.expected("a feature, `!` or `(`"));
        }
        let part = self.position..self.position + name.len();
        self.position = part.end;
        if !name.contains("{{") {
            return Ok(Expression::Feature(name.to_owned()));
        }
        match RegexBuilder::new(&format!("^{pattern}$"))
            .size_limit(1 << 20)
            .build()
        {
            Ok(regex) => Ok(Expression::Pattern(regex)),
            Err(error) => {
                let error = error.to_string();
                let cause = error
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ");
                let message = format!("`{name}` is not a usable pattern ({cause})");
                Err(ErrorKind::BadCondition(message).at(self.text.source_range(part)))
            }
        }
    }
}

/// Collects the comma-separated conditions of one keyword, over all its lines.
#[derive(Default)]
pub(crate) struct ConditionList {
    pub(crate) conditions: Vec<Condition>,
    /// An item that ended with `\`, kept without it.
    pub(crate) unfinished: Option<Text>,
}

impl ConditionList {
    pub(crate) fn add_line(&mut self, value: &Text, allows_star: bool) -> Result<(), ScriptError> {
        let mut start = 0;
        for item in value.split(',') {
            let part = value.part(start..start + item.len()).trimmed();
            start += item.len() + 1;
            if part.is_empty() {
                continue;
            }
            let mut text = self.unfinished.take().unwrap_or_default();
            text.push(&part);
            if text.ends_with('\\') {
                text.truncate(text.len() - 1);
                self.unfinished = Some(text);
            } else if allows_star && text.as_str() == "*" {
                self.conditions.push(Condition::always(text));
            } else {
                self.conditions.push(Condition::parse(text)?);
            }
        }
        Ok(())
    }
}
