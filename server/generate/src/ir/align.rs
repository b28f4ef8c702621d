//! Pairs equal lines of the old and the new checks.
//!
//! Which pairs are chosen decides the variables' names, so a general diff will not do: the limit on
//! repeated lines and the way ties fall are those of LLVM's script.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Indices of an old and a new line.
pub(super) type Pair = (usize, usize);

/// A longest chain of pairs that ascends on both sides.
pub(super) fn align<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Pair> {
    let mut pairs = candidates(old, new);
    pairs.sort_unstable_by_key(|&(old, new)| (old, Reverse(new)));
    longest_ascent(&pairs)
}

/// Every pairing of equal lines, rarest lines first, until there are twice as many as lines.
fn candidates<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Pair> {
    let mut class_of = FxHashMap::default();
    let mut classes: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
    for (index, line) in old.iter().enumerate() {
        let class = *class_of.entry(line).or_insert_with(|| {
            classes.push(Default::default());
            classes.len() - 1
        });
        classes[class].0.push(index);
    }
    for (index, line) in new.iter().enumerate() {
        if let Some(&class) = class_of.get(line) {
            classes[class].1.push(index);
        }
    }
    classes.sort_by_key(|(old, new)| old.len() * new.len());

    let budget = 2 * (old.len() + new.len());
    let mut pairs = Vec::new();
    for (olds, news) in &classes {
        if pairs.len() + olds.len() * news.len() > budget {
            break;
        }
        pairs.extend(
            olds.iter()
                .flat_map(|&old| news.iter().map(move |&new| (old, new))),
        );
    }
    pairs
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
