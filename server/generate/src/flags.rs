//! The flags of the update scripts, as given on a command line or after `UTC_ARGS:`.

use clap::{Arg, ArgAction, ArgMatches, Command};

/// The scripts' flags in the order given. Flatten it into a clap command to accept them all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags(Vec<(Flag, Vec<String>)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    Function,
    Version,
    Tool,
    LlcBinary,
    ToolBinary,
    McBinary,
    DefaultMarch,
    ExtraScrub,
    X86ScrubSp,
    NoX86ScrubSp,
    X86ScrubRip,
    NoX86ScrubRip,
    NoX86ScrubMemShuffle,
    PrintFixedStack,
    PreserveNames,
    FunctionSignature,
    ScrubAttributes,
    CheckAttributes,
    CheckGlobals,
    CheckInstComments,
    ResetVariableNames,
    Unique,
    Sort,
    Filter,
    FilterOut,
    FilterOutAfter,
    IncludeGeneratedFuncs,
    Verbose,
    UpdateOnly,
    ForceUpdate,
    Enable,
    Disable,
    ReplaceValueRegex,
    PrefixIrName,
    GlobalValueRegex,
    GlobalHexValueRegex,
    NoBodyForUnusedPrefixes,
}

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    One(&'static str),
    Several,
    GlobalsMode,
}

struct Spec {
    flag: Flag,
    name: &'static str,
    takes: Takes,

    /// Empty for a flag that changes nothing in an AMDGPU test, and is left out of `--help`.
    help: &'static str,
}

#[rustfmt::skip]
const SPECS: &[Spec] = {
    use {Flag::*, Takes::*};
    const fn spec(flag: Flag, name: &'static str, takes: Takes, help: &'static str) -> Spec {
        Spec { flag, name, takes, help }
    }
    &[
        spec(Function, "function", One("NAME"), "Regenerate only this function"),
        spec(Version, "version", One("N"), "The format of the checks, unless the note names one"),
        spec(Tool, "tool", One("NAME"), "Take RUN lines of this tool as those of llc, opt or llvm-mc"),
        spec(LlcBinary, "llc-binary", One("PATH"), "The llc to run"),
        spec(ToolBinary, "tool-binary", One("PATH"), "The opt to run"),
        spec(McBinary, "llvm-mc-binary", One("PATH"), "The llvm-mc to run"),
        spec(DefaultMarch, "default-march", One("ARCH"), "The target of RUN lines that name none"),
        spec(ExtraScrub, "extra_scrub", Nothing, ""),
        spec(X86ScrubSp, "x86_scrub_sp", Nothing, ""),
        spec(NoX86ScrubSp, "no_x86_scrub_sp", Nothing, ""),
        spec(X86ScrubRip, "x86_scrub_rip", Nothing, ""),
        spec(NoX86ScrubRip, "no_x86_scrub_rip", Nothing, ""),
        spec(NoX86ScrubMemShuffle, "no_x86_scrub_mem_shuffle", Nothing, ""),
        spec(PrintFixedStack, "print-fixed-stack", Nothing, "MIR: check the fixed stack objects too"),
        spec(PreserveNames, "preserve-names", Nothing, "IR: match names literally"),
        spec(FunctionSignature, "function-signature", Nothing, "IR: check each function's signature"),
        spec(ScrubAttributes, "scrub-attributes", Nothing, "IR: leave out attribute groups at the ends of lines"),
        spec(CheckAttributes, "check-attributes", Nothing, "IR: check each function's attributes"),
        spec(CheckGlobals, "check-globals", GlobalsMode, "IR: check globals, attribute groups and metadata"),
        spec(CheckInstComments, "check-inst-comments", Nothing, "IR: check the comments on instructions"),
        spec(ResetVariableNames, "reset-variable-names", Nothing, "IR: name variables afresh"),
        spec(Unique, "unique", Nothing, "MC: remove statements that occur again"),
        spec(Sort, "sort", Nothing, "MC: sort the statements"),
        spec(Filter, "filter", One("REGEX"), "Check only lines that match"),
        spec(FilterOut, "filter-out", One("REGEX"), "Do not check lines that match"),
        spec(FilterOutAfter, "filter-out-after", One("REGEX"), "In each function, check nothing after a line that matches"),
        spec(IncludeGeneratedFuncs, "include-generated-funcs", Nothing, "Check every function of the output, at the end of the test"),
        spec(Verbose, "verbose", Nothing, ""),
        spec(UpdateOnly, "update-only", Nothing, "Skip tests that have no generator's note"),
        spec(ForceUpdate, "force-update", Nothing, "Choose the generator from the RUN lines, whatever the note says"),
        spec(Enable, "enable", Nothing, "End a region that --disable began"),
        spec(Disable, "disable", Nothing, "Generate nothing until `UTC_ARGS: --enable`"),
        spec(ReplaceValueRegex, "replace-value-regex", Several, "IR: match these names by their regex"),
        spec(PrefixIrName, "prefix-filecheck-ir-name", One("PREFIX"), "IR: prefix variables that would clash with generated names"),
        spec(GlobalValueRegex, "global-value-regex", Several, "IR: check only globals with such a name"),
        spec(GlobalHexValueRegex, "global-hex-value-regex", Several, "IR: write the integers of such globals in hexadecimal"),
        spec(NoBodyForUnusedPrefixes, "no-generate-body-for-unused-prefixes", Nothing, "Do not list unused prefixes at the end"),
    ]
};

impl Spec {
    fn arg(&self) -> Arg {
        let arg = Arg::new(self.name)
            .long(self.name)
            .action(ArgAction::Append)
            .help(self.help)
            .hide(self.help.is_empty())
            .help_heading("Flags of LLVM's update scripts");
        let arg = match self.takes {
            // With a value, clap records where each occurrence stood.
            Takes::Nothing => arg.num_args(0).default_missing_value(""),
            Takes::One(name) => arg.value_name(name),
            Takes::Several => arg.num_args(1..).value_name("REGEX"),
            Takes::GlobalsMode => arg
                .num_args(0..=1)
                .default_missing_value("all")
                .value_parser(["none", "smart", "all"])
                .value_name("WHICH"),
        };
        match self.flag {
            Flag::PreserveNames => arg.short('p'),
            Flag::UpdateOnly => arg.short('u'),
            Flag::Verbose => arg.short('v'),
            Flag::ToolBinary => arg.visible_alias("opt-binary"),
            _ => arg,
        }
    }
}

impl Flag {
    /// The flags of every script, in the order in which a note lists them.
    #[rustfmt::skip]
    pub const COMMON: &[Flag] = {
        use Flag::*;
        &[Filter, FilterOut, FilterOutAfter, IncludeGeneratedFuncs, Verbose, UpdateOnly, ForceUpdate, Enable, Disable,
          ReplaceValueRegex, PrefixIrName, GlobalValueRegex, GlobalHexValueRegex, NoBodyForUnusedPrefixes, Version]
    };

    fn spec(self) -> &'static Spec {
        &SPECS[self as usize]
    }

    pub(crate) fn name(self) -> &'static str {
        self.spec().name
    }
}

impl Flags {
    /// Parses flags of any of the scripts. The error is a message for the user.
    pub fn parse(words: &[impl AsRef<str>]) -> Result<Flags, String> {
        Flags::parse_among(words, SPECS.iter())
    }

    /// The program that `--llc-binary`, `--opt-binary` or `--llvm-mc-binary` names. Choosing its toolchain is up to the caller.
    pub fn binary(&self) -> Option<&str> {
        self.value(Flag::LlcBinary)
            .or(self.value(Flag::ToolBinary))
            .or(self.value(Flag::McBinary))
            .filter(|path| !path.is_empty())
    }

    /// Whether `--function` is among them.
    pub fn names_a_function(&self) -> bool {
        self.has(Flag::Function)
    }

    /// Parses the flags of a script that has the `own` flags besides the common ones.
    pub(crate) fn parse_for(own: &[Flag], words: &[String]) -> Result<Flags, String> {
        Flags::parse_among(
            words,
            own.iter().chain(Flag::COMMON).map(|flag| flag.spec()),
        )
    }

    fn parse_among(
        words: &[impl AsRef<str>],
        specs: impl Iterator<Item = &'static Spec>,
    ) -> Result<Flags, String> {
        if words.is_empty() {
            return Ok(Flags::default());
        }
        let command = Command::new("UTC_ARGS")
            .no_binary_name(true)
            .disable_help_flag(true)
            .infer_long_args(true);
        let matches = command
            .args(specs.map(Spec::arg))
            .try_get_matches_from(words.iter().map(AsRef::as_ref));
        matches
            .map(|matches| Flags::from_matches(&matches))
            .map_err(|error| {
                let message = error.to_string();
                message
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .to_owned()
            })
    }

    fn from_matches(matches: &ArgMatches) -> Flags {
        let mut given = Vec::new();
        for spec in SPECS {
            let Ok(Some(occurrences)) = matches.try_get_occurrences::<String>(spec.name) else {
                continue;
            };
            let mut positions = matches.indices_of(spec.name).into_iter().flatten();
            for values in occurrences {
                let values: Vec<String> = values.cloned().collect();
                given.push((
                    positions.nth(values.len().saturating_sub(1)),
                    spec.flag,
                    values,
                ));
            }
        }
        given.sort_by_key(|(position, ..)| *position);
        Flags(
            given
                .into_iter()
                .map(|(_, flag, values)| (flag, values))
                .collect(),
        )
    }

    pub(crate) fn version(version: u32) -> Flags {
        Flags(vec![(Flag::Version, vec![version.to_string()])])
    }

    /// Those that are common, or among a script's `own`.
    pub(crate) fn known_to(&self, own: &[Flag]) -> Flags {
        self.among(&[own, Flag::COMMON].concat())
    }

    pub(crate) fn among(&self, flags: &[Flag]) -> Flags {
        let given = self.0.iter().filter(|(flag, _)| flags.contains(flag));
        Flags(given.cloned().collect())
    }

    /// These, overridden by `later`.
    pub(crate) fn then(&self, later: &Flags) -> Flags {
        Flags([self.0.as_slice(), &later.0].concat())
    }

    /// How many are given, where one with several values counts once for each.
    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|(_, values)| values.len().max(1)).sum()
    }

    fn last(&self, flag: Flag) -> Option<usize> {
        self.0.iter().rposition(|(given, _)| *given == flag)
    }

    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.last(flag).is_some()
    }

    /// Whether `flag` is given, and later than its `opposite`.
    pub(crate) fn overrides(&self, flag: Flag, opposite: Flag) -> bool {
        self.last(flag) > self.last(opposite)
    }

    /// The values of the flag's last occurrence.
    pub(crate) fn values(&self, flag: Flag) -> &[String] {
        self.last(flag).map_or(&[], |index| &self.0[index].1)
    }

    pub(crate) fn value(&self, flag: Flag) -> Option<&str> {
        self.values(flag).first().map(String::as_str)
    }

    pub(crate) fn filters(&self) -> impl Iterator<Item = (Flag, &str)> {
        let filters = self.0.iter().filter(|(flag, _)| {
            matches!(flag, Flag::Filter | Flag::FilterOut | Flag::FilterOutAfter)
        });
        filters.filter_map(|(flag, values)| Some((*flag, values.first()?.trim_matches('"'))))
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Flags, clap::Error> {
        Ok(Flags::from_matches(matches))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = self.then(&Flags::from_matches(matches));
        Ok(())
    }
}

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.args(SPECS.iter().map(Spec::arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flag_indexes_its_own_row() {
        for (index, spec) in SPECS.iter().enumerate() {
            assert_eq!(spec.flag as usize, index, "--{}", spec.name);
        }
    }

    #[test]
    fn order_survives_parsing() {
        let words = [
            "--filter-out=a",
            "--enable",
            "--filter",
            "b",
            "--disable",
            "--filter-out",
            "c",
        ];
        let flags = Flags::parse(&words).unwrap();
        let filters: Vec<_> = flags.filters().collect();
        assert_eq!(
            filters,
            [
                (Flag::FilterOut, "a"),
                (Flag::Filter, "b"),
                (Flag::FilterOut, "c")
            ]
        );
        assert!(flags.overrides(Flag::Disable, Flag::Enable));
        assert!(
            !Flags::parse(&["--disable", "--enable"])
                .unwrap()
                .overrides(Flag::Disable, Flag::Enable)
        );
    }
}
