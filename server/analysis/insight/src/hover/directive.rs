//! The hover of a directive: what it matched, its variables' values, and the instruction that it names.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_check::{Matching, printable};
use wavecheck_filecheck::{self as filecheck, CheckFailure, DirectiveKind, Match, Value};
use wavecheck_navigation::markdown::{code_block, code_span};
use wavecheck_testfile::{Directive, line_at};

use super::page::{Page, heading, merge};
use crate::links::Links;
use crate::probe::Step;
use crate::{Insight, Syntax, isa};

/// Lines of output on each side of a match.
const CONTEXT: usize = 2;
const MOST_MATCHED_LINES: usize = 8;
const LONGEST_LINE: usize = 300;

/// What came of a directive under one FileCheck command.
struct Attempt<'a> {
    label: String,
    matching: &'a Matching,
    matches: Vec<Match>,
    failure: Option<CheckFailure>,
    /// Why FileCheck matched nothing at all.
    error: Option<String>,
}

impl Insight<'_> {
    /// Returns the part of the test that the description is about.
    pub(super) fn describe_directive(
        &self,
        directive: &Directive,
        offset: usize,
        page: &mut Page,
    ) -> Range<usize> {
        let text = self.file.text();
        let attempts = self.attempts(directive);
        let mut variables = directive
            .variables(text)
            .into_iter()
            .map(|variable| variable.range);
        if let Some(variable) = variables.find(|name| (name.start..=name.end).contains(&offset)) {
            describe_variable(&text[variable.clone()].to_str_lossy(), &attempts, page);
            return variable;
        }
        self.describe_machine_instruction(directive, offset, &attempts, page);
        let outcomes = attempts
            .iter()
            .map(|attempt| (attempt.label.clone(), attempt.outcome()));
        for (labels, (remark, excerpt)) in merge(outcomes) {
            page.add(heading(&labels, &remark));
            if let Some((syntax, excerpt)) = excerpt {
                page.add(code_block(syntax.name(), excerpt));
            }
        }
        directive.range.clone()
    }

    /// Matches the current text, as the results may be of an earlier one with other checks.
    fn attempts(&self, directive: &Directive) -> Vec<Attempt<'_>> {
        let (text, memo) = (self.file.text(), self.results.test.filecheck_memo());
        let prefix = &text[directive.prefix.clone()];
        let enables = |matching: &&Matching| {
            matching
                .options
                .prefixes()
                .iter()
                .any(|own| own.as_bytes() == prefix)
        };
        let is_this = |found: &filecheck::Directive| found.range.start == directive.range.start;
        let attempts = self
            .results
            .checked
            .matchings
            .iter()
            .filter(enables)
            .map(|matching| {
                let mut matches = filecheck::matches(
                    &matching.options,
                    text,
                    &matching.input,
                    directive.range.clone(),
                    memo,
                );
                matches.retain(|found| is_this(&found.directive));
                let is_same_text = text.as_ptr_range() == self.results.test.text().as_ptr_range();
                let rechecked = (!is_same_text && matches.is_empty())
                    .then(|| filecheck::check(&matching.options, text, &matching.input, memo));
                let report = rechecked.as_ref().unwrap_or(&matching.report);
                // The places in a report on another text mean nothing in this one.
                let mut failures = report
                    .failures
                    .iter()
                    .filter(|_| is_same_text || rechecked.is_some());
                let failure = failures
                    .find(|failure| is_this(&failure.directive))
                    .cloned();
                Attempt {
                    error: report.errors.first().map(|error| error.message.clone()),
                    label: self.results.label(matching.run),
                    matching,
                    matches,
                    failure,
                }
            });
        attempts.collect()
    }

    /// The instruction at the cursor gets its unit and encoding; one that waits is explained from anywhere on its line.
    fn describe_machine_instruction(
        &self,
        directive: &Directive,
        offset: usize,
        attempts: &[Attempt],
        page: &mut Page,
    ) {
        let text = self.file.text();
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let cursor = offset.clamp(directive.pattern.start, directive.pattern.end);
        let word = cursor
            - text[directive.pattern.start..cursor]
                .iter()
                .rev()
                .take_while(is_in_word)
                .count();
        let from_word = text[word..directive.pattern.end].to_str_lossy();
        let is_after_blank = word == directive.pattern.start || b" \t}".contains(&text[word - 1]);
        let named = isa::Instruction::read(&from_word)
            .filter(|_| is_after_blank && offset >= directive.pattern.start);

        // The output has the operands that the pattern leaves open.
        let lines: Vec<_> = attempts
            .iter()
            .filter_map(|attempt| {
                Some(attempt.matching.input[attempt.matched_line()?].to_str_lossy())
            })
            .collect();
        let pattern = text[directive.pattern.clone()].to_str_lossy();
        let agreed = lines
            .first()
            .filter(|first| lines.iter().all(|line| line == *first));
        let meaning = isa::Instruction::read(agreed.unwrap_or(&pattern))
            .map(|instruction| instruction.meaning())
            .unwrap_or_default();

        if let Some(named) = named.filter(|named| {
            lines.is_empty()
                || lines
                    .iter()
                    .any(|line| is_instruction_in(named.mnemonic, line))
        }) {
            let encodings = self.for_each(attempts, |attempt| {
                let bytes = self.encoding(attempt)?;
                let line = attempt.matching.input[attempt.matched_line()?].to_str_lossy();
                let format = isa::Instruction::read(&line)?.format(&bytes)?;
                let digits: Vec<String> = bytes
                    .iter()
                    .map(|byte| byte.map_or("??".into(), |byte| format!("{byte:02x}")))
                    .collect();
                Some((
                    attempt.label.clone(),
                    format!("{format}, {} bytes: `{}`", bytes.len(), digits.join(" ")),
                ))
            });
            let encodings = merge(encodings.into_iter().flatten());
            let mut facts = format!("{}: {} instruction", code_span(named.mnemonic), named.unit);
            match (&encodings[..], named.format(&[])) {
                ([], Some(format)) => facts += &format!(", {format}"),
                ([(_, encoding)], _) => facts += &format!(", {encoding}"),
                (several, _) => several
                    .iter()
                    .for_each(|(labels, encoding)| facts += &format!("\n- {labels}: {encoding}")),
            }
            page.add(facts);
        }
        if !meaning.is_empty() {
            page.add(meaning.join(" "));
        }
    }

    /// The bytes of the instruction that an attempt matched.
    fn encoding(&self, attempt: &Attempt) -> Option<Vec<Option<u8>>> {
        let compile = self
            .results
            .compile(attempt.matching.run)
            .filter(|compile| compile.text == attempt.matching.input)?;
        let line = attempt.matched_line()?;
        let name = compile.function_at(line.start)?;
        let function = self
            .results
            .test
            .file()
            .functions()
            .rfind(|function| *function.name() == *name)?;
        let listing = compile.listing(name)?;
        let index = listing
            .lines
            .iter()
            .position(|own| own.text.as_ptr() == compile.text[line.start..].as_ptr())?;
        let trace = self.probes.trace(self.results, compile, function)?;
        let step = Links::between(&listing, (*trace).as_ref()?)?.steps[index]?;
        (step.text == Step::fingerprint(listing.lines[index].code()) && !step.encoding.is_empty())
            .then(|| step.encoding.to_vec())
    }
}

/// Whether `line` of the output has an instruction whose mnemonic starts with `mnemonic`.
fn is_instruction_in(mnemonic: &str, line: &str) -> bool {
    line.split("::")
        .filter_map(isa::Instruction::read)
        .any(|instruction| instruction.mnemonic.starts_with(mnemonic))
}

fn describe_variable(name: &str, attempts: &[Attempt], page: &mut Page) {
    let values = attempts.iter().map(|attempt| {
        let failed = attempt.failure.iter().flat_map(|failure| &failure.values);
        let values: Vec<&Value> = attempt
            .matches
            .iter()
            .flat_map(|found| &found.values)
            .chain(failed)
            .collect();
        // Of an expression, only the result is known.
        let in_expression = |value: &&&Value| {
            value
                .name
                .split(|c: char| !c.is_alphanumeric() && !"_$".contains(c))
                .any(|word| word == name)
        };
        let shown = match (
            values.iter().find(|value| value.name == name),
            values.iter().find(in_expression),
        ) {
            (Some(value), _) => code_span(&value.text),
            (None, Some(value)) => {
                format!("{} is {}", code_span(&value.name), code_span(&value.text))
            }
            (None, None) => "no value, as the directive does not match".to_owned(),
        };
        (attempt.label.clone(), shown)
    });
    let rows: Vec<String> = merge(values)
        .iter()
        .map(|(labels, value)| format!("- {}", heading(labels, value)))
        .collect();
    if !rows.is_empty() {
        page.add(code_span(name));
        page.add(rows.join("\n"));
    }
}

impl Attempt<'_> {
    /// The line of output in which the directive first matched.
    fn matched_line(&self) -> Option<Range<usize>> {
        let first = self
            .matches
            .first()
            .filter(|found| found.directive.kind != DirectiveKind::Not)?;
        Some(line_at(
            &self.matching.input,
            first.input.end.saturating_sub(1).max(first.input.start),
        ))
    }

    /// A remark in Markdown, and the output that it is about.
    fn outcome(&self) -> (String, Option<(Syntax, String)>) {
        let input = &self.matching.input;
        let excerpt = |range| Some((Syntax::of_output(input), excerpt(input, range)));
        match (&self.failure, self.matches.first().zip(self.matches.last())) {
            (Some(failure), _) => match (failure.found.clone(), failure.actual.clone()) {
                (Some(found), _) if failure.directive.kind == DirectiveKind::Not => {
                    ("fails, as it matches here".into(), excerpt(found))
                }
                (_, Some(line)) => ("fails; the output has".into(), excerpt(line)),
                _ => ("fails, and no line of the output is like it".into(), None),
            },
            (None, Some((only, _))) if only.directive.kind == DirectiveKind::Not => (
                "holds, as nothing between its neighbours matches".into(),
                None,
            ),
            (None, Some((first, last))) => {
                (String::new(), excerpt(first.input.start..last.input.end))
            }
            (None, None) => match &self.error {
                Some(error) => (format!("not checked: {}", code_span(error)), None),
                None => ("not reached, as an earlier check fails".into(), None),
            },
        }
    }
}

/// The lines that `range` touches, marked, among their neighbours.
fn excerpt(output: &[u8], range: Range<usize>) -> String {
    let start = line_at(output, range.start).start;
    let end = line_at(output, range.end.saturating_sub(1).max(range.start))
        .end
        .max(start);
    let shown = |mark: &str, line: &[u8]| {
        let words = printable(&line[..line.len().min(LONGEST_LINE)]);
        format!(
            "{mark} {}",
            words.split_whitespace().collect::<Vec<_>>().join(" ")
        )
        .trim_end()
        .to_owned()
    };
    let mut lines: Vec<String> = output[..start]
        .lines()
        .rev()
        .take(CONTEXT)
        .map(|line| shown(" ", line))
        .collect();
    lines.reverse();
    let mut matched = output[start..end].split_str("\n");
    lines.extend(
        matched
            .by_ref()
            .take(MOST_MATCHED_LINES)
            .map(|line| shown(">", line)),
    );
    lines.extend(matched.next().map(|_| "> …".to_owned()));
    lines.extend(
        output[end..]
            .lines()
            .skip(1)
            .take(CONTEXT)
            .map(|line| shown(" ", line)),
    );
    lines.join("\n")
}
