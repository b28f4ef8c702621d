//! Spreads work that mostly waits for compilers over a few threads.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Maps `items` on up to `threads` threads, this one included, and on fewer if no more can be had.
/// Earlier items start first; results keep their order.
pub fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices
            .map_while(|index| Some((index, work(items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads.min(items.len()))
            .map_while(|_| {
                std::thread::Builder::new()
                    .spawn_scoped(scope, take_turns)
                    .ok()
            })
            .collect();
        let mut results = take_turns();
        for other in others {
            results.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
