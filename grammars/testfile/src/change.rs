//! What differs between two versions of a test.

use std::ops::Range;

use crate::file::TestFile;
use crate::item::Item;
use crate::line::line_at;

/// The one span outside which two texts are the same.
pub(crate) struct Change {
    /// In the new text.
    pub range: Range<usize>,
    /// How far what follows it has moved.
    pub shift: isize,
}

impl Change {
    pub fn between(old: &[u8], new: &[u8]) -> Change {
        let head = common_prefix(old, new);
        Change {
            range: head..new.len() - common_suffix(&old[head..], &new[head..]),
            shift: new.len() as isize - old.len() as isize,
        }
    }

    /// The old and the new items, without those at either end that only moved.
    fn items<'a>(&self, old: &'a TestFile, new: &'a TestFile) -> (&'a [Item], &'a [Item]) {
        let (old, new) = (old.items(), new.items());
        let before = |(old, new): &(&Item, &Item)| {
            old.entry() == new.entry() && new.range().end <= self.range.start
        };
        let head = old.iter().zip(new).take_while(before).count();
        let (old, new) = (&old[head..], &new[head..]);
        let after = |(old, new): &(&Item, &Item)| {
            old.entry().moved(self.shift) == *new.entry() && new.range().start >= self.range.end
        };
        let tail = old
            .iter()
            .rev()
            .zip(new.iter().rev())
            .take_while(after)
            .count();
        (&old[..old.len() - tail], &new[..new.len() - tail])
    }

    /// A range of the new text that covers what became of `old`, when taken together with the change itself.
    fn carry(&self, old: Range<usize>) -> Range<usize> {
        old.start.min(self.range.start)
            ..old
                .end
                .saturating_add_signed(self.shift)
                .max(self.range.end)
    }
}

impl TestFile {
    /// Whole lines of this text, without the last line ending, outside which the text, its items, its RUN lines and
    /// its directives are those of `old`.
    pub fn reparsed_since(&self, old: &TestFile) -> Range<usize> {
        let text = self.text();
        if self.prefixes() != old.prefixes() {
            return 0..text.len();
        }
        let change = Change::between(old.text(), text);
        let (old_items, new_items) = change.items(old, self);
        let code = |item: &Item| {
            item.range().start..item.range().end - usize::from(item.text().ends_with(b"\n"))
        };
        let mut parts: Vec<_> = old_items
            .iter()
            .map(|item| change.carry(code(item)))
            .chain(new_items.iter().map(code))
            .collect();
        if !old.script().is_unaffected_by(text, change.range.clone()) {
            parts.extend(
                old.script()
                    .lines()
                    .iter()
                    .map(|line| change.carry(line.range.clone())),
            );
            parts.extend(self.script().lines().iter().map(|line| line.range.clone()));
        }
        let span = parts.into_iter().fold(change.range, |span, part| {
            span.start.min(part.start)..span.end.max(part.end)
        });
        line_at(text, span.start).start..line_at(text, span.end).end.max(span.end)
    }

    /// Whether only comments, checks and blank lines differ from `old`, and no line of lit's.
    pub fn has_same_code(&self, old: &TestFile) -> bool {
        fn commands(file: &TestFile) -> impl Iterator<Item = &[u8]> {
            file.script()
                .lines()
                .iter()
                .map(|line| &file.text()[line.range.clone()])
        }
        let (old_items, new_items) = Change::between(old.text(), self.text()).items(old, self);
        let code = |item: &Item| (item.kind(), item.fingerprint());
        old_items.iter().map(code).eq(new_items.iter().map(code))
            && commands(old).eq(commands(self))
    }
}

/// Whole chunks are compared first, as that is `memcmp`.
const CHUNK: usize = 1024;

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let whole = CHUNK
        * a.chunks_exact(CHUNK)
            .zip(b.chunks_exact(CHUNK))
            .take_while(|(a, b)| a == b)
            .count();
    whole
        + a[whole..]
            .iter()
            .zip(&b[whole..])
            .take_while(|(a, b)| a == b)
            .count()
}

fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let whole = CHUNK
        * a.rchunks_exact(CHUNK)
            .zip(b.rchunks_exact(CHUNK))
            .take_while(|(a, b)| a == b)
            .count();
    let (a, b) = (&a[..a.len() - whole], &b[..b.len() - whole]);
    whole
        + a.iter()
            .rev()
            .zip(b.iter().rev())
            .take_while(|(a, b)| a == b)
            .count()
}
