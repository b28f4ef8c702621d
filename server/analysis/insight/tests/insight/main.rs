//! Hovers, lenses and views of small tests with a `$0` cursor, compiled by LLVM's own tools.

mod code;
mod directives;
mod text;
mod views;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use expect_test::Expect;
use wavecheck_check::{Compiler, Test};
use wavecheck_insight::{Insight, ProbeCache, Probes, Results};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_testfile::{Language, TestFile};

const TWO_RUNS: &str = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=GCN,GFX9 %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -global-isel < %s | FileCheck -check-prefixes=GCN,GFX11 %s
";
const ONE_RUN: &str = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s\n";

static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
    let bin = std::env::var_os("WAVECHECK_TEST_LLVM_BIN");
    let bin = bin.expect("WAVECHECK_TEST_LLVM_BIN names LLVM's tools; scripts/test sets it");
    Compiler::in_directory(bin.as_ref()).unwrap()
});

struct Fixture {
    test: Test,
    results: Results,
    cursor: usize,
    cache: ProbeCache,
    ticket: Ticket,
}

impl Fixture {
    /// A test whose comments start with `#` is MIR, and one with `//` is assembly.
    fn new(runs: &str, code: &str) -> Fixture {
        let text = format!("{runs}{code}");
        let path = Path::new(if text.starts_with('#') {
            "/my tests/a.mir"
        } else if text.starts_with("//") {
            "/my tests/a.s"
        } else {
            "/my tests/a.ll"
        });
        let file = TestFile::parse(text.replace("$0", "").into(), Language::of_path(path));
        let (test, ticket) = (
            Test::new(path, file, COMPILER.clone()),
            Ticket::new(Priority::Foreground),
        );
        Fixture {
            results: Results::new(test.clone(), Arc::new(test.check(&ticket).unwrap())),
            test,
            cursor: text.find("$0").unwrap_or(0),
            cache: ProbeCache::default(),
            ticket,
        }
    }

    fn insight(&self) -> Insight<'_> {
        Insight {
            file: self.test.file(),
            results: &self.results,
            is_stale: false,
            probes: Probes::running(&self.cache, &self.ticket),
        }
    }

    fn hover(&self) -> String {
        self.insight().hover(self.cursor).expect("a hover").markdown
    }
}

fn check_hover(runs: &str, code: &str, expect: Expect) {
    expect.assert_eq(&Fixture::new(runs, code).hover());
}
