//! Removes or falsifies the checks in a test's functions.

use bstr::ByteSlice;
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::{Item, ItemKind, Suffix};

use super::{GeneratedTest, IR_SCRIPT, census::prefixes_from};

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
            &[if test.script == IR_SCRIPT {
                "opt"
            } else {
                "llc"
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
        let directives = functions.flat_map(|function| file.directives(function.range()));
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
            if text[start..directive.range.start].trim_ascii() != b";" {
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
                _ => None,
            });
        }
        test.with_text(apply(text, &edits))
    }
}
