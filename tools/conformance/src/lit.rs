//! Verdicts from LLVM's own lit.

use std::{collections::HashMap, fs, path::Path, process::Command};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::suite::{Suite, output};

#[derive(Deserialize)]
struct Results {
    tests: Vec<Outcome>,
}

#[derive(Deserialize)]
struct Outcome {
    name: String,
    code: String,
}

/// The verdict on each of the tests below `root`, in order and in lower case. `package` holds lit's Python package.
pub fn verdicts(suite: &Suite, package: &Path, root: &Path, names: &[&str]) -> Result<Vec<String>> {
    let scratch = suite.scratch()?;
    let (directory, results) = (scratch.path(), scratch.path().join("results.json"));
    fs::write(directory.join("lit.cfg.py"), include_str!("lit.cfg.py"))?;
    let mut lit = Command::new("python3");
    lit.env("PYTHONPATH", package)
        .args(["-B", "-c", "import lit.main; lit.main.main()", "-o"])
        .arg(&results);
    lit.arg(format!("-Dtests={}", root.display()))
        .arg(format!("-Dbin={}", suite.llvm_bin.display()));
    // lit looks below the source root for a path that it does not find below its configuration.
    lit.args(names.iter().map(|name| directory.join(name)));
    output(&mut lit, &[0, 1])?;

    let results: Results =
        serde_json::from_slice(&fs::read(&results).context("lit wrote no results")?)?;
    let codes: HashMap<_, _> = results
        .tests
        .into_iter()
        .map(|test| (test.name, test.code))
        .collect();
    let verdict = |name| {
        codes
            .get(&format!("tests :: {name}"))
            .map(|code| code.to_lowercase())
    };
    names
        .iter()
        .map(|name| verdict(name).with_context(|| format!("lit did not run {name}")))
        .collect()
}
