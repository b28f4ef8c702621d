//! What git knows of a test.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bytes::Bytes;
use wavecheck_runner::git;

/// The test's text in the last commit, under its old name if a rename is staged. `None` if it is new or outside git.
pub(crate) fn committed(path: &Path) -> Result<Option<Bytes>, String> {
    let Ok(path) = path.canonicalize() else {
        return Ok(None);
    };
    let Some((root, name)) =
        git::roots(&path).find_map(|root| Some((root, path.strip_prefix(root).ok()?)))
    else {
        return Ok(None);
    };
    let in_head = |name: &OsStr| {
        let mut object = OsString::from("HEAD:");
        object.push(name);
        git::run(
            root,
            ["cat-file".as_ref(), "blob".as_ref(), object.as_os_str()],
            b"",
        )
    };
    let failure = match in_head(name.as_os_str()) {
        Ok(text) => return Ok(Some(text)),
        Err(failure) => failure,
    };
    // Only git's word that the file is new will do. Any other failure would make committed checks look new.
    let is_tracked = !git::run(
        root,
        ["ls-files".as_ref(), "--".as_ref(), name.as_os_str()],
        b"",
    )?
    .is_empty();
    if !is_tracked
        || git::run(root, ["rev-list", "-1", "--ignore-missing", "HEAD"], b"")?.is_empty()
    {
        return Ok(None);
    }
    let staged = git::run(
        root,
        [
            "diff-index",
            "--cached",
            "-M",
            "-z",
            "--name-status",
            "HEAD",
        ],
        b"",
    )?;
    let mut fields = staged.split(|&byte| byte == 0);
    while let Some((status, old)) = fields.next().zip(fields.next()) {
        let is_rename = status.starts_with(b"R");
        if is_rename && fields.next() == Some(name.as_os_str().as_encoded_bytes()) {
            return in_head(&bstr::ByteSlice::to_os_str_lossy(old)).map(Some);
        }
        if status == b"A" && old == name.as_os_str().as_encoded_bytes() {
            return Ok(None);
        }
    }
    Err(failure)
}
