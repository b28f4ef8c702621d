//! The log: each job with its time, and why a test was compiled whole.

use std::io::{self, Write};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;

const VARIABLE: &str = "WAVECHECK_LOG";

/// Gives `sink` each line at the level that `WAVECHECK_LOG` names. Without that, `is_on` chooses between `info`
/// and nothing.
pub fn start_log(is_on: bool, sink: impl Fn(&str) + Clone + Send + Sync + 'static) {
    let level = match std::env::var(VARIABLE)
        .ok()
        .filter(|level| !level.is_empty())
    {
        Some(level) => level.parse().unwrap_or_else(|cause| {
            sink(&format!("{VARIABLE}: {cause}"));
            LevelFilter::INFO
        }),
        None if is_on => LevelFilter::INFO,
        None => return,
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_target(false)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(move || Lines(sink.clone()));
    let ours = Targets::new().with_target("wavecheck", level);
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(ours).with(lines),
    );
}

/// The formatter writes each line in one piece.
struct Lines<F>(F);

impl<F: Fn(&str)> Write for Lines<F> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0(wavecheck_check::printable(line).trim());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
