//! Names the pass that makes a function's output differ between two builds.

mod divergence;
mod form;

use std::collections::BTreeSet;

use bytes::Bytes;
use similar::{Algorithm, TextDiff};
use wavecheck_check::{diagnose, map_in_parallel, printable};
use wavecheck_incremental::without_label_numbers;
use wavecheck_output::Listing;
use wavecheck_runner::{Blob, Job, Output, Ticket};
use wavecheck_script::{CompilerCommand, RunIndex};
use wavecheck_testfile::Item;

use crate::probe::{Pipeline, dumping, variant};
use crate::results::{Compile, index, is_tested, written_text};
use crate::view::{nearest_function, shown};
use crate::{Pane, Results, Syntax, View, ViewError};
use divergence::{Place, end_with_failure, is_machine_code, parting, side_by_side};
use form::{DIFF_TIME, Detail, Form};

/// It prints no dump of its own, so it is to blame when all the dumps agree.
const PRINTER: &str = "amdgpu-asm-printer";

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

/// A RUN line's compile in each build, the baseline first.
struct Pair<'a> {
    builds: &'a Builds<'a>,
    compiles: [&'a Compile; 2],
}

/// A function's output in each build.
struct Outputs {
    syntax: Syntax,
    texts: [String; 2],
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
                Some(run) if self.current.compile(run).is_none() => ViewError::NotACompile(run),
                _ if self.current.compiles().is_empty() => ViewError::NoCompile,
                _ => ViewError::BaselineDidNotRun(self.obstacle()),
            });
        }
        let runs = &self.current.checked.outcome.runs;
        pairs.retain(|pair| !question.only_failing || !runs[pair.run().0].passed());
        Ok(pairs)
    }

    fn obstacle(&self) -> String {
        let Results { test, checked, .. } = self.baseline;
        let first = diagnose(test, checked, None).into_iter().next();
        first.map_or_else(|| checked.verdict().to_string(), |it| it.message)
    }
}

impl Pair<'_> {
    fn run(&self) -> RunIndex {
        self.compiles[1].run
    }

    fn explain(
        &self,
        functions: &[&Item],
        question: &Question,
    ) -> Result<Vec<Explanation>, ViewError> {
        let failures = self.compiles.map(Compile::failure);
        if failures[0] != failures[1] {
            return Ok(vec![self.explain_failure(functions, failures)?]);
        }
        let texts = self.each(|side| self.text(side))?;
        if texts[0] == texts[1] {
            return Ok(Vec::new());
        }
        let (indexes, failing) = (texts.each_ref().map(|text| index(text)), self.failing());
        let outputs = |function: &Item, is_whole| {
            let parts = [0, 1].map(|side| {
                let (range, syntax) = indexes[side].get(&*function.name())?;
                Some((&texts[side][range.clone()], *syntax))
            });
            Outputs::if_different(parts, is_whole)
        };
        // Comments and directives around a function's code change often, and matter only if something checks them.
        let is_singled_out =
            |function: &Item| question.function.is_some() || failing.contains(&*function.name());
        let differing = functions.iter().filter_map(|&function| {
            let whole = || is_singled_out(function).then(|| outputs(function, true))?;
            Some((function, outputs(function, false).or_else(whole)?))
        });
        let mut differing: Vec<(&Item, Outputs)> = differing.collect();
        if question.only_failing && differing.iter().any(|it| is_singled_out(it.0)) {
            differing.retain(|it| is_singled_out(it.0));
        }
        if differing.is_empty() && question.function.is_none() {
            let is_failing = !self.builds.current.checked.outcome.runs[self.run().0].passed();
            let texts = texts.each_ref().map(|text| printable(text));
            let syntax = Syntax::of_output(texts[1].as_bytes());
            let remark = "the outputs differ only outside the code of their functions";
            let of_module = self.explanation(None, Outputs { syntax, texts }, remark);
            return Ok(Vec::from_iter(is_failing.then_some(of_module)));
        }
        let threads = self.builds.current.test.runner().slots();
        let explained = map_in_parallel(&differing, threads, |(function, outputs)| {
            self.explain_function(function, outputs)
        });
        explained.into_iter().collect()
    }

    fn explain_function(
        &self,
        function: &Item,
        outputs: &Outputs,
    ) -> Result<Explanation, ViewError> {
        // The function's slice is quick to dump, but only the module shows what other functions do to it.
        let mut pipelines = Default::default();
        for source in (self.compiles[1].slice(function).into_iter()).chain([self.source()]) {
            let [old, new] = self.each(|side| self.follow(side, &source, function))?;
            let alone = [&old.1, &new.1].map(|text| {
                let (range, syntax) = index(text).remove(&*function.name())?;
                Some((&text[range], syntax))
            });
            let is_reproduced = old.0.failure.is_none()
                && new.0.failure.is_none()
                && Outputs::if_different(alone, true).is_some();
            pipelines = [old.0, new.0];
            if is_reproduced {
                break;
            }
        }
        let places = side_by_side(&pipelines);
        let of_output = |remark| {
            let (syntax, texts) = (outputs.syntax, outputs.texts.clone());
            self.explanation(Some(function), Outputs { syntax, texts }, remark)
        };
        let is_printed = outputs.syntax == Syntax::Assembly;
        let (exact, rough) = (
            parting(&places, Detail::All),
            parting(&places, Detail::Instructions),
        );
        // Two builds may spell a detail differently from the input on, which says nothing about their passes.
        let Some(first) = exact.filter(|&place| place > 0).or(rough) else {
            return Ok(self.of_printer(&places, is_printed, of_output));
        };
        if is_printed && rough.is_none() {
            return Ok(self.of_printer(&places, is_printed, of_output));
        }
        let mut explanation = self.at(function, &places[first]);
        let later = rough.and_then(|place| places[place].pass());
        if let Some(later) = later.filter(|_| rough > Some(first)) {
            explanation.remarks.push(format!(
                "only details differ here, and the instructions differ from {} on",
                later.argument()
            ));
        }
        Ok(explanation)
    }

    fn of_printer(
        &self,
        places: &[Place],
        is_printed: bool,
        of_output: impl Fn(&'static str) -> Explanation,
    ) -> Explanation {
        match places.last() {
            None => of_output("the compiler prints no dumps of this function"),
            Some(last) if is_printed && is_machine_code(last) => Explanation {
                pass: Some(PRINTER.to_owned()),
                ..of_output("the instructions are the same after every other pass")
            },
            Some(_) => of_output("the outputs differ in what the dumps between passes leave out"),
        }
    }

    /// A compiler that fails prints no functions, so this looks for the first that fails alone.
    fn explain_failure(
        &self,
        functions: &[&Item],
        failures: [Option<String>; 2],
    ) -> Result<Explanation, ViewError> {
        for function in functions {
            let Some(slice) = self.compiles[1].slice(function) else {
                continue;
            };
            let [old, new] = self.each(|side| self.compile(side, slice.clone(), None))?;
            let ending = |stages: &[(Job, Output)]| stages.last().map(|(_, it)| it.status);
            if ending(&old) == ending(&new) {
                continue;
            }
            let mut pipelines = self.each(|side| Ok(self.follow(side, &slice, function)?.0))?;
            pipelines.iter_mut().for_each(end_with_failure);
            let places = side_by_side(&pipelines);
            let Some(first) = parting(&places, Detail::Instructions) else {
                break;
            };
            let mut explanation = self.at(function, &places[first]);
            explanation.remarks.extend(describe(&failures));
            return Ok(explanation);
        }
        let remark = describe(&failures).collect::<Vec<_>>().join("; ");
        let texts = failures.map(|failure| failure.map_or(String::new(), |it| it + "\n"));
        let syntax = Syntax::Assembly;
        Ok(self.explanation(None, Outputs { syntax, texts }, &remark))
    }

    fn at(&self, function: &Item, place: &Place) -> Explanation {
        let [old, new] = place.forms(Detail::All);
        let outputs = Outputs {
            syntax: place.dumps[1].syntax,
            texts: [old.with_names_of(&new), new.text],
        };
        let remark = match place.passes {
            [None, None] => "the builds read the input differently".to_owned(),
            [Some(_), None] => "only the baseline runs this pass here".to_owned(),
            [None, Some(_)] => "only this build runs this pass here".to_owned(),
            [Some(old), Some(new)] if old.name != new.name => {
                format!("the baseline has {} in its place", old.name)
            }
            _ => String::new(),
        };
        Explanation {
            pass: place.pass().map(|pass| pass.name.clone()),
            instance: place.pass().map_or(0, |pass| pass.instance),
            ..self.explanation(Some(function), outputs, &remark)
        }
    }

    /// With the command's one pass to blame, if it runs just one.
    fn explanation(&self, function: Option<&Item>, outputs: Outputs, remark: &str) -> Explanation {
        let Compile {
            job, front, label, ..
        } = self.compiles[1];
        let pass = match CompilerCommand::new(&job.tool, &job.args).passes.listed[..] {
            [only] if front.is_none() && !only.contains([',', '(', '<']) => Some(only.to_owned()),
            _ => None,
        };
        Explanation {
            function: function.map(|function| printable(&function.name())),
            run: self.run(),
            label: label.clone(),
            pass,
            instance: 0,
            remarks: Vec::from_iter((!remark.is_empty()).then(|| remark.to_owned())),
            syntax: outputs.syntax,
            texts: outputs.texts,
        }
    }

    /// The functions in whose output a check fails.
    fn failing(&self) -> BTreeSet<&[u8]> {
        let compile = self.compiles[1];
        let matchings = self.builds.current.checked.matchings.iter();
        let own = matchings.filter(|it| it.run == compile.run && it.input == compile.text);
        let failures = own.flat_map(|matching| &matching.report.failures);
        let offsets = failures.map(|it| it.actual.as_ref().unwrap_or(&it.searched).start);
        offsets.filter_map(|at| compile.function_at(at)).collect()
    }

    fn each<T>(&self, work: impl Fn(usize) -> Result<T, ViewError>) -> Result<[T; 2], ViewError> {
        Ok([work(0)?, work(1)?])
    }

    /// What the RUN line's first compiler reads.
    fn source(&self) -> Blob {
        let Compile { front, job, .. } = self.compiles[1];
        let first = front.as_ref().unwrap_or(job);
        first.source().unwrap_or(&first.stdin).clone()
    }

    /// The whole output as text, also where the RUN line asks for an object file or bitcode.
    fn text(&self, side: usize) -> Result<Bytes, ViewError> {
        if !self.compiles[side].text.is_empty() {
            return Ok(self.compiles[side].text.clone());
        }
        let last = self.compile(side, self.source(), None)?.pop();
        Ok(last.map_or(Bytes::new(), |(_, output)| written_text(&output)))
    }

    /// The function's way through the RUN line's compilers, and their output.
    fn follow(
        &self,
        side: usize,
        source: &Blob,
        function: &Item,
    ) -> Result<(Pipeline, Bytes), ViewError> {
        let (name, mut all, mut text) = (function.name(), Pipeline::default(), Bytes::new());
        for (job, output) in self.compile(side, source.clone(), Some(&name))? {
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
    fn compile(
        &self,
        side: usize,
        mut source: Blob,
        dumped: Option<&[u8]>,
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
                Some(function) => dumping(job, source, function),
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

fn describe(failures: &[Option<String>; 2]) -> impl Iterator<Item = String> {
    let builds = ["the baseline", "this build"].into_iter().zip(failures);
    builds.filter_map(|(build, failure)| Some(format!("{build} fails: {}", failure.as_ref()?)))
}

impl Outputs {
    /// `None` if they differ in numbering at most. Unless `is_whole`, only the code counts.
    fn if_different(parts: [Option<(&[u8], Syntax)>; 2], is_whole: bool) -> Option<Outputs> {
        let syntax = parts[1].or(parts[0]).filter(|_| parts[0] != parts[1])?.1;
        let [old, new] = parts.map(|part| {
            let text = match part {
                Some((text, _)) if is_whole => printable(text),
                Some((text, syntax)) => {
                    let lines = Listing::read(text, syntax).lines;
                    lines.iter().map(|line| shown(line) + "\n").collect()
                }
                None => String::new(),
            };
            printable(&without_label_numbers(text.as_bytes()))
        });
        let forms = [&old, &new].map(|text| Form::of(text, syntax, Detail::All));
        // A check may well ask for a liveness flag, which the form leaves out.
        let is_same = old == new || !is_whole && forms[0].agrees_with(&forms[1]);
        let texts = [old, new];
        (!is_same).then_some(Outputs { syntax, texts })
    }
}
