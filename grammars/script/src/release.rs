//! How lit and FileCheck differ between LLVM's releases.

/// The behaviour of the tools that come with one major version of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Release {
    // lit
    /// LLVM's tests run in a real shell, and so have the feature `shell`.
    pub has_shell: bool,
    pub has_symlinks_feature: bool,
    /// `%T` and its other forms name the directory of `%t`.
    pub substitutes_directory: bool,
    /// A `%T` that is left over is an error, and not plain text.
    pub rejects_directory: bool,
    /// `%{s:stem}` is the test's name without its extension.
    pub substitutes_stem: bool,

    // FileCheck
    /// With `--enable-var-scope`, every label clears numeric variables, and not only the first.
    pub scopes_numbers: bool,
    /// `--check-prefix` takes a list, as `--check-prefixes` does.
    pub lists_in_check_prefix: bool,
    /// `--dump-input-label-width` is an option.
    pub has_label_width: bool,
    /// A directive whose colon is the file's last byte has an empty pattern, and not its own suffix as one.
    pub reads_final_colon: bool,
    /// The last group that a back-reference can name.
    pub last_referable_group: usize,
    /// `\g{N}` in a regex is a back-reference, and any other `\g` is an error.
    pub has_braced_backrefs: bool,
    /// A switch with an empty value, as in `--ignore-case=`, is an error.
    pub rejects_empty_switch: bool,
}

impl Release {
    /// For an unknown compiler, the newest.
    pub fn of(major: Option<u32>) -> Release {
        let since = |first| major.is_none_or(|major| major >= first);
        Release {
            has_shell: !since(22),
            has_symlinks_feature: since(22),
            substitutes_directory: !since(22),
            rejects_directory: major == Some(22),
            substitutes_stem: since(23),

            scopes_numbers: since(22),
            lists_in_check_prefix: since(23),
            has_label_width: since(23),
            reads_final_colon: since(23),
            last_referable_group: if since(23) { 20 } else { 9 },
            has_braced_backrefs: since(23),
            rejects_empty_switch: since(24),
        }
    }
}

impl Default for Release {
    fn default() -> Release {
        Release::of(None)
    }
}
