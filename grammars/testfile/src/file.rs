//! One immutable version of a test, and the step from it to the next.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use wavecheck_script::{CompilerCommand, Run, Script, Triple};

use crate::change::Change;
use crate::directive::{self, Comment, Directive};
use crate::item::{Item, ItemKind};
use crate::line::line_at;
use crate::outline::{self, Context};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Ir,
    Mir,
    /// Input for the assembler.
    Assembly,
    /// Input for the disassembler: bytes in hexadecimal.
    MachineCode,
}

impl Language {
    /// By the extension. Like `llc`, this takes an unknown one for IR.
    pub fn of_path(path: &Path) -> Language {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("mir") => Language::Mir,
            Some("s") => Language::Assembly,
            Some("txt") => Language::MachineCode,
            _ => Language::Ir,
        }
    }

    /// Whether tests in this language are for `llvm-mc`, and so have statements in place of functions.
    pub fn is_mc(self) -> bool {
        matches!(self, Language::Assembly | Language::MachineCode)
    }

    /// What starts a comment outside functions.
    pub fn comment_marker(self) -> &'static str {
        match self {
            Language::Ir => ";",
            Language::Mir | Language::MachineCode => "#",
            Language::Assembly => "//",
        }
    }

    fn context(self) -> Context {
        match self {
            Language::Ir => Context::Ir,
            Language::Mir => Context::Yaml,
            Language::Assembly | Language::MachineCode => Context::Mc,
        }
    }
}

/// A test. Cheap to clone; each part is worked out when it is first asked for.
#[derive(Clone)]
pub struct TestFile(Arc<Version>);

struct Version {
    text: Bytes,
    language: Language,
    script: OnceLock<Arc<Script>>,
    prefixes: OnceLock<Vec<Vec<u8>>>,
    items: OnceLock<Vec<Item>>,
}

impl TestFile {
    pub fn parse(text: Bytes, language: Language) -> TestFile {
        let (script, prefixes, items) = Default::default();
        TestFile(Arc::new(Version {
            text,
            language,
            script,
            prefixes,
            items,
        }))
    }

    /// The same text, to be run by `script` and not by its own RUN lines.
    pub fn with_script(&self, script: Script) -> TestFile {
        let file = TestFile::parse(self.text().clone(), self.language());
        file.0.script.get_or_init(|| Arc::new(script));
        file.0.items.get_or_init(|| self.items().to_vec());
        file
    }

    /// The test with a new text. Items outside the changed span keep all that is known about them.
    pub fn edited(&self, text: Bytes) -> TestFile {
        let edited = TestFile::parse(text, self.language());
        let change = Change::between(self.text(), edited.text());
        if let Some(script) = self
            .0
            .script
            .get()
            .filter(|script| script.is_unaffected_by(edited.text(), change.range.clone()))
        {
            edited.0.script.get_or_init(|| script.clone());
        }
        if let Some(items) = self.0.items.get() {
            edited.0.items.get_or_init(|| edited.rescan(items, change));
        }
        edited
    }

    /// The items of this text, given those from before `change`.
    fn rescan(&self, old: &[Item], change: Change) -> Vec<Item> {
        let Change {
            range: changed,
            shift,
        } = change;
        let text = self.text();

        // The edit may undo the start of the item that it is in, so the scan begins one earlier.
        let started = old.partition_point(|item| item.range().start <= changed.start);
        let restart = old[..started.saturating_sub(1)]
            .iter()
            .rposition(|item| item.kind() != ItemKind::DocumentMarker);
        let (from, context) = match restart {
            Some(index) => (old[index].range().start, old[index].context()),
            None => (0, self.language().context()),
        };
        let kept = restart.unwrap_or(0);

        let mut resume = old.len();
        let entries = outline::scan(text, from, context, |start, context| {
            if start < changed.end {
                return false;
            }
            match old.binary_search_by_key(&start.wrapping_add_signed(-shift), |item| {
                item.range().start
            }) {
                Ok(index) if old[index].context() == context => resume = index,
                _ => return false,
            }
            true
        });

        let mut items = Vec::with_capacity(kept + entries.len() + old.len() - resume);
        items.extend(old[..kept].iter().map(|item| item.moved(text, 0)));
        items.extend(entries.into_iter().map(|entry| match old.get(kept) {
            Some(item) if *item.entry() == entry && entry.range.end <= changed.start => {
                item.moved(text, 0)
            }
            _ => Item::new(text, entry),
        }));
        items.extend(old[resume..].iter().map(|item| item.moved(text, shift)));
        items
    }

    pub fn text(&self) -> &Bytes {
        &self.0.text
    }

    pub fn language(&self) -> Language {
        self.0.language
    }

    pub fn script(&self) -> &Script {
        self.0
            .script
            .get_or_init(|| Arc::new(Script::parse(self.text())))
    }

    /// Every check prefix that some RUN line enables, once each, in order of appearance.
    pub fn prefixes(&self) -> &[Vec<u8>] {
        self.0
            .prefixes
            .get_or_init(|| directive::enabled_prefixes(self.script()))
    }

    /// The top-level entities in source order. Each line of code lies in exactly one.
    pub fn items(&self) -> &[Item] {
        self.0.items.get_or_init(|| {
            let entries = outline::scan(self.text(), 0, self.language().context(), |_, _| false);
            entries
                .into_iter()
                .map(|entry| Item::new(self.text(), entry))
                .collect()
        })
    }

    /// The module's `target triple` or `target datalayout`, by that second word.
    pub fn target(&self, word: &str) -> Option<&Item> {
        let mut items = self.items().iter();
        items.find(|item| item.kind() == ItemKind::Target && *item.name() == *word.as_bytes())
    }

    /// The value of the module's `target triple`.
    pub fn triple(&self) -> Option<Triple<'_>> {
        let line = &self.text()[self.target("triple")?.range()];
        let quoted = line.split(|&byte| byte == b'"').nth(1)?;
        str::from_utf8(quoted).ok().map(Triple)
    }

    /// The first `target-cpu` attribute's value.
    pub fn target_cpu(&self) -> Option<&str> {
        const KEY: &[u8] = b"\"target-cpu\"=\"";
        let mut lines = self
            .items()
            .iter()
            .flat_map(Item::code)
            .map(|line| &self.text()[line]);
        let rest =
            lines.find_map(|line| Some(&line[memchr::memmem::find(line, KEY)? + KEY.len()..]))?;
        str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
    }

    /// What `run` compiles this test with, and for which target.
    pub fn compiler<'a>(&'a self, run: &'a Run) -> Option<CompilerCommand<'a>> {
        Some(run.compiler()?.in_module(self.triple()))
    }

    /// The items that overlap `range`.
    pub fn items_in(&self, range: Range<usize>) -> &[Item] {
        let items = self.items();
        let items = &items[items.partition_point(|item| item.range().end <= range.start)..];
        &items[..items.partition_point(|item| item.range().start < range.end)]
    }

    /// The item whose lines hold `offset`.
    pub fn item_at(&self, offset: usize) -> Option<&Item> {
        // A cursor at the end of an unfinished last line is still on that line.
        let unfinished = offset == self.text().len() && !self.text().ends_with(b"\n");
        let offset = offset.saturating_sub(usize::from(unfinished));
        self.items_in(offset..offset.saturating_add(1)).first()
    }

    /// IR definitions and machine functions, in source order. A MIR test may have one of each under one name.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = &Item> + Clone {
        self.items().iter().filter(|item| item.is_function())
    }

    pub fn function_at(&self, offset: usize) -> Option<&Item> {
        self.item_at(offset).filter(|item| item.is_function())
    }

    /// The statement on the line that holds `offset`, or else the last one above. Generated checks follow their statement.
    pub fn statement_at(&self, offset: usize) -> Option<&Item> {
        let above = self.items_in(0..offset + 1).last();
        above.filter(|item| item.kind() == ItemKind::Statement)
    }

    /// The line comments on the lines that `range` touches.
    pub fn comments(&self, range: Range<usize>) -> impl Iterator<Item = Comment> {
        directive::comments(self.text(), self.language(), range)
    }

    /// The check directives on the lines that `range` touches, whether or not a RUN line enables them.
    pub fn directives(&self, range: Range<usize>) -> impl Iterator<Item = Directive> {
        self.comments(range)
            .filter_map(|comment| self.directive_in(&comment))
    }

    pub fn directive_in(&self, comment: &Comment) -> Option<Directive> {
        directive::directive(self.text(), self.prefixes(), comment)
    }

    /// The directive on the line that holds `offset`.
    pub fn directive_on_line(&self, offset: usize) -> Option<Directive> {
        self.directives(line_at(self.text(), offset)).next()
    }

    /// The directives whose lines hold `needle`. Other lines are passed at the speed of a search.
    pub fn directives_with<'a>(&'a self, needle: &'a [u8]) -> impl Iterator<Item = Directive> {
        let (text, finder, mut from) = (self.text(), memchr::memmem::Finder::new(needle), 0);
        let lines = std::iter::from_fn(move || {
            let line = line_at(text, from + finder.find(text.get(from..)?)?);
            from = line.end + 1;
            Some(line)
        });
        lines.filter_map(|line| self.directives(line).next())
    }

    /// Where the grammars fail on this test when they are applied as an editor applies them: to the whole text, to
    /// the embedded IR and to every comment. This measures the grammars. Errors for users come from LLVM.
    pub fn syntax_errors(&self) -> Vec<Range<usize>> {
        crate::syntax::errors(self.text(), self.language())
    }
}

impl std::fmt::Debug for TestFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "TestFile({:?}, {} bytes)",
            self.language(),
            self.text().len()
        )
    }
}
