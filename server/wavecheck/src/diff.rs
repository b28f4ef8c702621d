//! `wavecheck diff`: what a change did to the checks.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use wavecheck_engine::{DiffRequest, ReportFormat, count};

use crate::arguments::Common;
use crate::{Status, terminal};

#[derive(Args)]
pub struct Diff {
    /// REV for the work tree against it, A..B or A...B [default: HEAD]; then tests or directories [default: all]
    #[arg(value_name = "REV | PATH")]
    operands: Vec<PathBuf>,
    /// Review this patch instead, or the standard input for `-`; nothing is applied on disk
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// List every place of the edit with this number
    #[arg(long, value_name = "N", conflicts_with_all = ["function", "format"])]
    group: Option<NonZeroUsize>,
    /// Show the diff of this function's checks
    #[arg(long, value_name = "NAME", conflicts_with = "format")]
    function: Option<String>,
    /// Leave no row out of the tables
    #[arg(long)]
    all: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    /// To paste into a pull request
    Markdown,
    /// One object with every row
    Json,
}

pub fn run(arguments: &Diff) -> Result<Status> {
    let is_path = |operand: &Path| {
        operand.exists()
            || operand
                .extension()
                .is_some_and(|it| it == "ll" || it == "mir")
    };
    let (revisions, paths) = match arguments.operands.split_first() {
        Some((first, rest)) if !is_path(first) => {
            (Some(first.to_string_lossy().into_owned()), rest)
        }
        _ => (None, &arguments.operands[..]),
    };
    let diff = wavecheck_engine::diff(&DiffRequest {
        directory: std::env::current_dir().context("cannot find the current directory")?,
        revisions,
        paths: paths.to_vec(),
        patch: arguments
            .patch
            .as_deref()
            .map(read_patch)
            .transpose()?
            .map(Into::into),
        jobs: arguments.common.settings().jobs,
    })?;

    if let Some(number) = arguments.group {
        let groups = count(diff.groups.len(), "group");
        let text = diff.group_in_full(number.get() - 1);
        terminal::print(&terminal::coloured(
            text.with_context(|| format!("there is no group {number}: this change has {groups}"))?
                .as_bytes(),
        ));
    } else if let Some(name) = &arguments.function {
        let text = diff.function_in_full(name.trim_start_matches('@'));
        terminal::print(&terminal::coloured(text.with_context(|| format!("this change leaves the instructions of `{name}` as they were, or has no such function"))?.as_bytes()));
    } else {
        let text = match arguments.format {
            Format::Text => diff.overview(ReportFormat::Text, arguments.all),
            Format::Markdown => diff.overview(ReportFormat::Markdown, arguments.all),
            Format::Json => format!("{}\n", diff.json()),
        };
        terminal::print_bytes(text.as_bytes());
    }
    Ok(Status::AllIsWell)
}

fn read_patch(path: &Path) -> Result<Vec<u8>> {
    let mut patch = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut patch),
        _ => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut patch)),
    };
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(patch)
}
