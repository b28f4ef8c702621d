//! Writes a new test from a function or a failure, and sets a compile up for a debugger.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use parking_lot::Mutex;
use wavecheck_check::{NotRegenerated, Test, describe_left};
use wavecheck_process::file::system_tool;
use wavecheck_reproduce::{self as reproduce, Goal, NewTest, Progress};
use wavecheck_runner::{Priority, ScratchRoot, Ticket};
use wavecheck_script::{RunIndex, quote};
use wavecheck_testfile::{Language, TestFile};

use crate::disk::{self, Modified};
use crate::{Error, Result};

/// A new test on disk.
pub struct Written {
    pub path: PathBuf,
    pub lines: usize,
    /// What the compiler says of it, if it fails. It then has no checks.
    pub failure: Option<String>,
    /// Why it lacks checks otherwise, or is larger than it could be.
    pub caveat: Option<String>,
}

/// Where a new test goes. Each version replaces the last one whole.
pub struct Destination<'a> {
    test: &'a Test,
    /// Without a path, a new file beside the test gets this word in its name.
    word: String,
    file: Mutex<Option<(PathBuf, Option<Vec<u8>>)>>,
}

impl<'a> Destination<'a> {
    pub fn at(test: &'a Test, path: &Path) -> Result<Destination<'a>> {
        if path
            .canonicalize()
            .is_ok_and(|path| test.path().canonicalize().is_ok_and(|own| own == path))
        {
            return Err(Error::because(
                "the new test would replace the file that it comes from; name another",
            ));
        }
        let file = Mutex::new(Some((path.to_owned(), None)));
        Ok(Destination {
            test,
            word: String::new(),
            file,
        })
    }

    pub fn beside(test: &'a Test, word: &str) -> Destination<'a> {
        let word = word.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-");
        Destination {
            test,
            word,
            file: Mutex::default(),
        }
    }

    fn write(&self, new: &NewTest) -> Result<Written> {
        let extension = match new.language {
            Language::Mir => "mir",
            _ => "ll",
        };
        let mut file = self.file.lock();
        let (path, old) = match &mut *file {
            Some(file) => file,
            none => none.insert((self.create_beside(extension)?, None)),
        };
        if Language::of_path(path) != new.language {
            return Err(Error::Because(format!(
                "`llc` would misread {}; give the new test a name that ends in .{extension}",
                path.display()
            )));
        }
        if old.is_none() {
            let created = File::options().create(true).append(true).open(&*path);
            created.map_err(|cause| {
                Error::Because(format!("cannot write {}: {cause}", path.display()))
            })?;
        }
        disk::replace(
            path,
            &old.take().map_or_else(|| disk::read(path), Ok)?,
            &new.text,
            Modified::Now,
        )?;
        *old = Some(new.text.clone());
        Ok(Written {
            path: path.clone(),
            lines: new.text.lines().count(),
            failure: new.failure.clone(),
            caveat: new.caveat.clone(),
        })
    }

    fn create_beside(&self, extension: &str) -> Result<PathBuf> {
        let (own, word) = (self.test.path(), &self.word);
        let stem = own.file_stem().unwrap_or_default().to_string_lossy();
        let mut number = String::new();
        for next in 2.. {
            let path = own.with_file_name(format!("{stem:.100}-{word:.100}{number}.{extension}"));
            match File::create_new(&path) {
                Ok(_) => return Ok(path),
                Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {
                    number = format!("-{next}")
                }
                Err(cause) => {
                    return Err(Error::Because(format!(
                        "cannot write {}: {cause}",
                        path.display()
                    )));
                }
            }
        }
        unreachable!("no directory has a file for every number")
    }

    /// Gives a test that compiles its checks, which pass the gate as any others do.
    fn finish(&self, mut new: NewTest, ticket: &Ticket) -> Result<Written> {
        let written = self.write(&new)?;
        if new.failure.is_some() {
            return Ok(written);
        }
        let file = TestFile::parse(new.text.clone().into(), new.language);
        let test = Test::new(&written.path, file, self.test.compiler().clone());
        let generated = test.regenerate(&Default::default(), ticket);
        let lack = match generated.and_then(|generated| test.admit_regeneration(generated, ticket))
        {
            Err(NotRegenerated::Cancelled) => return Err(Error::Outdated),
            Err(cause) => Some(format!("it has no checks: {cause}")),
            Ok(generated) => {
                new.text = generated.apply(test.text());
                generated.left.first().map(describe_left)
            }
        };
        new.caveat = new.caveat.or(lack);
        self.write(&new)
    }

    /// `before` is a pass as `-stop-before` spells it.
    pub fn extract(
        &self,
        function: &[u8],
        run: Option<RunIndex>,
        before: Option<&str>,
        ticket: &Ticket,
    ) -> Result<Written> {
        self.finish(
            reproduce::extract(self.test, function, run, before, ticket)?,
            ticket,
        )
    }

    /// The file always holds the smallest test so far, so nothing is lost however this ends. `report` hears of the
    /// number of tries and of that test.
    pub fn reduce(
        &self,
        goal: &Goal,
        report: &(dyn Fn(usize, &Written) + Sync),
        ticket: &Ticket,
    ) -> Result<Written> {
        let (best, own) = (Mutex::new(None), ticket.child(Priority::Foreground));
        let hear = |progress: Progress| {
            let mut best = best.lock();
            *best = progress.best.map(|new| self.write(new)).or(best.take());
            match &*best {
                Some(Ok(written)) => report(progress.tries, written),
                Some(Err(_)) => own.cancel(),
                None => {}
            }
        };
        let reduced = reproduce::reduce(self.test, goal, &hear, &own).map_err(Error::from);
        match (
            reduced.and_then(|new| self.finish(new, &own)),
            best.into_inner(),
        ) {
            (Err(_), Some(Err(cause))) => Err(cause),
            (Err(Error::Outdated), Some(Ok(written))) => Ok(Written {
                caveat: Some("it was stopped, and this is as far as it got".into()),
                ..written
            }),
            (Err(cause), Some(Ok(written))) => Err(Error::Because(format!(
                "{cause}; {} has the smallest test so far",
                written.path.display()
            ))),
            (result, _) => result,
        }
    }
}

/// The test as if its only RUN line ran `llc` with `flags`.
pub fn with_llc_flags(test: &Test, flags: &[String]) -> Test {
    let words: String = flags
        .iter()
        .map(|flag| format!(" {}", quote(&flag.replace('%', "%%"))))
        .collect();
    test.with_command(&format!("llc{words} -o - %s"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Debugger {
    Gdb,
    Lldb,
}

/// A compile that is ready for a debugger. Its input lasts as long as this does.
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    directory: ScratchRoot,
}

impl Launch {
    pub fn new(
        test: &Test,
        function: Option<&[u8]>,
        run: Option<RunIndex>,
        ticket: &Ticket,
    ) -> Result<Launch> {
        let debuggee = reproduce::debuggee(test, function, run, ticket)?;
        let failed = |cause| Error::Because(format!("cannot write the debugger's input: {cause}"));
        let directory = ScratchRoot::create().map_err(failed)?;
        for (name, text) in debuggee.files {
            std::fs::write(directory.path().join(name), text).map_err(failed)?;
        }
        Ok(Launch {
            program: debuggee.program,
            arguments: debuggee.arguments,
            directory,
        })
    }

    /// Where the program must run.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// The command for a terminal. Without a `choice`, it is for gdb if that is installed, and else for lldb.
    pub fn command(&self, choice: Option<Debugger>, options: &[String]) -> Result<Command> {
        let known = [
            (Debugger::Gdb, "gdb", "--args"),
            (Debugger::Lldb, "lldb", "--"),
        ];
        let wanted = known
            .iter()
            .filter(|(debugger, ..)| choice.is_none_or(|choice| choice == *debugger));
        let names: Vec<&str> = wanted.clone().map(|(_, name, _)| *name).collect();
        let found = wanted
            .into_iter()
            .find_map(|(_, name, separator)| Some((system_tool(name)?, separator)));
        let (path, separator) = found.ok_or_else(|| {
            Error::Because(format!(
                "found no {} in PATH; install one",
                names.join(" or ")
            ))
        })?;
        let mut command = Command::new(&path);
        // In a small terminal, gdb would wait for a key in the middle of its banner.
        command.args(path.ends_with("gdb").then_some("-q"));
        command
            .args(options)
            .arg(separator)
            .arg(&self.program)
            .args(&self.arguments);
        command.current_dir(self.directory());
        Ok(command)
    }

    /// Hands the terminal to the debugger until that ends, and says whether it ended well.
    pub fn run(&self, choice: Option<Debugger>, options: &[String]) -> Result<bool> {
        let failed = |cause| Error::Because(format!("cannot run the debugger: {cause}"));
        let mut debugger = self.command(choice, options)?.spawn().map_err(failed)?;
        wavecheck_process::own::ignore_interrupts();
        Ok(debugger.wait().map_err(failed)?.success())
    }
}
