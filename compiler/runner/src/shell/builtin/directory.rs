//! `cd`, `pushd` and `popd`. A test may go anywhere, since where it may write does not depend on that.

use super::{Call, Failure, failed, invalid};
use crate::Output;

pub(super) fn change(call: &mut Call) -> Result<Output, Failure> {
    call.only_argument()?;
    let directory = call.path(0);
    if !call.shell.files.is_directory(&directory) {
        return Err(failed(
            &directory,
            std::io::Error::from_raw_os_error(libc::ENOENT),
        ));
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
