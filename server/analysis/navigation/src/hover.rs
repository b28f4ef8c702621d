//! Hovers that need no compiler: address spaces, attribute groups and metadata.

use std::ops::Range;

use wavecheck_testfile::{Item, ItemKind, SymbolKind, TestFile, TokenKind};

use crate::markdown::{code_block, code_span};
use crate::name::{Name, named};
use crate::occurrence::touches;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: Range<usize>,
    pub markdown: String,
}

/// Number, name and description.
const ADDRESS_SPACES: [(u32, &str, &str); 11] = [
    (
        0,
        "flat",
        "A 64-bit address that may lie in global, local or private memory.",
    ),
    (
        1,
        "global",
        "Device memory, shared by all work-items. 64-bit pointers.",
    ),
    (2, "region", "The global data share (GDS). 32-bit pointers."),
    (
        3,
        "local",
        "The local data share (LDS), one per work-group. 32-bit pointers.",
    ),
    (
        4,
        "constant",
        "Global memory that does not change while the kernel runs. 64-bit pointers.",
    ),
    (
        5,
        "private",
        "Scratch memory, one per work-item: the stack. 32-bit pointers.",
    ),
    (
        6,
        "32-bit constant",
        "Constant memory through the low half of its address. 32-bit pointers.",
    ),
    (
        7,
        "buffer fat pointer",
        "A 128-bit buffer resource with a 32-bit offset. 160-bit pointers.",
    ),
    (
        8,
        "buffer resource",
        "A buffer descriptor (V#), for the buffer intrinsics. 128-bit pointers.",
    ),
    (
        9,
        "buffer strided pointer",
        "A 128-bit buffer resource with a 32-bit index and a 32-bit offset. 192-bit pointers.",
    ),
    (
        128,
        "streamout registers",
        "The registers of geometry shaders' stream output.",
    ),
];

/// How many of the nodes that a metadata node refers to are shown with it.
const OPERANDS_SHOWN: usize = 8;

pub fn hover(file: &TestFile, offset: usize) -> Option<Hover> {
    address_space(file, offset).or_else(|| referent(file, offset))
}

fn address_space(file: &TestFile, offset: usize) -> Option<Hover> {
    let (text, item) = (file.text(), file.item_at(offset)?);
    let tokens: Vec<_> = item
        .tokens_in(offset..offset)
        .filter(|token| token.kind != TokenKind::Punctuation)
        .collect();
    let (range, digits) = tokens.iter().enumerate().find_map(|(index, token)| {
        let (range, digits) = match token.text(text) {
            b"addrspace" => {
                let number = tokens.get(index + 1)?;
                let closes = text.get(token.range.end) == Some(&b'(')
                    && text.get(number.range.end) == Some(&b')');
                (
                    token.range.start..number.range.end + usize::from(closes),
                    number.text(text),
                )
            }
            // A pointer type of GlobalISel, such as `p3`.
            [b'p', digits @ ..] if !item.is_ir() => (token.range.clone(), digits),
            _ => return None,
        };
        touches(&range, offset).then_some((range, digits))
    })?;
    let number: u32 = str::from_utf8(digits).ok()?.parse().ok()?;
    let markdown = match ADDRESS_SPACES.iter().find(|(known, ..)| *known == number) {
        Some((_, name, description)) => {
            format!("AMDGPU address space {number}: **{name}**\n\n{description}\n")
        }
        None => format!("AMDGPU gives address space {number} no meaning of its own.\n"),
    };
    Some(Hover { range, markdown })
}

fn referent(file: &TestFile, offset: usize) -> Option<Hover> {
    let name = Name::at(file, offset).filter(|name| !name.symbol.is_definition)?;
    let (kind, range) = (name.symbol.kind, name.symbol.range.clone());
    let items: Vec<&Item> = match kind {
        SymbolKind::AttributeGroup => named(file, ItemKind::AttributeGroup, &name.name).collect(),
        SymbolKind::Metadata => {
            // A machine function may define nodes of its own, in its YAML.
            let node = named(file, ItemKind::Metadata, &name.name).next()?;
            let operands = node
                .references()
                .iter()
                .filter(|operand| operand.kind == kind && *operand.name != *name.name);
            let operands = operands
                .take(OPERANDS_SHOWN)
                .flat_map(|operand| named(file, ItemKind::Metadata, &operand.name));
            std::iter::once(node).chain(operands).collect()
        }
        _ => return None,
    };
    let lines: Vec<_> = items
        .iter()
        .flat_map(|item| item.code())
        .map(|line| file.text()[line].trim_ascii())
        .collect();
    let markdown = match lines.is_empty() {
        true => format!(
            "{} is not defined, so it adds no attributes.\n",
            code_span(&file.text()[range.clone()])
        ),
        false => code_block("llvm", lines.join(&b'\n')),
    };
    Some(Hover { range, markdown })
}
