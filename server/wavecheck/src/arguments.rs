//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use regex::{Regex, RegexBuilder};
use wavecheck_engine::Settings;

static VERSION: LazyLock<String> = LazyLock::new(|| match wavecheck_engine::embedded_version() {
    Some(llvm) => format!("{} (LLVM {llvm})", env!("CARGO_PKG_VERSION")),
    None => format!("{} (no embedded compiler)", env!("CARGO_PKG_VERSION")),
});

/// Checks and regenerates LLVM's AMDGPU tests, in an editor or on the command line
///
/// The exit status is 0 when all is well; 1 when a test fails, is unresolved, is stale under --check, was left as it is,
/// or has lint findings; and 2 when wavecheck could not do its job.
#[derive(Parser)]
#[command(name = "wavecheck", version = VERSION.as_str())]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run tests, as lit and FileCheck do
    Check(Check),
    /// Regenerate checks, as LLVM's update scripts do
    Update(Update),
    /// Show what a change in git did to the checks; needs no compiler
    Diff(crate::diff::Diff),
    /// Name the pass that makes a function differ between a baseline and this build
    Explain(crate::explain::Explain),
    /// Keep a copy of the build, to compare against after a rebuild
    Baseline(crate::baseline::Baseline),
    /// Report what a reviewer would ask to change
    Lint(Lint),
    /// Add, split or remove RUN lines in many tests, with their prefixes and checks
    #[command(subcommand)]
    Runs(crate::runs::Runs),
    /// Shrink a file that makes the compiler fail to a small test
    Reduce(crate::reduce::Reduce),
    /// Make a test of one function, or of what one pass does to it
    Extract(crate::extract::Extract),
    /// Show a function's assembly, passes or control flow
    Show(crate::show::Show),
    /// Run your build's compiler on one function, under gdb or lldb
    Debug(crate::debug::Debug),
    /// Show which compiler is used and why, and what is missing
    Doctor {
        /// A test or a directory [default: the current directory]
        path: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for the clients that pass it
        #[arg(long)]
        stdio: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Stand in for FileCheck, with its command line
    #[command(disable_help_flag = true)]
    Filecheck {
        /// The check file and FileCheck's flags
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

#[derive(Args)]
#[command(next_help_heading = "Compiler")]
pub struct Common {
    /// The directory that holds llc, `embedded` or `baseline` [default: WAVECHECK_LLVM_BIN, the checkout's build, embedded]
    #[arg(long, value_name = "DIR")]
    pub llvm_bin: Option<PathBuf>,
    /// How many tools run at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Neither read nor write the cache on disk
    #[arg(long)]
    no_cache: bool,
    /// Let RUN lines run this program too
    #[arg(long, value_name = "NAME")]
    allow_tool: Vec<String>,
}

impl Common {
    /// Those that another command needs in order to run the same tools, each followed by a space.
    pub fn compiler_options(&self) -> String {
        let bin = self.llvm_bin.iter().map(|bin| ("llvm-bin", bin.as_path()));
        let tools = (self.allow_tool.iter()).map(|tool| ("allow-tool", tool.as_ref()));
        let option =
            |(name, value)| format!("--{name} {} ", crate::terminal::shell_words(&[value]));
        bin.chain(tools).map(option).collect()
    }

    pub fn settings(&self) -> Settings {
        Settings {
            llvm_bin: self.llvm_bin.clone(),
            jobs: self.jobs.map(usize::from),
            no_cache: self.no_cache,
            tools: self.allow_tool.clone(),
            ..Settings::default()
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    /// One object a line
    Json,
}

#[derive(Args)]
pub struct Check {
    /// Tests, and directories to search for tests as lit does
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// List every test, and every place at which one fails
    #[arg(short, long)]
    pub verbose: bool,
    /// Only list the tests that fail
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Stop once this many tests have failed
    #[arg(long, value_name = "N")]
    pub max_failures: Option<NonZeroUsize>,
    /// Run again whenever the compiler or a test changes
    #[arg(long)]
    pub watch: bool,
    /// Run only the tests whose path matches
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER", value_parser = any_case)]
    pub filter: Option<Regex>,
    /// Skip the tests whose path matches
    #[arg(long, value_name = "REGEX", env = "LIT_FILTER_OUT", value_parser = any_case)]
    pub filter_out: Option<Regex>,
    /// Split the tests into this many shards
    #[arg(long, value_name = "M", env = "LIT_NUM_SHARDS", requires = "run_shard")]
    pub num_shards: Option<NonZeroUsize>,
    /// Run this shard, from 1 to M
    #[arg(long, value_name = "N", env = "LIT_RUN_SHARD", requires = "num_shards")]
    pub run_shard: Option<NonZeroUsize>,
    /// Stop a tool that has run for this long, which leaves its test unresolved [default: 1200]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Write an XUnit report
    #[arg(long, value_name = "FILE")]
    pub xunit_xml_output: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Update {
    /// Tests, and directories to search for generated tests
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Write nothing; exit with 1 if a test is stale
    #[arg(long)]
    pub check: bool,
    /// Write nothing; print what would change
    #[arg(long)]
    pub diff: bool,
    /// Write exactly what LLVM's script would, even where that loses checks or breaks the test
    #[arg(long)]
    pub force: bool,
    /// Replace the checks of a hand-written test with generated ones
    #[arg(long)]
    pub convert: bool,
    /// Regenerate only the tests that fail, and say why the others among them do
    #[arg(long)]
    pub failing: bool,
    /// Mend the failing checks of hand-written tests, and show each repair
    #[arg(long, conflicts_with_all = ["force", "convert"])]
    pub repair: bool,
    /// Resolve a merge conflict in which each side has added functions, by keeping them all
    #[arg(long, conflicts_with_all = ["force", "convert"])]
    pub keep_both: bool,
    /// Add prefixes to RUN lines that share one but give different output
    #[arg(long, conflicts_with = "force")]
    pub fix_prefixes: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    pub format: UpdateFormat,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub flags: wavecheck_engine::Flags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum UpdateFormat {
    #[default]
    Text,
    /// One object for each test, then one with the summary if any instructions changed
    Json,
    /// The summary alone, to paste into a pull request
    Markdown,
}

#[derive(Args)]
pub struct Lint {
    /// Tests, and directories to search for tests as lit does
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Apply the fixes that keep every verdict and the test's intent
    #[arg(long)]
    pub fix: bool,
    /// Turn these lints off
    #[arg(long, value_name = "CODES", value_delimiter = ',', value_parser = wavecheck_engine::LINTS.map(|lint| lint.code))]
    pub disable: Vec<String>,
    /// Turn all other lints off
    #[arg(long, value_name = "CODES", value_delimiter = ',', value_parser = wavecheck_engine::LINTS.map(|lint| lint.code))]
    pub only: Vec<String>,
    /// Report and fix only the lines that differ from this git revision
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub common: Common,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .ok_or("give a number of seconds above 0")
}

/// lit's filters ignore case.
fn any_case(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).build()
}
