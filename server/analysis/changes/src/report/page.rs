//! Paragraphs and tables, written as text that fits a terminal or as Markdown.

use wavecheck_check::printable;
use wavecheck_navigation::markdown::code_cell;

const WIDTH: usize = 120;
/// No column of names is cut to less than this.
const NARROWEST: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Column {
    /// Text from a test, which is quoted in Markdown, and in a terminal may lose its middle.
    Name,
    /// The same, but it may lose its end.
    Code,
    Words,
    Number,
}

pub(super) struct Table {
    pub title: String,
    pub columns: Vec<(&'static str, Column)>,
    pub rows: Vec<Vec<String>>,
    /// How many more rows there are.
    pub omitted: usize,
}

pub(super) struct Page {
    pub format: Format,
    parts: Vec<String>,
}

impl Page {
    pub fn new(format: Format) -> Page {
        Page {
            format,
            parts: Vec::new(),
        }
    }

    /// Text from a test, made fit for a paragraph.
    pub fn quote(&self, text: &str) -> String {
        match self.format {
            Format::Text => printable(text.as_bytes()).replace('\n', " "),
            Format::Markdown => code_cell(text),
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        let (mut wrapped, mut column) = (String::new(), 0);
        for word in text.split(' ') {
            let length = word.chars().count();
            if column > 0 {
                let is_full = self.format == Format::Text && column + 1 + length > WIDTH;
                wrapped.push(if is_full { '\n' } else { ' ' });
                column = if is_full { 0 } else { column + 1 };
            }
            wrapped += word;
            column += length;
        }
        self.parts.push(wrapped + "\n");
    }

    /// A table without rows is left out, and so is a column without cells.
    pub fn table(&mut self, mut table: Table) {
        if table.rows.is_empty() {
            return;
        }
        for column in (0..table.columns.len()).rev() {
            if table.rows.iter().all(|row| row[column].is_empty()) {
                table.columns.remove(column);
                table
                    .rows
                    .iter_mut()
                    .for_each(|row| drop(row.remove(column)));
            }
        }
        for row in &mut table.rows {
            for (cell, (_, column)) in row.iter_mut().zip(&table.columns) {
                if matches!(column, Column::Name | Column::Code) && !cell.is_empty() {
                    *cell = self.quote(cell);
                }
            }
        }
        table.rows.insert(
            0,
            table.columns.iter().map(|(it, _)| it.to_string()).collect(),
        );
        self.parts.push(match self.format {
            Format::Text => table.text(),
            Format::Markdown => table.markdown(),
        });
    }

    pub fn finish(self) -> String {
        self.parts.join("\n")
    }
}

impl Table {
    fn text(&self) -> String {
        let width = |column: usize| {
            self.rows
                .iter()
                .map(|row| row[column].chars().count())
                .max()
        };
        let mut widths: Vec<usize> = (0..self.columns.len()).filter_map(width).collect();
        while widths.iter().map(|width| width + 2).sum::<usize>() > WIDTH {
            let columns = widths.iter_mut().zip(&self.columns);
            let elastic =
                columns.filter(|(width, (_, kind))| *kind != Column::Number && **width > NARROWEST);
            // A name can be guessed from its ends, so other text keeps more of its room.
            let excess = |(width, (_, kind)): &(&mut usize, &(&str, Column))| {
                **width * if *kind == Column::Name { 3 } else { 2 }
            };
            let Some((widest, _)) = elastic.max_by_key(excess) else {
                break;
            };
            *widest -= 1;
        }
        let mut text = format!("{}\n", self.title);
        for row in &self.rows {
            let cells = row.iter().zip(&widths).zip(&self.columns);
            let cells = cells.map(|((cell, &width), (_, kind))| match kind {
                Column::Number => format!("  {cell:>width$}"),
                Column::Name => format!("  {:<width$}", cut(cell, width, width / 2)),
                Column::Code | Column::Words => format!("  {:<width$}", cut(cell, width, 0)),
            });
            text += cells.collect::<String>().trim_end();
            text.push('\n');
        }
        if self.omitted > 0 {
            text += &format!("  … and {} more\n", self.omitted);
        }
        text
    }

    fn markdown(&self) -> String {
        let line = |cells: &Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = self.columns.iter().map(|(_, kind)| match kind {
            Column::Number => "---:".to_owned(),
            _ => "---".to_owned(),
        });
        let mut text = format!(
            "### {}\n\n{}{}",
            self.title,
            line(&self.rows[0]),
            line(&rule.collect())
        );
        text.extend(self.rows[1..].iter().map(line));
        if self.omitted > 0 {
            text += &format!("\n… and {} more.\n", self.omitted);
        }
        text
    }
}

/// At most `width` characters, of which `tail` are from the end.
fn cut(text: &str, width: usize, tail: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= width {
        return text.to_owned();
    }
    let (head, tail) = (
        &characters[..width - tail - 1],
        &characters[characters.len() - tail..],
    );
    head.iter().chain(&['…']).chain(tail).collect()
}
