//! The FileCheck commands of a test, as far as they decide which variable a directive sees.

use std::ops::Range;

use wavecheck_script::{Command, Word};
use wavecheck_testfile::{Directive, TestFile, Variable};

#[derive(PartialEq)]
pub(crate) struct Invocation {
    prefixes: Vec<Vec<u8>>,
    /// With `--enable-var-scope`, a label forgets each variable whose name lacks a `$`.
    pub scoped: bool,
    /// The variables of its `-D` options.
    pub definitions: Vec<Variable>,
}

impl Invocation {
    /// The distinct FileCheck commands of `file`. If none enables `directive`, one is made up that does, so that
    /// checks which are switched off can still be navigated.
    pub fn all(file: &TestFile, directive: Option<&Directive>) -> Vec<Invocation> {
        let mut all = Vec::new();
        let commands = file.script().runs().iter().flat_map(|run| run.commands());
        for invocation in commands
            .filter(|command| command.runs("FileCheck"))
            .map(Invocation::of)
        {
            if !all.contains(&invocation) {
                all.push(invocation);
            }
        }
        if let Some(directive) =
            directive.filter(|directive| !all.iter().any(|one| one.enables(file, directive)))
        {
            let prefixes = vec![file.text()[directive.prefix.clone()].to_vec()];
            all.push(Invocation {
                prefixes,
                scoped: false,
                definitions: Vec::new(),
            });
        }
        all
    }

    fn of(command: &Command) -> Invocation {
        let mut prefixes: Vec<_> = command
            .prefixes()
            .into_iter()
            .map(|prefix| prefix.name.into_bytes())
            .collect();
        prefixes.sort();
        let scoped = command.is_on("enable-var-scope");
        let args = command.args();
        let definitions = args
            .iter()
            .enumerate()
            .filter_map(|(index, word)| match word.as_str() {
                "-D" => defined_variable(args.get(index + 1)?, 0),
                option if option.starts_with("-D") => defined_variable(word, "-D".len()),
                _ => None,
            });
        Invocation {
            prefixes,
            scoped,
            definitions: definitions.collect(),
        }
    }

    pub fn enables(&self, file: &TestFile, directive: &Directive) -> bool {
        let prefix = &file.text()[directive.prefix.clone()];
        self.prefixes.iter().any(|own| own == prefix)
    }
}

/// Reads `NAME=`, `#NAME=` or `#%x,NAME=` at `start` of `word`.
fn defined_variable(word: &Word, start: usize) -> Option<Variable> {
    let head = &word.as_str()[..word.as_str().find('=')?];
    let name: Range<usize> = head.rfind(['#', ',']).map_or(start, |mark| mark + 1)..head.len();
    (!name.is_empty()).then(|| Variable {
        range: word.text.source_range(name),
        is_definition: true,
        is_numeric: head.contains('#'),
    })
}
