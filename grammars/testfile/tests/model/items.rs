//! Items, and what they hold.

use std::fmt::Write;

use expect_test::{Expect, expect};
use wavecheck_testfile::{Item, Language, TestFile};

use crate::{IR, MIR, parse, show};

/// Describes each item, and demands the same of the text with CRLF and without its last line ending.
fn check(
    text: &str,
    language: Language,
    describe: impl Fn(&TestFile, &Item) -> Vec<String>,
    expected: Expect,
) {
    let [clean, others @ ..] = [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.trim_end().to_owned(),
    ]
    .map(|text| {
        let (file, mut actual) = (parse(&text, language), String::new());
        for item in file.items() {
            let lines = describe(&file, item);
            if !lines.is_empty() {
                writeln!(
                    actual,
                    "{:?} {}: {}",
                    item.kind(),
                    item.name().escape_ascii(),
                    lines.join(" | ")
                )
                .unwrap();
            }
        }
        actual
    });
    expected.assert_eq(&clean);
    assert_eq!(others, [clean.clone(), clean]);
}

fn code(file: &TestFile, item: &Item) -> Vec<String> {
    let lines = item.code().map(|line| show(file, line).trim().to_owned());
    lines
        .chain((!item.is_well_formed()).then(|| "ILL-FORMED".to_owned()))
        .collect()
}

fn symbols(file: &TestFile, item: &Item) -> Vec<String> {
    let mark = |is_definition| if is_definition { "=" } else { "" };
    let symbols = item.symbols().into_iter();
    symbols
        .map(|symbol| {
            format!(
                "{:?} {}{}",
                symbol.kind,
                show(file, symbol.name_range),
                mark(symbol.is_definition)
            )
        })
        .collect()
}

fn body(file: &TestFile, item: &Item) -> Vec<String> {
    let (blocks, name) = (item.blocks(), |range: Option<_>| {
        range.map_or("-".to_owned(), |range| show(file, range))
    });
    let describe = |found: wavecheck_testfile::Instruction| {
        let (label, last_word) = (blocks[found.block].label.clone(), show(file, found.range));
        format!(
            "{} {} {} ..{}",
            name(label),
            name(found.result),
            show(file, found.opcode),
            last_word.rsplit(' ').next().unwrap()
        )
    };
    item.instructions().into_iter().map(describe).collect()
}

#[test]
fn every_line_of_code_is_in_one_item_without_its_comment() {
    check(
        IR,
        Language::Ir,
        code,
        expect![[r#"
        Target triple: target triple = "amdgcn--"
        Type pair: %pair = type { i32, i32 }
        Comdat f: $f = comdat any
        Global a b: @"a\20b" = global ptr blockaddress(@f, %exit)
        Function f: define { i32 } @f(%pair %in, %pair, i32 %n) #0 comdat !dbg !0 { | call void asm "; @quoted⏎    s_nop 0", ""() | br label %exit | exit: | %p = phi i32 [ %n, %1 ], | [ %p, %exit ] | %r = tail call i32 @g(ptr @"a b") /* ; */ #1 | invoke void @g() | to label %exit unwind label %exit | }
        Declaration g: declare i32 @g(ptr)
        AttributeGroup 0: attributes #0 = { nounwind }
        Metadata 0: !0 = !DISubprogram(name: "f", scope: !1)
    "#]],
    );
    check(
        MIR,
        Language::Mir,
        code,
        expect![[r#"
        DocumentMarker : --- |
        Function f: define void @f(ptr %p) { | entry: | ret void | }
        DocumentMarker : ...
        MachineFunction f: --- | name: f | registers: | - { id: 0, class: vgpr_32 } | stack: | - { id: 0, name: p, size: 4 } | body: | | bb.0.entry: | liveins: $vgpr0 | %0 = COPY $vgpr0 | undef %wide.sub0:vreg_64 = LOAD %stack.0.p, @g, implicit-def $vcc :: (load (s32) from %ir.p) | S_BRANCH %bb.0 | ...
        MachineFunction two words: name: 'two words' | body: | | bb.0:
    "#]],
    );
}

#[test]
fn symbols_have_kinds_and_definitions() {
    check(
        IR,
        Language::Ir,
        symbols,
        expect![[r#"
        Type pair: Type pair=
        Comdat f: Comdat f=
        Global a b: Global "a\20b"= | Global f | Block exit
        Function f: Global f= | Value pair | Value in= | Value pair | Value n= | AttributeGroup 0 | Metadata 0 | Block exit | Block exit= | Value p= | Value n | Value 1 | Value p | Block exit | Value r= | Global g | Global "a b" | AttributeGroup 1 | Global g | Block exit | Block exit
        Declaration g: Global g=
        AttributeGroup 0: AttributeGroup 0=
        Metadata 0: Metadata 0= | Metadata 1
    "#]],
    );
    check(
        MIR,
        Language::Mir,
        symbols,
        expect![[r#"
        Function f: Global f= | Value p= | Block entry=
        MachineFunction f: Global f= | VirtualRegister 0 | StackObject 0= | Value p | MachineBlock 0= | Block entry | PhysicalRegister vgpr0 | VirtualRegister 0= | PhysicalRegister vgpr0 | VirtualRegister wide= | StackObject 0 | Value p | Global g | PhysicalRegister vcc= | Value p | MachineBlock 0
        MachineFunction two words: Global 'two words'= | MachineBlock 0=
    "#]],
    );
}

#[test]
fn references_leave_out_comments_strings_and_the_own_name() {
    let references = |_: &TestFile, item: &Item| {
        item.references()
            .iter()
            .map(|reference| format!("{:?} {}", reference.kind, reference.name.escape_ascii()))
            .collect()
    };
    check(
        IR,
        Language::Ir,
        references,
        expect![[r#"
        Global a b: Global f
        Function f: Global a b | Global g | AttributeGroup 0 | AttributeGroup 1 | Metadata 0 | Comdat f
        Metadata 0: Metadata 1
    "#]],
    );
    check(
        MIR,
        Language::Mir,
        references,
        expect![[r#"
        MachineFunction f: Global g
    "#]],
    );
}

#[test]
fn instructions_span_their_lines_and_know_their_block() {
    check(
        IR,
        Language::Ir,
        body,
        expect![[r#"
        Function f: - - call ..""() | - - br ..%exit | exit %p phi ..] | exit %r call ..#1 | exit - invoke ..%exit
    "#]],
    );
    check(
        MIR,
        Language::Mir,
        body,
        expect![[r#"
        Function f: entry - ret ..void
        MachineFunction f: bb.0.entry %0 COPY ..$vgpr0 | bb.0.entry %wide LOAD ..%ir.p) | bb.0.entry - S_BRANCH ..%bb.0
    "#]],
    );
}

#[test]
fn broken_code_stays_in_its_function() {
    let text = "define void @a() {\n  call void @x(i32\ndefine void @b() {\n  call void asm \"\n}\ndefine void (\n  call void @c()\n}\ndefine void @c() {\n  ret void\n}\n";
    check(
        text,
        Language::Ir,
        code,
        expect![[r#"
        Function a: define void @a() { | call void @x(i32 | ILL-FORMED
        Function b: define void @b() { | call void asm " | } | ILL-FORMED
        Function : define void ( | call void @c() | }
        Function c: define void @c() { | ret void | }
    "#]],
    );
    let file = parse(text, Language::Ir);
    assert_eq!(
        body(&file, file.functions().last().unwrap()),
        ["- - ret ..void"]
    );
}

#[test]
fn what_cannot_be_cut_out_is_not_well_formed() {
    let two_on_a_line = "!0 = !{} !1 = !{}\ndefine void @f() { ret void } declare void @g()\n";
    check(
        two_on_a_line,
        Language::Ir,
        code,
        expect![[r#"
        Metadata 0: !0 = !{} !1 = !{} | ILL-FORMED
        Function f: define void @f() { ret void } declare void @g() | ILL-FORMED
    "#]],
    );
    let documents = "name: a\nname: no_markers\n---\nname: comment_ends_body\nbody: |\n  bb.0:\n# x\n  bb.1:\n...\n---\n...\n";
    check(
        documents,
        Language::Mir,
        code,
        expect![[r#"
        MachineFunction a: name: a
        MachineFunction no_markers: name: no_markers | ILL-FORMED
        MachineFunction comment_ends_body: --- | name: comment_ends_body | body: | | bb.0: | bb.1: | ... | ILL-FORMED
        Other : --- | ...
    "#]],
    );
}

#[test]
fn only_code_changes_a_fingerprint() {
    let fingerprints = |text: &str, language| {
        parse(text, language)
            .items()
            .iter()
            .map(Item::fingerprint)
            .collect::<Vec<_>>()
    };
    for (language, text, from, to, same) in [
        (
            Language::Ir,
            IR,
            "; GFX9: v_mov",
            "\n; new\n; GFX9: s_mov",
            true,
        ),
        (Language::Ir, IR, " ; why", "", true),
        (Language::Ir, IR, "; @quoted", "; @other", false),
        (Language::Ir, IR, "*/ #1", "*/ #2", false),
        (
            Language::Mir,
            MIR,
            "; CHECK: COPY",
            "; CHECK: MOV\n    ; more",
            true,
        ),
        (Language::Mir, MIR, "# the first", "", true),
        // Each of these is an error to llc, and so no mere comment.
        (
            Language::Mir,
            MIR,
            "    ; CHECK: COPY",
            "; CHECK: COPY",
            false,
        ),
        (
            Language::Mir,
            MIR,
            "    ; CHECK: COPY",
            "    # CHECK: COPY",
            false,
        ),
    ] {
        assert_eq!(
            fingerprints(text, language) == fingerprints(&text.replace(from, to), language),
            same,
            "{to}"
        );
    }
}

#[test]
fn a_body_lies_between_the_last_braces() {
    let file = parse(
        "define { i8 } @f({ i8 } %a) prefix { i8 } { i8 1 } { ret { i8 } %a }",
        Language::Ir,
    );
    assert_eq!(
        show(&file, file.items()[0].body_range().unwrap()),
        " ret { i8 } %a "
    );
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let text = format!(
        "define void @f() {{\n  ret {}{}\n}}",
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    let file = parse(&text, Language::Ir);
    assert_eq!(file.items()[0].instructions().len(), 1);
    assert_eq!(file.syntax_errors().first(), None);
}

#[test]
fn each_line_of_a_test_for_llvm_mc_is_a_statement() {
    let text = "// RUN: llvm-mc %s | FileCheck %s\n\n  s_nop 0 // CHECK: nop\r\n// CHECK-NEXT: a\n; Note.\n.text";
    let file = parse(text, Language::Assembly);
    let names: Vec<_> = file
        .items()
        .iter()
        .map(|item| item.name().into_owned())
        .collect();
    assert_eq!(names, [&b"s_nop 0 // CHECK: nop"[..], b".text"]);
    assert_eq!(file.functions().count(), 0);
    let patterns: Vec<_> = file
        .directives(0..text.len())
        .map(|directive| &text[directive.pattern])
        .collect();
    assert_eq!(patterns, ["nop", "a"]);
    let owner = |needle| {
        file.statement_at(text.find(needle).unwrap())
            .map(Item::range)
    };
    assert_eq!(owner("CHECK-NEXT"), Some(file.items()[0].range()));
    assert_eq!(owner("RUN"), None);
}
