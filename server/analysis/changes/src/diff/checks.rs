//! One version of a test's directives, sorted by function and by who wrote them.

use std::ops::Range;

use bstr::ByteSlice;
use bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_generate::Generator;
use wavecheck_testfile::{Language, Suffix, TestFile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// Counted from 1.
    pub line: usize,
    /// From the prefix to the end of the pattern.
    text: Bytes,
    prefix: usize,
    pattern: usize,
}

impl Check {
    pub fn directive(&self) -> &[u8] {
        &self.text
    }

    pub fn prefix(&self) -> &[u8] {
        &self.text[..self.prefix]
    }

    pub fn pattern(&self) -> &[u8] {
        &self.text[self.pattern..]
    }
}

/// A function with the text above it, where hand-written checks stand; or the text below the last one.
pub(super) struct Section {
    /// Empty below the last function.
    pub name: Vec<u8>,
    pub range: Range<usize>,
    pub function: Range<usize>,
    line: usize,
}

#[derive(Default)]
pub(super) struct FunctionChecks {
    pub generated: Vec<Check>,
    pub hand_written: Vec<Check>,
}

pub(super) struct Version<'a> {
    pub file: &'a TestFile,
    pub sections: Vec<Section>,
    by_name: FxHashMap<Vec<u8>, usize>,
    /// The prefixes of the RUN lines that a generator writes checks for.
    generated: FxHashSet<&'a [u8]>,
}

impl<'a> Version<'a> {
    pub fn of(file: &'a TestFile) -> Version<'a> {
        let text = file.text();
        let is_mir = file.language() == Language::Mir;
        let is_mc = file.language().is_mc();
        let items = file
            .checked_items()
            .filter(|item| is_mc || item.is_ir() != is_mir);
        // A statement's checks follow it.
        let next_starts =
            (items.clone().skip(1).map(|item| item.range().start)).chain([text.len()]);
        let functions = items.zip(next_starts).map(|(item, next)| {
            let Range { start, end } = item.range();
            (
                item.name().into_owned(),
                start..if is_mc { next } else { end },
            )
        });
        let (mut start, mut line) = (0, 1);
        let sections =
            functions
                .chain([(Vec::new(), text.len()..text.len())])
                .map(|(name, function)| {
                    let range = std::mem::replace(&mut start, function.end)..function.end;
                    let lines = memchr::memchr_iter(b'\n', &text[range.clone()]).count();
                    line += lines;
                    Section {
                        name,
                        range,
                        function,
                        line: line - lines,
                    }
                });
        let sections: Vec<Section> = sections.collect();

        // The generators for functions label their checks, and pass over a RUN line that expects a failure.
        let labels = file
            .directives_with(b"-LABEL")
            .map(|label| &text[label.prefix]);
        let has_note = !Generator::of_notes(text).is_ok_and(|generators| generators.is_empty());
        let labelled: FxHashSet<&[u8]> = if has_note {
            labels.collect()
        } else {
            Default::default()
        };
        let prefixes = (file.script().runs().iter())
            .map(|run| run.prefixes.iter().map(|prefix| prefix.name.as_bytes()))
            .filter(|prefixes| {
                has_note && is_mc || prefixes.clone().any(|prefix| labelled.contains(prefix))
            });
        Version {
            file,
            by_name: (sections.iter().enumerate())
                .map(|(index, it)| (it.name.clone(), index))
                .collect(),
            sections,
            generated: prefixes.flatten().collect(),
        }
    }

    pub fn section(&self, name: &[u8]) -> Option<&Section> {
        self.by_name.get(name).map(|&index| &self.sections[index])
    }

    /// The line on which the section's function begins.
    pub fn line_of(&self, section: &Section) -> usize {
        let above = &self.file.text()[section.range.start..section.function.start];
        section.line + memchr::memchr_iter(b'\n', above).count()
            - usize::from(section.name.is_empty() && above.ends_with(b"\n"))
    }

    /// The checks of the sections whose text is not in `other`, by function. The empty name has those of none.
    pub fn checks_that_differ(&self, other: &Version) -> FxHashMap<Vec<u8>, FunctionChecks> {
        let text = self.file.text();
        let is_same = |section: &Section| {
            let theirs = other.section(&section.name);
            theirs.is_some_and(|it| {
                other.file.text()[it.range.clone()] == text[section.range.clone()]
            })
        };
        let mut found: FxHashMap<Vec<u8>, FunctionChecks> = FxHashMap::default();
        for section in self.sections.iter().filter(|section| !is_same(section)) {
            let (mut counted, mut line) = (section.range.start, section.line);
            // With `--include-generated-funcs`, the checks of all functions follow the code.
            let mut labelled: &[u8] = b"";
            let mut own = FunctionChecks::default();
            for directive in self
                .file
                .directives(section.range.clone())
                .filter(|it| it.enabled)
            {
                let Range { start, end } = directive.range;
                line += memchr::memchr_iter(b'\n', &text[counted..start]).count();
                counted = start;
                let check = Check {
                    line,
                    text: text.slice(start..end),
                    prefix: directive.prefix.len(),
                    pattern: directive.pattern.start - start,
                };
                if section.name.is_empty() && directive.suffix == Suffix::Label {
                    labelled = name_in_label(&text[directive.pattern.clone()]);
                }
                let is_generated = self.generated.contains(check.prefix())
                    && !matches!(
                        directive.suffix,
                        Suffix::Not | Suffix::Dag | Suffix::Count(_)
                    );
                match () {
                    // This is how the generators keep an unused prefix.
                    _ if check.pattern() == b"{{.*}}"
                        && (section.name.is_empty() || self.file.language().is_mc()) => {}
                    _ if !is_generated => own.hand_written.push(check),
                    _ if section.function.contains(&start) => own.generated.push(check),
                    _ => found
                        .entry(labelled.to_vec())
                        .or_default()
                        .generated
                        .push(check),
                }
            }
            let checks = found.entry(section.name.clone()).or_default();
            checks.generated.append(&mut own.generated);
            checks.hand_written.append(&mut own.hand_written);
        }
        found
    }
}

/// The function that `f:`, `name: f` or `define void @f(` names.
fn name_in_label(pattern: &[u8]) -> &[u8] {
    let name = pattern
        .strip_prefix(b"name:")
        .unwrap_or(pattern)
        .trim_ascii();
    let name = name.rsplit_once_str("@").map_or(name, |(_, name)| name);
    name.split(|byte| b":(".contains(byte))
        .next()
        .unwrap_or_default()
}
