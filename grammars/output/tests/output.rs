//! The model on texts of our own. `compiler/incremental` tries it on a real compiler's.

use wavecheck_output::{
    Instruction, Message, Severity, Syntax, functions, ir_functions, registers,
};

#[test]
fn assembly_without_comments_is_cut_at_labels_and_an_alias_is_no_function() {
    let text = "\t.type\talias,@function\n.set alias, k\n\t.type\t.Lf,@function\n.Lf:\n\ts_nop 0\n.Lfunc_end0:\n\
                \t.type\t\"k k\",@function\n\"k k\":\n\ts_endpgm\n\t.section\t.rodata\n.Lfunc_end1:\n";
    let found = functions(text.as_bytes()).into_iter();
    let found: Vec<_> = found
        .map(|it| [&text[it.name], &text[it.symbol], &text[it.body]])
        .collect();
    assert_eq!(
        found,
        [
            ["f", ".Lf", "\ts_nop 0\n"],
            ["k k", "\"k k\"", "\ts_endpgm\n"]
        ]
    );
}

#[test]
fn mir_has_documents_and_embedded_ir() {
    let text = "--- |\n  define { i32 } @f() {\n    ret void\n  }\n...\n---\nname:  'f'\nbody: |\n  bb.0:\n...\n";
    let found = [ir_functions(text.as_bytes()), functions(text.as_bytes())].concat();
    let found: Vec<_> = found
        .into_iter()
        .map(|it| [&text[it.name], &text[it.body]])
        .collect();
    assert_eq!(found, [["f", "    ret void\n"], ["f", "  bb.0:\n"]]);
    for length in 0..text.len() {
        assert_eq!(functions(&text.as_bytes()[..length]), []);
    }
}

#[test]
fn instructions_have_results_an_opcode_and_operands() {
    let parts = |line, syntax| {
        let it = Instruction::parse(line, syntax);
        format!(
            "{}|{}|{}",
            it.results,
            it.opcode,
            Vec::from_iter(it.operand_list()).join("|")
        )
    };
    assert_eq!(
        parts(
            "\tv_pk_add v0, -v[1:2] op_sel:[0,1] ; a, b",
            Syntax::Assembly
        ),
        "|v_pk_add|v0|-v[1:2] op_sel:[0,1]"
    );
    assert_eq!(
        parts("  dead $vcc, %1:_(s32) = nsw G_ADD %2, %3", Syntax::Mir),
        "dead $vcc, %1:_(s32)|G_ADD|%2|%3"
    );
}

#[test]
fn registers_are_told_from_types_and_modifiers() {
    let found = |line: &'static str| Vec::from_iter(registers(line).map(|it| &line[it.range]));
    assert_eq!(
        found("v_add a16, -|v1.h|, sext(s2), s[4:7] a16 src0_sel:1"),
        ["a16", "v1", "s2", "s[4:7]"]
    );
    assert_eq!(
        found("$vgpr0_vgpr1 = COPY %0(<2 x s16>), %1(s32)"),
        ["vgpr0", "vgpr1"]
    );
}

#[test]
fn messages_have_a_severity_a_place_and_a_function() {
    use Severity::*;
    for (line, expected) in [
        (
            "llc: error: llc: a b.ll:3:7: error: expected type",
            (Error, Some(("a b.ll", 3, 7)), None, "expected type"),
        ),
        (
            "error: <unknown>:0:0: in function f void (i32): no",
            (Error, None, Some("f"), "no"),
        ),
        (
            "warning: <inline asm>:1:2: odd error: 1",
            (Warning, None, None, "odd error: 1"),
        ),
        (
            "remark: <unknown>:0:0: unable (in function: g)",
            (Remark, None, Some("g"), "unable (in function: g)"),
        ),
    ] {
        let message = Message::parse(line).unwrap();
        let place = message
            .position
            .as_ref()
            .map(|it| (&*it.file, it.line, it.column));
        assert_eq!(
            (message.severity, place, message.function, message.text),
            expected
        );
    }
    assert_eq!(Message::parse("  call void @on_error: "), None);
}

#[test]
fn a_verifiers_pass_and_first_error_are_found_however_long_the_function_is() {
    let error = |what: &str| format!("\n*** Bad machine code: {what} ***\n- function:    f\n");
    let (function, others) = ("  S_NOP 0\n".repeat(50_000), error("later").repeat(10_000));
    let printed = format!(
        "\n# After Early Tail Duplication\n{function}{}{others}",
        error("first")
    );
    let failure = wavecheck_output::Failure::read(b"", printed.as_bytes(), "an abort", true);
    assert_eq!(failure.message, "bad machine code: first");
    assert_eq!(failure.details, ["found after Early Tail Duplication"]);
}
