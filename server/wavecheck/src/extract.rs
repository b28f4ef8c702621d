//! `wavecheck extract`: one function as a test of its own.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use wavecheck_engine::{Destination, Priority, Ticket};

use crate::Status;
use crate::arguments::{Common, Format};
use crate::subject::{Subject, function_name, report};

#[derive(Args)]
pub struct Extract {
    #[command(flatten)]
    subject: Subject,
    /// The function
    #[arg(long, value_name = "F", value_parser = function_name)]
    function: String,
    /// Make a MIR test that runs just this pass, which is spelt as for -stop-before
    #[arg(long, value_name = "PASS")]
    before: Option<String>,
    /// Where to write the new test
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Extract) -> Result<Status> {
    let (test, run) = arguments.subject.load(&arguments.common)?;
    let (function, before) = (arguments.function.as_bytes(), arguments.before.as_deref());
    let destination = Destination::at(&test, &arguments.output)?;
    let written = destination.extract(function, run, before, &Ticket::new(Priority::Foreground))?;
    Ok(report(&written, arguments.format))
}
