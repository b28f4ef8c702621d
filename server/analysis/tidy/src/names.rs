//! Names for an IR function's numbered values and blocks.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_script::Edit;
use wavecheck_testfile::{Item, ItemKind, Language, SymbolKind, TestFile, line_at, line_ending};

/// Calls arguments `arg`, blocks `bb`, and results after their opcodes. A function stays as it is if it uses a number
/// that it does not spell out the definition of, other than that of its entry block.
pub fn name_values(file: &TestFile) -> Vec<Edit> {
    // Machine code and `blockaddress` name a function's values from outside it.
    if file.language() != Language::Ir || file.text().contains_str("blockaddress") {
        return Vec::new();
    }
    let types = file
        .items()
        .iter()
        .filter(|item| item.kind() == ItemKind::Type);
    let types: FxHashSet<Vec<u8>> = types.map(|item| item.name().into_owned()).collect();
    let edits = file
        .functions()
        .filter_map(|function| name_in(file, function, &types));
    edits.flatten().collect()
}

fn name_in(file: &TestFile, function: &Item, types: &FxHashSet<Vec<u8>>) -> Option<Vec<Edit>> {
    let (text, mut symbols) = (file.text(), function.symbols());
    symbols.retain(|symbol| symbol.kind.is_local());
    let mut taken: FxHashSet<Vec<u8>> = symbols
        .iter()
        .map(|it| it.name(text).into_owned())
        .collect();
    let mut counts: FxHashMap<&[u8], usize> = FxHashMap::default();
    let mut fresh = |stem| loop {
        let count = counts.entry(stem).or_default();
        let suffix = if *count == 0 {
            String::new()
        } else {
            count.to_string()
        };
        *count += 1;
        let name = [stem, suffix.as_bytes()].concat();
        if taken.insert(name.clone()) {
            return name;
        }
    };
    symbols.retain(|symbol| symbol.is_numbered(text));
    let instructions = function.instructions();
    let opcodes: FxHashMap<usize, &[u8]> = (instructions.iter())
        .filter_map(|it| Some((it.result.as_ref()?.start, &text[it.opcode.clone()])))
        .collect();

    let mut names: FxHashMap<&[u8], Vec<u8>> = FxHashMap::default();
    for symbol in symbols.iter().filter(|symbol| symbol.is_definition) {
        let stem: &[u8] = match opcodes.get(&symbol.range.start).copied() {
            _ if symbol.kind == SymbolKind::Block => b"bb",
            None => b"arg",
            Some(b"getelementptr") => b"gep",
            Some(b"icmp" | b"fcmp") => b"cmp",
            Some(b"extractelement" | b"extractvalue") => b"extract",
            Some(b"insertelement" | b"insertvalue") => b"insert",
            Some(b"shufflevector") => b"shuffle",
            Some(opcode) => opcode,
        };
        names.insert(&text[symbol.name_range.clone()], fresh(stem));
    }

    let (mut edits, mut has_named_entry) = (Vec::new(), false);
    for symbol in &symbols {
        let number = &text[symbol.name_range.clone()];
        if types.contains(number) {
            return None;
        }
        if !names.contains_key(number) {
            let entry = function.blocks().into_iter().next()?;
            let is_incoming = text[symbol.range.end..]
                .trim_ascii_start()
                .starts_with(b"]");
            if !is_incoming
                || entry.label.is_some()
                || std::mem::replace(&mut has_named_entry, true)
            {
                return None;
            }
            let name = fresh(b"entry");
            let label = [&name, &b":"[..], line_ending(text).as_bytes()].concat();
            edits.push(Edit::insert(line_at(text, entry.range.start).start, label));
            names.insert(number, name);
        }
        edits.push(Edit::replace(
            symbol.name_range.clone(),
            names[number].clone(),
        ));
    }
    // LLVM's lists of predecessors would have the old numbers.
    for label in function
        .blocks()
        .into_iter()
        .filter_map(|block| block.label)
    {
        let rest = label.end + 1..line_at(text, label.end).end.max(label.end + 1);
        let is_list = text
            .get(rest.clone())?
            .trim_ascii_start()
            .starts_with(b"; preds = ");
        if is_list && !symbols.is_empty() {
            edits.push(Edit::delete(rest));
        }
    }
    Some(edits)
}
