//! Has `llvm-mc` encode or decode one statement.

use bstr::ByteSlice;
use wavecheck_runner::{Job, Key, Runner};
use wavecheck_script::Command;

use super::Probes;

#[derive(Clone, PartialEq)]
pub(crate) enum Encoding {
    /// Each instruction as `llvm-mc` prints it, with its bytes.
    Instructions(Vec<String>),
    Rejected(String),
}

impl Probes<'_> {
    /// What the target of `command` makes of `statement` on its own.
    pub(crate) fn encoding(
        &self,
        runner: &Runner,
        command: &Command,
        statement: &[u8],
    ) -> Option<Encoding> {
        let names = ["triple", "arch", "mcpu", "mattr", "disassemble"];
        let flags = command.flags().filter(|flag| names.contains(&flag.name));
        let flags = flags.map(|flag| match flag.value {
            Some(value) => format!("-{}={value}", flag.name),
            None => format!("-{}", flag.name),
        });
        let job = Job::new(
            "llvm-mc",
            flags.chain(["-show-encoding".into()]),
            [statement, b"\n"].concat(),
        );
        let found = self.get_or_probe(
            &self.cache.encodings,
            Key::of(&(runner.identity(), &job)),
            || {
                let output = self.run(runner, &job)?;
                let printed = output
                    .stdout
                    .lines()
                    .filter(|line| line.contains_str("; encoding: "));
                let printed = Vec::from_iter(
                    printed.map(|line| bstr::join(" ", line.fields()).to_str_lossy().into_owned()),
                );
                // Only what is said of the statement has its place before it.
                let mut messages = output
                    .stderr
                    .lines()
                    .filter(|line| line.starts_with(b"<stdin>:"));
                let message = messages.find_map(|line| line.splitn_str(3, ": ").nth(2));
                Ok(match printed.is_empty() {
                    true => message
                        .map(|message| Encoding::Rejected(message.to_str_lossy().into_owned())),
                    false => Some(Encoding::Instructions(printed)),
                })
            },
        );
        (*found?).clone()
    }
}
