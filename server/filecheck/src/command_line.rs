//! The whole of FileCheck as a function, from arguments to an exit code and output.

use std::{io, path::Path};

use bytes::Bytes;

use crate::{
    MatchMemo, Options, Report,
    check::check_and_match,
    options::DumpMode,
    print::{File, Printer, printable},
};

/// What FileCheck's process would leave behind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub exit_code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Present when both files could be read.
    pub report: Option<Report>,
}

/// Runs FileCheck with the arguments after the program's name and the value of `FILECHECK_OPTS`.
///
/// `read` is given the path `-` for the standard input. For `llvm_major`, see
/// [`Options::parse`].
pub fn command_line(
    args: &[impl AsRef<[u8]>],
    filecheck_opts: Option<&[u8]>,
    llvm_major: Option<u32>,
    read: &dyn Fn(&Path) -> io::Result<Bytes>,
    memo: &MatchMemo,
) -> Outcome {
    match Options::parse(args, filecheck_opts, llvm_major) {
        Err(error) => refusal(error.exit_code, &error.message),
        Ok(options) if options.help => Outcome {
            stdout: include_bytes!("help.txt").into(),
            ..Outcome::default()
        },
        Ok(options) => run(&options, read, memo).unwrap_or_else(|message| refusal(2, &message)),
    }
}

fn refusal(exit_code: i32, message: &str) -> Outcome {
    let stderr = format!("error: {}\n", printable(message.as_bytes())).into();
    Outcome {
        exit_code,
        stderr,
        ..Outcome::default()
    }
}

fn run(
    options: &Options,
    read: &dyn Fn(&Path) -> io::Result<Bytes>,
    memo: &MatchMemo,
) -> Result<Outcome, String> {
    let stdin = Path::new("-");
    let check_path = options.check_file.as_deref().unwrap_or(stdin);
    let input_path = options.input_file.as_deref().unwrap_or(stdin);
    let name = |path: &Path| match path == stdin {
        true => "<stdin>".into(),
        false => printable(path.as_os_str().as_encoded_bytes()),
    };
    let open = |role, path| {
        read(path).map_err(|error| format!("could not open {role} file '{}': {error}", name(path)))
    };
    let check_text = open("check", check_path)?;
    let input = if check_path == stdin && input_path == stdin {
        Bytes::new()
    } else {
        open("input", input_path)?
    };

    let display = &options.display;
    let verbose = display.verbose || display.very_verbose;
    let (report, matches) = check_and_match(
        options,
        &check_text,
        &input,
        verbose.then(|| 0..check_text.len()),
        memo,
    );
    let mut stderr = Vec::new();
    if !report.passed() || verbose || display.dump == Some(DumpMode::Always) {
        let (checks, input) = (
            File::new(name(check_path), &check_text),
            File::new(name(input_path), &input),
        );
        let mut printer = Printer {
            display,
            checks,
            input,
            out: String::new(),
        };
        printer.print(&report, &matches);
        stderr = printer.out.into();
    }
    Ok(Outcome {
        exit_code: report.exit_code(),
        stdout: Vec::new(),
        stderr,
        report: Some(report),
    })
}
