//! The YAML fields of machine functions, and among them the register table.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_script::Edit;
use wavecheck_testfile::{Item, Symbol, SymbolKind, TestFile};

use crate::machine_functions;

/// These say what kind of code the body is, so a reader wants them even where no pass asks.
const PROPERTIES: [&str; 3] = ["tracksRegLiveness", "legalized", "regBankSelected"];

static CLASS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"id:\s*(\d+),\s*class:\s*'?(\w+)").unwrap());
static ENTRY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^ *- \{ id: *(\d+),[^}]*\}.*\n").unwrap());
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r",\s*((?:preferred-register|assigned-phys|split-from):\s*'[^']+'|flags:\s*\[\s*\w[^\]]*\])").unwrap()
});

struct Field<'a> {
    key: &'a [u8],
    depth: usize,
    /// Whole lines, with all that is nested in it.
    range: Range<usize>,
}

/// The fields that have lines of their own, so not those of a list's entries.
fn fields<'a>(text: &'a [u8], function: &Item) -> Vec<Field<'a>> {
    let body = function.body_range().unwrap_or_default();
    let (mut fields, mut open) = (Vec::<Field>::new(), Vec::<(usize, usize)>::new());
    let mut list = None;
    for line in function.code().filter(|line| !body.contains(&line.start)) {
        let code = text[line.clone()].trim_ascii_start();
        if code.starts_with(b"---") || code == b"..." {
            continue;
        }
        // YAML lets a list's dashes stand as far left as its key.
        let is_entry = code.starts_with(b"- ");
        let indent = line.len() - code.len() + usize::from(is_entry);
        list = (list.filter(|&outer| outer <= indent)).or(is_entry.then_some(indent));
        open.retain(|&(outer, _)| outer < indent);
        let end = line.end
            + text[line.end..]
                .lines_with_terminator()
                .next()
                .map_or(0, <[u8]>::len);
        open.iter()
            .for_each(|&(_, outer)| fields[outer].range.end = end);
        let key = code.split_once_str(":").map(|(key, _)| key);
        if let Some(key) =
            key.filter(|key| list.is_none() && key.iter().all(u8::is_ascii_alphanumeric))
        {
            let (depth, range) = (open.len(), line.start..end);
            open.push((indent, fields.len()));
            fields.push(Field { key, depth, range });
        }
    }
    fields
}

/// One proposal for each distinct field, in however many functions it stands.
pub(crate) fn removals(file: &TestFile, depth: usize) -> Vec<Vec<Edit>> {
    let text = file.text();
    let (mut proposals, mut known) = (Vec::<Vec<Edit>>::new(), FxHashMap::default());
    for field in machine_functions(file).flat_map(|function| fields(text, function)) {
        let written = &text[field.range.clone()];
        let is_property = PROPERTIES.iter().any(|key| key.as_bytes() == field.key)
            && written.contains_str("true");
        let is_kept = is_property
            || matches!(field.key, b"name" | b"body")
            || field.key == b"registers" && written.contains_str("id:")
            || file
                .comments(field.range.start..field.range.end - 1)
                .next()
                .is_some();
        if field.depth == depth && !is_kept {
            let words: Vec<&[u8]> = written.fields().collect();
            let index = *known.entry(words).or_insert(proposals.len());
            proposals.resize(proposals.len().max(index + 1), Vec::new());
            proposals[index].push(Edit::delete(field.range));
        }
    }
    proposals
}

/// The lines of the top-level field `key`.
pub(crate) fn field(text: &[u8], function: &Item, key: &str) -> Option<Range<usize>> {
    let mut fields = fields(text, function).into_iter();
    Some(
        fields
            .find(|field| field.depth == 0 && field.key == key.as_bytes())?
            .range,
    )
}

pub(crate) fn register_tables(file: &TestFile) -> impl Iterator<Item = Range<usize>> {
    machine_functions(file).filter_map(|function| field(file.text(), function, "registers"))
}

pub(crate) fn without_hints(file: &TestFile) -> Vec<Edit> {
    let hints = register_tables(file).flat_map(|table| {
        let found = HINT.find_iter(&file.text()[table.clone()]);
        found.map(move |hint| Edit::delete(table.start + hint.start()..table.start + hint.end()))
    });
    hints.collect()
}

pub(crate) fn without_unused_registers(file: &TestFile) -> Vec<Edit> {
    let (text, mut edits) = (file.text(), Vec::new());
    for function in machine_functions(file) {
        let table = field(text, function, "registers").unwrap_or_default();
        let mut mentions = function.symbols();
        mentions.retain(|it| it.kind == SymbolKind::VirtualRegister && it.range != it.name_range);
        let used: FxHashSet<&[u8]> = mentions
            .into_iter()
            .map(|it| &text[it.name_range])
            .collect();
        let unused = ENTRY
            .captures_iter(&text[table.clone()])
            .filter(|entry| !used.contains(&entry[1]));
        edits.extend(unused.map(|entry| {
            let lines = entry.get_match().range();
            Edit::delete(table.start + lines.start..table.start + lines.end)
        }));
    }
    edits
}

pub(crate) fn without_register_tables(file: &TestFile) -> Vec<Edit> {
    let (text, mut edits) = (file.text(), Vec::new());
    for function in machine_functions(file) {
        let table = field(text, function, "registers");
        let Some(table) = table.filter(|table| !HINT.is_match(&text[table.clone()])) else {
            continue;
        };
        let (body, symbols) = (
            function.body_range().unwrap_or_default(),
            function.symbols(),
        );
        let mut mentions: FxHashMap<&[u8], Vec<&Symbol>> = FxHashMap::default();
        for symbol in &symbols {
            if symbol.kind == SymbolKind::VirtualRegister && body.contains(&symbol.range.start) {
                mentions
                    .entry(&text[symbol.name_range.clone()])
                    .or_default()
                    .push(symbol);
            }
        }
        // The class follows the subregister index.
        let end = |symbol: &Symbol| {
            let rest = text[symbol.range.end..].iter();
            symbol.range.end
                + rest
                    .take_while(|&&it| it.is_ascii_alphanumeric() || b"._".contains(&it))
                    .count()
        };
        for entry in CLASS.captures_iter(&text[table.clone()]) {
            let mentions = mentions.remove(&entry[1]).unwrap_or_default();
            let has_class = mentions
                .iter()
                .any(|symbol| text.get(end(symbol)) == Some(&b':'));
            let place = mentions.iter().min_by_key(|symbol| !symbol.is_definition);
            if let Some(place) = place.filter(|_| !has_class) {
                edits.push(Edit::insert(end(place), [b":", &entry[2]].concat()));
            }
        }
        edits.push(Edit::delete(table));
    }
    edits
}
