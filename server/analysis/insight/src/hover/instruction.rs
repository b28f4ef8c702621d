//! The hover of an instruction, which is what it became, and that of an IR value.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_navigation::markdown::code_span;
use wavecheck_output::{Line, Listing};
use wavecheck_testfile::{Item, Language, SymbolKind, TokenKind, unquote};

use super::page::{Page, Section, merge};
use crate::links::Links;
use crate::results::{Compile, is_tested};
use crate::{Insight, counterpart, stores};

impl Insight<'_> {
    /// Describes the value at `offset`, or else the result of the instruction there, and returns where that stands.
    /// `compiled` is `function` in the version that the results are of.
    pub(super) fn describe_value(
        &self,
        function: &Item,
        compiled: &Item,
        offset: usize,
        page: &mut Page,
    ) -> Option<Range<usize>> {
        if self.file.language() != Language::Ir {
            return None;
        }
        let text = self.file.text();
        let mut tokens = function.tokens_in(offset..offset);
        let named = tokens.find(|token| {
            token.kind == TokenKind::Local
                && (token.range.start..=token.range.end).contains(&offset)
        });
        let range = named
            .map(|token| token.range)
            .or_else(|| function.instruction_at(offset)?.result)?;
        let value = &text[range.clone()];

        let (old_text, name) = (self.results.test.text(), unquote(&value[1..]));
        let mut definitions = compiled
            .symbols()
            .into_iter()
            .filter(|symbol| symbol.is_definition);
        definitions
            .find(|symbol| symbol.kind == SymbolKind::Value && symbol.name(old_text) == name)?;

        let compiles: Vec<&Compile> = (self.results.compiles().iter())
            .filter(|compile| compile.read_instructions_of(compiled, self.results.test.file()))
            .collect();
        let found = self.for_each(&compiles, |compile| {
            let value_type = self.probes.type_of(self.results, compile, compiled, value);
            (
                value_type,
                self.probes
                    .is_divergent(self.results, compile, compiled, value),
            )
        });
        let labelled = || {
            compiles
                .iter()
                .map(|compile| compile.label.clone())
                .zip(&found)
        };
        let types = labelled()
            .filter_map(|(label, (value_type, _))| Some((label, code_span(value_type.as_ref()?))));
        let uniformities = labelled().filter_map(|(label, (_, is_divergent))| {
            Some((
                label,
                if (*is_divergent)? {
                    "divergent"
                } else {
                    "uniform"
                }
                .to_owned(),
            ))
        });
        let facts: Vec<String> = [in_words(merge(types)), in_words(merge(uniformities))]
            .into_iter()
            .flatten()
            .collect();
        if !facts.is_empty() {
            page.add(format!("{}: {}", code_span(value), facts.join(", ")));
        }
        Some(range)
    }

    /// Shows the output of the instruction at `offset`, and returns where that stands.
    pub(super) fn describe_instruction(
        &self,
        function: &Item,
        compiled: &Item,
        offset: usize,
        page: &mut Page,
    ) -> Option<Range<usize>> {
        if !is_tested(self.file, function) {
            return None;
        }
        let instructions = function.instructions();
        let at = instructions
            .iter()
            .position(|found| (found.range.start..=found.range.end).contains(&offset))?;
        let index = counterpart::instructions(function, compiled)[at]?;

        let compiles: Vec<&Compile> = self.results.compiles().iter().collect();
        let sections = self.for_each(&compiles, |compile| {
            let section = match compile.listing(&compiled.name()) {
                Some(listing) => self.lowering(compile, &listing, compiled, index),
                None => Section::of_failure(compile)?,
            };
            Some((compile.label.clone(), section))
        });
        page.add_sections(sections.into_iter().flatten().collect());
        Some(instructions[at].range.clone())
    }

    fn lowering<'a>(
        &self,
        compile: &Compile,
        listing: &Listing<'a>,
        function: &Item,
        instruction: usize,
    ) -> Section<'a> {
        let trace = self.probes.trace(self.results, compile, function);
        let links = trace
            .as_deref()
            .and_then(|trace| Links::between(listing, trace.as_ref()?));
        let (remark, lines) = match links
            .as_ref()
            .and_then(|links| Some((links, links.lines_of(instruction)?)))
        {
            Some((links, lines)) if lines.is_empty() => self
                .merged_store(listing, links, function, instruction)
                .unwrap_or_else(|| {
                    let remark =
                        "no code of its own: LLVM merged it into other instructions, or removed it";
                    (remark.to_owned(), Vec::new())
                }),
            Some((_, lines)) => (
                String::new(),
                lines.into_iter().map(|line| listing.lines[line]).collect(),
            ),
            None => {
                let block = self.block_around(listing, function, instruction);
                let extent = if block.is_some() { "block" } else { "function" };
                let cause = if trace.is_none() {
                    "its instructions are still being traced"
                } else {
                    "its instructions cannot be traced"
                };
                (
                    format!("the whole {extent}, as {cause}"),
                    block.unwrap_or_else(|| listing.lines.clone()),
                )
            }
        };
        Section {
            remark,
            syntax: listing.syntax,
            lines,
        }
    }

    /// For a store without code of its own, a remark and the stores that can have taken its place.
    fn merged_store<'a>(
        &self,
        listing: &Listing<'a>,
        links: &Links,
        function: &Item,
        instruction: usize,
    ) -> Option<(String, Vec<Line<'a>>)> {
        let (pointer, siblings) =
            stores::siblings(self.results.test.text(), function, instruction)?;
        let theirs = links
            .pairs()
            .filter(|(_, source)| siblings.contains(source))
            .map(|(line, _)| listing.lines[line]);
        let is_store = |line: &Line<'a>| {
            let opcode = listing.opcode(line).to_ascii_lowercase();
            opcode.contains_str("store") || opcode.contains_str("write")
        };
        let lines: Vec<Line> = theirs.filter(is_store).collect();
        let remark = format!(
            "merged into, or overwritten by, another store through {}",
            code_span(pointer)
        );
        (!lines.is_empty()).then_some((remark, lines))
    }

    /// The output of the block that holds an instruction, if the function has several and this one can be found.
    fn block_around<'a>(
        &self,
        listing: &Listing<'a>,
        function: &Item,
        instruction: usize,
    ) -> Option<Vec<Line<'a>>> {
        let (blocks, index) = (
            function.blocks(),
            function.instructions().get(instruction)?.block,
        );
        let label = &self.results.test.text()[blocks
            .get(index)
            .filter(|_| blocks.len() > 1)?
            .label
            .clone()?];
        let lines = match function.is_ir() {
            true => listing.blocks_named(&unquote(label)),
            // Machine blocks are numbered anew, so only their order tells.
            false => listing
                .blocks()
                .nth(index)
                .filter(|_| listing.blocks().count() == blocks.len())?
                .to_vec(),
        };
        (!lines.is_empty()).then_some(lines)
    }
}

/// One fact if all RUN lines agree on it, or else each with the RUN lines that it holds for.
fn in_words(groups: Vec<(String, String)>) -> Option<String> {
    match &groups[..] {
        [] => None,
        [(_, fact)] => Some(fact.clone()),
        _ => Some(
            groups
                .iter()
                .map(|(labels, fact)| format!("{fact} for {labels}"))
                .collect::<Vec<_>>()
                .join("; "),
        ),
    }
}
