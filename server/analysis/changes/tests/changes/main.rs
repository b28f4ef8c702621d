//! What a change did, from checks of our own.

mod attention;
mod dataflow;
mod diff;
mod summary;

use wavecheck_changes::{Difference, differences};
use wavecheck_generate::{Change, Stale};
use wavecheck_testfile::{Language, TestFile};

fn run(flags: &str, prefixes: &str) -> String {
    format!("; RUN: llc {flags} < %s | FileCheck -check-prefixes={prefixes} %s\n")
}

/// `blocks` has a prefix with its old and its new patterns. `head` stands between `define` and the function's name.
fn change_of(head: &str, function: &str, blocks: &[(&str, &str, &str)]) -> Vec<Difference> {
    let text = format!(
        "{}{}define {head} @f() {{\n}}\n",
        run("", "GCN,A"),
        run("", "GCN,B")
    );
    let patterns = |lines: &str| lines.lines().map(Into::into).collect();
    let stale = blocks.iter().map(|(prefix, old, new)| Stale {
        prefix: prefix.to_string(),
        range: 0..0,
        old: patterns(old),
        new: patterns(new),
    });
    let change = Change {
        function: Some(function.into()),
        range: 0..text.len(),
        edits: Vec::new(),
        stale: stale.collect(),
    };
    differences(&change, &[&TestFile::parse(text.into(), Language::Ir)])
}

fn change(function: &str, blocks: &[(&str, &str, &str)]) -> Vec<Difference> {
    change_of("void", function, blocks)
}

fn described(old: &str, new: &str) -> String {
    change("f", &[("A", old, new)])
        .iter()
        .map(ToString::to_string)
        .collect()
}

/// The two versions of a text in which `<old|new>` marks each difference, and ` / ` ends a line.
fn versions(text: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let mut parts = text.split(['<', '>']).enumerate();
        let part = |(index, part): (usize, &str)| {
            part.split('|').nth(side * (index % 2)).unwrap().to_owned()
        };
        parts
            .by_ref()
            .map(part)
            .collect::<String>()
            .replace(" / ", "\n")
    })
}
