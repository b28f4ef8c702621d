//! Reduces a draft to the checks of some functions, and those of the globals that go with them.
//!
//! Variables for attribute groups and metadata are numbered across the test, so a change to one function can rename
//! those of the others. Such a renaming follows too: it expects nothing new, and without it the checks would not fit
//! together.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    check::Suffix,
    draft::Section,
    edits::hunks,
    input::Input,
    ir::{labelled_function, without_global_variables},
    line::{lines, push_line},
};

/// Takes what is not to be regenerated out of `sections`. Tells for each whether it holds a function that stays stale.
pub(super) fn narrow(
    input: &Input,
    only: &BTreeSet<BString>,
    sections: &mut [Section],
) -> Vec<bool> {
    let old = |section: &Section| &input.text[section.old.clone()];
    let is_chosen = |section: &Section| {
        section
            .function
            .as_ref()
            .is_some_and(|name| only.contains(name))
    };
    let chosen_change = sections
        .iter()
        .any(|section| is_chosen(section) && section.new.is_some());
    let others = sections
        .iter()
        .filter(|section| section.function.is_some() && !is_chosen(section));
    let others: Vec<[&[u8]; 2]> = others.map(|section| versions(input, section)).collect();
    let renames = chosen_change && is_one_renaming(input, &others);

    let between: Vec<_> = (sections.iter().enumerate())
        .filter(|(_, section)| section.function.is_none() && section.new.is_some())
        .map(|(index, section)| {
            let merged = merge(
                [0, 1].map(|version| {
                    let functions = sections.iter().filter_map(|section| {
                        Some((
                            section.function.as_ref()?.as_slice(),
                            versions(input, section)[version],
                        ))
                    });
                    let mut entries = entries(input, versions(input, section)[version]);
                    choose(input, &mut entries, functions, only, chosen_change);
                    entries
                }),
                renames,
            );
            let is_same = old(section).lines().eq(merged.lines());
            (index, (!is_same).then(|| merged.into()))
        })
        .collect();
    for (index, new) in between {
        sections[index].new = new;
    }
    let stays_stale = |section: &mut Section| {
        if is_chosen(section) {
            return false;
        }
        section.obstacle = None;
        let before = old(section);
        let stays = |new: &mut bytes::Bytes| !(renames && only_renames(before, new));
        section.function.is_some() && section.new.take_if(stays).is_some()
    };
    sections.iter_mut().map(stays_stale).collect()
}

/// A section's old and new text.
fn versions<'a>(input: &'a Input, section: &'a Section) -> [&'a [u8]; 2] {
    let old = &input.text[section.old.clone()];
    [old, section.new.as_deref().unwrap_or(old)]
}

fn only_renames(old: &[u8], new: &[u8]) -> bool {
    let shape = |line| without_global_variables(line).0;
    old.lines().map(shape).eq(new.lines().map(shape))
}

/// Whether the functions that differ only in global variables still share exactly the globals that they shared.
fn is_one_renaming(input: &Input, functions: &[[&[u8]; 2]]) -> bool {
    if !functions
        .iter()
        .any(|[old, new]| old != new && only_renames(old, new))
    {
        return true;
    }
    let (mut new_names, mut old_names) = (FxHashMap::default(), FxHashMap::default());
    let renamed = functions.iter().filter(|[old, new]| only_renames(old, new));
    renamed
        .flat_map(|[old, new]| old.lines().zip(new.lines()))
        .all(|(old, new)| {
            let prefix = input.check(old).map(|check| check.prefix);
            let [old, new] = [old, new].map(|line| without_global_variables(line).1);
            old.into_iter().zip(new).all(|(old, new)| {
                *new_names.entry((prefix, old)).or_insert(new) == new
                    && *old_names.entry((prefix, new)).or_insert(old) == old
            })
        })
}

/// Lines between functions that are replaced together.
struct Entry<'a> {
    /// Equal for an old and a new entry that stand for the same thing.
    key: Vec<u8>,
    lines: Vec<&'a [u8]>,
    subject: Subject<'a>,
    follows: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'a> {
    /// With `--include-generated-funcs`, its checks stand at the end of the test.
    Function(&'a [u8]),
    /// The name of a global, or of the variable for it.
    Global(&'a [u8]),
    /// The `;.` around the checks of globals.
    Fence,
    Other,
}

fn entries<'a>(input: &Input, text: &'a [u8]) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry> = Vec::new();
    // The check of a function's attributes stands above its label.
    let mut above = Vec::new();
    for line in text.lines() {
        let check = input.check(line);
        let in_function = entries
            .last_mut()
            .filter(|last| matches!(last.subject, Subject::Function(_)));
        let (key, subject) = match (check, in_function) {
            (Some(check), _) if check.pattern.starts_with(b"Function Attrs: ") => {
                above.push(line);
                continue;
            }
            (Some(check), _) if check.suffix == Suffix::Label => {
                let name = labelled_function(check.pattern).or(check.pattern.strip_suffix(b":"));
                let name = name.unwrap_or(check.pattern);
                (
                    [input.prefixes[check.prefix].as_bytes(), name].join(&b' '),
                    Subject::Function(name),
                )
            }
            (_, Some(function)) if check.is_some() || line.trim_ascii() == b";" => {
                function.lines.push(line);
                continue;
            }
            (Some(check), _) => {
                let defined = check
                    .pattern
                    .split_once_str(" = ")
                    .and_then(|(left, _)| globals_in(left).next());
                (
                    without_global_variables(line).0,
                    defined.map_or(Subject::Other, Subject::Global),
                )
            }
            (None, _) if line.trim_ascii() == b";." => (b";.".to_vec(), Subject::Fence),
            (None, _) => (line.trim_ascii().to_vec(), Subject::Other),
        };
        let lines = above.drain(..).chain([line]).collect();
        entries.push(Entry {
            key,
            lines,
            subject,
            follows: false,
        });
    }
    entries.push(Entry {
        key: Vec::new(),
        lines: above,
        subject: Subject::Other,
        follows: false,
    });
    entries
}

/// The variables for globals in a pattern, and the globals that it names.
fn globals_in(pattern: &[u8]) -> impl Iterator<Item = &[u8]> {
    let names = pattern.split_str("@").skip(1).map(|rest| {
        let end = rest.iter().position(|byte| b" ,()[]}".contains(byte));
        &rest[..end.unwrap_or(rest.len())]
    });
    (without_global_variables(pattern).1.into_iter()).chain(names.filter(|name| !name.is_empty()))
}

/// Marks the chosen functions and the globals that they lead to. If their checks change, a global to which no
/// function leads is taken to belong to them as well.
fn choose<'a>(
    input: &Input,
    entries: &mut [Entry<'a>],
    functions: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    only: &BTreeSet<BString>,
    chosen_change: bool,
) {
    let mut texts: FxHashMap<Subject, Vec<&[u8]>> = FxHashMap::default();
    for entry in entries.iter() {
        texts.entry(entry.subject).or_default().extend(&entry.lines);
    }
    if entries
        .iter()
        .any(|entry| matches!(entry.subject, Subject::Global(_)))
    {
        functions
            .for_each(|(name, text)| texts.entry(Subject::Function(name)).or_default().push(text));
    }
    let reached_from = |chosen: bool| {
        let starts = |subject: &Subject| matches!(subject, Subject::Function(name) if only.contains(name.as_bstr()) == chosen);
        let mut pending: Vec<Subject> = texts.keys().copied().filter(starts).collect();
        let mut reached: FxHashSet<Subject> = pending.iter().copied().collect();
        while let Some(subject) = pending.pop() {
            let lines = texts
                .get(&subject)
                .into_iter()
                .flatten()
                .flat_map(|text| lines(text, 0..text.len()));
            let globals = lines
                .filter_map(|line| input.check(line.text))
                .flat_map(|check| globals_in(check.pattern));
            pending.extend(
                globals
                    .map(Subject::Global)
                    .filter(|global| reached.insert(*global)),
            );
        }
        reached
    };
    let (own, others) = (
        reached_from(true),
        std::cell::LazyCell::new(|| reached_from(false)),
    );
    for entry in entries {
        entry.follows = own.contains(&entry.subject)
            || chosen_change
                && matches!(entry.subject, Subject::Global(_))
                && !others.contains(&entry.subject);
    }
}

/// The old entries, with those that follow the chosen functions replaced by the new.
fn merge([old, new]: [Vec<Entry>; 2], renames: bool) -> Vec<u8> {
    let [old_keys, new_keys] = [&old, &new].map(|entries| {
        entries
            .iter()
            .map(|entry| &entry.key[..])
            .collect::<Vec<_>>()
    });
    let mut kept: Vec<&Entry> = Vec::new();
    let mut from = (0, 0);
    for (before, after) in hunks(&old_keys, &new_keys)
        .into_iter()
        .chain([(old.len()..old.len(), new.len()..new.len())])
    {
        for (old, new) in old[from.0..before.start].iter().zip(&new[from.1..]) {
            let is_renamed = renames && matches!(new.subject, Subject::Global(_));
            kept.push(if new.follows || is_renamed { new } else { old });
        }
        from = (before.end, after.end);
        let (old, new) = (&old[before], &new[after]);
        let moves_fences = old.iter().chain(new).any(|entry| entry.follows)
            && old
                .iter()
                .all(|entry| entry.follows || !matches!(entry.subject, Subject::Global(_)));
        let follows =
            |entry: &&Entry| entry.follows || moves_fences && entry.subject == Subject::Fence;
        kept.extend(old.iter().filter(|entry| !follows(entry)));
        kept.extend(new.iter().filter(follows));
    }
    let mut text = Vec::new();
    kept.iter()
        .flat_map(|entry| &entry.lines)
        .for_each(|line| push_line(&mut text, &[line]));
    text
}
