//! The compiler's outputs for one version of a test, by RUN line and by function.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavecheck_check::{Checked, Test, compiling_runs, describe_failure};
use wavecheck_incremental::Slice;
use wavecheck_output::{Function, Listing, Syntax};
use wavecheck_runner::{Blob, Job, Output};
use wavecheck_script::RunIndex;
use wavecheck_testfile::{Item, Language, TestFile, unquote};

use crate::counterpart;

/// A function that takes longer than this to compile is not probed unasked.
const SLOW: Duration = Duration::from_secs(1);

/// Costs nothing to make; each part is worked out when it is first asked for.
pub struct Results {
    pub(crate) test: Test,
    pub(crate) checked: Arc<Checked>,
    compiles: OnceLock<Vec<Compile>>,
}

/// The last `llc` or `opt` command of a RUN line.
pub(crate) struct Compile {
    pub run: RunIndex,
    pub label: String,
    pub job: Job,
    /// The `opt` command that read the test, if this one reads its output.
    pub front: Option<Job>,
    pub output: Output,
    /// What it wrote, wherever to; empty if that is not text.
    pub text: Bytes,
    functions: OnceLock<Functions>,
    input: Arc<Input>,
}

/// Where each function lies in an output, by name.
type Functions = FxHashMap<Vec<u8>, (Range<usize>, Syntax)>;

/// The text that a compiler read: the test, or what `sed` or the like made of it.
struct Input {
    file: TestFile,
    /// Every probe of one request asks for the same.
    last_slice: Mutex<Option<(Range<usize>, Blob)>>,
}

impl Results {
    pub fn new(test: Test, checked: Arc<Checked>) -> Results {
        let compiles = OnceLock::new();
        let implied = checked.implied.as_ref();
        let implied = implied.map(|(implied, checked)| (implied.test.clone(), checked.clone()));
        let (test, checked) = implied.unwrap_or((test, checked));
        Results {
            test,
            checked,
            compiles,
        }
    }

    /// Whether any RUN line gave output, which none does while the code is broken.
    pub fn compiled(&self) -> bool {
        self.checked.compiled()
    }

    /// Whether `later`, another version of the test, will give the same output for the code at `offset`.
    pub fn still_hold(&self, later: &Test, offset: usize) -> bool {
        let (old, new) = (self.test.file(), later.file());
        if self.test.runner().identity() != later.runner().identity()
            || old.script().run_lines() != new.script().run_lines()
        {
            return false;
        }
        match new.function_at(offset) {
            Some(function) => counterpart::function(old, function).is_some_and(|earlier| {
                earlier.fingerprint() == function.fingerprint()
                    && Slice::of(old, earlier).text() == Slice::of(new, function).text()
            }),
            None => new.has_same_code(old),
        }
    }

    /// Whether compiling `function` once more would take long, going by its share of each output.
    pub fn is_slow(&self, function: &Item) -> bool {
        self.compiles().iter().any(|compile| {
            let size = compile
                .function(&function.name())
                .map(|(text, _)| text.len());
            let share = size.map_or(0.0, |size| size as f64 / compile.text.len() as f64);
            compile.output.time.mul_f64(share) > SLOW
        })
    }

    pub(crate) fn compiles(&self) -> &[Compile] {
        self.compiles.get_or_init(|| {
            let file = self.test.file();
            let own = Input::new(file.clone());
            let compiles = compiling_runs(file).into_iter().filter_map(|run| {
                let stages = &self.checked.outcome.runs.get(run.run.0)?.stages;
                let stage = stages.iter().rfind(|stage| stage.job.is_compiler())?;
                let front = stages.iter().find(|front| {
                    front.job.tool == "opt"
                        && front.job.source().is_some()
                        && stage.job.source().is_none()
                        && front.output.stdout == stage.job.stdin.bytes()
                });
                let input = match front.unwrap_or(stage).job.source() {
                    Some(_) => own.clone(),
                    None => {
                        let text = stage.job.stdin.bytes().clone();
                        Input::new(TestFile::parse(text, file.language()))
                    }
                };
                Some(Compile {
                    run: run.run,
                    label: run.label,
                    job: stage.job.clone(),
                    front: front.map(|front| front.job.clone()),
                    output: stage.output.clone(),
                    text: written_text(&stage.output),
                    functions: OnceLock::new(),
                    input,
                })
            });
            compiles.collect()
        })
    }

    pub(crate) fn compile(&self, run: RunIndex) -> Option<&Compile> {
        self.compiles().iter().find(|compile| compile.run == run)
    }

    pub(crate) fn label(&self, run: RunIndex) -> String {
        match self.compile(run) {
            Some(compile) => compile.label.clone(),
            None => format!("RUN {}", run.0 + 1),
        }
    }
}

/// Whether `function` is one that gets compiled, which the IR in a MIR test is not.
pub(crate) fn is_tested(file: &TestFile, function: &Item) -> bool {
    function.is_ir() == (file.language() == Language::Ir)
}

/// What a tool wrote to standard output or to its file; nothing for an object file or bitcode.
pub(crate) fn written_text(output: &Output) -> Bytes {
    let written = match output.files.first() {
        Some((_, text)) if output.stdout.is_empty() => text,
        _ => &output.stdout,
    };
    let is_binary = written.starts_with(b"\x7fELF") || written.starts_with(b"BC\xc0\xde");
    if is_binary {
        Bytes::new()
    } else {
        written.clone()
    }
}

impl Compile {
    /// A function's part of the output.
    pub fn function(&self, name: &[u8]) -> Option<(&[u8], Syntax)> {
        let functions = self.functions.get_or_init(|| index(&self.text));
        let (range, syntax) = functions.get(name)?;
        Some((&self.text[range.clone()], *syntax))
    }

    pub fn listing(&self, name: &[u8]) -> Option<Listing<'_>> {
        let (text, syntax) = self.function(name)?;
        Some(Listing::read(text, syntax))
    }

    /// The name of the function that holds the output's byte at `offset`.
    pub fn function_at(&self, offset: usize) -> Option<&[u8]> {
        let mut functions = self.functions.get_or_init(|| index(&self.text)).iter();
        let (name, _) = functions.find(|(_, (range, _))| range.contains(&offset))?;
        Some(name)
    }

    /// What the compiler said, if it failed.
    pub fn failure(&self) -> Option<String> {
        (!self.output.status.is_success()).then(|| describe_failure(&self.output))
    }

    /// The smallest module that holds `function` as this RUN line's compilers read it.
    pub fn slice(&self, function: &Item) -> Option<Blob> {
        let function = counterpart::function(&self.input.file, function)?;
        let mut last = self.input.last_slice.lock();
        last.take_if(|(range, _)| *range != function.range());
        let (_, slice) = last.get_or_insert_with(|| {
            let slice = Slice::of(&self.input.file, function);
            (function.range(), slice.text().clone().into())
        });
        Some(slice.clone())
    }

    /// Whether this command read the instructions that `function` has in the test, whatever became of their operands.
    pub fn read_instructions_of(&self, function: &Item, test: &TestFile) -> bool {
        fn opcodes<'a>(file: &'a TestFile, function: &Item) -> impl Iterator<Item = &'a [u8]> {
            (function.instructions().into_iter())
                .map(|instruction| &file.text()[instruction.opcode])
        }
        let input = &self.input.file;
        self.front.as_ref().unwrap_or(&self.job).source().is_some()
            || counterpart::function(input, function)
                .is_some_and(|read| opcodes(input, read).eq(opcodes(test, function)))
    }
}

impl Input {
    fn new(file: TestFile) -> Arc<Input> {
        let last_slice = Mutex::default();
        Arc::new(Input { file, last_slice })
    }
}

pub(crate) fn index(output: &[u8]) -> Functions {
    let mut functions = wavecheck_output::functions(output);
    // A pipeline that stops before instruction selection has its result in the embedded IR.
    functions
        .retain(|it| it.syntax != Syntax::Mir || !output[it.body.clone()].trim_ascii().is_empty());
    if functions.is_empty() {
        functions = wavecheck_output::ir_functions(output);
    }
    let entry = |it: Function| {
        let name = match it.syntax {
            Syntax::Ir => unquote(&output[it.symbol]).into_owned(),
            Syntax::Assembly | Syntax::Mir => output[it.name].to_vec(),
        };
        (name, (it.range, it.syntax))
    };
    functions.into_iter().map(entry).collect()
}
