//! `wavecheck filecheck` gives FileCheck's exit status on every case of FileCheck's own tests.
//!
//! Those tests check one FileCheck's messages with another. So each runs twice. First LLVM's
//! FileCheck supplies all output, and ours runs beside it on every call. Then ours stands in for
//! it, and the RUN lines that fail now are those that rely on the wording of a message.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use wavecheck_script::{Features, Paths, Release, Script};

use crate::{
    figure::{Case, Figure},
    suite::{Suite, Test, find_tests},
};

const BESIDE: &str = r#"#!/bin/sh
input=$(mktemp "$CALLS.XXXXXX")
cat >"$input"
"$WAVECHECK" filecheck "$@" <"$input" >/dev/null 2>&1
ours=$?
"$LLVM_BIN/FileCheck" "$@" <"$input"
real=$?
echo "$RUN_LINE $real $ours" >>"$CALLS"
exit $real
"#;

const INSTEAD: &str = r#"#!/bin/sh
exec "$WAVECHECK" filecheck "$@"
"#;

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let directory = suite.tests_of_tool("llvm/test", "FileCheck")?;
    // Written before any thread starts a process, which could inherit them while they are open.
    let stand_ins = suite.scratch()?;
    let (beside, instead) = (
        install(stand_ins.path(), "beside", BESIDE)?,
        install(stand_ins.path(), "instead", INSTEAD)?,
    );

    let tests = find_tests(&directory, &["txt"])?;
    let compare =
        |test: &Test| compare(suite, test, &beside, &instead).with_context(|| test.name.clone());
    let (cases, notes): (Vec<_>, Vec<_>) = tests
        .par_iter()
        .map(compare)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .unzip();
    let unchanged = notes.iter().filter(|note| note.is_none()).count();
    let summary = format!(
        "{unchanged} of {} tests also pass with wavecheck's own messages",
        tests.len()
    );
    let figure = Figure::new(
        "FileCheck calls in its own tests get the same exit status",
        cases.into_iter().flatten(),
    );
    Ok(vec![
        figure
            .with_notes([summary])
            .with_notes(notes.into_iter().flatten()),
    ])
}

/// A directory in which `script` is called `FileCheck`.
fn install(parent: &Path, name: &str, script: &str) -> Result<PathBuf> {
    let directory = parent.join(name);
    fs::create_dir(&directory)?;
    fs::write(directory.join("FileCheck"), script)?;
    fs::set_permissions(
        directory.join("FileCheck"),
        fs::Permissions::from_mode(0o755),
    )?;
    Ok(directory)
}

/// A case for each call of FileCheck, and a note if the test relies on wording.
fn compare(
    suite: &Suite,
    test: &Test,
    beside: &Path,
    instead: &Path,
) -> Result<(Vec<Case>, Option<String>)> {
    let (failed, calls) = run(suite, test, beside)?;
    ensure!(
        failed.is_empty(),
        "the commands on lines {failed:?} fail with LLVM's own FileCheck"
    );
    let case = |call: &str| match call.split(' ').collect::<Vec<_>>()[..] {
        [_, real, ours] if real == ours => Ok(()),
        [line, real, ours] => Err(format!(
            "{}:{line}: exit status {ours}, but FileCheck's is {real}",
            test.name
        )),
        _ => Err(format!("{}: unreadable record '{call}'", test.name)),
    };
    let lines: Vec<String> = run(suite, test, instead)?
        .0
        .iter()
        .map(usize::to_string)
        .collect();
    let note = (!lines.is_empty())
        .then(|| format!("message text only: {}:{}", test.name, lines.join(",")));
    Ok((calls.lines().map(case).collect(), note))
}

/// Runs every RUN line with the `FileCheck` in `stand_in`. Gives the lines that fail, and the
/// stand-in's record of calls.
fn run(suite: &Suite, test: &Test, stand_in: &Path) -> Result<(Vec<usize>, String)> {
    let scratch = suite.scratch()?;
    let calls = scratch.path().join("calls");
    fs::write(&calls, "")?;
    let (source, temporary) = (
        test.path.to_string_lossy(),
        scratch.path().to_string_lossy(),
    );
    let paths = Paths {
        configured: &[],
        release: &|| Release::of(Some(suite.version.major)),
        source: &source,
        temporary: &temporary,
        resolve: &str::to_owned,
    };
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let search = std::env::join_paths(
        std::iter::once(stand_in.into()).chain(std::env::split_paths(&inherited)),
    )?;

    let script = Script::parse(&test.read()?);
    let mut failed = Vec::new();
    for run in script.runs() {
        let command = script
            .expand(&run.text, run.range.start, &Features::new(), &paths)
            .map_err(|error| anyhow!("{error}"))?;
        let status = Command::new("bash")
            .args([
                "-o",
                "pipefail",
                "-c",
                &command.replace("%ProtectFileCheckOutput", "env -u FILECHECK_OPTS"),
            ])
            .current_dir(&scratch)
            .env_remove("FILECHECK_OPTS")
            .env("PATH", &search)
            .env("WAVECHECK", &suite.wavecheck)
            .env("LLVM_BIN", &suite.llvm_bin)
            .env("CALLS", &calls)
            .env("RUN_LINE", run.line.to_string())
            .stdin(Stdio::null())
            .output()
            .context("cannot start bash")?
            .status;
        if !status.success() {
            failed.push(run.line);
        }
    }
    Ok((failed, fs::read_to_string(&calls)?))
}
