//! The one table of what the generators read and write: how the scripts differ between LLVM's releases, and
//! which of their faults are mended.

use std::borrow::Cow;

use crate::escape::escape;

/// The highest `--version` that a note may name.
pub(crate) const NEWEST_VERSION: u32 = 7;

/// The first major version that takes triples such as `amdgpu9.00-amd-amdhsa`.
pub(crate) const FIRST_WITH_AMDGPU_TRIPLES: u32 = 23;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// The `--version` of a new test.
    pub default_version: u32,
    pub amdgpu_triples: bool,
    /// Private functions, whose labels start with `.L`, are found.
    pub private_labels: bool,
    /// The llc script writes MIR checks for RUN lines with `-stop-before` or `-stop-after`.
    pub mir_in_llc_tests: bool,
    /// The llc script takes a RUN line that starts with `%if`, as if its condition held.
    pub conditional_llc_lines: bool,
    /// The results of MIR instructions with flags such as `inbounds` and `samesign` get variables.
    pub all_mir_flags: bool,
    /// The MIR script carries on when a function is missing from an output.
    pub mir_allows_absent: bool,
    pub mir_filters: bool,
    /// The MIR script replaces a note that names other flags.
    pub mir_replaces_notes: bool,
    /// The opt script keeps the names of blocks' variables from the old checks.
    pub keeps_label_names: bool,
    /// `{{` and `[[` in assembly and IR are escaped.
    pub escapes_output: bool,
    /// The opt script captures a value that a `]` follows.
    pub captures_before_brackets: bool,
    /// The opt script's wildcard for a `DIFile`'s directory stops at the directory's end.
    pub hides_directory_only: bool,
    /// The opt script writes `%.x` as `DOTX` in variables' names only, and not elsewhere in a line.
    pub keeps_dotted_text: bool,

    /// The analysis script escapes `}}` as well, and `[[` not at all.
    pub escapes_closing_braces: bool,
    /// The MC script orders a statement's checks by the names of their prefixes, and trims their ends.
    pub mc_sorts_prefixes: bool,
    /// The MC script sorts a disassembler's test by the instructions that come out, where it used to refuse.
    pub mc_sorts_machine_code: bool,
    /// The MC script writes a test's instructions from the template in an `INSTS=` comment.
    pub mc_templates: bool,

    /// Functions are found whatever their names, and however they open and close.
    pub finds_every_function: bool,
    /// The plain directives of a prefix such as `ASM-DAG` are recognized.
    pub reads_suffixed_prefixes: bool,
    /// No RUN line gets two sets of checks for one function.
    pub avoids_double_checks: bool,
    /// A check that could not pass, or that the next update would change, is written in another way.
    pub repairs_checks: bool,
    /// A note counts on any line, and that of another generator stays.
    pub reads_every_note: bool,
    /// What is not the generator's stays: text below the list of unused prefixes, disabled regions, and the
    /// checks of functions and globals that were not asked for.
    pub keeps_other_text: bool,
    /// The tool reads the test from standard input, so that its name does not show in the output.
    pub feeds_stdin: bool,
}

impl Dialect {
    /// An unknown `major` version stands for the newest. With `imitates`, the scripts' faults are reproduced.
    pub fn new(major: Option<u32>, imitates: bool) -> Dialect {
        let since = |first| major.is_none_or(|major| major >= first);
        let mends = !imitates;
        Dialect {
            default_version: if since(22) { 6 } else { 5 },
            private_labels: since(22) || mends,
            mir_in_llc_tests: since(22),
            all_mir_flags: since(22),
            mir_allows_absent: since(22) || mends,
            keeps_label_names: since(22),
            mc_sorts_prefixes: since(22),
            mc_sorts_machine_code: since(22),
            mc_templates: since(22),
            escapes_closing_braces: !since(23),
            amdgpu_triples: since(FIRST_WITH_AMDGPU_TRIPLES),
            mir_filters: since(23) || mends,
            mir_replaces_notes: since(23),
            escapes_output: since(23) || mends,
            captures_before_brackets: since(23),
            hides_directory_only: since(23),
            keeps_dotted_text: since(24),
            conditional_llc_lines: since(24),
            finds_every_function: mends,
            reads_suffixed_prefixes: mends,
            avoids_double_checks: mends,
            repairs_checks: mends,
            reads_every_note: mends,
            keeps_other_text: mends,
            feeds_stdin: imitates,
        }
    }

    /// Assembly or IR as the start of a pattern.
    pub fn literal(self, output: &[u8]) -> Cow<'_, [u8]> {
        if self.escapes_output {
            escape(output)
        } else {
            Cow::Borrowed(output)
        }
    }
}
