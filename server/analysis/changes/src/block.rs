//! The checks of one function for one RUN line, read as the assembly, MIR or IR that they stand for.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_incremental::without_label_numbers;
use wavecheck_output::{Instruction, LineKind, RegisterFile, Syntax, registers};

/// Opcodes of MIR, by how they begin, that give no code.
const PSEUDO: [&str; 13] = [
    "BUNDLE",
    "CFI_INSTRUCTION",
    "DBG_",
    "EH_LABEL",
    "FAKE_USE",
    "G_IMPLICIT_DEF",
    "IGLP_OPT",
    "IMPLICIT_DEF",
    "KILL",
    "LIFETIME_",
    "SCHED_",
    "SI_MASKED_UNREACHABLE",
    "WAVE_BARRIER",
];

const COST: &str = "Cost Model: ";

pub(crate) struct Block<'a> {
    pub syntax: Syntax,
    /// One for each pattern.
    pub lines: Vec<Line<'a>>,
}

pub(crate) struct Line<'a> {
    /// A pseudo-instruction is a note.
    pub kind: LineKind,
    /// Without the function's own number in labels.
    pub text: Cow<'a, str>,
}

impl<'a> Block<'a> {
    pub fn read(patterns: impl IntoIterator<Item = &'a [u8]>) -> Block<'a> {
        let text =
            |pattern: &'a [u8]| match pattern.contains_str("BB") || pattern.contains_str(".L") {
                true => without_label_numbers(pattern)
                    .to_str_lossy()
                    .into_owned()
                    .into(),
                false => pattern.to_str_lossy(),
            };
        let texts: Vec<Cow<str>> = patterns
            .into_iter()
            .map(|it| text(it.trim_ascii()))
            .collect();
        let syntax = match texts.first() {
            Some(label) if label.starts_with("name:") => Syntax::Mir,
            Some(label) if label.starts_with("define ") || label.starts_with('@') => Syntax::Ir,
            _ => Syntax::Assembly,
        };
        let line = |text: Cow<'a, str>| Line {
            kind: kind(&text, syntax),
            text,
        };
        Block {
            syntax,
            lines: texts.into_iter().map(line).collect(),
        }
    }

    /// The lines that stand for instructions, and not for labels, comments, directives or properties.
    pub fn instruction_lines(&self) -> impl Iterator<Item = &str> + Clone {
        let lines = self
            .lines
            .iter()
            .filter(|line| line.kind == LineKind::Instruction);
        lines.map(|line| &*line.text)
    }

    /// What the cost model says of each instruction, such as `Found costs of RThru:4 CodeSize:1 Lat:4 SizeLat:4`.
    pub fn costs(&self) -> impl Iterator<Item = &str> + Clone {
        self.lines
            .iter()
            .filter_map(|line| Some(line.text.strip_prefix(COST)?.split_once(" for")?.0))
    }

    /// The instructions on one line, which are two for a VOPD pair.
    pub fn parts<'b>(&self, line: &'b str) -> impl Iterator<Item = Instruction<'b>> + use<'b> {
        let syntax = self.syntax;
        let most = if syntax == Syntax::Assembly { 2 } else { 1 };
        (line.splitn(most, " :: ")).map(move |part| Instruction::parse(part, syntax))
    }
}

fn kind(line: &str, syntax: Syntax) -> LineKind {
    let mut words = line.split(' ');
    let first = words.next().unwrap_or_default();
    let is_instruction = match first.as_bytes() {
        _ if line.starts_with(COST) => false,
        _ if first.starts_with("bb.") || line.starts_with("; %bb.") => return LineKind::Label,
        _ if first.ends_with(':') && first.trim_start_matches(".L").starts_with("BB") => {
            return LineKind::Label;
        }
        [b'[' | b'$' | b'%', ..] => line.contains(" = ") && !line.contains("; preds = "),
        b"define" | b"attributes" => false,
        [start, ..] if start.is_ascii_alphabetic() => {
            !first.ends_with(':') && !line.ends_with(':') && words.next() != Some("=")
        }
        _ => false,
    };
    let is_pseudo = || match syntax {
        Syntax::Assembly => false,
        Syntax::Ir => line.contains("@llvm.dbg.") || line.contains("@llvm.lifetime."),
        Syntax::Mir => {
            let opcode = Instruction::parse(line, syntax).opcode;
            PSEUDO.iter().any(|start| opcode.starts_with(start))
        }
    };
    match is_instruction && !is_pseudo() {
        true => LineKind::Instruction,
        false => LineKind::Note,
    }
}

/// A `[[NAME]]` or `[[NAME:regex]]` in a pattern, which stands for a value or a virtual register.
pub(crate) struct Variable<'a> {
    pub range: Range<usize>,
    pub name: &'a str,
    pub is_definition: bool,
}

pub(crate) fn variables(line: &str) -> impl Iterator<Item = Variable<'_>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let open = from + line[from..].find("[[")?;
        // A bracket of the output may come right before it.
        let start = open + line[open..].bytes().take_while(|&it| it == b'[').count();
        let end = start + line[start..].find("]]")?;
        from = end + 2;
        let definition = line[start..end].split_once(':');
        Some(Variable {
            range: start - 2..from,
            name: definition.map_or(&line[start..end], |(name, _)| name),
            is_definition: definition.is_some(),
        })
    })
}

/// The line with `v…` for each register and `%…` for each variable.
pub(crate) fn shape(line: &str) -> String {
    let registers = registers(line).map(|register| match register.file {
        RegisterFile::Vector => (register.range, "v…"),
        RegisterFile::Scalar => (register.range, "s…"),
        RegisterFile::Accumulation => (register.range, "a…"),
    });
    let mut holes: Vec<_> = registers
        .chain(variables(line).map(|it| (it.range, "%…")))
        .collect();
    holes.sort_by_key(|(range, _)| range.start);
    let (mut shape, mut copied) = (String::with_capacity(line.len() + 8), 0);
    for (range, filler) in holes {
        if range.start >= copied {
            shape.extend([&line[copied..range.start], filler]);
            copied = range.end;
        }
    }
    shape + &line[copied..]
}
