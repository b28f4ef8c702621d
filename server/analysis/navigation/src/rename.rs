//! Renaming. A rename keeps the test compiling and takes its checks along, or is refused with the reason.

use std::ops::Range;

use wavecheck_script::{Edit, Keyword};
use wavecheck_testfile::{
    ItemKind, Suffix, Symbol, SymbolKind, TestFile, is_machine_namespace, is_name_byte,
};

use crate::checked_name::in_checks;
use crate::error::RenameError;
use crate::lossy;
use crate::name::{Name, named};
use crate::referent::Referent;

/// LLVM cuts longer names of values short.
const LONGEST_NAME: usize = 1024;

/// The name at `offset`, without its sigil, if it can be renamed.
pub fn prepare_rename(file: &TestFile, offset: usize) -> Result<Range<usize>, RenameError> {
    renamable(file, offset).map(|(_, range)| range)
}

/// The edits that rename the thing at `offset`, in source order. `new` may begin with the sigil.
pub fn rename(file: &TestFile, offset: usize, new: &str) -> Result<Vec<Edit>, RenameError> {
    let (referent, range) = renamable(file, offset)?;
    let new = match &referent {
        Referent::Name(name) => without_sigil(name.symbol.kind, new.trim()),
        _ => new.trim(),
    };
    if file.text()[range] == *new.as_bytes() {
        return Ok(Vec::new());
    }
    let mut edits = match referent {
        Referent::Name(name) => rename_in_code(&name, new),
        Referent::Prefix(prefix) => prefix.rename(new),
        Referent::Variable(variable) => variable.rename(new),
    }?;
    check_is_no_directive(file, new)?;
    edits.sort_by_key(|edit| edit.range.start);
    Ok(edits)
}

/// lit and FileCheck read every line, so a name that a colon follows, as in `name:` or `[[NAME:v0]]`, must not be
/// one of their words.
fn check_is_no_directive(file: &TestFile, new: &str) -> Result<(), RenameError> {
    let word = new.rsplit(['.', '$']).next().unwrap_or(new);
    if word == "COM" || Keyword::ends(word.as_bytes()) {
        return Err(RenameError::Invalid {
            name: new.to_owned(),
            rule: "lit or FileCheck would read it as a keyword",
        });
    }
    let stem = Suffix::split(word.as_bytes()).0;
    if file.prefixes().iter().any(|prefix| prefix == stem) {
        return Err(RenameError::Taken {
            name: new.to_owned(),
            place: "as a check prefix",
        });
    }
    Ok(())
}

fn renamable(file: &TestFile, offset: usize) -> Result<(Referent<'_>, Range<usize>), RenameError> {
    let referent = Referent::at(file, offset).ok_or(RenameError::NoName)?;
    let range = match &referent {
        Referent::Name(name) => match obstacle(name) {
            Some(reason) => {
                return Err(RenameError::Fixed {
                    name: lossy(&file.text()[name.symbol.range.clone()]),
                    reason,
                });
            }
            None => name.symbol.name_range.clone(),
        },
        Referent::Prefix(prefix) => prefix.check_renamable().map(|()| prefix.range.clone())?,
        Referent::Variable(variable) => variable.mention.range.clone(),
    };
    Ok((referent, range))
}

fn without_sigil(kind: SymbolKind, new: &str) -> &str {
    let sigils: &[&str] = match kind {
        SymbolKind::Global => &["@"],
        SymbolKind::AttributeGroup => &["#"],
        SymbolKind::Metadata => &["!"],
        SymbolKind::MachineBlock => &["%bb.", "bb."],
        _ => &["%"],
    };
    sigils
        .iter()
        .find_map(|sigil| new.strip_prefix(sigil))
        .unwrap_or(new)
}

/// Why no new name would do.
fn obstacle(name: &Name) -> Option<&'static str> {
    let has = |kind| named(name.file, kind, &name.name).next().is_some();
    let is_numbered = name.symbol.is_numbered(name.file.text());
    match name.symbol.kind {
        SymbolKind::PhysicalRegister => Some("it is a register of the hardware"),
        SymbolKind::Type | SymbolKind::Comdat => Some("types and comdats are renamed by hand"),
        SymbolKind::Metadata if !is_numbered => Some("LLVM looks this metadata up by its name"),
        SymbolKind::Global if name.name.starts_with(b"llvm.") => {
            Some("LLVM gives this name its meaning")
        }
        SymbolKind::Global if has(ItemKind::Comdat) => {
            Some("a comdat has the same name, and may be tied to it by that")
        }
        kind if !kind.is_local() => None,
        _ if has(ItemKind::Type) => Some("a type has the same name; rename that by hand first"),
        _ if !name.symbols().iter().any(|symbol| symbol.is_definition) => Some(
            "the function does not write its definition; give the value or block a name there first",
        ),
        _ if is_numbered && shifts_numbers(name) => Some(
            "that would renumber an unnamed value or block that is used by its number; name that one first",
        ),
        _ => None,
    }
}

/// Whether naming this numbered value would change what another number refers to. An unnamed argument or entry block
/// is numbered after the value before it, and MIR and `blockaddress` count unnamed values whatever numbers are written.
fn shifts_numbers(name: &Name) -> bool {
    let text = name.file.text();
    let number = |symbol: &Symbol| {
        str::from_utf8(&text[symbol.name_range.clone()])
            .ok()?
            .parse::<u32>()
            .ok()
    };
    let locals = name.locals();
    let written: rustc_hash::FxHashSet<_> = locals
        .iter()
        .filter(|(_, symbol)| symbol.is_definition)
        .filter_map(|(_, symbol)| number(symbol))
        .collect();
    locals.iter().any(|(item, symbol)| {
        number(symbol).is_some_and(|other| {
            !item.is_ir()
                || symbol.owner.is_some()
                || !written.contains(&other) && Some(other) > number(&name.symbol)
        })
    })
}

fn rename_in_code(name: &Name, new: &str) -> Result<Vec<Edit>, RenameError> {
    let symbols = name.symbols();
    if let Some(rule) = broken_rule(name, &symbols, new) {
        return Err(RenameError::Invalid {
            name: new.to_owned(),
            rule,
        });
    }
    let kind = name.symbol.kind;
    let has = |kind| named(name.file, kind, new.as_bytes()).next().is_some();
    let place = match kind {
        SymbolKind::Global | SymbolKind::AttributeGroup | SymbolKind::Metadata => "in this test",
        _ if kind.is_local() && has(ItemKind::Type) => "for a type",
        _ => "in this function",
    };
    if !name.symbols_named(new.as_bytes()).is_empty() || kind.is_local() && has(ItemKind::Type) {
        return Err(RenameError::Taken {
            name: new.to_owned(),
            place,
        });
    }
    let in_code = symbols.into_iter().map(|symbol| symbol.name_range);
    Ok(in_code
        .chain(in_checks(name))
        .map(|range| Edit::replace(range, new))
        .collect())
}

/// What is wrong with `new` as a name of this kind.
fn broken_rule(name: &Name, symbols: &[Symbol], new: &str) -> Option<&'static str> {
    let is_number = new
        .parse::<i32>()
        .is_ok_and(|number| number >= 0 && number.to_string() == new);
    let is_word = new
        .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_' || first == '.')
        && new.bytes().all(is_name_byte)
        && new.len() <= LONGEST_NAME;
    match name.symbol.kind {
        SymbolKind::Global if new.starts_with("llvm.") => {
            Some("names that start with `llvm.` belong to LLVM")
        }
        SymbolKind::Value | SymbolKind::Block | SymbolKind::Global => (!is_word).then_some(
            "a name starts with a letter, `_` or `.`, and goes on with those, digits, `-` and `$`",
        ),
        _ if is_number => None,
        SymbolKind::VirtualRegister if !is_word || new.contains('.') => {
            Some("a register has a number, or a name of letters, digits and `_`")
        }
        SymbolKind::VirtualRegister if is_machine_namespace(new.as_bytes()) => {
            Some("MIR reserves it")
        }
        SymbolKind::VirtualRegister => {
            let body = name
                .file
                .item_at(name.symbol.range.start)?
                .body_range()
                .unwrap_or_default();
            let in_yaml = symbols
                .iter()
                .any(|symbol| !body.contains(&symbol.range.start));
            in_yaml.then_some("the YAML above the body lists this register, and takes only numbers")
        }
        SymbolKind::MachineBlock => {
            Some("a machine block has a number; the name after it is that of its IR block")
        }
        _ => Some("this can only have a number"),
    }
}
