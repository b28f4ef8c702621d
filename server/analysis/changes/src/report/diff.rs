//! A whole change for a reviewer: two screens, and each group and function in full on request.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use similar::TextDiff;
use wavecheck_check::{count, printable};

use super::page::{Column, Format, Page, Table};
use super::summary::{self, Directory, MOST_ROWS, Row, choose};
use crate::{Cause, ChangeNote, Check, Diff, FunctionDiff, Group, NoteKind, Trend};

impl Diff {
    /// With `all`, no table is cut short.
    pub fn overview(&self, format: Format, all: bool) -> String {
        let mut page = Page::new(format);
        if self.functions.is_empty() && self.notes.is_empty() {
            page.paragraph(&match self.tests {
                0 => "No test changed.".to_owned(),
                tests => format!(
                    "{} changed, and no instruction in their checks did.",
                    count(tests, "test")
                ),
            });
            return page.finish();
        }
        let most = if all { usize::MAX / 2 } else { MOST_ROWS };
        let paths = self
            .functions
            .iter()
            .map(|it| &it.path)
            .chain(self.notes.iter().map(|it| &it.path));
        let directory = Directory::of(paths.map(String::as_str));
        let rows: Vec<Row> = self.by_compiler().map(row).collect();
        let totals = if rows.is_empty() {
            String::new()
        } else {
            format!(" {}", summary::totals(&rows))
        };
        page.paragraph(&format!(
            "{} changed.{}{totals}",
            count(self.tests, "test"),
            directory.sentence(&page)
        ));

        summary::add_tables(&mut page, &rows, directory, most);
        self.add_groups(&mut page, directory, most);
        self.add_edited(&mut page, directory, most / 2);
        let (grave, mut others): (Vec<&ChangeNote>, Vec<&ChangeNote>) = self
            .notes
            .iter()
            .partition(|note| note.kind <= NoteKind::HandWritten);
        page.table(notes(
            &page,
            "Checks that were lost, or edited by hand",
            &grave,
            directory,
            most / 2,
        ));
        let minor = others
            .extract_if(.., |note| note.kind == NoteKind::OtherChecks && !all)
            .count();
        page.table(notes(&page, "Other changes", &others, directory, most / 2));
        if minor > 0 {
            let tests = count(minor, "test");
            page.paragraph(&format!("In {tests}, checks of comments, labels or metadata changed and no instruction with them."));
        }
        if format == Format::Text && !all && (!self.functions.is_empty() || !grave.is_empty()) {
            page.paragraph("`--group N` lists the places of an edit, `--function NAME` shows a diff, and `--all` has every row.");
        }
        page.finish()
    }

    fn add_groups(&self, page: &mut Page, directory: Directory, most: usize) {
        let shown = &self.groups[..self.groups.len().min(most + most / 4)];
        let cells = |(index, group): (usize, &Group)| {
            let numbers = [index + 1, group.places.len(), group.tests].map(|it| it.to_string());
            numbers
                .into_iter()
                .chain([group.edit.describe(|code| page.quote(code))])
                .collect()
        };
        let numbers = ["group", "times", "tests"].map(|name| (name, Column::Number));
        let table = Table {
            title: "Edits that recur".to_owned(),
            columns: numbers
                .into_iter()
                .chain([("edit", Column::Words)])
                .collect(),
            rows: shown.iter().enumerate().map(cells).collect(),
            omitted: self.groups.len() - shown.len(),
        };
        page.table(table);

        let grouped: FxHashSet<_> = shown.iter().map(|group| &group.edit).collect();
        let rest = |function: &FunctionDiff| {
            function
                .edits
                .iter()
                .filter(|it| !grouped.contains(&it.edit))
                .count()
        };
        let mut remaining: Vec<_> = self
            .by_compiler()
            .map(|it| (rest(it), it))
            .filter(|it| it.0 > 0)
            .collect();
        remaining.sort_by_key(|(rest, _)| Reverse(*rest));
        let chosen = choose(&remaining, most / 2, |(_, it)| {
            (&it.path, &it.difference.function, 0)
        });
        let cells = |&(rest, function): &(usize, &FunctionDiff)| {
            let mut edits: Vec<_> = function
                .edits
                .iter()
                .map(|it| &it.edit)
                .filter(|it| !grouped.contains(it))
                .collect();
            edits.sort();
            let commonest = edits.chunk_by(PartialEq::eq).max_by_key(|same| same.len());
            let commonest = commonest.map(|same| same[0].describe(|code| page.quote(code)));
            names(function, directory)
                .into_iter()
                .chain([rest.to_string()])
                .chain(commonest)
                .collect()
        };
        let (left, total): (usize, usize) = (
            remaining.iter().map(|(rest, _)| rest).sum(),
            self.functions.iter().map(|it| it.edits.len()).sum(),
        );
        let table = Table {
            title: format!("What remains ({left} of {})", count(total, "edit")),
            columns: columns(&[("edits", Column::Number), ("the commonest", Column::Words)]),
            rows: chosen.iter().map(cells).collect(),
            omitted: remaining.len() - chosen.len(),
        };
        page.table(table);
        let is_moved =
            |it: &&FunctionDiff| it.edits.is_empty() && it.difference.trend != Trend::Renumbered;
        let moved = self.by_compiler().filter(is_moved).count();
        if moved > 0 {
            let blocks = count(moved, "check block");
            page.paragraph(&format!(
                "In {blocks}, the same instructions have another order or other registers."
            ));
        }
    }

    fn add_edited(&self, page: &mut Page, directory: Directory, most: usize) {
        let edited: Vec<&FunctionDiff> = self.edited().collect();
        let chosen = choose(&edited, most, |it| {
            (&it.path, &it.difference.function, it.cause as usize)
        });
        let cells = |function: &&FunctionDiff| {
            let cause = if function.cause == Cause::Code {
                "code"
            } else {
                "RUN line"
            };
            let rest = [cause.to_owned(), function.difference.to_string()];
            names(function, directory).into_iter().chain(rest).collect()
        };
        page.table(Table {
            title: "Functions whose code or RUN line changed".to_owned(),
            columns: columns(&[("changed", Column::Words), ("effect", Column::Words)]),
            rows: chosen.iter().map(cells).collect(),
            omitted: edited.len() - chosen.len(),
        });
    }

    fn edited(&self) -> impl Iterator<Item = &FunctionDiff> {
        self.functions
            .iter()
            .filter(|function| function.cause != Cause::Compiler)
    }

    /// Every place of the group at `index`, as lines of a patch under headings.
    pub fn group_in_full(&self, index: usize) -> Option<String> {
        let group = self.groups.get(index)?;
        let (times, tests) = (group.places.len(), count(group.tests, "test"));
        let mut text = format!(
            "{}, {times} times in {tests}\n",
            group.edit.describe(|it| printable(it.as_bytes()))
        );
        for places in group.places.chunk_by(|a, b| a.0 == b.0) {
            let function = &self.functions[places[0].0];
            let edits = places.iter().map(|(_, edit)| &function.edits[*edit]);
            let first = edits.clone().find_map(|edit| edit.new);
            text += &function.heading(first.map_or(function.line, |it| function.new[it].line));
            for edit in edits {
                for (sign, index, checks) in [
                    ('-', edit.old, &function.old),
                    ('+', edit.new, &function.new),
                ] {
                    text.extend(
                        index
                            .map(|index| format!("{sign}{}\n", printable(checks[index].pattern()))),
                    );
                }
            }
        }
        Some(text)
    }

    /// The diff of each function called `name`, for each of its check blocks. `None` if none changed.
    pub fn function_in_full(&self, name: &str) -> Option<String> {
        let mut functions: Vec<_> = self
            .functions
            .iter()
            .filter(|it| it.difference.function == name)
            .collect();
        functions.sort_by_key(|function| (&function.path, function.line));
        let generated = functions.into_iter().map(|function| {
            let [old, new] = function.listings();
            let diff = TextDiff::from_lines(&old, &new);
            function.heading(function.line) + &diff.unified_diff().to_string()
        });
        let notes = self
            .notes
            .iter()
            .filter(|note| note.function.as_deref() == Some(name))
            .map(|note| {
                let sides = [('-', &note.old), ('+', &note.new)].into_iter();
                let lines = sides
                    .flat_map(|(sign, lines)| lines.iter().map(move |it| format!("{sign}{it}\n")));
                let place = printable(note.path.as_bytes());
                format!(
                    "\n{place}:{}: @{name}: {}\n{}",
                    note.line,
                    note.message,
                    lines.collect::<String>()
                )
            });
        let text: String = generated.chain(notes).collect();
        text.strip_prefix('\n').map(str::to_owned)
    }

    pub fn json(&self) -> Value {
        let function = |function: &FunctionDiff| {
            let mut value = summary::json(row(function));
            value["line"] = function.line.into();
            value["cause"] = json!(function.cause);
            value
        };
        let group =
            |group: &Group| {
                let places = group.places.chunk_by(|a, b| a.0 == b.0).map(|places| {
                let function = &self.functions[places[0].0];
                let first = places.iter().find_map(|(_, edit)| function.edits[*edit].new);
                json!({
                    "path": function.path,
                    "function": function.difference.function,
                    "runs": Vec::from_iter(function.difference.runs.iter().map(|run| run.0 + 1)),
                    "line": first.map_or(function.line, |it| function.new[it].line),
                    "times": places.len(),
                })
            });
                json!({
                    "edit": group.edit,
                    "title": group.edit.describe(str::to_owned),
                    "times": group.places.len(),
                    "tests": group.tests,
                    "places": Vec::from_iter(places),
                })
            };
        json!({
            "summary": Vec::from_iter(self.by_compiler().map(function)),
            "edited": Vec::from_iter(self.edited().map(function)),
            "groups": Vec::from_iter(self.groups.iter().map(group)),
            "notes": self.notes,
        })
    }
}

impl FunctionDiff {
    /// The old and the new checks as the output that they stand for.
    pub fn listings(&self) -> [String; 2] {
        let listing = |checks: &[Check]| {
            checks
                .iter()
                .map(|it| printable(it.pattern()) + "\n")
                .collect()
        };
        [listing(&self.old), listing(&self.new)]
    }

    fn heading(&self, line: usize) -> String {
        let (path, difference) = (printable(self.path.as_bytes()), &self.difference);
        format!(
            "\n{path}:{line}: {}, {}: {difference}\n",
            difference.mention(),
            difference.prefix
        )
    }
}

fn row(function: &FunctionDiff) -> Row<'_> {
    (&function.path, &function.difference)
}

fn names(function: &FunctionDiff, directory: Directory) -> [String; 3] {
    let difference = &function.difference;
    [
        directory.shorten(&function.path),
        difference.function.clone(),
        difference.prefix.clone(),
    ]
}

/// Those of [`names`], and then `others`.
fn columns(others: &[(&'static str, Column)]) -> Vec<(&'static str, Column)> {
    [
        &["test", "function", "prefix"].map(|name| (name, Column::Name)),
        others,
    ]
    .concat()
}

fn notes(
    page: &Page,
    title: &str,
    notes: &[&ChangeNote],
    directory: Directory,
    most: usize,
) -> Table {
    let chosen = choose(notes, most, |it| {
        (
            &it.path,
            it.function.as_ref().unwrap_or(&it.message),
            it.kind as usize,
        )
    });
    let cells = |note: &&ChangeNote| {
        // Only this message has text that is not ours.
        let message = if note.kind == NoteKind::RenamedTest {
            page.quote(&note.message)
        } else {
            note.message.clone()
        };
        vec![
            directory.shorten(&note.path),
            note.function.clone().unwrap_or_default(),
            message,
        ]
    };
    Table {
        title: title.to_owned(),
        columns: vec![
            ("test", Column::Name),
            ("function", Column::Name),
            ("change", Column::Words),
        ],
        rows: chosen.iter().map(cells).collect(),
        omitted: notes.len() - chosen.len(),
    }
}
