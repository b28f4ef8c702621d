//! One generator's work on one test.

use std::collections::BTreeSet;

use bstr::BString;
use bytes::Bytes;

use crate::{
    asm,
    draft::Draft,
    frame::{Frame, Mode},
    input::Input,
    ir,
    line::lines,
    memo::{Key, Memo},
    mir,
    note::Generator,
    runs::{Format, Run},
    safety::{self, Step, Witness, authorship},
};

pub(crate) struct Pass {
    pub mode: Mode,
    /// That of the test as it was given.
    pub frame: Frame,
    pub runs: Vec<Run>,
    pub prefixes: Vec<String>,
    pub foreign_prefixes: Vec<String>,
    /// For each of `runs`, an index into the plan's requests.
    pub requests: Vec<usize>,
    pub witnesses: Vec<Witness>,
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
        safety::settle(&input, self, frame, self.draft(&input), outputs)
    }

    pub fn bodies(&self, run: &Run, output: &[u8]) -> Vec<(BString, Bytes)> {
        match run.format {
            Format::Assembly | Format::SelectionDag => asm::bodies(&self.mode, run, output),
            Format::Mir => mir::bodies(&self.mode, output),
            Format::Ir => ir::bodies(&self.mode.settings, output),
        }
    }

    /// The starts of the lines that the generator has put in the test, apart from its note.
    pub fn generated_lines(&self, text: &Bytes) -> Vec<usize> {
        let (outputs, memo) = (vec![Bytes::new(); self.runs.len()], Memo::default());
        let input = self.input(text, &self.frame, &outputs, &memo);
        let sections = self.draft(&input).sections.into_iter();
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
        let regions: Vec<_> = frame.regions.iter().map(|(_, settings)| settings).collect();
        Input {
            text,
            range: frame.range.clone(),
            is_mir: mode.is_mir,
            force: mode.force,
            release: mode.release,
            settings: &mode.settings,
            regions: &frame.regions,
            discarded: &frame.discarded,
            prefixes: &self.prefixes,
            foreign_prefixes: &self.foreign_prefixes,
            runs: &self.runs,
            outputs,
            memo,
            key: Key::of(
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

    fn draft(&self, input: &Input) -> Draft {
        match self.mode.generator {
            Generator::Asm => asm::draft(input),
            Generator::Mir => mir::draft(input),
            Generator::Ir => ir::draft(input),
        }
    }
}
