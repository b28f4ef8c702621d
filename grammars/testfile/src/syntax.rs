//! Runs the tree-sitter grammars.

use std::cell::RefCell;
use std::ops::Range;

use tree_sitter::{Node, Parser, Point, Tree};

use crate::file::Language;

#[derive(Clone, Copy)]
pub(crate) enum Grammar {
    Ir,
    Mir,
    Test,
}

thread_local! {
    static PARSERS: RefCell<[Option<Parser>; 3]> = const { RefCell::new([None, None, None]) };
}

/// Parses the `parts` of `text`, which are in order, as if nothing lay between them; all of it if there are none.
pub(crate) fn parse(grammar: Grammar, text: &[u8], parts: &[Range<usize>]) -> Tree {
    let (mut offset, mut position) = (0, Point::default());
    let mut point = |to: usize| {
        let passed = &text[offset..to];
        position.row += memchr::memchr_iter(b'\n', passed).count();
        position.column = memchr::memrchr(b'\n', passed)
            .map_or(position.column + passed.len(), |at| passed.len() - at - 1);
        offset = to;
        position
    };
    let ranges: Vec<_> = parts
        .iter()
        .map(|part| tree_sitter::Range {
            start_byte: part.start,
            end_byte: part.end,
            start_point: point(part.start),
            end_point: point(part.end),
        })
        .collect();
    PARSERS.with_borrow_mut(|parsers| {
        let parser = parsers[grammar as usize].get_or_insert_with(|| new_parser(grammar));
        parser
            .set_included_ranges(&ranges)
            .expect("the parts are in order");
        parser
            .parse(text, None)
            .expect("the parser has a language and is never cancelled")
    })
}

fn new_parser(grammar: Grammar) -> Parser {
    let language = match grammar {
        Grammar::Ir => tree_sitter_llvm_ir::LANGUAGE,
        Grammar::Mir => tree_sitter_llvm_mir::LANGUAGE,
        Grammar::Test => tree_sitter_llvm_test::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser
        .set_language(&language.into())
        .expect("the grammars are generated for this version of tree-sitter");
    parser
}

/// Visits nodes in source order; `enter` says whether to go into a node. It does not recurse, as nesting is unbounded.
pub(crate) fn visit<'tree>(root: Node<'tree>, mut enter: impl FnMut(Node<'tree>) -> bool) {
    let mut cursor = root.walk();
    loop {
        if enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

pub(crate) fn errors(text: &[u8], language: Language) -> Vec<Range<usize>> {
    let grammar = match language {
        Language::Ir => Grammar::Ir,
        Language::Mir => Grammar::Mir,
        Language::Assembly | Language::MachineCode => return Vec::new(),
    };
    let mut errors = Vec::new();
    collect_errors(grammar, text, 0..text.len(), &mut errors);
    errors
}

fn collect_errors(
    grammar: Grammar,
    text: &[u8],
    range: Range<usize>,
    errors: &mut Vec<Range<usize>>,
) {
    let tree = parse(grammar, &text[range.clone()], &[]);
    if matches!(grammar, Grammar::Test) && !tree.root_node().has_error() {
        return;
    }
    visit(tree.root_node(), |node| {
        let found = range.start + node.start_byte()..range.start + node.end_byte();
        match node.kind() {
            _ if node.is_error() || node.is_missing() => errors.push(found),
            "comment" => collect_errors(Grammar::Test, text, found, errors),
            "embedded_ir" => collect_errors(Grammar::Ir, text, found, errors),
            // A missing token that the grammar hides shows only on its parent.
            _ if node.has_error()
                && !node
                    .children(&mut node.walk())
                    .any(|child| child.has_error()) =>
            {
                errors.push(found)
            }
            _ => return true,
        }
        false
    });
}
