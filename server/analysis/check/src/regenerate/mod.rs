//! Runs the commands that a generator asks for, and has it make the checks.

use std::path::Path;

use wavecheck_generate::{self as generate, Generated, Generator, Options, Plan, Refusal, Request};
use wavecheck_incremental::Need;
use wavecheck_runner::{Cancelled, Status, Ticket};
use wavecheck_script::quote;

use crate::{Harm, Test, map_in_parallel, printable};

mod merge;

pub type Regeneration = Result<Generated, NotRegenerated>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum NotRegenerated {
    #[error("the test changed before its checks were ready")]
    Cancelled,
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{refusal}; run `{command}`")]
    OtherScript { refusal: Refusal, command: String },
    #[error("{0}")]
    ForeignCompiler(String),
    #[error(transparent)]
    Harmful(#[from] Harm),
}

impl From<Cancelled> for NotRegenerated {
    fn from(Cancelled: Cancelled) -> NotRegenerated {
        NotRegenerated::Cancelled
    }
}

impl Test {
    /// Does what LLVM's update scripts do, but returns edits and writes nothing. It resolves the merge conflicts that lie
    /// only in generated checks.
    pub fn regenerate(&self, options: &Options, ticket: &Ticket) -> Regeneration {
        self.without_conflicts(options, |test, options| {
            let (plan, outputs) = test.generator_outputs(options, ticket)?;
            Ok(plan.generate(&outputs, &test.lineage.memo))
        })
    }

    /// Regenerates a test that has a generator's note, and refuses any other.
    pub fn refresh(&self, options: &Options, ticket: &Ticket) -> Regeneration {
        if Generator::of_notes(self.text()).is_ok_and(|generators| generators.is_empty()) {
            return Err(Refusal::NotGenerated.into());
        }
        self.regenerate(options, ticket)
    }

    /// The generator's plan, with the output of each command that it requests.
    pub fn generator_outputs(
        &self,
        options: &Options,
        ticket: &Ticket,
    ) -> Result<(Plan, Vec<generate::Output>), NotRegenerated> {
        let plan_for = |llvm_major| {
            Plan::new(
                self.file(),
                &Options {
                    llvm_major,
                    ..options.clone()
                },
            )
        };
        // One thread more than there are slots keeps them full while the others do our own part of the work.
        let serve_all = |plan: &Plan| {
            map_in_parallel(plan.requests(), self.runner().slots() + 1, |request| {
                self.serve(request, ticket)
            })
        };
        let foreign_notice = self.compiler().foreign_notice();
        if !self.runner().toolchain().is_version_known() && foreign_notice.is_none() {
            // Asking a new build for its version takes as long as a small compile, and seldom changes the commands.
            std::thread::scope(|scope| {
                scope.spawn(|| self.compiler().major_version());
                plan_for(None).iter().for_each(|plan| drop(serve_all(plan)));
            });
        }
        let plan =
            plan_for(self.compiler().major_version()).map_err(|refusal| self.refused(refusal))?;
        if let Some(notice) = foreign_notice {
            return Err(NotRegenerated::ForeignCompiler(notice));
        }
        let outputs = serve_all(&plan);
        if ticket.is_cancelled() {
            return Err(NotRegenerated::Cancelled);
        }
        Ok((plan, outputs))
    }

    /// For the note of a script that wavecheck does not replace, with the command that runs it.
    fn refused(&self, refusal: Refusal) -> NotRegenerated {
        let Refusal::UnknownGenerator { script } = &refusal else {
            return refusal.into();
        };
        let in_checkout = Path::new("llvm/utils").join(script);
        let test = std::path::absolute(self.path()).unwrap_or_default();
        let mut candidates = test.ancestors().map(|it| it.join(&in_checkout));
        let script = candidates
            .find(|it| it.is_file())
            .unwrap_or(in_checkout.clone());
        let word = |path: &Path| printable(quote(&path.to_string_lossy()).as_bytes());
        // Every script looks for its tool on the path.
        let tools = self.runner().toolchain().directory();
        let path = tools.map_or(String::new(), |it| format!("PATH={}:\"$PATH\" ", word(it)));
        let command = format!("{path}{} {}", word(&script), word(self.path()));
        NotRegenerated::OtherScript { refusal, command }
    }

    fn serve(&self, request: &Request, ticket: &Ticket) -> generate::Output {
        // The generator matches all of the run's checks against this output, the hand-written ones too.
        let run = self.file().script().run(request.run);
        let need = run.map_or(Need::Whole, |run| Need::of_run(self.file(), run));
        let output = match &request.input {
            Some(input) => {
                self.variant(input.clone())
                    .command(&request.command, None, Need::Whole, ticket)
            }
            None => self.command(&request.command, Some(request.run), need, ticket),
        };
        match output {
            Ok(output)
                if output.status.is_success()
                    || request.may_fail && matches!(output.status, Status::Exited(_)) =>
            {
                Ok(output.stdout)
            }
            Ok(output) => Err(crate::describe_failure(&output)),
            Err(problem) => Err(problem.to_string()),
        }
    }
}
