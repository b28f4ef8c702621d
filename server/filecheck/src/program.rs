//! A run's view of a check text: its errors, or else its directives grouped by label.

use std::{ops::Range, sync::Arc};

use bstr::ByteSlice;
use wavecheck_memo::{Digest, Generations};

use crate::{
    DirectiveKind, Error, ErrorKind,
    chunk::{Chunk, ChunkParser, ChunkPart, ChunkSummary, ParsedDirective},
    label::Label,
    options::Rules,
    pattern::{Pattern, PatternParser},
    scan::DirectiveScanner,
    variables::Bindings,
};

/// What the options define before the check file is read.
pub(crate) struct Predefined<'a> {
    pub rules: &'a Rules,
    pub defines: Arc<Bindings>,
    pub implicit_nots: Vec<Pattern>,
    patterns: PatternParser<'a>,
}

impl<'a> Predefined<'a> {
    pub fn new(rules: &'a Rules) -> Result<Self, Error> {
        let mut patterns = PatternParser::new(rules);
        let mut defines = Bindings::default();
        for definition in &rules.defines {
            patterns
                .define(definition, &mut defines)
                .map_err(|mistake| Error {
                    kind: ErrorKind::BadOption,
                    range: None,
                    message: format!("-D{definition}: {}", mistake.message),
                })?;
        }
        let mut implicit_nots = Vec::new();
        for text in &rules.implicit_nots {
            let keeps_blanks = rules.strict_whitespace && rules.match_full_lines;
            let source = text.trim_end_with(|c| !keeps_blanks && (c == ' ' || c == '\t'));
            match patterns.parse(source.into(), DirectiveKind::Not, false, || None) {
                // LLVM goes on after an ordinary mistake here, with as much as it has parsed.
                (_, Some(mistake)) if mistake.kind != ErrorKind::BadPattern => {
                    let message = format!("--implicit-check-not='{text}': {}", mistake.message);
                    return Err(Error {
                        kind: mistake.kind,
                        range: None,
                        message,
                    });
                }
                (pattern, _) => implicit_nots.push(pattern),
            }
        }
        patterns.finish_options();
        Ok(Predefined {
            rules,
            defines: Arc::new(defines),
            implicit_nots,
            patterns,
        })
    }
}

/// The summaries of a check text's chunks.
pub(crate) struct CheckFile(Vec<(Chunk, Arc<ChunkSummary>)>);

/// The directives of a check text's chunks, parsed when first needed.
pub(crate) struct ChunkDirectives<'a> {
    text: &'a [u8],
    parser: ChunkParser<'a>,
    parsed: Vec<Option<Vec<ParsedDirective>>>,
}

impl ChunkDirectives<'_> {
    pub fn load(&mut self, span: &DirectiveSpan) {
        let text = &self.text[span.chunk.range.clone()];
        self.parsed[span.chunk_index].get_or_insert_with(|| self.parser.parse(text).1);
    }

    /// The directives of a span that has been loaded.
    pub fn of(&self, span: &DirectiveSpan) -> &[ParsedDirective] {
        self.parsed[span.chunk_index]
            .as_ref()
            .map_or(&[], |all| &all[span.indices.clone()])
    }
}

/// Consecutive directives of one chunk.
pub(crate) struct DirectiveSpan<'a> {
    pub chunk: &'a Chunk,
    chunk_index: usize,
    indices: Range<usize>,
}

/// The directives after one label, through the next.
#[derive(Default)]
pub(crate) struct Block<'a> {
    pub spans: Vec<DirectiveSpan<'a>>,
    /// The next label and its offset in the check text; the last block has none.
    pub closing: Option<(&'a Label, usize)>,
}

impl Block<'_> {
    /// Identifies the directives wherever they stand, together with `variant`.
    pub fn hash(&self, variant: u8) -> Digest {
        let start = Digest::of(&(self.closing.map(|(label, _)| label.hash), variant));
        self.spans.iter().fold(start, |hash, span| {
            hash.and(Digest(
                span.chunk.hash.0.wrapping_add(span.indices.start as u128),
            ))
        })
    }

    /// The offset from which the positions of the span with this index count. The closing label has the last index.
    pub fn origin(&self, part: usize) -> usize {
        let closing = self.closing.map_or(0, |(_, origin)| origin);
        self.spans
            .get(part)
            .map_or(closing, |span| span.chunk.range.start)
    }

    pub fn touches(&self, range: &Range<usize>) -> bool {
        let closing = self
            .closing
            .map(|(label, origin)| origin..origin + label.entry.written.end);
        let mut extents = self
            .spans
            .iter()
            .map(|span| span.chunk.range.clone())
            .chain(closing);
        extents.any(|extent| extent.start <= range.end && range.start <= extent.end)
    }
}

impl CheckFile {
    pub fn read<'a>(
        predefined: &Predefined<'a>,
        text: &'a [u8],
        chunks: &[Chunk],
        summaries: &mut Generations<Digest, Arc<ChunkSummary>>,
    ) -> (CheckFile, ChunkDirectives<'a>) {
        let rules = predefined.rules;
        let mut parser = ChunkParser {
            rules,
            scanner: DirectiveScanner::new(rules),
            patterns: predefined.patterns.clone(),
        };
        let mut program = Vec::with_capacity(chunks.len());
        let mut parsed = Vec::with_capacity(chunks.len());
        for chunk in chunks {
            let mut entries = None;
            let summary = summaries.get(&chunk.hash).unwrap_or_else(|| {
                let (summary, fresh) = parser.parse(&text[chunk.range.clone()]);
                entries = Some(fresh);
                let weight = 1 + summary.parts.len() + summary.errors.len();
                let summary = Arc::new(summary);
                summaries.insert_weighted(chunk.hash, summary.clone(), weight);
                summary
            });
            if summary.needs_context && chunks.len() > 1 {
                return CheckFile::read(
                    predefined,
                    text,
                    &[Chunk::new(text, 0..text.len())],
                    summaries,
                );
            }
            program.push((chunk.clone(), summary));
            parsed.push(entries);
        }
        (
            CheckFile(program),
            ChunkDirectives {
                text,
                parser,
                parsed,
            },
        )
    }

    /// The mistakes in the check text, in the order in which LLVM would meet them.
    pub fn errors(&self, rules: &Rules) -> Vec<Error> {
        let mut errors = Vec::new();
        let mut used = vec![false; rules.prefixes.len()];
        let mut first_ordered = None;
        for (chunk, summary) in &self.0 {
            let shift = |range: &Range<usize>| {
                chunk.range.start + range.start..chunk.range.start + range.end
            };
            errors.extend(summary.errors.iter().map(|error| Error {
                range: error.range.as_ref().map(shift),
                ..error.clone()
            }));
            summary
                .used_prefixes
                .iter()
                .for_each(|&prefix| used[prefix] = true);
            first_ordered = first_ordered.or(summary
                .first_ordered
                .as_ref()
                .map(|first| (first, shift(&first.range))));
        }
        if let Some((first, range)) = first_ordered
            && matches!(
                first.kind,
                DirectiveKind::Next | DirectiveKind::Same | DirectiveKind::Empty
            )
        {
            let message = format!(
                "'{}' needs an earlier '{}:' line to follow",
                first.name(),
                first.prefix
            );
            let place = errors.partition_point(|error| {
                error.range.as_ref().is_some_and(|r| r.start <= range.end)
            });
            errors.insert(
                place,
                Error {
                    kind: ErrorKind::BadDirective,
                    range: Some(range),
                    message,
                },
            );
        }
        let excused = rules.prefix_is_default && !rules.implicit_nots.is_empty()
            || rules.allow_unused_prefixes && used.contains(&true);
        for (prefix, _) in rules
            .prefixes
            .iter()
            .zip(used)
            .filter(|(_, used)| !used && !excused)
        {
            errors.push(Error {
                kind: ErrorKind::UnusedPrefix(prefix.clone()),
                range: None,
                message: format!("no check strings found with prefix '{prefix}:'"),
            });
        }
        errors
    }

    pub fn blocks(&self) -> Vec<Block<'_>> {
        let mut blocks = Vec::new();
        let mut block = Block::default();
        for (chunk_index, (chunk, summary)) in self.0.iter().enumerate() {
            for part in &summary.parts {
                match part {
                    ChunkPart::Directives(indices) => {
                        block.spans.push(DirectiveSpan {
                            chunk,
                            chunk_index,
                            indices: indices.clone(),
                        });
                    }
                    ChunkPart::Label(label, origin) => {
                        block.closing = Some((label, chunk.range.start + origin));
                        blocks.push(std::mem::take(&mut block));
                    }
                }
            }
        }
        blocks.push(block);
        blocks
    }
}
