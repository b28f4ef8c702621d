//! Runs the commands that a generator asks for, and has it make the checks.

use wavecheck_generate::{self as generate, Generated, Generator, Options, Plan, Refusal, Request};
use wavecheck_incremental::Need;
use wavecheck_runner::{Cancelled, Ticket};

use crate::diagnose::complaint::Complaint;
use crate::{Test, map_in_parallel};

pub type Regeneration = Result<Generated, NotRegenerated>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum NotRegenerated {
    #[error("the test changed before its checks were ready")]
    Cancelled,
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    ForeignCompiler(String),
}

impl From<Cancelled> for NotRegenerated {
    fn from(Cancelled: Cancelled) -> NotRegenerated {
        NotRegenerated::Cancelled
    }
}

impl Test {
    /// Does what LLVM's update scripts do, but returns edits and writes nothing.
    pub fn regenerate(&self, options: &Options, ticket: &Ticket) -> Regeneration {
        let (plan, outputs) = self.generator_outputs(options, ticket)?;
        Ok(plan.generate(&outputs, &self.memory.memo))
    }

    /// Regenerates a test that has a generator's note, and refuses any other.
    pub fn refresh(&self, options: &Options, ticket: &Ticket) -> Regeneration {
        if Generator::of_notes(self.text())?.is_empty() {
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
        let plan = Plan::new(
            self.file(),
            &Options {
                llvm_major: self.compiler().major_version(),
                ..options.clone()
            },
        )?;
        if let Some(notice) = self.compiler().foreign_notice() {
            return Err(NotRegenerated::ForeignCompiler(notice));
        }
        // One thread more than there are slots keeps them full while the others do our own part of the work.
        let outputs = map_in_parallel(plan.requests(), self.runner().slots() + 1, |request| {
            self.serve(request, ticket)
        });
        if ticket.is_cancelled() {
            return Err(NotRegenerated::Cancelled);
        }
        Ok((plan, outputs))
    }

    fn serve(&self, request: &Request, ticket: &Ticket) -> generate::Output {
        // The generator matches all of the run's checks against this output, the hand-written ones too.
        let run = self.file().script().run(request.run);
        let need = run.map_or(Need::Whole, |run| Need::of_run(self.file(), run));
        match self.command(&request.command, Some(request.run), need, ticket) {
            Ok(output) if output.status.is_success() => Ok(output.stdout),
            Ok(output) => Err(Complaint::read(&output).message),
            Err(problem) => Err(problem.to_string()),
        }
    }
}
