//! Reads a test's comments and code for the lints, one item at a time, so that an edit costs only its own item.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavecheck_runner::Key;
use wavecheck_script::Edit;
use wavecheck_testfile::{Directive, Item, Suffix, TestFile, Token, TokenKind};

use super::rules::{misspelled_directive, typed_pointer};

/// What one item and the comments above it hold. Offsets count from the start of those comments.
#[derive(Default)]
pub(super) struct Facts {
    /// How many directives each enabled prefix has.
    pub enabled: Vec<(Vec<u8>, usize)>,
    pub disabled: Vec<DisabledBlock>,
    /// Corrections of directives that are misspelt beyond doubt.
    pub typos: Vec<Edit>,
    /// Comments that hold a FileCheck command and are no RUN line.
    pub disabled_commands: Vec<Range<usize>>,
    pub typed_pointers: Vec<Edit>,
    pub undefs: Vec<Range<usize>>,
    pub unnamed: Vec<Range<usize>>,
}

/// Directives on consecutive lines, of one prefix that no RUN line enables.
#[derive(Clone)]
pub(super) struct DisabledBlock {
    pub prefix: String,
    pub range: Range<usize>,
    pub lines: usize,
    /// Something sets it apart from prose such as `; VI: no such instruction`.
    pub is_surely_a_check: bool,
}

/// The facts of the whole test, each with its offset.
pub(super) struct Survey(Vec<(usize, Arc<Facts>)>);

#[derive(Default)]
pub(super) struct SurveyCache(Mutex<FxHashMap<Key, Arc<Facts>>>);

impl SurveyCache {
    pub fn survey(&self, file: &TestFile) -> Survey {
        let (text, prefixes) = (file.text(), Key::of(&file.prefixes()));
        let mut known = self.0.lock();
        let (mut used, mut parts, mut start) = (FxHashMap::default(), Vec::new(), 0);
        used.reserve(known.len());
        for item in file.items().iter().map(Some).chain([None]) {
            let range = start..item.map_or(text.len(), |item| item.range().end);
            let key = Key::of(&(
                prefixes,
                Key::of_bytes(&text[range.clone()]),
                item.map(|item| (item.kind(), item.is_ir())),
            ));
            let facts = known
                .get(&key)
                .cloned()
                .unwrap_or_else(|| Arc::new(Facts::read(file, range.clone(), item)));
            used.insert(key, facts.clone());
            parts.push((start, facts));
            start = range.end;
        }
        *known = used;
        Survey(parts)
    }
}

impl Survey {
    pub fn ranges(
        &self,
        pick: fn(&Facts) -> &Vec<Range<usize>>,
    ) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().flat_map(move |(start, facts)| {
            pick(facts)
                .iter()
                .map(move |range| start + range.start..start + range.end)
        })
    }

    pub fn edits(&self, pick: fn(&Facts) -> &Vec<Edit>) -> impl Iterator<Item = Edit> {
        let moved = |start: usize, edit: &Edit| {
            Edit::replace(
                start + edit.range.start..start + edit.range.end,
                &edit.text[..],
            )
        };
        self.0
            .iter()
            .flat_map(move |(start, facts)| pick(facts).iter().map(move |edit| moved(*start, edit)))
    }

    /// How many directives each enabled prefix has, if any.
    pub fn enabled(&self) -> FxHashMap<&[u8], usize> {
        let mut counts = FxHashMap::default();
        for (prefix, count) in self.0.iter().flat_map(|(_, facts)| &facts.enabled) {
            *counts.entry(prefix.as_slice()).or_default() += count;
        }
        counts
    }

    /// The blocks of each prefix that no RUN line enables.
    pub fn disabled(&self) -> BTreeMap<&str, Vec<DisabledBlock>> {
        let mut blocks: BTreeMap<&str, Vec<DisabledBlock>> = BTreeMap::new();
        for (start, facts) in &self.0 {
            for block in &facts.disabled {
                let range = start + block.range.start..start + block.range.end;
                blocks
                    .entry(&block.prefix)
                    .or_default()
                    .push(DisabledBlock {
                        range,
                        ..block.clone()
                    });
            }
        }
        blocks
    }
}

impl Facts {
    fn read(file: &TestFile, range: Range<usize>, item: Option<&Item>) -> Facts {
        let text = file.text();
        let local = |at: Range<usize>| at.start - range.start..at.end - range.start;
        let local_edit = |edit: Edit| Edit::replace(local(edit.range), edit.text);
        let mut facts = Facts::default();
        for comment in file.comments(range.clone()) {
            let directive = file.directive_in(&comment);
            let line = &text[comment.range.clone()];
            if let Some(directive) = directive.as_ref().filter(|directive| directive.enabled) {
                let prefix = &text[directive.prefix.clone()];
                match facts.enabled.iter_mut().rfind(|(known, _)| known == prefix) {
                    Some((_, count)) => *count += 1,
                    None => facts.enabled.push((prefix.to_vec(), 1)),
                }
            } else if line.contains_str("RUN:") {
                continue;
            } else if line.contains_str("FileCheck") {
                facts.disabled_commands.push(local(comment.range));
            } else if let Some(typo) = misspelled_directive::typo(file, &comment) {
                facts.typos.push(local_edit(typo));
            } else if let Some(directive) =
                directive.filter(|directive| directive.looks_like_check(text))
            {
                facts.add_disabled(text, &directive, range.start);
            }
        }
        if let Some(item) = item.filter(|item| item.is_ir()) {
            let tokens: Vec<Token> = item.tokens().collect();
            facts.typed_pointers = typed_pointer::rewrites(text, &tokens)
                .into_iter()
                .map(local_edit)
                .collect();
            for token in tokens {
                match (token.kind, token.text(text)) {
                    (TokenKind::Word, b"undef") => facts.undefs.push(local(token.range)),
                    (TokenKind::Local, [_, name @ ..])
                        if item.is_function() && name.iter().all(u8::is_ascii_digit) =>
                    {
                        facts.unnamed.push(local(token.range))
                    }
                    _ => {}
                }
            }
        }
        facts
    }

    fn add_disabled(&mut self, text: &[u8], directive: &Directive, start: usize) {
        let prefix = text[directive.prefix.clone()].to_str_lossy();
        let is_surely_a_check =
            directive.suffix != Suffix::Plain || is_like_output(&text[directive.pattern.clone()]);
        let range = directive.range.start - start..directive.range.end - start;
        // Only the comment's marker may lie between, so that deleting a block deletes no code.
        let adjoins = |block: &DisabledBlock| {
            let between = &text[start + block.range.end..directive.range.start];
            between.find_iter("\n").count() == 1
                && between.iter().all(|byte| b";# \t\r\n".contains(byte))
        };
        match self
            .disabled
            .last_mut()
            .filter(|block| block.prefix == prefix && adjoins(block))
        {
            Some(block) => {
                block.range.end = range.end;
                block.lines += 1;
                block.is_surely_a_check |= is_surely_a_check;
            }
            None => self.disabled.push(DisabledBlock {
                prefix: prefix.into_owned(),
                range,
                lines: 1,
                is_surely_a_check,
            }),
        }
    }
}

/// Whether `pattern` reads like a compiler's output or FileCheck's syntax, and not like a sentence.
pub(super) fn is_like_output(pattern: &[u8]) -> bool {
    let first = pattern.fields().next().unwrap_or_default();
    let has_commas = pattern.contains_str(", ");
    let is_instruction = first.contains(&b'_') && (has_commas || pattern.fields().count() <= 3);
    is_instruction
        || first.starts_with(b".") && first.len() > 3
        || first.starts_with(b"%")
        || pattern.contains_str("{{")
        || pattern.contains_str("[[")
}
