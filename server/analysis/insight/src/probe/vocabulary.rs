//! The processors, features, flags, passes and intrinsics that a toolchain knows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wavecheck_check::{Subtargets, flag_names, pass_names};
use wavecheck_navigation::Vocabulary;
use wavecheck_runner::{Cancelled, RunError, Runner, Ticket};
use wavecheck_script::Architecture;

use super::ProbeCache;

impl ProbeCache {
    /// Asks the toolchain the first time. What it cannot tell stays empty.
    pub fn vocabulary(
        &self,
        runner: &Runner,
        ticket: &Ticket,
    ) -> Result<Arc<Vocabulary>, Cancelled> {
        let accident = &AtomicBool::new(false);
        self.vocabularies
            .get_or_find(runner.identity(), accident, || {
                let subtargets = or_empty(Subtargets::of(runner, ticket), accident)?;
                let cpus = [Architecture::Gcn, Architecture::R600].map(|it| subtargets.cpus(it));
                Ok(Vocabulary {
                    archs: subtargets.archs().into_iter().collect(),
                    cpus: sorted(cpus.into_iter().flatten().map(String::as_str)),
                    features: sorted(subtargets.features()),
                    llc_flags: or_empty(flag_names(runner, "llc", ticket), accident)?
                        .into_iter()
                        .collect(),
                    passes: or_empty(pass_names(runner, ticket), accident)?
                        .into_iter()
                        .collect(),
                    intrinsics: runner.toolchain().intrinsics().unwrap_or_default(),
                })
            })
    }
}

fn or_empty<T: Default>(
    answer: Result<T, RunError>,
    accident: &AtomicBool,
) -> Result<T, Cancelled> {
    accident.fetch_or(
        answer.as_ref().is_err_and(RunError::may_be_accident),
        Ordering::Relaxed,
    );
    match answer {
        Err(RunError::Cancelled) => Err(Cancelled),
        answer => Ok(answer.unwrap_or_default()),
    }
}

fn sorted<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let words: std::collections::BTreeSet<&str> = words.collect();
    words.into_iter().map(String::from).collect()
}
