//! A function's blocks and instructions, read from its syntax tree.

use std::ops::Range;

use tree_sitter::Node;

use crate::item::Item;
use crate::line::Line;
use crate::syntax::{self, Grammar};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// `loop` or `bb.1.loop`, without the colon. An entry block may have none.
    pub label: Option<Range<usize>>,
    /// From the label to the end of the last instruction.
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// From its first token to its last, over all its lines, without a trailing comment.
    pub range: Range<usize>,
    /// The value or first register that it defines, with the sigil.
    pub result: Option<Range<usize>>,
    /// `call` for a `tail call`.
    pub opcode: Range<usize>,
    /// An index into [`Item::blocks`].
    pub block: usize,
}

/// Offsets count from the start of the item. The tree is not kept, as it is many times larger.
#[derive(Default)]
pub(crate) struct Body {
    blocks: Vec<Block>,
    instructions: Vec<Instruction>,
}

impl Body {
    pub fn parse(item: &Item) -> Body {
        let mut body = Body::default();
        if !item.is_function() {
            return body;
        }
        let grammar = if item.is_ir() {
            Grammar::Ir
        } else {
            Grammar::Mir
        };
        let tree = syntax::parse(grammar, item.text(), &code_runs(item));
        syntax::visit(tree.root_node(), |node| {
            match node.kind() {
                "label" => body.push_block(node),
                "instruction" => body.push_instruction(node),
                "continuation" => body.extend_instruction(node),
                _ => return true,
            }
            false
        });
        body
    }

    fn push_block(&mut self, label: Node) {
        let name = label.child_by_field_name("name").unwrap_or(label);
        self.blocks.push(Block {
            label: Some(name.byte_range()),
            range: label.byte_range(),
        });
    }

    fn push_instruction(&mut self, node: Node) {
        let Some(opcode) = node.child_by_field_name("opcode") else {
            return;
        };
        let range = node.start_byte()..code_end(node);
        match self.blocks.last_mut() {
            Some(block) => block.range.end = range.end,
            None => self.blocks.push(Block {
                label: None,
                range: range.clone(),
            }),
        }
        let result = node
            .child_by_field_name("result")
            .map(|result| result.byte_range());
        self.instructions.push(Instruction {
            range,
            result,
            opcode: opcode.byte_range(),
            block: self.blocks.len() - 1,
        });
    }

    fn extend_instruction(&mut self, continuation: Node) {
        if let Some(instruction) = self
            .instructions
            .last_mut()
            .filter(|last| last.block + 1 == self.blocks.len())
        {
            instruction.range.end = code_end(continuation);
            self.blocks[instruction.block].range.end = instruction.range.end;
        }
    }

    pub fn blocks(&self, start: usize) -> Vec<Block> {
        let at = |range: &Range<usize>| range.start + start..range.end + start;
        self.blocks
            .iter()
            .map(|block| Block {
                label: block.label.as_ref().map(at),
                range: at(&block.range),
            })
            .collect()
    }

    pub fn instructions(&self, start: usize) -> Vec<Instruction> {
        let at = |range: &Range<usize>| range.start + start..range.end + start;
        let placed = |found: &Instruction| Instruction {
            range: at(&found.range),
            result: found.result.as_ref().map(at),
            opcode: at(&found.opcode),
            block: found.block,
        };
        self.instructions.iter().map(placed).collect()
    }
}

fn code_end(node: Node) -> usize {
    let mut children = (0..node.child_count() as u32)
        .rev()
        .filter_map(|index| node.child(index));
    children
        .find(|child| !child.is_extra() || child.is_error())
        .unwrap_or(node)
        .end_byte()
}

/// The stretches of lines that have code. Most of a generated test is checks, which the parser need not read.
fn code_runs(item: &Item) -> Vec<Range<usize>> {
    let start = item.range().start;
    let mut runs: Vec<Range<usize>> = Vec::new();
    for line in item.code() {
        let line = line.start - start..Line::at(item.text(), line.end - start).next;
        match runs.last_mut() {
            Some(run) if run.end == line.start => run.end = line.end,
            _ => runs.push(line),
        }
    }
    runs
}
