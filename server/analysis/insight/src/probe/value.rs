//! An IR value's type and uniformity, as LLVM itself works them out.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use wavecheck_runner::{Blob, Job, Key, RunError};
use wavecheck_script::{CompilerCommand, Edit, apply};
use wavecheck_testfile::{Item, Language, TestFile, is_name_byte, unquote};

use super::Probes;
use crate::results::Compile;
use crate::{Results, counterpart};

/// The names of a function's divergent values, as the test has them, without sigils or quotes.
pub(super) struct Uniformity(FxHashSet<Vec<u8>>);

impl Probes<'_> {
    /// `value` is as written, with its sigil. No tool prints a result's type, but the parser names it when a use
    /// expects another.
    pub(crate) fn type_of(
        &self,
        results: &Results,
        compile: &Compile,
        function: &Item,
        value: &[u8],
    ) -> Option<String> {
        let (runner, slice) = (results.test.runner(), compile.slice(function)?);
        let key = Key::of(&(runner.identity(), &slice, function.name(), value));
        let found = self.get_or_probe(&self.cache.types, key, || {
            let slice = TestFile::parse(slice.bytes().clone(), Language::Ir);
            let Some(body) = counterpart::function(&slice, function).and_then(Item::body_range)
            else {
                return Ok(None);
            };
            let misuse = Edit::insert(
                body.end,
                [b"\nwavecheck.use:\nret token ", value, b"\n"].concat(),
            );
            let job = Job::new(
                "llc",
                [&compile.target_flags()[..], &["-filetype=null".to_owned()]].concat(),
                apply(slice.text(), &[misuse]),
            );
            let messages = self.run(runner, &job)?.stderr;
            let named = messages.split_once_str("' defined with type '");
            let name = named.and_then(|(_, rest)| rest.split_once_str("' but expected 'token'"));
            Ok(name.map(|(name, _)| name.to_str_lossy().into_owned()))
        });
        (*found?).clone()
    }

    /// By the uniformity analysis of the function as written, for the target of `compile`.
    pub(crate) fn is_divergent(
        &self,
        results: &Results,
        compile: &Compile,
        function: &Item,
        value: &[u8],
    ) -> Option<bool> {
        let (runner, job) = (
            results.test.runner(),
            analysis(compile, compile.slice(function)?)?,
        );
        let key = Key::of(&(runner.identity(), &job, function.name()));
        let found = self.get_or_probe(&self.cache.uniformities, key, || {
            Ok(read(&self.run(runner, &job)?.stderr, function))
        })?;
        Some((*found).as_ref()?.0.contains(&*unquote(&value[1..])))
    }

    /// For each block of a function of `module`, whether the lanes of a wave may leave it in different ways.
    pub(crate) fn divergent_branches(
        &self,
        results: &Results,
        compile: &Compile,
        module: Blob,
        function: &[u8],
    ) -> Result<Vec<bool>, RunError> {
        let Some(job) = analysis(compile, module) else {
            return Ok(Vec::new());
        };
        let report = self.run(results.test.runner(), &job)?.stderr;
        let blocks = report_on(&report, function)
            .unwrap_or_default()
            .split_str("\nTERMINATORS\n")
            .skip(1);
        Ok(blocks
            .map(|rest| rest.trim_ascii_start().starts_with(b"DIVERGENT:"))
            .collect())
    }
}

/// `None` without a target, as the analysis then calls everything uniform.
fn analysis(compile: &Compile, module: Blob) -> Option<Job> {
    let mut args = compile.target_flags();
    let has_target = args.iter().any(|flag| flag.starts_with("-mtriple"))
        || module.contains_str("target triple");
    args.extend(["-passes=print<uniformity>", "-disable-output"].map(String::from));
    has_target.then(|| Job::new("opt", args, module))
}

fn report_on<'a>(report: &'a [u8], function: &[u8]) -> Option<&'a [u8]> {
    let own = [function, b"':\n"].concat();
    let mut parts = report.split_str("UniformityInfo for function '");
    parts.find_map(|part| part.strip_prefix(&own[..]))
}

impl Compile {
    fn target_flags(&self) -> Vec<String> {
        let jobs = self.front.iter().chain([&self.job]);
        let commands = jobs.map(|job| CompilerCommand::new(&job.tool, &job.args));
        let last = commands.reduce(|earlier, later| later.after(earlier));
        last.map_or(Vec::new(), |command| command.target.flags())
    }
}

fn read(report: &[u8], function: &Item) -> Option<Uniformity> {
    let report = report_on(report, &function.name())?;
    let mut divergent = FxHashSet::default();
    let mut results: Vec<(&[u8], bool)> = Vec::new();
    let mut section: &[u8] = b"";
    for line in report.lines() {
        let marked = line.trim_ascii_start().strip_prefix(b"DIVERGENT:");
        let code = marked.unwrap_or(line).trim_ascii();
        match section {
            _ if !line.starts_with(b" ") => section = line,
            b"DIVERGENT ARGUMENTS:" => divergent.extend(
                code.rsplit_once_str(" %")
                    .map(|(_, name)| unquote(name).into_owned()),
            ),
            b"DEFINITIONS" | b"TERMINATORS" => {
                let result = code
                    .strip_prefix(b"%")
                    .and_then(|code| code.split_once_str(" = "));
                let result = result.filter(|(name, _)| {
                    name.starts_with(b"\"") || name.iter().copied().all(is_name_byte)
                });
                results.extend(result.map(|(name, _)| (name, marked.is_some())));
            }
            _ => {}
        }
    }

    // LLVM prints unnamed values without the gaps that a test may leave between their numbers.
    let start = function.range().start;
    let written = function
        .instructions()
        .into_iter()
        .filter_map(|instruction| instruction.result);
    let written: Vec<&[u8]> = written
        .map(|range| &function.text()[range.start + 1 - start..range.end - start])
        .collect();
    let is_in_step = written.len() == results.len();
    for (index, (printed, _)) in results
        .iter()
        .enumerate()
        .filter(|(_, (_, is_divergent))| *is_divergent)
    {
        divergent.insert(unquote(if is_in_step { written[index] } else { printed }).into_owned());
    }
    Some(Uniformity(divergent))
}
