//! Builds a hover's Markdown, with RUN lines that agree merged under one heading.

use wavecheck_navigation::markdown::{code_block, code_span, words};
use wavecheck_output::{Line, Syntax};

use crate::results::Compile;
use crate::view;

/// The most lines of code in one hover, and the fewest that each part of it gets.
const MOST_LINES: usize = 60;
const FEWEST_LINES: usize = 10;

#[derive(Default)]
pub(super) struct Page {
    paragraphs: Vec<String>,
}

/// What one RUN line has to show.
#[derive(PartialEq)]
pub(super) struct Section<'a> {
    /// Markdown that follows the heading.
    pub remark: String,
    pub syntax: Syntax,
    pub lines: Vec<Line<'a>>,
}

impl Section<'_> {
    /// What stands in for the output of a command that failed.
    pub fn of_failure(compile: &Compile) -> Option<Section<'static>> {
        Some(Section {
            remark: format!("no output: {}", code_span(compile.failure()?)),
            syntax: Syntax::Assembly,
            lines: Vec::new(),
        })
    }
}

impl Page {
    pub fn add(&mut self, markdown: impl Into<String>) {
        self.paragraphs.push(markdown.into().trim_end().to_owned());
    }

    pub fn add_sections(&mut self, sections: Vec<(String, Section)>) {
        let groups = merge(sections);
        let room = (MOST_LINES / groups.len().max(1)).max(FEWEST_LINES);
        let mut is_cut = false;
        for (labels, section) in groups {
            self.add(heading(&labels, &section.remark));
            let lines = section.lines;
            // Cutting a line or two saves nothing.
            let shown = if lines.len() > room + 2 {
                room
            } else {
                lines.len()
            };
            let mut code: Vec<String> = lines[..shown].iter().map(view::shown).collect();
            if code.iter().all(|line| line.starts_with("  ")) {
                code.iter_mut().for_each(|line| line.replace_range(..2, ""));
            }
            if shown < lines.len() {
                code.push(format!("; … {} more lines", lines.len() - shown));
                is_cut = true;
            }
            if !code.is_empty() {
                self.add(code_block(section.syntax.name(), code.join("\n")));
            }
        }
        if is_cut {
            self.add("To see it all, use the lens above the function, or the command or code action *Show assembly*.");
        }
    }

    pub fn finish(self) -> Option<String> {
        (!self.paragraphs.is_empty()).then(|| self.paragraphs.join("\n\n") + "\n")
    }
}

/// Each distinct value in the order of its first appearance, with the labels that have it, as Markdown.
pub(super) fn merge<T: PartialEq>(
    labelled: impl IntoIterator<Item = (String, T)>,
) -> Vec<(String, T)> {
    let mut groups: Vec<(String, T)> = Vec::new();
    for (label, value) in labelled {
        match groups.iter_mut().find(|(_, known)| *known == value) {
            Some((labels, _)) => *labels += &format!(", {}", words(&label)),
            None => groups.push((words(&label), value)),
        }
    }
    groups
}

pub(super) fn heading(labels: &str, remark: &str) -> String {
    match remark {
        "" => format!("**{labels}**"),
        _ => format!("**{labels}**: {remark}"),
    }
}
