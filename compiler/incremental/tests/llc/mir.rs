//! Splicing MIR, and slicing it.

use bstr::ByteSlice;
use wavecheck_incremental::{Need, WholeReason};

use crate::document::{Document, HSA, loops, spliced, whole};

const PASS: &str = "llc -mtriple=amdgcn -mcpu=gfx900 -x mir -run-pass=si-fold-operands";

fn function(name: &str, value: u32) -> String {
    format!(
        "---
name: {name}
tracksRegLiveness: true
# CHECK: body:
body: |
  bb.0:
    ; CHECK-LABEL: name: {name}
    %0:sreg_32 = S_MOV_B32 {value}
    $sgpr0 = COPY %0
    S_ENDPGM 0, implicit $sgpr0
...
"
    )
}

fn functions() -> String {
    [function("a", 11), function("b", 22), function("c", 33)].concat()
}

const MODULE: &str = "--- |
  define void @c() { ret void }
  define void @b() #0 { ret void }
  define void @a() { ret void }
  attributes #0 = { nounwind }
...
";

#[test]
fn documents_are_sliced() {
    let mut document = Document::open(PASS, &functions());
    assert_eq!(document.edit("22", "23"), spliced(1));
    assert_eq!(document.edit("name: c", "name: d"), spliced(1));
    assert_eq!(document.edit(&function("a", 11), ""), spliced(0));
    assert_eq!(document.jobs(), 3);
}

#[test]
fn a_document_is_sliced_with_its_ir_and_printed_in_the_order_of_the_ir() {
    let mut document = Document::open(PASS, &[MODULE, &functions()].concat());
    assert_eq!(document.edit("11", "12"), spliced(1));
    assert_eq!(
        document.edit("nounwind", "\"amdgpu-ieee\"=\"false\""),
        spliced(1)
    );
}

#[test]
fn documents_without_markers_are_sliced() {
    let text = [
        function("a", 11).replace("...\n", ""),
        function("b", 22),
        function("c", 33).replace("---\n", ""),
    ];
    let mut document = Document::open(
        PASS,
        &[&text.concat(), "...\n", &function("d", 44)].concat(),
    );
    document.replace("11", "12");
    assert_eq!(document.edit("33", "34"), spliced(2));
}

#[test]
fn assembly_from_mir_numbers_blocks_by_document() {
    let branching = |name: &str| {
        format!(
            "---\nname: {name}\nbody: |\n  bb.0:\n    S_NOP 1\n  bb.1:\n    S_BRANCH %bb.1\n...\n"
        )
    };
    let command = "llc -mtriple=amdgcn -mcpu=gfx900 -x mir -start-before=branch-relaxation";
    let text = [MODULE, &branching("a"), &branching("b"), &branching("c")].concat();
    let mut document = Document::open(command, &text);
    assert_eq!(document.edit("S_NOP 1", "S_NOP 2"), spliced(1));
    assert!(document.expected().stdout.contains_str(".LBB2_1"));
}

#[test]
fn mir_from_ir_is_spliced() {
    let mut document = Document::open(&format!("{HSA} -stop-after=finalize-isel"), &loops(3));
    assert_eq!(document.edit("%i, 101", "%i, 7"), spliced(1));
}

#[test]
fn remarks_go_with_their_function() {
    let illegal = |name: &str| {
        let body = "    %0:_(s32) = COPY $vgpr0\n    %1:_(s32) = G_FTAN %0\n    $vgpr0 = COPY %1";
        format!("---\nname: {name}\nbody: |\n  bb.0:\n{body}\n...\n")
    };
    let command = "llc -mtriple=amdgcn -mcpu=gfx900 -x mir -run-pass=legalizer -global-isel-abort=2 -pass-remarks-missed=gisel.*";
    let mut document = Document::open(
        command,
        &[illegal("a"), illegal("b"), illegal("c")].concat(),
    );
    assert_eq!(document.edit("G_FTAN", "G_FNEG"), spliced(1));
    assert_eq!(document.edit("name: b", "name: d"), spliced(1));
    assert!(document.expected().stderr.contains_str("(in function: d)"));
}

#[test]
fn comments_that_yaml_trips_over_are_not_hidden_from_it() {
    let cases = [
        ("  bb.0:", "      ; deeper than the code\n  bb.0:"),
        ("  bb.0:", "      \n  bb.0:"),
        ("name: a", "name: 'a\n# closed by a comment's quote"),
        ("body: |", "body:"),
        ("    S_ENDPGM", "# ends the body\n    S_ENDPGM"),
        ("    S_ENDPGM", "; ends the body\n    S_ENDPGM"),
        ("$sgpr0\n...\n", "$sgpr0\n    # part of the body\n"),
        ("$sgpr0\n...\n---\n", "$sgpr0\n"),
        (
            "  define void @c",
            "    ; deeper than the code\n  define void @c",
        ),
        ("  define void @a", "# ends the module\n  define void @a"),
    ];
    let text = [MODULE, &functions()].concat();
    let mut document = Document::open(PASS, &text);
    for (old, new) in cases {
        document.set(text.as_str());
        document.replace(old, new);
        assert!(!document.expected().status.is_success(), "{new}");
        assert_eq!(
            document.check(Need::FunctionBodies),
            whole(WholeReason::SignificantComments),
            "{new}"
        );
    }
}

#[test]
fn float_options_linger_where_instruction_selection_does_not_reset_them() {
    let module = MODULE.replace("nounwind", "\"no-nans-fp-math\"=\"true\"");
    let mut document = Document::open(PASS, &(module + &functions()));
    assert_eq!(document.edit("11", "12"), whole(WholeReason::FloatOptions));
}

#[test]
fn a_function_without_a_document_is_not_sliced() {
    let command = PASS.replace("si-fold-operands", "none");
    let mut document = Document::open(&command, &[MODULE, &functions()].concat());
    assert_eq!(
        document.edit(&function("b", 22), ""),
        whole(WholeReason::MissingDocument)
    );
}
