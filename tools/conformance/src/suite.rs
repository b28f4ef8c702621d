//! What every part works with: the tests, the tools, a scratch directory and one shared cache.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use bytes::Bytes;
use tempfile::TempDir;
use walkdir::WalkDir;
use wavecheck_runner::{Cache, Config, Runner, Toolchain, Version, Worker};

use crate::{Arguments, figure::Unavailable};

const MUTATIONS: usize = 20_000;

pub struct Suite {
    /// The directory that holds the tests. Nothing is ever written there.
    pub root: PathBuf,
    /// After sampling, sorted by name.
    pub tests: Vec<Test>,
    /// The directory of `results.tsv`, if the tests are a corpus.
    pub corpus: Option<PathBuf>,
    pub checkout: Option<PathBuf>,
    pub llvm_bin: PathBuf,
    pub version: Version,
    pub wavecheck: PathBuf,
    pub seed: u64,
    pub mutations: usize,
    /// Runs the tools of `llvm_bin`, with the cache that `wavecheck` is given too.
    pub runner: Runner,
    cache: PathBuf,
    scratch: TempDir,
}

pub struct Test {
    /// The path below the root.
    pub name: String,
    pub path: PathBuf,
}

impl Test {
    pub fn read(&self) -> Result<Bytes> {
        Ok(fs::read(&self.path)
            .with_context(|| format!("cannot read {}", self.path.display()))?
            .into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    External,
    Embedded,
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Compiler::External => "--llvm-bin",
            Compiler::Embedded => "the embedded compiler",
        })
    }
}

impl Suite {
    pub fn open(arguments: &Arguments) -> Result<Suite> {
        let real = |path: &Path| {
            path.canonicalize()
                .with_context(|| format!("cannot find {}", path.display()))
        };
        let directory = real(&arguments.tests)?;
        let corpus = directory
            .join("results.tsv")
            .is_file()
            .then(|| directory.clone());
        let root = if corpus.is_some() {
            directory.join("AMDGPU")
        } else {
            directory
        };

        let mut tests = find_tests(&root, &["ll", "mir", "s", "test", "txt", "yaml"])?;
        let total = tests.len();
        tests.retain(|test| {
            arguments
                .filter
                .as_ref()
                .is_none_or(|text| test.name.contains(text))
        });
        fastrand::Rng::with_seed(arguments.seed).shuffle(&mut tests);
        tests.truncate(arguments.sample.unwrap_or(total));
        tests.sort_by(|a, b| a.name.cmp(&b.name));
        ensure!(
            !tests.is_empty(),
            "no test is selected in {}",
            root.display()
        );

        let scratch = TempDir::with_prefix("wavecheck-conformance-")?;
        let cache = std::path::absolute(
            arguments
                .cache
                .clone()
                .unwrap_or_else(|| scratch.path().join("cache")),
        )?;
        let config = Config {
            cache: Cache::in_directory(&cache),
            ..Config::default()
        };
        let llvm_bin = real(&arguments.llvm_bin)?;
        let toolchain = Toolchain::in_directory(&llvm_bin, &config.cache)?;
        Ok(Suite {
            mutations: arguments
                .mutations
                .unwrap_or((MUTATIONS * tests.len()).div_ceil(total)),
            root,
            tests,
            corpus,
            checkout: arguments.llvm_project.as_deref().map(real).transpose()?,
            llvm_bin,
            version: toolchain.version()?,
            wavecheck: match &arguments.wavecheck {
                Some(path) => real(path)?,
                None => std::env::current_exe()?.with_file_name("wavecheck"),
            },
            seed: arguments.seed,
            runner: Runner::new(toolchain, config),
            cache,
            scratch,
        })
    }

    /// LLVM's tests of one of its own tools, from `parent` in the checkout or else from the corpus.
    pub fn tests_of_tool(&self, parent: &str, name: &str) -> Result<PathBuf> {
        let in_checkout = self.checkout.iter().map(|checkout| checkout.join(parent));
        in_checkout
            .chain(self.corpus.clone())
            .map(|parent| parent.join(name))
            .find(|directory| directory.is_dir())
            .ok_or_else(|| {
                Unavailable(format!(
                    "neither the corpus nor a checkout has the directory {name}"
                ))
                .into()
            })
    }

    /// From now on the tests are their copies below `root`, for which no results are recorded.
    pub fn move_to(&mut self, root: PathBuf) {
        for test in &mut self.tests {
            test.path = root.join(&test.name);
        }
        (self.root, self.corpus) = (root, None);
    }

    /// The directory of lit's Python package: the checkout's or, unless results are recorded, the one that
    /// Debian installs beside the tools.
    pub fn lit(&self) -> Option<PathBuf> {
        if let Some(checkout) = &self.checkout {
            return Some(checkout.join("llvm/utils/lit"));
        }
        let llc = self.llvm_bin.join("llc").canonicalize().ok()?;
        Some(llc.with_file_name("../utils/lit")).filter(|lit| self.corpus.is_none() && lit.is_dir())
    }

    /// A new, empty directory.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(TempDir::new_in(&self.scratch)?)
    }

    /// `wavecheck SUBCOMMAND`, with that compiler and the shared cache.
    pub fn wavecheck(&self, subcommand: &str, compiler: Compiler) -> Command {
        let mut command = Command::new(&self.wavecheck);
        command
            .arg(subcommand)
            .arg("--llvm-bin")
            .env("WAVECHECK_CACHE_DIR", &self.cache);
        match compiler {
            Compiler::External => command.arg(&self.llvm_bin),
            Compiler::Embedded => command.arg("embedded"),
        };
        command
    }

    /// A runner for the compiler inside `wavecheck`, which must be the LLVM of `llvm_bin`.
    pub fn embedded_runner(&self) -> Result<Runner> {
        let banner = output(Command::new(&self.wavecheck).arg("--version"), &[0])?.stdout;
        if !banner.contains_str(format!("LLVM {}", self.version)) {
            let banner = banner.trim().as_bstr();
            bail!(Unavailable(format!(
                "'{banner}' does not embed LLVM {}",
                self.version
            )));
        }
        let worker = Worker {
            program: self.wavecheck.clone(),
            args: vec!["__worker".into()],
        };
        Ok(self
            .runner
            .with_toolchain(Toolchain::embedded(worker, &self.runner.config().cache)))
    }

    /// The compilers to which the expectations apply.
    pub fn compilers(&self) -> Result<Vec<Compiler>> {
        match self.embedded_runner() {
            Ok(_) => Ok(vec![Compiler::External, Compiler::Embedded]),
            Err(error) if error.is::<Unavailable>() => Ok(vec![Compiler::External]),
            Err(error) => Err(error),
        }
    }

    /// One column of the corpus's `results.tsv`, with a value for each test in order.
    pub fn recorded(&self, column: &str) -> Result<Vec<String>> {
        let Some(corpus) = &self.corpus else {
            bail!(Unavailable(
                "the tests have no results.tsv; name a checkout with --llvm-project".into()
            ));
        };
        let table = fs::read_to_string(corpus.join("results.tsv"))?;
        let mut rows = table.lines().map(|row| row.split('\t'));
        let index = rows
            .next()
            .and_then(|mut header| header.position(|name| name == column));
        let index = index.with_context(|| format!("results.tsv has no column '{column}'"))?;
        let values: std::collections::HashMap<_, _> = rows
            .filter_map(|mut row| Some((row.clone().next()?, row.nth(index)?)))
            .collect();
        let value = |test: &Test| values.get(&*test.name).map(|&value| value.to_owned());
        (self.tests.iter())
            .map(|test| {
                value(test).with_context(|| format!("results.tsv has no row for {}", test.name))
            })
            .collect()
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Suite {
            tests,
            root,
            version,
            llvm_bin,
            seed,
            ..
        } = self;
        write!(
            f,
            "{} tests of {}; LLVM {version} in {}; seed {seed}",
            tests.len(),
            root.display(),
            llvm_bin.display()
        )
    }
}

/// The files that lit would take for tests, sorted by name.
pub fn find_tests(root: &Path, extensions: &[&str]) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for entry in WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "Inputs")
    {
        let path = entry?.into_path();
        if path.is_file()
            && path
                .extension()
                .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
        {
            tests.push(Test {
                name: path.strip_prefix(root)?.to_string_lossy().into_owned(),
                path,
            });
        }
    }
    Ok(tests)
}

/// Runs a command to its end. Any exit code but the `accepted` is an error.
pub fn output(command: &mut Command, accepted: &[i32]) -> Result<Output> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot start {program}"))?;
    ensure!(
        output
            .status
            .code()
            .is_some_and(|code| accepted.contains(&code)),
        "{program} ended with {}: {}",
        output.status,
        output.stderr.trim().as_bstr()
    );
    Ok(output)
}
