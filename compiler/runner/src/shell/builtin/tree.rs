//! `mkdir`, `rm`, `touch`, `cp` and `mv`, in the scratch directory.

use super::{Call, Failure, failed, invalid};
use crate::{Output, path};

pub(super) fn make_directories(call: &mut Call) -> Result<Output, Failure> {
    let (options, operands) = call.options("p")?;
    if operands.is_empty() {
        return Err(invalid("`mkdir` needs a directory"));
    }
    for index in operands {
        let directory = call.output(index)?;
        let files = &mut call.shell.files;
        let made = if options.is_empty() {
            files.create_directory(&directory)
        } else {
            files.create_directories(&directory)
        };
        made.map_err(|error| failed(&directory, error))?;
    }
    Ok(Output::default())
}

pub(super) fn remove(call: &mut Call) -> Result<Output, Failure> {
    let (options, operands) = call.options("frR")?;
    if operands.is_empty() {
        return Err(invalid("`rm` needs a file"));
    }
    for index in operands {
        let path = call.output(index)?;
        if call.shell.files.is_directory(&path) && !options.contains(['r', 'R']) {
            return Err(Failure::Exit(format!("{path} is a directory")));
        }
        match call.shell.files.remove(&path) {
            Err(error) if !options.contains('f') => return Err(failed(&path, error)),
            _ => {}
        }
    }
    Ok(Output::default())
}

pub(super) fn touch(call: &mut Call) -> Result<Output, Failure> {
    for index in call.options("")?.1 {
        let path = call.output(index)?;
        if !call.shell.files.is_directory(&path) {
            let content = call.shell.files.read(&path).unwrap_or_default();
            call.shell
                .files
                .write(&path, content)
                .map_err(|error| failed(&path, error))?;
        }
    }
    Ok(Output::default())
}

pub(super) fn copy(call: &mut Call) -> Result<Output, Failure> {
    transfer(call, false)
}

pub(super) fn rename(call: &mut Call) -> Result<Output, Failure> {
    transfer(call, true)
}

fn transfer(call: &mut Call, removes: bool) -> Result<Output, Failure> {
    let operands = call.options("fp")?.1;
    let Some((&last, sources)) = operands
        .split_last()
        .filter(|(_, sources)| !sources.is_empty())
    else {
        return Err(Failure::Exit("expected a source and a destination".into()));
    };
    let destination = call.output(last)?;
    let is_into_directory = call.shell.files.is_directory(&destination);
    if sources.len() > 1 && !is_into_directory {
        return Err(Failure::Exit(format!("{destination} is not a directory")));
    }
    for &index in sources {
        let source = if removes {
            call.output(index)?
        } else {
            call.path(index)
        };
        let target = match source.rsplit_once('/') {
            Some((_, name)) if is_into_directory => path::resolve(&destination, name),
            _ => destination.clone(),
        };
        if source == target {
            return Err(Failure::Exit(format!("{source} is its own destination")));
        }
        if removes && call.shell.files.is_directory(&source) {
            return Err(call.unknown_option(index));
        }
        let content = call.read(index)?;
        call.shell
            .files
            .write(&target, content.into())
            .map_err(|error| failed(&target, error))?;
        if removes {
            call.shell
                .files
                .remove(&source)
                .map_err(|error| failed(&source, error))?;
        }
    }
    Ok(Output::default())
}
