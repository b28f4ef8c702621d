//! The differences of many tests together: those that need attention, then regressions, then the rest.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::page::{Column, Format, Page, Table};
use crate::{Difference, Figures, Trend};

/// The most rows of one table. JSON has them all.
pub(super) const MOST_ROWS: usize = 12;

/// A difference with the path of its test.
pub(super) type Row<'a> = (&'a str, &'a Difference);

/// Each difference with the path of its test, in the order of [`Difference::rank`].
pub struct Summary(Vec<(String, Difference)>);

impl Summary {
    /// `None` if no function's instructions changed.
    pub fn new(mut rows: Vec<(String, Difference)>) -> Option<Summary> {
        rows.sort_by_key(|(_, difference)| difference.rank());
        (!rows.is_empty()).then_some(Summary(rows))
    }

    fn rows(&self) -> Vec<Row<'_>> {
        self.0
            .iter()
            .map(|(path, row)| (path.as_str(), row))
            .collect()
    }

    pub fn text(&self) -> String {
        let (rows, mut page) = (self.rows(), Page::new(Format::Text));
        let directory = Directory::of(rows.iter().map(|(path, _)| *path));
        add_tables(&mut page, &rows, directory, MOST_ROWS);
        page.paragraph(&(totals(&rows) + &directory.sentence(&page)));
        format!("\n{}", page.finish())
    }

    pub fn markdown(&self) -> String {
        let (rows, mut page) = (self.rows(), Page::new(Format::Markdown));
        let directory = Directory::of(rows.iter().map(|(path, _)| *path));
        page.paragraph(&(totals(&rows) + &directory.sentence(&page)));
        add_tables(&mut page, &rows, directory, MOST_ROWS);
        page.finish()
    }

    pub fn json(&self) -> Value {
        json!({ "summary": Vec::from_iter(self.rows().into_iter().map(json)) })
    }
}

pub(super) fn json((path, difference): Row) -> Value {
    json!({
        "path": path,
        "function": difference.function,
        "prefix": difference.prefix,
        "runs": difference.runs.iter().map(|run| run.0 + 1).collect::<Vec<_>>(),
        "trend": difference.trend,
        "attention": difference.attention,
        "old": difference.old,
        "new": difference.new,
    })
}

/// The directory that all tests of a report are in, with its last slash. Tables leave it out.
#[derive(Clone, Copy)]
pub(super) struct Directory<'a>(&'a str);

impl<'a> Directory<'a> {
    pub fn of(paths: impl Iterator<Item = &'a str>) -> Directory<'a> {
        let parent = |path: &'a str| &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        let common = paths.map(parent).reduce(|mut common, path| {
            while !path.starts_with(common) {
                common = parent(&common[..common.len() - 1]);
            }
            common
        });
        Directory(common.unwrap_or_default())
    }

    pub fn shorten(self, path: &str) -> String {
        path[self.0.len()..].to_owned()
    }

    pub fn sentence(self, page: &Page) -> String {
        match self.0 {
            "" | "./" => String::new(),
            directory => format!(" Tests are in {}.", page.quote(directory)),
        }
    }
}

pub(super) fn totals(rows: &[Row]) -> String {
    let [worse, better, even, renumbered] =
        [Trend::Worse, Trend::Better, Trend::Even, Trend::Renumbered]
            .map(|trend| rows.iter().filter(|(_, row)| row.trend == trend).count());
    let Figures {
        instructions,
        spills,
        waits,
        cost,
        ..
    } = (rows.iter()).fold(Figures::default(), |sum, (_, row)| sum + row.delta());
    let cost = if cost == 0 {
        String::new()
    } else {
        format!(", cost {cost:+}")
    };
    format!(
        "Changed check blocks: {worse} worse, {better} better, {even} even, {renumbered} with registers renumbered only. \
         In all: instructions {instructions:+}, spills {spills:+}, waits {waits:+}{cost}."
    )
}

/// `rows` are ranked, and no table has more than `most`.
pub(super) fn add_tables(page: &mut Page, rows: &[Row], directory: Directory, most: usize) {
    let mut urgent = rows.to_vec();
    urgent.retain(|(_, row)| !row.attention.is_empty());
    let mut concerns: Vec<_> = urgent
        .iter()
        .flat_map(|(_, row)| &row.attention)
        .map(|it| it.concern)
        .collect();
    concerns.sort();
    let counts = concerns
        .chunk_by(PartialEq::eq)
        .map(|same| format!("{} {}", same[0].name(), same.len()));
    let title = format!("Needs attention ({})", Vec::from_iter(counts).join(", "));
    let shown = choose(&urgent, most, |(path, row)| {
        (path, &row.function, row.attention[0].concern as usize)
    });
    let mut first = table(title, &shown, urgent.len(), directory, true);
    if page.format == Format::Text {
        // The prefix says much the same as the RUN lines, and the reasons need the room.
        first.rows.iter_mut().for_each(|row| row[3].clear());
    }
    page.table(first);

    let shown: FxHashSet<*const Difference> = shown
        .iter()
        .map(|(_, row)| std::ptr::from_ref(*row))
        .collect();
    for (trend, title, most) in [
        (Trend::Worse, "Regressions", most),
        (Trend::Better, "Improvements", most / 2),
        (Trend::Renumbered, "Registers renumbered only", most / 4),
    ] {
        let mut rest = rows.to_vec();
        rest.retain(|(_, row)| row.trend == trend && !shown.contains(&std::ptr::from_ref(*row)));
        rest.sort_by_key(|(_, row)| -row.delta().weight().abs());
        let chosen = choose(&rest, most, |(path, row)| (path, &row.function, 0));
        page.table(table(
            title.to_owned(),
            &chosen,
            rest.len(),
            directory,
            false,
        ));
    }
}

/// The first `most` of `rows`, but such that no test, function or kind of row crowds out the others.
/// `describe` gives those three.
pub(super) fn choose<'a, T: Copy>(
    rows: &[T],
    most: usize,
    describe: impl Fn(T) -> (&'a str, &'a str, usize),
) -> Vec<T> {
    if rows.len() <= most {
        return rows.to_vec();
    }
    let (mut functions, mut tests, mut kinds) = (
        FxHashSet::default(),
        FxHashMap::default(),
        FxHashMap::default(),
    );
    let kind_count = FxHashSet::from_iter(rows.iter().map(|&row| describe(row).2)).len();
    let crowding = rows.iter().enumerate().map(|(index, &row)| {
        let (path, function, kind) = describe(row);
        let is_repeat = !functions.insert((path, function));
        let turn = |seen: &mut usize, share: usize| std::mem::replace(seen, *seen + 1) / share;
        let of_test = if is_repeat {
            usize::MAX
        } else {
            turn(tests.entry(path).or_default(), 2)
        };
        let of_kind = if of_test > 0 {
            0
        } else {
            turn(kinds.entry(kind).or_default(), most.div_ceil(kind_count))
        };
        (of_test, of_kind, index)
    });
    let mut ranked: Vec<_> = crowding.collect();
    ranked.sort_unstable();
    ranked.truncate(most);
    ranked.sort_unstable_by_key(|&(.., index)| index);
    ranked.into_iter().map(|(.., index)| rows[index]).collect()
}

fn table(
    title: String,
    rows: &[Row],
    total: usize,
    directory: Directory,
    with_attention: bool,
) -> Table {
    // Beside the reasons, there is room for the number of instructions alone.
    let figures = &Figures::NAMES[..if with_attention {
        1
    } else {
        Figures::NAMES.len()
    }];
    let cells = |(path, row): &Row| {
        let runs: Vec<String> = row.runs.iter().map(|run| (run.0 + 1).to_string()).collect();
        let figures = (row
            .delta()
            .values()
            .into_iter()
            .zip(row.new.values())
            .take(figures.len()))
        .map(|(delta, new)| {
            if delta == 0 {
                String::new()
            } else {
                format!("{delta:+} ({new})")
            }
        });
        let names = [
            directory.shorten(path),
            row.function.clone(),
            row.prefix.clone(),
            runs.join(","),
        ];
        let attention = if with_attention {
            row.reasons()
        } else {
            String::new()
        };
        names
            .into_iter()
            .chain(figures)
            .chain([attention])
            .collect()
    };
    let names = ["test", "function", "prefix"].map(|name| (name, Column::Name));
    Table {
        title,
        columns: (names.into_iter().chain([("RUN", Column::Words)]))
            .chain(figures.iter().map(|&name| (name, Column::Number)))
            .chain([("attention", Column::Code)])
            .collect(),
        rows: rows.iter().map(cells).collect(),
        omitted: total - rows.len(),
    }
}
