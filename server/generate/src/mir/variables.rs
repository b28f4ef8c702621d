//! Turns the virtual registers of a MIR body into FileCheck variables named after their instructions.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::split::without_indent;

pub(super) const DEFINITION: &str = ":%[0-9]+]]";

const FLAGS: [&str; 15] = [
    "frame-setup",
    "frame-destroy",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nuw",
    "nsw",
    "exact",
    "nofpexcept",
    "nomerge",
    "disjoint",
];
const LATER_FLAGS: [&str; 8] = [
    "unpredictable",
    "noconvergent",
    "nneg",
    "nusw",
    "samesign",
    "inbounds",
    "lr-split",
    "nonnull",
];

/// A register becomes a variable at its first definition; a use above that stays a number.
pub(super) fn introduce(body: &[u8], all_flags: bool) -> Vec<u8> {
    let mut names: FxHashMap<&[u8], Vec<u8>> = FxHashMap::default();
    let mut counts: FxHashMap<Vec<u8>, usize> = FxHashMap::default();
    let mut text = Vec::with_capacity(body.len() * 5 / 4);
    for line in body.lines_with_terminator() {
        let definitions = definitions(line, all_flags);
        let mut copied = 0;
        for at in memchr::memchr_iter(b'%', line) {
            let (number, after) = span(&line[at + 1..], u8::is_ascii_digit);
            if number.is_empty() || after.first().is_some_and(is_in_word) {
                continue;
            }
            let opcode = definitions
                .filter(|&(end, _)| at < end)
                .map(|(_, opcode)| opcode);
            if let (Some(opcode), false) = (opcode, names.contains_key(number)) {
                let mut name = stem(opcode);
                let count = counts.entry(name.clone()).or_default();
                if *count > 0 {
                    name.extend_from_slice(count.to_string().as_bytes());
                }
                *count += 1;
                names.insert(number, name);
            }
            if let Some(name) = names.get(number) {
                let close = if opcode.is_some() { DEFINITION } else { "]]" };
                for part in [&line[copied..at], b"[[", name, close.as_bytes()] {
                    text.extend_from_slice(part);
                }
                copied = at + 1 + number.len();
            }
        }
        text.extend_from_slice(&line[copied..]);
    }
    text
}

/// For an instruction that defines only virtual registers: where their list ends, and its opcode.
fn definitions(line: &[u8], all_flags: bool) -> Option<(usize, &[u8])> {
    let mut rest = after_register(without_indent(line))?;
    while let Some(next) = rest.strip_prefix(b", ") {
        rest = after_register(next)?;
    }
    let later: &[&str] = if all_flags { &LATER_FLAGS } else { &[] };
    let is_flag = |word: &&[u8]| {
        FLAGS
            .iter()
            .chain(later)
            .any(|flag| flag.as_bytes() == *word)
    };
    let word = rest
        .strip_prefix(b" = ")?
        .split(|&byte| byte == b' ')
        .find(|word| !is_flag(word))?;
    let (opcode, _) = span(word, is_in_word);
    matches!(opcode, [b'A'..=b'Z' | b't', _, ..]).then_some((line.len() - rest.len(), opcode))
}

/// What follows a definition such as `dead undef %3.sub0:vreg_64(s32)`.
fn after_register(mut text: &[u8]) -> Option<&[u8]> {
    while let Some(rest) = text
        .strip_prefix(b"dead ")
        .or_else(|| text.strip_prefix(b"undef "))
    {
        text = rest;
    }
    let is_in_class = |byte: &u8| is_in_word(byte) && !byte.is_ascii_uppercase();
    let is_in_type = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'<' | b'>' | b' ');
    let mut rest = after_some(text.strip_prefix(b"%")?, u8::is_ascii_digit)?;
    for separator in [b".", b":"] {
        rest = rest
            .strip_prefix(separator)
            .and_then(|name| after_some(name, is_in_class))
            .unwrap_or(rest);
    }
    let after_type = rest
        .strip_prefix(b"(")
        .and_then(|inner| after_some(inner, is_in_type)?.strip_prefix(b")"));
    Some(after_type.unwrap_or(rest))
}

/// The name of the first variable that an opcode defines. Later ones add a number.
fn stem(opcode: &[u8]) -> Vec<u8> {
    let mut stem = opcode.strip_prefix(b"G_").unwrap_or(opcode);
    if opcode.ends_with(b"_PSEUDO") {
        // The script means to cut this suffix off, but keeps that many characters instead.
        stem = &stem[..stem.len().min("_PSEUDO".len())];
    }
    let short: &[u8] = match stem {
        b"CONSTANT" | b"FCONSTANT" => b"C",
        b"EXTRACT_VECTOR_ELT" => b"EVEC",
        b"GLOBAL_VALUE" => b"GV",
        b"IMPLICIT_DEF" => b"DEF",
        b"INSERT_VECTOR_ELT" => b"IVEC",
        b"INTRINSIC" | b"INTRINSIC_W_SIDE_EFFECTS" => b"INT",
        b"MERGE_VALUES" => b"MV",
        b"SHUFFLE_VECTOR" => b"SHUF",
        b"UNMERGE_VALUES" => b"UV",
        _ => stem,
    };
    let separator: &[u8] = if short.last().is_some_and(u8::is_ascii_digit) {
        b"_"
    } else {
        b""
    };
    [short, separator].concat()
}

pub(super) fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

pub(super) fn span(text: &[u8], belongs: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| belongs(byte)).count())
}

fn after_some(text: &[u8], belongs: impl Fn(&u8) -> bool) -> Option<&[u8]> {
    let (taken, rest) = span(text, belongs);
    (!taken.is_empty()).then_some(rest)
}
