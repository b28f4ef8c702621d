//! Writes copies of RUN lines for another GPU, feature or instruction selector.

use wavecheck_check::{Subtargets, Test};
use wavecheck_runner::Ticket;
use wavecheck_script::{
    Architecture, Command, CompilerCommand, Edit, Run, RunIndex, Script, Triple, apply,
};
use wavecheck_testfile::{Language, TestFile, line_ending};

use crate::NotRefactored;
use crate::prefixes::gpu::Gpu;
use crate::run_line::{
    addition, is_verbatim, is_written_in, may_be_gcn, prefixes_of, selects_instructions, set_arch,
    set_prefixes, whole_lines,
};

const TRUE16: &str = "real-true16";

/// The RUN lines of a test.
pub(super) struct Lines<'a> {
    test: &'a Test,
    subtargets: &'a Subtargets,
    only: Option<RunIndex>,
    ticket: &'a Ticket,
}

/// A RUN line that pipes a compiler into FileCheck.
struct Line<'a> {
    run: &'a Run,
    command: &'a Command,
    compiler: CompilerCommand<'a>,
}

type Edits = Result<Vec<Edit>, NotRefactored>;

impl<'a> Lines<'a> {
    pub fn new(
        test: &'a Test,
        subtargets: &'a Subtargets,
        only: Option<RunIndex>,
        ticket: &'a Ticket,
    ) -> Lines<'a> {
        Lines {
            test,
            subtargets,
            only,
            ticket,
        }
    }

    pub fn file(&self) -> &'a TestFile {
        self.test.file()
    }

    pub fn cpu(&self, run: &Run) -> Option<String> {
        Some(self.file().compiler(run)?.target.gpu()?.into_owned())
    }

    /// All the lines for `cpu`, under any of its names that the compiler can tell.
    pub fn for_cpu(&self, cpu: &str) -> Vec<&'a Run> {
        let runs = self.file().script().runs().iter();
        runs.filter(|run| {
            self.cpu(run).is_some_and(|own| {
                own == cpu
                    || self
                        .arch(&own)
                        .is_some_and(|arch| Some(arch) == self.arch(cpu))
            })
        })
        .collect()
    }

    pub fn add(&self, cpu: &str, like: Option<&str>) -> Edits {
        if !self
            .subtargets
            .cpus(Architecture::Gcn)
            .iter()
            .any(|known| known == cpu)
        {
            return Err(NotRefactored::UnknownCpu(cpu.into()));
        }
        if self.only.is_none() && !self.for_cpu(cpu).is_empty() {
            return Ok(Vec::new());
        }
        let (gpu, mut models) = (Gpu::new(cpu), self.chosen());
        if self.only.is_none() {
            // The newest GPU that is no newer, or else the oldest.
            let mut cpus: Vec<String> = models
                .iter()
                .filter_map(|line| self.cpu(line.run))
                .collect();
            cpus.sort_by_key(|cpu| Gpu::new(cpu));
            let nearest = cpus
                .iter()
                .rfind(|other| Gpu::new(other) <= gpu)
                .or(cpus.first());
            let wanted = like
                .or(nearest.map(String::as_str))
                .map_or(Vec::new(), |like| self.for_cpu(like));
            models.retain(|line| wanted.iter().any(|run| run.index == line.run.index));
            if models.is_empty() && !wanted.is_empty() {
                return Err(NotRefactored::NotCopyable);
            }
        }
        let mut copies: Vec<Vec<u8>> = Vec::new();
        let mut commands = Vec::new();
        for line in &models {
            let mut edits = self.retarget(line, cpu).ok_or(NotRefactored::NotCopyable)?;
            // Features belong to the GPU that they were chosen for, unless the user says that the new one is like it.
            let generation = self.cpu(line.run).and_then(|cpu| Gpu::new(&cpu).generation);
            if like.is_none() && generation != gpu.generation {
                let features = line.command.flags().filter(|flag| flag.name == "mattr");
                edits
                    .extend(features.map(|flag| Edit::delete_word(self.file().text(), flag.range)));
            }
            let copy = self.copy(line.run, &edits)?;
            // Without their features, two lines may have become one.
            let command = Script::parse(&copy)
                .runs()
                .first()
                .and_then(|run| Some(run.text.rsplit_once('|')?.0.to_owned()));
            if command.is_none() || !commands.contains(&command) {
                commands.push(command);
                copies.push(copy);
            }
        }
        Ok(Vec::from_iter(
            models
                .last()
                .map(|last| self.below(last.run, copies.concat())),
        ))
    }

    pub fn split_true16(&self) -> Edits {
        let setting = |line: &Line| {
            line.compiler
                .target
                .features
                .iter()
                .rfind(|it| it.ends_with(TRUE16))
                .map(|it| !it.starts_with('-'))
        };
        let (all, mut edits) = (self.all(), Vec::new());
        for line in self.chosen() {
            let has_true16 = self
                .cpu(line.run)
                .is_some_and(|cpu| Gpu::new(&cpu).generation >= Some(11));
            let is_twin = |other: &Line| {
                setting(other).is_some()
                    && setting(other) != setting(&line)
                    && other.compiler.uses_global_isel() == line.compiler.uses_global_isel()
                    && are_alike(other, &line)
            };
            if !has_true16 || all.iter().any(is_twin) {
                continue;
            }
            let with = |is_on: bool| {
                self.with_true16(&line, is_on)
                    .ok_or(NotRefactored::NotCopyable)
            };
            if setting(&line).is_none() {
                edits.push(with(true)?);
            }
            let is_on = setting(&line) == Some(false);
            let (old, new) = if is_on {
                ("FAKE16", "TRUE16")
            } else {
                ("TRUE16", "FAKE16")
            };
            edits.push(self.twin(line.run, with(is_on)?, &[old], new)?);
        }
        Ok(edits)
    }

    pub fn split_global_isel(&self) -> Edits {
        let (all, mut edits) = (self.all(), Vec::new());
        for line in self.chosen() {
            let is_twin = |other: &Line| {
                let (own, others) = (
                    &line.compiler.target.features,
                    &other.compiler.target.features,
                );
                other.compiler.uses_global_isel()
                    && are_alike(other, &line)
                    && own.iter().all(|it| others.contains(it))
                    && own.len() == others.len()
            };
            let is_for_dag =
                selects_instructions(&line.compiler) && !line.command.is_on("fast-isel");
            if !is_for_dag || self.file().language() == Language::Mir || all.iter().any(is_twin) {
                continue;
            }
            let with = |value: u8| {
                let flag = format!("-global-isel={value}");
                let edit = match line.command.flag("global-isel") {
                    Some(old) => Some(Edit::replace(old.range, flag)),
                    None => addition(line.run, line.command, &flag),
                };
                edit.ok_or(NotRefactored::NotCopyable)
            };
            if line.compiler.selector.is_none() {
                edits.push(with(0)?);
            }
            edits.push(self.twin(
                line.run,
                with(1)?,
                &["SDAG", "DAGISEL", "SELDAG", "DAG"],
                "GISEL",
            )?);
        }
        Ok(edits)
    }

    /// The lines that stand alone. One with temporary files depends on others, and one with `not` tests an error.
    fn all(&self) -> Vec<Line<'a>> {
        let file = self.file();
        let line = |run: &'a Run| {
            let (command, compiler) = (run.compilers().last()?.0, file.compiler(run)?);
            let is_plain =
                !command.is_negated() && !run.prefixes.is_empty() && !run.defined.contains("%t");
            (is_plain && may_be_gcn(&compiler)).then_some(Line {
                run,
                command,
                compiler,
            })
        };
        file.script().runs().iter().filter_map(line).collect()
    }

    fn chosen(&self) -> Vec<Line<'a>> {
        let mut lines = self.all();
        lines.retain(|line| self.only.is_none_or(|only| only == line.run.index));
        lines
    }

    fn arch(&self, cpu: &str) -> Option<String> {
        self.subtargets
            .arch_of(cpu, self.test.runner(), self.ticket)
    }

    /// Names `cpu` as the line names its own: in the triple or with `-mcpu`. The latter is not done where it is deprecated.
    fn retarget(&self, line: &Line, cpu: &str) -> Option<Vec<Edit>> {
        let (text, target) = (self.file().text(), &line.compiler.target);
        let in_triple =
            self.subtargets.needs_subarch || target.named().and_then(Triple::subarch).is_some();
        let arch = if in_triple {
            Some(self.arch(cpu)?)
        } else {
            None
        };
        let mut edits = Vec::new();
        for (command, compiler) in line.run.compilers() {
            let own = compiler.in_module(self.file().triple()).target;
            match (&arch, command.flag("mcpu")) {
                (Some(arch), _) if command.flags().any(|flag| flag.names_target()) => {
                    edits.extend(set_arch(text, command, &own, arch)?)
                }
                (None, Some(flag)) => edits
                    .push(is_verbatim(text, &flag).then(|| Edit::replace(flag.value_range, cpu))?),
                _ => {}
            }
        }
        if edits.is_empty() {
            let flag = match arch {
                Some(arch) => format!("-mtriple={arch}{}", target.triple.map_or("", Triple::rest)),
                None => format!("-mcpu={cpu}"),
            };
            edits.push(after_target(line, &flag)?);
        }
        Some(edits)
    }

    fn with_true16(&self, line: &Line, is_on: bool) -> Option<Edit> {
        let feature = format!("{}{TRUE16}", if is_on { '+' } else { '-' });
        let lists: Vec<_> = line
            .command
            .flags()
            .filter(|flag| flag.name == "mattr")
            .collect();
        let old = lists
            .iter()
            .flat_map(|flag| flag.items())
            .filter(|(item, _)| item.ends_with(TRUE16))
            .last();
        match (old, lists.last()) {
            (Some((_, range)), _) => Some(Edit::replace(range, feature)),
            (None, Some(flag)) => is_written_in(line.run, &flag.range)
                .then(|| Edit::insert(flag.value_range.end, format!(",{feature}"))),
            (None, None) => after_target(line, &format!("-mattr={feature}")),
        }
    }

    /// Inserts a copy of `run` with `edit` made. A prefix that has one of the `old` words says `new` there.
    fn twin(&self, run: &Run, edit: Edit, old: &[&str], new: &str) -> Result<Edit, NotRefactored> {
        let reworded = |prefix: &String| {
            old.iter()
                .find(|word| prefix.contains(**word))
                .map_or(prefix.clone(), |word| prefix.replace(word, new))
        };
        let prefixes: Vec<String> = prefixes_of(run).iter().map(reworded).collect();
        let mut edits = set_prefixes(self.file().text(), run, &prefixes).unwrap_or_default();
        edits.push(edit);
        Ok(self.below(run, self.copy(run, &edits)?))
    }

    /// The lines of `run` with `edits` made, and with a line ending.
    fn copy(&self, run: &Run, edits: &[Edit]) -> Result<Vec<u8>, NotRefactored> {
        let text = self.file().text();
        let lines = whole_lines(text, &run.range);
        if !edits.iter().all(|edit| is_written_in(run, &edit.range)) {
            return Err(NotRefactored::NotCopyable);
        }
        let local = |edit: &Edit| edit.relative_to(lines.start);
        let mut copy = apply(
            &text[lines.clone()],
            &edits.iter().map(local).collect::<Vec<_>>(),
        );
        if !copy.ends_with(b"\n") {
            copy.extend(line_ending(text).bytes());
        }
        Ok(copy)
    }

    fn below(&self, run: &Run, lines: Vec<u8>) -> Edit {
        let text = self.file().text();
        let end = whole_lines(text, &run.range).end;
        let separator = if text[..end].ends_with(b"\n") {
            ""
        } else {
            line_ending(text)
        };
        Edit::insert(end, [separator.as_bytes(), &lines].concat())
    }
}

/// Adds `flag` after those that name the target.
fn after_target(line: &Line, flag: &str) -> Option<Edit> {
    let last = line
        .command
        .flags()
        .filter(|flag| flag.names_target() && is_written_in(line.run, &flag.range))
        .last();
    let edit = last.map(|last| Edit::insert(last.range.end, format!(" {flag}")));
    edit.or_else(|| addition(line.run, line.command, flag))
}

/// Whether two lines compile alike, leaving aside true16, the selector and the flags that only steer a selector.
fn are_alike(a: &Line, b: &Line) -> bool {
    let key = |line: &Line| {
        let target = &line.compiler.target;
        let flags = line.command.flags().filter(|flag| {
            flag.is_distinctive()
                && !flag.name.starts_with("global-isel")
                && flag.name != "new-reg-bank-select"
        });
        // The selectors end at different passes.
        let flags = flags
            .filter(|flag| !flag.name.starts_with("stop-"))
            .map(|flag| flag.to_string());
        let features = target
            .features
            .iter()
            .filter(|it| !it.ends_with(TRUE16))
            .map(|it| it.to_string());
        let mut words: Vec<String> = flags.chain(features).collect();
        words.sort();
        (
            target.gpu().map(String::from),
            target.triple.map(|it| it.rest().to_owned()),
            line.compiler.passes.is_partial(),
            words,
        )
    };
    key(a) == key(b)
}
