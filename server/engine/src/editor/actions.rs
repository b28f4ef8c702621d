//! The edits and commands that are offered at a place. An edit is offered only if it passes the gate.

use std::ops::Range;

use wavecheck_check::Diagnostic;
use wavecheck_review::Refactor;
use wavecheck_script::Edit;
use wavecheck_testfile::line_at;

use super::{Editor, Errand, Request, Snapshot, TextId, ViewRequest};
use crate::Result;

pub(super) const GENERATE: &str = "Generate checks";

pub struct Action {
    pub title: String,
    pub kind: ActionKind,
    pub effect: Effect,
    /// What it mends.
    pub diagnostic: Option<Diagnostic>,
    pub is_preferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    QuickFix,
    Refactor,
    /// What a save would do.
    FixAll,
    View,
}

pub enum Effect {
    Edits(Vec<Edit>),
    /// For [`Editor::refactor`].
    Refactor(Refactor),
    /// For [`Editor::regenerate`].
    Regenerate,
    Show(ViewRequest),
    /// For the function and the RUN line of the request.
    Errand(Errand, ViewRequest),
    /// For [`Editor::save_baseline`].
    SaveBaseline,
}

impl Action {
    pub(super) fn new(title: impl Into<String>, kind: ActionKind, effect: Effect) -> Action {
        Action {
            title: title.into(),
            kind,
            effect,
            diagnostic: None,
            is_preferred: false,
        }
    }
}

impl Editor {
    /// The actions of these `kinds` on the lines of `span`. Asking for [`ActionKind::FixAll`] alone is part of a save.
    pub fn actions(
        &self,
        text: &TextId,
        span: Range<usize>,
        kinds: Vec<ActionKind>,
        reply: impl FnOnce(Result<Vec<Action>>) + Send + 'static,
    ) -> Request {
        let fix_all = |edits: Vec<Edit>| {
            let action = |edits| {
                Action::new(
                    "Regenerate checks, as a save would",
                    ActionKind::FixAll,
                    Effect::Edits(edits),
                )
            };
            Some(edits).filter(|edits| !edits.is_empty()).map(action)
        };
        if kinds == [ActionKind::FixAll] {
            return self.format(text, move |edits| {
                reply(edits.map(|edits| fix_all(edits).into_iter().collect()))
            });
        }
        let intent = kinds
            .contains(&ActionKind::FixAll)
            .then(|| self.intent(text))
            .flatten();
        let editor = self.clone();
        let work = move |snapshot: &Snapshot| {
            if !snapshot.has_compiler()? {
                return Ok(Vec::new());
            }
            // People put the cursor anywhere on an underlined line.
            let line = |offset| line_at(snapshot.file().text(), offset);
            let lines = line(span.start).start..line(span.end).end;
            let is_stale =
                matches!(snapshot.revision.regeneration()?, Ok(all) if !all.changes.is_empty());
            let mut actions = Vec::new();
            if kinds.contains(&ActionKind::QuickFix) {
                // VS Code lists the actions that name a diagnostic before all others.
                let mut diagnostics = snapshot.analysis()?.diagnostics.iter();
                actions.extend(snapshot.first_checks()?.map(|effect| Action {
                    is_preferred: true,
                    diagnostic: diagnostics.find(|it| lacks_checks(it)).cloned(),
                    ..Action::new(GENERATE, ActionKind::QuickFix, effect)
                }));
                actions.extend(snapshot.quick_fixes(&lines)?);
                actions.extend(snapshot.triage_fixes(&lines)?);
            }
            if kinds.contains(&ActionKind::Refactor) {
                let offers = wavecheck_review::refactors_at(
                    snapshot.revision.test()?,
                    &lines,
                    &snapshot.ticket,
                );
                actions.extend(offers.into_iter().map(|(title, refactor)| {
                    Action::new(title, ActionKind::Refactor, Effect::Refactor(refactor))
                }));
                actions.extend(is_stale.then(|| {
                    Action::new(
                        "Regenerate all checks",
                        ActionKind::Refactor,
                        Effect::Regenerate,
                    )
                }));
                actions.extend(snapshot.baseline_action(span.start));
            }
            if kinds.contains(&ActionKind::Refactor) {
                actions.extend(editor.errands(snapshot, span.start)?);
            }
            if let Some(intent) = intent.as_ref().filter(|_| is_stale) {
                actions.extend(fix_all(
                    super::saving::plan(&snapshot.revision, intent)?
                        .generated
                        .edits(),
                ));
            }
            if kinds.contains(&ActionKind::View) {
                actions.extend(snapshot.view_actions(span.start, is_stale));
            }
            // Several findings may lead to one refactor.
            let mut titles = std::collections::HashSet::new();
            actions.retain(|action| {
                !matches!(action.effect, Effect::Refactor(_)) || titles.insert(action.title.clone())
            });
            Ok(actions)
        };
        self.request(text, work, reply)
    }
}

impl Snapshot {
    /// What gives a new test its checks, if it is one.
    pub(super) fn first_checks(&self) -> Result<Option<Effect>> {
        if let Ok(all) = self.revision.regeneration()?
            && !all.changes.is_empty()
        {
            let mut stale = all.changes.iter().flat_map(|change| &change.stale);
            let diagnostics = &self.analysis()?.diagnostics;
            let is_new = diagnostics.iter().any(lacks_checks) && stale.all(|it| it.old.is_empty());
            return Ok(is_new.then_some(Effect::Regenerate));
        }
        let end = self.file().text().len() + 1;
        let offers =
            wavecheck_review::refactors_at(self.revision.test()?, &(end..end), &self.ticket);
        let mut refactors = offers.into_iter().map(|(_, refactor)| refactor);
        Ok(refactors
            .find(|it| *it == Refactor::Generate)
            .map(Effect::Refactor))
    }

    fn quick_fixes(&self, lines: &Range<usize>) -> Result<Vec<Action>> {
        let touches = |range: &Range<usize>| range.start <= lines.end && lines.start <= range.end;
        let mending = |diagnostic: &Diagnostic, title: &str, effect| Action {
            diagnostic: Some(diagnostic.clone()),
            ..Action::new(title, ActionKind::QuickFix, effect)
        };
        let fixes_of = |diagnostic: &Diagnostic| -> Vec<Action> {
            let fixes = diagnostic.fixes.iter();
            fixes
                .map(|fix| mending(diagnostic, &fix.title, Effect::Edits(fix.edits.clone())))
                .collect()
        };

        let changes = self
            .revision
            .regeneration()?
            .iter()
            .flat_map(|all| &all.changes);
        let regenerate = changes
            .filter(|change| touches(&change.range))
            .find_map(|change| {
                let title = format!(
                    "Regenerate the checks of {}",
                    self.file().language().mention(change.function.as_ref()?)
                );
                Some(Action {
                    is_preferred: true,
                    ..Action::new(
                        title,
                        ActionKind::QuickFix,
                        Effect::Edits(change.edits.clone()),
                    )
                })
            });
        let mut offers = Vec::from_iter(regenerate);
        let diagnostics = self.analysis()?.diagnostics.iter();
        offers.extend(
            diagnostics
                .filter(|diagnostic| touches(&diagnostic.range))
                .flat_map(fixes_of),
        );
        for finding in self
            .findings()?
            .iter()
            .filter(|finding| finding.places().any(touches))
        {
            offers.extend(fixes_of(&finding.diagnostic));
            let refactor = finding.refactor.clone();
            offers.extend(refactor.map(|(title, refactor)| {
                mending(&finding.diagnostic, &title, Effect::Refactor(refactor))
            }));
        }

        let mut admitted = Vec::new();
        for offer in offers {
            match &offer.effect {
                Effect::Edits(edits)
                    if self
                        .revision
                        .test()?
                        .sliced()
                        .admit(edits, &self.ticket)?
                        .is_err() => {}
                _ => admitted.push(offer),
            }
        }
        Ok(admitted)
    }
}

pub(super) fn lacks_checks(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == "unused-prefix"
}
