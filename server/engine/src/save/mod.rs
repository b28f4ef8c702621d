//! What a save regenerates, and the work that makes the saved file right afterwards.
//!
//! The editor's answer to a save may be late, or come from slices. So each such save is followed by a regeneration
//! from whole compiles, which outlives the document and, through [`handover`], the server.

pub(crate) mod handover;
mod history;
mod notice;
mod scope;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use wavecheck_check::{NotRegenerated, Severity, Test};
use wavecheck_generate::Options;
use wavecheck_runner::Ticket;

use crate::check::explain;
use crate::disk::{self, Modified};
use crate::{Engine, Error, Result};
pub(crate) use history::History;
pub(crate) use scope::{Intent, Regenerated};

pub(crate) const RETRY: Duration = Duration::from_millis(500);

/// How often a compile that met an accident is tried.
const MOST_ACCIDENTS: u32 = 3;

/// Ten minutes, in which the slowest linker brings `llc` back.
const MOST_WAITS: u32 = 1200;

/// A text that the user has saved, and asked checks for.
pub(crate) struct Saved {
    pub path: PathBuf,
    pub text: Bytes,
    pub intent: Arc<Intent>,
}

/// The tries at one [`Saved`] text so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tries {
    accidents: u32,
    waits: u32,
}

/// What whole compiles say of a saved text.
pub(crate) struct Correction {
    /// Nothing changes if the saved checks are right.
    pub regenerated: Regenerated,
    pub text: Bytes,
    /// A message, if the test fails even so and the user has not heard why.
    pub failure: Option<String>,
}

impl Saved {
    /// `None` means to try again after [`RETRY`]. `known` is an earlier version of the test, whose work is reused.
    pub fn try_to_correct(
        &self,
        engine: &Engine,
        known: Option<&Test>,
        tries: &mut Tries,
        ticket: &Ticket,
    ) -> Result<Option<Correction>> {
        let file = self.intent.file.clone();
        let asked = match known.filter(|known| known.compiler().probe_is_current()) {
            Some(known) => Ok(known.with_file(file).whole()),
            None => engine.test(&self.path, file),
        };
        let asked = match asked {
            Ok(asked) => asked,
            Err(cause) => {
                tries.waits += 1;
                return if tries.waits < MOST_WAITS {
                    Ok(None)
                } else {
                    Err(cause)
                };
            }
        };
        let correction = self.correct(&asked, ticket);
        let Some(accident) = asked.provenance().accident() else {
            return correction.map(Some);
        };
        tries.accidents += 1;
        match correction {
            _ if tries.accidents < MOST_ACCIDENTS => Ok(None),
            Ok(correction) if correction.regenerated.generated.left.is_empty() => {
                Ok(Some(correction))
            }
            _ => Err(Error::Because(accident.message)),
        }
    }

    fn correct(&self, asked: &Test, ticket: &Ticket) -> Result<Correction> {
        let saved = asked.edited(self.text.clone());
        let regenerated = match asked.refresh(&Options::default(), ticket) {
            Ok(all) => {
                let scope = self.intent.scope(&all);
                let all = saved.refresh(&Options::default(), ticket)?;
                scope.regenerate(&saved, &all, ticket)?
            }
            Err(NotRegenerated::Cancelled) => return Err(Error::Outdated),
            Err(_) => Regenerated::default(),
        };
        let corrected = saved.edited(regenerated.generated.apply(&self.text));
        let checked = corrected.check(ticket)?;
        let failure = match regenerated.failing_withheld(&corrected, &checked) {
            Some(_) if self.intent.is_reported.load(Ordering::Relaxed) => None,
            Some(withheld) => Some(withheld.message),
            None => (explain(&corrected, &checked, None).into_iter())
                .find(|cause| cause.severity == Severity::Error)
                .map(|error| format!("{} was saved, and fails: {}", saved.name(), error.message)),
        };
        Ok(Correction {
            text: corrected.text().clone(),
            regenerated,
            failure,
        })
    }

    /// Puts `text` on disk, if the file's bytes are still those saved.
    pub fn write(&self, text: &[u8], time: Modified) -> Result<()> {
        disk::replace(&self.path, &self.text, text, time).map_err(|error| match error {
            disk::DiskError::Changed(_) => Error::because("the file has changed since"),
            error => error.into(),
        })
    }

    /// What to tell the user when the saved checks cannot be corrected.
    pub fn give_up(&self, cause: &Error) -> String {
        let path = self.path.display();
        format!(
            "{path} was saved without its new checks: {cause}. Save it again to regenerate them."
        )
    }
}
