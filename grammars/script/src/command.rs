//! A parsed command line, and what its words say: the tool, its flags, and FileCheck's prefixes.

use std::fmt;
use std::ops::Range;

use crate::arguments::is_off;
use crate::{Argument, Text, arguments};

/// Pipelines joined by `;`, `&&` and `||`, which lit evaluates from left to right with no precedence.
#[derive(Clone, Debug, Default)]
pub struct List {
    pub pipelines: Vec<Pipeline>,
}

impl List {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.pipelines
            .iter()
            .flat_map(|pipeline| &pipeline.commands)
    }
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    /// What joins it to the pipeline before; `Always` for the first.
    pub connector: Connector,
    /// Never empty.
    pub commands: Vec<Command>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    Always,
    And,
    Or,
}

#[derive(Clone, Debug)]
pub struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    pub range: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Word {
    /// Without quotes and escapes.
    pub text: Text,
    /// With them. A word that came from a `DEFINE:` lies in that directive.
    pub range: Range<usize>,
    /// It has an unquoted `*` or `?`.
    pub is_glob: bool,
}

impl Word {
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub kind: RedirectKind,
    pub target: Word,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RedirectKind {
    Stdin,
    Stdout {
        append: bool,
    },
    Stderr {
        append: bool,
    },
    /// `&>` and `>&`. To lit, `>&2` names a file called `2`.
    Both,
    /// `2>&1`
    StderrToStdout,
    /// `2>&2`
    StderrToStderr,
    /// One that lit parses and then fails on, such as `1>`.
    Unsupported(String),
}

/// Something before the tool that changes how it runs.
#[derive(Clone, Copy, Debug)]
pub enum Wrapper<'a> {
    /// `not` or `!`, and whether `--crash` follows.
    Not { word: &'a Word, crash: bool },
    /// `env NAME=value`
    Set(&'a Word),
    /// The name in `env -u NAME`.
    Unset(&'a Word),
    /// `env -i`
    Clear,
}

/// An option of a tool, with its value whether that follows `=` or a space.
#[derive(Clone, Debug)]
pub struct Flag<'a> {
    /// Without dashes.
    pub name: &'a str,
    pub value: Option<&'a str>,
    /// Dashes, name and value.
    pub range: Range<usize>,
    /// Empty, at the flag's end, when there is no value.
    pub value_range: Range<usize>,
    last_word: &'a Word,
}

impl<'a> Flag<'a> {
    /// Whether its value is one that turns a switch off.
    pub fn is_off(&self) -> bool {
        is_off(self.value)
    }

    /// The comma-separated items of the value.
    pub fn items(&self) -> impl Iterator<Item = (&'a str, Range<usize>)> + use<'a> {
        let text = &self.last_word.text;
        let mut start = text.len() - self.value.map_or(0, str::len);
        self.value
            .into_iter()
            .flat_map(|value| value.split(','))
            .map(move |item| {
                let range = text.source_range(start..start + item.len());
                start += item.len() + 1;
                (item, range)
            })
    }
}

/// Such as `-mcpu=gfx900`.
impl fmt::Display for Flag<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "-{}", self.name)?;
        self.value.map_or(Ok(()), |value| write!(f, "={value}"))
    }
}

/// A check prefix that a FileCheck command enables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prefix {
    pub name: String,
    /// The name, or the word `FileCheck` for the default prefix.
    pub range: Range<usize>,
    /// It is `CHECK` because the command names no prefix.
    pub is_default: bool,
}

impl Command {
    /// The `not` and `env` wrappers, and the words after them.
    pub fn unwrapped(&self) -> (Vec<Wrapper<'_>>, &[Word]) {
        let mut wrappers = Vec::new();
        let mut rest = self.words.as_slice();
        let mut in_env = false;
        while let [word, after @ ..] = rest {
            rest = match (word.as_str(), after) {
                ("-u", [name, after @ ..]) if in_env => {
                    wrappers.push(Wrapper::Unset(name));
                    after
                }
                ("-i", _) if in_env => {
                    wrappers.push(Wrapper::Clear);
                    after
                }
                (text, _) if in_env && text.contains('=') => {
                    wrappers.push(Wrapper::Set(word));
                    after
                }
                ("env", _) => {
                    in_env = true;
                    after
                }
                (name @ ("not" | "!"), _) => {
                    let crash = name == "not"
                        && after.first().is_some_and(|next| next.as_str() == "--crash");
                    wrappers.push(Wrapper::Not { word, crash });
                    in_env = false;
                    &after[usize::from(crash)..]
                }
                _ => break,
            };
        }
        (wrappers, rest)
    }

    /// The program, past any `not` and `env`.
    pub fn tool(&self) -> Option<&Word> {
        self.unwrapped().1.first()
    }

    pub fn runs(&self, tool: &str) -> bool {
        self.tool().is_some_and(|word| word.as_str() == tool)
    }

    /// The words after the program.
    pub fn args(&self) -> &[Word] {
        self.unwrapped().1.get(1..).unwrap_or_default()
    }

    /// Whether a `not` or `!` stands before the program.
    pub fn is_negated(&self) -> bool {
        self.unwrapped()
            .0
            .iter()
            .any(|wrapper| matches!(wrapper, Wrapper::Not { .. }))
    }

    pub fn flags(&self) -> impl Iterator<Item = Flag<'_>> {
        let args = self.args();
        arguments(args).filter_map(|argument| {
            let Argument::Option {
                name,
                value,
                index,
                last,
            } = argument
            else {
                return None;
            };
            let (first, last_word) = (&args[index], &args[last]);
            let len = last_word.text.len();
            Some(Flag {
                name,
                value,
                range: first.range.start.min(last_word.range.start)
                    ..first.range.end.max(last_word.range.end),
                value_range: last_word
                    .text
                    .source_range(len - value.map_or(0, str::len)..len),
                last_word,
            })
        })
    }

    /// The last flag of this name.
    pub fn flag(&self, name: &str) -> Option<Flag<'_>> {
        self.flags().filter(|flag| flag.name == name).last()
    }

    /// Whether the switch `name` is given, and not turned off.
    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name).is_some_and(|flag| !flag.is_off())
    }

    /// The prefixes that this command enables, in order; none unless it runs FileCheck.
    pub fn prefixes(&self) -> Vec<Prefix> {
        let Some(tool) = self.tool().filter(|tool| tool.as_str() == "FileCheck") else {
            return Vec::new();
        };
        let mut prefixes: Vec<Prefix> = self
            .flags()
            .filter(|flag| matches!(flag.name, "check-prefix" | "check-prefixes"))
            .flat_map(|flag| flag.items())
            .map(|(name, range)| Prefix {
                name: name.to_owned(),
                range,
                is_default: false,
            })
            .collect();
        if prefixes.is_empty() {
            prefixes.push(Prefix {
                name: "CHECK".to_owned(),
                range: tool.range.clone(),
                is_default: true,
            });
        }
        prefixes
    }
}
