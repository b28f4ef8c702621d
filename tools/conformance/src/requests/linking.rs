//! How many stores, calls and returns show their own assembly on hover.

use bstr::ByteSlice;
use serde_json::json;
use wavecheck_testfile::{Item, Language};

use super::Opened;
use crate::figure::Figure;

const WANTED_PERCENT: f64 = 95.0;

/// So that a few huge tests do not decide the figure.
const MOST_PER_TEST: usize = 100;
const MOST_MISSES_SHOWN: usize = 20;

pub struct Link {
    opcode: String,
    place: String,
    /// Of the RUN lines' outputs, with equal ones merged.
    outputs: usize,
    /// Those that show its own code or, for a store, the stores that it was merged with.
    linked_outputs: usize,
    /// Those that were traced, and have no code for it.
    empty_outputs: usize,
}

pub(super) fn hover(opened: &mut Opened) -> Vec<Link> {
    if opened.file.language() != Language::Ir {
        return Vec::new();
    }
    let lenses = opened
        .client
        .request(
            "textDocument/codeLens",
            json!({ "textDocument": { "uri": opened.uri } }),
        )
        .unwrap_or_default();
    let has_assembly = |function: &&Item| {
        let position = opened
            .client
            .buffer(&opened.uri)
            .position(function.name_range().start);
        let mut own = lenses
            .as_array()
            .into_iter()
            .flatten()
            .filter(|lens| lens["range"]["start"]["line"] == position["line"]);
        own.any(|lens| {
            lens["command"]["title"]
                .as_str()
                .is_some_and(|title| title.starts_with("Show assembly"))
        })
    };
    let text = opened.file.text().clone();
    let instructions = opened
        .file
        .functions()
        .filter(has_assembly)
        .flat_map(Item::instructions);
    let counted = instructions
        .filter(|found| matches!(&text[found.opcode.clone()], b"store" | b"call" | b"ret"));
    let counted: Vec<_> = counted.collect();
    let chosen = opened.rng.choose_multiple(counted, MOST_PER_TEST);
    let links = chosen.into_iter().map(|instruction| {
        let markdown = settled_hover(opened, instruction.opcode.start);
        let headings = || markdown.lines().filter(|line| line.starts_with("**"));
        Link {
            opcode: text[instruction.opcode.clone()].to_str_lossy().into_owned(),
            place: opened.place(instruction.opcode.start),
            outputs: headings().count(),
            linked_outputs: headings()
                .filter(|line| line.ends_with("**") || line.contains("another store"))
                .count(),
            empty_outputs: headings()
                .filter(|line| line.contains("no code of its own"))
                .count(),
        }
    });
    links.collect()
}

/// A hover does not wait long for the compiler, so this asks until it has finished.
fn settled_hover(opened: &mut Opened, offset: usize) -> String {
    loop {
        let params = opened.client.at(&opened.uri, offset);
        let hover = opened
            .client
            .request("textDocument/hover", params)
            .unwrap_or_default();
        let markdown = hover["contents"]["value"].as_str().unwrap_or_default();
        if !markdown.contains("still being traced") {
            return markdown.to_owned();
        }
    }
}

pub fn figure<'a>(links: impl Iterator<Item = &'a Link> + Clone) -> Figure {
    let has_no_code = |link: &&Link| link.outputs > 0 && link.empty_outputs == link.outputs;
    let without_code = |opcode| {
        links
            .clone()
            .filter(has_no_code)
            .filter(|link| link.opcode == opcode)
            .count()
    };
    let (calls, stores) = (without_code("call"), without_code("store"));
    let links = links.filter(|link| link.opcode != "call" || !has_no_code(link));
    let is_linked = |link: &&Link| link.linked_outputs > 0;
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
    let share = |opcodes: &[&str]| {
        let chosen = links
            .clone()
            .filter(|link| opcodes.contains(&link.opcode.as_str()));
        (chosen.clone().filter(is_linked).count(), chosen.count())
    };
    let (linked, all) = share(&["store", "call", "ret"]);
    let summary = format!(
        "{linked} of {all} ({:.1}%) show their own assembly for some RUN line",
        percent(linked, all)
    );
    let verdict = if all == 0 || percent(linked, all) >= WANTED_PERCENT {
        Ok(())
    } else {
        Err(summary.clone())
    };

    let by_opcode = ["store", "call", "ret"].map(|opcode| {
        let (linked, all) = share(&[opcode]);
        format!("{opcode}: {linked} of {all}")
    });
    let everywhere = links
        .clone()
        .filter(is_linked)
        .filter(|link| link.linked_outputs == link.outputs)
        .count();
    let mut misses: Vec<&Link> = links.clone().filter(|link| !is_linked(link)).collect();
    misses.dedup_by_key(|link| link.place.split(':').next());
    let misses = misses
        .into_iter()
        .take(MOST_MISSES_SHOWN)
        .map(|link| format!("not linked: the {} at {}", link.opcode, link.place));
    let title = format!(
        "samples have instruction-level hover for {WANTED_PERCENT}% of their stores, calls and returns"
    );
    let notes = [
        summary,
        by_opcode.join("; "),
        format!("{:.1}% do for every RUN line", percent(everywhere, all)),
        format!(
            "{calls} calls have no code and are left out; {stores} stores have none and count as misses"
        ),
    ];
    Figure::new(title, [verdict])
        .with_notes(notes)
        .with_notes(misses)
}
