//! Something to tell the user about a place in a test.

use std::ops::Range;

use wavecheck_script::Edit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Information,
    Hint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Stable, and listed in the manual.
    pub code: &'static str,
    pub range: Range<usize>,
    pub message: String,
    pub mismatch: Option<Mismatch>,
    /// Other places that bear on it.
    pub related: Vec<(Range<usize>, String)>,
    /// The range has no effect, and may be dimmed.
    pub is_unnecessary: bool,
    pub fixes: Vec<Fix>,
}

/// What a directive asks for, beside the output line that it met or that comes nearest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub expected: String,
    pub actual: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

impl Diagnostic {
    pub fn new(
        severity: Severity,
        code: &'static str,
        range: Range<usize>,
        message: impl Into<String>,
    ) -> Diagnostic {
        let message = crate::printable(message.into().as_bytes());
        Diagnostic {
            severity,
            code,
            range,
            message,
            mismatch: None,
            related: Vec::new(),
            is_unnecessary: false,
            fixes: Vec::new(),
        }
    }

    pub fn with_fix(mut self, title: impl Into<String>, edits: Vec<Edit>) -> Diagnostic {
        self.fixes.push(Fix {
            title: crate::printable(title.into().as_bytes()),
            edits,
        });
        self
    }

    /// The message, with the mismatch on lines of its own.
    pub fn full_message(&self) -> String {
        match &self.mismatch {
            Some(Mismatch {
                expected,
                actual: Some(actual),
            }) => format!("{}\nexpected: {expected}\nactual:   {actual}", self.message),
            Some(Mismatch {
                expected,
                actual: None,
            }) => format!("{}\nexpected: {expected}", self.message),
            None => self.message.clone(),
        }
    }
}
