//! The hover of a statement in a test of `llvm-mc`: its encoding on each target.

use wavecheck_navigation::markdown::{code_block, code_span};
use wavecheck_output::Syntax;
use wavecheck_script::{Command, CompilerCommand};
use wavecheck_testfile::{Item, TestFile, line_at};

use super::page::{Page, heading, merge};
use crate::Insight;
use crate::probe::Encoding;

pub(super) fn statement_on_line(file: &TestFile, offset: usize) -> Option<&Item> {
    let line = line_at(file.text(), offset);
    (file.statement_at(offset))
        .filter(|it| line.contains(&it.name_range().start) && !it.name().starts_with(b"."))
}

impl Insight<'_> {
    pub(super) fn describe_statement(&self, statement: &Item, page: &mut Page) {
        let mut targets: Vec<(String, &Command)> = Vec::new();
        let runs = self.file.script().runs().iter();
        for command in runs.filter_map(|run| run.command("llvm-mc")) {
            let target = CompilerCommand::new("llvm-mc", command.args()).target;
            let gpu = target.gpu().unwrap_or("the default GPU".into());
            let label = [&[&*gpu], &target.features[..]].concat().join(" ");
            if targets.iter().all(|(known, _)| *known != label) {
                targets.push((label, command));
            }
        }
        let (runner, text) = (self.results.test.runner(), statement.name());
        let text = &*text;
        let encodings = self.for_each(&targets, |(label, command)| {
            Some((label.clone(), self.probes.encoding(runner, command, text)?))
        });
        for (labels, encoding) in merge(encodings.into_iter().flatten()) {
            match encoding {
                Encoding::Rejected(message) => page.add(heading(&labels, &code_span(message))),
                Encoding::Instructions(lines) => {
                    page.add(heading(&labels, ""));
                    page.add(code_block(Syntax::Assembly.name(), lines.join("\n")));
                }
            }
        }
    }
}
