//! Finds the pass at which two builds part ways on one function.

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::form::{Detail, Form};
use crate::Syntax;
use crate::probe::{Dump, Pass, Pipeline};

/// A place in the two pipelines laid side by side. Each array has the baseline first.
pub(super) struct Place<'a> {
    /// `None` for a build that does not run this pass, and for both at the input.
    pub passes: [Option<&'a Pass>; 2],
    pub dumps: [&'a Dump; 2],
}

impl Place<'_> {
    pub fn pass(&self) -> Option<&Pass> {
        self.passes[1].or(self.passes[0])
    }

    pub fn forms(&self, detail: Detail) -> [Form; 2] {
        (self.dumps).map(|dump| Form::of(&dump.text, dump.syntax, detail))
    }

    fn agrees(&self, detail: Detail) -> bool {
        self.dumps[0] == self.dumps[1] || {
            let [old, new] = self.forms(detail);
            old.agrees_with(&new)
        }
    }
}

/// Makes a failure the last dump of its pipeline, which then agrees with nothing that went on.
pub(super) fn end_with_failure(pipeline: &mut Pipeline) {
    let (Some(failure), Some(last)) = (&pipeline.failure, pipeline.state()) else {
        return;
    };
    let dump = Dump {
        syntax: last.syntax,
        text: format!("the compiler fails: {failure}\n{}", last.text).into(),
    };
    match (pipeline.unfinished.take(), pipeline.steps.last_mut()) {
        (Some(pass), _) => pipeline.steps.push((pass, dump)),
        // The verifier runs after a pass's dump, and has none of its own.
        (None, Some((_, last))) => *last = dump,
        (None, None) => {}
    }
}

/// Removes the frame's unwinding rules from the dumps. They steer no pass, and most commands do not print them.
pub(super) fn remove_unwinding(pipeline: &mut Pipeline) {
    const RULE: &str = "CFI_INSTRUCTION";
    let dumps = pipeline.steps.iter_mut().map(|(_, dump)| dump);
    for dump in dumps
        .chain(&mut pipeline.input)
        .filter(|it| it.text.contains(RULE))
    {
        let lines = dump
            .text
            .split_inclusive('\n')
            .filter(|line| !line.contains(RULE));
        dump.text = lines.collect::<String>().into();
    }
}

/// The input, and then each pass of either pipeline. Empty unless both have printed the function.
pub(super) fn side_by_side([old, new]: &[Pipeline; 2]) -> Vec<Place<'_>> {
    let Some(mut dumps) = old.input.as_ref().zip(new.input.as_ref()).map(Into::into) else {
        return Vec::new();
    };
    fn descriptions(pipeline: &Pipeline) -> Vec<&str> {
        let passes = pipeline.steps.iter().map(|(pass, _)| pass.description());
        passes.collect()
    }
    let mut pairs = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &descriptions(old), &descriptions(new)) {
        let (olds, news) = (operation.old_range(), operation.new_range());
        match operation {
            // As many passes in place of as many others have been renamed.
            DiffOp::Equal { .. } | DiffOp::Replace { .. } if olds.len() == news.len() => {
                pairs.extend(olds.zip(news).map(|(old, new)| [Some(old), Some(new)]))
            }
            _ => {
                pairs.extend(olds.map(|old| [Some(old), None]));
                pairs.extend(news.map(|new| [None, Some(new)]));
            }
        }
    }
    let passes = [None; 2];
    let mut places = vec![Place { passes, dumps }];
    for [in_old, in_new] in pairs {
        let steps = [
            in_old.map(|index| &old.steps[index]),
            in_new.map(|index| &new.steps[index]),
        ];
        dumps = [0, 1].map(|side| steps[side].map_or(dumps[side], |(_, dump)| dump));
        let passes = steps.map(|step| step.map(|(pass, _)| pass));
        places.push(Place { passes, dumps });
    }
    places
}

/// The place from which on the dumps differ, or `None` if the last agree. A difference that a later pass undoes
/// explains nothing, so this looks for the last agreement and not for the first difference.
pub(super) fn parting(places: &[Place], detail: Detail) -> Option<usize> {
    let mut first = None;
    for (index, place) in places.iter().enumerate().rev() {
        let is_known = first.is_some_and(|later: usize| places[later].dumps == place.dumps);
        if !is_known && place.agrees(detail) {
            break;
        }
        first = Some(index);
    }
    first
}

/// Whether a pipeline that ends here leaves its function to the assembly printer.
pub(super) fn is_machine_code(place: &Place) -> bool {
    place.dumps.iter().all(|dump| dump.syntax == Syntax::Mir)
}
