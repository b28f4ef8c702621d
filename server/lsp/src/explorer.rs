//! The requests of an editor's test explorer, about tests that need not be open.

use tower_lsp::jsonrpc::Result;
use wavecheck_engine::Severity;

use crate::client::plain;
use crate::documents::file_of;
use crate::extensions::{
    CheckFailure, CheckResult, LeftTest, UpdateFailingResult, UriParams, UrisParams,
};
use crate::server::{Server, answer};
use crate::text::{Text, with_stray_bytes_masked};

pub(crate) async fn check(server: &Server, UriParams { uri }: UriParams) -> Result<CheckResult> {
    let (text, judgement) = answer(|reply| {
        server
            .editor
            .check(&uri.as_str().into(), file_of(&uri), reply)
    })
    .await?;
    let text = std::cell::LazyCell::new(|| {
        Text::new(&with_stray_bytes_masked(&text), server.peer().encoding)
    });
    let diagnostics = judgement.diagnostics.into_iter();
    let failures = diagnostics.filter(|diagnostic| {
        diagnostic.severity == Severity::Error || diagnostic.mismatch.is_some()
    });
    let failures = failures.map(|diagnostic| {
        let (expected, actual) = diagnostic
            .mismatch
            .map(|mismatch| (mismatch.expected, mismatch.actual))
            .unzip();
        CheckFailure {
            range: text.range(&diagnostic.range),
            message: crate::wording::for_editor(&diagnostic.message),
            expected,
            actual: actual.flatten(),
        }
    });
    Ok(CheckResult {
        verdict: judgement.verdict,
        failures: failures.collect(),
    })
}

pub(crate) async fn update_failing(
    server: &Server,
    params: UrisParams,
) -> Result<UpdateFailingResult> {
    // All start at once, and all are cancelled with this request.
    let start = |uri: tower_lsp::lsp_types::Url| {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        let request =
            server
                .editor
                .update_if_failing(&uri.as_str().into(), file_of(&uri), |result| {
                    drop(sender.send(result))
                });
        (uri, receiver, request)
    };
    let mut result = UpdateFailingResult::default();
    for (uri, receiver, _request) in Vec::from_iter(params.uris.into_iter().map(start)) {
        let left = match receiver
            .await
            .unwrap_or(Err(wavecheck_engine::Error::Outdated))
        {
            Ok(updated) => {
                result
                    .updated
                    .extend(updated.is_changed.then(|| uri.clone()));
                updated.left
            }
            Err(cause) => vec![cause.to_string()],
        };
        result.left.extend(left.into_iter().map(|reason| LeftTest {
            uri: uri.clone(),
            reason: plain(reason),
        }));
    }
    Ok(result)
}
