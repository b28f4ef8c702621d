//! What every part works with: a copy of the tests, LLVM's tools and wavecheck.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use walkdir::WalkDir;
use wavecheck_generate::Generator;
use wavecheck_lsp_client::{Client, Encoding};
use wavecheck_testfile::{Language, TestFile};

use crate::Arguments;
use crate::measure::time;

pub struct Test {
    /// The path below the directory of tests.
    pub name: PathBuf,
    pub text: String,
    pub generator: Option<Generator>,
}

impl Test {
    pub fn file(&self) -> TestFile {
        TestFile::parse(self.text.clone().into(), Language::of_path(&self.name))
    }
}

pub struct Rig {
    /// Smallest first.
    pub tests: Vec<Test>,
    /// The values of `--llvm-bin`: the embedded compiler, then the user's.
    pub compilers: [PathBuf; 2],
    pub rebuilt: PathBuf,
    pub jobs: usize,
    pub seed: u64,
    pub verbose: bool,
    checkout: PathBuf,
    wavecheck: PathBuf,
    version: String,
}

impl Rig {
    pub fn new(arguments: &Arguments) -> Result<Rig> {
        let real = |path: &Path| {
            path.canonicalize()
                .with_context(|| format!("cannot find {}", path.display()))
        };
        let (checkout, llvm_bin) = (real(&arguments.llvm_project)?, real(&arguments.llvm_bin)?);
        let wavecheck = real(
            &arguments
                .wavecheck
                .clone()
                .unwrap_or(std::env::current_exe()?.with_file_name("wavecheck")),
        )?;
        let (version, embedded) = (
            version_of(&llvm_bin.join("llc"), "LLVM version ")?,
            version_of(&wavecheck, "LLVM ")?,
        );
        ensure!(
            version == embedded,
            "--llvm-bin is LLVM {version} but wavecheck embeds {embedded}; build it with LLVM_CONFIG set"
        );

        let root = real(
            &arguments
                .tests
                .clone()
                .unwrap_or(checkout.join("llvm/test/CodeGen/AMDGPU")),
        )?;
        let mut tests = Vec::new();
        for entry in WalkDir::new(&root)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "Inputs")
        {
            let path = entry?.into_path();
            if path
                .extension()
                .is_some_and(|extension| extension == "ll" || extension == "mir")
            {
                let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
                let generator = Generator::of_notes(text.as_bytes())
                    .ok()
                    .and_then(|generators| generators.first().copied());
                tests.push(Test {
                    name: path.strip_prefix(&root)?.to_owned(),
                    text,
                    generator,
                });
            }
        }
        fastrand::Rng::with_seed(arguments.seed).shuffle(&mut tests);
        tests.truncate(arguments.sample.unwrap_or(usize::MAX));
        tests.sort_by_key(|test| test.text.len());
        ensure!(
            tests.iter().any(|test| test.generator.is_some()),
            "{} has no generated test",
            root.display()
        );
        let jobs = std::thread::available_parallelism()?.get();
        Ok(Rig {
            tests,
            rebuilt: real(arguments.rebuilt_bin.as_ref().unwrap_or(&llvm_bin))?,
            compilers: ["embedded".into(), llvm_bin],
            jobs,
            seed: arguments.seed,
            verbose: arguments.verbose,
            checkout,
            wavecheck,
            version,
        })
    }

    pub fn generated(&self) -> Vec<&Test> {
        self.tests
            .iter()
            .filter(|test| test.generator.is_some())
            .collect()
    }

    /// The generated tests, from the median size outwards.
    pub fn median_tests(&self) -> Vec<&Test> {
        let mut tests: Vec<_> = self.generated().into_iter().enumerate().collect();
        let middle = tests.len() / 2;
        tests.sort_by_key(|(index, _)| index.abs_diff(middle));
        tests.into_iter().map(|(_, test)| test).collect()
    }

    pub fn user_bin(&self) -> &Path {
        &self.compilers[1]
    }

    /// One figure for each compiler.
    pub fn each_compiler<T>(&self, mut measure: impl FnMut(&Path) -> Result<T>) -> Result<[T; 2]> {
        Ok([measure(&self.compilers[0])?, measure(&self.compilers[1])?])
    }

    /// `wavecheck SUBCOMMAND` in `stage`, with a cache of that stage's own.
    pub fn wavecheck(&self, stage: &Stage, subcommand: &str, compiler: &Path) -> Command {
        let mut command = self.command(&self.wavecheck);
        command
            .arg(subcommand)
            .arg("--llvm-bin")
            .arg(compiler)
            .env("WAVECHECK_CACHE_DIR", stage.0.path().join("cache"));
        command
    }

    pub fn server(&self, stage: &Stage, compiler: &Path) -> Client {
        Client::start(
            self.wavecheck(stage, "lsp", compiler),
            Encoding::Utf16,
            serde_json::Value::Null,
        )
    }

    /// The test's own update script.
    pub fn script(&self, stage: &Stage, test: &Test, bin: &Path) -> Command {
        let generator = test.generator.unwrap_or(Generator::Asm);
        let tool = generator.tool();
        let mut command = self.python(stage, generator.script());
        command
            .arg(format!("--{tool}-binary"))
            .arg(bin.join(tool))
            .arg(stage.path(test));
        command
    }

    pub fn lit(&self, stage: &Stage, bin: &Path, jobs: usize) -> Result<Command> {
        let configuration = stage.0.path().join("lit");
        fs::create_dir_all(&configuration)?;
        fs::write(
            configuration.join("lit.cfg.py"),
            include_str!("../../conformance/src/lit.cfg.py"),
        )?;
        let mut command = self.python(stage, "lit/lit.py");
        command.args([
            format!("-j{jobs}"),
            format!("-Dtests={}", stage.root().display()),
            format!("-Dbin={}", bin.display()),
        ]);
        command.arg(configuration);
        Ok(command)
    }

    /// The time of each RUN line in a shell. `None` if the test has none, or needs more of lit than `%s`.
    pub fn time_run_lines(&self, stage: &Stage, test: &Test) -> Result<Option<Vec<f64>>> {
        let (file, path) = (test.file(), stage.path(test).display().to_string());
        let lines = Vec::from_iter(
            file.script()
                .runs()
                .iter()
                .map(|run| run.text.replace("%s", &path)),
        );
        if lines.is_empty() || lines.iter().any(|line| line.contains('%')) {
            return Ok(None);
        }
        let run = |line: &String| {
            time(
                self.command(Path::new("sh"))
                    .arg("-c")
                    .arg(format!("{line}; true"))
                    .current_dir(stage.root()),
            )
        };
        lines
            .iter()
            .map(|line| Ok(Some(run(line)?.seconds)))
            .collect()
    }

    /// With LLVM's tools on the path, where the embedded compiler too looks for those that it lacks.
    fn command(&self, program: &Path) -> Command {
        let inherited = std::env::var("PATH").unwrap_or_default();
        let mut command = Command::new(program);
        command.env(
            "PATH",
            format!("{}:{inherited}", self.compilers[1].display()),
        );
        command
    }

    fn python(&self, stage: &Stage, script: &str) -> Command {
        // `python3` may be a shim that takes longer to start than the script takes to run.
        static PYTHON: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            let output = Command::new("python3")
                .args(["-c", "import sys; print(sys.executable, end='')"])
                .output();
            output.map_or("python3".into(), |output| {
                String::from_utf8_lossy(&output.stdout).into_owned()
            })
        });
        let mut command = self.command(Path::new(&*PYTHON));
        command
            .arg(self.checkout.join("llvm/utils").join(script))
            .current_dir(stage.0.path());
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        command
    }
}

/// The version that follows `before` in what `program` prints.
pub fn version_of(program: &Path, before: &str) -> Result<String> {
    let output = Command::new(program)
        .arg("--version")
        .output()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let banner = String::from_utf8_lossy(&output.stdout);
    let version = banner
        .split_once(before)
        .with_context(|| format!("{} names no LLVM version", program.display()))?
        .1;
    Ok(version
        .chars()
        .take_while(|character| character.is_ascii_digit() || *character == '.')
        .collect())
}

impl fmt::Display for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tests, generated) = (self.tests.len(), self.generated().len());
        write!(
            f,
            "LLVM {}, {} processors, {tests} tests of which {generated} are generated, seed {}",
            self.version, self.jobs, self.seed
        )
    }
}

/// A fresh copy of some tests, and room for an empty cache.
pub struct Stage(TempDir);

impl Stage {
    pub fn of<'a>(tests: impl IntoIterator<Item = &'a Test>) -> Result<Stage> {
        let stage = Stage(TempDir::with_prefix("wavecheck-bench-")?);
        for test in tests {
            let path = stage.path(test);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, &test.text)?;
        }
        Ok(stage)
    }

    pub fn root(&self) -> PathBuf {
        self.0.path().join("tests")
    }

    pub fn path(&self, test: &Test) -> PathBuf {
        self.root().join(&test.name)
    }
}
