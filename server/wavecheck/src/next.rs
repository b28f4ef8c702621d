//! The commands that deal with what a run has found, ready to paste.

use std::path::{Path, PathBuf};

use wavecheck_engine::{Remedy, count};

use crate::arguments::Common;
use crate::terminal;

pub struct Steps<'a> {
    /// The paths as they were given, if they stand for just the tests that ran.
    pub paths: Option<&'a [PathBuf]>,
    pub common: &'a Common,
}

impl Steps<'_> {
    /// Empty if no test has a remedy. With `explains`, the first step is to ask why checks fail.
    pub fn text(&self, remedies: &[(&Path, Remedy)], explains: bool) -> String {
        let steps: [(&[Remedy], &str, &str); 5] = [
            (
                &[Remedy::KeepBothSides],
                "update --keep-both",
                "keeps the new functions of both sides in",
            ),
            (&[Remedy::Resolve], "update", "resolves the conflicts in"),
            (
                &[Remedy::Regenerate, Remedy::Repair],
                "explain",
                "names the pass behind",
            ),
            (&[Remedy::Regenerate], "update --failing", "regenerates"),
            (
                &[Remedy::Repair],
                "update --failing --repair",
                "also tries to mend",
            ),
        ];
        let mut text = String::new();
        for (kinds, command, effect) in steps {
            let concerned = remedies.iter().filter(|(_, remedy)| kinds.contains(remedy));
            let concerned: Vec<PathBuf> = concerned.map(|(path, _)| path.into()).collect();
            if concerned.is_empty() || command == "explain" && !explains {
                continue;
            }
            // Without `--failing`, a directory would have all its stale tests regenerated.
            let is_selective = !matches!(kinds, [Remedy::KeepBothSides | Remedy::Resolve]);
            let given = self.paths.filter(|_| is_selective && concerned.len() > 1);
            let paths = terminal::shell_words(given.unwrap_or(&concerned));
            let (options, tests) = (
                self.common.compiler_options(),
                count(concerned.len(), "test"),
            );
            text += &format!("  wavecheck {command} {options}{paths}  # {effect} {tests}\n");
        }
        match text.is_empty() {
            true => text,
            false => format!("Next:\n{text}"),
        }
    }
}
