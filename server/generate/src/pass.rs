//! One generator's work on one test.

use std::collections::BTreeSet;

use bstr::BString;
use bytes::Bytes;
use wavecheck_memo::Digest;

use crate::{
    frame::{Frame, Mode},
    input::Input,
    line::lines,
    memo::Memo,
    run::Run,
    safety::{self, FileCheckRun, Step, authorship},
};

pub(crate) struct Pass {
    pub mode: Mode,
    /// That of the test as it was given.
    pub frame: Frame,
    pub runs: Vec<Run>,
    pub prefixes: Vec<String>,
    pub foreign_prefixes: Vec<String>,
    /// For each of `runs`, an index into the plan's outputs.
    pub requests: Vec<usize>,
    pub filecheck_runs: Vec<FileCheckRun>,
    pub only: Option<BTreeSet<BString>>,
}

impl Pass {
    /// `outputs` has one entry for each of the plan's requests.
    pub fn generate(&self, text: &Bytes, frame: &Frame, outputs: &[Bytes], memo: &Memo) -> Step {
        let own: Vec<Bytes> = self
            .requests
            .iter()
            .map(|&request| outputs[request].clone())
            .collect();
        let input = self.input(text, frame, &own, memo);
        let guard = safety::Guard {
            mode: &self.mode,
            frame,
            only: self.only.as_ref(),
            filecheck_runs: &self.filecheck_runs,
            outputs,
        };
        safety::settle(&input, guard, (self.mode.generator.row().draft)(&input))
    }

    pub fn bodies(&self, run: &Run, output: &[u8]) -> Vec<(BString, Bytes)> {
        let mode = &self.mode;
        (mode.generator.row().bodies)(&mode.args, mode.dialect, run.format, output)
    }

    /// The starts of the lines that the generator has put in the test, apart from its note.
    pub fn generated_lines(&self, text: &Bytes) -> Vec<usize> {
        let (outputs, memo) = (vec![Bytes::new(); self.runs.len()], Memo::default());
        let input = self.input(text, &self.frame, &outputs, &memo);
        let sections = (self.mode.generator.row().draft)(&input)
            .sections
            .into_iter();
        let old = sections.flat_map(|section| {
            let lines = input.lines(section.old.clone());
            authorship::read(&input, self.mode.generator, &section, lines, &[])
        });
        let checks = old
            .filter(|old| old.generated().is_some())
            .map(|old| old.line);
        checks
            .chain(lines(text, input.range.end..text.len()))
            .map(|line| line.start)
            .collect()
    }

    fn input<'a>(
        &'a self,
        text: &'a Bytes,
        frame: &'a Frame,
        outputs: &'a [Bytes],
        memo: &'a Memo,
    ) -> Input<'a> {
        let mode = &self.mode;
        let regions: Vec<_> = frame.regions.iter().map(|(_, args)| args).collect();
        Input {
            text,
            range: frame.range.clone(),
            language: mode.language,
            dialect: mode.dialect,
            args: &mode.args,
            regions: &frame.regions,
            discarded: &frame.discarded,
            prefixes: &self.prefixes,
            foreign_prefixes: &self.foreign_prefixes,
            runs: &self.runs,
            outputs,
            memo,
            key: Digest::of_bytes(
                format!(
                    "{:?}",
                    (
                        mode,
                        regions,
                        &self.prefixes,
                        &self.foreign_prefixes,
                        &self.runs
                    )
                )
                .as_bytes(),
            ),
        }
    }
}
