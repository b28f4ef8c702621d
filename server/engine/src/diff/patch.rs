//! Applies a patch in memory to the files that it was made from.

use bstr::ByteSlice;
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use super::is_test;
use super::repository::{Content, Entry, Repository, to_path};
use crate::{Error, Result};

/// A series of patches, as `git format-patch` writes it, counts as one change.
pub(super) fn entries(
    repository: &Repository,
    patch: &[u8],
    base: Option<&str>,
) -> Result<Vec<Entry>> {
    let is_from_git = patch.lines().any(|line| line.starts_with(b"diff --git "));
    let options = if is_from_git {
        ParseOptions::gitdiff()
    } else {
        ParseOptions::unidiff()
    };
    let commit = repository.commit(base.unwrap_or("HEAD"))?;
    let mut entries: Vec<Entry> = Vec::new();
    for file in PatchSet::parse_bytes(patch, options) {
        let file =
            file.map_err(|cause| Error::Because(format!("the patch cannot be read: {cause}")))?;
        let (from, to) = match file.operation() {
            FileOperation::Create(to) => (None, Some(unprefixed(to))),
            FileOperation::Delete(from) => (Some(unprefixed(from)), None),
            FileOperation::Modify { original, modified } => {
                (Some(unprefixed(original)), Some(unprefixed(modified)))
            }
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
                (Some(&from[..]), Some(&to[..]))
            }
        };
        let path = to_path(to.or(from).unwrap_or_default());
        if !is_test(&path) {
            continue;
        }
        let earlier =
            from.and_then(|from| entries.iter().position(|entry| entry.path == to_path(from)));
        let mut entry = match (earlier, from) {
            (Some(index), _) => entries.remove(index),
            (None, from) => {
                let in_base = |from: &[u8]| {
                    let at_commit = Content::Object(format!("{commit}:{}", from.as_bstr()));
                    let named = object_before(patch, from).filter(|_| base.is_none());
                    let read = |content| Ok::<_, Error>(repository.read(&[content])?.remove(0));
                    let text = named
                        .as_ref()
                        .and_then(|named| read(named).ok())
                        .map_or_else(|| read(&at_commit), Ok);
                    text.map_err(|_| does_not_apply(from, "it is not there"))
                };
                let text = from.map(in_base).transpose()?.flatten();
                let content = || text.clone().map_or(Content::Absent, Content::Text);
                Entry {
                    path: path.clone(),
                    old_path: from.map_or_else(|| path.clone(), to_path),
                    old: content(),
                    new: content(),
                }
            }
        };
        if let Some(hunks) = file.patch().as_text() {
            let before = if let Content::Text(text) = &entry.new {
                &text[..]
            } else {
                b""
            };
            let after = diffy::apply_bytes(before, hunks).map_err(|cause| {
                does_not_apply(path.as_os_str().as_encoded_bytes(), &cause.to_string())
            })?;
            entry.new = Content::Text(after.into());
        }
        if to.is_none() {
            entry.new = Content::Absent;
        }
        if matches!(file.operation(), FileOperation::Copy { .. }) {
            (entry.old, entry.old_path) = (Content::Absent, path.clone());
        }
        entries.push(Entry { path, ..entry });
    }
    Ok(entries)
}

fn unprefixed(path: &[u8]) -> &[u8] {
    path.strip_prefix(b"a/")
        .or(path.strip_prefix(b"b/"))
        .unwrap_or(path)
}

/// The `OLD` of the line `index OLD..NEW` above the first hunks for `path`.
fn object_before(patch: &[u8], path: &[u8]) -> Option<Content> {
    let (above, _) = patch.split_once_str(&[b"\n--- a/", path, b"\n"].concat())?;
    let (old, _) = above
        .lines()
        .next_back()?
        .strip_prefix(b"index ")?
        .split_once_str("..")?;
    Some(Content::Object(old.to_str().ok()?.to_owned()))
}

fn does_not_apply(path: &[u8], cause: &str) -> Error {
    Error::Because(format!(
        "the patch does not apply to {} ({cause}); fetch the commit that it was made from, or give that as the revision",
        path.as_bstr()
    ))
}
