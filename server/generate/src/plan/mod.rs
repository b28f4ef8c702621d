//! Decides whether and how a test is regenerated, and which commands that takes.

mod steps;

use std::{collections::BTreeSet, path::Path};

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use rustc_hash::FxHashSet;
use wavecheck_script::{Edit, RunIndex, apply};
use wavecheck_testfile::{Language, TestFile};

use crate::{
    choice,
    conversion::removal_of_checks,
    edits,
    flags::Flag,
    frame::{Frame, Mode, unused_list_start},
    generator::Generator,
    input::args_at,
    line::line_at,
    mc, note,
    options::Options,
    outcome::Refusal,
    pass::Pass,
    piped::{self, Piped, Stdin},
    request::{Output, Request},
    run::Format,
    safety::FileCheckRun,
};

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
    /// The test as it was given, and the edits that write its statements from its template, if it has one.
    given: (TestFile, Vec<Edit>),
    /// The test after those edits.
    file: TestFile,
    /// The test is hand-written, and its checks are to be removed.
    converts: bool,
    passes: Vec<Pass>,
    requests: Vec<Request>,
    /// Each gives one more output, after those of the requests.
    batches: Vec<mc::Batch>,
}

impl Plan {
    pub fn new(given: &TestFile, options: &Options) -> Result<Plan, Refusal> {
        let old = given.text();
        if line_at(old, 0).text.contains_str(note::OPT_OUT) {
            return Err(Refusal::OptedOut);
        }
        let (mut file, mut expansion) = (given.clone(), Vec::new());
        if given.language() == Language::Assembly {
            let listed = &old[..unused_list_start(old)];
            if let Some(new) = mc::expanded(listed, options.dialect())? {
                expansion = edits::between(listed, &new);
                file = given.edited(apply(old, &expansion).into());
            }
        }
        let (file, text, script) = (&file, file.text(), file.script());
        let notes = note::notes(text);
        if notes.is_empty() && options.flags.has(Flag::UpdateOnly) {
            return Err(Refusal::NotGenerated);
        }
        let lines: Vec<Piped> = Piped::all(file).collect();
        let generators = choice::generators(file, &notes, &lines, options)?;
        if let Some(error) = script.errors().first() {
            return Err(Refusal::BrokenScript {
                range: error.range.clone(),
                message: error.to_string(),
            });
        }

        let mut plan = Plan {
            given: (given.clone(), expansion),
            batches: Vec::new(),
            file: file.clone(),
            converts: false,
            passes: Vec::new(),
            requests: Vec::new(),
        };
        for &generator in &generators {
            let is_rival =
                |other: &Generator| *other != generator && other.row().tool == generator.row().tool;
            let mode = choice::mode(file, &notes, generator, options)?;
            let suits = |line: &&Piped| {
                !generators.iter().any(is_rival) || line.natural_generator() == generator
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
        for pass in plan
            .passes
            .iter_mut()
            .filter(|pass| pass.mode.generator.row().format == Format::Statements)
        {
            pass.requests
                .iter_mut()
                .for_each(|batch| *batch += plan.requests.len());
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
            && !file.language().is_mc()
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

    /// The bodies for each RUN line that has generated checks and whose command succeeded.
    pub fn bodies(&self, outputs: &[Output]) -> Vec<Bodies> {
        let (mut bodies, outputs) = (Vec::new(), self.with_batches(outputs));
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
            .filter(|_| self.given.1.is_empty())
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
        if mode.args.sort
            && mode.language == Language::MachineCode
            && !mode.dialect.mc_sorts_machine_code
        {
            let cause = "before LLVM 22, tests of the disassembler cannot be sorted".into();
            return Err(Refusal::BadFlag {
                script: row.script,
                cause,
            });
        }
        // A conversion also takes checks off the ends of statements.
        let converts = options.convert && mode.language.is_mc();
        let stripped = match converts {
            true => apply(self.file.text(), &removal_of_checks(&self.file, &prefixes)),
            false => Vec::new(),
        };
        let (mut statements, mut code) = (Vec::new(), None);
        if mode.language.is_mc() {
            // Statements that are not regenerated need not be valid on their own.
            let all = mc::statements(self.file.text(), frame.range.clone(), mode.language);
            let enabled =
                all.filter(|line| !args_at(&mode.args, &frame.regions, line.start).disabled);
            let mut seen = FxHashSet::default();
            statements.extend(
                enabled
                    .chain(mc::statements(&stripped, 0..stripped.len(), mode.language))
                    .map(|line| line.text)
                    .filter(|&statement| seen.insert(statement)),
            );
            code = Some(mc::without_comments(self.file.text(), mode.language));
        }
        let stdin = (mode.dialect.feeds_stdin).then_some(
            if mode.language == Language::Mir && row.tool == "llc" {
                Stdin::Mir
            } else {
                Stdin::Ir
            },
        );
        let binary = options
            .flags
            .binary()
            .and_then(|path| Path::new(path).file_name()?.to_str());
        let binary = binary.filter(|name| {
            !["llc", "opt", "llvm-mc"]
                .iter()
                .any(|tool| name.starts_with(tool))
        });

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
            let request = Request {
                run: line.run.index,
                command,
                input: code.clone(),
                may_fail: line.expects_errors(),
            };
            match position {
                Some(position) if row.format == Format::Statements => {
                    requests[position] = self.batches.len();

                    let batch = mc::Batch::new(
                        &request,
                        line.pipeline,
                        &statements,
                        mode.language,
                        mode.dialect,
                        &mut self.requests,
                    );
                    self.batches.push(batch);
                }
                Some(position) => requests[position] = request.clone().among(&mut self.requests),
                None => {}
            }
            filecheck_runs.extend(filecheck.map(|options| FileCheckRun {
                run: line.run.index,
                options,
                request: request.among(&mut self.requests),
                language: mode.language,
            }));
        }
        let mut only = options.only.clone().or_else(|| {
            let function = options
                .flags
                .value(Flag::Function)
                .filter(|_| !row.flags.contains(&Flag::Function) && !mode.language.is_mc())?;
            Some(BTreeSet::from([function.into()]))
        });
        if let Some(only) = only.as_mut().filter(|_| !self.given.1.is_empty()) {
            let given: FxHashSet<_> = self
                .given
                .0
                .items()
                .iter()
                .map(|item| item.name())
                .collect();
            only.extend(
                statements
                    .iter()
                    .filter(|&&statement| !given.contains(statement))
                    .map(|&statement| statement.into()),
            );
        }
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

    /// The outputs of the requests, and then those of the batches.
    fn with_batches(&self, outputs: &[Output]) -> Vec<Output> {
        assert_eq!(
            outputs.len(),
            self.requests.len(),
            "one output for each request"
        );
        let collected = self.batches.iter().map(|batch| batch.collect(outputs));
        outputs.iter().cloned().chain(collected).collect()
    }

    fn prefixes(&self) -> Vec<String> {
        self.passes
            .iter()
            .flat_map(|pass| &pass.prefixes)
            .cloned()
            .collect()
    }
}
