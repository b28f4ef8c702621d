//! Decides whether and how a test is regenerated, and runs its generators in turn.

use std::{collections::BTreeSet, path::Path};

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use wavecheck_script::{Edit, RunIndex, apply};
use wavecheck_testfile::{Language, TestFile};

use crate::{
    check::comment_text,
    edits,
    flags::{Flag, Flags},
    frame::{Frame, Mode},
    input::{line_at, lines},
    memo::Memo,
    note::{self, Generator, Note},
    outcome::{Conflict, Generated, LeftAlone, Reason, Refusal},
    pass::Pass,
    release::Release,
    runs::{self, Piped, Stdin},
    safety::Witness,
    settings::Settings,
};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Write exactly what LLVM's script would, even where that loses checks or breaks the test.
    pub force: bool,
    /// Generate checks for a hand-written test, and remove its own.
    pub convert: bool,
    /// The scripts' flags from the command line. Those in a note override them.
    pub flags: Flags,
    /// Regenerate only these functions, and leave the note alone.
    pub only: Option<BTreeSet<BString>>,
    /// Use this generator, whatever the note and the RUN lines suggest.
    pub generator: Option<Generator>,
    /// The compiler's major version, whose scripts are followed. `None` follows the newest.
    pub llvm_major: Option<u32>,
}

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
    /// The removal of a hand-written test's checks.
    conversion: Vec<Edit>,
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
        let generators = choose_generators(file, &notes, &lines, options)?;
        if let Some(error) = script.errors().first() {
            return Err(Refusal::BrokenScript {
                range: error.range.clone(),
                message: error.to_string(),
            });
        }

        let mut plan = Plan {
            file: file.clone(),
            conversion: Vec::new(),
            passes: Vec::new(),
            requests: Vec::new(),
        };
        let shares_llc =
            generators.contains(&Generator::Asm) && generators.contains(&Generator::Mir);
        for generator in generators {
            let mode = mode(file, &notes, generator, options)?;
            let suits = |line: &&Piped| {
                !shares_llc || generator == Generator::Ir || line.natural_generator() == generator
            };
            let own: Vec<Piped> = lines
                .iter()
                .filter(suits)
                .filter(|line| line.belongs_to(generator, &mode.settings, text))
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
        if notes.is_empty() && (options.convert || !options.force) {
            plan.conversion = plan.removal_of_checks();
            if !options.convert && !plan.conversion.is_empty() {
                return Err(Refusal::HandWritten);
            }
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
        let original = self.file.text();
        if let ([pass], true) = (self.passes.as_slice(), self.conversion.is_empty()) {
            return pass.generate(original, &pass.frame, &outputs, memo);
        }

        let mut text = Bytes::from(apply(original, &self.conversion));
        let mut generated = Generated::default();
        for pass in &self.passes {
            // Only checks and notes have changed since these flags were accepted.
            let Ok(frame) = Frame::new(&text, &note::notes(&text), &pass.mode) else {
                continue;
            };
            let mut step = pass.generate(&text, &frame, &outputs, memo);
            let back = edits::between(&text, original);
            let ranges = step.left.iter_mut().map(|left| &mut left.range).chain(
                step.conflicts
                    .iter_mut()
                    .map(|conflict| &mut conflict.range),
            );
            for range in ranges {
                *range = line_at(
                    original,
                    edits::moved(range.start, &back).min(original.len()),
                )
                .range();
            }
            text = step.apply(&text).into();
            generated.left.append(&mut step.left);
            generated.conflicts.append(&mut step.conflicts);
        }
        if !self.conversion.is_empty() {
            // A function that gets no checks would have lost its hand-written ones for nothing.
            if generated.left.is_empty() {
                generated.left = generated
                    .conflicts
                    .iter()
                    .map(Conflict::left_alone)
                    .collect();
            }
            if !generated.left.is_empty() {
                return generated;
            }
        }
        generated.changes = edits::by_function(
            &self.file,
            edits::between(original, &text),
            &self.prefixes(),
        );
        generated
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
        // The IR generator works the same for every target, so `force` may apply it to any.
        if !(mode.force && mode.generator == Generator::Ir) {
            own.iter().try_for_each(|line| {
                line.check_target(
                    mode.generator,
                    &mode.settings,
                    self.file.text(),
                    mode.release,
                )
            })?;
        }
        let (runs, prefixes) = runs::select(own, mode.generator, mode.release);
        let stdin = mode
            .force
            .then_some(if mode.is_mir && mode.generator != Generator::Ir {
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
        let mut witnesses = Vec::new();
        for line in all {
            let position = runs.iter().position(|run| run.index == line.run.index);
            let reads_checks =
                !mode.force && line.prefixes().any(|prefix| prefixes.contains(&prefix));
            let filecheck = reads_checks
                .then(|| Witness::options(line.filecheck, options.llvm_major))
                .flatten();
            // A conditional line may not run at all, so its failure must not stand in the way.
            if position.is_none() && (filecheck.is_none() || line.run.text.starts_with("%if")) {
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
            witnesses.extend(filecheck.map(|options| Witness {
                run: line.run.index,
                options,
                request,
            }));
        }
        let only = options.only.clone().or_else(|| {
            let function = options
                .flags
                .value(Flag::Function)
                .filter(|_| mode.generator == Generator::Mir)?;
            Some(BTreeSet::from([function.into()]))
        });
        self.passes.push(Pass {
            mode,
            frame,
            runs,
            prefixes,
            requests,
            witnesses,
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

    /// Deletes each directive of the generators' prefixes, with its line or the comment that it ends.
    fn removal_of_checks(&self) -> Vec<Edit> {
        let (text, prefixes) = (self.file.text(), self.prefixes());
        let directives = self.file.directives(0..text.len());
        let own = directives.filter(|directive| {
            prefixes
                .iter()
                .any(|prefix| prefix.as_bytes() == &text[directive.prefix.clone()])
        });
        let mut edits: Vec<Edit> = Vec::new();
        for directive in own {
            let line = line_at(text, directive.range.start);
            let before = text[line.start..directive.range.start]
                .trim_end_with(|c| matches!(c, ' ' | '\t' | ';' | '#'));
            if comment_text(line.text).is_none() {
                edits.push(Edit::delete(line.start + before.len()..line.range().end));
                continue;
            }
            // A blank line that only set these checks apart would otherwise double the one above them.
            let above = edits
                .last()
                .filter(|edit| edit.range.end == line.start)
                .map_or(line.start, |edit| edit.range.start);
            let follows_blank = above > 0 && line_at(text, above - 1).text.is_empty();
            let blank = lines(text, line.end..text.len())
                .next()
                .filter(|next| follows_blank && next.text.is_empty());
            if above < line.start {
                edits.pop();
            }
            edits.push(Edit::delete(
                above..blank.map_or(line.end, |blank| blank.end),
            ));
        }
        edits
    }
}

fn choose_generators(
    file: &TestFile,
    notes: &[Note],
    lines: &[Piped],
    options: &Options,
) -> Result<Vec<Generator>, Refusal> {
    let mut generators = match options.generator {
        Some(generator) => vec![generator],
        None if !notes.is_empty() && !options.flags.has(Flag::ForceUpdate) => {
            note::generators(notes)?
        }
        None => {
            // Two generators cannot share a prefix, so the first to use one has it.
            let mut claims: Vec<(String, Generator)> = Vec::new();
            let mut generators = Vec::new();
            for line in lines {
                let generator = line.natural_generator();
                let settings = Settings::new(&options.flags.known_to(generator), generator)?;
                if line.belongs_to(generator, &settings, file.text()) {
                    let is_taken = |prefix: String| {
                        claims
                            .iter()
                            .any(|claim| claim.0 == prefix && claim.1 != generator)
                    };
                    if !generators.contains(&generator) && !line.prefixes().any(is_taken) {
                        generators.push(generator);
                    }
                    claims.extend(line.prefixes().map(|prefix| (prefix, generator)));
                }
            }
            generators
        }
    };
    if options.force {
        // Of a test's two scripts, only the one on the first line agrees to run.
        generators.truncate(1);
    }
    Ok(generators)
}

fn mode(
    file: &TestFile,
    notes: &[Note],
    generator: Generator,
    options: &Options,
) -> Result<Mode, Refusal> {
    let release = Release::of(options.llvm_major);
    let given = options.flags.known_to(generator);
    // The scripts see a note only on the first line.
    let is_own = |note: &&Note| {
        note.generator() == Ok(generator) && (note.line.start == 0 || !options.force)
    };
    let flags = match notes.iter().find(is_own) {
        Some(note) => given.then(&note::flags_on(note.line.text, generator)?),
        None if notes.first().is_some_and(|note| note.line.start == 0) && options.force => given,
        None => Flags::version(release.default_version).then(&given),
    };
    let settings = Settings::new(&flags, generator)?;
    Ok(Mode {
        generator,
        flags,
        settings,
        is_mir: file.language() == Language::Mir,
        force: options.force,
        release,
    })
}
