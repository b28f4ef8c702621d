//! Everything that lit reads from a test.

use std::ops::Range;

use crate::condition::ConditionList;
use crate::error::{ErrorKind, ScriptError, within};
use crate::{
    Condition, Definition, Features, Keyword, KeywordLine, List, Paths, Run, RunIndex, Text,
};
use crate::{keyword, limits, run};

#[derive(Clone, Debug, Default)]
pub struct Script {
    lines: Vec<KeywordLine>,
    runs: Vec<Run>,
    definitions: Vec<Definition>,
    requires: Vec<Condition>,
    unsupported: Vec<Condition>,
    xfail: Vec<Condition>,
    /// First those that lit finds while it reads the file, then those that it finds only if the test is to run.
    errors: Vec<ScriptError>,
    reading_errors: usize,
}

/// What a test's conditions say about running it.
#[derive(Clone, Copy, Debug)]
pub enum Expectation<'a> {
    Pass,
    /// This `XFAIL:` condition holds.
    Fail(&'a Condition),
    /// This `REQUIRES:` condition does not hold.
    Requires(&'a Condition),
    /// This `UNSUPPORTED:` condition holds.
    Unsupported(&'a Condition),
}

/// A `RUN:`, `DEFINE:` or `REDEFINE:` whose lines are being joined.
struct Joined {
    first: KeywordLine,
    lines: Vec<Range<usize>>,
    text: Text,
}

impl Joined {
    fn range(&self) -> Range<usize> {
        self.first.range.start..self.lines.last().map_or(0, |line| line.end)
    }

    fn continue_with(&mut self, line: &KeywordLine, value: &Text) -> Result<(), ScriptError> {
        self.lines.push(line.range.clone());
        let backslash = self.text.len() - 1;
        if line.keyword == Keyword::Run {
            self.text.truncate(backslash);
            self.text.push(value);
            return Ok(());
        }
        let gap = self.text.source_range(backslash..backslash + 1);
        self.text.truncate(self.text[..backslash].trim_end().len());
        self.text.push_replacement(" ", gap, false);
        self.text.push(&value.trimmed());
        if value.is_empty() {
            return Err(ErrorKind::EmptyContinuation.at(line.range.clone()));
        }
        Ok(())
    }
}

impl Script {
    /// Reads a test. What is wrong with it is in [`Script::errors`], and the rest is still usable.
    pub fn parse(test: &[u8]) -> Script {
        let mut script = Script {
            lines: keyword::scan(test),
            ..Script::default()
        };
        if let Err(error) = check_size(test, &script.lines) {
            return Script {
                errors: vec![error],
                reading_errors: 1,
                ..script
            };
        }
        let mut joined = Vec::new();
        let mut lists: [ConditionList; 3] = Default::default();
        for line in script.lines.clone() {
            let result = match line.keyword {
                Keyword::Run | Keyword::Define | Keyword::Redefine => join(&mut joined, line, test),
                Keyword::Requires => line
                    .value(test)
                    .and_then(|value| lists[0].add_line(&value, false)),
                Keyword::Unsupported => line
                    .value(test)
                    .and_then(|value| lists[1].add_line(&value, false)),
                Keyword::Xfail => line
                    .value(test)
                    .and_then(|value| lists[2].add_line(&value, true)),
                Keyword::AllowRetries => script.check_retries(&line, test),
                Keyword::End => line.value(test).map(drop),
            };
            script.errors.extend(result.err());
        }
        for (list, keyword) in
            lists
                .iter()
                .zip([Keyword::Requires, Keyword::Unsupported, Keyword::Xfail])
        {
            if list.unfinished.is_some()
                && let Some(line) = script.lines.iter().rfind(|line| line.keyword == keyword)
            {
                script
                    .errors
                    .push(ErrorKind::Unterminated(keyword.spelling()).at(line.range.clone()));
            }
        }
        [script.requires, script.unsupported, script.xfail] = lists.map(|list| list.conditions);

        let mut later_errors = Vec::new();
        let mut expanded_bytes = 0;
        for directive in joined {
            let range = directive.range();
            let read = script
                .add(directive, &mut later_errors)
                .unwrap_or_else(|error| {
                    script.errors.push(error);
                    0
                });
            expanded_bytes += read;
            let limit = within(
                expanded_bytes,
                limits::SCRIPT_BYTES,
                "bytes of commands",
                range.clone(),
            )
            .and(within(
                script.runs.len(),
                limits::RUNS,
                "RUN lines",
                range.clone(),
            ))
            .and(within(
                script.definitions.len(),
                limits::DEFINITIONS,
                "definitions",
                range,
            ));
            if let Err(error) = limit {
                script.errors.push(error);
                break;
            }
        }
        if !script.lines.iter().any(|line| line.keyword == Keyword::Run) {
            script.errors.push(ErrorKind::NoRunLine.at(0..0));
        }
        script.reading_errors = script.errors.len();
        script.errors.extend(later_errors);
        script
    }

    /// The script of a test that is run as if `command` were its only RUN line. That stands at the start, and is empty.
    pub fn of_command(command: &str) -> Script {
        let mut run = Run {
            index: RunIndex(0),
            range: 0..0,
            lines: Vec::new(),
            line: 1,
            text: Text::standing_for(command, 0..0),
            defined: Text::default(),
            list: List::default(),
            prefixes: Vec::new(),
        };
        Script {
            errors: Vec::from_iter(run.analyze(&[]).err()),
            runs: vec![run],
            ..Script::default()
        }
    }

    /// Only validates `ALLOW_RETRIES:`. The tools are deterministic, so a second try would change nothing.
    fn check_retries(&self, line: &KeywordLine, test: &[u8]) -> Result<(), ScriptError> {
        let first = self
            .lines
            .iter()
            .find(|other| other.keyword == line.keyword);
        if line.value(test)?.trim().parse::<i64>().is_err() || first != Some(line) {
            return Err(ErrorKind::BadRetries.at(line.range.clone()));
        }
        Ok(())
    }

    /// Adds a run or a definition, and returns how many bytes of command it expanded to.
    fn add(
        &mut self,
        directive: Joined,
        later_errors: &mut Vec<ScriptError>,
    ) -> Result<usize, ScriptError> {
        let range = directive.range();
        let Joined {
            first,
            lines,
            mut text,
        } = directive;
        within(
            text.len(),
            limits::COMMAND_BYTES,
            "bytes in one command",
            range.clone(),
        )?;
        if text.ends_with('\\') {
            let last = lines.last().cloned().unwrap_or_default();
            self.errors
                .push(ErrorKind::Unterminated(first.keyword.spelling()).at(last));
            text.truncate(text.len() - 1);
        }
        if first.keyword != Keyword::Run {
            let definition = Definition::parse(&text, range, first.keyword == Keyword::Redefine)?;
            later_errors.extend(definition.validate(&self.definitions).err());
            self.definitions.push(definition);
            return Ok(0);
        }
        let mut run = Run {
            index: RunIndex(self.runs.len()),
            range,
            lines,
            line: first.line,
            text: text.trimmed(),
            defined: Text::default(),
            list: List::default(),
            prefixes: Vec::new(),
        };
        let analysis = run.analyze(&self.definitions);
        let bytes = match &analysis {
            Err(ScriptError {
                kind: ErrorKind::Limit { .. },
                ..
            }) => limits::COMMAND_BYTES,
            _ => run.defined.len(),
        };
        later_errors.extend(analysis.err());
        self.runs.push(run);
        Ok(bytes)
    }

    /// Whether this is still the script of `test`, which differs from the text that was parsed
    /// only in that `changed` (a range of `test`) replaces other bytes. Looks at those lines alone.
    pub fn is_unaffected_by(&self, test: &[u8], changed: Range<usize>) -> bool {
        let start = memchr::memrchr(b'\n', &test[..changed.start]).map_or(0, |newline| newline + 1);
        (self.lines.last()).map_or(self.runs.is_empty(), |last| last.range.end < start)
            && !keyword::contains_keyword(&test[start..keyword::line_end(test, changed.end)])
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn run(&self, index: RunIndex) -> Option<&Run> {
        self.runs.get(index.0)
    }

    /// Every line that holds one of lit's keywords.
    pub fn lines(&self) -> &[KeywordLine] {
        &self.lines
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    pub fn requires(&self) -> &[Condition] {
        &self.requires
    }

    pub fn unsupported(&self) -> &[Condition] {
        &self.unsupported
    }

    pub fn xfail(&self) -> &[Condition] {
        &self.xfail
    }

    pub fn errors(&self) -> &[ScriptError] {
        &self.errors
    }

    /// Decides, in lit's order, whether the test runs and whether it should pass.
    /// An error in one command is left to [`Script::expand`], since it may depend on a `%if`.
    pub fn expectation(&self, features: &Features) -> Result<Expectation<'_>, &ScriptError> {
        if let Some(error) = self.errors[..self.reading_errors].first() {
            return Err(error);
        }
        if let Some(unmet) = self
            .requires
            .iter()
            .find(|condition| !condition.holds(features))
        {
            return Ok(Expectation::Requires(unmet));
        }
        if let Some(met) = self
            .unsupported
            .iter()
            .find(|condition| condition.holds(features))
        {
            return Ok(Expectation::Unsupported(met));
        }
        let in_definition = |error: &&ScriptError| {
            matches!(
                error.kind,
                ErrorKind::AlreadyDefined(_) | ErrorKind::NotDefined(_)
            )
        };
        if let Some(error) = self.errors.iter().find(in_definition) {
            return Err(error);
        }
        Ok(self
            .xfail
            .iter()
            .find(|condition| condition.holds(features))
            .map_or(Expectation::Pass, Expectation::Fail))
    }

    /// Applies every substitution to `command`, with the definitions that stand before the offset `at`.
    /// For a run, these are its `text` and the start of its `range`. [`crate::parse_shell`] takes the result.
    pub fn expand(
        &self,
        command: &Text,
        at: usize,
        features: &Features,
        paths: &Paths,
    ) -> Result<Text, ScriptError> {
        let count = self
            .definitions
            .partition_point(|definition| definition.range.start < at);
        run::expand(
            command,
            &self.definitions[..count],
            &|condition| condition.holds(features),
            Some(paths),
        )
    }
}

/// Bounds the work on a script before any of it is done.
fn check_size(test: &[u8], lines: &[KeywordLine]) -> Result<(), ScriptError> {
    let (mut bytes, mut patterns) = (0, 0);
    for (index, line) in lines.iter().enumerate() {
        let range = || line.range.clone();
        let text = &test[range()];
        bytes += text.len();
        within(
            index + 1,
            limits::KEYWORD_LINES,
            "lines with a lit keyword",
            range(),
        )?;
        within(bytes, limits::SCRIPT_BYTES, "bytes of commands", range())?;
        if line.keyword != Keyword::Run || memchr::memmem::find(text, b"%if ").is_some() {
            patterns += memchr::memmem::find_iter(text, b"{{").count();
            within(
                patterns,
                limits::PATTERNS,
                "patterns in conditions",
                range(),
            )?;
        }
    }
    Ok(())
}

/// Starts a directive with `line`, or continues the last one if that ends with `\` and is of the same kind.
fn join(joined: &mut Vec<Joined>, line: KeywordLine, test: &[u8]) -> Result<(), ScriptError> {
    let text = line.numbered_value(test)?;
    match joined.last_mut() {
        Some(last) if last.first.keyword == line.keyword && last.text.ends_with('\\') => {
            last.continue_with(&line, &text)
        }
        _ => {
            joined.push(Joined {
                lines: vec![line.range.clone()],
                first: line,
                text,
            });
            Ok(())
        }
    }
}
