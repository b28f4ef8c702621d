//! Follows one function through the compiler's passes, by the dumps that it prints around each.

use std::sync::Arc;

use bstr::ByteSlice;
use wavecheck_check::{describe_failure, printable};
use wavecheck_testfile::{Item, unquote};

use super::{Probes, key_of, variant};
use crate::results::Compile;
use crate::{Results, Syntax, ViewError};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Dump {
    pub syntax: Syntax,
    pub text: Arc<str>,
}

impl Dump {
    /// What it says, but for the liveness flags that analyses set.
    fn words(&self) -> impl Iterator<Item = &str> {
        self.text
            .split_whitespace()
            .filter(|word| !matches!(*word, "killed" | "dead"))
    }
}

/// A pass that changed the function.
#[derive(Clone)]
pub(crate) struct PassChange {
    pub name: String,
    pub before: Dump,
    pub after: Dump,
}

impl Probes<'_> {
    pub(crate) fn passes(
        &self,
        results: &Results,
        compile: &Compile,
        function: &Item,
    ) -> Result<Vec<PassChange>, ViewError> {
        let (runner, name) = (results.test.runner(), function.name());
        let slice = compile
            .slice(function)
            .ok_or(ViewError::OtherInput(compile.run))?;
        let filter = format!("-filter-print-funcs={}", name.to_str_lossy());
        let flags = [
            "-print-before-all",
            "-print-after-all",
            "-print-loop-func-scope",
            &filter,
        ];
        let job = variant(&compile.job, slice, &flags);
        let found = self
            .memo
            .passes
            .get_or_find(key_of(runner, compile, &job, &name), || {
                let output = self.compile(runner, compile, &job)?;
                // The passes before a crash are the ones most worth seeing.
                Ok::<_, ViewError>(match changes(&output.stderr, &name) {
                    changes if changes.is_empty() && !output.status.is_success() => {
                        Err(describe_failure(&output))
                    }
                    changes => Ok(changes),
                })
            })?;
        (*found).clone().map_err(|message| ViewError::Failed {
            run: compile.run,
            message,
        })
    }
}

fn changes(log: &[u8], function: &[u8]) -> Vec<PassChange> {
    let (mut changes, mut state, mut last_pass) = (Vec::new(), None::<Dump>, &b""[..]);
    for part in log.split_str("*** IR Dump ").skip(1) {
        let Some((banner, text)) = part.split_once_str(" ***") else {
            continue;
        };
        let finished = banner.strip_prefix(b"After ");
        // A region pass prints only its blocks, so its work shows first in the dump before the next pass.
        last_pass = finished.unwrap_or(last_pass);
        let Some(dump) = machine_dump(text, function).or_else(|| ir_dump(text, function)) else {
            continue;
        };
        match &state {
            // The machine function is still empty before instruction selection.
            Some(before)
                if *before == dump || finished.is_none() && before.syntax != dump.syntax =>
            {
                continue;
            }
            Some(before) if before.words().eq(dump.words()) => {}
            Some(before) => changes.push(PassChange {
                name: printable(
                    last_pass
                        .split_once_str(" on ")
                        .filter(|(pass, _)| !pass.contains(&b' '))
                        .map_or(last_pass, |(pass, _)| pass),
                ),
                before: before.clone(),
                after: dump.clone(),
            }),
            None => {}
        }
        state = Some(dump);
    }
    changes
}

/// Leaves out the function's properties and its slot indexes, which analyses change.
fn machine_dump(text: &[u8], function: &[u8]) -> Option<Dump> {
    let (_, rest) =
        text.split_once_str(&[b"# Machine code for function ", function, b":"].concat())?;
    let lines = rest
        .lines()
        .skip(1)
        .take_while(|line| !line.starts_with(b"# End machine code"));
    let mut body = Vec::with_capacity(rest.len());
    for line in lines {
        let is_index = |index: &[u8]| {
            index
                .iter()
                .all(|byte| byte.is_ascii_digit() || *byte == b'B')
        };
        let indexed = line
            .split_once_str("\t")
            .filter(|(index, _)| is_index(index));
        body.extend_from_slice(indexed.map_or(line, |(_, code)| code).trim_ascii_end());
        body.push(b'\n');
    }
    Some(Dump {
        syntax: Syntax::Mir,
        text: (printable(body.trim_ascii()) + "\n").into(),
    })
}

fn ir_dump(text: &[u8], function: &[u8]) -> Option<Dump> {
    let mut defined = wavecheck_output::ir_functions(text).into_iter();
    let found = defined.find(|it| *unquote(&text[it.symbol.clone()]) == *function)?;
    Some(Dump {
        syntax: Syntax::Ir,
        text: printable(&text[found.range]).into(),
    })
}
