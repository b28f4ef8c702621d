//! A check text in chunks, each of which is parsed and remembered on its own.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_memo::Digest;

use crate::{
    Directive, DirectiveKind, Error, ErrorKind, canonical,
    label::Label,
    lines,
    options::Rules,
    pattern::{Pattern, PatternParser},
    scan::{self, DirectiveScanner},
};

#[derive(Clone)]
pub(crate) struct Chunk {
    pub range: Range<usize>,
    pub hash: Digest,
}

impl Chunk {
    pub fn new(text: &[u8], range: Range<usize>) -> Chunk {
        Chunk {
            hash: Digest::of_bytes(&text[range.clone()]),
            range,
        }
    }
}

/// Cuts before each line that may hold a label. The cuts suit every run, whatever its prefixes,
/// and an edit moves none but those near it.
pub(crate) fn split(text: &[u8]) -> Vec<Chunk> {
    let finder = memchr::memmem::Finder::new("-LABEL");
    let mut chunks = Vec::new();
    let (mut start, mut from) = (0, 0);
    while let Some(offset) = finder.find(&text[from..]) {
        let line = lines::around(text, from + offset);
        from = line.end;
        if line.start > start && !scan::may_continue_modifiers(&text[line.clone()]) {
            chunks.push(Chunk::new(text, start..line.start));
            start = line.start;
        }
    }
    chunks.push(Chunk::new(text, start..text.len()));
    chunks
}

/// A parsed directive. Its positions count from the start of its chunk, or for a label from its own.
#[derive(Clone)]
pub(crate) struct ParsedDirective {
    prefix: usize,
    pub kind: DirectiveKind,
    pub start: usize,
    pub written: Range<usize>,
    pub pattern: Pattern,
}

impl ParsedDirective {
    pub fn directive(&self, rules: &Rules) -> Directive {
        Directive {
            prefix: rules.prefixes[self.prefix].clone(),
            kind: self.kind,
            range: self.start..self.written.end,
            pattern: self.written.clone(),
            plain_text: self.pattern.is_plain_text(),
        }
    }

    /// Whether it matches after the previous directive, which `-DAG` and `-NOT` need not.
    pub fn is_ordered(&self) -> bool {
        !matches!(self.kind, DirectiveKind::Dag | DirectiveKind::Not)
    }
}

/// What is kept of a chunk between checks. The directives are not: they take ten times the
/// memory of their text, and are needed only when their block has changed.
#[derive(Default)]
pub(crate) struct ChunkSummary {
    pub parts: Vec<ChunkPart>,
    pub errors: Vec<Error>,
    /// Indices of the run's prefixes.
    pub used_prefixes: Vec<usize>,
    pub first_ordered: Option<Directive>,
    /// Whether it can be parsed only together with the rest of the text.
    pub needs_context: bool,
}

pub(crate) enum ChunkPart {
    /// Indices of consecutive directives, none of them a label.
    Directives(Range<usize>),
    /// A label and its offset in the chunk.
    Label(Box<Label>, usize),
}

pub(crate) struct ChunkParser<'a> {
    pub rules: &'a Rules,
    pub scanner: DirectiveScanner<'a>,
    pub patterns: PatternParser<'a>,
}

impl ChunkParser<'_> {
    pub fn parse(&mut self, text: &[u8]) -> (ChunkSummary, Vec<ParsedDirective>) {
        let ChunkParser {
            rules,
            scanner,
            patterns,
        } = self;
        let (mut summary, mut entries) = (ChunkSummary::default(), Vec::new());
        let (mut line, mut counted) = (1, 0);
        let mut source = Vec::new();
        scanner.scan(text, |raw| {
            if !summary.used_prefixes.contains(&raw.prefix) {
                summary.used_prefixes.push(raw.prefix);
            }
            let mut reject = |kind, range, message| {
                summary.errors.push(Error {
                    kind,
                    range: Some(range),
                    message,
                })
            };
            let head = raw.head;
            let suffix = match raw.suffix {
                Ok(suffix) => suffix,
                Err(problem) => {
                    let message = format!("'{}' {problem}", text[head.clone()].as_bstr());
                    return reject(ErrorKind::BadDirective, head, message);
                }
            };
            let written = raw.pattern;
            source.clear();
            canonical::append(&text[written.clone()], rules.strict_whitespace, &mut source);
            let line_number = || {
                line += memchr::memchr_iter(b'\n', &text[counted..head.start]).count();
                counted = head.start;
                Some(line)
            };
            let (pattern, mistake) =
                patterns.parse(source[..].into(), suffix.kind, suffix.literal, line_number);
            if let Some(mistake) = mistake {
                let original =
                    canonical::Canonical::new(&text[written.clone()], rules.strict_whitespace);
                let range = mistake.within.map_or(head.start..written.end, |within| {
                    let within = original.original(within);
                    written.start + within.start..written.start + within.end
                });
                reject(mistake.kind, range, mistake.message);
            } else if suffix.kind == DirectiveKind::Label && pattern.has_variables() {
                let message = "a -LABEL directive may not define or use variables".into();
                reject(ErrorKind::BadPattern, written.clone(), message);
            }
            let entry = ParsedDirective {
                prefix: raw.prefix,
                kind: suffix.kind,
                start: head.start,
                written,
                pattern,
            };
            if summary.first_ordered.is_none() && entry.is_ordered() {
                summary.first_ordered = Some(entry.directive(rules));
            }
            if entry.kind == DirectiveKind::Label {
                let hash = Digest::of_bytes(&text[entry.start..entry.written.end]);
                let written = entry.written.start - head.start..entry.written.end - head.start;
                let label = Label::new(
                    ParsedDirective {
                        start: 0,
                        written,
                        ..entry
                    },
                    hash,
                    rules,
                );
                return summary
                    .parts
                    .push(ChunkPart::Label(Box::new(label), head.start));
            }
            entries.push(entry);
            match summary.parts.last_mut() {
                Some(ChunkPart::Directives(indices)) => indices.end = entries.len(),
                _ => summary
                    .parts
                    .push(ChunkPart::Directives(entries.len() - 1..entries.len())),
            }
        });
        summary.needs_context = patterns.finish_chunk();
        (summary, entries)
    }
}
