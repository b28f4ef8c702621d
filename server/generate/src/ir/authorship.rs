//! Tells the checks that this generator writes from those that only a person would.

use bstr::ByteSlice;

use super::values::{is_word, local_name, run};
use crate::{
    args::CheckGlobals,
    check::{Check, Place, Suffix},
    escape::wildcards,
    input::Input,
};

pub(crate) fn could_write(input: &Input, check: &Check, place: Place) -> bool {
    let (args, pattern) = (input.args, check.pattern);
    let has_only = |regexes: &[&str]| {
        wildcards(pattern).all(|wildcard| match wildcard.strip_prefix(b"[[") {
            Some(variable) => is_generated_variable(variable),
            None => {
                !args.replacements.is_empty()
                    || regexes.iter().any(|regex| regex.as_bytes() == wildcard)
            }
        })
    };
    match check.suffix {
        Suffix::Label => {
            (pattern.starts_with(b"@") || pattern.starts_with(b"define "))
                && pattern.contains(&b'@')
                && has_only(&["{{[^@]+}}", "{{.*}}"])
        }
        Suffix::Same => {
            (place.previous == Some(Suffix::Label) || is_signature(pattern))
                && has_only(&["{{.*}}"])
        }
        Suffix::Next => place.in_block && has_only(&[]),
        Suffix::Empty => place.in_block,
        Suffix::Plain if pattern.starts_with(b"Function Attrs: ") => {
            args.check_attributes && has_only(&[])
        }
        Suffix::Plain
            if !place.in_function
                && defines_global(pattern)
                && (place.fenced || !place.in_block) =>
        {
            let is_asked_for = match args.check_globals {
                CheckGlobals::All => true,
                CheckGlobals::Smart => pattern.starts_with(b"[["),
                CheckGlobals::None => false,
            };
            (place.fenced || is_asked_for) && has_only(&["{{.*}}"])
        }
        Suffix::Plain => {
            let follows_gap =
                place.precedes_next || args.filters.leave_gaps() || is_block_label(pattern);
            place.in_block && follows_gap && has_only(&[])
        }
        Suffix::Not | Suffix::Dag | Suffix::Count(_) => false,
    }
}

/// `variable` is what follows a `[[`.
fn is_generated_variable(variable: &[u8]) -> bool {
    const ENDINGS: [&str; 5] = [".*]]", ".*:]]", "[0-9]+]]", ".-]*]]", ".-]+]]"];
    let (name, rest) = variable.split_at(run(variable, is_word));
    variable.starts_with(b"#0x")
        || (!name.is_empty()
            && (rest == b"]]" || ENDINGS.iter().any(|ending| rest.ends_with_str(ending))))
}

fn is_signature(pattern: &[u8]) -> bool {
    pattern.contains_str(") ") && pattern.fields().any(|word| word == b"{")
}

fn defines_global(pattern: &[u8]) -> bool {
    ["@", "!", "[[", "attributes #"]
        .iter()
        .any(|start| pattern.starts_with_str(start))
        && pattern.contains_str(" = ")
}

fn is_block_label(pattern: &[u8]) -> bool {
    match pattern.strip_prefix(b"[[") {
        Some(_) => {
            !pattern.contains(&b' ') && (pattern.ends_with(b"]]:") || pattern.ends_with(b":]]"))
        }
        None => &pattern[local_name(pattern)..] == b":",
    }
}
