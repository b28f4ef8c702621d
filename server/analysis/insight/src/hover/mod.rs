//! Hovers that need the compiler's output or the RUN lines, as Markdown.

mod directive;
mod function;
mod instruction;
mod page;
mod run;
mod statement;

use wavecheck_check::map_in_parallel;
use wavecheck_navigation::Hover;
use wavecheck_testfile::{Directive, TestFile, line_at};

use crate::{Insight, counterpart};
use page::Page;
pub use run::{prefix_hover, run_at, run_hover};
use statement::statement_on_line;

/// Whether [`Insight::hover`] may have something to say at `offset`, so that results are worth waiting for.
pub fn has_output(file: &TestFile, offset: usize) -> bool {
    file.function_at(offset).is_some()
        || statement_on_line(file, offset).is_some()
        || directive_at(file, offset).is_some()
}

fn directive_at(file: &TestFile, offset: usize) -> Option<Directive> {
    let directive = file.directive_on_line(offset)?;
    // Code may stand before it on its line.
    let comment = file.comments(directive.range.clone()).next()?;
    (directive.enabled && comment.range.start <= offset).then_some(directive)
}

impl Insight<'_> {
    /// For a directive, a statement, an instruction or a value, or else for the function around `offset`.
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        let mut page = Page::default();
        let range = match directive_at(self.file, offset) {
            Some(directive) => self.describe_directive(&directive, offset, &mut page),
            None if self.file.language().is_mc() => {
                let statement = statement_on_line(self.file, offset)?;
                self.describe_statement(statement, &mut page);
                statement.name_range()
            }
            None => {
                let function = self.file.function_at(offset)?;
                let compiled = counterpart::function(self.results.test.file(), function)?;
                let value = self.describe_value(function, compiled, offset, &mut page);
                let instruction = self.describe_instruction(function, compiled, offset, &mut page);
                if instruction.is_none() {
                    self.describe_function(compiled, &mut page);
                }
                let line = line_at(self.file.text(), offset);
                instruction.or(value).unwrap_or(line)
            }
        };
        let mut markdown = page.finish()?;
        if self.is_stale {
            markdown.insert_str(
                0,
                "*The test does not compile now. This is its last good output.*\n\n",
            );
        }
        Some(Hover { range, markdown })
    }

    /// In parallel where the work may wait for the compiler.
    fn for_each<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let threads = if self.probes.may_wait() {
            self.results.test.runner().slots()
        } else {
            1
        };
        map_in_parallel(items, threads, work)
    }
}
