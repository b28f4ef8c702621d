//! Removing a function attribute changes no RUN line's output.
//!
//! Attributes that came with reduced or copied IR hide the ones that matter. Each is proved by compiling without it,
//! alone and together with the others that are reported. Never reported are `strictfp`, which constrained intrinsics
//! require; one that another group sets to a different value, as the contrast is what is tested; and those of a
//! definition that `opt` reads, as its passes may be meant to remove or infer them. This is a hint.
//!
//! Fix: quick fixes remove one or all. `--fix` never deletes attributes.

use bstr::ByteSlice;
use bytes::Bytes;
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::{Item, ItemKind, Reference, SymbolKind, TestFile};
use wavecheck_tidy::attributes;

use crate::lint::proof::{Prover, Unproved, only_compilers_read, removable};
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::commands;

pub(super) const LINT: Lint = Lint {
    code: "unneeded-attribute",
    rule: Rule::Proof(prove),
};

/// Where an attribute is written: the index of an item, and which of that item's attributes it is.
type Place = (usize, usize);

/// One attribute of a group, or all the uses of one in the heads of functions.
type Candidate = Vec<Place>;

fn prove(subject: &Subject, prover: &Prover) -> Result<Vec<Finding>, Unproved> {
    let file = subject.file;
    let unneeded: Vec<Candidate> = prover.remembered(LINT.code, || {
        let candidates = candidates(file);
        if candidates.is_empty() || !only_compilers_read(file) {
            return Ok(Vec::new());
        }
        let originals = prover.originals(candidates.len() + 1, |_, job| job.source().is_some())?;
        removable(&candidates, |gone| {
            let text = Bytes::from(apply(subject.text, &deletions(file, gone)));
            Ok(!originals.is_empty()
                && prover.changes_nothing(
                    originals
                        .iter()
                        .map(|original| (original, original.job.with_source(text.clone()))),
                )?)
        })
    })?;

    let range = |candidate: &Candidate| {
        attributes(file, &file.items()[candidate[0].0]).swap_remove(candidate[0].1)
    };
    let name = |candidate: &Candidate| {
        let (written, item) = (
            subject.text[range(candidate)].as_bstr(),
            &file.items()[candidate[0].0],
        );
        match item.kind() {
            ItemKind::AttributeGroup => format!("`{written}` of #{}", item.name().as_bstr()),
            _ => format!("`{written}`"),
        }
    };
    let each = unneeded
        .chunks(1)
        .map(|one| (name(&one[0]), deletions(file, one)));
    Ok(Vec::from_iter(Finding::unneeded(
        LINT.code,
        unneeded.iter().map(range),
        ", ",
        each.collect(),
        ("all unneeded attributes", deletions(file, &unneeded)),
    )))
}

fn candidates(file: &TestFile) -> Vec<Candidate> {
    let mut found: Vec<(&[u8], bool, Candidate)> = Vec::new();
    let has_opt = commands(file, &["opt"]).next().is_some();
    let is_on_definition = |item: &Item| {
        item.is_function()
            || item.kind() == ItemKind::AttributeGroup && users(file, item).any(Item::is_function)
    };
    for (index, item) in file
        .items()
        .iter()
        .enumerate()
        .filter(|(_, item)| !(has_opt && is_on_definition(item)))
    {
        let is_inline = item.kind() != ItemKind::AttributeGroup;
        for (ordinal, range) in attributes(file, item).into_iter().enumerate() {
            let written = &file.text()[range];
            match found
                .iter_mut()
                .find(|(other, was_inline, _)| is_inline && *was_inline && *other == written)
            {
                Some((.., places)) => places.push((index, ordinal)),
                None => found.push((written, is_inline, vec![(index, ordinal)])),
            }
        }
    }
    let key = |written| <[u8]>::split_once_str(written, "=").map(|(key, _)| key);
    let has_contrast = |written| {
        key(written).is_some()
            && found
                .iter()
                .any(|(other, ..)| *other != written && key(other) == key(written))
    };
    found
        .iter()
        .filter(|(written, ..)| !has_contrast(written) && *written != b"strictfp")
        .map(|(.., places)| places.clone())
        .collect()
}

fn users<'a>(file: &'a TestFile, group: &'a Item) -> impl Iterator<Item = &'a Item> {
    let name = group.name();
    let is_group =
        move |used: &Reference| used.kind == SymbolKind::AttributeGroup && used.name == *name;
    file.items()
        .iter()
        .filter(move |user| user.references().iter().any(&is_group))
}

fn deletions(file: &TestFile, gone: &[Candidate]) -> Vec<Edit> {
    let (text, mut places) = (file.text(), gone.concat());
    places.sort_unstable();
    let mut edits = Vec::new();
    for places in places.chunk_by(|a, b| a.0 == b.0) {
        let item = &file.items()[places[0].0];
        let all = attributes(file, item);
        if item.kind() != ItemKind::AttributeGroup || places.len() < all.len() {
            edits.extend(
                places
                    .iter()
                    .map(|&(_, ordinal)| Edit::delete_word(text, all[ordinal].clone())),
            );
            continue;
        }
        // LLVM rejects an empty group, so it goes with all its uses.
        edits.push(Edit::delete(item.range()));
        let name = item.name();
        let symbols = users(file, item)
            .flat_map(Item::module_symbols)
            .filter(|symbol| symbol.kind == SymbolKind::AttributeGroup && !symbol.is_definition);
        edits.extend(
            symbols
                .filter(|symbol| symbol.name(text) == name)
                .map(|symbol| Edit::delete_word(text, symbol.range)),
        );
    }
    edits
}
