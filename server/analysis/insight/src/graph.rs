//! The control-flow graph of a function: as it is written, after a pass, or in the output.

use std::fmt::Write;

use serde::Serialize;
use wavecheck_check::{count, printable};
use wavecheck_output::{FlowBlock, flow};
use wavecheck_script::RunIndex;
use wavecheck_testfile::{Item, TestFile, unquote};

use crate::view::{Subject, nearest_function};
use crate::{Insight, Pane, Syntax, View, ViewError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Source,
    /// An index into [`Insight::passes`].
    AfterPass(usize),
    Output,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    /// Each with where its block of the test starts, if it has one.
    blocks: Vec<(FlowBlock, Option<usize>)>,
}

impl Insight<'_> {
    /// The graph, and a view whose pane has a line for each block.
    pub fn graph(
        &self,
        offset: usize,
        run: Option<RunIndex>,
        stage: Stage,
    ) -> Result<(View, Graph), ViewError> {
        let Subject {
            function,
            compiled,
            compile,
        } = self.subject(offset, run)?;
        let pane = |view: View| {
            view.panes
                .into_iter()
                .next_back()
                .ok_or(ViewError::NoFunction)
        };
        let (mut pane, module) = match stage {
            Stage::Source => {
                let test = self.results.test.text();
                let lines: Vec<&[u8]> = compiled.code().map(|line| &test[line]).collect();
                let syntax = if compiled.is_ir() {
                    Syntax::Ir
                } else {
                    Syntax::Mir
                };
                (
                    Pane::new("as written", syntax, printable(&lines.join(&b'\n'))),
                    compile.slice(compiled),
                )
            }
            Stage::AfterPass(pass) => (pane(self.pass(offset, run, pass)?)?, None),
            Stage::Output => (
                pane(self.assembly(offset, run)?)?,
                Some(compile.text.clone().into()),
            ),
        };
        let mut blocks = flow(pane.text.lines(), pane.syntax);
        if let Some(module) = module.filter(|_| pane.syntax == Syntax::Ir) {
            let branches =
                self.probes
                    .divergent_branches(self.results, compile, module, &compiled.name())?;
            blocks
                .iter_mut()
                .zip(branches)
                .for_each(|(block, is_divergent)| block.is_divergent |= is_divergent);
        }

        let is_in_step = stage == Stage::Source || !function.is_ir();
        let offsets = sources(self.file, function, &blocks, is_in_step);
        let graph = Graph {
            blocks: blocks.into_iter().zip(offsets).collect(),
        };
        let links = graph
            .blocks
            .iter()
            .zip(0..)
            .filter_map(|((_, offset), line)| Some(((*offset)?, line)));
        (pane.text, pane.links) = (graph.text(), links.collect());
        let view = View {
            title: format!(
                "@{}: control flow, {}",
                printable(&function.name()),
                pane.title
            ),
            range: Some(function.range()),
            panes: vec![pane],
        };
        Ok((view, graph))
    }

    /// The function that a view at `offset` is of.
    pub fn function_at(file: &TestFile, offset: usize) -> Result<&Item, ViewError> {
        nearest_function(file, offset).ok_or(ViewError::NoFunction)
    }
}

impl View {
    /// Two panes become a diff.
    pub fn text(&self) -> String {
        match &self.panes[..] {
            [old, new] => {
                let diff = similar::TextDiff::from_lines(&old.text, &new.text);
                (diff.unified_diff().header(&old.title, &new.title)).to_string()
            }
            panes => panes.iter().map(|pane| pane.text.as_str()).collect(),
        }
    }
}

/// Where the block of `function` starts that each of `blocks` came from. A pass names a block that it adds after
/// the one that it was split from, as in `loop.preheader`.
fn sources(
    file: &TestFile,
    function: &Item,
    blocks: &[FlowBlock],
    is_in_step: bool,
) -> Vec<Option<usize>> {
    let written = function.blocks();
    if is_in_step && written.len() == blocks.len() {
        return written
            .iter()
            .map(|block| Some(block.range.start))
            .collect();
    }
    let named = |name: &str| {
        let has_name = |label: &std::ops::Range<usize>| {
            unquote(&file.text()[label.clone()]) == unquote(name.as_bytes())
        };
        written
            .iter()
            .find(|block| block.label.as_ref().is_some_and(has_name))
    };
    let source = |(index, block): (usize, &FlowBlock)| {
        let mut names = std::iter::successors(block.origin.as_deref(), |name| {
            Some(name.rsplit_once('.')?.0)
        });
        let found = names
            .find_map(named)
            .or(written.first().filter(|_| index == 0));
        Some(found?.range.start)
    };
    blocks.iter().enumerate().map(source).collect()
}

/// Such as `.LBB0_1 (loop)`.
fn block_title(block: &FlowBlock) -> String {
    match block
        .origin
        .as_ref()
        .filter(|origin| **origin != block.label)
    {
        Some(origin) => format!("{} ({origin})", block.label),
        None => block.label.clone(),
    }
}

fn marks(block: &FlowBlock) -> impl Iterator<Item = &'static str> {
    let marks = [
        (block.is_loop_header, "loop header"),
        (block.is_divergent, "divergent branch"),
    ];
    marks
        .into_iter()
        .filter_map(|(holds, mark)| holds.then_some(mark))
}

/// A block, as JSON has it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GraphBlock {
    title: String,
    code: Vec<String>,
    successors: Vec<usize>,
    back_edges: Vec<usize>,
    loop_depth: usize,
    loop_header: bool,
    divergent: bool,
    line: Option<usize>,
}

impl Graph {
    /// `line_of` gives the number of the test's line at an offset.
    pub fn describe(&self, line_of: impl Fn(usize) -> usize) -> Vec<GraphBlock> {
        let described = self
            .blocks
            .iter()
            .cloned()
            .map(|(block, offset)| GraphBlock {
                title: block_title(&block),
                code: block.code,
                successors: block.successors,
                back_edges: block.back_edges,
                loop_depth: block.loop_depth,
                loop_header: block.is_loop_header,
                divergent: block.is_divergent,
                line: offset.map(&line_of),
            });
        described.collect()
    }

    /// A block is indented by the depth of its loop.
    fn text(&self) -> String {
        let rows = self.blocks.iter().map(|(block, _)| {
            let edges = block.successors.iter().map(|successor| {
                let way = if block.back_edges.contains(successor) {
                    "back to "
                } else {
                    ""
                };
                format!("{way}{}", self.blocks[*successor].0.label)
            });
            let edges = edges.collect::<Vec<_>>().join(", ");
            let arrow = if edges.is_empty() { "" } else { " -> " };
            (
                format!(
                    "{}{}{arrow}{edges}",
                    "  ".repeat(block.loop_depth),
                    block_title(block)
                ),
                block,
            )
        });
        let width = rows
            .clone()
            .map(|(row, _)| row.chars().count())
            .max()
            .unwrap_or(0)
            .min(60);
        let line = |(row, block): (String, &FlowBlock)| {
            let marks: String = marks(block).map(|mark| format!(", {mark}")).collect();
            format!(
                "{row:width$}  ; {}{marks}\n",
                count(block.code.len(), "instruction")
            )
        };
        rows.map(line).collect()
    }

    /// In Graphviz's language.
    pub fn dot(&self, title: &str) -> String {
        let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
        let mut dot = format!(
            "digraph \"{}\" {{\n  node [shape=box, fontname=monospace];\n",
            escaped(title)
        );
        for (index, (block, _)) in self.blocks.iter().enumerate() {
            let marks: String = marks(block).map(|mark| format!(" [{mark}]")).collect();
            let code: String = block
                .code
                .iter()
                .map(|line| format!("  {}\\l", escaped(line)))
                .collect();
            let colour = if block.is_divergent {
                ", color=red"
            } else {
                ""
            };
            let fill = if block.loop_depth > 0 {
                ", style=filled, fillcolor=lightblue"
            } else {
                ""
            };
            let _ = writeln!(
                dot,
                "  b{index} [label=\"{}{marks}\\l{code}\"{colour}{fill}];",
                escaped(&block_title(block))
            );
            for successor in &block.successors {
                let style = if block.back_edges.contains(successor) {
                    "dashed"
                } else {
                    "solid"
                };
                let _ = writeln!(dot, "  b{index} -> b{successor} [style={style}{colour}];");
            }
        }
        dot + "}\n"
    }
}
