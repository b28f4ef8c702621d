//! Writes commands as text that a POSIX shell, or lit's, can run.

use wavecheck_check::Test;
use wavecheck_runner::{Job, OwnText, RunOutcome, SCRATCH};
use wavecheck_script::{Edit, Text, apply, parse_shell, quote};

/// The command as a shell needs it: with the toolchain's own programs, quoted paths and a real temporary directory.
pub(crate) fn pasteable(test: &Test, outcome: &RunOutcome) -> Vec<u8> {
    let (path, name) = (test.path(), test.name());
    let temporary = std::env::temp_dir();
    let mut places = vec![
        (path.to_string_lossy().into_owned(), path.to_owned()),
        (format!("{SCRATCH}/Output/{name}"), temporary.join(&name)),
        (format!("{SCRATCH}/Output"), temporary),
    ];
    let directory = path
        .parent()
        .filter(|directory| directory.parent().is_some());
    places.extend(directory.map(|directory| {
        (
            directory.to_string_lossy().into_owned(),
            directory.to_owned(),
        )
    }));

    let (mut command, mut rest) = (String::new(), outcome.command.trim());
    while let Some(next) = rest.chars().next() {
        let place = places.iter().find(|(written, _)| rest.starts_with(written));
        match place {
            Some((_, real)) => command += &quote(&real.to_string_lossy()),
            None => command.push(next),
        }
        rest = &rest[place.map_or(next.len_utf8(), |(written, _)| written.len())..];
    }

    let toolchain = test.runner().toolchain();
    let Some((directory, list)) = toolchain
        .directory()
        .zip(parse_shell(&Text::written(&command, 0)).ok())
    else {
        return command.into();
    };
    let programs = list.commands().flat_map(|command| {
        let wrappers = &command.words[..command.words.len() - command.args().len()];
        wrappers.iter().filter(|word| !word.as_str().contains('/'))
    });
    let edits = programs.filter_map(|word| {
        let program = Some(directory.join(word.as_str())).filter(|program| program.is_file())?;
        Some(Edit::replace(
            word.range.clone(),
            quote(&program.to_string_lossy()).as_bytes(),
        ))
    });
    apply(command.as_bytes(), &edits.collect::<Vec<_>>())
}

/// A job in lit's syntax, with `%s` for the test at `path`.
pub(crate) fn command_line(job: &Job, path: &str, reads_test: bool) -> String {
    let named = match job.own_text {
        Some(OwnText::File(index)) => Some(&job.files[index].0),
        _ => None,
    };
    let is_test = |word: &String| named.is_some_and(|named| word == named || word == path);
    let args = job.args.iter().map(|word| match is_test(word) {
        true => "%s".to_owned(),
        false => quote(&word.replace('%', "%%")).into_owned(),
    });
    let redirect = if reads_test && named.is_none() {
        " < %s"
    } else {
        ""
    };
    format!(
        "{} {}{redirect}",
        job.tool,
        args.collect::<Vec<_>>().join(" ")
    )
}
