//! How one function changed for the RUN lines that share its checks.

use std::collections::BTreeMap;
use std::fmt;

use bstr::BString;
use serde::Serialize;
use wavecheck_check::printable;
use wavecheck_generate::{Change, Stale};
use wavecheck_output::Instruction;
use wavecheck_script::RunIndex;
use wavecheck_testfile::{Language, TestFile};

use crate::block::Block;
use crate::dataflow::{self, Dataflow, ReturnRegisters};
use crate::{Attention, Concern, Figures, attention, statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    Worse,
    Better,
    /// The checks changed, and the figures are the same or cancel out.
    Even,
    /// Only the names of registers changed: every instruction takes the values that it took.
    Renumbered,
}

/// How one function changed, for the RUN lines that share its checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// In a test of `llvm-mc`, a statement.
    pub function: String,
    pub language: Language,
    pub runs: Vec<RunIndex>,
    /// That of the new checks.
    pub prefix: String,
    pub old: Figures,
    pub new: Figures,
    pub trend: Trend,
    /// Gravest first.
    pub attention: Vec<Attention>,
}

impl Difference {
    /// `None` if the instructions and costs are the same, or one side has none.
    pub(crate) fn between(
        (function, language): (&[u8], Language),
        (prefix, runs): (&[u8], Vec<RunIndex>),
        [before, after]: [&Block; 2],
        results: ReturnRegisters,
    ) -> Option<Difference> {
        let (old, new, dataflow, mut attention);
        if language.is_mc() {
            attention = vec![statement::compare(before, after)?];
            (old, new, dataflow) = (Figures::default(), Figures::default(), Dataflow::Unknown);
        } else {
            let [was, is] =
                [before, after].map(|block| block.instruction_lines().chain(block.costs()));
            if was.clone().next().is_none() || is.clone().next().is_none() || was.eq(is) {
                return None;
            }
            (old, new) = (Figures::of(before), Figures::of(after));
            dataflow = match before.costs().next() {
                Some(_) => Dataflow::Unknown,
                None => dataflow::compare(before, after, results),
            };
            attention = attention::between(before, after);
        }
        if let Dataflow::Differs(line) = dataflow {
            let opcode = Instruction::parse(&after.lines[line].text, after.syntax).opcode;
            let (concern, detail) = (
                Concern::Dataflow,
                if after.lines[line].text.ends_with("s[30:31]") {
                    "result"
                } else {
                    opcode
                }
                .to_owned(),
            );
            attention.insert(0, Attention { concern, detail });
        }
        Some(Difference {
            function: printable(function),
            language,
            runs,
            prefix: printable(prefix),
            old,
            new,
            trend: match (new - old).weight() {
                _ if dataflow == Dataflow::Same => Trend::Renumbered,
                1.. => Trend::Worse,
                0 => Trend::Even,
                _ => Trend::Better,
            },
            attention,
        })
    }

    /// Such as `@f`.
    pub fn mention(&self) -> String {
        self.language.mention(&self.function)
    }

    pub(crate) fn delta(&self) -> Figures {
        self.new - self.old
    }

    /// The least is that of the worst figures.
    pub fn rank_by_figures(&self) -> impl Ord + use<> {
        (self.trend, -self.delta().weight().abs())
    }

    /// Those that need attention come first, whatever their trend, and among them those that lost something.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        let gravest = self.attention.first();
        let gravest = gravest.map(|it| {
            (
                it.concern,
                !it.detail.starts_with('-'),
                self.delta().waits >= 0,
            )
        });
        (gravest.is_none(), gravest, self.rank_by_figures())
    }

    /// Such as `barriers (-s_wait_storecnt 0x0), waits`.
    pub(crate) fn reasons(&self) -> String {
        let reasons = self
            .attention
            .iter()
            .enumerate()
            .map(|(index, it)| match index {
                0 => format!("{} ({})", it.concern.name(), it.detail),
                _ => it.concern.name().to_owned(),
            });
        Vec::from_iter(reasons).join(", ")
    }
}

/// Such as `+3 instructions, -1 VGPR`, or `same figures, look at dataflow`.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.language.is_mc() {
            return f.write_str(&self.reasons());
        }
        let figures = self
            .delta()
            .values()
            .into_iter()
            .zip(Figures::NAMES)
            .filter(|(delta, _)| *delta != 0);
        let name = |delta: i64, plural: &'static str| {
            (plural.strip_suffix('s').filter(|_| delta.abs() == 1)).unwrap_or(plural)
        };
        let mut parts: Vec<String> = figures
            .map(|(delta, plural)| format!("{delta:+} {}", name(delta, plural)))
            .collect();
        match self.trend {
            Trend::Renumbered => parts.insert(0, "registers renumbered".into()),
            _ if parts.is_empty() => parts.push("same figures".into()),
            _ => {}
        }
        let concerns = Vec::from_iter(self.attention.iter().map(|it| it.concern.name()));
        parts.extend((!concerns.is_empty()).then(|| format!("look at {}", concerns.join(" and "))));
        f.write_str(&parts.join(", "))
    }
}

/// The differences in one function, worst first. Checks that are only added or only removed have none.
///
/// `versions` are the test that `change` is for and, if its prefixes changed, the regenerated one.
pub fn differences(change: &Change, versions: &[&TestFile]) -> Vec<Difference> {
    let (Some(function), Some(file)) = (&change.function, versions.first()) else {
        return Vec::new();
    };
    // Checks may move from one prefix to another, so a RUN line's are those of all its prefixes.
    let mut runs_by_blocks: BTreeMap<Vec<usize>, Vec<RunIndex>> = BTreeMap::new();
    for run in file.script().runs() {
        let prefixes = || {
            versions
                .iter()
                .filter_map(|version| version.script().run(run.index))
                .flat_map(|run| &run.prefixes)
        };
        let blocks = (0..change.stale.len())
            .filter(|&block| prefixes().any(|prefix| prefix.name == change.stale[block].prefix));
        runs_by_blocks
            .entry(blocks.collect())
            .or_default()
            .push(run.index);
    }
    let difference = |(blocks, runs): (Vec<usize>, Vec<RunIndex>)| {
        let blocks: Vec<&Stale> = blocks.iter().map(|&block| &change.stale[block]).collect();
        let read = |side: fn(&Stale) -> &[BString]| {
            Block::read(
                blocks
                    .iter()
                    .flat_map(|block| side(block))
                    .map(|it| it.as_slice()),
            )
        };
        let prefix = blocks
            .iter()
            .max_by_key(|block| block.new.len())?
            .prefix
            .as_bytes();
        let sides = [&read(|block| &block.old), &read(|block| &block.new)];
        Difference::between(
            (function, file.language()),
            (prefix, runs),
            sides,
            ReturnRegisters::of(file, change.range.clone()),
        )
    };
    let mut differences: Vec<Difference> =
        runs_by_blocks.into_iter().filter_map(difference).collect();
    differences.sort_by_key(|difference| (difference.rank(), difference.runs[0]));
    differences
}
