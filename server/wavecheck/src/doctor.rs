//! `wavecheck doctor`: which compiler is used and why, and what is missing.

use std::path::Path;

use anyhow::{Context, Result};
use wavecheck_engine::{Checkup, Settings, Tool, checkup, embedded_version, printable};

use crate::Status;
use crate::terminal::{self, BAD, DOUBTFUL};

pub fn run(path: Option<&Path>, settings: Settings) -> Result<Status> {
    let path = path.unwrap_or(Path::new("."));
    path.metadata()
        .with_context(|| format!("cannot read {}", path.display()))?;
    let Checkup {
        cache,
        choice,
        compiler,
        tools,
    } = checkup(path, settings);

    row("wavecheck", env!("CARGO_PKG_VERSION"));
    row(
        "embedded",
        &embedded_version().map_or("none in this build".into(), |version| {
            format!("LLVM {version}")
        }),
    );
    row(
        "cache",
        &cache.map_or("in memory only".into(), |directory| {
            terminal::shown(&directory)
        }),
    );
    if let Some(checkout) = &choice.checkout {
        row("checkout", &terminal::shown(checkout));
    }
    for (build, rejection) in &choice.rejected {
        row("passed over", &format!("{}: {rejection}", build.display()));
    }
    if let Some((label, reason)) = compiler {
        row("compiler", &label);
        row("why", &reason);
        if choice.needs_consent {
            row("editors", "will ask once before they run this build");
        }
    }
    let tools = match tools {
        Ok(tools) => tools,
        Err(cause) => return Ok(broken(&cause.to_string())),
    };
    for Tool { name, path } in tools {
        match path {
            Ok(Some(path)) => row(name, &terminal::shown(&path)),
            Ok(None) => row(name, "embedded"),
            Err(cause) => terminal::print(&format!(
                "{name:14}{DOUBTFUL}missing{DOUBTFUL:#}: {}\n",
                printable(cause.to_string().as_bytes())
            )),
        }
    }
    Ok(Status::AllIsWell)
}

fn row(name: &str, value: &str) {
    terminal::print(&format!("{name:14}{}\n", printable(value.as_bytes())));
}

fn broken(cause: &str) -> Status {
    terminal::print(&format!(
        "{:14}{BAD}not usable{BAD:#}: {}\n",
        "compiler",
        printable(cause.as_bytes())
    ));
    Status::Trouble
}
