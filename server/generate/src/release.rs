//! How the update scripts differ between LLVM's releases.

/// The highest `--version` that a note may name.
pub(crate) const NEWEST_VERSION: u32 = 7;

/// The behaviour of the scripts that come with one major version of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    pub major: u32,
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
    /// The compiler takes triples such as `amdgpu9.00-amd-amdhsa`.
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

const RELEASES: [Release; 4] = [
    Release {
        major: 21,
        default_version: 5,
        private_labels: false,
        mir_in_llc_tests: false,
        all_mir_flags: false,
        mir_allows_absent: false,
        mir_filters: false,
        amdgpu_triples: false,
        keeps_label_names: false,
        escapes_output: false,
        captures_before_brackets: false,
        hides_directory_only: false,
        keeps_dotted_text: false,
    },
    Release {
        major: 22,
        default_version: 6,
        private_labels: true,
        mir_in_llc_tests: true,
        all_mir_flags: true,
        mir_allows_absent: true,
        mir_filters: false,
        amdgpu_triples: false,
        keeps_label_names: true,
        escapes_output: false,
        captures_before_brackets: false,
        hides_directory_only: false,
        keeps_dotted_text: false,
    },
    Release {
        major: 23,
        default_version: 6,
        private_labels: true,
        mir_in_llc_tests: true,
        all_mir_flags: true,
        mir_allows_absent: true,
        mir_filters: true,
        amdgpu_triples: true,
        keeps_label_names: true,
        escapes_output: true,
        captures_before_brackets: true,
        hides_directory_only: true,
        keeps_dotted_text: false,
    },
    Release {
        major: 24,
        default_version: 6,
        private_labels: true,
        mir_in_llc_tests: true,
        all_mir_flags: true,
        mir_allows_absent: true,
        mir_filters: true,
        amdgpu_triples: true,
        keeps_label_names: true,
        escapes_output: true,
        captures_before_brackets: true,
        hides_directory_only: true,
        keeps_dotted_text: true,
    },
];

impl Release {
    /// The nearest known release; for an unknown compiler, the newest.
    pub fn of(major: Option<u32>) -> Release {
        let reached = |release: &Release| major.is_none_or(|major| release.major <= major);
        RELEASES.into_iter().rfind(reached).unwrap_or(RELEASES[0])
    }

    pub fn first_with_amdgpu_triples() -> u32 {
        RELEASES
            .iter()
            .find(|release| release.amdgpu_triples)
            .map_or(0, |release| release.major)
    }
}
