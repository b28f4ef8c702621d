//! Chooses the prefixes of RUN lines that were copied for another GPU.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use wavecheck_generate::Rewrite;
use wavecheck_script::RunIndex;
use wavecheck_testfile::TestFile;

use super::gpu::Gpu;
use super::names::Names;
use super::{Assignment, Regenerator, UnusedPrefix, runs_with};
use crate::run_line::prefixes_of;

/// The test regenerated, where `copies` are the new lines and still have the prefixes of their originals.
///
/// They get prefixes of their own wherever they differ from the checks that are there, which then stay as they are.
/// But if they differ in only some functions, and sharing the rest is markedly shorter, both sides get narrower ones.
pub(crate) fn for_new_gpu(regenerator: &Regenerator, copies: &[RunIndex]) -> Option<Rewrite> {
    let (file, bodies) = (regenerator.test.file(), regenerator.bodies());
    // For each function on which the old lines of `prefix` agree, whether `copy` agrees too.
    let agreements = |copy: RunIndex, prefix: &str| -> Vec<bool> {
        let mut old = runs_with(file, prefix);
        old.retain(|run| !copies.contains(run) && bodies.contains_key(run));
        let functions = old.first().into_iter().flat_map(|first| &bodies[first]);
        let shared = functions.filter(|(function, body)| {
            old.iter()
                .all(|run| bodies[run].get(*function) == Some(body))
        });
        shared
            .map(|(function, body)| {
                bodies.get(&copy).and_then(|own| own.get(function)) == Some(body)
            })
            .collect()
    };
    let names_before = Names::of(file);
    let assignment = |may_narrow: bool| -> Assignment {
        let (mut names, mut renamed) = (Names::of(file), BTreeMap::new());
        let mut assignment = Assignment::new();
        for &copy in copies {
            let (old, mut new) = (prefixes_of(&file.script().runs()[copy.0]), Vec::new());
            let gpu = names.gpu(copy).cloned();
            let keeps = |prefix: &str| {
                let agreements = agreements(copy, prefix);
                !agreements.contains(&false)
                    || may_narrow
                        && agreements.contains(&true)
                        && has_one_gpu(prefix, file, &names_before, copies)
            };
            let fits = |prefix: &String| {
                !gpu.as_ref().is_some_and(|gpu| gpu.is_excluded_by(prefix)) && keeps(prefix)
            };
            let differs = !old.iter().all(fits);
            for prefix in &old {
                // `GFX12` above `GFX12-SDAG` follows it to the new GPU, unless it has checks to share.
                let is_empty_family = || {
                    names_one_family(prefix, file, &names, copies)
                        && agreements(copy, prefix).is_empty()
                };
                if fits(prefix) && !(differs && is_empty_family()) {
                    new.push(prefix.clone());
                    continue;
                }
                let name = names.for_gpu_of(prefix, copy);
                let exact = gpu
                    .as_ref()
                    .map(|gpu| name.replacen(&gpu.family(), &gpu.exact, 1));
                let claim = || names.claim([name.clone()].into_iter().chain(exact), &name);
                let claimed = renamed.entry(name.clone()).or_insert_with(claim).clone();
                if !new.contains(&claimed) {
                    new.push(claimed);
                }
            }
            assignment.insert(copy, new);
        }
        assignment
    };
    let (apart, shared) = (assignment(false), assignment(true));
    let own = regenerator.assign_and_repair(&apart, UnusedPrefix::Dropped)?;
    let lines = |rewrite: &Rewrite| rewrite.file().text().lines().count();
    let growth = lines(&own).saturating_sub(file.text().lines().count());
    let is_better = |rewrite: &Rewrite| {
        let (new, old) = (rewrite.reported(), own.reported());
        lines(rewrite) + growth / 10 < lines(&own)
            && new.left.len() <= old.left.len()
            && new.conflicts.len() <= old.conflicts.len()
    };
    let sharing =
        (shared != apart).then(|| regenerator.assign_and_repair(&shared, UnusedPrefix::Dropped));
    Some(sharing.flatten().filter(is_better).unwrap_or(own))
}

/// Whether the old lines of `prefix` are all for the family of GPUs that it names.
fn names_one_family(prefix: &str, file: &TestFile, names: &Names, copies: &[RunIndex]) -> bool {
    let mut old = runs_with(file, prefix)
        .into_iter()
        .filter(|run| !copies.contains(run));
    old.all(|run| {
        names
            .gpu(run)
            .map(Gpu::family)
            .is_some_and(|family| prefix.split(['-', '_']).any(|word| word == family))
    })
}

/// Whether the old lines of `prefix` are all for one GPU. Narrowing any other prefix would touch unrelated lines.
fn has_one_gpu(prefix: &str, file: &TestFile, names: &Names, copies: &[RunIndex]) -> bool {
    let old = runs_with(file, prefix)
        .into_iter()
        .filter(|run| !copies.contains(run));
    old.map(|run| names.gpu(run)).collect::<BTreeSet<_>>().len() == 1
}
