//! The meaning of a list of the scripts' flags.

use crate::{
    dialect::NEWEST_VERSION,
    filter::{Action, Filters, Pattern},
    flags::{Flag, Flags},
    outcome::Refusal,
    replace::Replacements,
};

/// Each `UTC_ARGS:` line has flags of its own, with the regexes of all lines above it compiled anew.
const MOST_FLAGS: usize = 200;

/// Regexes are without the quotes that a note puts around them.
#[derive(Clone, Debug, Default)]
pub(crate) struct UtcArgs {
    pub version: u32,
    pub disabled: bool,
    pub function: Option<String>,
    /// `--tool`, if given.
    pub tool: Option<String>,
    pub default_march: Option<String>,
    pub filters: Filters,
    pub include_generated_funcs: bool,
    pub list_unused_prefixes: bool,
    pub print_fixed_stack: bool,
    pub preserve_names: bool,
    /// The flag, or a version from 2 on.
    pub function_signature: bool,
    pub scrub_attributes: bool,
    pub check_attributes: bool,
    pub check_globals: CheckGlobals,
    pub check_inst_comments: bool,
    pub reset_variable_names: bool,
    pub unique: bool,
    pub sort: bool,
    pub replacements: Replacements,
    pub prefix_filecheck_ir_name: String,
    pub global_value_regex: Vec<String>,
    pub global_hex_value_regex: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CheckGlobals {
    #[default]
    None,
    Smart,
    All,
}

impl CheckGlobals {
    pub fn default_for(version: u32) -> CheckGlobals {
        if version < 4 {
            CheckGlobals::None
        } else {
            CheckGlobals::Smart
        }
    }
}

impl UtcArgs {
    pub fn new(flags: &Flags, script: &'static str) -> Result<UtcArgs, Refusal> {
        if flags.count() > MOST_FLAGS {
            let cause = format!("there are more than {MOST_FLAGS}; remove some, or split the test");
            return Err(Refusal::BadFlag { script, cause });
        }
        let pattern =
            |source: &str| Pattern::new(source).map_err(|cause| Refusal::BadFlag { script, cause });
        let regexes = |flag| -> Result<Vec<String>, Refusal> {
            let sources = flags
                .values(flag)
                .iter()
                .map(|value| value.trim_matches('"'));
            sources
                .map(|source| pattern(source).map(|_| source.to_owned()))
                .collect()
        };
        let version = match flags.value(Flag::Version) {
            None => 1,
            Some(text) => text
                .parse()
                .ok()
                .filter(|version| (1..=NEWEST_VERSION).contains(version))
                .ok_or_else(|| Refusal::UnknownVersion {
                    version: text.to_owned(),
                })?,
        };
        let filter = |(flag, source): (Flag, &str)| {
            let action = match flag {
                Flag::Filter => Action::Keep,
                Flag::FilterOut => Action::Drop,
                _ => Action::DropAfter,
            };
            Ok((action, pattern(source)?))
        };
        let owned = |flag| flags.value(flag).map(str::to_owned);
        Ok(UtcArgs {
            version,
            disabled: flags.overrides(Flag::Disable, Flag::Enable),
            function: owned(Flag::Function),
            tool: owned(Flag::Tool),
            default_march: owned(Flag::DefaultMarch),
            filters: Filters(
                flags
                    .filters()
                    .map(filter)
                    .collect::<Result<_, Refusal>>()?,
            ),
            include_generated_funcs: flags.has(Flag::IncludeGeneratedFuncs),
            list_unused_prefixes: !flags.has(Flag::NoBodyForUnusedPrefixes),
            print_fixed_stack: flags.has(Flag::PrintFixedStack),
            preserve_names: flags.has(Flag::PreserveNames),
            function_signature: flags.has(Flag::FunctionSignature) || version >= 2,
            scrub_attributes: flags.has(Flag::ScrubAttributes),
            check_attributes: flags.has(Flag::CheckAttributes),
            check_globals: match flags.value(Flag::CheckGlobals) {
                None => CheckGlobals::default_for(version),
                Some("none") => CheckGlobals::None,
                Some("smart") => CheckGlobals::Smart,
                Some(_) => CheckGlobals::All,
            },
            check_inst_comments: flags.has(Flag::CheckInstComments),
            reset_variable_names: flags.has(Flag::ResetVariableNames),
            unique: flags.has(Flag::Unique),
            sort: flags.has(Flag::Sort),
            replacements: Replacements::new(&regexes(Flag::ReplaceValueRegex)?),
            prefix_filecheck_ir_name: owned(Flag::PrefixIrName).unwrap_or_default(),
            global_value_regex: regexes(Flag::GlobalValueRegex)?,
            global_hex_value_regex: regexes(Flag::GlobalHexValueRegex)?,
        })
    }
}
