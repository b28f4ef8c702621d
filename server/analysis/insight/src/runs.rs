//! The RUN lines that compile a test, each with a short label that tells it from the others.

use wavecheck_script::{Command, Run, RunIndex};
use wavecheck_testfile::TestFile;

/// More than this, and a RUN line's number is the better label.
const LONGEST_DISTINCTION: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompilingRun {
    pub run: RunIndex,
    /// Where the RUN line starts.
    pub offset: usize,
    /// Such as `gfx900` or `gfx1100 (GlobalISel, +real-true16)`.
    pub label: String,
    /// As written.
    pub command: String,
}

pub fn compiling_runs(file: &TestFile) -> Vec<CompilingRun> {
    let all: Vec<Traits> = file.script().runs().iter().filter_map(Traits::of).collect();
    let distinctions: Vec<_> = all.iter().map(|traits| traits.distinction(&all)).collect();
    let label = |traits: &Traits, distinction: &Vec<&str>| {
        let alike = (all.iter().zip(&distinctions))
            .filter(|(other, flags)| traits.is_sibling(other) && *flags == distinction);
        let flags = distinction.join(", ");
        let mut notes = Vec::from_iter(traits.global_isel.then(|| "GlobalISel".to_owned()));
        if flags.len() > LONGEST_DISTINCTION || alike.count() > 1 {
            notes.push(format!("RUN {}", traits.run.index.0 + 1));
        } else if !flags.is_empty() {
            notes.push(flags);
        }
        match notes.join(", ").as_str() {
            "" => traits.target.clone(),
            notes => format!("{} ({notes})", traits.target),
        }
    };
    let labelled = all.iter().zip(&distinctions);
    labelled
        .map(|(traits, distinction)| CompilingRun {
            run: traits.run.index,
            offset: traits.run.range.start,
            label: label(traits, distinction),
            command: traits.run.text.trim().to_owned(),
        })
        .collect()
}

struct Traits<'a> {
    run: &'a Run,
    target: String,
    global_isel: bool,
    flags: Vec<String>,
}

impl<'a> Traits<'a> {
    fn of(run: &'a Run) -> Option<Traits<'a>> {
        let compiles = |command: &&Command| command.runs("llc") || command.runs("opt");
        let command = run.commands().filter(compiles).last()?;
        let value = |name| command.flag(name)?.value;
        let triple = value("mtriple").or_else(|| value("march"));
        let target = match (command.runs("opt"), value("mcpu").or(triple)) {
            (true, Some(target)) => format!("opt {target}"),
            (true, None) => "opt".to_owned(),
            (false, target) => target.unwrap_or("llc").to_owned(),
        };
        let mut flags = Vec::new();
        for flag in command.flags() {
            match (flag.name, flag.value) {
                ("mcpu" | "global-isel" | "o" | "S" | "verify-machineinstrs", _) => {}
                ("mattr" | "mtriple" | "march", _) => {
                    flags.extend(flag.items().map(|(item, _)| item.to_owned()));
                }
                (name, Some(value)) => flags.push(format!("-{name}={value}")),
                (name, None) => flags.push(format!("-{name}")),
            }
        }
        Some(Traits {
            run,
            target,
            global_isel: (command.flag("global-isel"))
                .is_some_and(|flag| !matches!(flag.value, Some("0" | "false"))),
            flags,
        })
    }

    fn is_sibling(&self, other: &Traits) -> bool {
        self.target == other.target && self.global_isel == other.global_isel
    }

    /// The flags that some RUN line for the same target lacks.
    fn distinction(&self, all: &[Traits]) -> Vec<&str> {
        let differs = |flag: &&String| {
            (all.iter()).any(|other| self.is_sibling(other) && !other.flags.contains(flag))
        };
        let flags = self.flags.iter().filter(differs);
        flags.map(String::as_str).collect()
    }
}
