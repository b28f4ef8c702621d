//! What can be wrong with a script. lit reports each of these as an unresolved test.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct ScriptError {
    pub kind: ErrorKind,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error(
        "the test has no RUN line; add one, such as `RUN: llc -mtriple=TRIPLE < %s | FileCheck %s`"
    )]
    NoRunLine,
    #[error("lit needs the text after `{0}` to be UTF-8; remove or re-encode this byte")]
    NotUtf8(&'static str),
    #[error("this line ends with `\\`, but no `{0}` line continues it; add one or remove the `\\`")]
    Unterminated(&'static str),
    #[error("this continuation line is empty; remove it and the `\\` before it")]
    EmptyContinuation,
    #[error("a definition has the form `%{{name}} = value`; this one has no `=`")]
    DefinitionWithoutValue,
    #[error(
        "`{0}` cannot name a substitution; write `%{{name}}`, starting with a letter or `_`, with only letters, digits, `-`, `_` and `:`"
    )]
    BadName(String),
    #[error("`{0}` is already defined; use `REDEFINE:` to change it")]
    AlreadyDefined(String),
    #[error("`{0}` is not defined yet; use `DEFINE:` the first time")]
    NotDefined(String),
    #[error("`ALLOW_RETRIES:` takes one integer, once in a test")]
    BadRetries,
    #[error("invalid condition: {0}")]
    BadCondition(String),
    #[error("`{missing}` is missing; the form is `%if condition %{{ text %}} %else %{{ text %}}`")]
    BadConditional { missing: &'static str },
    #[error("this quotation is not closed; add the matching {0}")]
    UnclosedQuote(char),
    #[error("lit cannot run a command in the background; use `&&` or `;`")]
    Background,
    #[error("this `\\` has nothing to escape")]
    DanglingEscape,
    #[error("a command is missing {0}")]
    MissingCommand(String),
    #[error("a file name is missing after `{0}`")]
    MissingRedirectTarget(String),
    #[error("lit cannot mix quoted and unquoted `*` or `?` in one word; quote all of them or none")]
    MixedGlob,
    #[error("wavecheck does not expand `%{{readfile:...}}`; run this test with lit")]
    ReadFile,
    #[error("this LLVM's lit no longer has `%T`; make a directory named after `%t`")]
    RemovedDirectory,
    #[error(
        "only running lit's configuration would tell what `{0}` stands for; run this test with lit"
    )]
    UnknownSubstitution(String),
    #[error("the test is over wavecheck's limit of {limit} {what}; split or simplify it")]
    Limit { what: &'static str, limit: usize },
}

impl ErrorKind {
    pub(crate) fn at(self, range: Range<usize>) -> ScriptError {
        ScriptError { kind: self, range }
    }
}

/// Fails when `amount` of `what` is over its limit.
pub(crate) fn within(
    amount: usize,
    limit: usize,
    what: &'static str,
    range: Range<usize>,
) -> Result<(), ScriptError> {
    if amount > limit {
        return Err(ErrorKind::Limit { what, limit }.at(range));
    }
    Ok(())
}
