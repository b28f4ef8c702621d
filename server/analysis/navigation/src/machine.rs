//! Completion and hover in machine code, from the backend's tables.

use std::collections::BTreeMap;
use std::ops::Deref;

use rustc_hash::FxHashMap;
use wavecheck_testfile::{ItemKind, TestFile, Token, TokenKind, line_at};

use crate::markdown::code_span;
use crate::{Completion, CompletionKind, Completions, Hover};

/// LLVM's tables give each operand the number of its name, and have no words for the numbers. These opcodes' operands
/// are well known, and lend their names to all that have the same numbers.
const KNOWN_OPERANDS: [&str; 10] = [
    "V_FMA_F32_e64 vdst src0_modifiers src0 src1_modifiers src1 src2_modifiers src2 clamp omod",
    "V_PK_ADD_F16 vdst src0_modifiers src0 src1_modifiers src1 clamp op_sel op_sel_hi neg_lo neg_hi",
    "V_MOV_B32_dpp vdst old src0 dpp_ctrl row_mask bank_mask bound_ctrl",
    "V_MOV_B32_sdwa vdst src0_modifiers src0 clamp dst_sel dst_unused src0_sel",
    "V_AND_B32_sdwa vdst src0_modifiers src0 src1_modifiers src1 clamp dst_sel dst_unused src0_sel src1_sel",
    "S_MOVK_I32 sdst simm16",
    "S_LOAD_DWORD_IMM sdst sbase offset cpol",
    "GLOBAL_STORE_DWORD_SADDR vaddr vdata saddr offset cpol",
    "BUFFER_LOAD_DWORD_OFFEN vdata vaddr srsrc soffset offset cpol swz",
    "DS_WRITE2_B32 addr data0 data1 offset0 offset1 gds",
];

/// What the backend knows of one GPU's machine code.
#[derive(Default)]
pub struct MachineTables {
    classes: Vec<String>,
    subregisters: Vec<String>,
    /// Each with its operands as they were printed.
    opcodes: BTreeMap<String, String>,
    names: FxHashMap<String, &'static str>,
}

struct Operand<'a> {
    role: &'a str,
    class: &'a str,
    tied_to: Option<usize>,
    name_number: &'a str,
}

impl MachineTables {
    /// Reads what the embedded compiler prints.
    pub fn read(printed: &str) -> MachineTables {
        let mut tables = MachineTables::default();
        for (kind, rest) in printed.lines().filter_map(|line| line.split_once(' ')) {
            let (name, operands) = rest.split_once(' ').unwrap_or((rest, ""));
            match kind {
                "class" => tables.classes.push(name.to_owned()),
                "subregister" => tables.subregisters.push(name.to_owned()),
                _ => _ = tables.opcodes.insert(name.to_owned(), operands.to_owned()),
            }
        }
        for known in KNOWN_OPERANDS.map(|known| Vec::from_iter(known.split(' '))) {
            let numbers: Vec<String> = tables
                .operands(known[0])
                .map(|it| it.name_number.to_owned())
                .collect();
            if numbers.len() + 1 == known.len() && !numbers[0].is_empty() {
                tables
                    .names
                    .extend(numbers.into_iter().zip(known[1..].iter().copied()));
            }
        }
        tables
    }

    fn operands(&self, opcode: &str) -> impl Iterator<Item = Operand<'_>> {
        let printed = self.opcodes.get(opcode).map_or("", String::as_str);
        printed.split_whitespace().filter_map(|operand| {
            let mut fields = operand.split(',');
            Some(Operand {
                role: fields.next()?,
                class: fields.next()?,
                tied_to: fields.next()?.parse().ok(),
                name_number: fields.next()?,
            })
        })
    }

    fn name(&self, operand: &Operand) -> Option<&'static str> {
        self.names.get(operand.name_number).copied()
    }

    /// Such as `vdst, src0, src1`.
    fn signature(&self, opcode: &str) -> String {
        let words = self
            .operands(opcode)
            .map(|operand| self.name(&operand).unwrap_or(operand.role));
        words.collect::<Vec<_>>().join(", ")
    }
}

fn in_machine_code(file: &TestFile, offset: usize) -> bool {
    let function = file
        .item_at(offset)
        .filter(|item| item.kind() == ItemKind::MachineFunction);
    let is_comment = file
        .comments(offset..offset)
        .any(|comment| comment.range.start < offset);
    function
        .and_then(|it| it.body_range())
        .is_some_and(|body| body.start <= offset)
        && !is_comment
}

/// An opcode, a register's class or a subregister index. `tables` is read only for those, so it may be lazy.
pub fn machine_completions(
    file: &TestFile,
    offset: usize,
    tables: impl Deref<Target = MachineTables>,
) -> Option<Completions> {
    let text =
        Some(file.text()).filter(|text| offset <= text.len() && in_machine_code(file, offset))?;
    let line = str::from_utf8(&text[line_at(text, offset).start..offset]).ok()?;
    let before = line.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '_');
    let (typed, word) = (
        &line[before.len()..],
        before.rsplit([' ', ',', '(']).next()?,
    );
    let is_register = word.starts_with('%')
        && !wavecheck_testfile::is_machine_namespace(word[1..].split('.').next()?.as_bytes());
    let names = |names: &[String], kind| {
        names
            .iter()
            .map(|name| Completion::new(name, kind))
            .collect()
    };
    let flags = before.rsplit(" = ").next()?;
    let items = match word.chars().last() {
        Some(':') if is_register => names(&tables.classes, CompletionKind::Type),
        Some('.') if is_register || word == "%subreg." => {
            names(&tables.subregisters, CompletionKind::Value)
        }
        // Only flags, which are in lower case, stand between the results and the opcode.
        None if typed.starts_with(|it: char| it.is_ascii_uppercase())
            && flags
                .chars()
                .all(|it| it.is_ascii_lowercase() || " -\t".contains(it)) =>
        {
            let alike = tables
                .opcodes
                .keys()
                .filter(|opcode| opcode.starts_with(&typed[..1]));
            let described = alike.map(|opcode| Completion {
                detail: Some(tables.signature(opcode)),
                ..Completion::new(opcode, CompletionKind::Function)
            });
            described.collect()
        }
        _ => return None,
    };
    Some(Completions {
        range: offset - typed.len()..offset,
        items,
    })
}

/// The role and register class of the operand at `offset`, or all the operands of the opcode there.
pub fn operand_hover(
    file: &TestFile,
    offset: usize,
    tables: impl Deref<Target = MachineTables>,
) -> Option<Hover> {
    let (text, function) = (
        file.text(),
        file.item_at(offset)
            .filter(|_| in_machine_code(file, offset))?,
    );
    let instruction = function.instruction_at(offset)?;
    let opcode = str::from_utf8(&text[instruction.opcode.clone()]).ok()?;
    let tokens: Vec<Token> = function
        .tokens_in(instruction.range.clone())
        .filter(|it| it.kind != TokenKind::BlockComment)
        .collect();
    let equals = tokens
        .iter()
        .position(|it| it.text(text) == b"=" && it.range.start < instruction.opcode.start);
    let after = tokens
        .iter()
        .position(|it| it.range.start >= instruction.opcode.end)
        .unwrap_or(tokens.len());
    let memory = tokens
        .windows(2)
        .position(|pair| pair.iter().all(|it| it.text(text) == b":"))
        .unwrap_or(tokens.len());

    let mut depth = 0;
    let mut is_separator = |token: &Token| {
        depth += i32::from(token.text(text) == b"(") - i32::from(token.text(text) == b")");
        depth == 0 && token.text(text) == b","
    };
    let mut written = Vec::new();
    for list in [&tokens[..equals.unwrap_or(0)], tokens.get(after..memory)?] {
        let operands = list.split(&mut is_separator);
        written
            .extend(operands.filter_map(|it| Some(it.first()?.range.start..it.last()?.range.end)));
    }

    let markdown = |what: String| format!("{} {what}\n", code_span(opcode));
    if instruction.opcode.contains(&offset) {
        let signature = Some(tables.signature(opcode)).filter(|signature| !signature.is_empty())?;
        return Some(Hover {
            range: instruction.opcode,
            markdown: markdown(format!("has the operands {}", code_span(signature))),
        });
    }
    let index = written.iter().position(|range| range.contains(&offset))?;
    let operands: Vec<Operand> = tables.operands(opcode).collect();
    let operand = operands
        .get(index)
        .filter(|_| !text[written[index].clone()].starts_with(b"implicit"))?;
    let called = |index: usize| match operands.get(index).and_then(|operand| tables.name(operand)) {
        Some(name) => format!("operand {index}, **{name}**"),
        None => format!("operand {index}"),
    };
    let mut facts = vec![
        match operand.role {
            "result" => "a result",
            "early-result" => "a result that is written before all sources are read",
            "source" => "a source register or constant",
            "register" => "a source register",
            "immediate" => "an immediate",
            "target" => "a branch target",
            _ => "of any kind",
        }
        .to_owned(),
    ];
    facts.extend(
        (!operand.class.is_empty()).then(|| format!("of the class {}", code_span(operand.class))),
    );
    facts.extend(
        operand
            .tied_to
            .map(|other| format!("tied to {}", called(other))),
    );
    Some(Hover {
        range: written[index].clone(),
        markdown: markdown(format!("{}: {}", called(index), facts.join(", "))),
    })
}
