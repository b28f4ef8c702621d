//! `wavecheck debug`: the user's compiler under a debugger, on one function.

use anyhow::Result;
use clap::Args;
use wavecheck_engine::{Debugger, Launch, Priority, Ticket};

use crate::Status;
use crate::arguments::Common;
use crate::subject::{Subject, function_name};

#[derive(Args)]
pub struct Debug {
    #[command(flatten)]
    subject: Subject,
    /// Compile only this function and what it refers to
    #[arg(long, value_name = "F", value_parser = function_name)]
    function: Option<String>,
    /// The debugger [default: gdb if it is installed, else lldb]
    #[arg(long, value_name = "NAME", value_parser = ["gdb", "lldb"])]
    debugger: Option<String>,
    /// Options for the debugger
    #[arg(last = true, value_name = "OPTIONS")]
    options: Vec<String>,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Debug) -> Result<Status> {
    let (test, run) = arguments.subject.load(&arguments.common)?;
    let function = arguments.function.as_deref().map(str::as_bytes);
    let choice = (arguments.debugger.as_deref()).map(|name| {
        if name == "gdb" {
            Debugger::Gdb
        } else {
            Debugger::Lldb
        }
    });
    let launch = Launch::new(&test, function, run, &Ticket::new(Priority::Foreground))?;
    Ok(match launch.run(choice, &arguments.options)? {
        true => Status::AllIsWell,
        false => Status::Findings,
    })
}
