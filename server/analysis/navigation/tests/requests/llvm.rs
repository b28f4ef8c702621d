//! LLVM's own tools accept whatever a rename produces.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use wavecheck_navigation::rename;
use wavecheck_script::apply;

use crate::{IR, MIR, VARIABLES, fixture};

/// Every different text that a rename to one of `names` yields, and `text` itself.
fn renamings(text: &str, names: &[&str]) -> BTreeSet<Vec<u8>> {
    let (file, _) = fixture(text);
    let edits = (0..text.len()).flat_map(|offset| names.iter().map(move |name| (offset, name)));
    let edits = edits
        .filter_map(|(offset, name)| rename(&file, offset, name).ok())
        .chain([Vec::new()]);
    let texts: BTreeSet<_> = edits.map(|edits| apply(file.text(), &edits)).collect();
    assert!(
        texts.len() > 10,
        "only {} renames were allowed",
        texts.len()
    );
    texts
}

fn assert_accepts(tool: &str, args: &[&str], text: &[u8]) {
    let bin = std::env::var_os("WAVECHECK_TEST_LLVM_BIN")
        .expect("set WAVECHECK_TEST_LLVM_BIN to the directory of llc and FileCheck");
    let test = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&test, text).unwrap();
    let output = Command::new(PathBuf::from(bin).join(tool))
        .args(args)
        .arg(test.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}\n{}",
        String::from_utf8_lossy(&output.stderr),
        String::from_utf8_lossy(text)
    );
}

#[test]
fn llc_reads_renamed_ir() {
    for text in renamings(IR, &["fresh", "next", "1"]) {
        assert_accepts(
            "llc",
            &[
                "-mtriple=amdgcn",
                "-stop-after=pre-isel-intrinsic-lowering",
                "-o",
                "-",
            ],
            &text,
        );
    }
}

#[test]
fn llc_reads_renamed_mir() {
    for text in renamings(MIR, &["fresh", "exit", "ir", "1", "9"]) {
        assert_accepts(
            "llc",
            &[
                "-mtriple=amdgcn",
                "-mcpu=gfx900",
                "-x",
                "mir",
                "-run-pass=none",
                "-o",
                "-",
            ],
            &text,
        );
    }
}

#[test]
fn filecheck_passes_after_a_rename_of_a_variable_or_prefix() {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, "g k1\nfirst\none v1\ntwo v1\nuse v1 s1\nagain v1 s1 4\nv1!\nstep 5 v2\nlast 5\nsecond\nfresh v3 v3 k1\n").unwrap();
    for text in renamings(VARIABLES, &["FRESH", "REG", "OTHER", "N", "$KEPT", "TWO"]) {
        for run in str::from_utf8(&text)
            .unwrap()
            .lines()
            .filter_map(|line| line.strip_prefix("; RUN: FileCheck "))
        {
            let mut args: Vec<_> = run.split(' ').filter(|arg| *arg != "%s").collect();
            args.extend(["--input-file", input.path().to_str().unwrap()]);
            assert_accepts("FileCheck", &args, &text);
        }
    }
}
