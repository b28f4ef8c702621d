//! The user's deliberate acts on a document. Their edits come from whole compiles.

use wavecheck_check::{Severity, describe_left};
use wavecheck_generate::{Generated, Options};
use wavecheck_review::Refactor;
use wavecheck_script::Edit;

use super::{Anchor, Editor, Event, Request, Snapshot, TextId};
use crate::{Error, Result};

impl Snapshot {
    /// New checks for one function or for all, also for a test that has none yet.
    pub(super) fn regenerate(&self, function: Option<&str>) -> Result<Generated> {
        let options = Options {
            only: function.map(|name| [name.into()].into()),
            ..Options::default()
        };
        let test = self.revision.test()?.whole();
        let generated = test.regenerate(&options, &self.ticket)?;
        Ok(test.admit_regeneration(generated, &self.ticket)?)
    }
}

impl Editor {
    pub fn regenerate(
        &self,
        text: &TextId,
        function: Option<String>,
        reply: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Request {
        self.rewrite(
            text,
            move |snapshot| snapshot.regenerate(function.as_deref()),
            reply,
        )
    }

    /// Regenerates the test, provided that this gives what the preview with this anchor showed.
    pub fn accept_preview(
        &self,
        text: &TextId,
        anchor: Anchor,
        reply: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Request {
        let work = move |snapshot: &Snapshot| {
            let generated = snapshot.regenerate(None)?;
            let preview = wavecheck_insight::preview(snapshot.revision.test()?, &generated)?;
            match anchor.preview == Some(super::views::digest(&preview)) {
                true => Ok(generated),
                false => Err(Error::because(
                    "the test or its compiler has changed since that preview; look at it again",
                )),
            }
        };
        self.rewrite(text, work, reply)
    }

    pub fn refactor(
        &self,
        text: &TextId,
        refactor: Refactor,
        reply: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Request {
        let work = move |snapshot: &Snapshot| {
            let test = snapshot.revision.test()?.whole();
            let generated = refactor
                .apply(&test, &snapshot.ticket)
                .map_err(Error::because)?;
            Ok(test.admit_regeneration(generated, &snapshot.ticket)?)
        };
        self.rewrite(text, work, reply)
    }

    fn rewrite(
        &self,
        text: &TextId,
        work: impl Fn(&Snapshot) -> Result<Generated> + Send + 'static,
        reply: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Request {
        let (editor, id) = (self.clone(), text.clone());
        self.request(text, work, move |generated| {
            let generated = match generated {
                Ok(generated) => generated,
                Err(error) => return reply(Err(error)),
            };
            match generated.left.first() {
                Some(left) => editor.tell(Severity::Warning, describe_left(left)),
                None if generated.changes.is_empty() => {
                    editor.tell(Severity::Information, "The checks are up to date.")
                }
                None => {}
            }
            editor.apply(&id, generated.edits(), reply);
        })
    }

    /// Has the client apply `edits` as one step, unless the text has changed.
    pub(super) fn apply(
        &self,
        text: &TextId,
        edits: Vec<Edit>,
        reply: impl FnOnce(Result<()>) + Send + 'static,
    ) {
        if edits.is_empty() {
            return reply(Ok(()));
        }
        let refusal = Error::because(
            "the test changed before the edit was ready, so it was not applied; try again",
        );
        self.emit(Event::Apply {
            text: text.clone(),
            edits,
            done: Box::new(|is_applied| reply(if is_applied { Ok(()) } else { Err(refusal) })),
        });
    }
}
