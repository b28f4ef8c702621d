//! Runs each grammar's `test/corpus` and queries, which `tree-sitter test` also reads.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use tree_sitter::{Parser, Query, QueryCursor, StreamingIterator};
use wavecheck_testfile::Language;

use crate::{IR, MIR, parse, show};

fn grammars() -> [(PathBuf, tree_sitter::Language); 3] {
    [
        ("ir", tree_sitter_llvm_ir::LANGUAGE),
        ("mir", tree_sitter_llvm_mir::LANGUAGE),
        ("test", tree_sitter_llvm_test::LANGUAGE),
    ]
    .map(|(name, language)| {
        (
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../tree-sitter-llvm-{name}")),
            language.into(),
        )
    })
}

fn files_in(directory: PathBuf) -> Vec<String> {
    let files: Vec<_> = fs::read_dir(&directory)
        .unwrap()
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    assert!(!files.is_empty(), "{} is empty", directory.display());
    files
}

/// The title, input and expected tree of each case.
fn cases(grammar: &Path) -> Vec<[String; 3]> {
    let mut cases = Vec::new();
    for file in files_in(grammar.join("test/corpus")) {
        let mut parts = vec![String::new()];
        for line in file.split_inclusive('\n') {
            match line.starts_with("=====") || line.starts_with("-----") {
                true => parts.push(String::new()),
                false => parts.last_mut().unwrap().push_str(line),
            }
        }
        cases.extend(
            parts[1..]
                .chunks(3)
                .map(|case| <[String; 3]>::try_from(case.to_vec()).unwrap()),
        );
    }
    cases
}

fn tree(language: &tree_sitter::Language, input: &str) -> tree_sitter::Tree {
    let mut parser = Parser::new();
    parser.set_language(language).unwrap();
    parser.parse(input, None).unwrap()
}

#[test]
fn corpus_cases_parse_as_recorded_with_either_line_ending() {
    for (grammar, language) in grammars() {
        for [title, input, expected] in cases(&grammar) {
            for input in [
                input.replace('\n', "\r\n"),
                input.trim_end().to_owned(),
                input,
            ] {
                let tree = tree(&language, &input);
                if title.contains(":error") {
                    assert!(tree.root_node().has_error(), "{title}");
                } else {
                    let expected = expected.split_whitespace().collect::<Vec<_>>().join(" ");
                    assert_eq!(tree.root_node().to_sexp(), expected, "{title}{input:?}");
                }
            }
        }
    }
}

#[test]
fn every_query_compiles_and_captures_in_the_corpus() {
    for (grammar, language) in grammars() {
        let cases = cases(&grammar);
        for source in files_in(grammar.join("queries")) {
            let query = Query::new(&language, &source).unwrap();
            let mut captured = BTreeSet::new();
            for [_, input, _] in &cases {
                let (tree, mut cursor) = (tree(&language, input), QueryCursor::new());
                cursor
                    .captures(&query, tree.root_node(), input.as_bytes())
                    .for_each(|(found, index)| {
                        captured
                            .insert(query.capture_names()[found.captures[*index].index as usize]);
                    });
            }
            assert_eq!(
                captured,
                query.capture_names().iter().copied().collect(),
                "{}",
                grammar.display()
            );
        }
    }
}

#[test]
fn syntax_errors_are_found_in_code_embedded_ir_and_directives() {
    assert_eq!(parse(IR, Language::Ir).syntax_errors().first(), None);
    assert_eq!(parse(MIR, Language::Mir).syntax_errors().first(), None);
    for (language, text, right, wrong) in [
        (Language::Ir, IR, "br label %exit", "br label ? %exit"),
        (Language::Ir, IR, "[0-9]+]]", "[0-9]+"),
        (Language::Mir, MIR, "ret void", "ret ? void"),
        (Language::Mir, MIR, "S_BRANCH %bb.0", "S_BRANCH ? %bb.0"),
        (Language::Mir, MIR, "CHECK: define", "CHECK: [[a b]]"),
    ] {
        let file = parse(&text.replace(right, wrong), language);
        let errors = file.syntax_errors();
        assert!(!errors.is_empty(), "{wrong}");
        for error in errors {
            assert!(
                show(&file, wavecheck_testfile::line_at(file.text(), error.start)).contains(wrong),
                "{wrong}"
            );
        }
    }
}
