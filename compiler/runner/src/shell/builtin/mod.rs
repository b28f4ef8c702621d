//! The commands that run inside this process, on the files in memory.

mod diff;
mod directory;
mod split_file;
mod text;
mod tree;

use std::io;

use bytes::Bytes;

use super::Shell;
use super::files::withheld;
use crate::policy::{self, Refused};
use crate::{Job, Output, Refusal, RunError, Status, path};

type Builtin = fn(&mut Call) -> Result<Output, Failure>;

pub(super) fn named(name: &str) -> Option<Builtin> {
    Some(match name {
        "true" | ":" | "env" => |_| Ok(Output::default()),
        "false" => |_| Err(Failure::Exit(String::new())),
        "cat" => text::cat,
        "count" => text::count,
        "echo" => text::echo,
        "tee" => text::tee,
        "diff" => diff::diff,
        "split-file" => split_file::split_file,
        "cp" => tree::copy,
        "mkdir" => tree::make_directories,
        "mv" => tree::rename,
        "rm" => tree::remove,
        "touch" => tree::touch,
        "cd" => directory::change,
        "pushd" => directory::push,
        "popd" => directory::pop,
        "export" => export,
        _ => return None,
    })
}

/// Whether it affects all later commands.
pub(super) fn changes_shell(name: &str) -> bool {
    matches!(name, "cd" | "pushd" | "popd" | "export")
}

/// Whether lit rejects it in a pipeline.
pub(super) fn must_stand_alone(name: &str) -> bool {
    changes_shell(name) || matches!(name, ":" | "mkdir" | "rm")
}

pub(super) fn writes_operands(name: &str) -> bool {
    matches!(
        name,
        "cp" | "mkdir" | "mv" | "rm" | "split-file" | "tee" | "touch"
    )
}

/// Why a builtin has no output.
pub(super) enum Stop {
    Refused(Refused),
    Error(RunError),
    /// lit's shell rejects the command.
    Invalid(String),
}

pub(super) enum Failure {
    /// Exit code 1, with this message.
    Exit(String),
    Stop(Stop),
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Failure {
        Failure::Stop(Stop::Error(error))
    }
}

pub(super) fn run(builtin: Builtin, shell: &mut Shell, job: &Job) -> Result<Output, Stop> {
    match builtin(&mut Call { shell, job }) {
        Ok(output) => Ok(output),
        Err(Failure::Exit(message)) if message.is_empty() => {
            Ok(Output::new(Status::Exited(1), "", ""))
        }
        Err(Failure::Exit(message)) => Ok(Output::new(
            Status::Exited(1),
            "",
            format!("{}: error: {message}\n", job.tool),
        )),
        Err(Failure::Stop(stop)) => Err(stop),
    }
}

/// Carries out `NAME=value`.
pub(super) fn assign(env: &mut Vec<(String, String)>, assignment: &str) -> Result<(), Refusal> {
    if let Some((name, value)) = assignment.split_once('=') {
        policy::check_variable(name, value)?;
        env.retain(|(other, _)| other != name);
        env.push((name.to_owned(), value.to_owned()));
    }
    Ok(())
}

fn export(call: &mut Call) -> Result<Output, Failure> {
    let assignment = call.only_argument()?;
    assign(&mut call.shell.env, assignment).map_err(|refusal| refused(refusal, 0))?;
    Ok(Output::default())
}

fn refused(refusal: Refusal, argument: usize) -> Failure {
    Failure::Stop(Stop::Refused(Refused {
        refusal,
        argument: Some(argument),
    }))
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure::Stop(Stop::Invalid(message.into()))
}

fn printed(stdout: impl Into<Bytes>) -> Result<Output, Failure> {
    Ok(Output::new(Status::SUCCESS, stdout, ""))
}

/// A failed operation on a file. Running out of room is wavecheck's limit, and no verdict on the test.
fn failed(path: &str, error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::QuotaExceeded => RunError::io(
            format!("write `{path}`"),
            "the test's scratch files are over their limit",
        )
        .into(),
        _ => Failure::Exit(format!("{path}: {error}")),
    }
}

/// One use of a builtin.
pub(super) struct Call<'call, 'shell> {
    shell: &'call mut Shell<'shell>,
    job: &'call Job,
}

impl<'call> Call<'call, '_> {
    fn only_argument(&self) -> Result<&'call str, Failure> {
        match self.job.args.as_slice() {
            [argument] => Ok(argument),
            _ => Err(invalid(format!("`{}` takes one argument", self.job.tool))),
        }
    }

    /// The one-letter options that were given, which must be among `known`, and the indices of the operands.
    fn options(&self, known: &str) -> Result<(String, Vec<usize>), Failure> {
        let (mut letters, mut operands) = (String::new(), Vec::new());
        for (index, argument) in self.job.args.iter().enumerate() {
            match argument.strip_prefix('-') {
                None | Some("") => operands.push(index),
                Some(given) if given.chars().all(|letter| known.contains(letter)) => {
                    letters += given
                }
                Some(_) => return Err(self.unknown_option(index)),
            }
        }
        Ok((letters, operands))
    }

    fn unknown_option(&self, index: usize) -> Failure {
        refused(
            Refusal::Option {
                tool: self.job.tool.clone(),
                option: self.job.args[index].clone(),
            },
            index,
        )
    }

    fn path(&self, index: usize) -> String {
        path::resolve(&self.job.cwd, &self.job.args[index])
    }

    /// The path in an argument that is to be changed.
    fn output(&self, index: usize) -> Result<String, Failure> {
        policy::check_output(&self.job.cwd, &self.job.args[index])
            .map_err(|refusal| refused(refusal, index))
    }

    /// The file that an argument names, or standard input for `-`.
    fn read(&self, index: usize) -> Result<Bytes, Failure> {
        if matches!(self.job.args[index].as_str(), "-" | "/dev/stdin") {
            return Ok(self.job.stdin.bytes().clone());
        }
        let path = self.path(index);
        match self.shell.files.read(&path) {
            Ok(content) => Ok(content.bytes().clone()),
            Err(error) => Err(withheld(&error).map_or_else(|| failed(&path, error), Failure::from)),
        }
    }

    fn check_size(&self, size: usize) -> Result<(), Failure> {
        let limit = self.shell.files.limit();
        if size as u64 > limit {
            return Err(RunError::OutputLimit {
                tool: self.job.tool.clone(),
                limit,
            }
            .into());
        }
        Ok(())
    }
}
