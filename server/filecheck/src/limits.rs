//! Bounds on what patterns may cost, far above what real tests need.

/// Regexes, variables and pieces of text in one pattern.
pub(crate) const PIECES: usize = 10_000;
/// Elements of one regex, and elements that counted repetitions of groups add to one check text.
pub(crate) const REGEX_SIZE: usize = 100_000;
/// Nested parentheses in a regex, and operators or parentheses in an expression.
pub(crate) const NESTING: usize = 100;
/// Digits of a number that is written, captured or defined by `-D#`, and of a format's precision.
pub(crate) const DIGITS: usize = 10_000;
/// Choices that are open at once while matching a pattern that has a back-reference.
pub(crate) const OPEN_CHOICES: usize = 1_000;

/// Input that failing searches may cover, for all labels or within one block, before the directives
/// after them go unreported. Each such search reads to the end, and the first has settled the verdict.
pub(crate) const WASTED_BYTES: usize = 256 << 20;

const STEPS_PER_SEARCH: usize = 50_000_000;
const STEPS_PER_BYTE: usize = 100;
/// Matches of `-DAG` directives that one block may discard because others have them. Each of several
/// equal directives passes over the matches of all before it, so their cost is quadratic.
const OVERLAPS: usize = 5_000_000;

/// A limit was passed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TooCostly;

impl TooCostly {
    pub fn message(self) -> String {
        format!(
            "this pattern is too costly to match (the limits are {} million steps plus \
             {STEPS_PER_BYTE} for each byte searched, {OPEN_CHOICES} open choices with a \
             back-reference, {DIGITS} digits in a number, and {} million overlapping matches of \
             -DAG directives between two labels); simplify it or split it up",
            STEPS_PER_SEARCH / 1_000_000,
            OVERLAPS / 1_000_000
        )
    }
}

/// What is left of a limit.
pub(crate) struct Budget(usize);

impl Budget {
    pub fn for_text(text: &[u8]) -> Budget {
        Budget(STEPS_PER_SEARCH + STEPS_PER_BYTE * text.len())
    }

    pub fn for_overlaps() -> Budget {
        Budget(OVERLAPS)
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.0 = self.0.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }
}
