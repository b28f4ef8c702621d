//! Finds and rewrites the numbers in a function's output that count across the module.

use std::io::Write;
use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem;
use wavecheck_output::Syntax;
use wavecheck_testfile::is_name_byte;

use crate::WholeReason;

/// Where LLVM's assembly printer starts a comment.
const COMMENT_COLUMN: usize = 40;

/// The values that the module's counters have at a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Numbers {
    /// In `.LBB<n>_`: how many functions were created before it.
    pub created: usize,
    /// In `.Lfunc_end<n>`: how many were printed before it.
    pub printed: usize,
    /// In its first `.Lpost_getpc<n>`: how many long branches were printed before it.
    pub long_branches: usize,
}

#[derive(Clone, Copy)]
enum Counter {
    Created,
    Printed,
    LongBranches,
}

struct Label {
    counter: Counter,
    digits: Range<usize>,
    value: usize,
}

/// How many long branches the assembly of one function has, once its labels are seen to follow `numbers`.
pub(super) fn verify_assembly(text: &[u8], numbers: Numbers) -> Result<usize, WholeReason> {
    // R600 numbers ALU clauses across the module, and that shows where it has not given them addresses.
    let count = |line| memmem::find_iter(text, line).count();
    if count("\tALU") != 2 * count("\tALU clause starting at") {
        return Err(WholeReason::ModuleNumbers);
    }
    let mut long_branches = Vec::new();
    for label in labels(text)? {
        match label.counter {
            Counter::Created if label.value == numbers.created => {}
            Counter::Printed if label.value == numbers.printed => {}
            Counter::LongBranches => long_branches.push(label.value),
            _ => return Err(WholeReason::ModuleNumbers),
        }
    }
    long_branches.sort_unstable();
    long_branches.dedup();
    let is_consecutive = (numbers.long_branches..)
        .zip(&long_branches)
        .all(|(a, &b)| a == b);
    is_consecutive
        .then_some(long_branches.len())
        .ok_or(WholeReason::ModuleNumbers)
}

pub(crate) fn has_numbered_metadata(text: &[u8]) -> bool {
    memchr::memchr_iter(b'!', text).any(|at| text.get(at + 1).is_some_and(u8::is_ascii_digit))
}

/// MIR's module-wide numbers, those of metadata, scopes, symbols and R600's clauses, cannot be worked out from one function.
pub(super) fn verify_mir(text: &[u8]) -> Result<(), WholeReason> {
    match has_numbered_metadata(text)
        || ["_FENCE", "<mcsymbol", "CF_ALU"]
            .iter()
            .any(|it| text.contains_str(it))
    {
        true => Err(WholeReason::ModuleNumbers),
        false => Ok(()),
    }
}

/// LLVM makes the name of a global that a pass adds unique with a suffix that counts across the module, as in
/// `@kernel..7`, and numbers those without a name. Only the names that the test itself has are safe from that.
pub(super) fn verify_names(
    text: &[u8],
    syntax: Syntax,
    is_in_test: &dyn Fn(&[u8]) -> bool,
) -> Result<(), WholeReason> {
    let is_other = |byte: &u8| !is_name_byte(*byte);
    let mut names = memchr::memchr_iter(b'@', text).filter_map(|at| match syntax {
        Syntax::Ir | Syntax::Mir => match text[at + 1..].strip_prefix(b"\"") {
            Some(quoted) => quoted.split(|&byte| byte == b'"').next(),
            None => text[at + 1..].split(is_other).next(),
        },
        // The `@` is that of a relocation.
        Syntax::Assembly => match text[..at].strip_suffix(b"\"") {
            Some(quoted) => quoted.rsplit(|&byte| byte == b'"').next(),
            None => text[..at].rsplit(is_other).next(),
        },
    });
    let is_numbered = |name: &[u8]| {
        let stem = name.trim_end_with(|it| it.is_ascii_digit());
        stem.len() < name.len()
            && (stem.is_empty() || stem.ends_with(b".") || stem.ends_with(b"__unnamed_"))
    };
    match names
        .any(|name| is_numbered(name) && !is_in_test(name.strip_prefix(b".L").unwrap_or(name)))
    {
        true => Err(WholeReason::ModuleNumbers),
        false => Ok(()),
    }
}

/// Assembly, or checks of it, without the numbers that change when another function is added, moved or removed.
pub fn without_label_numbers(text: &[u8]) -> Vec<u8> {
    const STEMS: [&str; 5] = ["BB", ".Lfunc_begin", ".Lfunc_end", ".Lpost_getpc", ".Ltmp"];
    let mut kept = Vec::with_capacity(text.len());
    for &byte in text {
        if !byte.is_ascii_digit() || !STEMS.iter().any(|stem| kept.ends_with_str(stem)) {
            kept.push(byte);
        }
    }
    kept
}

/// Appends `text`, whose labels follow `from`, with labels that follow `to`.
pub(super) fn renumber(
    text: &[u8],
    from: Numbers,
    to: Numbers,
    out: &mut Vec<u8>,
) -> Result<(), WholeReason> {
    let labels = if from == to {
        Vec::new()
    } else {
        labels(text)?
    };
    let mut copied = 0;
    for (index, label) in labels.iter().enumerate() {
        let value = match label.counter {
            Counter::Created => to.created,
            Counter::Printed => to.printed,
            Counter::LongBranches => label.value - from.long_branches + to.long_branches,
        };
        out.extend_from_slice(&text[copied..label.digits.start]);
        write!(out, "{value}").expect("writing to a Vec cannot fail");
        copied = label.digits.end;

        // A number of another width moves the comment that follows it.
        let next = labels
            .get(index + 1)
            .map_or(text.len(), |next| next.digits.start);
        let gap = &text[copied..next];
        if let Some(comment) = memchr::memchr2(b';', b'\n', gap).filter(|&at| gap[at] == b';') {
            let line_start = out.rfind_byte(b'\n').map_or(0, |newline| newline + 1);
            if !out[line_start..].contains(&b';') {
                out.extend_from_slice(gap[..comment].trim_ascii_end());
                let padding = COMMENT_COLUMN
                    .saturating_sub(width(&out[line_start..]))
                    .max(1);
                out.resize(out.len() + padding, b' ');
                copied += comment;
            }
        }
    }
    out.extend_from_slice(&text[copied..]);
    Ok(())
}

/// As the printer counts it: a tab that is already at a tab stop takes no room.
fn width(line: &[u8]) -> usize {
    line.iter().fold(0, |column, &byte| match byte {
        b'\t' => column.next_multiple_of(8),
        _ => column + 1,
    })
}

/// In order of position. Fails on a numbered temporary label of any other kind.
fn labels(text: &[u8]) -> Result<Vec<Label>, WholeReason> {
    const KINDS: [(&[u8], Counter); 3] = [
        (b".LBB", Counter::Created),
        (b".Lfunc_end", Counter::Printed),
        (b".Lpost_getpc", Counter::LongBranches),
    ];
    let is_symbol_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    let label = |counter, start: usize| {
        let length = text[start..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let digits = start..start + length;
        let value = text[digits.clone()].to_str().ok()?.parse().ok()?;
        Some(Label {
            counter,
            digits,
            value,
        })
    };

    let mut labels = Vec::new();
    for at in memmem::find_iter(text, ".L") {
        // Not the middle of a name, such as that of the block `%for.Loop1`.
        if text[..at]
            .last()
            .is_some_and(|byte| is_symbol_byte(&byte) || *byte == b'%')
        {
            continue;
        }
        let symbol = &text[at..at + text[at..].iter().take_while(is_symbol_byte).count()];
        match KINDS.iter().find(|(stem, _)| symbol.starts_with(stem)) {
            Some(&(stem, counter)) => {
                labels.push(label(counter, at + stem.len()).ok_or(WholeReason::ModuleNumbers)?);
            }
            // The compiler's own labels have no dot inside; a private global such as `.L.str.1` may.
            None if symbol.last().is_some_and(u8::is_ascii_digit)
                && !symbol[1..].contains(&b'.') =>
            {
                return Err(WholeReason::ModuleNumbers);
            }
            None => {}
        }
    }
    // Comments on loops name blocks without the `.L`.
    let in_loop_comment = |&at: &usize| {
        ["Header=", "Parent Loop ", "Child Loop "]
            .iter()
            .any(|lead| text[..at].ends_with_str(lead))
    };
    let mentions = memmem::find_iter(text, "BB").filter(in_loop_comment);
    labels.extend(mentions.filter_map(|at| label(Counter::Created, at + 2)));
    labels.sort_unstable_by_key(|label| label.digits.start);
    Ok(labels)
}
