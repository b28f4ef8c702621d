//! The messages that docs/protocol.md adds to LSP.

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Range, Url};
use wavecheck_runner::Verdict;

#[derive(Deserialize, Serialize)]
pub(crate) struct UriParams {
    pub uri: Url,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Status {
    pub uri: Url,
    pub version: i32,
    pub compiler: String,
    pub reason: String,
    pub busy: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

impl Notification for Status {
    type Params = Status;
    const METHOD: &str = "wavecheck/status";
}

pub(crate) enum Save {}

impl Notification for Save {
    type Params = UriParams;
    const METHOD: &str = "wavecheck/save";
}

#[derive(Deserialize, Serialize)]
pub(crate) struct UpdateParams {
    pub uri: Url,
    pub function: Option<String>,
    pub version: Option<i32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LineRange {
    pub start_line: u32,
    pub end_line: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolchainOffer {
    pub label: String,
    pub detail: String,
    pub llvm_bin: String,
}

#[derive(Serialize)]
pub(crate) struct CheckResult {
    pub verdict: Verdict,
    pub failures: Vec<CheckFailure>,
}

#[derive(Serialize)]
pub(crate) struct CheckFailure {
    pub range: Range,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct UpdateFailingParams {
    pub uris: Vec<Url>,
}

#[derive(Default, Serialize)]
pub(crate) struct UpdateFailingResult {
    pub updated: Vec<Url>,
    pub left: Vec<LeftTest>,
}

#[derive(Serialize)]
pub(crate) struct LeftTest {
    pub uri: Url,
    pub reason: String,
}
