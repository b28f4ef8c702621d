//! The program, arguments and input with which a debugger shows the compile of one function.

use std::path::PathBuf;

use bytes::Bytes;
use wavecheck_check::{Test, describe_failure};
use wavecheck_runner::Ticket;
use wavecheck_script::RunIndex;
use wavecheck_testfile::Language;

use crate::recipe::{Recipe, slice};
use crate::{Error, Result};

/// It is to run in a directory that holds just its `files`.
pub struct Debuggee {
    pub program: PathBuf,
    /// None has a character that means something to a shell, which debuggers start programs through.
    pub arguments: Vec<String>,
    pub files: Vec<(&'static str, Bytes)>,
}

/// The last compiler of a RUN line, on the slice of `function` or else on the whole test.
///
/// A debugger needs its program unconfined. So the flags, which the policy has allowed, may name no path at all.
pub fn debuggee(
    test: &Test,
    function: Option<&[u8]>,
    run: Option<RunIndex>,
    ticket: &Ticket,
) -> Result<Debuggee> {
    let (recipe, input) = Recipe::first(test, run, ticket)?;
    let program = recipe
        .runner
        .toolchain()
        .tool_path(&recipe.last().tool)?
        .ok_or(Error::Embedded)?;
    let input = function.map_or(Ok(input.clone()), |function| slice(&input, function))?;
    let (recipe, input) = recipe.last_alone(input.text(), ticket)?;
    if !input.status.is_success() {
        return Err(Error::FrontFails(describe_failure(&input)));
    }

    let name = match recipe.language {
        Language::Mir => "input.mir",
        _ => "input.ll",
    };
    let mut files = vec![(name, input.stdout)];
    let mut arguments = recipe
        .replacing(&["filetype"], &[])
        .last()
        .arguments(Language::Ir);
    if let Some(kind) = recipe
        .last()
        .flags
        .iter()
        .find(|flag| flag.starts_with("-filetype="))
    {
        arguments.pop();
        arguments.extend(["output".to_owned(), kind.clone()]);
    }
    let is_plain = |word: &String| {
        word.chars()
            .all(|it| it.is_ascii_alphanumeric() || "-_=+,.:".contains(it))
    };
    if !arguments.iter().all(is_plain) {
        let escaped = |word: &String| {
            word.chars()
                .flat_map(|it| ['\\', it])
                .chain(['\n'])
                .collect::<String>()
        };
        let (plain, odd): (Vec<String>, Vec<String>) = arguments.into_iter().partition(is_plain);
        files.push(("flags", odd.iter().map(escaped).collect::<String>().into()));
        arguments = [plain, vec!["@flags".into()]].concat();
    }
    arguments.push(name.into());
    Ok(Debuggee {
        program,
        arguments,
        files,
    })
}
