//! The options that pick a RUN line, and the report on a new test.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use wavecheck_engine::{Engine, RunIndex, Test, Written, count, printable};

use crate::Status;
use crate::arguments::{Common, Format};
use crate::terminal::{self, GOOD};

#[derive(Args)]
pub struct Subject {
    /// A test, or AMDGPU IR or MIR without a RUN line
    #[arg(value_name = "FILE")]
    path: std::path::PathBuf,
    /// Use this RUN line, counting from 1
    #[arg(long, value_name = "N")]
    run: Option<NonZeroUsize>,
}

impl Subject {
    pub fn load(&self, common: &Common) -> Result<(Test, Option<RunIndex>)> {
        let test = Engine::for_command(common.settings()).load(&self.path)?;
        Ok((test, self.run.map(|run| RunIndex(run.get() - 1))))
    }
}

/// A name may be given with its `@`.
pub fn function_name(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.strip_prefix('@').unwrap_or(text).to_owned())
}

pub fn report(written: &Written, format: Format) -> Status {
    let Written {
        path,
        lines,
        failure,
        caveat,
    } = written;
    if format == Format::Json {
        let object = json!({ "path": path.to_string_lossy(), "lines": lines, "failure": failure, "caveat": caveat });
        terminal::print_bytes(format!("{object}\n").as_bytes());
    } else {
        let (path, lines) = (terminal::shown(path), count(*lines, "line"));
        terminal::print(&format!("{GOOD}WROTE{GOOD:#}: {path} ({lines})\n"));
        if let Some(failure) = failure {
            let failure = printable(failure.as_bytes());
            terminal::print(&format!(
                "It fails: {failure}\nOnce that is fixed, `wavecheck update {path}` adds the checks.\n"
            ));
        }
        caveat.iter().for_each(|caveat| terminal::warning(caveat));
    }
    if caveat.is_some() {
        Status::Findings
    } else {
        Status::AllIsWell
    }
}
