//! Recognizes the lines of a test that the generators treat as checks.

pub(crate) use wavecheck_testfile::Suffix;

/// A comment line that starts with one of the generator's prefixes. To the scripts, a `-COUNT` is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Check<'a> {
    /// An index into the generator's prefixes.
    pub prefix: usize,
    pub suffix: Suffix,
    /// What follows the colon, trimmed.
    pub pattern: &'a [u8],
}

/// Where a check stands among the others of its prefix, which tells who can have written it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    /// Its section holds a function.
    pub in_function: bool,
    /// It is a `-LABEL`, or one stands above it with only comments between: together they are a block.
    pub in_block: bool,
    /// The check before it, unless code lies between.
    pub previous: Option<Suffix>,
    /// A `-NEXT` stands above it in the block.
    pub follows_next: bool,
    /// A `-NEXT` stands below it in the block.
    pub precedes_next: bool,
    /// The last plain check above it in the block opens MIR's list of fixed stack objects.
    pub follows_fixed_stack: bool,
    /// A `;.` line, which opens the checks of globals, stands above it with only comments between.
    pub fenced: bool,
}

impl<'a> Check<'a> {
    /// With `as_script`, the plain directives of a prefix such as `ASM-DAG` are overlooked, as the scripts overlook them.
    pub fn parse(line: &'a [u8], prefixes: &[String], as_script: bool) -> Option<Check<'a>> {
        let comment = comment_text(line)?;
        let colon = memchr::memchr(b':', comment)?;
        let name = &comment[..colon];
        let index_of = |name: &[u8]| prefixes.iter().position(|prefix| prefix.as_bytes() == name);
        let split = Suffix::SPELLINGS
            .iter()
            .find_map(|&(text, suffix)| Some((name.strip_suffix(text.as_bytes())?, suffix)));
        let (prefix, suffix) = match split.map(|(stem, suffix)| (index_of(stem), suffix)) {
            Some((Some(prefix), suffix)) => (prefix, suffix),
            Some((None, _)) if as_script => return None,
            _ => (index_of(name)?, Suffix::Plain),
        };
        Some(Check {
            prefix,
            suffix,
            pattern: comment[colon + 1..].trim_ascii(),
        })
    }
}

/// What follows the comment marker, if the line is a comment.
pub(crate) fn comment_text(line: &[u8]) -> Option<&[u8]> {
    match line.trim_ascii_start() {
        [b';' | b'#', rest @ ..] | [b'/', b'/', rest @ ..] => Some(rest.trim_ascii_start()),
        _ => None,
    }
}

/// Whether the line is neither blank nor a comment.
pub(crate) fn is_code(line: &[u8]) -> bool {
    !line.trim_ascii().is_empty() && comment_text(line).is_none()
}
