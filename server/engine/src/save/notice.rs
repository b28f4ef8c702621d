//! What the user hears of the functions that a save changes, or leaves, without their having edited them.

use std::collections::BTreeSet;

use bstr::BString;
use wavecheck_changes::{Difference, differences};
use wavecheck_check::{Checked, Test, count, printable};

use super::Regenerated;

/// The failing functions that a save leaves alone.
pub(crate) struct Withheld {
    /// The text between functions has an empty name.
    pub names: BTreeSet<BString>,
    pub message: String,
}

impl Regenerated {
    /// `checked` is of `test`, which is the saved test before or after this regeneration.
    pub fn failing_withheld(&self, test: &Test, checked: &Checked) -> Option<Withheld> {
        let file = test.file();
        let name_at = |offset| {
            file.checked_item_at(offset)
                .map(|function| function.name().into_owned().into())
        };
        let failures = checked
            .matchings
            .iter()
            .flat_map(|matching| &matching.report.failures);
        let failing: BTreeSet<Option<BString>> = failures
            .map(|failure| name_at(failure.directive.range.start))
            .collect();
        let changes = self
            .withheld
            .iter()
            .filter(|change| failing.contains(&change.function));
        let names: BTreeSet<BString> = changes
            .clone()
            .map(|change| change.function.clone().unwrap_or_default())
            .collect();

        let functions = count(
            names.iter().filter(|name| !name.is_empty()).count(),
            file.language().checked_noun(),
        );
        let what = match names.len() {
            0 => return None,
            1 if names.contains(&BString::default()) => {
                "checks outside functions fail although the code has not changed, so they are kept"
                    .into()
            }
            1 => format!(
                "{functions} fails although its code has not changed, so its checks are kept"
            ),
            _ => format!(
                "{functions} fail although their code has not changed, so their checks are kept"
            ),
        };
        let worst = changes
            .flat_map(|change| differences(change, &[file]))
            .min_by_key(Difference::rank_by_figures);
        let worst = worst.map_or(String::new(), |worst| {
            format!(" Worst: {} ({}: {worst}).", worst.mention(), worst.prefix)
        });
        let message = format!("{}: {what}.{worst}", printable(test.name().as_bytes()));
        Some(Withheld { names, message })
    }

    pub fn warning_of_unedited(&self) -> Option<String> {
        let functions = count(self.unedited, "unedited function");
        (self.unedited > 0)
            .then(|| format!("{functions} changed: did the compiler regress? Undo takes it back."))
    }
}
