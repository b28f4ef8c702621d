//! The hover of a function: its resources and its output, per RUN line.

use wavecheck_output::{Resource, Resources};
use wavecheck_testfile::Item;

use super::page::{Page, Section, merge};
use crate::Insight;

impl Insight<'_> {
    pub(super) fn describe_function(&self, function: &Item, page: &mut Page) {
        let (name, compiles) = (function.name(), self.results.compiles());
        let resources = compiles.iter().filter_map(|compile| {
            Some((
                compile.label.clone(),
                Resources::read(compile.function(&name)?.0)?,
            ))
        });
        let resources = merge(resources);
        if !resources.is_empty() {
            page.add(table(&resources));
        }
        let sections = compiles.iter().filter_map(|compile| {
            let section = match compile.listing(&name) {
                Some(listing) => Section {
                    remark: String::new(),
                    syntax: listing.syntax,
                    lines: listing.lines,
                },
                None => Section::of_failure(compile)?,
            };
            Some((compile.label.clone(), section))
        });
        page.add_sections(sections.collect());
    }
}

fn table(rows: &[(String, Resources)]) -> String {
    let is_stated = |resource: &Resource| rows.iter().any(|(_, row)| row.get(*resource).is_some());
    let columns: Vec<Resource> = Resource::ALL.into_iter().filter(is_stated).collect();
    let heading = |resource: &Resource| match resource.unit().trim() {
        "" => resource.name().to_owned(),
        unit => format!("{} ({unit})", resource.name()),
    };
    let mut cells = vec![("RUN line", Vec::from_iter(columns.iter().map(heading)))];
    for (labels, row) in rows {
        let amount = |resource: &Resource| {
            row.get(*resource)
                .map_or("–".to_owned(), |amount| amount.to_string())
        };
        cells.push((labels, columns.iter().map(amount).collect()));
    }

    // Some editors show a table as it is written.
    let first = cells
        .iter()
        .map(|(labels, _)| labels.chars().count())
        .max()
        .unwrap_or(0);
    let widths: Vec<usize> = (0..columns.len())
        .map(|column| {
            cells
                .iter()
                .map(|(_, row)| row[column].chars().count())
                .max()
                .unwrap_or(0)
        })
        .collect();
    let rule = "-".repeat(first);
    cells.insert(
        1,
        (
            &rule,
            widths
                .iter()
                .map(|width| "-".repeat(width - 1) + ":")
                .collect(),
        ),
    );
    let lines = cells.iter().map(|(labels, row)| {
        let row: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!(" {cell:>width$} |"))
            .collect();
        format!("| {labels:first$} |{row}\n")
    });
    lines.collect()
}
