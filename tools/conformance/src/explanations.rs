//! Whether `explain` names the pass that a wrapper around `llc` turns off.
//!
//! Each test whose first RUN line runs `llc`'s whole pipeline gets one of the wrappers, in turn.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use anyhow::Result;
use bstr::ByteSlice;
use serde_json::Value;
use wavecheck_testfile::{Language, TestFile};

use crate::figure::Figure;
use crate::suite::{Compiler, Suite, Test, output};

/// A flag that does nothing but turn one pass off, and that pass.
const SWITCHES: [(&str, &str); 16] = [
    ("-amdgpu-enable-delay-alu=0", "amdgpu-insert-delay-alu"),
    (
        "-amdgpu-enable-pre-ra-optimizations=0",
        "amdgpu-pre-ra-optimizations",
    ),
    (
        "-amdgpu-ir-lower-kernel-arguments=0",
        "amdgpu-lower-kernel-arguments",
    ),
    ("-amdgpu-load-store-vectorizer=0", "load-store-vectorizer"),
    (
        "-amdgpu-opt-exec-mask-pre-ra=0",
        "si-optimize-exec-masking-pre-ra",
    ),
    ("-disable-block-placement", "block-placement"),
    ("-disable-branch-fold", "branch-folder"),
    ("-disable-cgp", "codegenprepare"),
    ("-disable-copyprop", "machine-cp"),
    ("-disable-machine-cse", "machine-cse"),
    ("-disable-machine-dce", "dead-mi-elimination"),
    ("-disable-machine-sink", "machine-sink"),
    ("-disable-peephole", "peephole-opt"),
    ("-enable-misched=0", "machine-scheduler"),
    ("-enable-post-misched=0", "postmisched"),
    ("-join-liveintervals=0", "register-coalescer"),
];

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let mut tests: Vec<&Test> = Vec::new();
    for test in &suite.tests {
        let file = TestFile::parse(test.read()?, Language::of_path(&test.path));
        let first = file.script().runs().first().and_then(|run| run.compiler());
        if first.is_some_and(|it| it.tool == "llc" && !it.passes.is_partial()) {
            tests.push(test);
        }
    }
    let (mut cases, mut notes) = (Vec::new(), Vec::new());
    for (turn, (flag, pass)) in SWITCHES.into_iter().enumerate().take(tests.len()) {
        let bin = suite.scratch()?;
        let (llc, real) = (bin.path().join("llc"), suite.llvm_bin.display());
        fs::write(
            &llc,
            format!("#!/bin/sh\nexec '{real}/llc' \"$@\" {flag}\n"),
        )?;
        fs::set_permissions(&llc, Permissions::from_mode(0o755))?;
        std::os::unix::fs::symlink(suite.llvm_bin.join("opt"), bin.path().join("opt"))?;

        // The wrapper is the baseline, since the tests' other tools lie beside the real `llc`.
        let mut explain = suite.wavecheck("explain", Compiler::External);
        explain.args(["--run=1", "--format=json", "--baseline"]);
        let own = tests.iter().skip(turn).step_by(SWITCHES.len());
        explain.arg(bin.path()).args(own.map(|test| &test.path));
        let ran = output(&mut explain, &[0, 2])?;
        let (mut named, start) = (0, cases.len());
        for line in ran.stdout.lines() {
            let row: Value = serde_json::from_slice(line)?;
            let (path, function, blamed) = (&row["path"], &row["function"], &row["pass"]);
            named += usize::from(blamed == pass);
            let case = (blamed == pass).then_some(());
            cases.push(case.ok_or(format!("{path}, {function}: {blamed} for {pass}")));
        }
        notes.push(format!("{named} of {} with {flag}", cases.len() - start));
        notes.extend(ran.stderr.lines().map(|line| line.as_bstr().to_string()));
    }
    let title = format!(
        "functions that change, in {} tests, are blamed on the pass that was turned off",
        tests.len()
    );
    Ok(vec![Figure::new(title, cases).with_notes(notes)])
}
