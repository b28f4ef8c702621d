//! What one document's checks remember, so that the work on an edit follows the size of the edit.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use wavecheck_memo::{Digest, Generations};

use crate::{
    block::BlockResult,
    chunk::{self, Chunk, ChunkSummary},
    options::Rules,
};

/// Two texts are checked in turn: the one being edited, and the generator's new version of it.
const TEXTS: usize = 2;
/// How many sets of options are remembered, which is more than a test has.
const RUNS: usize = 128;

/// What earlier checks of one document have worked out. It never changes a result.
#[derive(Default)]
pub struct MatchMemo {
    /// Holding a text keeps its address from being reused, so the address identifies it.
    texts: Mutex<Vec<(Bytes, Arc<[Chunk]>)>>,
    runs: Mutex<Generations<Rules, Arc<Mutex<RunMemo>>>>,
}

/// What holds for one set of options.
#[derive(Default)]
pub(crate) struct RunMemo {
    pub summaries: Generations<Digest, Arc<ChunkSummary>>,
    /// By the hashes of a block's directives and of its part of the input.
    pub blocks: Generations<(Digest, Digest), Arc<BlockResult>>,
}

impl MatchMemo {
    pub(crate) fn chunks(&self, text: &Bytes) -> Arc<[Chunk]> {
        let mut texts = self.texts.lock();
        let known = texts
            .iter()
            .position(|(known, _)| std::ptr::eq(&known[..], &text[..]));
        let entry = match known {
            Some(index) => texts.remove(index),
            None => (text.clone(), chunk::split(text).into()),
        };
        texts.insert(0, entry);
        texts.truncate(TEXTS);
        texts[0].1.clone()
    }

    pub(crate) fn run(&self, rules: &Rules) -> Arc<Mutex<RunMemo>> {
        let mut runs = self.runs.lock();
        let run = runs.get(rules).unwrap_or_default();
        runs.insert(rules.clone(), run.clone());
        runs.age_beyond(RUNS);
        run
    }
}
