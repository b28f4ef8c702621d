//! `wavecheck check` gives lit's verdict.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::{
    figure::Figure,
    lit,
    suite::{Compiler, Suite, output},
};

#[derive(Deserialize)]
struct Line {
    path: PathBuf,
    verdict: String,
}

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let names: Vec<&str> = suite.tests.iter().map(|test| test.name.as_str()).collect();
    let expected = match suite.lit() {
        Some(package) => lit::verdicts(suite, &package, &suite.root, &names)?,
        None => suite.recorded("lit")?,
    };
    let passes = expected.iter().filter(|verdict| *verdict == "pass").count();
    let figure = |compiler| {
        let figure = compare(suite, compiler, &names, &expected)?;
        Ok(figure.with_notes([format!("lit passes {passes} of them")]))
    };
    suite.compilers()?.into_iter().map(figure).collect()
}

/// What `wavecheck check` says of each of the tests below `root`.
pub fn of_wavecheck(
    suite: &Suite,
    compiler: Compiler,
    root: &Path,
    names: &[&str],
) -> Result<Vec<String>> {
    let mut check = suite.wavecheck("check", compiler);
    check
        .args(["--format", "json"])
        .current_dir(root)
        .args(names);
    let mut verdicts: HashMap<PathBuf, String> =
        serde_json::Deserializer::from_slice(&output(&mut check, &[0, 1])?.stdout)
            .into_iter::<Line>()
            .map(|line| line.map(|line| (root.join(line.path), line.verdict)))
            .collect::<Result<_, _>>()
            .context("cannot read the output of 'wavecheck check --format json'")?;
    let verdict = |name| {
        verdicts
            .remove(&root.join(name))
            .unwrap_or_else(|| "no verdict".into())
    };
    Ok(names.iter().map(verdict).collect())
}

fn compare(
    suite: &Suite,
    compiler: Compiler,
    names: &[&str],
    expected: &[String],
) -> Result<Figure> {
    let verdicts = of_wavecheck(suite, compiler, &suite.root, names)?;
    let cases = names
        .iter()
        .zip(verdicts)
        .zip(expected)
        .map(|((name, verdict), expected)| {
            if verdict == *expected {
                Ok(())
            } else {
                Err(format!("{name}: {verdict}, but lit says {expected}"))
            }
        });
    Ok(Figure::new(
        format!("tests get lit's verdict with {compiler}"),
        cases,
    ))
}
