//! Symbols, folds, semantic tokens and hovers.

use expect_test::{Expect, expect};
use wavecheck_navigation::markdown::{code_block, code_cell, code_span, words};
use wavecheck_navigation::{TokenType, document_symbols, folds, hover, semantic_tokens};

use crate::{IR, MIR, fixture, marked_lines, place, with_either_line_ending};

#[test]
fn symbols_hold_their_blocks() {
    let lines = [IR, MIR]
        .into_iter()
        .flat_map(|text| document_symbols(&fixture(text).0))
        .map(|symbol| {
            let blocks: String = symbol
                .children
                .iter()
                .map(|block| format!(" {}", block.name))
                .collect();
            format!("{:?} {}{blocks}\n", symbol.kind, symbol.name)
        });
    expect![[r#"
        Type %cell
        Global @table
        Global @resume
        Function @count entry loop done
        Function @numbered 4
        Declaration @llvm.amdgcn.workitem.id.x
        AttributeGroup #0
        Metadata !named
        Function @spill entry exit
        Function spill bb.0.entry bb.1
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn each_prefix_folds_alone_unless_they_interleave() {
    let text = "\
; RUN: FileCheck --check-prefixes=A,B %s
; Prose.
; A: one
; B: two
; A: three
define void @f() {
; A-LABEL: f:
; A-NEXT: x
;
; B-LABEL: f:
; B: y
entry:
  ret void ; A: trailing
}
";
    let actual = with_either_line_ending(text, |text| {
        let (file, _) = fixture(text);
        let line = |offset: usize| text[..offset].matches('\n').count() + 1;
        let folds = folds(&file).into_iter().map(|fold| {
            format!(
                "{:?} {}-{}\n",
                fold.kind,
                line(fold.range.start),
                line(fold.range.end)
            )
        });
        folds.collect()
    });
    expect![[r#"
        Comment 1-2
        Checks 3-5
        Code 6-14
        Checks 7-9
        Checks 10-11
        Code 12-13
    "#]]
    .assert_eq(&actual);
}

fn check_tokens(text: &str, from: &str, to: &str, expected: Expect) {
    let (file, _) = fixture(text);
    let tokens = semantic_tokens(
        &file,
        text.find(from).unwrap()..text.find(to).unwrap() + to.len(),
    );
    let tag = |kind: TokenType, is_definition| {
        format!(
            "{}{} ",
            &kind.name()[..3],
            if is_definition { "=" } else { "" }
        )
    };
    expected.assert_eq(&marked_lines(
        &file,
        tokens
            .into_iter()
            .map(|token| (tag(token.kind, token.is_definition), token.range)),
    ));
}

#[test]
fn tokens_cover_only_the_lines_asked_for() {
    check_tokens(
        IR,
        "loop: ;",
        "%next =",
        expect![[r#"
        «lab= loop»: «com ; %loop in a comment»
        «var= %i» = «key phi» «typ i32» [ «num 0», «lab %entry» ], [ «var %next», «lab %loop» ]
        «var= %next» = «key add» «typ i32» «var %i», «num 1»
    "#]],
    );
    check_tokens(
        MIR,
        "bb.0.entry",
        "G_FRAME",
        expect![[r#"
        «lab= bb.0».«lab entry»:
        «mod liveins»: «pro $vgpr0»
        «var= %0» = «key COPY» «pro $vgpr0»
        «var= %1»:«typ _»(«typ p5») = «key G_FRAME_INDEX» «var %stack.0».«var slot»
    "#]],
    );
}

#[test]
fn enabled_directives_stand_out_from_comments() {
    let text = "; RUN: llc -mcpu=gfx900 < %s | FileCheck -check-prefix=A %s\n; A-NEXT: v [[R:v.]], {{.*}}\n; OFF: [[R]]\n";
    check_tokens(
        text,
        "; RUN",
        "OFF",
        expect![[r#"
        ; «key RUN:» «fun llc» «par -mcpu=»gfx900 < %s | «fun FileCheck» «par -check-prefix=»«mac= A» %s
        ; «mac A»«key -NEXT:» «str v »«ope [[»«var= R»«ope :»«reg v.»«ope ]]»«str , »«reg {{.*}}»
        «com ; OFF: [[R]]»
    "#]],
    );
}

#[test]
fn the_legend_is_in_the_order_of_the_numbers() {
    assert!(
        TokenType::ALL
            .iter()
            .enumerate()
            .all(|(index, kind)| *kind as usize == index)
    );
}

fn check_hovers(text: &str, cursors: &[&str], expected: Expect) {
    let hovers = cursors.iter().map(|cursor| {
        let (file, offset) = fixture(&place(text, cursor));
        hover(&file, offset).map_or("nothing\n".to_owned(), |found| {
            format!(
                "«{}» {}",
                file.text()[found.range].escape_ascii(),
                found.markdown
            )
        })
    });
    expected.assert_eq(&hovers.collect::<String>());
}

#[test]
fn hovers_say_what_a_number_stands_for() {
    check_hovers(
        IR,
        &[
            "addrspace($01)",
            "poison) #$00",
            "!note !$01",
            "add i32 %i, $01",
        ],
        expect![[r#"
        «addrspace(1)» AMDGPU address space 1: **global**

        Device memory, shared by all work-items. 64-bit pointers.
        «#0» ```llvm
        attributes #0 = { nounwind }
        ```
        «!1» ````llvm
        !1 = !{!0, !"```"}
        !0 = !{i32 0, i32 64}
        ````
        nothing
    "#]],
    );
    check_hovers(
        MIR,
        &["(p$05)", "%ir.out, addr$0space 1"],
        expect![[r#"
        «p5» AMDGPU address space 5: **private**

        Scratch memory, one per work-item: the stack. 32-bit pointers.
        «addrspace 1» AMDGPU address space 1: **global**

        Device memory, shared by all work-items. 64-bit pointers.
    "#]],
    );
    check_hovers(
        "declare void @f(ptr addrspace(99)) #3",
        &["9$09", "#$03"],
        expect![[r#"
        «addrspace(99)» AMDGPU gives address space 99 no meaning of its own.
        «#3» `#3` is not defined, so it adds no attributes.
    "#]],
    );
}

#[test]
fn a_code_span_cannot_be_closed_from_inside() {
    assert_eq!(code_span("`a`` [x](y)\n\n<b>"), "``` `a`` [x](y)  <b> ```");
}

#[test]
fn a_code_block_holds_no_control_characters() {
    assert_eq!(
        code_block("sh", "a\x1b[2J\r```\n\tb\r\n"),
        "````sh\na [2J ```\n\tb\n````\n"
    );
}

#[test]
fn words_make_no_markup_and_end_no_cell() {
    assert_eq!(code_cell("a\\|b"), "`a\\¦b`");
    assert_eq!(
        ["gfx900 (+xnack)", "a_b_|*c*", ""].map(words),
        ["gfx900 (+xnack)", "`a_b_¦*c*`", "`  `"]
    );
}
