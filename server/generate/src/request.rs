//! The commands whose output a regeneration needs.

use bytes::Bytes;
use wavecheck_script::RunIndex;

/// A command whose standard output is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub run: RunIndex,
    /// In lit's syntax, with `DEFINE:` names expanded and `%s`, `%S` and `%t` as written.
    pub command: String,
    /// What `%s` holds in place of the test.
    pub input: Option<Bytes>,
    /// The command may exit with any status, as long as it does not crash.
    pub may_fail: bool,
}

/// A request's standard output, or why its command failed.
pub type Output = Result<Bytes, String>;

impl Request {
    /// The index of this request in `requests`, to which it is added if it is new.
    pub(crate) fn among(self, requests: &mut Vec<Request>) -> usize {
        requests
            .iter()
            .position(|known| *known == self)
            .unwrap_or_else(|| {
                requests.push(self);
                requests.len() - 1
            })
    }
}
