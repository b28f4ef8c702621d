//! Parsing patterns, and the definitions of `-D`.

use std::{ops::Range, sync::Arc};

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{
    Capture, Computed, Pattern, PatternError, PatternForm, Piece, Pieces, Unusable,
    names::{Declarations, validate_name},
    number::{Expression, NumberFormat},
    numeric_syntax,
};
use crate::{
    DirectiveKind, ErrorKind, limits,
    options::Rules,
    regex::{Regex, SyntaxError},
    variables::{Binding, Bindings, Variable},
};

/// Parses patterns in the order of the file.
#[derive(Clone)]
pub(crate) struct PatternParser<'a> {
    rules: &'a Rules,
    names: Declarations,
    /// What the options declare, with which every chunk starts.
    names_of_options: Declarations,
    /// The nodes that counted repetitions have added in this chunk.
    copies: usize,
    /// A test repeats a few regexes thousands of times.
    regexes: FxHashMap<Vec<u8>, Arc<Regex>>,
}

impl<'a> PatternParser<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        PatternParser {
            rules,
            names: Declarations::default(),
            names_of_options: Declarations::default(),
            copies: 0,
            regexes: FxHashMap::default(),
        }
    }

    pub fn finish_options(&mut self) {
        (self.names.saw_number, self.copies) = (false, 0);
        self.names_of_options = self.names.clone();
    }

    /// Forgets the chunk's patterns, and tells whether their parse depends on the rest of the file.
    /// Numeric variables and `@LINE` do, and so does the limit on counted repetitions.
    pub fn finish_chunk(&mut self) -> bool {
        let needs_context = self.names.saw_number || self.copies > 0;
        self.names.clone_from(&self.names_of_options);
        self.copies = 0;
        needs_context
    }

    /// Adds the variable of `-DNAME=TEXT` or `-D#NAME=EXPRESSION`.
    pub fn define(
        &mut self,
        definition: &[u8],
        bindings: &mut Bindings,
    ) -> Result<(), PatternError> {
        let (name, value) = definition.split_once_str("=").ok_or("it has no '='")?;
        let Some(name) = name.strip_prefix(b"#") else {
            let variable = self.names.define_string(name)?;
            bindings
                .entry(variable)
                .or_insert_with(|| Binding::Text(value.into()));
            return Ok(());
        };
        let text = [name, b":", value].concat();
        let block = numeric_syntax::parse_block(&text, None, &mut self.names)?;
        let (Some(name), Some(expression)) = (block.defines, block.expression) else {
            return Err("it needs a name and an expression".into());
        };
        match expression.evaluate("", &mut |variable| bindings.get(&variable).cloned()) {
            // Each definition could square the one before.
            Ok(Some(number)) if number.bits() > 4 * limits::DIGITS as u64 => {
                return Err(PatternError::too_many_digits());
            }
            Ok(Some(number)) => {
                bindings.insert(Variable::number(name), Binding::Number(number.into()))
            }
            Err(Unusable::Undefined(name)) => {
                return Err(format!("undefined variable: {name}").into());
            }
            _ => return Err("it divides by zero".into()),
        };
        Ok(())
    }

    /// On an error this also returns the pattern as far as it was parsed, because FileCheck goes on to use that
    /// much of a malformed `--implicit-check-not`.
    pub fn parse(
        &mut self,
        source: Box<[u8]>,
        kind: DirectiveKind,
        literal: bool,
        line: impl FnOnce() -> Option<usize>,
    ) -> (Pattern, Option<PatternError>) {
        let full_line = self.rules.match_full_lines && kind != DirectiveKind::Not;
        let (form, mistake) = match (kind == DirectiveKind::Empty, source.is_empty()) {
            (true, true) => (PatternForm::EmptyLine, None),
            (true, false) => (
                PatternForm::Impossible,
                Some("an -EMPTY directive takes no pattern".into()),
            ),
            (false, true) => (
                PatternForm::Impossible,
                Some("this directive has no pattern".into()),
            ),
            _ if literal || !full_line && next_opener(&source, 0) == source.len() => {
                (PatternForm::Text, None)
            }
            _ => {
                let mut builder = Builder {
                    parser: self,
                    source: &source,
                    line: line(),
                    last_bar: source.rfind_byte(b'|'),
                    pieces: Pieces::default(),
                };
                let mistake = builder.pattern(full_line).err();
                match builder.pieces.list.last() {
                    None | Some(Piece::Capture(_) | Piece::Group(_)) => {
                        (PatternForm::Impossible, mistake)
                    }
                    _ => (PatternForm::Pieces(Box::new(builder.pieces)), mistake),
                }
            }
        };
        (
            Pattern {
                source,
                form,
                ignore_case: self.rules.ignore_case,
            },
            mistake,
        )
    }

    fn regex(&mut self, source: &[u8]) -> Result<Arc<Regex>, PatternError> {
        let regex = match self.regexes.get(source) {
            _ if self.copies > limits::REGEX_SIZE => Err(SyntaxError::TooLarge),
            Some(regex) => Ok(regex.clone()),
            None => Regex::parse(source, self.rules)
                .map(Arc::new)
                .inspect(|regex| {
                    self.regexes.insert(source.to_vec(), regex.clone());
                }),
        };
        regex
            .inspect(|regex| self.copies += regex.copies)
            .map_err(|error| match error {
                SyntaxError::Invalid(reason) => {
                    PatternError::from(format!("invalid regex: {reason}"))
                }
                SyntaxError::TooLarge => PatternError::too_costly(format!(
                    "this regex is too large (the limits are {} elements with the file's counted \
                     repetitions written out, and {} nested groups); simplify it",
                    limits::REGEX_SIZE,
                    limits::NESTING
                )),
            })
    }
}

/// The position of the next `{{` or `[[`, or else the end. Of `[[[`, the first is plain text.
fn next_opener(source: &[u8], from: usize) -> usize {
    memchr::memchr2_iter(b'{', b'[', &source[from..])
        .map(|offset| from + offset)
        .find(|&at| source.get(at + 1) == Some(&source[at]) && !source[at..].starts_with(b"[[["))
        .unwrap_or(source.len())
}

struct Builder<'a, 'b> {
    parser: &'a mut PatternParser<'b>,
    source: &'a [u8],
    line: Option<usize>,
    /// The position of the last `|`.
    last_bar: Option<usize>,
    pieces: Pieces,
}

impl Builder<'_, '_> {
    fn pattern(&mut self, full_line: bool) -> Result<(), PatternError> {
        let strict = self.parser.rules.strict_whitespace;
        if full_line {
            self.regex(if strict { b"^" } else { b"^ *" })?;
        }
        let mut at = 0;
        while at < self.source.len() {
            if self.pieces.list.len() > limits::PIECES {
                return Err(PatternError::too_costly(format!(
                    "this pattern has more than {} parts; split it up with -SAME",
                    limits::PIECES
                )));
            }
            let opener = next_opener(self.source, at);
            if opener > at {
                self.push_text(Piece::Text(at..opener));
                at = opener;
                continue;
            }
            let place = |end: usize| {
                move |mistake: PatternError| PatternError {
                    within: Some(at..end),
                    ..mistake
                }
            };
            let is_regex = self.source[at] == b'{';
            let rest = &self.source[at + 2..];
            let length = if is_regex {
                regex_length(rest)
            } else {
                block_length(rest)
            };
            let inner = at + 2..at + 2 + length.map_err(place(self.source.len()))?;
            let end = inner.end + 2;
            if is_regex {
                self.inline_regex(inner)
            } else {
                self.block(inner)
            }
            .map_err(place(end))?;
            at = end;
        }
        if full_line {
            self.regex(if strict { b"$" } else { b" *$" })?;
        }
        Ok(())
    }

    /// LLVM pastes the pieces into one regex, in which `{{{}}` before a digit starts a count and
    /// spoils the whole.
    fn push_text(&mut self, piece: Piece) {
        let pasted_brace = match &self.pieces.list[..] {
            [.., Piece::Capture(_) | Piece::Group(_), _] => false,
            [.., Piece::Regex(regex, _)] => regex.ends_in_brace,
            _ => false,
        };
        if pasted_brace {
            self.pieces.list.push(Piece::NoDigitNext);
        }
        self.pieces.list.push(piece);
    }

    fn regex(&mut self, source: &[u8]) -> Result<(), PatternError> {
        let regex = self.parser.regex(source)?;
        let groups_before = self.pieces.groups;
        self.pieces.groups += regex.groups;
        self.pieces.has_backrefs |= regex.has_backrefs;
        self.pieces.list.push(Piece::Regex(regex, groups_before));
        Ok(())
    }

    fn inline_regex(&mut self, inner: Range<usize>) -> Result<(), PatternError> {
        // LLVM adds a group if a `|` occurs anywhere further on, and that shifts later numbers.
        let grouped = self.last_bar.is_some_and(|bar| bar >= inner.start);
        if grouped {
            self.pieces.groups += 1;
            self.pieces.list.push(Piece::Group(self.pieces.groups));
        }
        self.regex(&self.source[inner])
    }

    fn block(&mut self, inner: Range<usize>) -> Result<(), PatternError> {
        let text = &self.source[inner.clone()];
        if let Some(numeric) = text.strip_prefix(b"#") {
            return self.numeric_block(numeric);
        }
        if let Some((name, regex)) = text.split_once_str(":") {
            let variable = self.parser.names.define_string(name)?;
            self.capture(variable, name, None);
            if regex.is_empty() {
                self.pieces.list.push(Piece::Text(0..0));
                return Ok(());
            }
            return self.regex(regex);
        }
        if text.starts_with(b"@") && text.find_byteset(b" \t").is_none() {
            let expression =
                numeric_syntax::parse_line_offset(text, self.line, &mut self.parser.names)?;
            self.computed(expression, NumberFormat::default(), text);
            return Ok(());
        }
        validate_name(text)?;
        let variable = Variable::string(text);
        let own_group = self.pieces.list.iter().rev().find_map(|piece| match piece {
            Piece::Capture(capture) if capture.variable == variable => Some(capture.group),
            _ => None,
        });
        let last = self.parser.rules.release.last_referable_group;
        match own_group {
            None => self.push_text(Piece::Use(variable, inner)),
            Some(group) if group <= last => {
                self.pieces.has_backrefs = true;
                self.pieces.list.push(Piece::Backref(group));
            }
            Some(_) => {
                return Err(format!(
                    "only the first {last} groups of a directive can be reused in it"
                )
                .into());
            }
        }
        Ok(())
    }

    fn numeric_block(&mut self, text: &[u8]) -> Result<(), PatternError> {
        let block = numeric_syntax::parse_block(text, self.line, &mut self.parser.names)?;
        if let Some(name) = block.defines {
            self.capture(Variable::number(name), name, Some(block.format));
        }
        match block.expression {
            Some(expression) => self.computed(expression, block.format, text),
            None => self.regex(block.format.wildcard().as_bytes())?,
        }
        Ok(())
    }

    fn computed(&mut self, expression: Expression, format: NumberFormat, source: &[u8]) {
        let source = source.to_str_lossy().into_owned();
        self.push_text(Piece::Number(Box::new(Computed {
            expression,
            format,
            source,
        })));
    }

    /// `name` is a part of the source.
    fn capture(&mut self, variable: Variable, name: &[u8], format: Option<NumberFormat>) {
        self.pieces.groups += 1;
        let start = name.as_ptr().addr() - self.source.as_ptr().addr();
        let capture = Capture {
            variable,
            name: start..start + name.len(),
            group: self.pieces.groups,
            format,
        };
        self.pieces.list.push(Piece::Capture(Box::new(capture)));
    }
}

fn regex_length(rest: &[u8]) -> Result<usize, PatternError> {
    rest.windows(2)
        .position(|pair| pair == b"}}")
        .ok_or_else(|| "'{{' is not closed by '}}'".into())
}

/// The length up to the `]]` that is outside all brackets.
fn block_length(rest: &[u8]) -> Result<usize, PatternError> {
    let (mut at, mut depth) = (0, 0);
    while let Some(byte) = rest.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if rest.get(at + 1) == Some(&b']') => return Ok(at),
            b']' => {
                let mistake = PatternError::from(
                    "a ']' inside '[[' closes nothing; is one missing from ']]'?",
                );
                return Err(PatternError {
                    kind: ErrorKind::StrayBracket,
                    ..mistake
                });
            }
            _ => {}
        }
        at += 1;
    }
    Err("'[[' is not closed by ']]'".into())
}
