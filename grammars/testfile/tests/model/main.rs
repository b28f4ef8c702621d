//! Tests of the grammars and of the model on top of them.

mod directives;
mod editing;
mod grammars;
mod items;

use std::ops::Range;

use wavecheck_testfile::{Language, TestFile};

const IR: &str = r#"; RUN: llc < %s | FileCheck --check-prefixes=GCN,GFX9 %s
target triple = "amdgcn--"
%pair = type { i32, i32 }
$f = comdat any
@"a\20b" = global ptr blockaddress(@f, %exit) ; not @hidden

; GCN-LABEL: f:
define { i32 } @f(%pair %in, %pair, i32 %n) #0 comdat !dbg !0 {
; GFX9: v_mov [[REG:v[0-9]+]]
  call void asm "; @quoted
    s_nop 0", ""()
  br label %exit
exit: ; preds = %1
  %p = phi i32 [ %n, %1 ],
               [ %p, %exit ]
  %r = tail call i32 @g(ptr @"a b") /* ; */ #1 ; why
  invoke void @g()
      to label %exit unwind label %exit
}

declare i32 @g(ptr)
attributes #0 = { nounwind }
!0 = !DISubprogram(name: "f", scope: !1)
"#;

const MIR: &str = r#"# RUN: llc -run-pass=none -o - %s | FileCheck %s
--- |
  ; CHECK: define
  define void @f(ptr %p) {
  entry:
    ret void
  }
...
---
name: f # the first
registers:
  - { id: 0, class: vgpr_32 }
stack:
  - { id: 0, name: p, size: 4 }
body: |
  bb.0.entry:
    ; CHECK: COPY
    liveins: $vgpr0
    %0 = COPY $vgpr0 ; in
    undef %wide.sub0:vreg_64 = LOAD %stack.0.p, @g, implicit-def $vcc :: (load (s32) from %ir.p)
    S_BRANCH %bb.0
...
# CHECK: name: two words
name: 'two words'
body: |
  bb.0:
"#;

fn parse(text: &str, language: Language) -> TestFile {
    TestFile::parse(text.to_owned().into(), language)
}

fn show(file: &TestFile, range: Range<usize>) -> String {
    String::from_utf8_lossy(&file.text()[range])
        .replace("\r\n", "\n")
        .replace('\n', "⏎")
}
