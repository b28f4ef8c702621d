//! A job's private directory, which mirrors `/` and holds copies of the files that the job names.
//!
//! Each absolute path in the arguments gets a prefix that leads into that directory, and the prefix is
//! taken out of the output again. So unsaved text is compiled under its real name, and an option that
//! nobody thought of can write only over a copy.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use memchr::{memchr, memmem};
use tempfile::TempDir;
use wavecheck_process::Error;

use crate::policy::{Kind, Permit};
use crate::tool::{Form, Tool};
use crate::{Job, path};

/// The prefix is this, followed by one `/..` for each level of the working directory. It is the same for every job, so
/// it can also be removed from the output of a later job, which finds it in the bitcode that this one wrote.
const MARKER: &str = wavecheck_process::WORKING_DIRECTORY;

pub(super) fn is_needed(job: &Job, tool: &Tool, permit: &Permit) -> bool {
    // The embedded compiler can take one input file from memory, and then needs no copy of it.
    let overlaid = match job.files.as_slice() {
        [(path, _)] if tool.form == Form::Embedded && job.args.contains(path) => Some(path),
        [] => None,
        _ => return true,
    };
    let has_path = |argument: &String| {
        let value = argument
            .split_once('=')
            .filter(|(name, _)| !name.contains('/'))
            .map_or(argument.as_str(), |(_, value)| value);
        match tool.kind {
            Kind::Llvm => {
                Some(argument) != overlaid
                    && !path::is_stream(value)
                    && (value.contains('/') || value.contains(".."))
            }
            Kind::Text | Kind::User => value.starts_with(path::SCRATCH),
        }
    };
    permit.writes || job.args.iter().any(has_path)
}

pub(super) struct Staging {
    directory: TempDir,
    pub(super) cwd: PathBuf,
    pub(super) args: Vec<String>,
}

impl Staging {
    pub(super) fn create(root: &Path, job: &Job, kind: Kind) -> io::Result<Staging> {
        let directory = tempfile::tempdir_in(root)?;
        let mirror = |path: &str| directory.path().join(path.trim_start_matches('/'));
        let parents = job.files.iter().map(|(file, _)| path::parent(file));
        for needed in parents
            .chain(job.directories.iter().map(String::as_str))
            .chain([path::TEMPORARY, &job.cwd])
        {
            fs::create_dir_all(mirror(needed))?;
        }
        for (file, bytes) in &job.files {
            fs::write(mirror(file), &**bytes)?;
        }
        let prefix =
            MARKER.to_owned() + &"/..".repeat(job.cwd.trim_end_matches('/').matches('/').count());
        let args = job
            .args
            .iter()
            .map(|argument| redirect(argument, &prefix, job, kind))
            .collect();
        Ok(Staging {
            cwd: mirror(&job.cwd),
            args,
            directory,
        })
    }

    pub(super) fn path(&self) -> &Path {
        self.directory.path()
    }

    /// The scratch files that are new or changed. What the tool wrote beside a copy is dropped.
    pub(super) fn written_files(
        &self,
        job: &Job,
        limit: u64,
    ) -> Result<Vec<(String, Bytes)>, Error> {
        let mut written = Vec::new();
        let mut total = 0;
        for entry in walkdir::WalkDir::new(self.path().join(&path::SCRATCH[1..]))
            .follow_root_links(false)
            .sort_by_file_name()
        {
            let entry = entry.map_err(io::Error::from)?;
            if !entry.file_type().is_file() {
                continue;
            }
            total += entry.metadata().map_err(io::Error::from)?.len();
            if total > limit {
                return Err(Error::Output(limit));
            }
            let name = format!(
                "/{}",
                entry
                    .path()
                    .strip_prefix(self.path())
                    .unwrap_or(entry.path())
                    .display()
            );
            let bytes = fs::read(entry.path())?;
            if !job
                .files
                .iter()
                .any(|(file, before)| *file == name && **before == *bytes)
            {
                written.push((name, restore_paths(bytes.into())));
            }
        }
        Ok(written)
    }
}

/// Puts `prefix` before the absolute paths in an argument.
fn redirect(argument: &str, prefix: &str, job: &Job, kind: Kind) -> String {
    let mut redirected = String::new();
    let mut copied = 0;
    for start in path::starts(argument) {
        let rest = &argument[start..];
        if !rest.starts_with('/') || path::is_stream(rest) {
            continue;
        }
        let resolved = path::resolve("/", rest);
        let is_input = job.files.iter().any(|(file, _)| *file == resolved);
        // An argument of a text filter, such as `/x/d`, may be a script and no path, so only its inputs are redirected.
        let is_operand = start == 0 || argument.starts_with('-');
        if kind == Kind::Llvm || is_operand && (is_input || path::is_scratch(&resolved)) {
            redirected.extend([&argument[copied..start], prefix]);
            copied = start;
        }
    }
    redirected + &argument[copied..]
}

/// Removes the prefix from text. Binary output is left alone, since it holds offsets and lengths.
pub(super) fn restore_paths(output: Bytes) -> Bytes {
    let mut places = memmem::find_iter(&output, MARKER).peekable();
    if places.peek().is_none() || memchr(0, &output).is_some() {
        drop(places);
        return output;
    }
    let mut restored = Vec::with_capacity(output.len());
    let mut copied = 0;
    for place in places {
        restored.extend_from_slice(&output[copied.min(place)..place]);
        copied = place + MARKER.len();
        while output[copied..].starts_with(b"/../") {
            copied += "/..".len();
        }
    }
    restored.extend_from_slice(&output[copied..]);
    restored.into()
}
