//! Picks the RUN lines that a generator works from, and the commands that yield their output.

use bstr::ByteSlice;
use wavecheck_script::{self as script, Command, RunIndex, Script, Word};
use wavecheck_testfile::is_prefix_byte;

use crate::{
    line::{line_at, lines_with},
    note::{self, Generator},
    outcome::Refusal,
    release::{FIRST_WITH_AMDGPU_TRIPLES, Release},
    settings::Settings,
};

/// A RUN line whose checks the generator writes.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub index: RunIndex,
    /// Indices into the generator's prefixes, in order of preference.
    pub prefixes: Vec<usize>,
    pub format: Format,
}

/// What a RUN line prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Assembly,
    SelectionDag,
    Mir,
    Ir,
}

/// A RUN line that ends in `tool | FileCheck`.
#[derive(Clone, Copy)]
pub(crate) struct Piped<'a> {
    pub run: &'a script::Run,
    pub tool: &'a Command,
    pub filecheck: &'a Command,
    /// Another command is piped into the tool.
    preprocessed: bool,
}

impl<'a> Piped<'a> {
    pub fn all(script: &'a Script) -> impl Iterator<Item = Piped<'a>> {
        script.runs().iter().filter_map(|run| {
            match run.list.pipelines.last()?.commands.as_slice() {
                [before @ .., tool, filecheck] if program(filecheck) == "FileCheck" => {
                    Some(Piped {
                        run,
                        tool,
                        filecheck,
                        preprocessed: !before.is_empty(),
                    })
                }
                _ => None,
            }
        })
    }

    /// Whether the generator's script takes this line.
    pub fn belongs_to(&self, generator: Generator, settings: &Settings, text: &[u8]) -> bool {
        let tool = program(self.tool);
        let named = settings.tool.as_deref();
        let start = self.run.range.start;
        let in_plain_comment = matches!(
            text[line_at(text, start).start..start].trim_ascii(),
            b";" | b"#" | b"//"
        );
        let stands_first = self
            .run
            .commands()
            .next()
            .is_some_and(|first| program(first) == tool);
        let conditional = self.run.text.starts_with("%if");
        in_plain_comment
            && (stands_first || self.preprocessed)
            && match generator {
                Generator::Asm => !conditional && (tool == "llc" || Some(tool) == named),
                Generator::Mir => !conditional && !self.preprocessed && tool == "llc",
                Generator::Ir => tool == named.unwrap_or("opt"),
            }
    }

    /// The generator that suits what this line prints.
    pub fn natural_generator(&self) -> Generator {
        let has = |name| self.tool.flag(name).is_some();
        // Of the tools that `--tool` can name, those that print IR take `-S` as opt does.
        if program(self.tool) == "opt" || has("S") {
            Generator::Ir
        } else if !has("debug-only")
            && ["run-pass", "passes", "stop-before", "stop-after"]
                .into_iter()
                .any(has)
        {
            Generator::Mir
        } else {
            Generator::Asm
        }
    }

    fn format(&self, generator: Generator, release: Release) -> Format {
        let stops = || {
            ["stop-before", "stop-after"]
                .iter()
                .any(|name| self.tool.flag(name).is_some())
        };
        match (generator, self.tool.flag("debug-only")) {
            (Generator::Ir, _) => Format::Ir,
            (Generator::Mir, _) => Format::Mir,
            (Generator::Asm, Some(flag)) if flag.value == Some("isel") => Format::SelectionDag,
            (Generator::Asm, None) if release.mir_in_llc_tests && stops() => Format::Mir,
            (Generator::Asm, _) => Format::Assembly,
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
    pub fn check_target(
        &self,
        generator: Generator,
        settings: &Settings,
        text: &[u8],
        release: Release,
    ) -> Result<(), Refusal> {
        let run = self.run.index;
        let flag = |name| {
            self.tool
                .flag(name)
                .and_then(|flag| flag.value)
                .map(str::to_owned)
        };
        // llc lets -march replace the triple's architecture.
        let target = flag("march")
            .or_else(|| flag("mtriple"))
            .or_else(|| flag("triple"))
            .or_else(|| module_triple(text))
            .or_else(|| settings.default_march.clone());
        match target {
            None if generator == Generator::Ir => Ok(()),
            None => Err(Refusal::NoTarget { run }),
            Some(triple) if triple.starts_with("amdgpu") && !release.amdgpu_triples => {
                Err(Refusal::NeedsNewerCompiler {
                    run,
                    triple,
                    major: FIRST_WITH_AMDGPU_TRIPLES,
                })
            }
            Some(triple)
                if ["amdgcn", "amdgpu", "r600"]
                    .iter()
                    .any(|arch| triple.starts_with(arch)) =>
            {
                Ok(())
            }
            Some(target) => Err(Refusal::OtherTarget { run, target }),
        }
    }

    /// The line's own text up to FileCheck, after any earlier lines that write the files it reads.
    ///
    /// With `on_stdin`, the tool reads the test as the scripts feed it, so that its name does not
    /// show in the output. `binary` runs in place of the tool.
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
        if let Some(binary) = binary {
            replacements.push((&self.tool.words[0], binary));
        }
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
        commands.push(command);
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
    release: Release,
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
            format: line.format(generator, release),
        });
    }
    match generator {
        Generator::Mir => runs.iter_mut().for_each(|run| {
            run.prefixes
                .sort_by_key(|&prefix| std::cmp::Reverse(uses[prefix]))
        }),
        Generator::Asm => runs.sort_by_key(|run| run.format == Format::Mir),
        Generator::Ir => {}
    }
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

/// The first word, which for a negated command is `not`: the scripts skip those.
fn program(command: &Command) -> &str {
    command.words[0].as_str()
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

fn module_triple(text: &[u8]) -> Option<String> {
    lines_with(text, 0..text.len(), "target triple").find_map(|line| {
        let value = line
            .text
            .trim_ascii_start()
            .strip_prefix(b"target triple")?;
        Some(value.split_str("\"").nth(1)?.to_str_lossy().into_owned())
    })
}
