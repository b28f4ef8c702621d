//! Pairs equal lines of the old and the new checks.
//!
//! Which pairs are chosen decides the variables' names, so a general diff will not do: the limit on
//! repeated lines and the way ties fall are those of LLVM's script.

use std::{cmp::Reverse, collections::BTreeSet, hash::Hash};

use rustc_hash::FxHashMap;

/// Indices of an old and a new line.
pub(super) type Pair = (usize, usize);

/// Indexes what is kept for the old and for the new checks.
pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;

/// Old and new lines, grouped by equality.
///
/// In a chain of like instructions each alignment names one variable, which tells apart one more line. So lines can
/// be changed and removed here, and an alignment costs only as much as the pairs that it considers.
pub(super) struct Aligner<T> {
    class_of: FxHashMap<T, usize>,
    /// The old and the new lines of each class.
    classes: Vec<[BTreeSet<usize>; 2]>,
    /// The class of each old and new line.
    lines: [FxHashMap<usize, usize>; 2],
    /// The classes that have lines on both sides, by their number of pairs and then their first old line.
    rarest: BTreeSet<(usize, usize, usize)>,
}

impl<T: Hash + Eq> Aligner<T> {
    pub fn new() -> Self {
        Aligner {
            class_of: FxHashMap::default(),
            classes: Vec::new(),
            lines: Default::default(),
            rarest: BTreeSet::new(),
        }
    }

    /// Adds a line, or changes it.
    pub fn set(&mut self, side: usize, line: usize, content: T) {
        self.remove(side, line);
        let class = *self.class_of.entry(content).or_insert_with(|| {
            self.classes.push(Default::default());
            self.classes.len() - 1
        });
        self.lines[side].insert(line, class);
        self.change(class, |lines| lines[side].insert(line));
    }

    pub fn remove(&mut self, side: usize, line: usize) {
        if let Some(class) = self.lines[side].remove(&line) {
            self.change(class, |lines| lines[side].remove(&line));
        }
    }

    fn change(&mut self, class: usize, change: impl FnOnce(&mut [BTreeSet<usize>; 2]) -> bool) {
        let rank = |[old, new]: &[BTreeSet<usize>; 2]| {
            new.first()
                .and(old.first())
                .map(|&first| (old.len() * new.len(), first, class))
        };
        let lines = &mut self.classes[class];
        if let Some(rank) = rank(lines) {
            self.rarest.remove(&rank);
        }
        change(lines);
        self.rarest.extend(rank(lines));
    }

    /// A longest chain of pairs that ascends on both sides. Equal lines are paired in every way, rarest lines first,
    /// until there are twice as many pairs as lines.
    pub fn align(&self) -> Vec<Pair> {
        let budget = 2 * (self.lines[OLD].len() + self.lines[NEW].len());
        let mut pairs = Vec::new();
        for &(count, _, class) in &self.rarest {
            if pairs.len() + count > budget {
                break;
            }
            let [olds, news] = &self.classes[class];
            pairs.extend(
                olds.iter()
                    .flat_map(|&old| news.iter().map(move |&new| (old, new))),
            );
        }
        pairs.sort_unstable_by_key(|&(old, new)| (old, Reverse(new)));
        longest_ascent(&pairs)
    }
}

/// Patience sorting on the new index.
fn longest_ascent(pairs: &[Pair]) -> Vec<Pair> {
    let mut pile_tops: Vec<usize> = Vec::new();
    let mut predecessor = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let pile = pile_tops.partition_point(|&top| pairs[top].1 < pair.1);
        predecessor.push(pile.checked_sub(1).map(|left| pile_tops[left]));
        match pile_tops.get_mut(pile) {
            Some(top) => *top = index,
            None => pile_tops.push(index),
        }
    }
    let mut chain: Vec<Pair> =
        std::iter::successors(pile_tops.last().copied(), |&index| predecessor[index])
            .map(|index| pairs[index])
            .collect();
    chain.reverse();
    chain
}
