//! The differences of many tests together, as a terminal table, Markdown and JSON.

use serde_json::{Value, json};
use wavecheck_check::printable;
use wavecheck_navigation::markdown::code_cell;

use super::{Difference, Figures, Trend};

/// The most rows of one table. JSON has them all.
const MOST_ROWS: usize = 20;

/// Each difference with the path of its test, worst first.
pub struct Summary(Vec<(String, Difference)>);

struct Table {
    title: String,
    /// The headings, and then the rows.
    cells: Vec<Vec<String>>,
    omitted: usize,
}

/// The columns that hold text. Those after them hold figures.
const TEXT_COLUMNS: [&str; 4] = ["test", "function", "prefix", "RUN"];

impl Summary {
    /// `None` if no function's instructions changed.
    pub fn new(mut rows: Vec<(String, Difference)>) -> Option<Summary> {
        rows.sort_by_key(|(_, difference)| (difference.trend, -difference.delta().weight().abs()));
        (!rows.is_empty()).then_some(Summary(rows))
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for table in self.tables(|text| printable(text.as_bytes()).replace('\n', " ")) {
            let width = |column: usize| {
                table
                    .cells
                    .iter()
                    .map(|row| row[column].chars().count())
                    .max()
                    .unwrap_or(0)
            };
            let widths: Vec<usize> = (0..table.cells[0].len()).map(width).collect();
            text += &format!("\n{}\n", table.title);
            for row in &table.cells {
                let cells =
                    row.iter().zip(&widths).enumerate().map(
                        |(column, (cell, &width))| match column < TEXT_COLUMNS.len() {
                            true => format!("  {cell:<width$}"),
                            false => format!("  {cell:>width$}"),
                        },
                    );
                text += cells.collect::<String>().trim_end();
                text.push('\n');
            }
            if table.omitted > 0 {
                text += &format!(
                    "  … and {} more, which `--format json` lists\n",
                    table.omitted
                );
            }
        }
        format!("{text}\n{}\n", self.totals())
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("{}\n", self.totals());
        for table in self.tables(code_cell) {
            let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
            let rule = (0..table.cells[0].len()).map(|column| {
                if column < TEXT_COLUMNS.len() {
                    "---"
                } else {
                    "---:"
                }
                .to_owned()
            });
            text += &format!(
                "\n### {}\n\n{}{}",
                table.title,
                line(&table.cells[0]),
                line(&rule.collect::<Vec<_>>())
            );
            text.extend(table.cells[1..].iter().map(|row| line(row)));
            if table.omitted > 0 {
                text += &format!("\n… and {} more.\n", table.omitted);
            }
        }
        text
    }

    pub fn json(&self) -> Value {
        let rows = self.0.iter().map(|(path, difference)| {
            json!({
                "path": path,
                "function": difference.function,
                "prefix": difference.prefix,
                "runs": difference.runs.iter().map(|run| run.0 + 1).collect::<Vec<_>>(),
                "trend": difference.trend,
                "old": difference.old,
                "new": difference.new,
            })
        });
        json!({ "summary": rows.collect::<Vec<_>>() })
    }

    fn with_trend(&self, trend: Trend) -> impl Iterator<Item = &(String, Difference)> {
        self.0
            .iter()
            .filter(move |(_, difference)| difference.trend == trend)
    }

    fn totals(&self) -> String {
        let [worse, better, even, renumbered] =
            [Trend::Worse, Trend::Better, Trend::Even, Trend::Renumbered]
                .map(|trend| self.with_trend(trend).count());
        let Figures {
            instructions,
            spills,
            waits,
            ..
        } = self
            .0
            .iter()
            .fold(Figures::default(), |sum, (_, difference)| {
                sum + difference.delta()
            });
        format!(
            "Changed check blocks: {worse} worse, {better} better, {even} even, {renumbered} with registers renumbered only. \
             In all: instructions {instructions:+}, spills {spills:+}, waits {waits:+}."
        )
    }

    /// `quote` is applied to all text that comes from a test.
    fn tables(&self, quote: impl Fn(&str) -> String) -> Vec<Table> {
        let kinds = [
            (Trend::Worse, "Regressions", MOST_ROWS),
            (Trend::Better, "Improvements", MOST_ROWS / 2),
            (
                Trend::Renumbered,
                "Registers renumbered only",
                MOST_ROWS / 4,
            ),
        ];
        let table = |(trend, title, most): (Trend, &str, usize)| {
            let rows: Vec<_> = self.with_trend(trend).take(most).collect();
            let columns: Vec<usize> = (0..Figures::NAMES.len())
                .filter(|&column| {
                    rows.iter()
                        .any(|(_, row)| row.delta().values()[column] != 0)
                })
                .collect();
            let headings = TEXT_COLUMNS
                .into_iter()
                .chain(columns.iter().map(|&column| Figures::NAMES[column]));
            let mut cells = vec![headings.map(String::from).collect()];
            for (path, row) in &rows {
                let runs: Vec<String> =
                    row.runs.iter().map(|run| (run.0 + 1).to_string()).collect();
                let figures = columns.iter().map(|&column| {
                    match (row.delta().values()[column], row.new.values()[column]) {
                        (0, _) => String::new(),
                        (delta, new) => format!("{delta:+} ({new})"),
                    }
                });
                cells.push(
                    [
                        quote(path),
                        quote(&row.function),
                        quote(&row.prefix),
                        runs.join(","),
                    ]
                    .into_iter()
                    .chain(figures)
                    .collect(),
                );
            }
            (!rows.is_empty()).then(|| Table {
                title: title.into(),
                cells,
                omitted: self.with_trend(trend).count() - rows.len(),
            })
        };
        kinds.into_iter().filter_map(table).collect()
    }
}
