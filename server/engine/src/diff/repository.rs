//! Lists the files that differ between commits and the work tree, and reads their versions.
//!
//! git is never asked to look at the work tree's files: it would run the filters that a stranger's repository names.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use bytes::Bytes;
use wavecheck_check::map_in_parallel;
use wavecheck_runner::git;

use super::is_test;
use crate::{Error, Result, disk};

/// How many objects one git process reads.
const BATCH: usize = 64;

/// Paths are relative to the repository's root.
pub(super) struct Entry {
    pub path: PathBuf,
    pub old_path: PathBuf,
    pub old: Content,
    pub new: Content,
}

pub(super) enum Content {
    Absent,
    /// By any name that git has for it.
    Object(String),
    InWorkTree(PathBuf),
    Text(Bytes),
}

pub(super) struct Repository<'a> {
    root: &'a Path,
    threads: usize,
}

impl<'a> Repository<'a> {
    pub fn around(path: &'a Path, threads: usize) -> Result<Repository<'a>> {
        let root = git::roots(path).next().ok_or_else(|| {
            Error::Because(format!(
                "{} is not in a git repository, so it has no earlier version; `update --check` shows what regenerating would change",
                path.display()
            ))
        })?;
        Ok(Repository { root, threads })
    }

    pub fn root(&self) -> &Path {
        self.root
    }

    pub fn name_of<'p>(&self, path: &'p Path) -> Result<&'p Path> {
        path.strip_prefix(self.root).map_err(|_| {
            Error::Because(format!(
                "{} is outside the repository {}",
                path.display(),
                self.root.display()
            ))
        })
    }

    fn git<S: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = S>,
        stdin: &[u8],
    ) -> Result<Bytes> {
        git::run(self.root, args, stdin)
            .map_err(|cause| Error::Because(format!("git failed: {cause}")))
    }

    /// The full name of the commit. As in a range of git's, an empty `revision` is `HEAD`.
    pub fn commit(&self, revision: &str) -> Result<String> {
        let revision = if revision.is_empty() {
            "HEAD"
        } else {
            revision
        };
        let query = format!("{revision}^{{commit}}\n");
        let answer = self.git(["cat-file", "--batch-check"], query.as_bytes());
        match Vec::from_iter(answer?.to_str_lossy().split(' '))[..] {
            [name, "commit", _] => Ok(name.to_owned()),
            _ => Err(Error::Because(format!(
                "`{revision}` is not a commit of the repository {}; check its spelling, or fetch it",
                self.root.display()
            ))),
        }
    }

    /// For `FROM..TO`. With a third dot, which `to` then starts with, the change starts where the two parted.
    pub fn between(&self, from: &str, to: &str) -> Result<Vec<Entry>> {
        let (mut start, end) = (
            self.commit(from)?,
            self.commit(to.strip_prefix('.').unwrap_or(to))?,
        );
        if to.starts_with('.') {
            let base = self.git(["merge-base", &start, &end], b"").map_err(|_| {
                Error::Because(format!("the two sides of `{from}..{to}` have no common ancestor here; fetch more history"))
            })?;
            start = base.trim().to_str_lossy().into_owned();
        }
        self.compare(&["diff-tree", "-r", &start, &end])
    }

    /// The work tree against `revision`, with the tests that git does not track yet. It may go beyond `paths`.
    pub fn since(&self, revision: &str, paths: &[&Path]) -> Result<Vec<Entry>> {
        let staged = self.compare(&["diff-index", "--cached", &self.commit(revision)?])?;
        let mut entries: BTreeMap<PathBuf, Entry> =
            staged.into_iter().map(|it| (it.path.clone(), it)).collect();
        for (path, old) in self.touched(paths)? {
            let (old_path, new) = (path.clone(), Content::Absent);
            entries.entry(path.clone()).or_insert(Entry {
                path,
                old_path,
                old,
                new,
            });
        }
        let in_work_tree = |entry: Entry| Entry {
            new: Content::InWorkTree(entry.path.clone()),
            ..entry
        };
        Ok(entries.into_values().map(in_work_tree).collect())
    }

    fn compare(&self, command: &[&str]) -> Result<Vec<Entry>> {
        let options = ["-M", "-z", "--raw", "--no-abbrev"];
        let listing = self.git(
            command[..1].iter().chain(&options).chain(&command[1..]),
            b"",
        )?;
        let (mut fields, mut entries) = (listing.split_str("\0"), Vec::new());
        while let Some((header, old_path)) = fields.next().zip(fields.next()) {
            let [old_mode, new_mode, old, new, status] = Vec::from_iter(header[1..].fields())[..]
            else {
                return Err(Error::because(
                    "git listed the changes in a form that wavecheck does not know",
                ));
            };
            let path = if status.starts_with(b"R") {
                fields.next()
            } else {
                None
            };
            entries.push(Entry {
                path: to_path(path.unwrap_or(old_path)),
                old_path: to_path(old_path),
                old: object(old_mode, old),
                new: object(new_mode, new),
            });
        }
        Ok(entries)
    }

    /// The tests whose size or time is not what the index has on record, each with its content there.
    fn touched(&self, paths: &[&Path]) -> Result<Vec<(PathBuf, Content)>> {
        let list = |options: &[&str]| {
            let paths = paths
                .iter()
                .map(|path| Path::new(".").join(path).into_os_string());
            let words = ["ls-files", "-z"].iter().chain(options).chain(&["--"]);
            self.git(words.map(Into::into).chain(paths), b"")
        };
        let index = self.git(["rev-parse", "--git-path", "index"], b"")?;
        let index = self.root.join(to_path(index.trim_end())).metadata();
        let written = index.and_then(|index| index.modified()).ok();
        let is_as_recorded = |path: &Path, record: &[u8]| {
            self.root.join(path).symlink_metadata().is_ok_and(|file| {
                let time = format!("mtime: {}:{}\n", file.mtime(), file.mtime_nsec());
                // A file as new as the index may have changed again within the clock's tick.
                file.modified().ok() < written
                    && record.contains_str(time)
                    && record.contains_str(format!("size: {}\t", file.size()))
            })
        };

        // Each name is followed by indented lines about it, and then the next entry.
        let tracked = list(&["-t", "--stage", "--debug"])?;
        let parts: Vec<&[u8]> = tracked.split_str("\0").collect();
        let touched = parts.windows(2).filter_map(|pair| {
            let record = pair[0]
                .lines_with_terminator()
                .take_while(|line| line.starts_with(b"  "));
            let (header, name) = pair[0][record.map(<[u8]>::len).sum()..].split_once_str("\t")?;
            let [tag, mode, name_of_object, _] = Vec::from_iter(header.fields())[..] else {
                return None;
            };
            // A sparse checkout lacks the files that are tagged so.
            let path = Some(to_path(name)).filter(|path| is_test(path) && tag != b"S")?;
            (!is_as_recorded(&path, pair[1])).then(|| (path, object(mode, name_of_object)))
        });
        let untracked = list(&["--others", "--exclude-standard"])?;
        let untracked = untracked
            .split_str("\0")
            .map(|name| (to_path(name), Content::Absent));
        Ok(touched
            .chain(untracked.filter(|(path, _)| is_test(path)))
            .collect())
    }

    /// One text for each of `contents`.
    pub fn read(&self, contents: &[&Content]) -> Result<Vec<Option<Bytes>>> {
        let batches: Vec<_> = contents.chunks(BATCH).collect();
        let texts = map_in_parallel(&batches, self.threads, |batch| self.read_batch(batch));
        Ok(texts.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    fn read_batch(&self, contents: &[&Content]) -> Result<Vec<Option<Bytes>>> {
        let names = contents.iter().filter_map(|content| match content {
            Content::Object(name) => Some(format!("{name}\n")),
            _ => None,
        });
        let mut objects = self.git(
            ["cat-file", "--batch"],
            names.collect::<String>().as_bytes(),
        )?;
        let read = |content: &&Content| match content {
            Content::Absent => Ok(None),
            Content::Text(text) => Ok(Some(text.clone())),
            Content::InWorkTree(name) => {
                // A link could lead anywhere, and git keeps only where it points.
                let path = self.root.join(name);
                let is_file = path
                    .canonicalize()
                    .is_ok_and(|real| real == path && real.is_file());
                Ok(is_file
                    .then(|| disk::read(&path))
                    .transpose()?
                    .map(Bytes::from))
            }
            Content::Object(name) => {
                let header = objects.split_to(objects.find_byte(b'\n').map_or(0, |end| end + 1));
                let size = header
                    .trim_end()
                    .rsplit_once_str(" blob ")
                    .and_then(|(_, it)| it.to_str().ok()?.parse().ok());
                let size: usize = size.filter(|size| *size < objects.len()).ok_or_else(|| {
                    Error::Because(format!(
                        "the repository lacks the file {name}; fetch the commit that has it"
                    ))
                })?;
                Ok(Some(objects.split_to(size + 1).slice(..size)))
            }
        };
        contents.iter().map(read).collect()
    }
}

pub(super) fn to_path(name: &[u8]) -> PathBuf {
    OsStr::from_bytes(name).into()
}

/// Links and submodules are no tests.
fn object(mode: &[u8], name: &[u8]) -> Content {
    match mode.starts_with(b"100") {
        true => Content::Object(name.to_str_lossy().into_owned()),
        false => Content::Absent,
    }
}
