//! `wavecheck baseline`: a kept copy of the build.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::{HumanBytes, HumanDuration};
use serde_json::json;
use wavecheck_engine::{Engine, SavedBaseline, printable};

use crate::arguments::{Common, Format};
use crate::{Status, terminal};

#[derive(Args)]
pub struct Baseline {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Copy the tools and libraries of the build that serves the current directory, in place of any earlier copy
    Save(Options),
    /// Show which build was saved, and when
    Show(Options),
    /// Remove the copy
    Clear(Options),
}

#[derive(Args)]
struct Options {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Baseline) -> Result<Status> {
    match &arguments.action {
        Action::Save(options) => {
            let engine = Engine::for_command(options.common.settings());
            show(&engine.save_baseline(Path::new("."))?, options.format)
        }
        Action::Show(options) => show(&SavedBaseline::read()?, options.format),
        Action::Clear(options) => {
            terminal::print(&match (SavedBaseline::clear()?, options.format) {
                (removed, Format::Json) => format!("{}\n", json!({ "removed": removed })),
                (true, Format::Text) => "The baseline is removed.\n".into(),
                (false, Format::Text) => "No baseline was saved.\n".into(),
            })
        }
    }
    Ok(Status::AllIsWell)
}

fn show(baseline: &SavedBaseline, format: Format) {
    let SavedBaseline {
        directory,
        manifest,
    } = baseline;
    if format == Format::Json {
        let object = json!({
            "directory": directory.to_string_lossy(),
            "source": manifest.source.to_string_lossy(),
            "llvm": manifest.llvm,
            "saved": manifest.saved,
            "tools": manifest.tools,
            "bytes": manifest.bytes,
        });
        terminal::print_bytes(format!("{object}\n").as_bytes());
    } else {
        let saved = SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(manifest.saved));
        let age = saved.and_then(|saved| saved.elapsed().ok());
        let rows = [
            ("baseline", format!("LLVM {}", manifest.llvm)),
            ("copied from", terminal::shown(&manifest.source)),
            (
                "saved",
                format!("{} ago", HumanDuration(age.unwrap_or_default())),
            ),
            ("kept in", terminal::shown(directory)),
            ("size", HumanBytes(manifest.bytes).to_string()),
            ("tools", manifest.tools.join(" ")),
        ];
        for (name, value) in rows {
            terminal::print(&format!("{name:14}{}\n", printable(value.as_bytes())));
        }
    }
    baseline
        .warning()
        .iter()
        .for_each(|it| terminal::warning(it));
}
