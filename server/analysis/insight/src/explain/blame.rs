//! Finds the functions that differ for one RUN line, and the pass to blame for each.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use wavecheck_check::{describe_failure, map_in_parallel, printable};
use wavecheck_runner::{Blob, Job, Output, RunError};
use wavecheck_script::CompilerCommand;
use wavecheck_testfile::Item;

use super::divergence::{
    Place, end_with_failure, is_machine_code, parting, remove_unwinding, side_by_side,
};
use super::form::Detail;
use super::outputs::Outputs;
use super::{Explanation, Pair, Question};
use crate::probe::{Dumps, Pipeline};
use crate::results::{Compile, index};
use crate::{Syntax, ViewError};

/// It prints no dump of its own, so it is to blame when all the dumps agree.
const PRINTER: &str = "amdgpu-asm-printer";

impl Pair<'_> {
    pub fn explain(
        &self,
        functions: &[&Item],
        question: &Question,
    ) -> Result<Vec<Explanation>, ViewError> {
        let failures = self.compiles.map(|compile| failure(&compile.output));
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
            let of_module = self.explanation(None, Outputs::whole(syntax, texts), remark);
            return Ok(Vec::from_iter(is_failing.then_some(of_module)));
        }
        let threads = self.builds.current.test.runner().slots();
        let explained = map_in_parallel(&differing, threads, |(function, outputs)| {
            match self.explain_function(function, outputs) {
                Err(ViewError::Run(RunError::OutputLimit { .. })) => {
                    let remark = "the function is too large to be printed after each pass";
                    Ok(self.explanation(Some(function), outputs.clone(), remark))
                }
                explained => explained,
            }
        });
        explained.into_iter().collect()
    }

    fn explain_function(
        &self,
        function: &Item,
        outputs: &Outputs,
    ) -> Result<Explanation, ViewError> {
        let pipelines = self.pipelines(function, outputs)?;
        let places = side_by_side(&pipelines);
        let of_output = |remark| self.explanation(Some(function), outputs.clone(), remark);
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

    /// Tries the quickest way first that shows where the function's `outputs` begin to differ.
    fn pipelines(&self, function: &Item, outputs: &Outputs) -> Result<[Pipeline; 2], ViewError> {
        let attempt = |source: &Blob, dumps| {
            let [old, new] = self.each(|side| self.follow(side, source, function, dumps))?;
            let parts = [&old.1, &new.1].map(|text| {
                let (range, syntax) = index(text).remove(&*function.name())?;
                Some((&text[range], syntax))
            });
            let is_reproduced = Outputs::if_different(parts, outputs.is_whole).is_some();
            let mut pipelines = [old.0, new.0];
            if outputs.syntax == Syntax::Assembly
                && !outputs.texts.iter().any(|it| it.contains(".cfi_"))
            {
                pipelines.iter_mut().for_each(remove_unwinding);
            }
            let has_failed = pipelines.iter().any(|it| it.failure.is_some());
            Ok::<_, ViewError>((is_reproduced && !has_failed, pipelines))
        };
        let Some(slice) = self.compiles[1].slice(function) else {
            return Ok(attempt(&self.source(), Dumps::Around)?.1);
        };
        let dumps = match outputs.syntax {
            Syntax::Assembly => Dumps::After,
            Syntax::Ir | Syntax::Mir => Dumps::Around,
        };
        let (is_reproduced, pipelines) = attempt(&slice, dumps)?;
        // Only the whole module shows what other functions do to this one.
        if !is_reproduced {
            return Ok(attempt(&self.source(), Dumps::Around)?.1);
        }
        let places = side_by_side(&pipelines);
        let is_vague = |place: usize| place == 0 || !is_machine_code(&places[place]);
        match dumps == Dumps::After && parting(&places, Detail::All).is_some_and(is_vague) {
            true => Ok(attempt(&slice, Dumps::Around)?.1),
            false => Ok(pipelines),
        }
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
            let ending = |stages: &[(Job, Output)]| stages.last().map(|(_, it)| failure(it));
            if ending(&old) == ending(&new) {
                continue;
            }
            let mut pipelines =
                self.each(|side| Ok(self.follow(side, &slice, function, Dumps::Around)?.0))?;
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
        Ok(self.explanation(None, Outputs::whole(syntax, texts), &remark))
    }

    fn at(&self, function: &Item, place: &Place) -> Explanation {
        let [old, new] = place.forms(Detail::All);
        let outputs = Outputs::whole(place.dumps[1].syntax, [old.with_names_of(&new), new.text]);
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
        // Without a label above it, a directive's search may begin in an earlier function.
        let offsets = failures.map(|it| match (&it.label, &it.actual) {
            (None, Some(actual)) => actual.start,
            _ => it.searched.start,
        });
        offsets.filter_map(|at| compile.function_at(at)).collect()
    }
}

/// What the compiler said if it failed, without the addresses of its objects, which differ from run to run.
fn failure(output: &Output) -> Option<String> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b0x[0-9a-f]{9,12}\b").expect("the pattern is valid"));
    let message = (!output.status.is_success()).then(|| describe_failure(output))?;
    Some(ADDRESS.replace_all(&message, "0x…").into_owned())
}

fn describe(failures: &[Option<String>; 2]) -> impl Iterator<Item = String> {
    let builds = ["the baseline", "this build"].into_iter().zip(failures);
    builds.filter_map(|(build, failure)| Some(format!("{build} fails: {}", failure.as_ref()?)))
}
