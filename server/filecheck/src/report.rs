//! What a check found: failures, errors and matches, placed in the texts as they were given.

use std::ops::Range;

use bstr::BString;

/// The result of checking one input against one check file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Why the input could not be judged. When there are errors there are no failures.
    pub errors: Vec<Error>,
    /// Every failing directive, up to a limit on the input that failing searches cover. The first is the one
    /// that LLVM's FileCheck names first.
    pub failures: Vec<CheckFailure>,
}

impl Report {
    pub fn passed(&self) -> bool {
        self.exit_code() == 0
    }

    /// The limit that stands in the way of a verdict, if one does.
    pub fn passed_limit(&self) -> Option<&Error> {
        (self.errors.first()).filter(|error| error.kind == ErrorKind::TooCostly)
    }

    /// FileCheck's exit code: 0 for a pass, 1 for a failure, 2 for an error.
    pub fn exit_code(&self) -> i32 {
        match self.errors.first() {
            // For this one mistake FileCheck calls `exit(1)` while it parses.
            Some(error) if error.kind == ErrorKind::StrayBracket => 1,
            Some(_) => 2,
            None => i32::from(!self.failures.is_empty()),
        }
    }
}

/// A mistake in the check file or the options, or a limit that was passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// The place in the check text; `None` when the cause is on the command line or in the input.
    pub range: Option<Range<usize>>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A misspelled suffix, a bad count, or `-NEXT` with nothing before it.
    BadDirective,
    /// A malformed regex, variable or expression.
    BadPattern,
    /// A `]` that closes nothing inside `[[ ]]`.
    StrayBracket,
    /// A malformed `-D` or `--implicit-check-not`.
    BadOption,
    /// This prefix is enabled, but no directive has it.
    UnusedPrefix(String),
    /// The input is empty and `--allow-empty` was not given.
    EmptyInput,
    /// A pattern is past the limits on size or matching cost.
    TooCostly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DirectiveKind {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    Count(u32),
}

/// A directive in the check text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub prefix: String,
    pub kind: DirectiveKind,
    /// From the start of the prefix to the end of the pattern.
    pub range: Range<usize>,
    pub pattern: Range<usize>,
    /// Whether the pattern has no regex, variable or expression.
    pub plain_text: bool,
}

impl Directive {
    /// The directive's name, such as `GCN-NEXT`.
    pub fn name(&self) -> String {
        let suffix = match self.kind {
            DirectiveKind::Plain => "",
            DirectiveKind::Next => "-NEXT",
            DirectiveKind::Same => "-SAME",
            DirectiveKind::Empty => "-EMPTY",
            DirectiveKind::Not => "-NOT",
            DirectiveKind::Dag => "-DAG",
            DirectiveKind::Label => "-LABEL",
            DirectiveKind::Count(_) => "-COUNT",
        };
        format!("{}{suffix}", self.prefix)
    }
}

/// A directive that the input does not satisfy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckFailure {
    pub kind: CheckFailureKind,
    /// For a pattern of `--implicit-check-not`, this is the directive next to which it was found.
    pub directive: Directive,
    /// The last `-LABEL` directive before this one.
    pub label: Option<Directive>,
    /// The pattern as written.
    pub expected: BString,
    /// The part of the input that was searched.
    pub searched: Range<usize>,
    /// Where the pattern matched, if it did so in a wrong or forbidden place.
    pub found: Option<Range<usize>>,
    /// The input line, without its line ending, that the directive met, or else the most similar.
    pub actual: Option<Range<usize>>,
    /// The variables and expressions that the pattern uses, with their values.
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CheckFailureKind {
    NotFound,
    /// A `-COUNT` directive matched only this many times.
    TooFew(u32),
    /// A `-NEXT` or `-EMPTY` directive matched on the line of the previous match.
    OnSameLine,
    /// A `-NEXT`, `-EMPTY` or `-SAME` directive matched further down.
    OnLaterLine,
    /// A `-NOT` directive matched.
    Excluded,
    /// The pattern of the `--implicit-check-not` with this index matched or could not be used.
    ImplicitlyExcluded(usize),
    UndefinedVariable(String),
    /// This expression divides by zero, or is negative in an unsigned format.
    BadValue(String),
}

impl CheckFailure {
    /// Whether the input has something that it must not have.
    pub fn is_exclusion(&self) -> bool {
        matches!(
            self.kind,
            CheckFailureKind::Excluded | CheckFailureKind::ImplicitlyExcluded(_)
        )
    }

    /// One line that says what is wrong. It starts as FileCheck's does, since people search logs
    /// for those words.
    pub fn message(&self) -> String {
        let name = self.directive.name();
        match (&self.kind, self.directive.kind) {
            (CheckFailureKind::TooFew(found), DirectiveKind::Count(count)) => {
                format!(
                    "{name}: expected string not found in input ({} out of {count})",
                    found + 1
                )
            }
            (CheckFailureKind::NotFound | CheckFailureKind::TooFew(_), _) => {
                format!("{name}: expected string not found in input")
            }
            (CheckFailureKind::OnSameLine, _) => {
                format!("{name}: is on the same line as previous match")
            }
            (CheckFailureKind::OnLaterLine, DirectiveKind::Same) => {
                format!("{name}: is not on the same line as the previous match")
            }
            (CheckFailureKind::OnLaterLine, _) => {
                format!("{name}: is not on the line after the previous match")
            }
            (CheckFailureKind::Excluded, _) => format!("{name}: excluded string found in input"),
            (CheckFailureKind::ImplicitlyExcluded(_), _) if self.found.is_some() => {
                format!(
                    "--implicit-check-not='{}': excluded string found in input",
                    self.expected
                )
            }
            (CheckFailureKind::ImplicitlyExcluded(_), _) => {
                format!(
                    "--implicit-check-not='{}': a variable has no usable value",
                    self.expected
                )
            }
            (CheckFailureKind::UndefinedVariable(variable), _) => {
                format!("undefined variable: {variable}")
            }
            (CheckFailureKind::BadValue(expression), _) => {
                format!("'{expression}' divides by zero, or is negative in an unsigned format")
            }
        }
    }
}

/// A variable or expression, and the text that it stood for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// The variable's name, or the expression as written.
    pub name: String,
    pub text: BString,
    /// Whether the directive defines the variable, as opposed to using it.
    pub defined: bool,
}

/// A directive that the input satisfies. A `-COUNT` directive has one for each repetition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub directive: Directive,
    /// What it matched; for a `-NOT` directive, the part of the input that is free of it.
    pub input: Range<usize>,
    pub values: Vec<Value>,
}
