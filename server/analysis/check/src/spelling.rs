//! Finds the word that a misspelt one was meant to be.

/// The closest of `known`, if at most `most` insertions, deletions, changes or swaps away.
pub fn nearest<'a>(
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
    most: usize,
) -> Option<&'a str> {
    let close = known
        .into_iter()
        .filter(|known| known.len().abs_diff(word.len()) <= most);
    let distances = close.map(|known| (strsim::osa_distance(word, known), known));
    distances
        .filter(|(distance, _)| *distance <= most)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, known)| known)
}
