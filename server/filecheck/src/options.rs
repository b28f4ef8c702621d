//! FileCheck's command line and `FILECHECK_OPTS`.

use std::path::PathBuf;

use bstr::{BString, ByteSlice};
use wavecheck_script::Release;

use crate::variables::Scoping;

/// A parsed command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// `None` only with `help`. `-` is the standard input.
    pub check_file: Option<PathBuf>,
    /// `None` is the standard input.
    pub input_file: Option<PathBuf>,
    pub(crate) rules: Rules,
    pub(crate) display: Display,
    /// Whether `--help`, `--version` or `--dump-input=help` asks for text in place of a check.
    pub help: bool,
}

/// The options that can change a verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rules {
    pub prefixes: Vec<String>,
    pub prefix_is_default: bool,
    pub comment_prefixes: Vec<String>,
    pub implicit_nots: Vec<BString>,
    pub defines: Vec<BString>,
    pub strict_whitespace: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub scoped_variables: bool,
    pub dag_overlap: bool,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub release: Release,
}

impl Rules {
    pub fn scoping(&self) -> Scoping {
        match (self.scoped_variables, self.release.scopes_numbers) {
            (false, _) => Scoping::Off,
            (true, false) => Scoping::OnForStrings,
            (true, true) => Scoping::On,
        }
    }
}

/// The options that change only what is printed. Of repeated ones, the most talkative wins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Display {
    pub verbose: bool,
    pub very_verbose: bool,
    pub color: bool,
    pub dump: Option<DumpMode>,
    pub filter: Option<DumpFilter>,
    pub context: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpMode {
    Never,
    Fail,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

/// A command line that FileCheck rejects.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct OptionsError {
    pub message: String,
    /// 1 when the words cannot be parsed, 2 when their values are wrong.
    pub exit_code: i32,
}

fn unparsable(message: String) -> OptionsError {
    OptionsError {
        message,
        exit_code: 1,
    }
}

fn invalid(message: String) -> OptionsError {
    OptionsError {
        message,
        exit_code: 2,
    }
}

impl Options {
    /// The check prefixes in force.
    pub fn prefixes(&self) -> &[String] {
        &self.rules.prefixes
    }

    /// Whether there is an `--implicit-check-not`.
    pub fn has_implicit_exclusions(&self) -> bool {
        !self.rules.implicit_nots.is_empty()
    }

    /// Parses the arguments after the program's name, and the value of `FILECHECK_OPTS`, as the FileCheck
    /// of this major version of LLVM does. `None` is the newest.
    pub fn parse(
        args: &[impl AsRef<[u8]>],
        filecheck_opts: Option<&[u8]>,
        llvm_major: Option<u32>,
    ) -> Result<Options, OptionsError> {
        let from_environment = split_words(filecheck_opts.unwrap_or_default());
        let mut words = from_environment
            .iter()
            .map(Vec::as_slice)
            .chain(args.iter().map(AsRef::as_ref));
        let mut options = Options {
            check_file: None,
            input_file: None,
            rules: Rules {
                release: Release::of(llvm_major),
                ..Rules::default()
            },
            display: Display::default(),
            help: false,
        };
        let mut flags_ended = false;
        while let Some(word) = words.next() {
            if flags_ended || word.len() < 2 || word[0] != b'-' {
                if options.check_file.replace(path(word)).is_some() {
                    let extra = word.as_bstr();
                    return Err(unparsable(format!(
                        "'{extra}' is a second check file; give one"
                    )));
                }
            } else if word == b"--" {
                flags_ended = true;
            } else {
                options.read_flag(word, &mut words)?;
            }
        }
        if options.help {
            // FileCheck prints its help whatever the other options say, so they must not be relied on.
            options.rules = Rules::default();
        } else if options
            .check_file
            .as_ref()
            .is_none_or(|file| file.as_os_str().is_empty())
        {
            return Err(invalid("<check-file> not specified".into()));
        }
        options.validate()?;
        Ok(options)
    }

    fn read_flag<'a>(
        &mut self,
        word: &'a [u8],
        rest: &mut impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), OptionsError> {
        let flag = word.strip_prefix(b"--").unwrap_or(&word[1..]);
        let (name, attached) = match flag.strip_prefix(b"D") {
            Some(definition) => (&flag[..1], Some(definition).filter(|text| !text.is_empty())),
            None => flag
                .split_once_str("=")
                .map_or((flag, None), |(name, text)| (name, Some(text))),
        };
        let name = name.to_str_lossy();
        let bad_value = |value: &[u8], choices: &str| {
            unparsable(format!(
                "--{name} takes {choices}, not '{}'",
                value.as_bstr()
            ))
        };
        let release = self.rules.release;
        let switch = || match attached.unwrap_or(b"1") {
            b"" if !release.rejects_empty_switch => Ok(true),
            b"1" | b"true" | b"True" | b"TRUE" => Ok(true),
            b"0" | b"false" | b"False" | b"FALSE" => Ok(false),
            other => Err(bad_value(other, "0 or 1")),
        };
        let mut value = || {
            attached
                .or_else(|| rest.next().filter(|_| name != "D"))
                .ok_or_else(|| unparsable(format!("{} requires a value", word.as_bstr())))
        };
        let text = |value: &[u8]| value.to_str_lossy().into_owned();
        let number = |value: &[u8]| {
            text(value)
                .parse::<u32>()
                .map_err(|_| bad_value(value, "a number"))
        };
        let (rules, display) = (&mut self.rules, &mut self.display);
        match &*name {
            "check-prefix" if !release.lists_in_check_prefix => rules.prefixes.push(text(value()?)),
            "check-prefix" | "check-prefixes" => {
                rules.prefixes.extend(value()?.split_str(",").map(text))
            }
            "comment-prefixes" => rules
                .comment_prefixes
                .extend(value()?.split_str(",").map(text)),
            "implicit-check-not" => rules.implicit_nots.push(value()?.into()),
            "D" => rules.defines.push(value()?.into()),
            "input-file" => self.input_file = Some(value()?).filter(|file| file != b"-").map(path),
            "strict-whitespace" => rules.strict_whitespace = switch()?,
            "ignore-case" => rules.ignore_case = switch()?,
            "match-full-lines" => rules.match_full_lines = switch()?,
            "enable-var-scope" => rules.scoped_variables = switch()?,
            "allow-deprecated-dag-overlap" => rules.dag_overlap = switch()?,
            "allow-empty" => rules.allow_empty = switch()?,
            "allow-unused-prefixes" => rules.allow_unused_prefixes = switch()?,
            "v" => display.verbose = switch()?,
            "vv" => display.very_verbose = switch()?,
            "color" => display.color = switch()?,
            "h" | "help" | "help-hidden" | "help-list" | "version" => self.help = true,
            "dump-input" => match value()? {
                b"help" => self.help = true,
                b"never" => display.dump = display.dump.max(Some(DumpMode::Never)),
                b"fail" => display.dump = display.dump.max(Some(DumpMode::Fail)),
                b"always" => display.dump = Some(DumpMode::Always),
                other => return Err(bad_value(other, "help, always, fail or never")),
            },
            "dump-input-filter" => {
                display.filter = display.filter.max(Some(match value()? {
                    b"error" => DumpFilter::Error,
                    b"annotation" => DumpFilter::Annotation,
                    b"annotation-full" => DumpFilter::AnnotationFull,
                    b"all" => DumpFilter::All,
                    other => {
                        return Err(bad_value(
                            other,
                            "all, annotation-full, annotation or error",
                        ));
                    }
                }));
            }
            "dump-input-context" => {
                display.context = display.context.max(Some(number(value()?)? as usize))
            }
            "dump-input-label-width" if release.has_label_width => _ = number(value()?)?,
            _ => {
                return Err(unparsable(format!(
                    "unknown FileCheck option '{}'",
                    word.as_bstr()
                )));
            }
        }
        Ok(())
    }

    fn validate(&mut self) -> Result<(), OptionsError> {
        let rules = &mut self.rules;
        if let Some(define) = rules
            .defines
            .iter()
            .find(|d| d.find_byte(b'=').unwrap_or(0) == 0)
        {
            return Err(invalid(format!(
                "'-D{define}' is not of the form -DNAME=VALUE"
            )));
        }
        if rules.prefixes.is_empty() {
            rules.prefixes.push("CHECK".into());
            rules.prefix_is_default = true;
        }
        if rules.comment_prefixes.is_empty() {
            rules.comment_prefixes = vec!["COM".into(), "RUN".into()];
        }
        let mut seen = rustc_hash::FxHashSet::default();
        for prefix in rules.prefixes.iter().chain(&rules.comment_prefixes) {
            let problem = if prefix.is_empty() {
                "is empty"
            } else if !prefix.bytes().all(is_prefix_byte) {
                "may hold only letters, digits, hyphens and underscores"
            } else if !seen.insert(prefix) {
                "occurs twice among the check and comment prefixes"
            } else {
                continue;
            };
            return Err(invalid(format!("the prefix '{prefix}' {problem}")));
        }
        Ok(())
    }
}

pub(crate) fn is_prefix_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn path(word: &[u8]) -> PathBuf {
    word.to_path()
        .map_or_else(|_| word.to_path_lossy().into_owned(), PathBuf::from)
}

/// Splits at white space as LLVM does, where a backslash escapes even inside single quotes.
fn split_words(text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = vec![Vec::new()];
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        let last = words.len() - 1;
        match byte {
            b'\\' => words[last].push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            b'\'' | b'"' if quote.is_none() => quote = Some(byte),
            b' ' | b'\t' | b'\r' | b'\n' if quote.is_none() => words.push(Vec::new()),
            _ => words[last].push(byte),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
