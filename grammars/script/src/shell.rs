//! The parser for the shell language of lit's internal shell, which has no variables, subshells or comments.

use std::borrow::Cow;
use std::iter::Peekable;
use std::ops::Range;

use crate::error::{ErrorKind, ScriptError};
use crate::{Command, Connector, List, Pipeline, Redirect, RedirectKind, Text, Word};

/// Parses one command line. A blank one gives an empty list.
pub fn parse_shell(text: &Text) -> Result<List, ScriptError> {
    let mut lexer = Lexer { text, position: 0 };
    let mut tokens = std::iter::from_fn(|| lexer.token().transpose())
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .peekable();
    let mut list = List::default();
    if tokens.peek().is_none() {
        return Ok(list);
    }
    let mut pipeline = Pipeline {
        connector: Connector::Always,
        commands: Vec::new(),
    };
    let mut previous: Option<Operator> = None;
    loop {
        pipeline
            .commands
            .push(command(&mut tokens, previous.as_ref())?);
        let Some(Token::Operator(operator)) = tokens.next() else {
            list.pipelines.push(pipeline);
            return Ok(list);
        };
        if let Some(connector) = connector(&operator.spelling) {
            list.pipelines.push(std::mem::replace(
                &mut pipeline,
                Pipeline {
                    connector,
                    commands: Vec::new(),
                },
            ));
        }
        previous = Some(operator);
    }
}

fn connector(spelling: &str) -> Option<Connector> {
    match spelling {
        ";" => Some(Connector::Always),
        "&&" => Some(Connector::And),
        "||" => Some(Connector::Or),
        _ => None,
    }
}

fn command(
    tokens: &mut Peekable<impl Iterator<Item = Token>>,
    after: Option<&Operator>,
) -> Result<Command, ScriptError> {
    let missing = |place: String, range| Err(ErrorKind::MissingCommand(place).at(range));
    let first = match (tokens.next(), after) {
        (Some(Token::Word(word)), _) if !word.text.is_empty() => word,
        (Some(Token::Word(word)), _) => return missing("in these quotes".into(), word.range),
        (Some(Token::Operator(next)), _) => {
            return missing(format!("before `{}`", next.spelling), next.range);
        }
        (None, Some(last)) => {
            return missing(format!("after `{}`", last.spelling), last.range.clone());
        }
        (None, None) => return missing("here".into(), 0..0),
    };
    let mut command = Command {
        range: first.range.clone(),
        words: vec![first],
        redirects: Vec::new(),
    };
    let ends_command = |token: &Token| matches!(token, Token::Operator(operator) if operator.spelling == "|" || connector(&operator.spelling).is_some());
    while let Some(token) = tokens.next_if(|token| !ends_command(token)) {
        match token {
            Token::Word(word) => {
                command.range = cover(&command.range, &word.range);
                command.words.push(word);
            }
            Token::Operator(operator) if operator.spelling == "&" => {
                return Err(ErrorKind::Background.at(operator.range));
            }
            Token::Operator(operator) => {
                let target = match tokens.next() {
                    Some(Token::Word(word)) if !word.text.is_empty() => word,
                    _ => {
                        return Err(
                            ErrorKind::MissingRedirectTarget(operator.spelling).at(operator.range)
                        );
                    }
                };
                let range = cover(&operator.range, &target.range);
                command.range = cover(&command.range, &range);
                command.redirects.push(Redirect {
                    kind: redirect_kind(operator.spelling, &target),
                    target,
                    range,
                });
            }
        }
    }
    Ok(command)
}

fn redirect_kind(spelling: String, target: &Word) -> RedirectKind {
    match (spelling.as_str(), target.as_str()) {
        ("<", _) => RedirectKind::Stdin,
        (">", _) => RedirectKind::Stdout { append: false },
        (">>", _) => RedirectKind::Stdout { append: true },
        ("2>", _) => RedirectKind::Stderr { append: false },
        ("2>>", _) => RedirectKind::Stderr { append: true },
        ("2>&", "1") => RedirectKind::StderrToStdout,
        ("2>&", "2") => RedirectKind::StderrToStderr,
        ("&>" | ">&", _) => RedirectKind::Both,
        _ => RedirectKind::Unsupported(spelling),
    }
}

fn cover(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

struct Operator {
    /// With the descriptor before it, as in `2>`.
    spelling: String,
    range: Range<usize>,
}

enum Token {
    Word(Word),
    Operator(Operator),
}

/// Longer ones first.
const OPERATORS: [&str; 12] = [
    "||", "&&", "&>", ">&", ">>", "<&", "<>", ";", "|", "&", ">", "<",
];

struct Lexer<'a> {
    text: &'a Text,
    position: usize,
}

impl Lexer<'_> {
    /// The next character, with a stand-in for one that has no special meaning because it came from a path.
    fn peek(&self) -> Option<char> {
        let next = self.text[self.position..].chars().next()?;
        Some(if self.text.is_inert(self.position) {
            '_'
        } else {
            next
        })
    }

    fn copy_character(&mut self, word: &mut Text) {
        let end = self.text.ceil_char_boundary(self.position + 1);
        word.push_part(self.text, self.position..end);
        self.position = end;
    }

    fn token(&mut self) -> Result<Option<Token>, ScriptError> {
        while let Some(space) = self.peek().filter(|c| c.is_whitespace()) {
            self.position += space.len_utf8();
        }
        match self.peek() {
            None => Ok(None),
            Some(';' | '|' | '&' | '<' | '>') => Ok(Some(self.operator(self.position, ""))),
            Some(_) => self.word().map(Some),
        }
    }

    fn operator(&mut self, start: usize, descriptor: &str) -> Token {
        let rest = &self.text[self.position..];
        let operator = OPERATORS
            .iter()
            .find(|operator| rest.starts_with(**operator))
            .unwrap_or(&"<");
        self.position += operator.len();
        let range = self.text.source_range(start..self.position);
        Token::Operator(Operator {
            spelling: format!("{descriptor}{operator}"),
            range,
        })
    }

    fn word(&mut self) -> Result<Token, ScriptError> {
        let start = self.position;
        let mut text = self.text.part(start..start);
        let (mut is_glob, mut quotes_glob) = (false, false);
        while let Some(next) = self.peek() {
            let is_first = self.position == start;
            match next {
                '|' | '&' | ';' => break,
                _ if next.is_whitespace() => break,
                '<' | '>' if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                    return Ok(self.operator(start, &text));
                }
                '<' | '>' => break,
                '\'' | '"' => {
                    let before = text.len();
                    self.quoted(next, &mut text)?;
                    quotes_glob |= !is_first && text[before..].contains(['*', '?']);
                }
                // lit keeps a backslash that starts a word.
                '\\' if !is_first => {
                    self.position += 1;
                    if self.peek().is_none() {
                        return Err(ErrorKind::DanglingEscape
                            .at(self.text.source_range(self.position - 1..self.position)));
                    }
                    self.copy_character(&mut text);
                }
                _ => {
                    is_glob |= matches!(next, '*' | '?');
                    self.copy_character(&mut text);
                }
            }
        }
        let range = self.text.source_range(start..self.position);
        if is_glob && quotes_glob {
            return Err(ErrorKind::MixedGlob.at(range));
        }
        Ok(Token::Word(Word {
            text,
            range,
            is_glob,
        }))
    }

    fn quoted(&mut self, quote: char, word: &mut Text) -> Result<(), ScriptError> {
        let start = self.position;
        self.position += 1;
        while let Some(next) = self.peek() {
            if next == quote {
                self.position += 1;
                return Ok(());
            }
            let rest = &self.text[self.position..];
            if quote == '"' && next == '\\' && rest[1..].starts_with(['"', '\\', '$']) {
                self.position += 1;
            }
            self.copy_character(word);
        }
        Err(ErrorKind::UnclosedQuote(quote).at(self.text.source_range(start..self.position)))
    }
}

/// `word` as one word for lit's shell or for a POSIX one.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "%+,-./:=@_".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r#"'"'"'"#)).into()
}
