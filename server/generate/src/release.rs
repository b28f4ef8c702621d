//! How the update scripts differ between LLVM's releases.

/// The highest `--version` that a note may name.
pub(crate) const NEWEST_VERSION: u32 = 7;

/// The first major version that takes triples such as `amdgpu9.00-amd-amdhsa`.
pub(crate) const FIRST_WITH_AMDGPU_TRIPLES: u32 = 23;

/// The behaviour of the scripts that come with one major version of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    /// The `--version` of a new test.
    pub default_version: u32,
    /// The llc script finds private functions, whose labels start with `.L`.
    pub private_labels: bool,
    /// The llc script writes MIR checks for RUN lines with `-stop-before` or `-stop-after`.
    pub mir_in_llc_tests: bool,
    /// The MIR script names the results of instructions with flags such as `inbounds` and `samesign`.
    pub all_mir_flags: bool,
    /// The MIR script carries on when a function is missing from an output.
    pub mir_allows_absent: bool,
    /// The MIR script applies filters, and replaces a note that names other flags.
    pub mir_filters: bool,
    pub amdgpu_triples: bool,
    /// The opt script keeps the names of blocks' variables from the old checks.
    pub keeps_label_names: bool,
    /// The scripts escape `{{` and `[[` in the output.
    pub escapes_output: bool,
    /// The opt script captures a value that a `]` follows.
    pub captures_before_brackets: bool,
    /// The opt script's wildcard for a `DIFile`'s directory stops at the directory's end.
    pub hides_directory_only: bool,
    /// The opt script writes `%.x` as `DOTX` in variables' names only, and not elsewhere in a line.
    pub keeps_dotted_text: bool,
}

impl Release {
    /// For an unknown compiler, the newest.
    pub fn of(major: Option<u32>) -> Release {
        let since = |first| major.is_none_or(|major| major >= first);
        Release {
            default_version: if since(22) { 6 } else { 5 },
            private_labels: since(22),
            mir_in_llc_tests: since(22),
            all_mir_flags: since(22),
            mir_allows_absent: since(22),
            keeps_label_names: since(22),
            mir_filters: since(23),
            amdgpu_triples: since(FIRST_WITH_AMDGPU_TRIPLES),
            escapes_output: since(23),
            captures_before_brackets: since(23),
            hides_directory_only: since(23),
            keeps_dotted_text: since(24),
        }
    }
}
