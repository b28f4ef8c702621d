//! An open test with one command, whose every output is compared with the tool's on the real text.

use std::path::PathBuf;

use bstr::ByteSlice;
use wavecheck_incremental::{Compiled, Incremental, Need, Route, WholeReason, function_bodies};
use wavecheck_runner::{Cache, Config, Job, Output, OwnText, Priority, Runner, Ticket, Toolchain};
use wavecheck_testfile::{Language, TestFile};

pub const HSA: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";

pub fn llvm_bin() -> PathBuf {
    let bin = std::env::var_os("WAVECHECK_TEST_LLVM_BIN");
    bin.expect("set WAVECHECK_TEST_LLVM_BIN to a directory with LLVM's llc and opt")
        .into()
}

pub fn llvm_major() -> u32 {
    let toolchain = Toolchain::in_directory(&llvm_bin(), &Cache::in_memory()).unwrap();
    toolchain.version().unwrap().major
}

pub fn runner(cache: Cache, jobs: usize) -> Runner {
    let toolchain = Toolchain::in_directory(&llvm_bin(), &cache).unwrap();
    Runner::new(
        toolchain,
        Config {
            jobs,
            cache,
            ..Config::default()
        },
    )
}

pub fn ticket() -> Ticket {
    Ticket::new(Priority::Foreground)
}

/// A function with a loop, so that its output has block labels and comments that name them.
pub fn looping(name: &str, step: usize) -> String {
    format!(
        "define void @{name}(ptr addrspace(1) %p, i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, {step}
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}}
"
    )
}

/// `f0`, `f1` and so on, which step by 100, 101 and so on.
pub fn loops(count: usize) -> String {
    (0..count)
        .map(|index| looping(&format!("f{index}"), 100 + index))
        .collect()
}

pub struct Document {
    pub runner: Runner,
    /// Has its own cache and counters.
    reference: Runner,
    pub incremental: Incremental,
    pub file: TestFile,
    command: String,
}

impl Document {
    /// A command with `-x mir` reads MIR. Compiles nothing yet.
    pub fn new(command: &str, text: &str) -> Document {
        let language = if command.contains("-x mir") {
            Language::Mir
        } else {
            Language::Ir
        };
        Document {
            runner: runner(Cache::in_memory(), 1),
            reference: runner(Cache::in_memory(), 1),
            incremental: Incremental::default(),
            file: TestFile::parse(text.to_owned().into(), language),
            command: command.to_owned(),
        }
    }

    /// Has compiled `text`, which is valid.
    #[track_caller]
    pub fn open(command: &str, text: &str) -> Document {
        let document = Document::new(command, text);
        let output = document.compile(Need::FunctionBodies).output;
        assert!(output.status.is_success(), "{}", output.stderr.as_bstr());
        document
    }

    pub fn use_tools_in(&mut self, bin: &std::path::Path) {
        for runner in [&mut self.runner, &mut self.reference] {
            *runner =
                runner.with_toolchain(Toolchain::in_directory(bin, &Cache::in_memory()).unwrap());
        }
    }

    pub fn why_whole(&self) -> Option<WholeReason> {
        (self.incremental).why_whole(&self.runner, &self.file, &self.job(), Need::FunctionBodies)
    }

    pub fn job(&self) -> Job {
        let mut words = self.command.split(' ');
        let job = Job::new(words.next().unwrap(), words, self.file.text().clone());
        Job {
            own_text: Some(OwnText::Stdin),
            ..job
        }
    }

    /// How many jobs have run outside the background.
    pub fn jobs(&self) -> u64 {
        self.runner.counters().foreground
    }

    pub fn compile(&self, need: Need) -> Compiled {
        (self
            .incremental
            .compile(&self.runner, &self.file, &self.job(), need, &ticket()))
        .unwrap()
    }

    pub fn expected(&self) -> Output {
        self.reference.run(&self.job(), &ticket()).unwrap()
    }

    /// Compiles, and compares as much as the result claims to be exact.
    #[track_caller]
    pub fn check(&self, need: Need) -> Route {
        let (compiled, expected) = (self.compile(need), self.expected());
        let actual = &compiled.output;
        assert_eq!(actual.stderr.as_bstr(), expected.stderr.as_bstr());
        assert_eq!(actual.status, expected.status);
        if !compiled.is_spliced() {
            assert_eq!(actual.stdout.as_bstr(), expected.stdout.as_bstr());
        } else if expected.status.is_success() {
            assert_eq!(need, Need::FunctionBodies);
            let bodies = function_bodies(&expected.stdout);
            assert!(!bodies.is_empty());
            assert_eq!(function_bodies(&actual.stdout).as_bstr(), bodies.as_bstr());
            assert!(
                self.run_guards(),
                "a guard fails although the slices are exact"
            );
        }
        compiled.route
    }

    /// As an editor does in a pause.
    pub fn run_guards(&self) -> bool {
        let ticket = Ticket::new(Priority::Background);
        self.incremental.run_guards(&self.runner, &ticket).unwrap()
    }

    pub fn set(&mut self, text: impl Into<Vec<u8>>) {
        self.file = self.file.edited(text.into().into());
    }

    #[track_caller]
    pub fn replace(&mut self, old: &str, new: &str) {
        assert!(
            self.file.text().contains_str(old),
            "the test has no `{old}`"
        );
        self.set(self.file.text().replacen(old, new, 1));
    }

    /// Replaces the first `old`, and checks the output.
    #[track_caller]
    pub fn edit(&mut self, old: &str, new: &str) -> Route {
        self.replace(old, new);
        self.check(Need::FunctionBodies)
    }
}

pub fn spliced(functions: usize) -> Route {
    Route::Spliced { functions }
}

pub fn whole(reason: WholeReason) -> Route {
    Route::Whole(reason)
}
