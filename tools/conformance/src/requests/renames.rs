//! Applies renames, and sees whether the test still compiles.

use super::Opened;
use crate::figure::Case;

/// Each costs a compile.
const MOST_PER_TEST: usize = 6;

/// The diagnostics of a test that some tool rejects, as opposed to one whose checks fail.
const BREAKAGE: [&str; 7] = [
    "syntax-error",
    "verifier-error",
    "compiler-crash",
    "command-failed",
    "invalid-run-line",
    "invalid-check",
    "unused-prefix",
];

/// Renames at the first few of `offsets` that allow it, each time in the original text.
pub(super) fn try_some(opened: &mut Opened, offsets: &[usize]) -> Vec<Case> {
    let original = opened.client.buffer(&opened.uri).text.clone();
    let before = breakage(opened).len();
    let mut cases = Vec::new();
    for &offset in offsets {
        let mut params = opened.client.at(&opened.uri, offset);
        // Blocks, attribute groups and metadata may take only a number.
        let edit = ["RENAMED", "7654"].into_iter().find_map(|name| {
            params["newName"] = name.into();
            opened
                .client
                .request("textDocument/rename", params.clone())
                .ok()
                .filter(|edit| !edit.is_null())
        });
        let Some(edit) = edit else { continue };
        let place = opened.place(offset);
        opened.client.apply_versioned(&edit);
        let after = breakage(opened);
        cases.push(if after.len() <= before {
            Ok(())
        } else {
            Err(format!("{place}: {}", after.join("; ")))
        });
        if cases.len() == MOST_PER_TEST {
            break;
        }
        let length = opened.client.buffer(&opened.uri).text.len();
        opened.client.edit(&opened.uri, 0..length, &original);
    }
    cases
}

fn breakage(opened: &mut Opened) -> Vec<String> {
    let diagnostics = opened.client.diagnostics(&opened.uri).into_iter();
    let broken =
        diagnostics.filter(|diagnostic| BREAKAGE.iter().any(|code| diagnostic["code"] == *code));
    broken
        .map(|diagnostic| diagnostic["message"].to_string())
        .collect()
}
