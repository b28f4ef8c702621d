//! From an edit to the regenerated text over LSP, against the script on the edited file.

use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use wavecheck_generate::Generator;
use wavecheck_lsp_client::{Client, uri_of};
use wavecheck_testfile::{Language, TestFile, line_at};

use crate::measure::{compare, duration, geometric_mean, percentile, row, time, timed};
use crate::rig::{Rig, Stage, Test};

pub const FILES: usize = 20;
const LARGE: usize = 700_000;
pub const EDITS: usize = 5;
/// Before each edit, as between a person's.
pub const PAUSE: std::time::Duration = std::time::Duration::from_millis(200);

struct Figures {
    /// The median over the edits.
    edit: f64,
    /// The same for an edit to a comment, which compiles nothing.
    own: f64,
    /// The text after the last edit, before and after regeneration.
    texts: (String, String),
}

pub fn in_large_tests(rig: &Rig) -> Result<()> {
    let mut tests = rig.generated();
    tests.retain(|test| test.text.len() > LARGE);
    Rng::with_seed(rig.seed).shuffle(&mut tests);
    measure(rig, &tests, "a test over 700 kB")
}

pub fn in_median_tests(rig: &Rig) -> Result<()> {
    measure(rig, &rig.median_tests(), "a median test")
}

/// A line to insert in a random function, and where. It changes the output, and has not been compiled before.
pub fn change_a_function(test: &Test, text: &str, random: &mut Rng) -> Option<(usize, String)> {
    let language = Language::of_path(&test.name);
    let file = TestFile::parse(text.to_owned().into(), language);
    let functions: Vec<_> = file
        .functions()
        .filter(|function| function.is_ir() == (language == Language::Ir))
        .collect();
    let instructions = random.choice(functions)?.instructions();
    let (before, code) = match language {
        Language::Ir => (
            instructions.last()?,
            format!(
                "store volatile i32 {}, ptr addrspace(1) poison",
                random.u32(100..1 << 30)
            ),
        ),
        Language::Mir => (
            instructions.first()?,
            format!("S_NOP {}", random.u32(..1 << 15)),
        ),
        Language::Assembly | Language::MachineCode => return None,
    };
    let start = line_at(text.as_bytes(), before.range.start).start;
    Some((
        start,
        format!("{}{code}\n", &text[start..before.range.start]),
    ))
}

fn measure(rig: &Rig, tests: &[&Test], what: &str) -> Result<()> {
    let (mut scripts, mut edits, mut owns, mut differing, mut mir) = (
        Vec::new(),
        [Vec::new(), Vec::new()],
        [Vec::new(), Vec::new()],
        0,
        0,
    );
    for test in tests {
        let [Some(embedded), Some(external)] =
            rig.each_compiler(|compiler| edit(rig, test, compiler))?
        else {
            continue;
        };
        let stage = Stage::of([*test])?;
        fs::write(stage.path(test), &external.texts.0)?;
        let script = time(&mut rig.script(&stage, test, rig.user_bin()))?;
        if !script.succeeded {
            continue;
        }
        let expected = fs::read_to_string(stage.path(test))?;
        let is_same = [&embedded, &external]
            .iter()
            .all(|figures| figures.texts.1 == expected);
        differing += usize::from(!is_same);
        mir += usize::from(test.generator == Some(Generator::Mir));
        if rig.verbose {
            let note = if is_same {
                ""
            } else {
                " (differs from the script)"
            };
            compare(
                &format!(
                    "– {}{note}, own {}",
                    test.name.display(),
                    duration(embedded.own)
                ),
                script.seconds,
                [embedded.edit, external.edit],
            );
        }
        scripts.push(script.seconds);
        for (index, figures) in [embedded, external].into_iter().enumerate() {
            edits[index].push(figures.edit);
            owns[index].push(figures.own);
        }
        if scripts.len() == FILES {
            break;
        }
    }
    let work = format!(
        "edit one function in {what} ({} files, {mir} with MIR checks, {differing} unlike the script's text)",
        scripts.len()
    );
    compare(
        &work,
        geometric_mean(&scripts),
        edits.map(|times| geometric_mean(&times)),
    );
    row(
        "– the same for a comment, which is our own time",
        "",
        owns.map(|times| duration(geometric_mean(&times))),
    );
    Ok(())
}

/// `None` if an edit changes no check, as when the test does not compile.
fn edit(rig: &Rig, test: &Test, compiler: &Path) -> Result<Option<Figures>> {
    let stage = Stage::of([test])?;
    let (mut client, uri) = (rig.server(&stage, compiler), uri_of(&stage.path(test)));
    client.open(&uri, &test.text);
    client.diagnostics(&uri);
    let (mut random, mut edits, mut owns, mut before) = (
        Rng::with_seed(rig.seed),
        Vec::new(),
        Vec::new(),
        String::new(),
    );
    for _ in 0..EDITS {
        let Some((offset, line)) = change_a_function(test, &client.buffer(&uri).text, &mut random)
        else {
            return Ok(None);
        };
        owns.push(
            regenerate_after(
                &mut client,
                &uri,
                offset,
                &format!("{}; note\n", &line[..line.len() - line.trim_start().len()]),
            )
            .0,
        );
        let (seconds, changes) = regenerate_after(&mut client, &uri, offset, &line);
        if changes.as_array().is_none_or(Vec::is_empty) {
            return Ok(None);
        }
        edits.push(seconds);
        before.clone_from(&client.buffer(&uri).text);
        client.apply(&uri, &changes);
        client.diagnostics(&uri);
    }
    Ok(Some(Figures {
        edit: percentile(&edits, 50),
        own: percentile(&owns, 50),
        texts: (before, client.buffer(&uri).text.clone()),
    }))
}

/// Types `line`, and returns the edits of regeneration with the time that they took.
pub fn regenerate_after(
    client: &mut Client,
    uri: &str,
    offset: usize,
    line: &str,
) -> (f64, serde_json::Value) {
    std::thread::sleep(PAUSE);
    let result = timed(|| {
        client.edit(uri, offset..offset, line);
        client.format(uri)
    });
    client.diagnostics(uri);
    result
}
