//! One line of assembly, MIR or IR, or of checks for them, taken apart.

use crate::Syntax;

/// The parts are as written, without the blanks around them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    /// What stands before the `=` in MIR and IR. In assembly, results are among the operands.
    pub results: &'a str,
    pub opcode: &'a str,
    /// All that follows the opcode, up to a comment.
    pub operands: &'a str,
}

impl<'a> Instruction<'a> {
    /// Any line is taken for an instruction. Of a VOPD pair, the second is among the operands of the first.
    pub fn parse(line: &'a str, syntax: Syntax) -> Instruction<'a> {
        let code = line.split_once(';').map_or(line, |(code, _)| code).trim();
        let (results, mut rest) = match code.split_once(" = ") {
            Some(parts) if syntax != Syntax::Assembly => parts,
            _ => ("", code),
        };
        // In MIR, flags in lower case may come first.
        while syntax == Syntax::Mir && rest.starts_with(|first: char| first.is_ascii_lowercase()) {
            rest = rest.split_once(' ').map_or("", |(_, rest)| rest);
        }
        let is_in_opcode = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let (opcode, operands) =
            rest.split_at(rest.find(|it| !is_in_opcode(it)).unwrap_or(rest.len()));
        Instruction {
            results,
            opcode,
            operands: operands.trim_start(),
        }
    }

    /// The operands one by one. Modifiers such as `offset:4` stay with the last.
    pub fn operand_list(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut depth = 0;
        let is_separator = move |it: char| {
            depth += i32::from(matches!(it, '(' | '[')) - i32::from(matches!(it, ')' | ']'));
            it == ',' && depth == 0
        };
        let operands = self.operands.split(is_separator).map(str::trim);
        operands.filter(|operand| !operand.is_empty())
    }

    /// The operands of the form `name(value)`, as in `vmcnt(0)`.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let fields = self
            .operands
            .split(')')
            .filter_map(|field| field.split_once('('));
        fields.map(|(name, value)| (name.trim_matches([' ', '\t', '|', '&', ',']), value))
    }
}
