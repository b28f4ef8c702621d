//! What an open document offers after a rebuild or a rebase: an explanation, a repair, and keeping both sides.

use std::ops::Range;

use wavecheck_check::{Diagnostic, Severity, count};
use wavecheck_generate::Options;
use wavecheck_insight::View;
use wavecheck_runner::Baseline;
use wavecheck_script::RunIndex;
use wavecheck_testfile::line_at;

use super::{Action, ActionKind, Editor, Effect, Snapshot, TextId, ViewKind, ViewRequest};
use crate::check::remedy_for_conflicts;
use crate::{Error, Remedy, Result, explain};

/// An editor cuts a longer title off anyway.
const LONGEST_SUMMARY: usize = 100;

impl Snapshot {
    /// The quick fixes for the failing checks and merge conflicts on `lines`. They have passed the gate.
    pub(super) fn triage_fixes(&self, lines: &Range<usize>) -> Result<Vec<Action>> {
        let (test, analysis) = (self.revision.test()?.whole(), self.analysis()?);
        let touches = |range: &Range<usize>| range.start <= lines.end && lines.start <= range.end;
        let here =
            |code| (analysis.diagnostics.iter()).find(|it| it.code == code && touches(&it.range));
        let mending = |diagnostic: &Diagnostic, title: &str, effect| Action {
            diagnostic: Some(diagnostic.clone()),
            ..Action::new(title, ActionKind::QuickFix, effect)
        };
        let mut actions = Vec::new();
        if let Some(conflict) = here("merge-conflict")
            && remedy_for_conflicts(&test) == Some(Remedy::KeepBothSides)
            && let Ok(kept) = (test.keep_both_sides(&Options::default(), &self.ticket))
                .and_then(|kept| test.admit_regeneration(kept, &self.ticket))
            && !kept.changes.is_empty()
        {
            let title = "Keep the functions of both sides";
            actions.push(mending(conflict, title, Effect::Edits(kept.edits())));
        }
        let Some(check) = here("check-failed").filter(|it| it.severity == Severity::Error) else {
            return Ok(actions);
        };
        if wavecheck_repair::is_hand_written(&test)
            && let Ok(repair) = wavecheck_repair::repair(&test, &self.ticket)?
        {
            let title = match &repair.summaries[..] {
                [only] => format!("Repair: {only:.LONGEST_SUMMARY$}"),
                all => format!("Repair the test with {}", count(all.len(), "change")),
            };
            actions.push(mending(check, &title, Effect::Edits(repair.edits)));
        }
        let failing = analysis.checked.matchings.iter().find(|matching| {
            (matching.report.failures.iter()).any(|it| it.directive.range == check.range)
        });
        let request = ViewRequest::new(
            ViewKind::Explain,
            check.range.start,
            failing.map(|it| it.run),
        );
        let title = "Explain: which pass changed this?";
        actions.push(mending(check, title, Effect::Show(request)));
        Ok(actions)
    }

    /// Offered on a RUN line, if the compiler is a build of the user's.
    pub(super) fn baseline_action(&self, offset: usize) -> Option<Action> {
        let build = self
            .revision
            .test()
            .ok()?
            .runner()
            .toolchain()
            .directory()?;
        wavecheck_insight::run_at(self.file(), line_at(self.file().text(), offset).end)?;
        let title = "Save this build as the baseline";
        let is_other = !build.starts_with(Baseline::for_user().ok()?.directory());
        is_other.then(|| Action::new(title, ActionKind::Refactor, Effect::SaveBaseline))
    }

    pub(super) fn explanation(&self, offset: usize, run: Option<RunIndex>) -> Result<View> {
        let baseline = self.revision.setup.engine.baseline(None)?;
        let test = self.revision.test()?;
        explain::compare(test, &baseline, &self.ticket, |it| it.view(offset, run))
    }
}

impl Editor {
    /// Keeps a copy of the build that serves the document.
    pub fn save_baseline(&self, text: &TextId, reply: impl FnOnce(Result<()>) + Send + 'static) {
        let editor = self.clone();
        let work = move |snapshot: &Snapshot| {
            let setup = &snapshot.revision.setup;
            let saved = setup.engine.save_baseline(&setup.path)?;
            let (llvm, source) = (&saved.manifest.llvm, saved.manifest.source.display());
            let news = format!("The baseline is now a copy of LLVM {llvm} in {source}.");
            editor.tell(Severity::Information, news);
            (saved.warning().into_iter()).for_each(|it| editor.tell(Severity::Warning, it));
            Ok::<_, Error>(())
        };
        self.read(text, work, reply)
    }
}
