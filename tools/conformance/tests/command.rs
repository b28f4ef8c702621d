//! The command passes what agrees with LLVM, and catches what does not.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use tempfile::TempDir;

const TEST: &str = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; CHECK-LABEL: twice:
; CHECK: v_add_f32_e32 [[SUM:v[0-9]+]], v0, v0
; CHECK-NEXT: s_setpc_b64
define float @twice(float %x) {
  %sum = fadd float %x, %x
  ret float %sum
}
";

/// Passes every test and every FileCheck call.
const YES_MAN: &str = r#"#!/bin/sh
[ "$1" != check ] || echo '{"path": "twice.ll", "verdict": "pass"}'
"#;

struct Corpus(TempDir);

impl Corpus {
    fn new() -> Corpus {
        let corpus = Corpus(TempDir::new().unwrap());
        corpus.write("AMDGPU/twice.ll", TEST);
        corpus.write("yes-man", YES_MAN);
        fs::set_permissions(
            corpus.0.path().join("yes-man"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        corpus
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    fn expect(&self, parts: &str, code: i32, excerpt: &str) {
        let llvm_bin = std::env::var_os("WAVECHECK_TEST_LLVM_BIN").expect(
            "set WAVECHECK_TEST_LLVM_BIN to a directory that holds LLVM's llc and FileCheck",
        );
        let output = Command::new(env!("CARGO_BIN_EXE_wavecheck-conformance"))
            .current_dir(&self.0)
            .args([
                "--tests=.",
                "--wavecheck=yes-man",
                "--mutations=25",
                "--only",
                parts,
                "--llvm-bin",
            ])
            .arg(llvm_bin)
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(code) && text.contains(excerpt),
            "{}\n{text}",
            output.status
        );
    }
}

#[test]
fn agreements_and_disagreements_decide_the_exit_code() {
    let corpus = Corpus::new();
    corpus.expect("grammar,mutations", 0, "25 of 25 mutations");
    corpus.expect("script-suite", 2, "neither the corpus nor a checkout");

    corpus.write("results.tsv", "path\tlit\ntwice.ll\tpass\n");
    corpus.expect("verdicts", 0, "1 of 1 tests");
    corpus.write("results.tsv", "path\tlit\ntwice.ll\tfail\n");
    corpus.expect("verdicts", 1, "DIFFERS twice.ll");

    corpus.write(
        "FileCheck/absent.txt",
        "RUN: echo a | not FileCheck %s\nCHECK: b\n",
    );
    corpus.expect(
        "filecheck-suite",
        1,
        "DIFFERS absent.txt:1: exit status 0, but FileCheck's is 1",
    );
}
