//! Gives a request its snapshot and its thread. One that waits for an analysis holds no thread meanwhile.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use wavecheck_runner::{Priority, Ticket};

use super::{Editor, Snapshot, TextId};
use crate::error::guarded;
use crate::{Error, Result, lint};

/// Dropping it cancels the work.
#[must_use]
pub struct Request(Option<Arc<Cancellation>>);

/// A request outlives the ticket of a revision that starts over, so it has one for each try.
#[derive(Default)]
pub(super) struct Cancellation(Mutex<(bool, Option<Ticket>)>);

impl Request {
    pub(super) fn new(cancellation: &Arc<Cancellation>) -> Request {
        Request(Some(cancellation.clone()))
    }

    /// Lets the work go on.
    pub fn detach(mut self) {
        self.0 = None;
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        if let Some(cancellation) = &self.0 {
            let (is_cancelled, ticket) = &mut *cancellation.0.lock();
            *is_cancelled = true;
            ticket.iter().for_each(Ticket::cancel);
        }
    }
}

impl Cancellation {
    pub fn ticket(&self, parent: &Ticket) -> Result<Ticket> {
        match &mut *self.0.lock() {
            (true, _) => Err(Error::Outdated),
            (false, ticket) => Ok(ticket.insert(parent.child(Priority::Foreground)).clone()),
        }
    }
}

/// The way back to whoever asked. Of its clones, the first to send is heard.
pub(super) struct Reply<T>(Arc<Mutex<Option<Callback<T>>>>);

type Callback<T> = Box<dyn FnOnce(Result<T>) + Send>;

impl<T> Clone for Reply<T> {
    fn clone(&self) -> Reply<T> {
        Reply(self.0.clone())
    }
}

impl<T> Reply<T> {
    pub fn new(callback: impl FnOnce(Result<T>) + Send + 'static) -> Reply<T> {
        Reply(Arc::new(Mutex::new(Some(Box::new(callback)))))
    }

    pub fn send(&self, result: Result<T>) {
        let callback = self.0.lock().take();
        if let Some(callback) = callback {
            callback(result);
        }
    }
}

impl Editor {
    /// Answers from the text alone, however busy the compiler is.
    pub fn read<T>(
        &self,
        text: &TextId,
        work: impl FnOnce(&Snapshot) -> Result<T> + Send + 'static,
        reply: impl FnOnce(Result<T>) + Send + 'static,
    ) {
        let (snapshot, id) = (self.snapshot(text, None), text.document.clone());
        self.spawn(Duration::ZERO, move |_| {
            reply(guarded(id, || work(&snapshot?)))
        });
    }

    /// Answers from results. If `work` finds them [`Error::Outdated`] while the text is the same, because they are
    /// not there yet or the compiler has changed, it is called again once there are new ones.
    pub fn request<T: 'static>(
        &self,
        text: &TextId,
        work: impl Fn(&Snapshot) -> Result<T> + Send + 'static,
        reply: impl FnOnce(Result<T>) + Send + 'static,
    ) -> Request {
        let cancellation = Arc::<Cancellation>::default();
        self.try_request(
            text.clone(),
            cancellation.clone(),
            Box::new(work),
            Box::new(reply),
        );
        Request::new(&cancellation)
    }

    fn try_request<T: 'static>(
        &self,
        text: TextId,
        cancellation: Arc<Cancellation>,
        work: Work<T>,
        reply: Callback<T>,
    ) {
        let Ok(lane) = self.document_at(&text, |document| document.requests.clone()) else {
            return reply(Err(Error::Outdated));
        };
        let editor = self.clone();
        let task = move || {
            let snapshot = match editor.snapshot(&text, Some(&cancellation)) {
                Ok(snapshot) => snapshot,
                Err(error) => return reply(Err(error)),
            };
            match guarded(&text.document, || work(&snapshot)) {
                Err(Error::Outdated)
                    if !snapshot.is_settled
                        || editor.if_current(&snapshot.revision, |_| ()).is_err() =>
                {
                    let (again, id) = (editor.clone(), text.clone());
                    editor.once_settled(&id, move || {
                        again.try_request(text, cancellation, work, reply)
                    });
                }
                result => reply(result),
            }
        };
        lane.run(&*self.0.clock, Box::new(task));
    }

    /// Calls `then` when the client has results for `text`, or when that has changed.
    fn once_settled(&self, text: &TextId, then: impl FnOnce() + Send + 'static) {
        let mut then = Some(Box::new(then) as super::Task);
        let is_first = self.document_at(text, |document| {
            document
                .waiting
                .extend(then.take_if(|_| !document.is_settled));
            document.waiting.len() == 1
        });
        match then {
            Some(then) => then(),
            None if is_first == Ok(true) => self.analyze_after(&text.document, Duration::ZERO),
            None => {}
        }
    }

    pub(super) fn snapshot(
        &self,
        text: &TextId,
        cancellation: Option<&Cancellation>,
    ) -> Result<Snapshot> {
        let settings = self.0.state.lock().settings.clone();
        self.document_at(text, |document| {
            Ok(Snapshot {
                revision: document.current.clone(),
                is_settled: document.is_settled,
                last_good: document.last_good.clone(),
                whole_time: document.whole_time,
                linter: document.linter.clone(),
                selection: lint::selection(&settings),
                probes: self.0.probes.clone(),
                ticket: cancellation.map_or(Ok(document.ticket.clone()), |request| {
                    request.ticket(&document.ticket)
                })?,
            })
        })?
    }
}

type Work<T> = Box<dyn Fn(&Snapshot) -> Result<T> + Send>;
