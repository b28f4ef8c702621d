//! `wavecheck reduce`: a small test that fails as a large file does.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use regex::bytes::Regex;
use wavecheck_engine::{Destination, Goal, Priority, Ticket, Written, count, with_llc_flags};

use crate::Status;
use crate::arguments::{Common, Format, seconds};
use crate::subject::{Subject, report};

#[derive(Args)]
pub struct Reduce {
    #[command(flatten)]
    subject: Subject,
    /// Where to write the new test; it always holds the smallest so far
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Keep output or messages that match this, in place of a failure
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<Regex>,
    /// A compile that takes longer is a hang [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Run llc with these, in place of a RUN line
    #[arg(last = true, value_name = "FLAGS", conflicts_with = "run")]
    flags: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Reduce) -> Result<Status> {
    let (mut test, run) = arguments.subject.load(&arguments.common)?;
    if !arguments.flags.is_empty() {
        test = with_llc_flags(&test, &arguments.flags);
    }
    let goal = Goal {
        run,
        pattern: arguments.pattern.clone(),
        timeout: arguments.timeout.unwrap_or(Goal::default().timeout),
    };
    let style = ProgressStyle::with_template("{spinner} {elapsed} {msg}")?;
    let bar = ProgressBar::new_spinner()
        .with_style(style)
        .with_message("looking for the failure");
    bar.enable_steady_tick(Duration::from_millis(200));
    let show = |tries, best: &Written| {
        bar.set_message(format!(
            "{} after {tries} tries; Ctrl-C keeps that",
            count(best.lines, "line")
        ))
    };
    let written = Destination::at(&test, &arguments.output).and_then(|destination| {
        destination.reduce(&goal, &show, &Ticket::new(Priority::Foreground))
    });
    bar.finish_and_clear();
    Ok(report(&written?, arguments.format))
}
