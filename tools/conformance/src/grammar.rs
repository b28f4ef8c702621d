//! The grammars parse every valid test without an error node.

use std::process::Command;

use anyhow::Result;
use bstr::ByteSlice;
use rayon::prelude::*;
use wavecheck_testfile::{Language, TestFile};

use crate::{
    figure::{Case, Figure},
    suite::{Suite, Test},
};

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let cases: Vec<Option<Case>> = suite
        .tests
        .par_iter()
        .map(|test| parse(suite, test))
        .collect::<Result<_>>()?;
    let invalid = suite
        .tests
        .iter()
        .zip(&cases)
        .filter(|(_, case)| case.is_none());
    let notes: Vec<_> = invalid
        .map(|(test, _)| format!("not counted, as LLVM rejects it too: {}", test.name))
        .collect();
    Ok(vec![
        Figure::new(
            "tests parse without an error node",
            cases.into_iter().flatten(),
        )
        .with_notes(notes),
    ])
}

/// `None` for a test that has an error node and deserves it.
fn parse(suite: &Suite, test: &Test) -> Result<Option<Case>> {
    let (text, language) = (test.read()?, Language::of_path(&test.path));
    let Some(error) = TestFile::parse(text.clone(), language)
        .syntax_errors()
        .into_iter()
        .next()
    else {
        return Ok(Some(Ok(())));
    };
    let triple = if suite.version.major >= 23 {
        "-mtriple=amdgpu9.00"
    } else {
        "-mtriple=amdgcn"
    };
    let (tool, flags): (_, &[&str]) = match language {
        Language::Ir => ("opt", &["-disable-output", "-disable-verify"]),
        Language::Mir => ("llc", &[triple, "-run-pass=none", "-o", "-"]),
        Language::Assembly | Language::MachineCode => return Ok(None),
    };
    let is_valid = Command::new(suite.llvm_bin.join(tool))
        .args(flags)
        .arg(&test.path)
        .output()?
        .status
        .success();
    let line = 1 + text[..error.start].find_iter("\n").count();
    Ok(is_valid.then(|| Err(format!("{}:{line}", test.name))))
}
