//! Picks the RUN lines that a generator works from, and the commands that yield their output.

use wavecheck_script::{
    self as script, Architecture, Command, CompilerCommand, Script, Triple, Word,
};
use wavecheck_testfile::{Language, TestFile, is_prefix_byte};

use crate::{
    analysis,
    args::UtcArgs,
    dialect::{Dialect, FIRST_WITH_AMDGPU_TRIPLES},
    frame::Mode,
    generator::Generator,
    line::line_at,
    note,
    outcome::Refusal,
    run::{Format, Run},
};

/// A RUN line that ends in `tool | FileCheck`.
#[derive(Clone, Copy)]
pub(crate) struct Piped<'a> {
    pub run: &'a script::Run,
    pub tool: &'a Command,
    pub filecheck: &'a Command,
    /// The tool and, in a test of `llvm-mc`, the commands between it and FileCheck.
    pub pipeline: &'a [Command],
    language: Language,
    /// Another command is piped into the tool.
    preprocessed: bool,
}

impl<'a> Piped<'a> {
    pub fn all(file: &'a TestFile) -> impl Iterator<Item = Piped<'a>> {
        let language = file.language();
        file.script().runs().iter().filter_map(move |run| {
            let (filecheck, before) = run.list.pipelines.last()?.commands.split_last()?;
            let first = if language.is_mc() {
                0
            } else {
                before.len().checked_sub(1)?
            };
            let (tool, pipeline) = (before.get(first)?, &before[first..]);
            (filecheck.words[0].as_str() == "FileCheck").then_some(Piped {
                run,
                tool,
                filecheck,
                pipeline,
                language,
                preprocessed: first > 0,
            })
        })
    }

    /// Whether the tool is expected to report errors. Only the MC script takes such a line.
    pub fn expects_errors(&self) -> bool {
        self.language.is_mc() && self.tool.words[0].as_str() == "not"
    }

    /// The name of the tool, which is `not` where the scripts do not look past that.
    fn program(&self) -> &'a str {
        self.tool
            .words
            .get(usize::from(self.expects_errors()))
            .map_or("", Word::as_str)
    }

    /// Whether the generator's script takes this line.
    pub fn belongs_to(
        &self,
        generator: Generator,
        args: &UtcArgs,
        dialect: Dialect,
        text: &[u8],
    ) -> bool {
        let (tool, row) = (self.program(), generator.row());
        let is_own_tool = match &args.tool {
            Some(named) => tool == named || tool == row.tool && !row.tool_is_replaced,
            None => tool == row.tool,
        };
        let start = self.run.range.start;
        let in_plain_comment = matches!(
            text[line_at(text, start).start..start].trim_ascii(),
            b";" | b"#" | b"//"
        );
        let stands_first = self
            .run
            .commands()
            .next()
            .is_some_and(|first| first.words[0].as_str() == self.tool.words[0].as_str());
        let mut inputs = self
            .tool
            .args()
            .iter()
            .chain(self.tool.redirects.iter().map(|redirect| &redirect.target));
        let suits_language = match row.format {
            Format::Statements => self.language.is_mc() && inputs.any(|word| word.as_str() == "%s"),
            _ => !self.language.is_mc(),
        };
        in_plain_comment
            && suits_language
            && is_own_tool
            && if self.preprocessed {
                row.takes_piped_input
            } else {
                stands_first
            }
            && ((row.takes_conditional)(dialect) || !self.is_conditional())
    }

    pub fn is_conditional(&self) -> bool {
        self.run.text.starts_with("%if")
    }

    fn compiler(&self) -> CompilerCommand<'a> {
        CompilerCommand::new(self.program(), self.tool.args())
    }

    /// The generator that suits what this line prints.
    pub fn natural_generator(&self) -> Generator {
        let has = |name| self.tool.flag(name).is_some();
        let passes = self.compiler().passes;
        let prints_analysis = |list: &&str| {
            analysis::PRINTERS
                .iter()
                .any(|printer| list.contains(printer))
        };
        if self.language.is_mc() {
            Generator::Mc
        } else if has("disable-output") && passes.listed.iter().any(prints_analysis) {
            Generator::Analysis
        } else if self.program() == "opt" || has("S") {
            // Of the tools that `--tool` can name, those that print IR take `-S` as opt does.
            Generator::Ir
        } else if !has("debug-only") && !passes.runs_to_end() {
            Generator::Mir
        } else {
            Generator::Asm
        }
    }

    pub fn format(&self, generator: Generator, dialect: Dialect) -> Format {
        let stops = || self.compiler().passes.stop.is_some();
        match (generator.row().format, self.tool.flag("debug-only")) {
            (Format::Assembly, Some(flag)) if flag.value == Some("isel") => Format::SelectionDag,
            (Format::Assembly, None) if dialect.mir_in_llc_tests && stops() => Format::Mir,
            (format, _) => format,
        }
    }

    pub fn prefixes(&self) -> impl Iterator<Item = String> + use<> {
        self.filecheck
            .prefixes()
            .into_iter()
            .map(|prefix| prefix.name)
    }

    /// Refuses a prefix whose checks would not be read back as checks.
    pub fn check_prefixes(&self) -> Result<(), Refusal> {
        for script::Prefix { name, range, .. } in self.filecheck.prefixes() {
            let head = format!("{name}:");
            let problem = if name.is_empty() || !name.bytes().all(is_prefix_byte) {
                "must consist of letters, digits, hyphens and underscores"
            } else if head.ends_with(note::ARGS)
                || !Script::parse(head.as_bytes()).lines().is_empty()
            {
                "ends in a keyword of lit or the update scripts"
            } else {
                continue;
            };
            let message = format!("the prefix '{name}' {problem}; rename it");
            return Err(Refusal::BrokenScript { range, message });
        }
        Ok(())
    }

    /// Refuses any target but AMDGPU. `opt` needs none.
    pub fn check_target(&self, mode: &Mode, file: &TestFile) -> Result<(), Refusal> {
        let run = self.run.index;
        // llvm-mc says `-arch` for `-march`.
        let arch = self
            .tool
            .flag("arch")
            .and_then(|flag| flag.value)
            .map(Triple);
        let own = arch.or(self.compiler().target.named());
        let default = || mode.args.default_march.as_deref().map(Triple);
        match own.or_else(|| file.triple()).or_else(default) {
            None if mode.generator.row().tool == "opt" => Ok(()),
            None => Err(Refusal::NoTarget { run }),
            Some(triple) if triple.is_amdgpu() && !mode.dialect.amdgpu_triples => {
                Err(Refusal::NeedsNewerCompiler {
                    run,
                    triple: triple.0.to_owned(),
                    major: FIRST_WITH_AMDGPU_TRIPLES,
                })
            }
            Some(triple) if triple.architecture() == Architecture::Other => {
                Err(Refusal::OtherTarget {
                    run,
                    target: triple.0.to_owned(),
                })
            }
            Some(_) => Ok(()),
        }
    }

    /// The line's own text up to FileCheck, after any earlier lines that write the files it reads.
    ///
    /// With `on_stdin`, the tool reads the test as the scripts feed it, so that its name does not
    /// show in the output. `binary` runs in place of the tool. Where errors are expected, the `not` is left out.
    pub fn command(
        &self,
        script: &Script,
        on_stdin: Option<Stdin>,
        binary: Option<&str>,
    ) -> String {
        let defined = &self.run.defined;
        let position = |word: &Word| {
            (0..defined.len()).rfind(|&at| {
                defined.source_range(at..at + 1).start == word.range.start
                    && defined
                        .get(at..)
                        .is_some_and(|rest| rest.starts_with(word.as_str()))
            })
        };
        let pipe = position(&self.filecheck.words[0]).and_then(|at| defined[..at].rfind('|'));
        let end = pipe.or(defined.rfind('|')).unwrap_or(defined.len());

        let mut replacements = Vec::new();
        if self.expects_errors() {
            replacements.push((&self.tool.words[0], ""));
        }
        replacements.extend(
            self.tool
                .words
                .get(usize::from(self.expects_errors()))
                .zip(binary),
        );
        if let (Some(stdin), Some(source)) = (
            on_stdin,
            self.tool.args().iter().find(|word| word.as_str() == "%s"),
        ) {
            let names_language = self.tool.flag("x").is_some();
            replacements.push((
                source,
                match stdin {
                    _ if self.preprocessed => "",
                    Stdin::Mir if !names_language => "-x mir < %s",
                    _ => "< %s",
                },
            ));
        }
        let mut command = String::new();
        let mut from = 0;
        for (word, replacement) in replacements {
            if let Some(at) = position(word).filter(|&at| (from..end).contains(&at)) {
                command += &(written(defined, from..at) + replacement);
                from = at + word.as_str().len();
            }
        }
        command += written(defined, from..end).trim_end();

        let inputs = self.run.commands().flat_map(|command| {
            let redirected = command
                .redirects
                .iter()
                .filter(|redirect| redirect.kind == script::RedirectKind::Stdin);
            command
                .words
                .iter()
                .chain(redirected.map(|redirect| &redirect.target))
        });
        let reads_temporary = inputs
            .into_iter()
            .any(|word| word.as_str().starts_with("%t"));
        let earlier = &script.runs()[..if reads_temporary { self.run.index.0 } else { 0 }];
        let setup = earlier
            .iter()
            .filter(|run| run.defined.contains("%t") && run.command("FileCheck").is_none());
        let mut commands: Vec<String> = setup
            .map(|run| written(&run.defined, 0..run.defined.len()))
            .collect();
        commands.push(command.trim_start().to_owned());
        commands.join(" && ")
    }
}

/// What a tool is to take its standard input for.
#[derive(Clone, Copy)]
pub(crate) enum Stdin {
    Ir,
    Mir,
}

/// The generator's runs among `lines`, and their prefixes.
pub(crate) fn select(
    lines: &[Piped],
    generator: Generator,
    dialect: Dialect,
) -> (Vec<Run>, Vec<String>) {
    let mut names: Vec<String> = Vec::new();
    let mut uses: Vec<usize> = Vec::new();
    let mut runs = Vec::new();
    for line in lines {
        let mut prefixes = Vec::new();
        for name in line.prefixes() {
            let prefix = names
                .iter()
                .position(|known| *known == name)
                .unwrap_or_else(|| {
                    names.push(name);
                    uses.push(0);
                    uses.len() - 1
                });
            uses[prefix] += 1;
            prefixes.push(prefix);
        }
        runs.push(Run {
            index: line.run.index,
            prefixes,
            format: line.format(generator, dialect),
        });
    }
    if generator.row().format == Format::Mir {
        // The MIR script prefers the prefix that most RUN lines share, wherever it stands.
        for run in &mut runs {
            run.prefixes
                .sort_by_key(|&prefix| std::cmp::Reverse(uses[prefix]));
        }
    }
    runs.sort_by_key(|run| run.format == Format::Mir);
    (runs, names)
}

/// The prefixes of the FileCheck commands that read the test and enable none of `own`.
pub(crate) fn foreign_prefixes(script: &Script, own: &[String]) -> Vec<String> {
    let commands = script.runs().iter().flat_map(|run| run.commands());
    let mut names: Vec<String> = commands
        .filter(|command| command.args().iter().any(|word| word.as_str() == "%s"))
        .map(Command::prefixes)
        .filter(|prefixes| !prefixes.iter().any(|prefix| own.contains(&prefix.name)))
        .flatten()
        .map(|prefix| prefix.name)
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// A part of a command, in a form that expands to it again.
fn written(text: &script::Text, part: std::ops::Range<usize>) -> String {
    let mut string = String::new();
    for (offset, character) in text[part.clone()].char_indices() {
        string.push(character);
        if character == '%' && text.is_inert(part.start + offset) {
            string.push('%');
        }
    }
    string
}
