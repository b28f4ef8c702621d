//! What a command asks of `llc` or `opt`: its target, its instruction selector and its span of passes.

use crate::arguments::is_off;
use crate::{Argument, Command, Flag, Run, Target, Triple, arguments};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompilerCommand<'a> {
    pub tool: &'a str,
    pub target: Target<'a>,
    /// `None` leaves the choice to the compiler.
    pub selector: Option<Selector>,
    pub passes: Passes<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    SelectionDag,
    GlobalIsel,
    FastIsel,
}

/// The part of the tool's pipeline that runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Passes<'a> {
    /// The values of `-run-pass` and `-passes`, which take the pipeline's place.
    pub listed: Vec<&'a str>,
    /// The pass of `-start-before` or `-start-after`.
    pub start: Option<&'a str>,
    /// The pass of `-stop-before` or `-stop-after`.
    pub stop: Option<&'a str>,
}

impl Passes<'_> {
    /// Whether `llc` takes its input as IR through the head of its pipeline, where instructions are selected.
    pub fn runs_from_start(&self) -> bool {
        self.listed.is_empty() && self.start.is_none()
    }

    /// Whether `llc` gets as far as assembly or an object file. If not, it prints MIR.
    pub fn runs_to_end(&self) -> bool {
        self.listed.is_empty() && self.stop.is_none()
    }

    pub fn is_partial(&self) -> bool {
        !(self.runs_from_start() && self.runs_to_end())
    }
}

/// Whether `tool` is one of those that compile a test.
pub fn is_compiler(tool: &str) -> bool {
    matches!(tool, "llc" | "opt")
}

impl<'a> CompilerCommand<'a> {
    /// Reads the arguments after the tool's name. Of a flag that is given twice, the last counts.
    pub fn new<S: AsRef<str>>(tool: &'a str, args: &'a [S]) -> CompilerCommand<'a> {
        let (mut target, mut passes) = (Target::default(), Passes::default());
        let (mut global_isel, mut fast_isel) = (None, false);
        for argument in arguments(args) {
            let Argument::Option { name, value, .. } = argument else {
                continue;
            };
            match name {
                // clang and llvm-mc say `-triple`.
                "mtriple" | "triple" => target.triple = value.map(Triple),
                "march" => target.march = value,
                "mcpu" => target.mcpu = value,
                "mattr" => (target.features).extend(value.iter().flat_map(|list| list.split(','))),
                "global-isel" => global_isel = Some(!is_off(value)),
                "fast-isel" => fast_isel = !is_off(value),
                "run-pass" | "passes" => passes.listed.extend(value),
                "start-before" | "start-after" => passes.start = value,
                "stop-before" | "stop-after" => passes.stop = value,
                _ => {}
            }
        }
        let selector = match global_isel {
            _ if fast_isel => Some(Selector::FastIsel),
            Some(true) => Some(Selector::GlobalIsel),
            Some(false) => Some(Selector::SelectionDag),
            None => None,
        };
        CompilerCommand {
            tool,
            target,
            selector,
            passes,
        }
    }

    /// The command as it acts on a module whose `target triple` is `triple`.
    pub fn in_module(mut self, triple: Option<Triple<'a>>) -> CompilerCommand<'a> {
        self.target.triple = self.target.triple.or(triple);
        self
    }

    /// The command as it acts on the output of `earlier`, which writes its triple, GPU and features into the module.
    pub fn after(mut self, earlier: CompilerCommand<'a>) -> CompilerCommand<'a> {
        self.target.mcpu = self.target.mcpu.or(earlier.target.mcpu);
        self.target.features.splice(..0, earlier.target.features);
        self.in_module(earlier.target.triple)
    }

    pub fn uses_global_isel(&self) -> bool {
        self.selector == Some(Selector::GlobalIsel)
    }
}

impl Flag<'_> {
    /// Whether it may change what a compiler prints, in a way that the target and the selector do not tell.
    pub fn is_distinctive(&self) -> bool {
        !self.names_target()
            && !matches!(
                self.name,
                "mattr" | "global-isel" | "o" | "S" | "verify-machineinstrs"
            )
    }

    pub fn names_target(&self) -> bool {
        matches!(self.name, "mtriple" | "march" | "mcpu")
    }
}

impl Command {
    /// What the words ask of the tool, if that is `llc` or `opt`.
    pub fn compiler(&self) -> Option<CompilerCommand<'_>> {
        let tool = self.tool()?.as_str();
        is_compiler(tool).then(|| CompilerCommand::new(tool, self.args()))
    }
}

impl Run {
    /// The commands that compile, each with what it inherits from those before it.
    pub fn compilers(&self) -> impl Iterator<Item = (&Command, CompilerCommand<'_>)> {
        let mut latest: Option<CompilerCommand> = None;
        self.commands().filter_map(move |command| {
            let own = command.compiler()?;
            latest = Some(latest.take().into_iter().fold(own, CompilerCommand::after));
            Some((command, latest.clone()?))
        })
    }

    /// The last of them.
    pub fn compiler(&self) -> Option<CompilerCommand<'_>> {
        self.compilers().last().map(|(_, compiler)| compiler)
    }
}
