//! Finds the values in a line of IR that checks capture in FileCheck variables.

use std::ops::Range;

/// The namespace that a value's name lives in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Local,
    Attributes,
    Symbol,
    Metadata,
}

/// The way in which a value is mentioned. A value's first mention names its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Block,
    Local,
    Attributes,
    NumberedSymbol,
    NamedSymbol,
    /// A metadata node, with the stem that its attachment gives to the variable.
    Metadata(&'static str),
}

/// How the names of variables for numbered globals end, before the number.
pub(super) const GLOBAL_STEMS: [&str; 11] = [
    "ATTR",
    "GLOB",
    "META",
    "DBG",
    "DIASSIGNID",
    "PROF",
    "TBAA",
    "TBAA_STRUCT",
    "RNG",
    "LOOP",
    "ACC_GRP",
];

impl Role {
    pub fn space(self) -> Space {
        match self {
            Role::Block | Role::Local => Space::Local,
            Role::Attributes => Space::Attributes,
            Role::NumberedSymbol | Role::NamedSymbol => Space::Symbol,
            Role::Metadata(_) => Space::Metadata,
        }
    }

    /// What the variable of a numbered value is called, before the number.
    pub fn stem(self) -> &'static str {
        match self {
            Role::Block => "BB",
            Role::Local => "TMP",
            Role::Attributes => "ATTR",
            Role::NumberedSymbol => "GLOB",
            Role::NamedSymbol => "GLOBNAMED",
            Role::Metadata(stem) => stem,
        }
    }

    /// The regular expression in the variable's definition.
    pub fn pattern(self) -> &'static str {
        match self {
            Role::Block | Role::Local => ".*",
            Role::Attributes | Role::NumberedSymbol => "[0-9]+",
            Role::NamedSymbol => r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#,
            Role::Metadata(_) => "![0-9]+",
        }
    }
}

/// One mention of a value: `lead`, `name` and `trail` together fill `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Mention<'a> {
    pub role: Role,
    pub range: Range<usize>,
    pub lead: &'a [u8],
    pub name: &'a [u8],
    pub trail: &'a [u8],
}

/// Which text is scanned, and so which values count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Context {
    /// A line of a function. The script takes the text after each value for the start of a line,
    /// so it captures `@f` in `call %pair @f()`; tests are full of the results.
    Line,
    /// A function's whole text, where only the very first byte starts a line.
    Text,
    /// The definition of a global, where only numbered globals count.
    Global,
}

/// The rules of one format version for recognizing values.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Scanner {
    pub labels: bool,
    pub bracket_ends_value: bool,
}

impl Scanner {
    pub fn mentions(self, text: &[u8], context: Context) -> impl Iterator<Item = Mention<'_>> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let line_start = if context == Context::Text { 0 } else { next };
            let found = (next..text.len()).find_map(|at| {
                let place = Place {
                    scanner: self,
                    text,
                    at,
                };
                match context {
                    Context::Global => place.numbered_global(),
                    _ => place.value(at == line_start),
                }
            });
            // The byte that ends a value cannot begin the next.
            next = found
                .as_ref()
                .map_or(text.len(), |mention| mention.range.end + 1);
            found
        })
    }
}

struct Place<'a> {
    scanner: Scanner,
    text: &'a [u8],
    at: usize,
}

impl<'a> Place<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn value(&self, starts_line: bool) -> Option<Mention<'a>> {
        let rest = self.rest();
        let anywhere = match rest[0] {
            b'l' if self.scanner.labels => self.after("label %", Role::Block, local_name),
            b'%' => self.after("%", Role::Local, local_name),
            b'#' => self.after("#", Role::Attributes, number),
            b'@' => self.after("@", Role::NumberedSymbol, number),
            b'!' => self.attachment(),
            b',' | b' ' | b'(' => self.mention(Role::Metadata("META"), 1, node(&rest[1..]), 0),
            _ => None,
        };
        if anywhere.is_some() || !starts_line {
            return anywhere;
        }
        match rest[0] {
            b'@' => self.after("@", Role::NamedSymbol, symbol_name),
            b'!' => self.after("", Role::Metadata("META"), node),
            _ => self
                .after("attributes #", Role::Attributes, number)
                .or_else(|| self.label()),
        }
    }

    fn numbered_global(&self) -> Option<Mention<'a>> {
        match self.rest()[0] {
            b'a' => self.after("attributes #", Role::Attributes, number),
            b'@' => self.after("@", Role::NumberedSymbol, number),
            b'!' => self.after("", Role::Metadata("META"), node),
            _ => None,
        }
    }

    fn label(&self) -> Option<Mention<'a>> {
        let length = local_name(self.rest());
        if !self.scanner.labels || self.rest().get(length) != Some(&b':') {
            return None;
        }
        self.mention(Role::Block, 0, length, 1)
    }

    /// `!kind !N`
    fn attachment(&self) -> Option<Mention<'a>> {
        let rest = self.rest();
        let kind = &rest[1..][..run(&rest[1..], |byte| {
            byte.is_ascii_alphabetic() || byte == b'.'
        })];
        let stem = match kind {
            b"dbg" => "DBG",
            b"DIAssignID" => "DIASSIGNID",
            b"prof" => "PROF",
            b"tbaa" => "TBAA",
            b"tbaa.struct" => "TBAA_STRUCT",
            b"range" => "RNG",
            b"llvm.loop" => "LOOP",
            b"llvm.access.group" => "ACC_GRP",
            _ if kind.is_empty() || kind.iter().any(u8::is_ascii_uppercase) => return None,
            _ => "META",
        };
        let operand = rest[1 + kind.len()..].strip_prefix(b" ")?;
        self.mention(Role::Metadata(stem), kind.len() + 2, node(operand), 0)
    }

    fn after(&self, lead: &str, role: Role, name: fn(&[u8]) -> usize) -> Option<Mention<'a>> {
        let operand = self.rest().strip_prefix(lead.as_bytes())?;
        self.mention(role, lead.len(), name(operand), 0)
    }

    /// The mention whose three parts have these lengths, if it has a name and ends as a value does.
    fn mention(&self, role: Role, lead: usize, name: usize, trail: usize) -> Option<Mention<'a>> {
        let rest = self.rest();
        let length = lead + name + trail;
        let ends = match rest.get(length) {
            None | Some(b',' | b'(' | b')' | b'}') => true,
            Some(b']') => self.scanner.bracket_ends_value,
            Some(byte) => byte.is_ascii_whitespace(),
        };
        (name > 0 && ends).then(|| Mention {
            role,
            range: self.at..self.at + length,
            lead: &rest[..lead],
            name: &rest[lead..lead + name],
            trail: &rest[lead + name..length],
        })
    }
}

/// The length of the run of wanted bytes that starts `text`.
pub(super) fn run(text: &[u8], wanted: impl Fn(u8) -> bool) -> usize {
    text.iter()
        .position(|&byte| !wanted(byte))
        .unwrap_or(text.len())
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn local_name(text: &[u8]) -> usize {
    run(text, |byte| is_word(byte) || b"$.-".contains(&byte))
}

pub(super) fn is_symbol_byte(byte: u8) -> bool {
    is_word(byte) || br#"$"\.-"#.contains(&byte)
}

pub(super) fn symbol_name(text: &[u8]) -> usize {
    run(text, is_symbol_byte)
}

pub(super) fn number(text: &[u8]) -> usize {
    run(text, |byte| byte.is_ascii_digit())
}

/// The length of the `!N` that starts `text`, or 0.
pub(super) fn node(text: &[u8]) -> usize {
    match text.strip_prefix(b"!").map(number) {
        None | Some(0) => 0,
        Some(digits) => digits + 1,
    }
}
