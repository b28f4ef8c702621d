//! A check prefix, across RUN lines and directives.

use std::ops::Range;

use memchr::memmem;
use wavecheck_script::Edit;
use wavecheck_testfile::{Directive, Suffix, TestFile, is_prefix_byte};

use crate::error::RenameError;
use crate::lossy;
use crate::occurrence::{Occurrence, touches};

pub(crate) struct Prefix<'a> {
    file: &'a TestFile,
    /// The occurrence under the cursor.
    pub range: Range<usize>,
    name: &'a [u8],
}

impl<'a> Prefix<'a> {
    pub fn at(file: &'a TestFile, offset: usize) -> Option<Prefix<'a>> {
        if let Some(prefix) =
            in_run_lines(file).find(|prefix| !prefix.is_default && touches(&prefix.range, offset))
        {
            return Some(Prefix {
                file,
                range: prefix.range.clone(),
                name: prefix.name.as_bytes(),
            });
        }
        let directive = file
            .directive_on_line(offset)
            .filter(|directive| directive.looks_like_check(file.text()))?;
        let range = directive.prefix;
        touches(&(range.start..directive.suffix_range.end - 1), offset).then(|| Prefix {
            file,
            name: &file.text()[range.clone()],
            range,
        })
    }

    /// Where RUN lines enable it. Several may share one `DEFINE:`.
    pub fn in_run_lines(&self) -> Vec<&'a wavecheck_script::Prefix> {
        let mut found: Vec<_> = in_run_lines(self.file)
            .filter(|prefix| prefix.name.as_bytes() == self.name)
            .collect();
        found.sort_by_key(|prefix| prefix.range.start);
        found.dedup_by_key(|prefix| prefix.range.start);
        found
    }

    fn directives(&self) -> impl Iterator<Item = Directive> {
        self.file
            .directives_with(self.name)
            .filter(|directive| self.file.text()[directive.prefix.clone()] == *self.name)
    }

    pub fn occurrences(&self) -> Vec<Occurrence> {
        let in_run_lines = self.in_run_lines().into_iter().map(|prefix| Occurrence {
            range: prefix.range.clone(),
            is_definition: true,
        });
        let directives = self.directives().map(|directive| Occurrence {
            range: directive.prefix,
            is_definition: false,
        });
        let mut occurrences: Vec<_> = in_run_lines.chain(directives).collect();
        occurrences.sort_by_key(|occurrence| occurrence.range.start);
        occurrences
    }

    pub fn check_renamable(&self) -> Result<(), RenameError> {
        let refuse = |reason| {
            Err(RenameError::Fixed {
                name: lossy(self.name),
                reason,
            })
        };
        let spelling = |prefix: &wavecheck_script::Prefix| {
            if prefix.is_default {
                b"FileCheck"
            } else {
                self.name
            }
        };
        if self
            .in_run_lines()
            .into_iter()
            .any(|prefix| self.file.text()[prefix.range.clone()] != *spelling(prefix))
        {
            return refuse(
                "a RUN line puts it together from substitutions; edit that line by hand",
            );
        }
        let reads_other_file = self
            .file
            .script()
            .runs()
            .iter()
            .flat_map(|run| run.commands())
            .any(|command| {
                command
                    .prefixes()
                    .iter()
                    .any(|prefix| prefix.name.as_bytes() == self.name)
                    && command.args().iter().any(|word| {
                        word.as_str().starts_with("%S") || word.as_str().starts_with("%p")
                    })
            });
        if reads_other_file {
            refuse("a RUN line looks for it in another file")
        } else {
            Ok(())
        }
    }

    pub fn rename(&self, new: &str) -> Result<Vec<Edit>, RenameError> {
        let invalid = |rule| {
            Err(RenameError::Invalid {
                name: new.to_owned(),
                rule,
            })
        };
        if !new.starts_with(|first: char| first.is_ascii_alphabetic())
            || !new.bytes().all(is_prefix_byte)
        {
            return invalid(
                "a prefix starts with a letter, and has only letters, digits, `-` and `_`",
            );
        }
        if Suffix::split(new.as_bytes()).1 != Suffix::Plain {
            return invalid("it ends like a directive's suffix");
        }
        if in_run_lines(self.file).any(|prefix| prefix.name == new)
            || opens_directive(self.file.text(), new.as_bytes())
        {
            return Err(RenameError::Taken {
                name: new.to_owned(),
                place: "in this test",
            });
        }
        let in_run_lines = self
            .in_run_lines()
            .into_iter()
            .map(|prefix| match prefix.is_default {
                true => Edit::insert(prefix.range.end, format!(" --check-prefix={new}")),
                false => Edit::replace(prefix.range.clone(), new),
            });
        Ok(in_run_lines
            .chain(
                self.directives()
                    .map(|directive| Edit::replace(directive.prefix, new)),
            )
            .collect())
    }
}

fn in_run_lines(file: &TestFile) -> impl Iterator<Item = &wavecheck_script::Prefix> {
    file.script().runs().iter().flat_map(|run| &run.prefixes)
}

/// Whether FileCheck would find a directive with this prefix. It looks everywhere, so a block's label is one too.
pub fn opens_directive(text: &[u8], prefix: &[u8]) -> bool {
    memmem::find_iter(text, prefix).any(|start| {
        if start > 0 && is_prefix_byte(text[start - 1]) {
            return false;
        }
        let (word, rest) = text[start..].split_at(
            text[start..]
                .iter()
                .take_while(|&&byte| is_prefix_byte(byte))
                .count(),
        );
        Suffix::split(word).0 == prefix && matches!(rest, [b':' | b'{', ..])
    })
}
