//! `wavecheck check` gives lit's verdict.

use std::{collections::HashMap, path::PathBuf};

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
    let expected = match &suite.checkout {
        Some(checkout) => lit::verdicts(suite, checkout)?,
        None => suite.recorded("lit")?,
    };
    suite
        .compilers()?
        .into_iter()
        .map(|compiler| compare(suite, compiler, &expected))
        .collect()
}

fn compare(suite: &Suite, compiler: Compiler, expected: &[String]) -> Result<Figure> {
    let mut check = suite.wavecheck("check", compiler);
    check
        .args(["--format", "json"])
        .current_dir(&suite.root)
        .args(suite.tests.iter().map(|test| &test.name));
    let verdicts: HashMap<PathBuf, String> =
        serde_json::Deserializer::from_slice(&output(&mut check, &[0, 1])?.stdout)
            .into_iter::<Line>()
            .map(|line| line.map(|line| (suite.root.join(line.path), line.verdict)))
            .collect::<Result<_, _>>()
            .context("cannot read the output of 'wavecheck check --format json'")?;
    let cases =
        suite
            .tests
            .iter()
            .zip(expected)
            .map(|(test, expected)| match verdicts.get(&test.path) {
                Some(verdict) if verdict == expected => Ok(()),
                other => Err(format!(
                    "{}: {}, but lit says {expected}",
                    test.name,
                    other.map_or("no verdict", String::as_str)
                )),
            });
    Ok(Figure::new(
        format!("tests get lit's verdict with {compiler}"),
        cases,
    ))
}
