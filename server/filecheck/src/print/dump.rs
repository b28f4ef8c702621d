//! `--dump-input`: the input, with each directive noted under the line that it concerns.

use std::{collections::BTreeMap, fmt::Write, ops::Range};

use super::{Printer, describe, printable};
use crate::{
    CheckFailure, Directive, Match, lines,
    options::{DumpFilter, DumpMode},
};

const DEFAULT_CONTEXT: usize = 5;
/// A prefix can be longer than any width that `format!` accepts.
const WIDEST_MARGIN: usize = 200;

struct Annotation {
    /// The directive's name and line.
    label: String,
    range: Range<usize>,
    note: String,
    is_error: bool,
}

impl Printer<'_> {
    pub(super) fn dump(&mut self, failures: &[CheckFailure], matches: &[&Match]) {
        let annotations = self.annotations(failures, matches);
        let width = annotations
            .values()
            .flatten()
            .map(|each| each.label.len())
            .max()
            .unwrap_or(0)
            .clamp(8, WIDEST_MARGIN);
        let shown = self.shown_lines(&annotations);
        let mut out = format!(
            "\nInput file: {}\nCheck file: {}\n\nInput was:\n<<<<<<\n",
            self.input.name, self.checks.name
        );
        for (line, &is_shown) in shown.iter().enumerate() {
            if !is_shown {
                if line == 0 || shown[line - 1] {
                    _ = writeln!(out, "{:>width$}", "...");
                }
                continue;
            }
            let range = lines::around(self.input.text, self.input.line_starts[line]);
            _ = writeln!(
                out,
                "{:>width$}: {}",
                line + 1,
                printable(&self.input.text[range.clone()])
            );
            for Annotation {
                label,
                range: marked,
                note,
                is_error,
            } in annotations.get(&line).into_iter().flatten()
            {
                let columns = |from: usize, to: usize| {
                    printable(&self.input.text[from.min(range.end)..to.min(range.end)])
                        .chars()
                        .count()
                };
                let indent = " ".repeat(columns(range.start, marked.start));
                let tildes = "~".repeat(columns(marked.start, marked.end).saturating_sub(1));
                let lead = if *is_error { '!' } else { '^' };
                let text = format!(
                    "{label:<width$}  {indent}{lead}{tildes} {}",
                    printable(note.as_bytes())
                );
                _ = writeln!(out, "{}", self.paint(text.trim_end(), *is_error));
            }
        }
        self.out += &(out + ">>>>>>\n");
    }

    /// The annotations by the line on which they start.
    fn annotations(
        &self,
        failures: &[CheckFailure],
        matches: &[&Match],
    ) -> BTreeMap<usize, Vec<Annotation>> {
        let label = |directive: &Directive| {
            format!(
                "{}:{}",
                directive.name(),
                self.checks.line_of(directive.range.start) + 1
            )
        };
        let of_matches = matches.iter().map(|found| Annotation {
            label: label(&found.directive),
            range: found.input.clone(),
            note: found
                .values
                .iter()
                .map(describe)
                .collect::<Vec<_>>()
                .join(", "),
            is_error: false,
        });
        let of_failures = failures.iter().map(|failure| Annotation {
            label: label(&failure.directive),
            range: (failure.found.clone().or(failure.actual.clone()))
                .unwrap_or(failure.searched.start..failure.searched.start),
            note: format!("error: {}", failure.message()),
            is_error: true,
        });
        let mut by_line = BTreeMap::<_, Vec<_>>::new();
        for annotation in of_matches.chain(of_failures) {
            by_line
                .entry(self.input.line_of(annotation.range.start))
                .or_default()
                .push(annotation);
        }
        by_line
    }

    fn shown_lines(&self, annotations: &BTreeMap<usize, Vec<Annotation>>) -> Vec<bool> {
        let always = self.display.dump == Some(DumpMode::Always);
        let filter = self.display.filter.unwrap_or(if always {
            DumpFilter::All
        } else {
            DumpFilter::Error
        });
        let context = self.display.context.unwrap_or(DEFAULT_CONTEXT);
        let mut shown = vec![filter == DumpFilter::All; self.input.line_starts.len()];
        let mut filled = 0;
        for (&line, annotation) in annotations
            .iter()
            .flat_map(|(line, all)| all.iter().map(move |each| (line, each)))
        {
            let last = match filter {
                DumpFilter::Error if !annotation.is_error => continue,
                DumpFilter::AnnotationFull => self.input.line_of(annotation.range.end),
                _ => line,
            };
            let end = shown.len().min(last + context + 1).max(filled);
            shown[filled.max(line.saturating_sub(context))..end].fill(true);
            filled = end;
        }
        // What follows the final line break is a line only if something points at it.
        if self.input.text.ends_with(b"\n") && !annotations.contains_key(&(shown.len() - 1)) {
            shown.pop();
        }
        shown
    }
}
