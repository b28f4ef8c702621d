//! Finds where a test's checks spell a name of its code, so that a rename can take them along.
//!
//! Only the compiler knows what it prints, so this goes by the look of a pattern. What it misses makes the test fail,
//! and the engine then refuses the rename.

use std::ops::Range;

use memchr::memmem;
use wavecheck_testfile::{Directive, Item, Suffix, SymbolKind, TestFile, is_name_byte};

use crate::name::Name;

/// What the printers of IR, MIR and assembly put before the name of a value, block or register.
const BEFORE_A_LOCAL: [&[u8]; 3] = [b"%", b"%ir.", b"%ir-block."];

pub(crate) fn in_checks(name: &Name) -> Vec<Range<usize>> {
    let (file, kind) = (name.file, name.symbol.kind);
    // Printers count numbered things anew, so the same number in a check may be another's.
    if name.symbol.is_numbered(file.text()) {
        return Vec::new();
    }
    let labels: Vec<Directive> = file
        .directives_with(b"-LABEL")
        .filter(|it| it.suffix == Suffix::Label)
        .collect();
    let function = name.function_name();
    let checks = file
        .directives_with(&name.name)
        .filter(|it| it.looks_like_check(file.text()));
    checks
        .flat_map(|check| match kind {
            SymbolKind::Global => globals(file, &check, &name.name),
            _ if subject(file, &labels, &check).is_some_and(|it| it.name() == function) => {
                locals(file, &check, &name.name)
            }
            _ => Vec::new(),
        })
        .collect()
}

/// The function that `check` is about: the one that it lies in, or that the label above it names, or else the next.
fn subject<'a>(file: &'a TestFile, labels: &[Directive], check: &Directive) -> Option<&'a Item> {
    let at = check.range.start;
    if let Some(function) = file.function_at(at) {
        return Some(function);
    }
    let previous_end = file
        .functions()
        .map(|it| it.range().end)
        .take_while(|&end| end <= at)
        .last();
    let above = labels[..labels.partition_point(|label| label.range.start <= at)]
        .iter()
        .rev();
    above
        .take_while(|label| Some(label.range.start) >= previous_end)
        .find_map(|label| {
            file.functions()
                .find(|it| !globals(file, label, &it.name()).is_empty())
        })
        .or_else(|| file.functions().find(|it| at < it.range().end))
}

fn locals(file: &TestFile, check: &Directive, name: &[u8]) -> Vec<Range<usize>> {
    matches(file, check, name, |before, after| {
        // As in `bb.0.entry` and `%stack.0.slot`.
        let stem = before.strip_suffix(b".").map(|number| {
            &number[..number
                .iter()
                .rposition(|byte| !byte.is_ascii_digit())
                .map_or(0, |last| last + 1)]
        });
        let is_in_mir = stem.is_some_and(|stem| {
            stem.len() + 1 < before.len() && (stem.ends_with(b"bb.") || stem.ends_with(b"%stack."))
        });
        let is_label = matches!(before, b"" | b"{{^}}") && after.starts_with(b":");
        let is_whole = !after.first().is_some_and(|&byte| is_name_byte(byte));
        is_whole
            && (is_label || is_in_mir || BEFORE_A_LOCAL.iter().any(|mark| before.ends_with(mark)))
    })
}

fn globals(file: &TestFile, check: &Directive, name: &[u8]) -> Vec<Range<usize>> {
    matches(file, check, name, |before, after| {
        let before = before.strip_suffix(b".L").unwrap_or(before);
        let tail = &after[..after.iter().take_while(|&&byte| is_name_byte(byte)).count()];
        let is_whole = match tail {
            [] | b"$local" => true,
            // Assembly derives symbols such as `f.kd` and `f.num_vgpr`.
            [b'.', ..] => !file.items().iter().any(|item| {
                item.name()
                    .strip_prefix(name)
                    .is_some_and(|rest| !rest.is_empty() && tail.starts_with(rest))
            }),
            _ => false,
        };
        if !is_whole
            || before
                .last()
                .is_some_and(|&byte| is_name_byte(byte) || byte == b'%' || byte == b'!')
        {
            return false;
        }
        // A function may be named like an opcode or an operand, as `add`, `v_add_f32` and `off` are.
        let previous = before
            .trim_ascii_end()
            .rsplit(u8::is_ascii_whitespace)
            .next()
            .unwrap_or_default();
        let is_marked = check.suffix == Suffix::Label && !after.starts_with(b" @")
            || before.ends_with(b"@")
            || previous.starts_with(b".")
            || previous.ends_with(b":")
            || matches!(
                after,
                [b'@' | b'.' | b'$', ..] | [b':'] | [b':', b' ' | b'{', ..]
            );
        let is_opcode = matches!(previous, b"" | b"=" | b"{{^}}");
        is_marked || !is_opcode && name.contains(&b'_')
    })
}

/// Where `name` stands in the pattern of `check`, if `accept` takes the text before and after it. FileCheck's own
/// variables are left out.
fn matches(
    file: &TestFile,
    check: &Directive,
    name: &[u8],
    accept: impl Fn(&[u8], &[u8]) -> bool,
) -> Vec<Range<usize>> {
    let (pattern, start) = (&file.text()[check.pattern.clone()], check.pattern.start);
    let is_variable = |at: usize| {
        (check.variables(file.text()).iter()).any(|variable| variable.range.contains(&at))
    };
    memmem::find_iter(pattern, name)
        .filter(|&at| {
            !name.is_empty()
                && accept(&pattern[..at], &pattern[at + name.len()..])
                && !is_variable(start + at)
        })
        .map(|at| start + at..start + at + name.len())
        .collect()
}
