//! Regenerates a test with the real tools, and runs its RUN lines.

use std::{fs, process::Command};

use wavecheck_generate::{Flags, Generated, Memo, Options, Output, Plan, Reason, Refusal};
use wavecheck_testfile::{Language, TestFile};

pub const MC: &str = "llvm-mc -triple=amdgcn";

/// A test's comment marker tells its language.
fn parse(test: &str) -> TestFile {
    let language = match test.as_bytes()[0] {
        b'/' => Language::Assembly,
        b'#' => Language::MachineCode,
        _ => Language::Ir,
    };
    TestFile::parse(test.to_owned().into(), language)
}

fn shell(command: &str, input: &[u8]) -> std::process::Output {
    let tools = std::env::var("WAVECHECK_TEST_LLVM_BIN")
        .expect("WAVECHECK_TEST_LLVM_BIN names LLVM's tools");
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("test"), input).unwrap();
    Command::new("bash")
        .args(["-o", "pipefail", "-c", &command.replace("%s", "test")])
        .env("PATH", format!("{tools}:/usr/bin:/bin"))
        .current_dir(&directory)
        .output()
        .unwrap()
}

pub fn passes(test: &str) -> bool {
    parse(test)
        .script()
        .runs()
        .iter()
        .all(|run| shell(&run.text, test.as_bytes()).status.success())
}

pub fn options(major: u32, flags: &[&str]) -> Options {
    Options {
        llvm_major: Some(major),
        flags: Flags::parse(flags).unwrap(),
        ..Options::default()
    }
}

pub fn forced(options: Options) -> Options {
    Options {
        force: true,
        ..options
    }
}

pub fn plan(test: &str, options: &Options) -> Result<Plan, Refusal> {
    Plan::new(&parse(test), options)
}

pub fn generate(test: &str, options: &Options) -> Generated {
    let plan = plan(test, options).unwrap();
    let outputs: Vec<Output> = (plan.requests().iter())
        .map(|request| {
            let output = shell(
                &request.command,
                request.input.as_deref().unwrap_or(test.as_bytes()),
            );
            match output.status.success() || request.may_fail {
                true => Ok(output.stdout.into()),
                false => Err(String::from_utf8(output.stderr).unwrap()),
            }
        })
        .collect();
    plan.generate(&outputs, &Memo::default())
}

pub fn update(test: &str, options: &Options) -> (String, Vec<Reason>) {
    let generated = generate(test, options);
    let new = String::from_utf8(generated.apply(test.as_bytes())).unwrap();
    (
        new,
        generated.left.into_iter().map(|left| left.reason).collect(),
    )
}

/// The regenerated test, which must pass and be final.
pub fn updated(test: &str, options: &Options) -> String {
    let (new, left) = update(test, options);
    assert_eq!(left, []);
    assert!(passes(&new), "{new}");
    assert_eq!(generate(&new, options), Generated::default(), "{new}");
    new
}

/// What follows the note and the RUN lines.
pub fn body(test: &str) -> &str {
    test.split_once("\n\n").unwrap().1
}
