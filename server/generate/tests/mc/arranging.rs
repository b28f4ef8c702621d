//! `--sort`, `--unique` and templates.

use wavecheck_generate::{Options, Refusal};

use crate::fixture::*;

fn test(statements: &str) -> String {
    format!("// RUN: {MC} -mcpu=gfx900 -show-encoding %s | FileCheck %s\n\n{statements}")
}

fn statements(test: &str) -> Vec<&str> {
    test.lines()
        .filter(|line| !line.is_empty() && !line.starts_with(['/', '#']))
        .collect()
}

#[test]
fn statements_move_with_their_checks() {
    let (test, options) = (
        test("s_nop 2\n\ns_nop 1\n\ns_nop 2\n"),
        options(22, &["--sort", "--unique"]),
    );
    let new = updated(&test, &options);
    assert!(
        new.lines()
            .next()
            .unwrap()
            .ends_with("UTC_ARGS: --unique --sort --version 6"),
        "{new}"
    );
    assert_eq!(statements(&new), ["s_nop 1", "s_nop 2"]);
    assert_eq!(update(&test, &forced(options)).0, new);
}

#[test]
fn a_paragraph_that_only_starts_alike_is_no_duplicate() {
    let (test, options) = (
        test("s_nop 1\n\ns_nop 1\ns_nop 2\n"),
        options(22, &["--unique"]),
    );
    assert_eq!(
        statements(&updated(&test, &options)),
        ["s_nop 1", "s_nop 1", "s_nop 2"]
    );
    assert_eq!(statements(&update(&test, &forced(options)).0), ["s_nop 1"]);
}

#[test]
fn a_check_that_depends_on_the_order_prevents_sorting() {
    let old = updated(&test("s_nop 2\n\ns_nop 1\n"), &options(22, &[])) + "// CHECK-NOT: s_nop 2\n";
    assert_eq!(
        statements(&updated(&old, &options(22, &["--sort"]))),
        ["s_nop 2", "s_nop 1"]
    );
}

#[test]
fn machine_code_is_sorted_by_its_instructions() {
    let test = format!(
        "# RUN: {MC} -mcpu=gfx900 -disassemble -show-encoding %s | FileCheck %s\n\n0x00,0x03,0x00,0x7e\n\n0x01,0x00,0x80,0xbf\n"
    );
    assert_eq!(
        statements(&updated(&test, &options(22, &["--sort"]))),
        ["0x01,0x00,0x80,0xbf", "0x00,0x03,0x00,0x7e"]
    );
    assert!(matches!(
        plan(&test, &options(21, &["--sort"])),
        Err(Refusal::BadFlag { .. })
    ));
}

const TEMPLATE: &str = "\
//  INSTS=
//      v_add_f32 v0, SRC, v1 # Any source.
//      s_endpgm
//
//  SRC=
//      v2
//      s2
";

#[test]
fn a_template_gives_the_statements() {
    let new = updated(&test(TEMPLATE), &options(22, &[]));
    assert_eq!(
        statements(&new),
        ["v_add_f32 v0, v2, v1", "v_add_f32 v0, s2, v1", "s_endpgm"]
    );
    assert!(new.contains(TEMPLATE), "{new}");
    assert_eq!(update(&new, &forced(options(22, &[]))).0, new);

    // A save knows of no changed statement here.
    let only = Options {
        only: Some([].into()),
        ..options(22, &[])
    };
    let edit = |test: &str| test.replace("//      s2", "//      1.0");
    assert_eq!(
        updated(&edit(&new), &only),
        updated(&edit(&test(TEMPLATE)), &options(22, &[]))
    );
}

#[test]
fn a_broken_template_is_named() {
    let line = |template: String| match plan(&test(&template), &options(22, &[])) {
        Err(Refusal::BadTemplate { range, .. }) => test(&template)[range].to_owned(),
        _ => panic!("{template} is accepted"),
    };
    assert_eq!(line(TEMPLATE.replace("      s2", "   s2")), "//   s2");
    assert_eq!(line(TEMPLATE.replace("  s2", "  -SRC")), "//  INSTS=");
}
