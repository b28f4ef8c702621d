//! The messages that docs/protocol.md adds to LSP.

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Position, Range, Url};
use wavecheck_engine::{Anchor, RunIndex, Verdict, ViewKind, ViewRequest};

use crate::documents::Open;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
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

#[derive(Deserialize, Serialize)]
pub(crate) struct UrisParams {
    pub uris: Vec<Url>,
}

pub(crate) enum Outdated {}

impl Notification for Outdated {
    type Params = UrisParams;
    const METHOD: &str = "wavecheck/outdated";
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

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ViewParams {
    pub uri: Url,
    #[serde(default = "pass_kind")]
    pub kind: ViewKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_run: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<i32>,
}

/// `wavecheck/passes` takes the same parameters without a kind.
fn pass_kind() -> ViewKind {
    ViewKind::Pass
}

/// An anchor travels as a string, which no client's handling of numbers or empty tables can alter.
pub(crate) fn read_anchor(text: &str) -> wavecheck_engine::Result<Anchor> {
    serde_json::from_str(text).map_err(|_| {
        wavecheck_engine::Error::because("that is not the anchor of a view; open the view again")
    })
}

impl ViewParams {
    pub fn of(open: &Open, request: ViewRequest) -> ViewParams {
        ViewParams {
            uri: open.uri.clone(),
            kind: request.kind,
            position: Some(open.text.position(request.offset)),
            run: request.run.map(|run| run.0),
            other_run: request.other_run.map(|run| run.0),
            pass: request.pass,
            anchor: None,
            step: None,
        }
    }

    pub fn anchor(&self) -> wavecheck_engine::Result<Anchor> {
        let anchor = self
            .anchor
            .as_deref()
            .map(read_anchor)
            .transpose()?
            .unwrap_or_default();
        Ok(match self.position {
            Some(_) => anchor.without_function(),
            None => anchor,
        })
    }

    pub fn request(&self, open: &Open) -> ViewRequest {
        ViewRequest {
            kind: self.kind,
            offset: open.text.offset(self.position.unwrap_or_default()),
            run: self.run.map(RunIndex),
            other_run: self.other_run.map(RunIndex),
            pass: self.pass,
        }
    }
}

pub(crate) enum Show {}

impl Notification for Show {
    type Params = ViewParams;
    const METHOD: &str = "wavecheck/show";
}

#[derive(Serialize)]
pub(crate) struct View {
    pub title: String,
    pub version: i32,
    pub stale: bool,
    pub anchor: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    pub panes: Vec<Pane>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graph: Option<Vec<wavecheck_engine::GraphBlock>>,
}

#[derive(Serialize)]
pub(crate) struct Pane {
    pub title: String,
    pub language: &'static str,
    pub text: String,
    pub links: Vec<(u32, usize)>,
}

#[derive(Serialize)]
pub(crate) struct RunEntry {
    pub run: usize,
    pub line: u32,
    pub label: String,
    pub command: String,
}

#[derive(Serialize)]
pub(crate) struct PassEntry {
    pub pass: usize,
    pub name: String,
}
