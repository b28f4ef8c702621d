//! What regenerating did to each function, measured from its old checks and its new.

mod figures;
mod report;

use std::collections::BTreeMap;
use std::fmt;

use bstr::BString;
use serde::Serialize;
use wavecheck_check::printable;
use wavecheck_generate::{Change, Stale};
use wavecheck_script::{RunIndex, Script};

pub use figures::Figures;
pub use report::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    Worse,
    Better,
    /// The checks changed, and the figures are the same or cancel out.
    Even,
    /// Only the numbers of registers changed.
    Renumbered,
}

/// How one function changed, for the RUN lines that share its checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub function: String,
    pub runs: Vec<RunIndex>,
    /// That of the new checks.
    pub prefix: String,
    pub old: Figures,
    pub new: Figures,
    pub trend: Trend,
}

impl Difference {
    /// The least is that of the worst figures.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.trend, -self.delta().weight().abs())
    }

    fn delta(&self) -> Figures {
        self.new - self.old
    }
}

/// Such as `+3 instructions, -1 VGPRs`.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = self
            .delta()
            .values()
            .into_iter()
            .zip(Figures::NAMES)
            .filter(|(delta, _)| *delta != 0);
        let name = |delta: i64, plural: &'static str| {
            &plural[..plural.len() - usize::from(delta.abs() == 1)]
        };
        let mut parts: Vec<String> = figures
            .map(|(delta, plural)| format!("{delta:+} {}", name(delta, plural)))
            .collect();
        match self.trend {
            Trend::Renumbered => parts.insert(0, "registers renumbered".into()),
            _ if parts.is_empty() => parts.push("same figures".into()),
            _ => {}
        }
        f.write_str(&parts.join(", "))
    }
}

/// The differences in one function, worst first. Checks that are only added or only removed have none.
///
/// `scripts` are the test's before and, if its prefixes changed, after.
pub fn differences(change: &Change, scripts: &[&Script]) -> Vec<Difference> {
    let Some(function) = &change.function else {
        return Vec::new();
    };
    // Checks may move from one prefix to another, so a RUN line's are those of all its prefixes.
    let mut runs_by_blocks: BTreeMap<Vec<usize>, Vec<RunIndex>> = BTreeMap::new();
    for run in scripts.first().map_or(&[][..], |script| script.runs()) {
        let prefixes = || {
            scripts
                .iter()
                .filter_map(|script| script.run(run.index))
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
        let patterns = |side: fn(&Stale) -> &[BString]| {
            blocks
                .iter()
                .flat_map(|block| side(block))
                .map(|pattern| pattern.as_slice())
                .collect::<Vec<_>>()
        };
        let (before, after) = (patterns(|block| &block.old), patterns(|block| &block.new));
        let (old, new) = (
            figures::instructions(&before),
            figures::instructions(&after),
        );
        let longest = blocks.iter().max_by_key(|block| block.new.len())?;
        if old.is_empty() || new.is_empty() || old == new {
            return None;
        }
        let is_renumbering = figures::is_renumbering(&old, &new);
        let (old, new) = (Figures::of(&before), Figures::of(&after));
        let trend = match (new - old).weight() {
            _ if is_renumbering => Trend::Renumbered,
            1.. => Trend::Worse,
            0 => Trend::Even,
            _ => Trend::Better,
        };
        Some(Difference {
            function: printable(function),
            runs,
            prefix: printable(longest.prefix.as_bytes()),
            old,
            new,
            trend,
        })
    };
    let mut differences: Vec<Difference> =
        runs_by_blocks.into_iter().filter_map(difference).collect();
    differences.sort_by_key(|difference| {
        (
            difference.trend,
            -difference.delta().weight().abs(),
            difference.runs[0],
        )
    });
    differences
}
