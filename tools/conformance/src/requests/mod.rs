//! Over LSP: every request answers, instructions are linked to their assembly, and renames keep a test compiling.

mod answers;
mod linking;
mod renames;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;
use wavecheck_lsp_client::{Client, Encoding, uri_of};
use wavecheck_testfile::{Item, Language, TestFile};

use crate::figure::{Case, Figure};
use crate::suite::{Compiler, Suite, Test};

const POSITIONS: usize = 100;

/// A test, open in a server of its own.
struct Opened<'a> {
    name: &'a str,
    uri: String,
    file: TestFile,
    client: Client,
    rng: fastrand::Rng,
}

struct Findings {
    answers: answers::Answers,
    links: Vec<linking::Link>,
    renames: Vec<Case>,
}

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let compiler = *suite.compilers()?.last().unwrap_or(&Compiler::External);
    let tests = suite.tests.par_iter().enumerate();
    let all: Vec<Findings> = tests
        .map(|(index, test)| examine(suite, compiler, test, index))
        .collect::<Result<_>>()?;
    Ok(vec![
        answers::figure(all.iter().map(|findings| &findings.answers), compiler),
        linking::figure(all.iter().flat_map(|findings| &findings.links)),
        Figure::new(
            "renames leave the test compiling",
            all.into_iter().flat_map(|findings| findings.renames),
        ),
    ])
}

fn examine(suite: &Suite, compiler: Compiler, test: &Test, index: usize) -> Result<Findings> {
    let text = String::from_utf8_lossy(&test.read()?).into_owned();
    let encoding = [Encoding::Utf16, Encoding::Utf8][index % 2];
    let mut opened = Opened {
        name: &test.name,
        uri: uri_of(&test.path),
        file: TestFile::parse(text.clone().into(), Language::of_path(&test.path)),
        client: Client::start(suite.wavecheck("lsp", compiler), encoding, Value::Null),
        rng: fastrand::Rng::with_seed(suite.seed.wrapping_add(index as u64)),
    };
    opened.client.open(&opened.uri, &text);
    opened.client.diagnostics(&opened.uri);

    // Checks make up most of a test, so half of the positions are drawn from its code alone.
    let code: Vec<_> = opened.file.items().iter().flat_map(Item::code).collect();
    let offsets: Vec<usize> = (0..POSITIONS)
        .map(|turn| {
            let line = opened.rng.choice(&code).filter(|_| turn % 2 == 0);
            let range = line.cloned().unwrap_or(0..text.len());
            text.floor_char_boundary(opened.rng.usize(range.start..=range.end))
        })
        .collect();
    let findings = Findings {
        answers: answers::ask(&mut opened, &offsets),
        links: linking::hover(&mut opened),
        renames: renames::try_some(&mut opened, &offsets),
    };
    opened.client.shut_down();
    Ok(findings)
}

impl Opened<'_> {
    /// Such as `add.ll:12`.
    fn place(&self, offset: usize) -> String {
        let line = self.client.buffer(&self.uri).position(offset)["line"]
            .as_u64()
            .unwrap_or_default();
        format!("{}:{}", self.name, line + 1)
    }
}
