//! One mutation, judged by LLVM's FileCheck and by ours.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use bstr::ByteSlice;
use fastrand::Rng;
use wavecheck_filecheck::{CheckFailureKind, MatchMemo, Options, Report, check};

use super::mutate::mutate;
use crate::{figure::Case, pipelines::Call, suite::output};

pub struct Trial {
    /// LLVM's.
    pub exit_code: i32,
    pub case: Case,
}

pub struct Judge<'a> {
    filecheck: PathBuf,
    llvm_major: u32,
    directory: &'a Path,
    /// Kept from one mutation to the next, as it is from one edit to the next.
    memo: MatchMemo,
}

impl<'a> Judge<'a> {
    pub fn new(filecheck: PathBuf, llvm_major: u32, directory: &'a Path) -> Self {
        Judge {
            filecheck,
            llvm_major,
            directory,
            memo: MatchMemo::default(),
        }
    }

    pub fn try_mutation(&self, test: &str, call: &Call, rng: &mut Rng) -> Result<Trial> {
        let args = [
            &call.flags[..],
            &[
                "checks".into(),
                "--input-file=input".into(),
                "--dump-input=never".into(),
            ],
        ]
        .concat();
        let options = Options::parse(&args, None, Some(self.llvm_major))?;
        let (
            Call {
                run, checks, input, ..
            },
            description,
        ) = mutate(call, &options, &self.memo, rng);

        fs::write(self.directory.join("checks"), &checks)?;
        fs::write(self.directory.join("input"), &input)?;
        let mut command = Command::new(&self.filecheck);
        let real = output(
            command
                .args(&args)
                .current_dir(self.directory)
                .env_remove("FILECHECK_OPTS"),
            &[0, 1, 2],
        )?;
        let exit_code = real.status.code().unwrap_or_default();
        let expected = (exit_code, blamed_by_llvm(&real.stderr));

        let report = check(&options, &checks, &input, &self.memo);
        let ours = (
            report.exit_code(),
            blamed_by(&report).map(|at| 1 + checks[..at].find_iter("\n").count()),
        );
        let case = if ours != expected {
            Err(format!(
                "status and line are {ours:?}, but FileCheck's are {expected:?}"
            ))
        } else if report != check(&options, &checks, &input, &MatchMemo::default()) {
            Err("the report differs from that of a cold check".into())
        } else {
            Ok(())
        };
        Ok(Trial {
            exit_code,
            case: case.map_err(|difference| {
                format!("{test}, RUN line {run}, {description}: {difference}")
            }),
        })
    }
}

/// The line of the check file that the first error names, if it names one.
fn blamed_by_llvm(stderr: &[u8]) -> Option<usize> {
    let first = stderr.lines().find(|line| line.contains_str("error: "))?;
    first
        .strip_prefix(b"checks:")?
        .split_str(":")
        .next()?
        .to_str()
        .ok()?
        .parse()
        .ok()
}

fn blamed_by(report: &Report) -> Option<usize> {
    match (report.errors.first(), report.failures.first()) {
        (Some(error), _) => error.range.as_ref().map(|range| range.start),
        (None, Some(failure))
            if matches!(failure.kind, CheckFailureKind::ImplicitlyExcluded(_)) =>
        {
            None
        }
        (None, failure) => failure.map(|failure| failure.directive.range.start),
    }
}
