//! Completion, in RUN lines, directives and code.

mod code;
mod directive;
mod run;

use std::ops::{Deref, Range};

use rustc_hash::FxHashSet;
use wavecheck_testfile::{TestFile, line_at};

use crate::lossy;

/// After these, a client should ask without waiting for a letter.
pub const TRIGGER_CHARACTERS: [char; 10] = ['%', '@', '#', '!', '$', '[', '-', '=', ',', '+'];

/// What only the toolchain knows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vocabulary {
    /// The first parts of triples, such as `amdgpu9.00`.
    pub archs: Vec<String>,
    /// Values of `-mcpu`.
    pub cpus: Vec<String>,
    /// Values of `-mattr`, without a sign.
    pub features: Vec<String>,
    /// Options of `llc`, with or without their dashes.
    pub llc_flags: Vec<String>,
    pub passes: Vec<String>,
    /// Such as `llvm.amdgcn.workitem.id.x`.
    pub intrinsics: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Prefix,
    /// A prefix with a suffix, or `RUN:`.
    Directive,
    /// A FileCheck variable.
    Variable,
    /// An IR value, a register or a stack object.
    Value,
    Block,
    Function,
    Global,
    Type,
    /// An attribute group or a metadata node.
    Group,
    Cpu,
    Feature,
    Flag,
    Pass,
    Intrinsic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What replaces [`Completions::range`].
    pub label: String,
    pub kind: CompletionKind,
    /// Plain text, from the line that defines it.
    pub detail: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// What has been typed of the word, without a sigil or dashes. The client filters by it.
    pub range: Range<usize>,
    pub items: Vec<Completion>,
}

/// `vocabulary` is read only where it is needed, so it may be lazy.
pub fn completions(
    file: &TestFile,
    offset: usize,
    vocabulary: impl Deref<Target = Vocabulary>,
) -> Completions {
    let vocabulary: &LazyVocabulary = &vocabulary;
    let offset = offset.min(file.text().len());
    let line = line_at(file.text(), offset);
    let in_command = file.script().lines().iter().any(|keyword| {
        line.contains(&keyword.range.start) && keyword.value_range().start <= offset
    });
    let found = match file
        .comments(line)
        .next()
        .filter(|comment| comment.range.start < offset)
    {
        _ if in_command => run::complete(file, offset, vocabulary),
        Some(comment) => directive::complete(file, &comment, offset),
        None => code::complete(file, offset, vocabulary),
    };
    let (start, mut items) = found.unwrap_or((offset, Vec::new()));
    let mut seen = FxHashSet::default();
    items.retain(|item| !item.label.is_empty() && seen.insert(item.label.clone()));
    Completions {
        range: start..offset,
        items,
    }
}

type LazyVocabulary<'a> = dyn Deref<Target = Vocabulary> + 'a;

/// Where the word being typed starts, and what it could become.
type Found = Option<(usize, Vec<Completion>)>;

impl Completion {
    pub(crate) fn new(label: impl AsRef<[u8]>, kind: CompletionKind) -> Completion {
        Completion {
            label: lossy(label.as_ref()),
            kind,
            detail: None,
        }
    }

    /// Adds the line at `offset` as the detail.
    fn defined_at(self, text: &[u8], offset: usize) -> Completion {
        const LONGEST: usize = 100;
        let line = text[line_at(text, offset)].trim_ascii();
        Completion {
            detail: Some(lossy(&line[..line.len().min(LONGEST)])),
            ..self
        }
    }
}

/// The start of the accepted bytes that end at `offset`.
fn word_start(text: &[u8], offset: usize, accept: impl Fn(u8) -> bool) -> usize {
    offset
        - text[..offset]
            .iter()
            .rev()
            .take_while(|&&byte| accept(byte))
            .count()
}
