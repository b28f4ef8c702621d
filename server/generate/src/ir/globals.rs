//! Writes the checks for what a module defines outside functions.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    checker::Checker,
    scope::Scope,
    scrub,
    style::Style,
    values::{Context, Space, node, number, symbol_name},
    variables::Variables,
};
use crate::{
    args::{CheckGlobals, UtcArgs},
    filter::Pattern,
    input::Input,
    line::{Line, lines_with, push_line},
};

/// The line that opens and closes each group of these checks.
pub(super) const FENCE: &[u8] = b";.";

/// Each kind gets its prefixes on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    NumberedVariable,
    NamedVariable,
    Attributes,
    Metadata,
}

pub(super) const BEFORE_FUNCTIONS: [Kind; 2] = [Kind::NumberedVariable, Kind::NamedVariable];
pub(super) const AFTER_FUNCTIONS: [Kind; 2] = [Kind::Attributes, Kind::Metadata];

impl Kind {
    fn of(line: &[u8]) -> Option<Kind> {
        let (name, value) = line.split_once_str(" = ")?;
        let is_all = |text: &[u8], length: fn(&[u8]) -> usize| {
            !text.is_empty() && length(text) == text.len()
        };
        match name {
            [b'@', name @ ..] if is_all(name, number) => Some(Kind::NumberedVariable),
            [b'@', name @ ..] => is_all(name, symbol_name).then_some(Kind::NamedVariable),
            [b'!', ..] => {
                let is_node = value
                    .strip_prefix(b"distinct ")
                    .unwrap_or(value)
                    .starts_with(b"!");
                (is_all(name, node) && is_node).then_some(Kind::Metadata)
            }
            _ => {
                let is_set =
                    value.starts_with(b"{") && value.find_byte(b'}') == Some(value.len() - 1);
                (is_all(name.strip_prefix(b"attributes #")?, number) && is_set)
                    .then_some(Kind::Attributes)
            }
        }
    }
}

/// A definition and where it starts in the output. The script compares both, so equal definitions
/// conflict when the text above them differs in length.
type Definition<'a> = (usize, &'a [u8]);

pub(super) fn definitions(output: &[u8], kind: Kind) -> Vec<Definition<'_>> {
    let mark = match kind {
        Kind::NumberedVariable | Kind::NamedVariable => "@",
        Kind::Attributes => "attributes #",
        Kind::Metadata => "!",
    };
    let defines =
        |line: &Line| line.text.starts_with_str(mark) && Kind::of(line.text) == Some(kind);
    lines_with(output, 0..output.len(), mark)
        .filter(defines)
        .map(|line| (line.start, line.text))
        .collect()
}

/// For each prefix, the run whose definitions it checks. A run's last prefix takes them even where
/// earlier runs disagree.
fn sources(input: &Input, by_run: &[Vec<Definition>]) -> Vec<Option<usize>> {
    let mut sources: Vec<Option<Option<usize>>> = vec![None; input.prefixes.len()];
    for (index, run) in input.runs.iter().enumerate() {
        for &prefix in &run.prefixes {
            let agrees = |source: Option<usize>| {
                source.is_some_and(|source| by_run[source] == by_run[index])
            };
            let takes = sources[prefix].is_none_or(agrees) || run.prefixes.last() == Some(&prefix);
            sources[prefix] = Some(takes.then_some(index));
        }
    }
    sources.into_iter().map(Option::flatten).collect()
}

/// The metadata that the checks in `scope` mention, and all that it refers to.
fn reachable<'a>(nodes: &[Definition<'a>], scope: &Scope) -> Vec<Definition<'a>> {
    let name = |line: &'a [u8]| &line[..node(line)];
    let line_of: FxHashMap<&[u8], &[u8]> =
        nodes.iter().map(|&(_, line)| (name(line), line)).collect();
    let mut pending: Vec<&[u8]> = scope.values(Space::Metadata).collect();
    let mut reached = FxHashSet::default();
    while let Some(next) = pending.pop() {
        if let Some(line) = line_of.get(next).filter(|_| reached.insert(next)) {
            pending.extend(line.find_iter("!").map(|at| name(&line[at..])));
        }
    }
    nodes
        .iter()
        .copied()
        .filter(|&(_, line)| reached.contains(name(line)))
        .collect()
}

/// The flags that pick globals by name.
struct Selection {
    checked: Vec<Pattern>,
    hexadecimal: Vec<Pattern>,
}

impl Selection {
    fn new(args: &UtcArgs) -> Selection {
        let named = |sources: &[String], sigil: &str| {
            sources
                .iter()
                .filter_map(|name| Pattern::new(&format!("^(?:{sigil}{name} = )")).ok())
                .collect()
        };
        Selection {
            checked: named(&args.global_value_regex, "[@!]"),
            hexadecimal: named(&args.global_hex_value_regex, "@"),
        }
    }

    fn checks(&self, line: &[u8]) -> bool {
        self.checked.is_empty() || self.checked.iter().any(|pattern| pattern.is_found_in(line))
    }
}

/// One prefix's check lines that are yet to be written, with the places of their definitions.
type Group = Vec<(usize, Vec<u8>)>;

fn flush(text: &mut Vec<u8>, group: &mut Group) {
    if !group.is_empty() {
        push_line(text, &[FENCE]);
        group.sort();
        text.extend(group.drain(..).flat_map(|(_, line)| line));
    }
}

impl Checker<'_> {
    /// The fenced checks for globals of these kinds, under the flags `local`.
    pub fn globals(&mut self, kinds: [Kind; 2], local: &UtcArgs) -> Vec<u8> {
        let input = self.input;
        let selection = Selection::new(local);
        let mut text = Vec::new();
        let mut groups = vec![Group::new(); input.prefixes.len()];
        for kind in kinds {
            match local.check_globals {
                CheckGlobals::All => {}
                CheckGlobals::Smart if kind == Kind::Metadata => {}
                _ => continue,
            }
            let by_run: Vec<_> = input
                .outputs
                .iter()
                .map(|output| definitions(output, kind))
                .collect();
            let sources = sources(input, &by_run);
            let mut written = Vec::new();
            for run in input.runs {
                for (position, &prefix) in run.prefixes.iter().enumerate() {
                    if written.contains(&prefix) {
                        break;
                    }
                    let Some(source) = sources[prefix] else {
                        continue;
                    };
                    let group = self.group(
                        &run.prefixes[..=position],
                        &by_run[source],
                        &selection,
                        local,
                    );
                    if !group.is_empty() {
                        // Numbered and named variables are printed among each other.
                        if kind != Kind::NamedVariable {
                            flush(&mut text, &mut groups[prefix]);
                        }
                        groups[prefix].extend(group);
                        written.push(prefix);
                        break;
                    }
                }
            }
        }
        let used: Vec<bool> = groups.iter().map(|group| !group.is_empty()).collect();
        // The script drops the last group of any prefix that is not the first used one of some run.
        for prefix in input
            .runs
            .iter()
            .filter_map(|run| run.prefixes.iter().find(|&&prefix| used[prefix]))
        {
            flush(&mut text, &mut groups[*prefix]);
        }
        if !text.is_empty() {
            push_line(&mut text, &[FENCE]);
        }
        text
    }

    /// The checks of `definitions` under the last of the `visible` prefixes.
    fn group(
        &mut self,
        visible: &[usize],
        definitions: &[Definition],
        selection: &Selection,
        local: &UtcArgs,
    ) -> Group {
        let prefix = visible[visible.len() - 1];
        let style = Style::new(self.input, local);
        let mut scope = Scope::new(visible.iter().map(|&prefix| &self.defined[prefix]));
        let wanted = match local.check_globals {
            CheckGlobals::Smart => reachable(definitions, &scope),
            _ => definitions.to_vec(),
        };
        let mut group = Group::new();
        for (place, line) in wanted
            .into_iter()
            .filter(|(_, line)| selection.checks(line))
        {
            let mut literal = style.dialect.literal(line);
            if selection
                .hexadecimal
                .iter()
                .any(|pattern| pattern.is_found_in(line))
            {
                literal = scrub::hexadecimal(&literal).into_owned().into();
            }
            let mut variables = Variables::new(&style, self.access_types(prefix), &mut scope);
            let pattern = variables
                .patterns(&[scrub::before(&literal, ";")], Context::Global, &[])
                .concat();
            let mut check = Vec::new();
            let name = self.input.prefixes[prefix].as_bytes();
            push_line(
                &mut check,
                &[b"; ", name, b": ", &scrub::build_details(pattern, &style)],
            );
            group.push((place, check));
        }
        let own = scope.own;
        self.defined[prefix].absorb(&own);
        group
    }
}
