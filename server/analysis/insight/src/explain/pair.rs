//! Runs one RUN line's compilers again in each of two builds.

use bytes::Bytes;
use wavecheck_runner::{Blob, Job, Output};
use wavecheck_script::RunIndex;
use wavecheck_testfile::Item;

use super::Builds;
use crate::ViewError;
use crate::probe::{Dumps, Pipeline, dumping, variant};
use crate::results::{Compile, written_text};

/// A RUN line's compile in each build, the baseline first.
pub(super) struct Pair<'a> {
    pub builds: &'a Builds<'a>,
    pub compiles: [&'a Compile; 2],
}

impl Pair<'_> {
    pub fn run(&self) -> RunIndex {
        self.compiles[1].run
    }

    pub fn each<T>(
        &self,
        work: impl Fn(usize) -> Result<T, ViewError>,
    ) -> Result<[T; 2], ViewError> {
        Ok([work(0)?, work(1)?])
    }

    /// What the RUN line's first compiler reads.
    pub fn source(&self) -> Blob {
        let Compile { front, job, .. } = self.compiles[1];
        let first = front.as_ref().unwrap_or(job);
        first.source().unwrap_or(&first.stdin).clone()
    }

    /// The whole output as text, also where the RUN line asks for an object file or bitcode.
    pub fn text(&self, side: usize) -> Result<Bytes, ViewError> {
        if !self.compiles[side].text.is_empty() {
            return Ok(self.compiles[side].text.clone());
        }
        let last = self.compile(side, self.source(), None)?.pop();
        Ok(last.map_or(Bytes::new(), |(_, output)| written_text(&output)))
    }

    /// The function's way through the RUN line's compilers, and their output.
    pub fn follow(
        &self,
        side: usize,
        source: &Blob,
        function: &Item,
        dumps: Dumps,
    ) -> Result<(Pipeline, Bytes), ViewError> {
        let (name, mut all, mut text) = (function.name(), Pipeline::default(), Bytes::new());
        for (job, output) in self.compile(side, source.clone(), Some((&name, dumps)))? {
            let mut own = Pipeline::read(&job, &output, &name);
            all.steps.append(&mut own.steps);
            all = Pipeline {
                input: all.input.or(own.input),
                steps: all.steps,
                ..own
            };
            text = written_text(&output);
        }
        Ok((all, text))
    }

    /// Runs the RUN line's compilers on `source` until one fails.
    pub fn compile(
        &self,
        side: usize,
        mut source: Blob,
        dumped: Option<(&[u8], Dumps)>,
    ) -> Result<Vec<(Job, Output)>, ViewError> {
        let Builds {
            baseline,
            current,
            ticket,
        } = self.builds;
        let (runner, compile) = ([baseline, current][side].test.runner(), self.compiles[side]);
        let mut stages = Vec::new();
        for job in compile.front.iter().chain([&compile.job]) {
            let job = match dumped {
                Some((function, dumps)) => dumping(job, source, function, dumps),
                None => variant(job, source, &[]),
            };
            // Dumps are hundreds of times the size of an output, and would push all else out of the cache.
            let output = runner.run_without_keeping(&job, ticket)?;
            let has_failed = !output.status.is_success();
            source = output.stdout.clone().into();
            stages.push((job, output));
            if has_failed {
                break;
            }
        }
        Ok(stages)
    }
}
