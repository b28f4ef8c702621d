//! Gives one function of a slice a line table, in which instruction `n` stands on line `FIRST_LINE + n`.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::{Instruction, Item, ItemKind, TestFile};

/// Numbers that no test gives to metadata of its own.
const UNIT: u32 = 1_000_000_000;
const FILE: u32 = UNIT + 1;
const VERSION: u32 = UNIT + 2;
const SCOPE: u32 = UNIT + 3;

/// Lines below this one are those of the test's own debug information.
pub(super) const FIRST_LINE: usize = 1 << 24;

/// `function` is an item of `slice`. If it has a subprogram, it keeps that, so that its debug records stay valid.
pub(super) fn with_line_table(slice: &TestFile, function: &Item) -> Option<Vec<u8>> {
    let text = slice.text();
    let name = function.name();
    let definition =
        (slice.functions()).find(|item| item.kind() == ItemKind::Function && item.name() == name);
    let own_scope = definition.and_then(|definition| {
        let header = definition.range().start..definition.body_range()?.start;
        attached(text, header, "!dbg ")
    });
    let scope = own_scope
        .clone()
        .map_or(format!("!{SCOPE}"), |node| text[node].to_str_lossy().into());
    let mut edits = match definition {
        Some(_) if own_scope.is_some() => Vec::new(),
        Some(definition) => describe(text, definition)?,
        None => vec![Edit::insert(0, stand_in_module(slice, &name))],
    };

    let instructions = function.instructions();
    if function.is_ir() {
        edits.extend(before_first(text, function, &instructions));
    }
    for (index, instruction) in instructions.iter().enumerate() {
        // The location of a variable's value must lie in that variable's scope.
        let code = &text[instruction.range.clone()];
        if code.starts_with(b"DBG_") || code.contains_str("@llvm.dbg.") {
            continue;
        }
        let location = format!("!DILocation(line: {}, scope: {scope})", FIRST_LINE + index);
        let key = if function.is_ir() {
            "!dbg "
        } else {
            "debug-location "
        };
        edits.push(match attached(text, instruction.range.clone(), key) {
            Some(own) => Edit::replace(own, location),
            None if function.is_ir() => {
                Edit::insert(instruction.range.end, format!(", !dbg {location}"))
            }
            None => locate_machine_instruction(text, instruction, &location),
        });
    }
    edits.sort_by_key(|edit| edit.range.start);
    Some(apply(text, &edits))
}

/// The metadata node, numbered or written out, that follows the last `key` in `range`.
fn attached(text: &[u8], range: Range<usize>, key: &str) -> Option<Range<usize>> {
    let start = range.start + text[range.clone()].rfind(key)? + key.len();
    let mut depth = 0;
    let node = text[start..range.end].iter().take_while(|&&byte| {
        let is_inside = depth > 0 || !matches!(byte, b' ' | b',' | b'{');
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        is_inside
    });
    Some(start..start + node.count())
}

/// Attaches a subprogram to an IR function.
fn describe(text: &[u8], definition: &Item) -> Option<Vec<Edit>> {
    let header = &text[definition.range().start..definition.body_range()?.start - 1];
    let indent = &header[..header.len() - header.trim_ascii_start().len()];
    Some(vec![
        Edit::insert(
            definition.range().start + header.len(),
            format!(" !dbg !{SCOPE} "),
        ),
        Edit::insert(definition.range().end, metadata(text, indent)),
    ])
}

/// The IR that LLVM makes up for MIR without any, but with a subprogram for `described`.
fn stand_in_module(slice: &TestFile, described: &[u8]) -> Vec<u8> {
    let mut module = b"--- |\n".to_vec();
    for function in slice.functions() {
        let name: String = function
            .name()
            .iter()
            .map(|byte| format!("\\{byte:02X}"))
            .collect();
        let scope = if *function.name() == *described {
            format!("!dbg !{SCOPE}")
        } else {
            String::new()
        };
        module.extend(
            format!("  define void @\"{name}\"() {scope} {{\n  entry:\n    unreachable\n  }}\n")
                .bytes(),
        );
    }
    module.extend(metadata(slice.text(), b"  "));
    module.extend(b"...\n");
    module
}

fn metadata(module: &[u8], indent: &[u8]) -> Vec<u8> {
    let mut lines = vec![
        format!("!llvm.dbg.cu = !{{!{UNIT}}}"),
        format!(
            "!{UNIT} = distinct !DICompileUnit(language: DW_LANG_C, file: !{FILE}, emissionKind: LineTablesOnly)"
        ),
        format!("!{FILE} = !DIFile(filename: \"test\", directory: \"\")"),
        format!(
            "!{SCOPE} = distinct !DISubprogram(name: \"test\", file: !{FILE}, type: !DISubroutineType(types: !{{}}), \
             spFlags: DISPFlagDefinition, unit: !{UNIT})"
        ),
    ];
    if !module.contains_str("\"Debug Info Version\"") {
        lines.push(format!("!llvm.module.flags = !{{!{VERSION}}}"));
        lines.push(format!(
            "!{VERSION} = !{{i32 2, !\"Debug Info Version\", i32 3}}"
        ));
    }
    lines
        .iter()
        .flat_map(|line| [indent, line.as_bytes(), b"\n"].concat())
        .collect()
}

/// The loads of a kernel's arguments take the location of its first instruction. This puts one there that has no
/// location and gives no code.
fn before_first(text: &[u8], function: &Item, instructions: &[Instruction]) -> Option<Edit> {
    let is_kernel =
        text[function.range().start..function.name_range().start].contains_str("_kernel");
    let first = instructions
        .iter()
        .find(|found| &text[found.opcode.clone()] != b"alloca")?;
    is_kernel.then(|| Edit::insert(first.range.start, "call void @llvm.sideeffect()\n  "))
}

/// The location follows the operands, and comes before the memory operands and a bundle's brace.
fn locate_machine_instruction(text: &[u8], instruction: &Instruction, location: &str) -> Edit {
    let rest = &text[instruction.opcode.end..instruction.range.end];
    let operands = rest
        .rsplit_once_str("::")
        .map_or(rest, |(operands, _)| operands);
    let operands = operands.trim_ascii_end();
    let operands = operands
        .strip_suffix(b"{")
        .unwrap_or(operands)
        .trim_ascii_end();
    let comma = if operands.is_empty() || operands.ends_with(b",") {
        ""
    } else {
        ","
    };
    Edit::insert(
        instruction.opcode.end + operands.len(),
        format!("{comma} debug-location {location} "),
    )
}
