//! Chooses whose results a hover, a lens or a view shows: the current revision's, or the last good ones.

use std::sync::Arc;

use tower_lsp::lsp_types::Url;
use wavecheck_insight::{Insight, Memo, Probes, Results};

use crate::revision::{Revision, Unavailable};
use crate::server::Server;

/// A snapshot of one document.
pub(crate) struct Outputs {
    pub current: Arc<Revision>,
    last_good: Option<Arc<Revision>>,
    pub memo: Arc<Memo>,
}

impl Server {
    pub fn outputs(&self, uri: &Url) -> Result<Outputs, Unavailable> {
        self.document(uri, |document| Outputs {
            current: document.current.clone(),
            last_good: document.last_good.clone(),
            memo: self.memo.clone(),
        })
    }
}

impl Outputs {
    /// Waits for the current revision's results.
    pub fn latest<'a>(&'a self, probes: Probes<'a>) -> Result<Insight<'a>, Unavailable> {
        let current = &self.current.analysis()?.results;
        let good = self.last_good().filter(|_| !current.compiled());
        Ok(Insight {
            file: &self.current.file,
            results: good.unwrap_or(current),
            is_stale: good.is_some(),
            probes,
        })
    }

    /// Never waits. `None` while an edit is being compiled that may change the output for the code at `offset`.
    pub fn at<'a>(&'a self, offset: usize, probes: Probes<'a>) -> Option<Insight<'a>> {
        if self.current.finished_analysis().is_some() {
            return self.latest(probes).ok();
        }
        let test = self.current.test().ok()?;
        Some(Insight {
            file: &self.current.file,
            results: self
                .last_good()
                .filter(|good| good.still_hold(test, offset))?,
            is_stale: false,
            probes,
        })
    }

    fn last_good(&self) -> Option<&Results> {
        Some(&self.last_good.as_ref()?.finished_analysis()?.results)
    }
}
