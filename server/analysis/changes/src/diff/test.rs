//! Compares two versions of one test, and tells the compiler's doing from the author's.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use bytes::Bytes;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use wavecheck_check::{count, printable};
use wavecheck_generate::name_runs;
use wavecheck_incremental::reached_functions;
use wavecheck_output::Syntax;
use wavecheck_script::{Run, RunIndex};
use wavecheck_testfile::{Language, TestFile};

use super::checks::{Check, FunctionChecks, Version};
use super::edit::{self, Occurrence};
use super::runs::{self, Pair};
use crate::Difference;
use crate::block::Block;
use crate::dataflow::ReturnRegisters;

/// A test before and after a change. It has no old text if it is new, and no new one if it was deleted.
#[derive(Clone, Debug)]
pub struct Versions {
    pub path: String,
    pub renamed_from: Option<String>,
    pub old: Option<Bytes>,
    pub new: Option<Bytes>,
}

/// Why a function's checks changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Compiler,
    /// Its own code changed, or code that it depends on.
    Code,
    RunLine,
}

/// The generated checks of one function, for the RUN lines that share them.
pub struct FunctionDiff {
    pub path: String,
    /// That of its first new check.
    pub line: usize,
    pub cause: Cause,
    pub syntax: Syntax,
    pub difference: Difference,
    pub old: Vec<Check>,
    pub new: Vec<Check>,
    /// Empty unless the compiler is the cause.
    pub edits: Vec<Occurrence>,
}

/// What a reviewer should hear of first comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    /// A RUN line no longer checks a function that it did check.
    ChecksLost,
    HandWritten,
    DeletedTest,
    RunLines,
    NewTest,
    RenamedTest,
    /// Functions were added or removed, or gained checks.
    Functions,
    /// Generated checks changed that stand for no instruction, as those of metadata do.
    OtherChecks,
}

/// A change that has no figures.
#[derive(Clone, Debug, Serialize)]
pub struct ChangeNote {
    pub kind: NoteKind,
    pub path: String,
    /// In the new version.
    pub line: usize,
    pub function: Option<String>,
    pub message: String,
    /// The directives in question.
    pub old: Vec<String>,
    pub new: Vec<String>,
}

/// Makes one renamed test of a deleted and a new one that have the same functions. git does so only once both are staged.
pub(super) fn join_renamed(tests: &mut Vec<Versions>) {
    let functions = |test: &Versions, text: &Bytes| {
        let file = TestFile::parse(text.clone(), Language::of_path(Path::new(&test.path)));
        Vec::from_iter(
            file.checked_items()
                .map(|function| function.name().into_owned()),
        )
    };
    let deleted = tests.extract_if(.., |test| test.new.is_none());
    let mut deleted: Vec<_> = deleted
        .filter_map(|test| Some((functions(&test, test.old.as_ref()?), test)))
        .collect();
    for test in tests.iter_mut().filter(|test| test.old.is_none()) {
        let Some(text) = test.new.as_ref().filter(|_| !deleted.is_empty()) else {
            continue;
        };
        let own = functions(test, text);
        if let Some(index) = deleted
            .iter()
            .position(|(names, _)| !own.is_empty() && *names == own)
        {
            let (_, old) = deleted.remove(index);
            (test.renamed_from, test.old) = (Some(old.path), old.old);
        }
    }
    tests.extend(deleted.into_iter().map(|(_, test)| test));
}

pub(super) fn compare(versions: &Versions) -> (Vec<FunctionDiff>, Vec<ChangeNote>) {
    let language = Language::of_path(Path::new(&versions.path));
    let parse = |text: &Option<Bytes>| text.clone().map(|text| TestFile::parse(text, language));
    let mut found = Findings {
        path: &versions.path,
        functions: Vec::new(),
        notes: Vec::new(),
    };
    let size = |file: &TestFile| {
        let names: BTreeSet<_> = file
            .checked_items()
            .map(|function| function.name())
            .collect();
        format!(
            "{}, {}",
            count(names.len(), file.language().checked_noun()),
            count(file.script().runs().len(), "RUN line")
        )
    };
    if let Some(old) = &versions.renamed_from {
        found.note(
            NoteKind::RenamedTest,
            1,
            format!("renamed from {}", printable(old.as_bytes())),
        );
    }
    match (parse(&versions.old), parse(&versions.new)) {
        (Some(old), Some(new)) => found.compare(&Version::of(&old), &Version::of(&new)),
        (None, Some(new)) => {
            found.note(NoteKind::NewTest, 1, format!("new test: {}", size(&new)));
        }
        (Some(old), None) => {
            found.note(
                NoteKind::DeletedTest,
                1,
                format!("deleted test: {}", size(&old)),
            );
        }
        (None, None) => {}
    }
    (found.functions, found.notes)
}

struct Findings<'a> {
    path: &'a str,
    functions: Vec<FunctionDiff>,
    notes: Vec<ChangeNote>,
}

impl Findings<'_> {
    fn note(&mut self, kind: NoteKind, line: usize, message: String) -> &mut ChangeNote {
        self.notes.push_mut(ChangeNote {
            kind,
            path: self.path.to_owned(),
            line,
            function: None,
            message,
            old: Vec::new(),
            new: Vec::new(),
        })
    }

    fn compare(&mut self, old: &Version, new: &Version) {
        let (pairs, language) = (runs::pair(old.file, new.file), new.file.language());
        self.compare_run_lines(old.file, new.file, &pairs);
        let lacking = |own: &Version, other: &Version| {
            own.sections
                .iter()
                .filter(|it| other.section(&it.name).is_none())
                .count()
        };
        let counts = [(lacking(new, old), "added"), (lacking(old, new), "removed")];
        if let Some(message) = tally(language.checked_noun(), &counts) {
            self.note(NoteKind::Functions, 1, message);
        }

        let (before, after) = (old.checks_that_differ(new), new.checks_that_differ(old));
        let reached = LazyCell::new(|| reached_functions(old.file, new.file));
        let mut names: Vec<&Vec<u8>> = before.keys().chain(after.keys()).collect();
        names.sort_by_key(|&name| (new.section(name).map(|it| it.range.start), name));
        names.dedup();
        let (none, mut others) = (FunctionChecks::default(), Vec::new());
        for name in names {
            let [was, is] = [&before, &after].map(|checks| checks.get(name).unwrap_or(&none));
            let section = new.section(name);
            let line = section.map_or(1, |section| new.line_of(section));
            if old.section(name).is_some() {
                self.compare_hand_written(name, line, &was.hand_written, &is.hand_written);
            }
            if old.section(name).is_some() != section.is_some() {
                continue;
            }
            let results = LazyCell::new(|| {
                ReturnRegisters::of(new.file, section.map_or(0..0, |it| it.function.clone()))
            });
            let mut lost = Vec::new();
            for ((is_changed, old, new), runs) in by_checks(&pairs, &was.generated, &is.generated) {
                let [old, new] = [(old, was), (new, is)].map(|(prefixes, checks)| {
                    let own = checks
                        .generated
                        .iter()
                        .filter(|it| prefixes.contains(it.prefix()));
                    own.cloned().collect::<Vec<_>>()
                });
                if old
                    .iter()
                    .map(Check::pattern)
                    .eq(new.iter().map(Check::pattern))
                    || old.is_empty()
                {
                    continue;
                }
                let Some(first) = new.first() else {
                    lost.extend(runs);
                    continue;
                };
                let blocks =
                    [&old, &new].map(|checks| Block::read(checks.iter().map(Check::pattern)));
                let Some(difference) = Difference::between(
                    (name, language),
                    (first.prefix(), runs),
                    blocks.each_ref(),
                    *results,
                )
                .filter(|_| !name.is_empty()) else {
                    let texts = blocks
                        .each_ref()
                        .map(|block| block.lines.iter().map(|line| &line.text));
                    let [before, after] = texts;
                    others.extend((!before.eq(after) && !language.is_mc()).then_some(first.line));
                    continue;
                };
                let cause = match () {
                    _ if is_changed => Cause::RunLine,
                    _ if reached.contains(name.as_bstr()) => Cause::Code,
                    _ => Cause::Compiler,
                };
                let edits =
                    (cause == Cause::Compiler).then(|| edit::between(&blocks[0], &blocks[1]));
                self.functions.push(FunctionDiff {
                    path: self.path.to_owned(),
                    line: first.line,
                    cause,
                    syntax: blocks[1].syntax,
                    difference,
                    edits: edits.unwrap_or_default(),
                    old,
                    new,
                });
            }
            if !lost.is_empty() {
                lost.sort();
                let message = format!("no longer checked for {}", name_runs(&lost));
                self.note(NoteKind::ChecksLost, line, message).function = function(name);
            }
        }
        if let Some(&line) = others.iter().min() {
            let message = format!(
                "{} changed in comments, labels or metadata",
                count(others.len(), "check block")
            );
            self.note(NoteKind::OtherChecks, line, message);
        }
    }

    fn compare_run_lines(&mut self, old: &TestFile, new: &TestFile, pairs: &[Pair]) {
        let kept = || pairs.iter().filter(|pair| !pair.is_changed);
        let (before, after) = (old.script().runs(), new.script().runs());
        let counts = [
            (after.len() - pairs.len(), "added"),
            (before.len() - pairs.len(), "removed"),
            (pairs.len() - kept().count(), "changed"),
        ];
        if let Some(message) = tally("RUN line", &counts) {
            let shown = |run: &Run| format!("RUN: {}", printable(run.text.trim().as_bytes()));
            let gone = before
                .iter()
                .filter(|run| kept().all(|pair| pair.old.index != run.index));
            let come = after
                .iter()
                .filter(|run| kept().all(|pair| pair.new.index != run.index));
            let note = self.note(
                NoteKind::RunLines,
                come.clone().next().map_or(1, |run| run.line),
                message,
            );
            (note.old, note.new) = (gone.map(shown).collect(), come.map(shown).collect());
        }
    }

    /// Checks that are only added weaken nothing, and get no note.
    fn compare_hand_written(&mut self, name: &[u8], line: usize, old: &[Check], new: &[Check]) {
        let [before, after] = [old, new].map(|checks| {
            Vec::from_iter(
                checks
                    .iter()
                    .map(|check| bstr::join(" ", check.directive().fields())),
            )
        });
        let (mut edited, mut deleted, mut first) = (0, 0, None);
        let (mut gone, mut come) = (Vec::new(), Vec::new());
        for change in capture_diff_slices(Algorithm::Myers, &before, &after) {
            let (tag, was, is) = change.as_tag_tuple();
            if matches!(tag, DiffTag::Replace | DiffTag::Delete) {
                edited += was.len().min(is.len());
                deleted += was.len().saturating_sub(is.len());
                first = first.or(new.get(is.start).map(|check| check.line));
                gone.extend(before[was].iter().map(|it| printable(it)));
                come.extend(after[is].iter().map(|it| printable(it)));
            }
        }
        if let Some(message) = tally(
            "hand-written check",
            &[(deleted, "deleted"), (edited, "edited")],
        ) {
            let note = self.note(NoteKind::HandWritten, first.unwrap_or(line), message);
            (note.function, note.old, note.new) = (function(name), gone, come);
        }
    }
}

fn function(name: &[u8]) -> Option<String> {
    (!name.is_empty()).then(|| printable(name))
}

type Prefixes<'a> = BTreeSet<&'a [u8]>;

/// The new numbers of the RUN lines, by whether they changed and by which prefixes of the two versions they enable.
fn by_checks<'a>(
    pairs: &[Pair],
    old: &'a [Check],
    new: &'a [Check],
) -> BTreeMap<(bool, Prefixes<'a>, Prefixes<'a>), Vec<RunIndex>> {
    let [old, new] = [old, new].map(|checks| {
        Prefixes::from_iter(
            checks
                .chunk_by(|a, b| a.prefix() == b.prefix())
                .map(|same| same[0].prefix()),
        )
    });
    let enabled = |present: &Prefixes<'a>, run: &Run| -> Prefixes<'a> {
        let own = run.prefixes.iter();
        own.filter_map(|prefix| present.get(prefix.name.as_bytes()).copied())
            .collect()
    };
    let mut runs: BTreeMap<_, Vec<RunIndex>> = BTreeMap::new();
    for pair in pairs {
        let key = (
            pair.is_changed,
            enabled(&old, pair.old),
            enabled(&new, pair.new),
        );
        runs.entry(key).or_default().push(pair.new.index);
    }
    runs
}

/// Such as `2 RUN lines added, 1 removed`. `None` if all counts are zero.
fn tally(noun: &str, counts: &[(usize, &str)]) -> Option<String> {
    let counts = counts.iter().filter(|(number, _)| *number > 0).enumerate();
    let parts = counts.map(|(index, &(number, verb))| match index {
        0 => format!("{} {verb}", count(number, noun)),
        _ => format!("{number} {verb}"),
    });
    parts.reduce(|all, part| format!("{all}, {part}"))
}
