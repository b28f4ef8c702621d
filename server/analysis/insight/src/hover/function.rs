//! The hover of a function: its resources and its output, per RUN line.

use wavecheck_navigation::markdown::code_span;
use wavecheck_testfile::Item;

use super::page::{Page, Section, merge};
use crate::resources::{Amount, Resource, Resources};
use crate::results::Compile;
use crate::{Insight, Syntax};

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
                None => failure(compile)?,
            };
            Some((compile.label.clone(), section))
        });
        page.add_sections(sections.collect());
    }
}

/// What stands in for the output of a command that failed.
pub(super) fn failure(compile: &Compile) -> Option<Section<'static>> {
    Some(Section {
        remark: format!("no output: {}", code_span(compile.failure()?)),
        syntax: Syntax::Assembly,
        lines: Vec::new(),
    })
}

fn table(rows: &[(String, Resources)]) -> String {
    let is_stated = |resource: &Resource| rows.iter().any(|(_, row)| row.get(*resource).is_some());
    let columns: Vec<Resource> = Resource::ALL.into_iter().filter(is_stated).collect();
    let line = |first: &str, cell: &dyn Fn(Resource) -> String| {
        let cells: Vec<String> = columns.iter().map(|&resource| cell(resource)).collect();
        format!("| {first} | {} |\n", cells.join(" | "))
    };
    let mut table = line("RUN line", &|resource| resource.name().to_owned());
    table += &line("---", &|_| "--:".to_owned());
    for (labels, row) in rows {
        table += &line(labels, &|resource| match row.get(resource) {
            Some(amount @ Amount::Known(_)) => format!("{amount}{}", resource.unit()),
            Some(amount) => amount.to_string(),
            None => "–".to_owned(),
        });
    }
    table
}
