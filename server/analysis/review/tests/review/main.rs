//! Tests the reviewer on small fixtures, with LLVM's real `llc`.

mod conflicts;
mod lints;
mod manual;
mod prefixes;
mod proofs;
mod runs;
mod triples;

use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use wavecheck_check::{Compiler, Test};
use wavecheck_generate::Generated;
use wavecheck_review::{Finding, LINTS, Linter, Selection};
use wavecheck_runner::{Priority, Ticket, Verdict};
use wavecheck_testfile::{Language, TestFile};

const ADD: &str =
    "\ndefine i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";
const NOTHING: &str = "\ndefine amdgpu_ps void @nothing() {\n  ret void\n}\n";

fn compiler() -> Compiler {
    compiler_of("WAVECHECK_TEST_LLVM_BIN")
}

fn compiler_of(variable: &str) -> Compiler {
    let llvm_bin = std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} names LLVM's tools; scripts/test sets it"));
    compiler_in(llvm_bin.into())
}

fn compiler_in(llvm_bin: std::path::PathBuf) -> Compiler {
    Compiler::in_directory(&llvm_bin).unwrap()
}

fn test_in(compiler: &Compiler, text: &str) -> Test {
    let path = Path::new(if text.starts_with('#') {
        "a.mir"
    } else {
        "a.ll"
    });
    Test::new(
        path,
        TestFile::parse(text.to_owned().into(), Language::of_path(path)),
        compiler.clone(),
    )
}

fn test(text: &str) -> Test {
    static SHARED: LazyLock<Compiler> = LazyLock::new(compiler);
    test_in(&SHARED, text)
}

/// A test whose compiler is that of LLVM's main branch.
fn on_main(text: &str) -> Test {
    static SHARED: LazyLock<Compiler> =
        LazyLock::new(|| compiler_of("WAVECHECK_TEST_LLVM_MAIN_BIN"));
    test_in(&SHARED, text)
}

fn ticket() -> Ticket {
    Ticket::new(Priority::Foreground)
}

fn run(flags: &str, prefixes: &str) -> String {
    format!("; RUN: llc -mtriple=amdgcn {flags} < %s | FileCheck -check-prefixes={prefixes} %s\n")
}

fn text(test: &Test) -> &str {
    test.text().to_str().unwrap()
}

fn after(test: &Test, generated: &Generated) -> Test {
    test.variant(generated.apply(test.text()))
}

/// A test with fresh checks.
fn generated(text: &str) -> Test {
    let test = test(text);
    after(
        &test,
        &test.regenerate(&Default::default(), &ticket()).unwrap(),
    )
}

fn passes(test: &Test) -> bool {
    test.check(&ticket()).unwrap().verdict() == Verdict::Pass
}

fn only(code: &str) -> Selection {
    Selection {
        since: None,
        disabled: LINTS
            .iter()
            .map(|lint| lint.code.to_owned())
            .filter(|other| other != code)
            .collect(),
    }
}

fn findings(code: &str, test: &Test) -> Vec<Finding> {
    Linter::default()
        .lint(test, &only(code), &ticket())
        .unwrap()
}

/// The text at each place that the lint reports.
fn marked(code: &str, text: &str) -> Vec<String> {
    findings(code, &test(text))
        .iter()
        .flat_map(Finding::places)
        .map(|place| text[place.clone()].to_owned())
        .collect()
}

/// The text after the first fix of the lint's first finding.
fn fixed(code: &str, text: &str) -> String {
    let edits = &findings(code, &test(text))[0].diagnostic.fixes[0].edits;
    String::from_utf8(wavecheck_script::apply(text.as_bytes(), edits)).unwrap()
}
