//! The changes to a test that need the compiler: new prefixes, new RUN lines, and first checks.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use wavecheck_check::{NotRegenerated, Test, describe_left};
use wavecheck_generate::{Generated, Generator, Options, Plan, Refusal};
use wavecheck_runner::Ticket;
use wavecheck_script::{Edit, Run, apply};
use wavecheck_testfile::{Language, TestFile};

use crate::draft::Draft;
use crate::prefixes::names::{Names, family};
use crate::prefixes::{merge, repair_prefixes};
use crate::run_line::{
    addition, compilers, is_written_in, may_be_gcn, prefixes_of, removal, selects_instructions,
    set_prefixes, whole_lines,
};

/// One GPU for each family that new tests usually cover.
const USUAL_CPUS: [&str; 6] = [
    "gfx900", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Refactor {
    RepairPrefixes,
    MergePrefixes,
    /// A copy of the RUN line of this index, for another GPU.
    AddCpu {
        run: usize,
        cpu: String,
    },
    AddGlobalIsel {
        run: usize,
    },
    Generate,
    Convert,
}

#[derive(Debug, thiserror::Error)]
pub enum NotRefactored {
    #[error(transparent)]
    NotRegenerated(#[from] NotRegenerated),
    #[error("the test is left as it is, as {0}")]
    Incomplete(String),
    #[error(
        "no new prefix gives those functions checks; the RUN lines may set their prefixes through a `DEFINE:`, or have checks that they do not generate"
    )]
    Unmendable,
    #[error("no shared prefix would make the test shorter")]
    NothingToMerge,
    #[error(
        "that RUN line cannot be copied, as it is not a plain `llc | FileCheck`; write the new one by hand"
    )]
    NotCopyable,
}

/// The refactors to offer for the lines of `span`, each with its title.
pub fn refactors_at(test: &Test, span: &Range<usize>, ticket: &Ticket) -> Vec<(String, Refactor)> {
    let file = test.file();
    let run = file
        .script()
        .runs()
        .iter()
        .find(|run| run.range.start <= span.end && span.start <= run.range.end);
    if test.compiler().foreign_notice().is_some() {
        return Vec::new();
    }
    if Generator::of_notes(file.text()).is_ok_and(|generators| generators.is_empty()) {
        return match Plan::new(file, &Options::default()) {
            Ok(_) => vec![("Generate checks".into(), Refactor::Generate)],
            Err(Refusal::HandWritten) if run.is_some() => vec![(
                "Convert to generated checks, removing the hand-written ones".into(),
                Refactor::Convert,
            )],
            Err(_) => Vec::new(),
        };
    }
    let Some(run) = run else { return Vec::new() };

    let merge = merge::best(test, ticket).ok().flatten();
    let mut offers: Vec<_> = merge
        .map(|(merge, _)| (merge.title(), Refactor::MergePrefixes))
        .into_iter()
        .collect();
    let index = run.index.0;
    if with_global_isel(file, run).is_some() {
        offers.push((
            "Add a RUN line for GlobalISel".into(),
            Refactor::AddGlobalIsel { run: index },
        ));
    }
    let families: Vec<String> = compilers(file)
        .filter_map(|(.., compiler)| Some(family(&compiler.target.gpu()?)))
        .collect();
    if with_cpu(file, run, USUAL_CPUS[0]).is_some() {
        let missing = USUAL_CPUS
            .into_iter()
            .filter(|cpu| !families.contains(&family(cpu)));
        offers.extend(missing.map(|cpu| {
            (
                format!("Add a RUN line for {cpu}"),
                Refactor::AddCpu {
                    run: index,
                    cpu: cpu.into(),
                },
            )
        }));
    }
    offers
}

impl Refactor {
    /// The whole change, with its checks.
    pub fn apply(&self, test: &Test, ticket: &Ticket) -> Result<Generated, NotRefactored> {
        let (file, options) = (test.file(), Options::default());
        let run = |index: &usize| file.script().runs().get(*index);
        let generated = match self {
            Refactor::RepairPrefixes => {
                let repaired = repair_prefixes(test, &options, ticket)?;
                let is_mended = repaired.conflicts.is_empty()
                    || repaired != crate::regenerate(test, &options, ticket)?;
                Some(repaired)
                    .filter(|_| is_mended)
                    .ok_or(NotRefactored::Unmendable)?
            }
            Refactor::MergePrefixes => merge::best(test, ticket)?
                .ok_or(NotRefactored::NothingToMerge)?
                .1
                .finish(),
            Refactor::AddCpu { run: index, cpu } => with_new_line(
                test,
                run(index).and_then(|run| with_cpu(file, run, cpu)),
                ticket,
            )?,
            Refactor::AddGlobalIsel { run: index } => with_new_line(
                test,
                run(index).and_then(|run| with_global_isel(file, run)),
                ticket,
            )?,
            Refactor::Generate => repair_prefixes(test, &options, ticket)?,
            Refactor::Convert => repair_prefixes(
                test,
                &Options {
                    convert: true,
                    ..options
                },
                ticket,
            )?,
        };
        match generated.left.first() {
            Some(left) if generated.changes.is_empty() => {
                Err(NotRefactored::Incomplete(describe_left(left)))
            }
            _ => Ok(generated),
        }
    }
}

fn with_new_line(
    test: &Test,
    edits: Option<Vec<Edit>>,
    ticket: &Ticket,
) -> Result<Generated, NotRefactored> {
    let mut draft = Draft::new(test.file());
    draft.edit(&edits.ok_or(NotRefactored::NotCopyable)?);
    draft.regenerate(repair_prefixes(
        &test.variant(draft.file().text().clone()),
        &Options::default(),
        ticket,
    )?);
    match draft.reported().left.first() {
        Some(left) => Err(NotRefactored::Incomplete(format!(
            "with the new line, {}",
            describe_left(left)
        ))),
        None => Ok(draft.finish()),
    }
}

fn with_cpu(file: &TestFile, run: &Run, cpu: &str) -> Option<Vec<Edit>> {
    let (text, runs) = (file.text(), file.script().runs());
    let llc = run.command("llc").filter(|llc| {
        !llc.is_negated()
            && file.compiler(run).is_some_and(|llc| {
                may_be_gcn(&llc) && llc.target.named().is_none_or(|triple| !triple.is_amdgpu())
            })
    })?;
    let mut edits = vec![match llc.flag("mcpu") {
        Some(flag) => Edit::replace(flag.value_range, cpu),
        None => addition(run, llc, &format!("-mcpu={cpu}"))?,
    }];
    // Features belong to the GPU that they were chosen for.
    edits.extend(
        llc.flags()
            .filter(|flag| flag.name == "mattr")
            .map(|flag| removal(text, flag.range)),
    );
    let mut prefixes = prefixes_of(run);
    prefixes.retain(|prefix| {
        runs.len() > 1
            && runs
                .iter()
                .all(|run| run.prefixes.len() > 1 && prefixes_of(run).contains(prefix))
    });
    prefixes.push(Names::of(file).for_cpu(cpu));
    edits.extend(set_prefixes(text, run, &prefixes)?);
    Some(vec![copy(text, run, &edits)?])
}

fn with_global_isel(file: &TestFile, run: &Run) -> Option<Vec<Edit>> {
    let compiler = file.compiler(run).filter(selects_instructions)?;
    let llc = run.command("llc").filter(|llc| !llc.is_negated())?;
    let has_twin = compilers(file)
        .any(|(.., other)| other.uses_global_isel() && other.target.gpu() == compiler.target.gpu());
    if has_twin || file.language() == Language::Mir || run.prefixes.is_empty() {
        return None;
    }
    Some(match llc.flag("global-isel") {
        Some(flag) => vec![copy(
            file.text(),
            run,
            &[Edit::replace(flag.range, "-global-isel=1")],
        )?],
        None => vec![
            addition(run, llc, "-global-isel=0")?,
            copy(file.text(), run, &[addition(run, llc, "-global-isel=1")?])?,
        ],
    })
}

/// Inserts, below the run's lines, a copy of them with `edits` made.
fn copy(text: &[u8], run: &Run, edits: &[Edit]) -> Option<Edit> {
    let lines = whole_lines(text, &run.range);
    let local =
        |edit: &Edit| is_written_in(run, &edit.range).then(|| edit.relative_to(lines.start));
    let edits: Vec<Edit> = edits.iter().map(local).collect::<Option<_>>()?;
    text[lines.clone()]
        .ends_with(b"\n")
        .then(|| Edit::insert(lines.end, apply(&text[lines], &edits)))
}
