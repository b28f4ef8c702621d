//! Sums up the failing checks of a generated test as one short diff for each function.

use std::collections::BTreeMap;

use bstr::BString;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use wavecheck_check::{Checked, printable};
use wavecheck_generate::{Change, Generated, Stale};

/// The first difference is looked for in this many lines, from the first that is not the same.
const WINDOW: usize = 40;

/// A function whose checks fail, and which regenerating changes.
pub struct StaleFunction {
    /// `None` for checks between functions.
    pub name: Option<String>,
    /// Of the first line that changes.
    pub offset: usize,
    /// Those whose checks fail. The lines below are of the first.
    pub prefixes: Vec<String>,
    /// The first lines that regenerating removes, and those that it puts in their place.
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// More changes further down.
    pub goes_on: bool,
    pub(crate) range: std::ops::Range<usize>,
}

pub(crate) fn functions(checked: &Checked, generated: &Generated) -> Vec<StaleFunction> {
    let mut failing: BTreeMap<usize, (&Change, BTreeMap<usize, &Stale>)> = BTreeMap::new();
    for failure in checked.matchings.iter().flat_map(|it| &it.report.failures) {
        let directive = &failure.directive;
        if let Some(change) = generated.change_at(directive.range.start)
            && let Some(stale) = (change.stale.iter()).find(|it| it.prefix == directive.prefix)
        {
            let entry = failing.entry(change.range.start);
            let (_, prefixes) = entry.or_insert((change, BTreeMap::new()));
            prefixes.insert(stale.range.start, stale);
        }
    }
    let functions = failing.into_values().filter_map(|(change, prefixes)| {
        let (&offset, first) = prefixes.first_key_value()?;
        let (removed, added, goes_on) = first_difference(&first.old, &first.new);
        Some(StaleFunction {
            name: change.function.as_ref().map(|name| printable(name)),
            offset,
            prefixes: prefixes.values().map(|it| it.prefix.clone()).collect(),
            removed,
            added,
            goes_on,
            range: change.range.clone(),
        })
    });
    functions.collect()
}

fn first_difference(old: &[BString], new: &[BString]) -> (Vec<String>, Vec<String>, bool) {
    let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[same..], &new[same..]);
    let operations = capture_diff_slices(
        Algorithm::Myers,
        &old[..old.len().min(WINDOW)],
        &new[..new.len().min(WINDOW)],
    );
    let first = operations.iter().find(|it| it.tag() != DiffTag::Equal);
    let (gone, come) = first.map_or((0..0, 0..0), |it| (it.old_range(), it.new_range()));
    let shown = |lines: &[BString]| lines.iter().map(|it| printable(it.trim_ascii())).collect();
    let goes_on = old[gone.end..] != new[come.end..];
    (shown(&old[gone]), shown(&new[come]), goes_on)
}
