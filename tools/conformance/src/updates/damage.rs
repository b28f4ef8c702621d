//! Removes or falsifies the checks of a test's functions or statements.

use bstr::ByteSlice;
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::{Item, ItemKind, Suffix};

use super::{ANALYSIS_SCRIPT, GeneratedTest, IR_SCRIPT, MC_SCRIPT, census::prefixes_from};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Damage {
    Removed,
    /// The first lines stay to mark where the checks were, so the script's result is as without damage.
    NextRemoved,
    MadeWrong,
}

impl Damage {
    pub fn description(self) -> &'static str {
        match self {
            Damage::Removed => "with their checks removed",
            Damage::NextRemoved => "with their -NEXT checks removed",
            Damage::MadeWrong => "with checks made wrong",
        }
    }

    /// Spares what the script does not regenerate: other tools' checks, disabled regions, and MIR that lacks its `---`.
    pub fn apply(self, test: &GeneratedTest, seed: u64) -> GeneratedTest {
        let file = test.parse();
        let text = file.text();
        let owned = prefixes_from(
            &file,
            &[match test.script {
                IR_SCRIPT | ANALYSIS_SCRIPT => "opt",
                MC_SCRIPT => "llvm-mc",
                _ => "llc",
            }],
        );
        let is_seen = |function: &&Item| {
            function.kind() != ItemKind::MachineFunction || function.text().starts_with(b"---")
        };
        let end = text.find("UTC_ARGS: --disable").unwrap_or(text.len());
        let functions = file
            .functions()
            .filter(is_seen)
            .filter(|function| function.range().end <= end);
        // The checks of statements stand between them.
        let is_mc = test.script == MC_SCRIPT;
        let first = file.checked_items().next().filter(|_| is_mc);
        let ranges = functions
            .map(Item::range)
            .chain(first.map(|first| first.range().start..end));
        let directives = ranges.flat_map(|range| file.directives(range));
        let mut random = fastrand::Rng::with_seed(seed);
        let mut edits = Vec::new();
        for directive in
            directives.filter(|directive| owned.contains(&text[directive.prefix.clone()]))
        {
            let start = text[..directive.range.start]
                .rfind_byte(b'\n')
                .map_or(0, |at| at + 1);
            let end = text[directive.range.end..]
                .find_byte(b'\n')
                .map_or(text.len(), |at| directive.range.end + at + 1);
            let marker = text[start..directive.range.start].trim_ascii();
            if marker != b";" && !(is_mc && matches!(marker, b"//" | b"#")) {
                continue;
            }
            edits.extend(match (self, directive.suffix) {
                (Damage::Removed, _) | (Damage::NextRemoved, Suffix::Next | Suffix::Empty) => {
                    Some(Edit::delete(start..end))
                }
                (Damage::MadeWrong, Suffix::Next) => match random.u8(0..12) {
                    0 => Some(Edit::insert(directive.range.end, " wrong")),
                    1 => Some(Edit::delete(start..end)),
                    2 => Some(Edit::insert(start, &text[start..end])),
                    _ => None,
                },
                (Damage::MadeWrong, Suffix::Plain) if is_mc && random.u8(0..4) == 0 => {
                    Some(Edit::insert(directive.range.end, " wrong"))
                }
                _ => None,
            });
        }
        test.with_text(apply(text, &edits))
    }
}
