//! How the server answers, and how much memory it takes, with the largest test and with ten times that.

use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use wavecheck_generate::Generator;
use wavecheck_lsp_client::{Client, uri_of};
use wavecheck_testfile::{Language, TestFile};

use crate::edits::{change_a_function, regenerate_after};
use crate::measure::{duration, megabytes, percentile, row, timed};
use crate::rig::{Rig, Stage, Test};

const ROUNDS: usize = 30;
const EDITS: usize = 10_000;
const READINGS: usize = 4;
/// Long enough for the server to hand freed memory back to the system.
const REST: std::time::Duration = std::time::Duration::from_secs(3);

fn largest(rig: &Rig) -> Result<&Test> {
    rig.tests
        .iter()
        .rfind(|test| test.generator == Some(Generator::Asm))
        .context("no test has generated assembly checks")
}

/// The server with `test` checked, and how long that took.
fn open(rig: &Rig, stage: &Stage, test: &Test, compiler: &Path) -> (Client, String, f64) {
    let (mut client, uri) = (rig.server(stage, compiler), uri_of(&stage.path(test)));
    client.open(&uri, &test.text);
    let (seconds, _) = timed(|| client.diagnostics(&uri));
    (client, uri, seconds)
}

pub fn responsiveness(rig: &Rig) -> Result<()> {
    let test = largest(rig)?;
    let [embedded, external] = rig.each_compiler(|compiler| {
        let stage = Stage::of([test])?;
        let (mut client, uri, _) = open(rig, &stage, test, compiler);
        let mut random = Rng::with_seed(rig.seed);
        let (mut navigation, mut hover) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let (offset, line) = change_a_function(test, &client.buffer(&uri).text, &mut random)
                .context("no function to edit")?;
            // The requests are about code before the edit, which has been compiled and does not move.
            let file = TestFile::parse(client.buffer(&uri).text.clone().into(), Language::Ir);
            let earlier: Vec<_> = file
                .functions()
                .filter(|function| function.range().end <= offset)
                .collect();
            let places: Vec<_> = (0..3)
                .filter_map(|_| {
                    random
                        .choice(&earlier)
                        .and_then(|function| random.choice(function.instructions()))
                })
                .collect();
            client.edit(&uri, offset..offset, &line);
            for place in places {
                let at = client.at(&uri, place.range.start + 1);
                for method in ["textDocument/definition", "textDocument/documentHighlight"] {
                    navigation.push(timed(|| client.ask(method, at.clone())).0);
                }
                hover.push(timed(|| client.ask("textDocument/hover", at)).0);
            }
            let edits = client.format(&uri);
            client.apply(&uri, &edits);
            client.diagnostics(&uri);
        }

        let at_rest = |client: &Client| {
            std::thread::sleep(REST);
            megabytes(client.pid(), "VmRSS").map(|megabytes| format!("{megabytes:.0}"))
        };
        let mut memory = vec![at_rest(&client)?];
        for _ in 0..READINGS {
            type_and_undo(&mut client, &uri, test, &mut random)?;
            memory.push(at_rest(&client)?);
        }
        let peak = megabytes(client.pid(), "VmHWM")?;
        let memory = format!("{} MB; {peak:.0} MB", memory.join(", "));
        Ok([
            duration(percentile(&navigation, 95)),
            duration(percentile(&hover, 95)),
            memory,
        ])
    })?;
    let size = format!("{:.1} MB", test.text.len() as f64 / 1e6);
    let works = [
        format!(
            "navigation in the largest test ({size}) with a compile in flight, 95th percentile"
        ),
        "hover likewise".to_owned(),
        format!(
            "the server's memory at rest then, and after every {} of {EDITS} edits; its peak",
            EDITS / READINGS
        ),
    ];
    for ((work, embedded), external) in works.iter().zip(embedded).zip(external) {
        row(work, "", [embedded, external]);
    }
    Ok(())
}

/// The edits between two readings, as bursts of typing with a pause for results after each.
fn type_and_undo(client: &mut Client, uri: &str, test: &Test, random: &mut Rng) -> Result<()> {
    let last = client.buffer(uri).version + (EDITS / READINGS) as i64;
    while client.buffer(uri).version < last {
        let (offset, line) = change_a_function(test, &client.buffer(uri).text, random)
            .context("no function to edit")?;
        for (index, character) in line.char_indices() {
            client.edit(uri, offset + index..offset + index, &character.to_string());
        }
        client.diagnostics(uri);
        client.edit(uri, offset..offset + line.len(), "");
        client.diagnostics(uri);
        client.inbox.clear();
    }
    Ok(())
}

pub fn scale(rig: &Rig) -> Result<()> {
    let tests = [1, 10].map(|copies| largest(rig).map(|test| repeated(test, copies)));
    for test in tests {
        let test = test?;
        let figures = rig.each_compiler(|compiler| {
            let stage = Stage::of([&test])?;
            let (mut client, uri, cold) = open(rig, &stage, &test, compiler);
            // The copies' block labels are numbered anew.
            let edits = client.format(&uri);
            client.apply(&uri, &edits);
            client.diagnostics(&uri);
            let (mut random, mut edits) = (Rng::with_seed(rig.seed), Vec::new());
            for _ in 0..5 {
                let (offset, line) =
                    change_a_function(&test, &client.buffer(&uri).text, &mut random)
                        .context("no function to edit")?;
                edits.push(regenerate_after(&mut client, &uri, offset, &line).0);
            }
            Ok(format!(
                "{}, {}, {:.0} MB",
                duration(cold),
                duration(percentile(&edits, 50)),
                megabytes(client.pid(), "VmHWM")?
            ))
        })?;
        row(
            &format!(
                "a test of {:.1} MB: opening it cold, an edit, peak memory",
                test.text.len() as f64 / 1e6
            ),
            "",
            figures,
        );
    }
    Ok(())
}

/// The test with each function there `copies` times, under new names.
fn repeated(test: &Test, copies: usize) -> Test {
    let file = TestFile::parse(test.text.clone().into(), Language::Ir);
    let mut text = test.text.clone();
    for copy in 1..copies {
        for function in file.functions() {
            let name = &test.text[function.name_range()];
            let renamed = test.text[function.range()].replacen(
                &format!("@{name}("),
                &format!("@{name}_copy{copy}("),
                1,
            );
            text += "\n";
            text += &renamed.replace(
                &format!("-LABEL: {name}:"),
                &format!("-LABEL: {name}_copy{copy}:"),
            );
        }
    }
    Test {
        name: test.name.clone(),
        text,
        generator: test.generator,
    }
}
