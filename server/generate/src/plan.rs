//! Decides whether and how a test is regenerated, and runs its generators in turn.

use std::{collections::BTreeSet, path::Path};

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use wavecheck_script::{OffsetMap, RunIndex, apply};
use wavecheck_testfile::TestFile;

use crate::{
    choice,
    conversion::{Conversion, removal_of_checks},
    edits,
    flags::Flag,
    frame::{Frame, Mode},
    generator::Generator,
    line::line_at,
    memo::Memo,
    note,
    options::Options,
    outcome::{Conflict, Generated, LeftAlone, Reason, Refusal},
    pass::Pass,
    piped::{self, Piped, Stdin},
    run::Format,
    safety::{FileCheckRun, Step},
};

/// A command whose standard output is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub run: RunIndex,
    /// In lit's syntax, with `DEFINE:` names expanded and `%s`, `%S` and `%t` as written.
    pub command: String,
}

/// A request's standard output, or why its command failed.
pub type Output = Result<Bytes, String>;

/// The functions in one RUN line's output, as checks would match them.
/// RUN lines can share a prefix for a function when its bodies are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bodies {
    pub run: RunIndex,
    pub generator: Generator,
    pub functions: Vec<(BString, Bytes)>,
}

/// How one test is regenerated.
pub struct Plan {
    file: TestFile,
    /// The test is hand-written, and its checks are to be removed.
    converts: bool,
    passes: Vec<Pass>,
    requests: Vec<Request>,
}

impl Plan {
    pub fn new(file: &TestFile, options: &Options) -> Result<Plan, Refusal> {
        let (text, script) = (file.text(), file.script());
        if line_at(text, 0).text.contains_str(note::OPT_OUT) {
            return Err(Refusal::OptedOut);
        }
        let notes = note::notes(text);
        if notes.is_empty() && options.flags.has(Flag::UpdateOnly) {
            return Err(Refusal::NotGenerated);
        }
        let lines: Vec<Piped> = Piped::all(script).collect();
        let generators = choice::generators(file, &notes, &lines, options)?;
        if let Some(error) = script.errors().first() {
            return Err(Refusal::BrokenScript {
                range: error.range.clone(),
                message: error.to_string(),
            });
        }

        let mut plan = Plan {
            file: file.clone(),
            converts: false,
            passes: Vec::new(),
            requests: Vec::new(),
        };
        let shares_llc =
            generators.contains(&Generator::Asm) && generators.contains(&Generator::Mir);
        for generator in generators {
            let mode = choice::mode(file, &notes, generator, options)?;
            let suits = |line: &&Piped| {
                !shares_llc
                    || generator.row().tool != "llc"
                    || line.natural_generator() == generator
            };
            let own: Vec<Piped> = lines
                .iter()
                .filter(suits)
                .filter(|line| line.belongs_to(generator, &mode.args, mode.dialect, text))
                .copied()
                .collect();
            // A note may outlive the RUN lines that it was for, and the scripts then find nothing to do.
            if !own.is_empty() || !notes.is_empty() && !lines.is_empty() {
                let frame = Frame::new(text, &notes, &mode)?;
                plan.add_pass(mode, frame, &own, &lines, options)?;
            }
        }
        if plan.passes.is_empty() {
            return Err(Refusal::NoRuns);
        }
        if notes.is_empty() && (options.convert || options.is_guarded()) {
            plan.converts = !removal_of_checks(file, &plan.prefixes()).is_empty();
            if plan.converts && !options.convert {
                return Err(Refusal::HandWritten);
            }
            if plan.converts {
                plan.passes.iter_mut().for_each(|pass| pass.only = None);
            }
        }
        if let Some(name) = options
            .flags
            .value(Flag::Function)
            .filter(|_| options.is_guarded())
            && !file
                .functions()
                .any(|function| *function.name() == *name.as_bytes())
        {
            return Err(Refusal::NoSuchFunction {
                name: name.to_owned(),
            });
        }
        Ok(plan)
    }

    /// The commands to run, each in the test's directory.
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    /// Regenerates the test. `outputs` has one entry for each request.
    pub fn generate(&self, outputs: &[Output], memo: &Memo) -> Generated {
        let outputs = match self.successful(outputs) {
            Ok(outputs) => outputs,
            Err(left) => {
                return Generated {
                    left,
                    ..Generated::default()
                };
            }
        };
        memo.age();
        if let ([pass], false) = (self.passes.as_slice(), self.converts) {
            let text = self.file.text();
            let first = pass.generate(text, &pass.frame, &outputs, memo);
            if follow_up(pass, text, &first, &outputs, memo).is_none() {
                return first.generated;
            }
        }
        let (text, mut generated) = match self.converts {
            true => self.convert(&outputs, memo),
            false => self.generate_in_steps(self.file.text().clone(), &outputs, memo),
        };
        generated.changes = edits::by_function(
            &self.file,
            edits::between(self.file.text(), &text),
            &self.prefixes(),
        );
        generated
    }

    /// The new text, and what was left alone. Each step works on the text that the one before has left.
    fn generate_in_steps(
        &self,
        mut text: Bytes,
        outputs: &[Bytes],
        memo: &Memo,
    ) -> (Bytes, Generated) {
        let original = self.file.text();
        let mut generated = Generated::default();
        for pass in &self.passes {
            // Only checks and notes have changed since these flags were accepted.
            let Ok(frame) = Frame::new(&text, &note::notes(&text), &pass.mode) else {
                continue;
            };
            let mut step = pass.generate(&text, &frame, outputs, memo);
            for _ in 0..FOLLOW_UPS {
                let Some(next) = follow_up(pass, &text, &step, outputs, memo) else {
                    break;
                };
                (text, step) = next;
            }
            let mut step = step.generated;
            let offsets = OffsetMap::new(&edits::between(original, &text));
            let ranges = step.left.iter_mut().map(|left| &mut left.range);
            for range in ranges.chain(
                step.conflicts
                    .iter_mut()
                    .map(|conflict| &mut conflict.range),
            ) {
                *range = line_at(original, offsets.back(range.start)).range();
            }
            text = step.apply(&text).into();
            generated.left.append(&mut step.left);
            generated.conflicts.append(&mut step.conflicts);
        }
        (text, generated)
    }

    /// The same for a hand-written test, which stays as it is unless all of it can be converted.
    fn convert(&self, outputs: &[Bytes], memo: &Memo) -> (Bytes, Generated) {
        let (original, prefixes) = (self.file.text(), self.replaced_prefixes(outputs));
        let stripped = apply(original, &removal_of_checks(&self.file, &prefixes));
        let (text, mut generated) = self.generate_in_steps(stripped.into(), outputs, memo);
        // A function that gets no checks would lose its hand-written ones for nothing.
        if generated.left.is_empty() {
            generated.left = generated
                .conflicts
                .iter()
                .map(Conflict::left_alone)
                .collect();
        }
        if !generated.left.is_empty() {
            return (original.clone(), generated);
        }
        let conversion = Conversion {
            file: &self.file,
            prefixes: &prefixes,
            runs: self
                .passes
                .iter()
                .flat_map(|pass| &pass.filecheck_runs)
                .collect(),
            outputs,
            memo,
            is_filtered: self
                .passes
                .iter()
                .any(|pass| !pass.mode.args.filters.0.is_empty()),
        };
        let converted = conversion
            .kept_checks(&self.file.edited(text.clone()))
            .and_then(|kept| {
                let insertions: Vec<_> = kept.iter().map(|kept| kept.insertion.clone()).collect();
                let (text, _) =
                    self.generate_in_steps(apply(&text, &insertions).into(), outputs, memo);
                conversion.verify(&kept, &text).map(|()| text)
            });
        let text = converted.unwrap_or_else(|left| {
            generated.left.push(left);
            original.clone()
        });
        (text, generated)
    }

    /// The bodies for each RUN line that has generated checks and whose command succeeded.
    pub fn bodies(&self, outputs: &[Output]) -> Vec<Bodies> {
        let mut bodies = Vec::new();
        for pass in &self.passes {
            for (run, &request) in pass.runs.iter().zip(&pass.requests) {
                if let Some(Ok(output)) = outputs.get(request) {
                    bodies.push(Bodies {
                        run: run.index,
                        generator: pass.mode.generator,
                        functions: pass.bodies(run, output),
                    });
                }
            }
        }
        bodies.sort_by_key(|bodies| bodies.run);
        bodies
    }

    /// The starts of the lines that a generator has put in the test.
    pub(crate) fn generated_lines(&self) -> BTreeSet<usize> {
        self.passes
            .iter()
            .flat_map(|pass| pass.generated_lines(self.file.text()))
            .collect()
    }

    fn add_pass(
        &mut self,
        mode: Mode,
        frame: Frame,
        own: &[Piped],
        all: &[Piped],
        options: &Options,
    ) -> Result<(), Refusal> {
        let row = mode.generator.row();
        // IR checks are the same for every target, so an unguarded update may write them for any.
        if mode.is_guarded || row.format != Format::Ir {
            own.iter()
                .try_for_each(|line| line.check_target(&mode, &self.file))?;
        }
        if mode.is_guarded {
            own.iter().try_for_each(Piped::check_prefixes)?;
        }
        let (runs, prefixes) = piped::select(own, mode.generator, mode.dialect);
        let stdin = (mode.dialect.feeds_stdin).then_some(if mode.is_mir && row.tool == "llc" {
            Stdin::Mir
        } else {
            Stdin::Ir
        });
        let binary = options
            .flags
            .binary()
            .and_then(|path| Path::new(path).file_name()?.to_str());
        let binary = binary.filter(|name| !name.starts_with("llc") && !name.starts_with("opt"));

        let mut requests = vec![0; runs.len()];
        let mut filecheck_runs = Vec::new();
        for line in all {
            let position = runs.iter().position(|run| run.index == line.run.index);
            let reads_checks =
                mode.is_guarded && line.prefixes().any(|prefix| prefixes.contains(&prefix));
            let filecheck = reads_checks
                .then(|| FileCheckRun::options(line.filecheck, options.llvm_major))
                .flatten();
            // A conditional line may not run at all, so its failure must not stand in the way.
            if position.is_none() && (filecheck.is_none() || line.is_conditional()) {
                continue;
            }
            let command = line.command(
                self.file.script(),
                stdin,
                binary.filter(|_| position.is_some()),
            );
            let request = self.request(Request {
                run: line.run.index,
                command,
            });
            if let Some(position) = position {
                requests[position] = request;
            }
            filecheck_runs.extend(filecheck.map(|options| FileCheckRun {
                run: line.run.index,
                options,
                request,
            }));
        }
        let only = options.only.clone().or_else(|| {
            let function = options
                .flags
                .value(Flag::Function)
                .filter(|_| !row.flags.contains(&Flag::Function))?;
            Some(BTreeSet::from([function.into()]))
        });
        self.passes.push(Pass {
            foreign_prefixes: piped::foreign_prefixes(self.file.script(), &prefixes),
            mode,
            frame,
            runs,
            prefixes,
            requests,
            filecheck_runs,
            only,
        });
        Ok(())
    }

    fn request(&mut self, request: Request) -> usize {
        self.requests
            .iter()
            .position(|known| *known == request)
            .unwrap_or_else(|| {
                self.requests.push(request);
                self.requests.len() - 1
            })
    }

    fn successful(&self, outputs: &[Output]) -> Result<Vec<Bytes>, Vec<LeftAlone>> {
        assert_eq!(
            outputs.len(),
            self.requests.len(),
            "one output for each request"
        );
        let failures = self
            .requests
            .iter()
            .zip(outputs)
            .filter_map(|(request, output)| {
                let reason = Reason::CommandFailed {
                    run: request.run,
                    cause: output.as_ref().err()?.clone(),
                };
                Some(LeftAlone {
                    function: None,
                    range: self.file.script().run(request.run)?.range.clone(),
                    reason,
                })
            });
        let failures: Vec<LeftAlone> = failures.collect();
        if failures.is_empty() {
            Ok(outputs.iter().flatten().cloned().collect())
        } else {
            Err(failures)
        }
    }

    fn prefixes(&self) -> Vec<String> {
        self.passes
            .iter()
            .flat_map(|pass| &pass.prefixes)
            .cloned()
            .collect()
    }

    /// The prefixes whose checks a conversion removes. Those of runs that print no function stay, since nothing would
    /// take their place.
    fn replaced_prefixes(&self, outputs: &[Bytes]) -> Vec<String> {
        let mut replaced = Vec::new();
        for pass in &self.passes {
            for (run, &request) in pass.runs.iter().zip(&pass.requests) {
                if !pass.bodies(run, &outputs[request]).is_empty() {
                    replaced.extend(
                        run.prefixes
                            .iter()
                            .map(|&prefix| pass.prefixes[prefix].clone()),
                    );
                }
            }
        }
        replaced
    }
}

const FOLLOW_UPS: usize = 4;

/// The text after `step`, and what a second update would still change in it.
fn follow_up(
    pass: &Pass,
    text: &[u8],
    step: &Step,
    outputs: &[Bytes],
    memo: &Memo,
) -> Option<(Bytes, Step)> {
    if !step.may_go_on {
        return None;
    }
    let text = Bytes::from(step.generated.apply(text));
    let frame = Frame::new(&text, &note::notes(&text), &pass.mode).ok()?;
    let next = pass.generate(&text, &frame, outputs, memo);
    (!next.generated.changes.is_empty()).then_some((text, next))
}
