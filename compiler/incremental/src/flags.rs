//! Decides from llc's arguments whether it treats each function alone.

use wavecheck_runner::{Job, OwnText};
use wavecheck_script::{Argument, CompilerCommand, arguments};

use crate::WholeReason;
use crate::source::Order;

/// Options that tune the work on one function, by how their names begin. Any other option rules slicing out.
const PER_FUNCTION: &[&str] = &[
    "O",
    "allow-ginsert-",
    "amdgcn-",
    "amdgpu-",
    "amdhsa-code-object-version",
    "combiner-",
    "denormal-fp-math",
    "disable-",
    "early-live-intervals",
    "enable-",
    "fast-isel",
    "fp-contract",
    "frame-pointer",
    "global-isel",
    "greedy-",
    "machine-sink-",
    "march",
    "mattr",
    "mcpu",
    "mem-intrinsic-",
    "memdep-",
    "misched",
    "mtriple",
    "new-reg-bank-select",
    "no-stack-",
    "pass-remarks-missed",
    "passes",
    "post-RA-",
    "pre-RA-",
    "r600-",
    "regalloc",
    "regbankselect-",
    "relocation-model",
    "run-pass",
    "schedmodel",
    "sgpr-regalloc",
    "show-mc-encoding",
    "simplify-mir",
    "simplifycfg-",
    "sink-insts-",
    "start-",
    "stop-",
    "stress-",
    "structurizecfg-",
    "tail-",
    "tailcallopt",
    "verify-",
    "vgpr-regalloc",
    "wwm-regalloc",
];

/// Parts of the names of options and passes that look across functions, or count as they go.
const ACROSS_FUNCTIONS: &[&str] = &[
    "RegUsage",
    "asan",
    "attributor",
    "cgscc",
    "cutoff",
    "debug",
    "dump",
    "dup-limit",
    "function-calls",
    "global-merge",
    "hsa-metadata",
    "inline",
    "internalize",
    "ipra",
    "merge-func",
    "module(",
    "new-pm",
    "outlin",
    "print",
    "reg-usage",
    "split-machine-functions",
];

/// What matters to slicing about a command line that allows it.
#[derive(Clone, Copy)]
pub(crate) struct Flags {
    pub order: Order,
    /// Instruction selection runs, which sets the target machine's floating-point options anew for each function.
    pub selects: bool,
}

impl Flags {
    pub fn of(job: &Job) -> Result<Flags, WholeReason> {
        if job.tool != "llc" {
            return Err(WholeReason::Tool);
        }
        // Where the messages fall among the output depends on buffering.
        if job.merge_stderr {
            return Err(WholeReason::NeedsWhole);
        }
        for argument in arguments(&job.args) {
            let Argument::Option { name, value, .. } = argument else {
                continue;
            };
            let value = value.unwrap_or_default();
            let is_known = match name {
                "o" => value == "-",
                "filetype" => value == "asm",
                "x" => true,
                _ => PER_FUNCTION.iter().any(|start| name.starts_with(start)),
            };
            let looks_across = |word: &&str| name.contains(word) || value.contains(word);
            if !is_known || ACROSS_FUNCTIONS.iter().any(looks_across) {
                return Err(WholeReason::Flag(name.to_owned()));
            }
        }
        // Given a file and no `-o`, llc writes a file beside it.
        let prints = job.own_text == Some(OwnText::Stdin)
            || arguments(&job.args).any(|it| matches!(it, Argument::Option { name: "o", .. }));
        let passes = CompilerCommand::new(&job.tool, &job.args).passes;
        let flags = Flags {
            order: match passes.listed.is_empty() {
                true => Order::CalleesFirst,
                false => Order::Source,
            },
            selects: passes.runs_from_start(),
        };
        prints.then_some(flags).ok_or(WholeReason::UnexpectedOutput)
    }
}
