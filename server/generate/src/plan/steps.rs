//! Runs a plan's generators in turn, with what comes before and after them.

use bytes::Bytes;
use rustc_hash::FxHashSet;
use wavecheck_script::{OffsetMap, apply};

use super::Plan;
use crate::{
    conversion::{Conversion, removal_of_checks},
    edits,
    frame::{Frame, unused_list_start},
    line::line_at,
    mc,
    memo::Memo,
    note,
    outcome::{Conflict, Generated, LeftAlone, Reason},
    pass::Pass,
    request::Output,
    rewrite::Rewrite,
    safety::Step,
};

impl Plan {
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
        let mut generated = self.generate_checks(&outputs, memo);
        if self.file.language().is_mc() {
            // The line that is pointed at says all that its name would.
            generated
                .left
                .iter_mut()
                .for_each(|left| left.function = None);
        }
        let (given, expansion) = &self.given;
        let rearranges = |pass: &&Pass| {
            (pass.mode.args.sort || pass.mode.args.unique)
                && (pass.only.is_none() || !generated.changes.is_empty())
        };
        let rearranging = self.passes.iter().find(rearranges);
        if expansion.is_empty() && rearranging.is_none() {
            return generated;
        }
        // New statements without their checks could make a test fail.
        let is_incomplete = !generated.left.is_empty();
        let mut rewrite = Rewrite::new(given);
        rewrite.edit(expansion);
        rewrite.regenerate(generated);
        if let Some(pass) = rearranging.filter(|_| !is_incomplete) {
            let (file, mode) = (rewrite.file(), &pass.mode);
            let end = unused_list_start(file.text());
            let own: Vec<&Bytes> = pass
                .requests
                .iter()
                .map(|&request| &outputs[request])
                .collect();
            if let Some(new) =
                mc::rearranged(file, end, (&mode.args, mode.dialect), &pass.prefixes, &own)
            {
                rewrite.edit(&edits::between(&file.text()[..end], &new));
            }
        }
        let mut generated = rewrite.finish();
        if is_incomplete && !expansion.is_empty()
            || generated.apply(given.text()) == given.text()[..]
        {
            generated.changes.clear();
        }
        generated
    }

    fn generate_checks(&self, outputs: &[Bytes], memo: &Memo) -> Generated {
        if let ([pass], false) = (self.passes.as_slice(), self.converts) {
            let text = self.file.text();
            let first = pass.generate(text, &pass.frame, outputs, memo);
            if follow_up(pass, text, &first, outputs, memo).is_none() {
                return first.generated;
            }
        }
        let (text, mut generated) = match self.converts {
            true => self.convert(outputs, memo),
            false => self.generate_in_steps(self.file.text().clone(), outputs, memo),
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

    fn successful(&self, outputs: &[Output]) -> Result<Vec<Bytes>, Vec<LeftAlone>> {
        let outputs = self.with_batches(outputs);
        let runs = self
            .requests
            .iter()
            .map(|request| request.run)
            .chain(self.batches.iter().map(|batch| batch.run));
        let mut named = FxHashSet::default();
        let failures: Vec<LeftAlone> = (runs.zip(&outputs))
            .filter_map(|(run, output)| {
                let cause = output.clone().err().filter(|_| named.insert(run))?;
                let range = self.given.0.script().run(run)?.range.clone();
                Some(LeftAlone {
                    function: None,
                    range,
                    reason: Reason::CommandFailed { run, cause },
                })
            })
            .collect();
        if failures.is_empty() {
            Ok(outputs.into_iter().flatten().collect())
        } else {
            Err(failures)
        }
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
