//! Splits the arguments of an LLVM tool into options and operands.

/// Options whose value may be the next argument. LLVM has thousands; these are the ones that tests write so.
const TAKE_A_VALUE: [&str; 40] = [
    "o",
    "x",
    "D",
    "p",
    "march",
    "mcpu",
    "mattr",
    "mtriple",
    "triple",
    "arch",
    "filetype",
    "passes",
    "run-pass",
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
    "print-before",
    "print-after",
    "debug-only",
    "debug-pass",
    "regalloc",
    "relocation-model",
    "code-model",
    "data-layout",
    "global-isel-abort",
    "amdhsa-code-object-version",
    "pass-remarks",
    "pass-remarks-missed",
    "pass-remarks-analysis",
    "pass-remarks-output",
    "pass-remarks-filter",
    "check-prefix",
    "check-prefixes",
    "comment-prefixes",
    "input-file",
    "implicit-check-not",
    "dump-input",
    "dump-input-context",
    "dump-input-filter",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    Option {
        /// Without dashes.
        name: &'a str,
        value: Option<&'a str>,
        index: usize,
        /// The argument that ends with the value: `index`, or the one after it.
        last: usize,
    },
    /// Anything else, `-` included.
    Operand { text: &'a str, index: usize },
}

/// Splits `-name`, `--name` or `-name=value`. Gives `None` for an operand.
pub fn split_flag(argument: &str) -> Option<(&str, Option<&str>)> {
    let rest = argument.strip_prefix('-')?;
    let rest = rest.strip_prefix('-').unwrap_or(rest);
    match rest.split_once('=') {
        Some((name, value)) => Some((name, Some(value))),
        None => (!rest.is_empty()).then_some((rest, None)),
    }
}

/// Whether `value` is one that turns a switch off.
pub(crate) fn is_off(value: Option<&str>) -> bool {
    matches!(value, Some("0" | "false" | "False" | "FALSE"))
}

/// The options and operands among `args`, which do not include the tool's name.
pub fn arguments<S: AsRef<str>>(args: &[S]) -> impl Iterator<Item = Argument<'_>> {
    let mut rest = args.iter().map(S::as_ref).enumerate();
    std::iter::from_fn(move || {
        let (index, text) = rest.next()?;
        let Some((name, value)) = split_flag(text) else {
            return Some(Argument::Operand { text, index });
        };
        let separate = (value.is_none() && TAKE_A_VALUE.contains(&name))
            .then(|| rest.next())
            .flatten();
        Some(match separate {
            Some((last, value)) => Argument::Option {
                name,
                value: Some(value),
                index,
                last,
            },
            None => Argument::Option {
                name,
                value,
                index,
                last: index,
            },
        })
    })
}
