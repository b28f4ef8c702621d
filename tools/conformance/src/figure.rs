//! One measured figure: how many cases agree, and which do not.

use std::fmt;

const SHOWN: usize = 50;

pub struct Figure {
    title: String,
    agreed: usize,
    disagreements: Vec<String>,
    /// Facts that a reader should know but that are no disagreement.
    notes: Vec<String>,
}

/// A case agrees, or says what it is and how it differs.
pub type Case = Result<(), String>;

impl Figure {
    /// `title` continues "N of M", as in "tests get lit's verdict".
    pub fn new(title: impl Into<String>, cases: impl IntoIterator<Item = Case>) -> Figure {
        let mut figure = Figure {
            title: title.into(),
            agreed: 0,
            disagreements: Vec::new(),
            notes: Vec::new(),
        };
        for case in cases {
            match case {
                Ok(()) => figure.agreed += 1,
                Err(difference) => figure.disagreements.push(difference),
            }
        }
        figure
    }

    pub fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Figure {
        self.notes.extend(notes);
        self
    }

    pub fn agrees(&self) -> bool {
        self.disagreements.is_empty()
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "  {} of {} {}",
            self.agreed,
            self.agreed + self.disagreements.len(),
            self.title
        )?;
        for disagreement in self.disagreements.iter().take(SHOWN) {
            writeln!(f, "    DIFFERS {disagreement}")?;
        }
        if self.disagreements.len() > SHOWN {
            writeln!(f, "    and {} more", self.disagreements.len() - SHOWN)?;
        }
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "    {note}"))
    }
}

/// The arguments give a part nothing to work on. That is an error only if `--only` names the part.
#[derive(Debug)]
pub struct Unavailable(pub String);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}
