//! One `RUN:` command, with its continuation lines.

use std::ops::Range;

use crate::error::{ErrorKind, ScriptError, within};
use crate::{Command, Condition, Definition, List, Paths, Prefix, Script, Text};
use crate::{conditional, definition, limits, parse_shell, substitution};

const READ_FILE: &str = "%{readfile:";

/// The position of a run among those of its test, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunIndex(pub usize);

/// What the RUN lines of a test do, wherever they stand. Two versions have the same RUN lines if these are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RunLines(Vec<String>);

impl Script {
    pub fn run_lines(&self) -> RunLines {
        let mut texts: Vec<&Text> = self.runs().iter().map(|run| &run.defined).collect();
        // `defined` has lost the conditions, and the `%else` branches with the definitions that they use.
        for run in self.runs().iter().filter(|run| run.text.contains("%if")) {
            texts.push(&run.text);
        }
        if texts.len() > self.runs().len() {
            texts.extend(self.definitions().iter().map(|it| &it.value));
        }
        RunLines(texts.into_iter().map(Text::to_string).collect())
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub index: RunIndex,
    /// From the first `RUN:` to the end of the last continuation line.
    pub range: Range<usize>,
    /// The same for each of its lines.
    pub lines: Vec<Range<usize>>,
    /// The number of its first line, from 1.
    pub line: usize,
    /// The lines joined, with `%(line)` replaced and every other substitution as written.
    pub text: Text,
    /// `text` with `DEFINE:` names expanded and each `%if` taken as true. `%s` and `%t` stay.
    pub defined: Text,
    /// The parse of `defined`. Empty if that has an error.
    pub list: List,
    /// The FileCheck prefixes that it enables, on either side of a `%if`.
    pub prefixes: Vec<Prefix>,
}

impl Run {
    /// The commands as written, with `%s` and `%t` unexpanded.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.list.commands()
    }

    /// The first command that runs `tool`.
    pub fn command(&self, tool: &str) -> Option<&Command> {
        self.commands().find(|command| command.runs(tool))
    }

    /// Fills in the fields that derive from `text`.
    pub(crate) fn analyze(&mut self, definitions: &[Definition]) -> Result<(), ScriptError> {
        self.defined = expand(&self.text, definitions, &|_| true, None)?;
        self.list = parse_shell(&self.defined)?;
        self.prefixes = self.list.commands().flat_map(Command::prefixes).collect();
        if self.text.contains("%else")
            && let Ok(list) = expand(&self.text, definitions, &|_| false, None)
                .and_then(|text| parse_shell(&text))
        {
            let others = list.commands().flat_map(Command::prefixes);
            let others: Vec<Prefix> = others
                .filter(|prefix| !self.prefixes.contains(prefix))
                .collect();
            self.prefixes.extend(others);
        }
        Ok(())
    }
}

/// Applies the kinds of substitution in lit's order.
pub(crate) fn expand(
    text: &Text,
    definitions: &[Definition],
    holds: &dyn Fn(&Condition) -> bool,
    paths: Option<&Paths>,
) -> Result<Text, ScriptError> {
    let chosen = conditional::choose_branches(text.with_percents_escaped(), holds)?;
    let defined = definition::expand(chosen, definitions)?;
    let expanded = substitution::expand(&substitution::expand_configured(defined, paths)?, paths);
    within(
        expanded.len(),
        limits::COMMAND_BYTES,
        "bytes in one command",
        text.range(),
    )?;
    // lit reads that file only when the command starts. Passed on as text, it would give a wrong verdict.
    if paths.is_some()
        && let Some(start) = expanded.find_syntax(0, READ_FILE)
    {
        return Err(ErrorKind::ReadFile.at(expanded.source_range(start..start + READ_FILE.len())));
    }
    if let (Some(paths), Some(start)) = (paths, expanded.find_syntax(0, "%T"))
        && (paths.release)().rejects_directory
    {
        return Err(
            ErrorKind::RemovedDirectory.at(expanded.source_range(start..start + "%T".len()))
        );
    }
    Ok(expanded.trimmed())
}
