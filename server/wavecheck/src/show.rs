//! `wavecheck show`: the editor's views in a terminal.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;
use wavecheck_engine::{Graph, Sight, Test, View, show};

use crate::Status;
use crate::arguments::Common;
use crate::subject::{Subject, function_name};
use crate::terminal;

#[derive(Args)]
pub struct Show {
    #[arg(value_enum)]
    view: Kind,
    #[command(flatten)]
    subject: Subject,
    /// The function
    #[arg(long, value_name = "F", value_parser = function_name)]
    function: String,
    /// For cfg: of the function as it is written
    #[arg(long, conflicts_with = "after")]
    source: bool,
    /// For cfg: after this pass, which is spelt as for -stop-after
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// How to print the view
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    /// What the function compiles to, with its resources
    Asm,
    /// What each pass changes in it
    Passes,
    /// Its control flow, with divergent branches and loops
    Cfg,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    /// One object for the view, or for each pass
    Json,
    /// For cfg: the input of Graphviz
    Dot,
}

pub fn run(arguments: &Show) -> Result<Status> {
    let is_for_graph =
        arguments.source || arguments.after.is_some() || arguments.format == Format::Dot;
    ensure!(
        arguments.view == Kind::Cfg || !is_for_graph,
        "--source, --after and --format dot are only for `show cfg`"
    );
    let sight = match (arguments.view, &arguments.after) {
        (Kind::Asm, _) => Sight::Assembly,
        (Kind::Passes, _) => Sight::Passes,
        (Kind::Cfg, Some(pass)) => Sight::GraphAfter(pass.clone()),
        (Kind::Cfg, None) if arguments.source => Sight::SourceGraph,
        (Kind::Cfg, None) => Sight::OutputGraph,
    };
    let (test, run) = arguments.subject.load(&arguments.common)?;
    for (view, graph) in show(&test, arguments.function.as_bytes(), run, &sight)? {
        match (arguments.format, &graph) {
            (Format::Json, _) => terminal::print_bytes(
                format!("{}\n", to_json(&test, &view, graph.as_ref())).as_bytes(),
            ),
            (Format::Dot, Some(graph)) => terminal::print_bytes(graph.dot(&view.title).as_bytes()),
            _ if view.panes.len() == 2 => {
                terminal::print(&terminal::coloured(view.text().as_bytes()))
            }
            _ => terminal::print(&format!("; {}\n{}", view.title, view.text())),
        }
    }
    Ok(Status::AllIsWell)
}

fn to_json(test: &Test, view: &View, graph: Option<&Graph>) -> serde_json::Value {
    let mut object = json!({ "title": view.title, "text": view.text() });
    if let Some(graph) = graph {
        object["blocks"] = json!(graph.describe(|offset| terminal::line_number(test, offset)));
    }
    object
}
