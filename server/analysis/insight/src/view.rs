//! Views: outputs, comparisons, passes, reproducers and previews, each as one document or a pair to diff.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_check::{NotRegenerated, Test, describe_left, name_runs, printable};
use wavecheck_generate::Generated;
use wavecheck_output::{Line, LineKind, Resources};
use wavecheck_runner::RunError;
use wavecheck_script::RunIndex;
use wavecheck_testfile::{Item, Language, TestFile};

use crate::command_text::command_line;
use crate::links::Links;
use crate::probe::{Pass, PassChange, variant};
use crate::results::{Compile, is_tested, written_text};
use crate::{Insight, Syntax, counterpart};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub title: String,
    /// The function shown, in the current text.
    pub range: Option<Range<usize>>,
    /// One is a document, two are a diff.
    pub panes: Vec<Pane>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pane {
    pub title: String,
    pub syntax: Syntax,
    pub text: String,
    /// The offset of an instruction in the current text, and a line of this pane that it became.
    pub links: Vec<(usize, usize)>,
}

#[derive(Debug, thiserror::Error)]
pub enum ViewError {
    #[error("the test has no function to show")]
    NoFunction,
    #[error(
        "no RUN line compiles this test; add one that runs `llc` or `opt`, and see that the test is supported"
    )]
    NoCompile,
    #[error("{} did not run `llc` or `opt`; choose another", name_runs(&[*.0]))]
    NotACompile(RunIndex),
    #[error("only one RUN line compiles this test, so there is nothing to compare")]
    NothingToCompare,
    #[error("{} failed: {message}", name_runs(&[*run]))]
    Failed { run: RunIndex, message: String },
    #[error("@{function} is not in the output of {}; open that whole output instead", name_runs(&[*run]))]
    NotInOutput { function: String, run: RunIndex },
    #[error("@{0} has not compiled yet; correct the errors in the test")]
    NotCompiled(String),
    #[error("{} does not compile the test's own text; choose another", name_runs(&[*.0]))]
    OtherInput(RunIndex),
    #[error("that pass no longer changes the function; choose again")]
    NoSuchPass,
    #[error("the test defines no function named @{0}")]
    NoSuchFunction(String),
    #[error("the baseline gives the same output for @{0}, so no pass is to blame")]
    SameAsBaseline(String),
    #[error("{0} does not compile this test: {1}")]
    NotRun(&'static str, String),
    #[error("{0}")]
    LeftAlone(String),
    #[error(transparent)]
    NotRegenerated(#[from] NotRegenerated),
    #[error(transparent)]
    Run(#[from] RunError),
}

/// A function in the current text and in the version that the results are of, with one RUN line.
pub(crate) struct Subject<'a> {
    pub function: &'a Item,
    pub compiled: &'a Item,
    pub compile: &'a Compile,
}

impl Insight<'_> {
    /// The output for the function at or nearest to `offset`, linked to its instructions.
    pub fn assembly(&self, offset: usize, run: Option<RunIndex>) -> Result<View, ViewError> {
        let subject = self.subject(offset, run)?;
        let mut pane = subject.pane(subject.compile)?;
        pane.links = self.links(&subject).unwrap_or_default();
        Ok(subject.view(&subject.compile.label, vec![pane]))
    }

    /// Without `other`, compares with the next RUN line that has the function.
    pub fn compare(
        &self,
        offset: usize,
        run: Option<RunIndex>,
        other: Option<RunIndex>,
    ) -> Result<View, ViewError> {
        let subject = self.subject(offset, run)?;
        let others = self
            .results
            .compiles()
            .iter()
            .filter(|other| other.run != subject.compile.run);
        let other = match other {
            Some(run) => self.compile(run)?,
            None => others
                .min_by_key(|other| {
                    (
                        other.function(&subject.compiled.name()).is_none(),
                        other.run < subject.compile.run,
                    )
                })
                .ok_or(ViewError::NothingToCompare)?,
        };
        let panes = vec![subject.pane(subject.compile)?, subject.pane(other)?];
        Ok(subject.view(
            &format!("{} against {}", subject.compile.label, other.label),
            panes,
        ))
    }

    /// All that a RUN line's compiler writes or, where that is not text, what the line's later tools make of it.
    pub fn output(&self, run: Option<RunIndex>) -> Result<View, ViewError> {
        let run = run
            .or_else(|| Some(self.results.compiles().first()?.run))
            .ok_or(ViewError::NoCompile)?;
        let outcome = self
            .results
            .checked
            .outcome
            .runs
            .get(run.0)
            .ok_or(ViewError::NotACompile(run))?;
        let mut text = Vec::new();
        if let Some(compile) = self.results.compile(run) {
            // Outside its functions, an output that was put together from slices may be out of date.
            let output = self.probes.run(self.results.test.runner(), &compile.job)?;
            text = [written_text(&output), output.stderr].concat();
        }
        if text.is_empty() {
            let tools = outcome
                .stages
                .iter()
                .filter(|stage| !stage.job.is_compiler());
            text = tools
                .flat_map(|stage| {
                    [written_text(&stage.output), stage.output.stderr.clone()].concat()
                })
                .collect();
        }
        if let (true, Err(problem)) = (text.is_empty(), &outcome.result) {
            return Err(ViewError::Failed {
                run,
                message: problem.to_string(),
            });
        }
        let label = self.results.label(run);
        Ok(View {
            title: format!("{}: {label}", self.results.test.name()),
            range: None,
            panes: vec![Pane::new(
                label,
                Syntax::of_output(&text),
                text.to_str_lossy(),
            )],
        })
    }

    /// The RUN line that a view of the function at `offset` shows unless it is given one.
    pub fn default_run(&self, offset: usize) -> Result<RunIndex, ViewError> {
        Ok(self.subject(offset, None)?.compile.run)
    }

    /// The names of the passes that changed the function, in order.
    pub fn passes(&self, offset: usize, run: Option<RunIndex>) -> Result<Vec<String>, ViewError> {
        let changes = self.changes(&self.subject(offset, run)?)?;
        Ok(changes
            .into_iter()
            .map(|change| change.pass.title)
            .collect())
    }

    /// The same passes as `-stop-after` spells them, which tells the runs of one pass apart.
    pub fn pass_arguments(
        &self,
        offset: usize,
        run: Option<RunIndex>,
    ) -> Result<Vec<String>, ViewError> {
        let changes = self.changes(&self.subject(offset, run)?)?;
        Ok(changes
            .iter()
            .map(|change| change.pass.argument())
            .collect())
    }

    /// The function before and after a pass, which is an index into [`Insight::passes`].
    pub fn pass(
        &self,
        offset: usize,
        run: Option<RunIndex>,
        pass: usize,
    ) -> Result<View, ViewError> {
        let subject = self.subject(offset, run)?;
        let PassChange {
            pass: Pass { title: name, .. },
            before,
            after,
        } = self
            .changes(&subject)?
            .into_iter()
            .nth(pass)
            .ok_or(ViewError::NoSuchPass)?;
        let panes = vec![
            Pane::new(format!("before {name}"), before.syntax, &*before.text),
            Pane::new(format!("after {name}"), after.syntax, &*after.text),
        ];
        Ok(subject.view(&name, panes))
    }

    /// A test of its own that holds the function, all that it needs, and the command that compiles it.
    pub fn reproducer(&self, offset: usize, run: Option<RunIndex>) -> Result<View, ViewError> {
        let subject = self.subject(offset, run)?;
        let Subject {
            compile, compiled, ..
        } = subject;
        let slice = compile
            .slice(compiled)
            .ok_or(ViewError::OtherInput(compile.run))?;
        let path = self.results.test.path().to_string_lossy();
        let jobs = compile.front.iter().chain([&compile.job]);
        let commands: Vec<String> = jobs
            .enumerate()
            .map(|(index, job)| command_line(&variant(job, slice.clone(), &[]), &path, index == 0))
            .collect();
        let (syntax, comment) = (syntax_of(self.file), self.file.language().comment_marker());
        let text = format!(
            "{comment} RUN: {}\n\n{}",
            commands.join(" | "),
            slice.to_str_lossy()
        );
        Ok(subject.view(
            "reproducer",
            vec![Pane::new(compile.label.clone(), syntax, text)],
        ))
    }

    fn compile(&self, run: RunIndex) -> Result<&Compile, ViewError> {
        self.results.compile(run).ok_or(ViewError::NotACompile(run))
    }

    fn changes(&self, subject: &Subject) -> Result<Vec<PassChange>, ViewError> {
        self.probes
            .passes(self.results, subject.compile, subject.compiled)
    }

    pub(crate) fn subject(
        &self,
        offset: usize,
        run: Option<RunIndex>,
    ) -> Result<Subject<'_>, ViewError> {
        let function = nearest_function(self.file, offset).ok_or(ViewError::NoFunction)?;
        let name = function.name();
        let compiled = counterpart::function(self.results.test.file(), function)
            .ok_or_else(|| ViewError::NotCompiled(printable(&name)))?;
        let compiles = self.results.compiles().iter();
        let compile = match run {
            Some(run) => self.compile(run)?,
            None => compiles
                .min_by_key(|compile| compile.function(&name).is_none())
                .ok_or(ViewError::NoCompile)?,
        };
        Ok(Subject {
            function,
            compiled,
            compile,
        })
    }

    fn links(&self, subject: &Subject) -> Option<Vec<(usize, usize)>> {
        let listing = subject.compile.listing(&subject.compiled.name())?;
        let trace = self
            .probes
            .trace(self.results, subject.compile, subject.compiled)?;
        let links = Links::between(&listing, (*trace).as_ref()?)?;
        let mut offsets = vec![None; subject.compiled.instructions().len()];
        let counterparts = counterpart::instructions(subject.function, subject.compiled);
        for (instruction, old) in subject.function.instructions().iter().zip(counterparts) {
            if let Some(offset) = old.and_then(|old| offsets.get_mut(old)) {
                *offset = Some(instruction.range.start);
            }
        }
        Some(
            links
                .pairs()
                .filter_map(|(line, source)| Some(((*offsets.get(source)?)?, line)))
                .collect(),
        )
    }
}

impl Subject<'_> {
    fn view(&self, what: &str, panes: Vec<Pane>) -> View {
        View {
            title: format!("@{}: {what}", printable(&self.function.name())),
            range: Some(self.function.range()),
            panes,
        }
    }

    fn pane(&self, compile: &Compile) -> Result<Pane, ViewError> {
        let (name, run) = (self.compiled.name(), compile.run);
        let listing = compile
            .listing(&name)
            .ok_or_else(|| match compile.failure() {
                Some(message) => ViewError::Failed { run, message },
                None => ViewError::NotInOutput {
                    function: printable(&name),
                    run,
                },
            })?;
        let mut lines: Vec<String> = listing.lines.iter().map(shown).collect();
        let resources = compile
            .function(&name)
            .and_then(|(text, _)| Resources::read(text));
        lines
            .extend(resources.map(|resources| format!("\n; {}", Resources::summary(&[resources]))));
        Ok(Pane::new(
            compile.label.clone(),
            listing.syntax,
            lines.join("\n") + "\n",
        ))
    }
}

impl Pane {
    pub(crate) fn new(title: impl Into<String>, syntax: Syntax, text: impl Into<String>) -> Pane {
        Pane {
            title: title.into(),
            syntax,
            text: text.into(),
            links: Vec::new(),
        }
    }
}

/// The test beside what regenerating would make of it.
pub fn preview(test: &Test, generated: &Generated) -> Result<View, ViewError> {
    if let Some(left) = generated
        .left
        .first()
        .filter(|_| generated.changes.is_empty())
    {
        return Err(ViewError::LeftAlone(describe_left(left)));
    }
    let (name, syntax) = (test.name(), syntax_of(test.file()));
    Ok(View {
        title: format!("{name}: regenerated"),
        range: None,
        panes: vec![
            Pane::new(name, syntax, test.text().to_str_lossy()),
            Pane::new(
                "regenerated",
                syntax,
                generated.apply(test.text()).to_str_lossy(),
            ),
        ],
    })
}

/// Indented by two spaces unless it is a label, and without the padding before a comment.
pub(crate) fn shown(line: &Line) -> String {
    let text = line.text.trim_ascii();
    let is_outer = line.kind == LineKind::Label
        || text.starts_with(b"define ")
        || text == b"}" && line.kind == LineKind::Note;
    let indent = if is_outer { "" } else { "  " };
    match text.split_once_str("  ;") {
        Some((code, comment)) => format!(
            "{indent}{} ;{}",
            printable(code.trim_ascii_end()),
            printable(comment)
        ),
        None => format!("{indent}{}", printable(text)),
    }
}

fn syntax_of(file: &TestFile) -> Syntax {
    match file.language() {
        Language::Ir => Syntax::Ir,
        Language::Mir => Syntax::Mir,
        Language::Assembly | Language::MachineCode => Syntax::Assembly,
    }
}

/// The function at `offset`; or else the next, as hand-written checks stand above theirs; or else the last.
pub(crate) fn nearest_function(file: &TestFile, offset: usize) -> Option<&Item> {
    let mut tested = file
        .functions()
        .filter(|function| is_tested(file, function));
    let here = file.function_at(offset);
    let named = here.and_then(|here| match is_tested(file, here) {
        true => Some(here),
        false => tested
            .clone()
            .find(|function| function.name() == here.name()),
    });
    named
        .or_else(|| {
            tested
                .clone()
                .find(|function| function.range().end > offset)
        })
        .or_else(|| tested.next_back())
        .or(here)
}
