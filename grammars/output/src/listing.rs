//! One function's part of a compiler's output, as the lines that a reader cares for.

use bstr::ByteSlice;

use crate::{Instruction, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Starts a basic block.
    Label,
    Instruction,
    Note,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub kind: LineKind,
    /// Without its line ending.
    pub text: &'a [u8],
    /// In assembly, the line number of the `.loc` in force, or 0.
    pub location: u32,
}

pub struct Listing<'a> {
    pub syntax: Syntax,
    pub lines: Vec<Line<'a>>,
}

impl<'a> Listing<'a> {
    pub fn read(function: &'a [u8], syntax: Syntax) -> Listing<'a> {
        let lines = match syntax {
            Syntax::Assembly => assembly_lines(function),
            Syntax::Ir => ir_lines(function),
            Syntax::Mir => mir_lines(function),
        };
        Listing { syntax, lines }
    }

    /// The lines of each basic block, its label first.
    pub fn blocks(&self) -> impl Iterator<Item = &[Line<'a>]> {
        self.lines.chunk_by(|_, next| next.kind != LineKind::Label)
    }

    /// The blocks that were made from the IR block `name`.
    pub fn blocks_named(&self, name: &[u8]) -> Vec<Line<'a>> {
        let is_named = |label: &[u8]| match self.syntax {
            Syntax::Assembly => label
                .strip_suffix(name)
                .is_some_and(|rest| rest.ends_with(b"; %")),
            Syntax::Ir => label
                .trim_ascii_start()
                .split_once_str(":")
                .is_some_and(|(own, _)| own == name),
            Syntax::Mir => {
                let word = label
                    .trim_ascii_start()
                    .split(|byte| b": ".contains(byte))
                    .next();
                word.and_then(|word| word.splitn_str(3, ".").nth(2)) == Some(name)
            }
        };
        let named = self
            .blocks()
            .filter(|block| block[0].kind == LineKind::Label && is_named(block[0].text));
        named.flatten().copied().collect()
    }

    pub fn opcode(&self, line: &Line<'a>) -> &'a [u8] {
        let text = line
            .text
            .utf8_chunks()
            .next()
            .map_or("", |chunk| chunk.valid());
        Instruction::parse(text, self.syntax).opcode.as_bytes()
    }
}

/// Lines are equal if they read the same.
impl PartialEq for Line<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl<'a> Line<'a> {
    /// Without its comment, and without the number that a slice gives its blocks' labels.
    pub fn code(&self) -> &'a [u8] {
        let code = self
            .text
            .split_once_str(";")
            .map_or(self.text, |(code, _)| code);
        code.split_once_str(".LBB")
            .map_or(code, |(code, _)| code)
            .trim_ascii()
    }
}

fn assembly_lines(function: &[u8]) -> Vec<Line<'_>> {
    /// Bookkeeping for the assembler and for debuggers.
    const HIDDEN: [&[u8]; 7] = [
        b";DEBUG_",
        b".cfi_",
        b".file",
        b".type",
        b".Ltmp",
        b".Lfunc_begin",
        b";   fixup ",
    ];
    /// Comments for what is no instruction, and has no location of its own.
    const MARKERS: [&[u8]; 5] = [
        b"; wave barrier",
        b"; sched_",
        b"; iglp_opt",
        b"; divergent unreachable",
        b"; meta ",
    ];

    let is_block = |line: &[u8]| line.starts_with(b"; %bb.") || line.starts_with(b".LBB");
    let (mut lines, mut location) = (Vec::new(), 0);
    for text in function.lines() {
        let code = text.trim_ascii();
        if let Some(operands) = code.strip_prefix(b".loc\t") {
            let line = operands
                .fields()
                .nth(1)
                .and_then(|line| line.to_str().ok()?.parse().ok());
            location = line.unwrap_or(0);
            continue;
        }
        if lines.is_empty() && !is_block(text)
            || code.is_empty()
            || HIDDEN.iter().any(|start| code.starts_with(start))
        {
            continue;
        }
        // A kernel's descriptor comes before the function's end.
        if code.starts_with(b".Lfunc_end") || code.starts_with(b".section\t.rodata") {
            break;
        }
        let kind = match text[0] {
            _ if is_block(text) => LineKind::Label,
            b'\t' if code[0] != b'.' && !MARKERS.iter().any(|marker| code.starts_with(marker)) => {
                LineKind::Instruction
            }
            _ => LineKind::Note,
        };
        lines.push(Line {
            kind,
            text,
            location,
        });
    }
    lines
}

fn mir_lines(function: &[u8]) -> Vec<Line<'_>> {
    let body = function
        .lines()
        .skip_while(|line| !line.starts_with(b"body:"))
        .skip(1);
    classify(body.take_while(|line| *line != b"..."), |code| match code {
        _ if code.starts_with(b"bb.") => LineKind::Label,
        _ if code.starts_with(b"liveins:") || code.starts_with(b"successors:") => LineKind::Note,
        _ => LineKind::Instruction,
    })
}

fn ir_lines(function: &[u8]) -> Vec<Line<'_>> {
    classify(function.lines(), |code| match code {
        _ if code.starts_with(b"define ") || code.starts_with(b"#dbg_") || code == b"}" => {
            LineKind::Note
        }
        _ if code
            .fields()
            .next()
            .is_some_and(|word| word.ends_with(b":")) =>
        {
            LineKind::Label
        }
        _ => LineKind::Instruction,
    })
}

fn classify<'a>(
    lines: impl Iterator<Item = &'a [u8]>,
    kind: impl Fn(&[u8]) -> LineKind,
) -> Vec<Line<'a>> {
    let lines = lines.filter(|text| !text.trim_ascii().is_empty());
    lines
        .map(|text| Line {
            kind: kind(text.trim_ascii()),
            text,
            location: 0,
        })
        .collect()
}
