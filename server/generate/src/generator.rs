//! The table of generators. A new one needs a row here, and a module that drafts its checks.

use bstr::BString;
use bytes::Bytes;

use crate::{
    analysis,
    args::UtcArgs,
    asm,
    check::{Check, Place},
    dialect::Dialect,
    draft::Draft,
    flags::Flag,
    input::Input,
    ir, mc, mir,
    run::Format,
};

/// A kind of generated checks, and the LLVM script that writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generator {
    Asm,
    Mir,
    Ir,
    Analysis,
    Mc,
}

pub(crate) struct Row {
    pub script: &'static str,
    /// The tool whose RUN lines the script takes.
    pub tool: &'static str,
    /// `--tool` names one to take instead of `tool`, and not besides it.
    pub tool_is_replaced: bool,
    /// It takes a RUN line in which another command is piped into the tool.
    pub takes_piped_input: bool,
    /// It takes a RUN line that starts with `%if`.
    pub takes_conditional: fn(Dialect) -> bool,
    /// What the tool prints, unless its flags say otherwise.
    pub format: Format,
    /// The flags that only some scripts have, in the order in which a note lists them.
    pub flags: &'static [Flag],
    /// The script obeys `UTC_ARGS:` lines below the note, and lists unused prefixes at the end.
    pub has_frame: bool,
    pub draft: fn(&Input) -> Draft,
    /// Whether the script, in any version, could have put this check at this place.
    pub could_write: fn(&Input, &Check, Place) -> bool,
    /// Each function in an output, with the lines that its checks would cover.
    pub bodies: fn(&UtcArgs, Dialect, Format, &[u8]) -> Vec<Body>,
}

/// A function's name and lines.
type Body = (BString, Bytes);

impl Generator {
    pub(crate) const ALL: [Generator; 5] = [
        Generator::Asm,
        Generator::Mir,
        Generator::Ir,
        Generator::Analysis,
        Generator::Mc,
    ];

    pub fn script(self) -> &'static str {
        self.row().script
    }

    /// The tool whose output it checks.
    pub fn tool(self) -> &'static str {
        self.row().tool
    }

    #[rustfmt::skip]
    pub(crate) fn row(self) -> &'static Row {
        use Flag::*;
        match self {
            Generator::Asm => &Row {
                script: "update_llc_test_checks.py",
                tool: "llc",
                tool_is_replaced: false,
                takes_piped_input: true,
                takes_conditional: |dialect| dialect.conditional_llc_lines,
                format: Format::Assembly,
                flags: &[LlcBinary, Function, ExtraScrub, X86ScrubSp, NoX86ScrubSp, X86ScrubRip, NoX86ScrubRip, NoX86ScrubMemShuffle, Tool, DefaultMarch],
                has_frame: true,
                draft: asm::draft,
                could_write: asm::could_write,
                bodies: asm::bodies,
            },
            Generator::Mir => &Row {
                script: "update_mir_test_checks.py",
                tool: "llc",
                tool_is_replaced: false,
                takes_piped_input: false,
                takes_conditional: |_| false,
                format: Format::Mir,
                flags: &[LlcBinary, PrintFixedStack],
                has_frame: false,
                draft: mir::draft,
                could_write: mir::could_write,
                bodies: mir::bodies,
            },
            Generator::Ir => &Row {
                script: "update_test_checks.py",
                tool: "opt",
                tool_is_replaced: true,
                takes_piped_input: true,
                takes_conditional: |_| true,
                format: Format::Ir,
                flags: &[Tool, ToolBinary, Function, PreserveNames, FunctionSignature, ScrubAttributes, CheckAttributes, CheckGlobals, CheckInstComments, ResetVariableNames],
                has_frame: true,
                draft: ir::draft,
                could_write: ir::could_write,
                bodies: ir::bodies,
            },
            Generator::Analysis => &Row {
                script: "update_analyze_test_checks.py",
                tool: "opt",
                tool_is_replaced: false,
                takes_piped_input: false,
                takes_conditional: |_| false,
                format: Format::Analysis,
                flags: &[ToolBinary, Function],
                has_frame: true,
                draft: analysis::draft,
                could_write: analysis::could_write,
                bodies: analysis::bodies,
            },
            Generator::Mc => &Row {
                script: "update_mc_test_checks.py",
                tool: "llvm-mc",
                tool_is_replaced: false,
                takes_piped_input: false,
                takes_conditional: |_| false,
                format: Format::Statements,
                flags: &[McBinary, Tool, DefaultMarch, Unique, Sort],
                has_frame: true,
                draft: mc::draft,
                could_write: mc::could_write,
                bodies: mc::bodies,
            },
        }
    }
}
