//! Removes a hand-written test's checks, to make way for generated ones.

use bstr::ByteSlice;
use wavecheck_script::Edit;
use wavecheck_testfile::TestFile;

use crate::{
    check::comment_text,
    line::{line_at, lines},
};

/// Deletes each directive of these prefixes, with its line or the comment in which it ends a line of code.
pub(crate) fn removal_of_checks(file: &TestFile, prefixes: &[String]) -> Vec<Edit> {
    let text = file.text();
    let mut edits: Vec<Edit> = Vec::new();
    for directive in file.directives(0..text.len()) {
        let prefix = &text[directive.prefix.clone()];
        if !prefixes.iter().any(|own| own.as_bytes() == prefix) {
            continue;
        }
        let line = line_at(text, directive.range.start);
        if comment_text(line.text).is_none() {
            let before = &text[line.start..directive.range.start];
            let code =
                before[..before.rfind_byteset(";#").unwrap_or(before.len())].trim_ascii_end();
            edits.push(Edit::delete(line.start + code.len()..line.range().end));
            continue;
        }
        let adjoining = edits.pop_if(|edit| edit.range.end == line.start);
        let start = adjoining.map_or(line.start, |edit| edit.range.start);
        // A blank line that only set these checks apart would double the one above them.
        let follows_blank = start > 0 && line_at(text, start - 1).text.is_empty();
        let blank = lines(text, line.end..text.len())
            .next()
            .filter(|next| follows_blank && next.text.is_empty());
        edits.push(Edit::delete(start..blank.unwrap_or(line).end));
    }
    edits
}
