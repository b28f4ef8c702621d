//! Finds the files that a job reads, and refuses those that its test may not read.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashSet;
use wavecheck_script::split_flag;

use super::Shell;
use super::files::withheld;
use crate::policy::{Kind, Permit};
use crate::{Blob, Job, Output, OwnText, Problem, Refusal, RunError, include, path};

impl Shell<'_> {
    /// Gives the job the content of each file that one of its arguments may name. `places` has their ranges.
    pub(super) fn gather_inputs(
        &self,
        job: &mut Job,
        kind: Kind,
        permit: &Permit,
        places: &[&Range<usize>],
    ) -> Result<(), Problem> {
        job.directories.extend(self.files.directories().cloned());
        for (argument, range) in job.args.iter().zip(places) {
            for name in path::starts(argument).map(|start| &argument[start..]) {
                let found = self.named_by(name, kind, permit);
                let found = found.map_err(|error| error.at(range))?;
                if !found.is_empty() {
                    job.files.extend(found);
                    // `a/../b` can be opened only if `a` exists.
                    let passed = name.match_indices("/../").map(|(end, _)| &name[..end]);
                    (job.directories).extend(passed.map(|passed| path::resolve(&self.cwd, passed)));
                    break;
                }
            }
        }
        if permit.reads_scratch {
            let scratch = self.files.within(path::SCRATCH);
            job.files
                .extend(scratch.map(|(file, content)| (file.clone(), content.clone())));
        }
        job.files.sort_by(|a, b| a.0.cmp(&b.0));
        job.files.dedup_by(|a, b| a.0 == b.0);

        let text = self.context.source.text();
        let is_own = |blob: &Blob| std::ptr::eq::<[u8]>(&**blob, &**text) && !text.is_empty();
        job.own_text = match job.files.as_slice() {
            [] if is_own(&job.stdin) => Some(OwnText::Stdin),
            [(file, content)]
                if is_own(content) && job.stdin.is_empty() && job.args.contains(file) =>
            {
                Some(OwnText::File(0))
            }
            _ => None,
        };
        Ok(())
    }

    /// The file called `name`, or the scratch files in a directory of that name.
    fn named_by(
        &self,
        name: &str,
        kind: Kind,
        permit: &Permit,
    ) -> Result<Vec<(String, Blob)>, RunError> {
        if name.is_empty() || name.starts_with('-') || path::is_stream(name) {
            return Ok(Vec::new());
        }
        let file = path::resolve(&self.cwd, name);
        let error = match self.files.read(&file) {
            Ok(content) => return Ok(vec![(file, content)]),
            Err(error) => error,
        };
        withheld(&error).map_or(Ok(()), Err)?;
        let is_directory = error.kind() == io::ErrorKind::IsADirectory;
        // A text filter gets a name that is no input as it stands, and `..` after a link may then lead anywhere.
        let climbs = || {
            let start = match name.starts_with("../") || name == ".." && permit.searches_directories
            {
                true => Some("."),
                false => format!("{name}/").find("/../").map(|end| &name[..=end]),
            };
            start.is_some_and(|start| self.files.is_directory(&path::resolve(&self.cwd, start)))
        };
        if is_directory
            && permit.searches_directories
            && name.starts_with('/')
            && !path::is_scratch(&file)
        {
            self.files.check_listing(&file)?;
            self.files.check_tree(name)?;
        } else if kind == Kind::Text && climbs() {
            return Err(Refusal::OutsideRepository(name.to_owned()).into());
        }
        let within = self.files.within(&file).filter(|_| is_directory);
        Ok(within
            .map(|(file, content)| (file.clone(), content.clone()))
            .collect())
    }

    /// Whether the job's input may include files. Those that it names, and those that they name, are checked, and
    /// the job gets a copy of each that has a relative name.
    pub(super) fn gather_includes(&self, job: &mut Job) -> Result<bool, RunError> {
        let inputs = job
            .files
            .iter()
            .map(|(_, content)| content)
            .chain([&job.stdin]);
        let mut pending: Vec<Blob> = inputs
            .filter(|input| input.includes().is_some())
            .cloned()
            .collect();
        let includes = !pending.is_empty();
        let mut seen = FxHashSet::default();
        while let Some(text) = pending.pop() {
            for name in text
                .includes()
                .into_iter()
                .flatten()
                .filter(|&name| seen.insert(name.clone()))
            {
                pending.extend(self.read_if_there(&self.real_include(name))?);
                if name.starts_with('/') {
                    continue;
                }
                for directory in self.include_directories(job) {
                    let file = path::resolve(&directory, name);
                    if let Some(content) = self.read_if_there(&file)? {
                        pending.push(content.clone());
                        job.directories.push(directory);
                        job.files.push((file, content));
                    }
                }
            }
        }
        Ok(includes)
    }

    /// Where the assembler looks: in the working directory, and in those that `-I` names.
    fn include_directories(&self, job: &Job) -> Vec<String> {
        let named = job.args.iter().enumerate().filter_map(|(index, argument)| {
            let (_, value) = split_flag(argument).filter(|(name, _)| *name == "I")?;
            value.or(job.args.get(index + 1).map(String::as_str))
        });
        (named
            .chain(["."])
            .map(|directory| path::resolve(&self.cwd, directory)))
        .collect()
    }

    /// Names the file that the sandbox kept from the assembler, if that is why it failed.
    pub(super) fn check_denied_includes(&self, job: &Job, output: &Output) -> Result<(), RunError> {
        let mut names = include::not_found(output.messages(job));
        names.try_for_each(|name| self.read_if_there(&self.real_include(&name)).map(drop))
    }

    /// The file on disk that the assembler could reach by `name`. Its real directory is not the one that the test
    /// sees, so a relative name that climbs is taken to reach the root.
    fn real_include(&self, name: &str) -> String {
        let file = path::resolve(if name.contains("..") { "/" } else { &self.cwd }, name);
        match name.starts_with('/') && !path::is_scratch(&file) {
            true => name.to_owned(),
            false => file,
        }
    }

    fn read_if_there(&self, file: &str) -> Result<Option<Blob>, RunError> {
        match self.files.read(file) {
            Ok(content) => Ok(Some(content)),
            Err(error) => withheld(&error).map_or(Ok(None), Err),
        }
    }
}
