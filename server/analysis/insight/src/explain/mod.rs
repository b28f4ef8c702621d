//! Names the pass that makes a function's output differ between two builds.

mod blame;
mod divergence;
mod form;
mod outputs;
mod pair;

use similar::{Algorithm, TextDiff};
use wavecheck_check::{diagnose, printable};
use wavecheck_runner::Ticket;
use wavecheck_script::RunIndex;
use wavecheck_testfile::Item;

use crate::results::is_tested;
use crate::view::nearest_function;
use crate::{Pane, Results, Syntax, View, ViewError};
use form::DIFF_TIME;
use pair::Pair;

/// Why one function's output for one RUN line differs.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// `None` if the difference belongs to no function.
    pub function: Option<String>,
    pub run: RunIndex,
    pub label: String,
    /// As `-stop-after` spells it. `None` if the difference comes from no pass.
    pub pass: Option<String>,
    /// How often the pipeline has run that pass before.
    pub instance: usize,
    pub remarks: Vec<String>,
    syntax: Syntax,
    /// From the baseline, and from the current build.
    texts: [String; 2],
}

impl Explanation {
    /// The hunks of a unified diff, from the baseline to the current build.
    pub fn diff(&self) -> String {
        let [old, new] = &self.texts;
        let mut lines = TextDiff::configure();
        let lines = lines.algorithm(Algorithm::Patience).timeout(DIFF_TIME);
        let diff = lines.diff_lines(old, new);
        diff.unified_diff().context_radius(2).to_string()
    }

    /// The pass with its instance, such as `si-fold-operands,1`.
    pub fn cause(&self) -> String {
        match (&self.pass, self.instance) {
            (None, _) => "no pass".to_owned(),
            (Some(pass), 0) => pass.clone(),
            (Some(pass), instance) => format!("{pass},{instance}"),
        }
    }

    /// Such as `@f` or `the module`.
    pub fn subject(&self) -> String {
        (self.function.as_ref()).map_or("the module".to_owned(), |name| format!("@{name}"))
    }

    fn view(self) -> View {
        let cause = self.cause();
        let remarks: String = self.remarks.iter().map(|it| format!("; {it}")).collect();
        let title = format!("{}, {}: {cause}{remarks}", self.subject(), self.label);
        let panes = ["baseline", "this build"].into_iter().zip(self.texts);
        let pane = |(build, text)| Pane::new(format!("{build}, {cause}"), self.syntax, text);
        View {
            title,
            range: None,
            panes: panes.map(pane).collect(),
        }
    }
}

/// What to explain.
#[derive(Clone, Debug, Default)]
pub struct Question {
    pub function: Option<String>,
    pub run: Option<RunIndex>,
    /// Pass over the RUN lines and the functions whose checks pass.
    pub only_failing: bool,
}

/// The results of one text from two builds, both from whole compiles.
pub struct Builds<'a> {
    pub baseline: &'a Results,
    pub current: &'a Results,
    pub ticket: &'a Ticket,
}

impl Builds<'_> {
    /// One explanation for each RUN line and each function whose output differs.
    pub fn explain(&self, question: &Question) -> Result<Vec<Explanation>, ViewError> {
        let file = self.current.test.file();
        let mut functions: Vec<&Item> = (file.functions())
            .filter(|function| is_tested(file, function))
            .collect();
        if let Some(name) = &question.function {
            let name = name.strip_prefix('@').unwrap_or(name);
            functions.retain(|function| *function.name() == *name.as_bytes());
            if functions.is_empty() {
                return Err(ViewError::NoSuchFunction(name.to_owned()));
            }
        }
        let mut explanations = Vec::new();
        for pair in self.pairs(question)? {
            explanations.extend(pair.explain(&functions, question)?);
        }
        Ok(explanations)
    }

    /// The explanation for the function at or nearest to `offset`: for `run`, or else for the first RUN line that has one.
    pub fn view(&self, offset: usize, run: Option<RunIndex>) -> Result<View, ViewError> {
        let function = nearest_function(self.current.test.file(), offset);
        let function = function.ok_or(ViewError::NoFunction)?;
        let name = printable(&function.name());
        let question = Question {
            function: Some(name.clone()),
            run,
            only_failing: false,
        };
        for pair in self.pairs(&question)? {
            if let Some(explanation) = pair.explain(&[function], &question)?.pop() {
                let range = Some(function.range());
                return Ok(View {
                    range,
                    ..explanation.view()
                });
            }
        }
        Err(ViewError::SameAsBaseline(name))
    }

    fn pairs(&self, question: &Question) -> Result<Vec<Pair<'_>>, ViewError> {
        let pairs = self.current.compiles().iter().filter_map(|current| {
            Some(Pair {
                builds: self,
                compiles: [self.baseline.compile(current.run)?, current],
            })
        });
        let mut pairs: Vec<Pair> = pairs.collect();
        pairs.retain(|pair| question.run.is_none_or(|run| run == pair.run()));
        if pairs.is_empty() && !question.only_failing {
            return Err(match question.run {
                _ if self.current.checked.outcome.runs.is_empty() => {
                    ViewError::NotRun("this build", obstacle(self.current))
                }
                Some(run) if self.current.compile(run).is_none() => ViewError::NotACompile(run),
                _ if self.current.compiles().is_empty() => ViewError::NoCompile,
                _ => ViewError::NotRun("the baseline", obstacle(self.baseline)),
            });
        }
        let runs = &self.current.checked.outcome.runs;
        pairs.retain(|pair| !question.only_failing || !runs[pair.run().0].passed());
        Ok(pairs)
    }
}

fn obstacle(Results { test, checked, .. }: &Results) -> String {
    let first = diagnose(test, checked, None).into_iter().next();
    first.map_or_else(|| checked.verdict().to_string(), |it| it.message)
}
