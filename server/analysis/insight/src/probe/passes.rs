//! Follows one function through the compiler's passes, by the dumps that it prints around each.

use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;
use wavecheck_check::{describe_failure, printable};
use wavecheck_runner::{Blob, Job, Output};
use wavecheck_script::CompilerCommand;
use wavecheck_testfile::{Item, unquote};

use super::{Probes, key_of, variant};
use crate::results::Compile;
use crate::{Results, Syntax, ViewError};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Dump {
    pub syntax: Syntax,
    pub text: Arc<str>,
}

impl Dump {
    /// What it says, but for the liveness flags that analyses set.
    fn words(&self) -> impl Iterator<Item = &str> {
        self.text
            .split_whitespace()
            .filter(|word| !matches!(*word, "killed" | "dead"))
    }
}

/// One run of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    /// As the compiler announces it, such as `SI Fold Operands (si-fold-operands)`.
    pub title: String,
    /// As `-stop-after` spells it. The new pass manager gives only a class, which stays unless the command names it.
    pub name: String,
    /// How often the pipeline has run it before.
    pub instance: usize,
}

impl Pass {
    /// The value for `-stop-before` and its kin.
    pub fn argument(&self) -> String {
        match self.instance {
            0 => self.name.clone(),
            instance => format!("{},{instance}", self.name),
        }
    }

    /// What stays the same when a release spells a pass's name anew.
    pub(crate) fn description(&self) -> &str {
        (self.title.rsplit_once(" (")).map_or(&self.title, |(description, _)| description)
    }

    fn read(banner: &[u8], listed: &[&str]) -> Pass {
        let class = (banner.split_once_str(" on ")).filter(|(class, _)| !class.contains(&b' '));
        let title = printable(class.map_or(banner, |(class, _)| class));
        let name = match title.strip_suffix(')').and_then(|it| it.rsplit_once(" (")) {
            Some((_, name)) => name,
            None => listed_name(&title, listed).unwrap_or(&title),
        };
        Pass {
            name: name.to_owned(),
            title,
            instance: 0,
        }
    }
}

/// The word of `-passes` that is spelt like `class`.
fn listed_name<'a>(class: &str, listed: &[&'a str]) -> Option<&'a str> {
    let letters = |name: &str| name.replace('-', "").to_ascii_lowercase();
    let wanted = letters(class.strip_suffix("Pass").unwrap_or(class));
    let mut words = (listed.iter()).flat_map(|list| list.split([',', '(', ')', '<', '>']));
    words.find(|word| letters(word) == wanted)
}

/// A pass that changed the function.
#[derive(Clone)]
pub(crate) struct PassChange {
    pub pass: Pass,
    pub before: Dump,
    pub after: Dump,
}

/// One function on its way through one command.
#[derive(Default)]
pub(crate) struct Pipeline {
    pub input: Option<Dump>,
    /// Every pass that ran, with the function as it left it.
    pub steps: Vec<(Pass, Dump)>,
    /// The pass that had begun when the compiler ended.
    pub unfinished: Option<Pass>,
    /// What the compiler said, if it failed.
    pub failure: Option<String>,
}

impl Probes<'_> {
    pub(crate) fn passes(
        &self,
        results: &Results,
        compile: &Compile,
        function: &Item,
    ) -> Result<Vec<PassChange>, ViewError> {
        let (runner, name) = (results.test.runner(), function.name());
        let slice = compile
            .slice(function)
            .ok_or(ViewError::OtherInput(compile.run))?;
        let job = dumping(&compile.job, slice, &name, Dumps::Around);
        let found = self.cache.passes.get_or_find(
            key_of(runner, compile, &job, &name),
            &self.had_accident,
            || {
                let pipeline = Pipeline::read(&job, &self.compile(runner, compile, &job)?, &name);
                // The passes before a crash are the ones most worth seeing.
                Ok::<_, ViewError>(match (pipeline.changes(), pipeline.failure) {
                    (changes, Some(failure)) if changes.is_empty() => Err(failure),
                    (changes, _) => Ok(changes),
                })
            },
        )?;
        (*found).clone().map_err(|message| ViewError::Failed {
            run: compile.run,
            message,
        })
    }
}

/// Where the compiler prints a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dumps {
    /// Takes half the time, but misses the input, the work of a region pass, and the pass that crashes.
    After,
    Around,
}

/// The command of `job` on `source`, printing `function` at each pass.
pub(crate) fn dumping(job: &Job, source: Blob, function: &[u8], dumps: Dumps) -> Job {
    let filter = format!("-filter-print-funcs={}", function.to_str_lossy());
    let mut flags = vec!["-print-after-all", "-print-loop-func-scope", &filter];
    flags.extend((dumps == Dumps::Around).then_some("-print-before-all"));
    variant(job, source, &flags)
}

impl Pipeline {
    /// Reads the output of a [`dumping`] job.
    pub fn read(job: &Job, output: &Output, function: &[u8]) -> Pipeline {
        let listed = CompilerCommand::new(&job.tool, &job.args).passes.listed;
        let mut pipeline = Pipeline {
            failure: (!output.status.is_success()).then(|| describe_failure(output)),
            ..Pipeline::default()
        };
        let mut instances: FxHashMap<String, usize> = FxHashMap::default();
        // The passes that are being repeated, for each loop or each region.
        let mut repeated: Vec<Pass> = Vec::new();
        let mut previous: (&[u8], Option<Dump>) = (b"", None);
        for part in output.stderr.split_str("*** IR Dump ").skip(1) {
            let Some((banner, text)) = part.split_once_str(" ***") else {
                continue;
            };
            if text != previous.0 {
                let dump = machine_dump(text, function).or_else(|| ir_dump(text, function));
                previous = (text, dump);
            }
            let (dump, state) = (previous.1.clone(), pipeline.state().cloned());
            let Some(finished) = banner.strip_prefix(b"After ") else {
                let begun = banner.strip_prefix(b"Before ").unwrap_or(banner);
                pipeline.unfinished = Some(Pass::read(begun, &listed));
                match (dump, pipeline.steps.last_mut()) {
                    // A region pass prints only its blocks, so its work shows first in the dump before the next
                    // pass. The machine function is still empty before instruction selection.
                    (Some(dump), Some((_, last))) if dump.syntax == last.syntax => *last = dump,
                    (dump, None) => pipeline.input = pipeline.input.or(dump),
                    _ => {}
                }
                continue;
            };
            pipeline.unfinished = None;
            let mut pass = Pass::read(finished, &listed);
            let repeats = dump.is_none() || text.starts_with(b" (loop");
            match repeated.iter().find(|it| repeats && it.name == pass.name) {
                Some(_) if dump.is_none() => continue,
                Some(earlier) => pass.instance = earlier.instance,
                None => {
                    let count = instances.entry(pass.name.clone()).or_default();
                    pass.instance = std::mem::replace(count, *count + 1);
                    repeated.retain(|_| repeats);
                    repeated.extend(repeats.then(|| pass.clone()));
                }
            }
            // A module pass among the machine passes prints the IR, which no longer matters.
            let is_machine = state.as_ref().is_some_and(|it| it.syntax == Syntax::Mir);
            let dump = dump.filter(|dump| !is_machine || dump.syntax == Syntax::Mir);
            pipeline.steps.extend(dump.or(state).map(|it| (pass, it)));
        }
        let first = pipeline.steps.first().map(|(_, dump)| dump.clone());
        pipeline.input = pipeline.input.or(first);
        pipeline
    }

    pub fn state(&self) -> Option<&Dump> {
        (self.steps.last().map(|(_, dump)| dump)).or(self.input.as_ref())
    }

    fn changes(&self) -> Vec<PassChange> {
        let mut state = self.input.as_ref();
        let changes = self.steps.iter().filter_map(|(pass, after)| {
            let before = state.replace(after)?;
            (before != after && !before.words().eq(after.words())).then(|| PassChange {
                pass: pass.clone(),
                before: before.clone(),
                after: after.clone(),
            })
        });
        changes.collect()
    }
}

/// Leaves out the function's properties and its slot indexes, which analyses change.
fn machine_dump(text: &[u8], function: &[u8]) -> Option<Dump> {
    let (_, rest) =
        text.split_once_str(&[b"# Machine code for function ", function, b":"].concat())?;
    let lines = rest
        .lines()
        .skip(1)
        .take_while(|line| !line.starts_with(b"# End machine code"));
    let mut body = Vec::with_capacity(rest.len());
    for line in lines {
        let is_index = |index: &[u8]| {
            index
                .iter()
                .all(|byte| byte.is_ascii_digit() || *byte == b'B')
        };
        let indexed = line
            .split_once_str("\t")
            .filter(|(index, _)| is_index(index));
        body.extend_from_slice(indexed.map_or(line, |(_, code)| code).trim_ascii_end());
        body.push(b'\n');
    }
    Some(Dump {
        syntax: Syntax::Mir,
        text: (printable(body.trim_ascii()) + "\n").into(),
    })
}

fn ir_dump(text: &[u8], function: &[u8]) -> Option<Dump> {
    let mut defined = wavecheck_output::ir_functions(text).into_iter();
    let found = defined.find(|it| *unquote(&text[it.symbol.clone()]) == *function)?;
    Some(Dump {
        syntax: Syntax::Ir,
        text: printable(&text[found.range]).into(),
    })
}
