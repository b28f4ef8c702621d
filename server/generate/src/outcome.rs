//! What regeneration yields: edits, the parts left alone, or a refusal.

use std::{ops::Range, sync::Arc};

use bstr::BString;
use thiserror::Error;
use wavecheck_script::{Edit, RunIndex};

use crate::dialect::NEWEST_VERSION;

/// Ranges refer to the test as it was given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Generated {
    /// In the order of the test.
    pub changes: Vec<Change>,
    /// What should have been regenerated and was not.
    pub left: Vec<LeftAlone>,
    /// Every function that prefixes leave unchecked for some RUN line, whether or not it is in `left`.
    pub conflicts: Vec<Conflict>,
}

impl Generated {
    pub fn edits(&self) -> Vec<Edit> {
        self.changes
            .iter()
            .flat_map(|change| change.edits.iter().cloned())
            .collect()
    }

    pub fn change_at(&self, offset: usize) -> Option<&Change> {
        let index = (self.changes).partition_point(|change| change.range.end <= offset);
        (self.changes.get(index)).filter(|change| change.range.contains(&offset))
    }

    /// The regenerated test.
    pub fn apply(&self, text: &[u8]) -> Vec<u8> {
        wavecheck_script::apply(text, &self.edits())
    }
}

/// The edits to one function, which in a test of `llvm-mc` is one statement, or to one stretch of text between functions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub function: Option<BString>,
    pub range: Range<usize>,
    /// Each replaces whole lines.
    pub edits: Vec<Edit>,
    /// Empty when only the note or the layout changes.
    pub stale: Vec<Stale>,
}

/// A prefix whose checks change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stale {
    pub prefix: String,
    /// The first line that changes or, where lines are only added, the one above; without its ending.
    pub range: Range<usize>,
    /// All of the prefix's patterns in this change's range, before and after. Shared, as each regeneration of a
    /// stale test reports them again.
    pub old: Arc<[BString]>,
    pub new: Arc<[BString]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftAlone {
    /// `None` for text between functions, for a statement of `llvm-mc`, and for the whole test.
    pub function: Option<BString>,
    /// The line to point at, without its ending.
    pub range: Range<usize>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub function: BString,
    /// The function's first line, without its ending.
    pub range: Range<usize>,
    /// The RUN lines that get no checks for it, though they compile it.
    pub unchecked: Vec<RunIndex>,
    /// Those and the RUN lines that share a prefix with them.
    pub runs: Vec<RunIndex>,
}

impl Conflict {
    pub(crate) fn left_alone(&self) -> LeftAlone {
        let reason = Reason::PrefixConflict {
            runs: self.runs.clone(),
        };
        LeftAlone {
            function: Some(self.function.clone()),
            range: self.range.clone(),
            reason,
        }
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Reason {
    #[error("{} failed: {cause}", name_runs(&[*run]))]
    CommandFailed { run: RunIndex, cause: String },
    #[error(
        "{} share a prefix but give different output; give each a prefix of its own as well",
        name_runs(runs)
    )]
    PrefixConflict { runs: Vec<RunIndex> },
    #[error(
        "the function is not in the output of {}; remove its checks if it is meant to disappear",
        name_runs(runs)
    )]
    NotInOutput { runs: Vec<RunIndex> },
    #[error(
        "the generator has nothing to put in place of its checks for {}; remove them if they are no longer wanted",
        name_runs(runs)
    )]
    ChecksWouldBeLost { runs: Vec<RunIndex> },
    #[error(
        "this hand-written check would fail among the regenerated ones ({message}); move or remove it"
    )]
    HandWritten { message: String },
    #[error(
        "this hand-written check would look generated among the regenerated ones, and the next update would delete it; move or remove it"
    )]
    LooksGenerated,
    #[error(
        "no generated check takes the place of this one, and it cannot stand among them; remove it if it is no longer wanted"
    )]
    NotReplaced,
    #[error("this hand-written check is kept and still fails ({message}); correct or remove it")]
    StillFails { message: String },
    #[error("the regenerated checks would fail for {} ({message})", name_runs(&[*run]))]
    WouldFail { run: RunIndex, message: String },
    #[error(
        "the global variables that the pass creates have no checks, which is deliberate where their order varies between runs"
    )]
    GlobalsRemoved,
    #[error(
        "a regenerated check would contain `{word}`, which lit, another RUN line or the next update would read as a directive; rename what it comes from"
    )]
    Misread { word: String },
    #[error(
        "the regenerated test would check nothing; make sure that a RUN line prints its functions to FileCheck"
    )]
    NothingChecked,
    #[error(
        "LLVM's update script does not see this function, since a `{marker}` line is missing before it; add that line"
    )]
    MissingMarker { marker: &'static str, fix: Edit },
}

impl Reason {
    pub fn recourse(&self) -> Option<Recourse> {
        match self {
            Reason::PrefixConflict { .. } => Some(Recourse::RepairPrefixes),
            Reason::HandWritten { .. } | Reason::LooksGenerated => Some(Recourse::DiscardCheck),
            Reason::WouldFail { .. } | Reason::GlobalsRemoved => Some(Recourse::WriteAnyway),
            _ => None,
        }
    }
}

/// What the user can have wavecheck do about a cause. The causes' messages name no flag, setting or action, since
/// each front end has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recourse {
    RepairPrefixes,
    /// Force the update, which loses a hand-written check.
    DiscardCheck,
    /// Force the update, which writes the checks that were held back.
    WriteAnyway,
    Convert,
    ChooseCompiler,
}

/// Why a test is not regenerated at all.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Refusal {
    #[error("the test's checks are hand-written; convert it to generate them")]
    HandWritten,
    #[error("the test has no generator's note, and only generated tests were asked for")]
    NotGenerated,
    #[error("the test's first line says not to generate its checks")]
    OptedOut,
    #[error("the test was generated by {script}, which wavecheck does not replace")]
    UnknownGenerator { script: String },
    #[error(
        "version {version} of generated checks is unknown; wavecheck knows versions 1 to {NEWEST_VERSION}, so use LLVM's script or a newer wavecheck"
    )]
    UnknownVersion { version: String },
    #[error("the flags for {script} cannot be used: {cause}")]
    BadFlag { script: &'static str, cause: String },
    #[error("{} compiles for {target}, and wavecheck generates checks for AMDGPU only; use LLVM's script", name_runs(&[*run]))]
    OtherTarget { run: RunIndex, target: String },
    #[error("{} names no target; add -mtriple=TRIPLE", name_runs(&[*run]))]
    NoTarget { run: RunIndex },
    #[error("{} names the triple {triple}, which needs LLVM {major} or later", name_runs(&[*run]))]
    NeedsNewerCompiler {
        run: RunIndex,
        triple: String,
        major: u32,
    },
    #[error(
        "no RUN line pipes llc, opt or llvm-mc into FileCheck; add one, such as `RUN: llc -mtriple=TRIPLE < %s | FileCheck %s`"
    )]
    NoRuns,
    #[error("the test defines no function named {name}")]
    NoSuchFunction { name: String },
    #[error("the template of instructions cannot be used: {message}")]
    BadTemplate {
        range: Range<usize>,
        message: String,
    },
    #[error("the RUN lines cannot be read: {message}")]
    BrokenScript {
        range: Range<usize>,
        message: String,
    },
}

impl Refusal {
    pub fn recourse(&self) -> Option<Recourse> {
        match self {
            Refusal::HandWritten => Some(Recourse::Convert),
            Refusal::NeedsNewerCompiler { .. } => Some(Recourse::ChooseCompiler),
            _ => None,
        }
    }
}

/// Such as `RUN lines 1, 2 and 4`.
pub fn name_runs(runs: &[RunIndex]) -> String {
    let numbers: Vec<String> = runs.iter().map(|run| (run.0 + 1).to_string()).collect();
    match numbers.as_slice() {
        [most @ .., last] if !most.is_empty() => {
            format!("RUN lines {} and {last}", most.join(", "))
        }
        _ => format!("RUN line {}", numbers.concat()),
    }
}
