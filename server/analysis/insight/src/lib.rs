//! What only a live compiler can show about a test: hovers, lenses and views.
//!
//! [`Results`] are the outputs of one version of a test. An [`Insight`] lays them over the text as it is now, which
//! may be a later version. Users always see those outputs. *Probes*, which are further compiles of one function's
//! slice, only say where to look in them, and are remembered by content in a [`ProbeCache`].

mod command_text;
mod counterpart;
mod explain;
mod graph;
mod hover;
mod isa;
mod lens;
mod links;
mod probe;
mod results;
mod stores;
mod view;

pub use explain::{Builds, Explanation, Question};
pub use graph::{Graph, GraphBlock, Stage};
pub use hover::{has_output, prefix_hover, run_at, run_hover};
pub use lens::{Action, Lens, lenses};
pub use probe::{Pass, ProbeCache, Probes};
pub use results::Results;
pub use view::{Pane, View, ViewError, preview};
pub use wavecheck_output::Syntax;

use wavecheck_testfile::TestFile;

/// The current text of a test, with the results to show for it.
pub struct Insight<'a> {
    pub file: &'a TestFile,
    pub results: &'a Results,
    /// `file` does not compile, and `results` are the last good ones.
    pub is_stale: bool,
    pub probes: Probes<'a>,
}
