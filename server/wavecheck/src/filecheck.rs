//! `wavecheck filecheck`: FileCheck's command line, streams and exit codes.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

pub fn run(arguments: &[OsString]) -> ExitCode {
    let arguments: Vec<&[u8]> = arguments
        .iter()
        .map(|argument| argument.as_encoded_bytes())
        .collect();
    let options = std::env::var_os("FILECHECK_OPTS");
    let read = |path: &Path| {
        if path != Path::new("-") {
            return Ok(std::fs::read(path)?.into());
        }
        let mut input = Vec::new();
        io::stdin().read_to_end(&mut input)?;
        Ok(input.into())
    };
    let options = options.as_ref().map(|options| options.as_encoded_bytes());
    let outcome = wavecheck_engine::filecheck(&arguments, options, &read);
    crate::terminal::print_bytes(&outcome.stdout);
    let _ = io::stderr().write_all(&outcome.stderr);
    ExitCode::from(outcome.exit_code as u8)
}
