//! `cd`, `pushd` and `popd`. A test may go anywhere, since what it may read and write does not depend on that.

use super::{Call, Failure, failed, invalid};
use crate::Output;

pub(super) fn change(call: &mut Call) -> Result<Output, Failure> {
    call.only_argument()?;
    let directory = call.path(0);
    if !call.shell.files.is_directory(&directory) {
        return Err(failed(&directory, wavecheck_process::Errno::NOENT.into()));
    }
    call.shell.cwd = directory;
    Ok(Output::default())
}

pub(super) fn push(call: &mut Call) -> Result<Output, Failure> {
    call.shell.earlier_directories.push(call.job.cwd.clone());
    change(call)
}

pub(super) fn pop(call: &mut Call) -> Result<Output, Failure> {
    let earlier = call
        .shell
        .earlier_directories
        .pop()
        .filter(|_| call.job.args.is_empty());
    call.shell.cwd =
        earlier.ok_or_else(|| invalid("`popd` takes no argument, and must follow a `pushd`"))?;
    Ok(Output::default())
}
