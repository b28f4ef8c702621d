//! The text of IR checks under each version and flag.

use expect_test::expect;

use crate::fixture::*;

#[test]
fn version_1_checks_only_the_name() {
    case("", F, LOOP).check(expect![[r#"
        define void @f() {
        ; CHECK-LABEL: @f(
        ; CHECK-NEXT:  entry:
        ; CHECK-NEXT:    br label [[TMP0:%.*]]
        ; CHECK:       0:
        ; CHECK-NEXT:    [[DOTI:%.*]] = phi i32 [ 0, [[ENTRY:%.*]] ], [ [[TMP1:%.*]], [[TMP0]] ]
        ; CHECK-NEXT:    [[TMP1]] = call i32 @g(i32 [[DOTI]], i32 [[N:%.*]]) #[[ATTR0:[0-9]+]]
        ; CHECK-NEXT:    br label [[TMP0]], !llvm.loop [[LOOP1:![0-9]+]]
        ;
          ret void
        }
    "#]]);
}

#[test]
fn signature_and_attributes() {
    case(
        "--function-signature --scrub-attributes --check-attributes",
        F,
        LOOP,
    )
    .check(expect![[r#"
        define void @f() {
        ; CHECK: Function Attrs: nounwind
        ; CHECK-LABEL: define {{[^@]+}}@f
        ; CHECK-SAME: (i32 [[N:%.*]]) #[[ATTR0:[0-9]+]] {{.*}}{
        ; CHECK-NEXT:  entry:
        ; CHECK-NEXT:    br label [[TMP0:%.*]]
        ; CHECK:       0:
        ; CHECK-NEXT:    [[DOTI:%.*]] = phi i32 [ 0, [[ENTRY:%.*]] ], [ [[TMP1:%.*]], [[TMP0]] ]
        ; CHECK-NEXT:    [[TMP1]] = call i32 @g(i32 [[DOTI]], i32 [[N]])
        ; CHECK-NEXT:    br label [[TMP0]], !llvm.loop [[LOOP1:![0-9]+]]
        ;
          ret void
        }
    "#]]);
}

#[test]
fn version_3_keeps_the_parenthesis_in_the_label() {
    assert!(
        case("--version 2", F, LOOP)
            .updated()
            .contains("define i32 @f\n; CHECK-SAME: (i32")
    );
    assert!(
        case("--version 3", F, LOOP)
            .updated()
            .contains("define i32 @f(\n; CHECK-SAME: i32")
    );
}

#[test]
fn version_5_captures_labels_and_reachable_metadata() {
    case("--version 5", F, LOOP).check(expect![[r#"
        define void @f() {
        ; CHECK-LABEL: define i32 @f(
        ; CHECK-SAME: i32 [[N:%.*]]) #[[ATTR0:[0-9]+]] !prof [[PROF0:![0-9]+]] {
        ; CHECK-NEXT:  [[ENTRY:.*]]:
        ; CHECK-NEXT:    br label %[[BB0:.*]]
        ; CHECK:       [[BB0]]:
        ; CHECK-NEXT:    [[DOTI:%.*]] = phi i32 [ 0, %[[ENTRY]] ], [ [[TMP1:%.*]], %[[BB0]] ]
        ; CHECK-NEXT:    [[TMP1]] = call i32 @g(i32 [[DOTI]], i32 [[N]]) #[[ATTR0]]
        ; CHECK-NEXT:    br label %[[BB0]], !llvm.loop [[LOOP1:![0-9]+]]
        ;
          ret void
        }
        ;.
        ; CHECK: [[PROF0]] = !{!"function_entry_count", i64 1}
        ; CHECK: [[LOOP1]] = distinct !{[[LOOP1]], [[META2:![0-9]+]]}
        ; CHECK: [[META2]] = !{!"llvm.loop.mustprogress"}
        ;.
    "#]]);
}

#[test]
fn version_6_names_access_tags_by_type() {
    let output = "\
define void @f(ptr %p) {
  store i32 0, ptr %p, !tbaa !0
  store ptr null, ptr %p, !tbaa !2
  ret void
}
!0 = !{!1, !1, i64 0}
!1 = !{!\"long long\"}
!2 = !{!3, !3, i64 0}
!3 = !{!\"p1 omnipotent char\"}
";
    case("--version 6", F, output).llvm(22).check(expect![[r#"
        define void @f() {
        ; CHECK-LABEL: define void @f(
        ; CHECK-SAME: ptr [[P:%.*]]) {
        ; CHECK-NEXT:    store i32 0, ptr [[P]], !tbaa [[LONG_LONG_TBAA0:![0-9]+]]
        ; CHECK-NEXT:    store ptr null, ptr [[P]], !tbaa [[CHARPTR_TBAA2:![0-9]+]]
        ; CHECK-NEXT:    ret void
        ;
          ret void
        }
        ;.
        ; CHECK: [[LONG_LONG_TBAA0]] = !{[[META1:![0-9]+]], [[META1]], i64 0}
        ; CHECK: [[META1]] = !{!"long long"}
        ; CHECK: [[CHARPTR_TBAA2]] = !{[[META3:![0-9]+]], [[META3]], i64 0}
        ; CHECK: [[META3]] = !{!"p1 omnipotent char"}
        ;.
    "#]]);
}

#[test]
fn version_7_checks_blank_lines_and_indents_cases() {
    let source = "\
define void @f(i8 %x) {
\tswitch i8 %x, label %end [
 i8 1, label %end
 ]

end:
  ret void
}
";
    let output = source.replace("\t", "  ");
    case("--version 7", source, &output)
        .llvm(22)
        .check(expect![[r#"
            define void @f(i8 %x) {
            ; CHECK-LABEL: define void @f(
            ; CHECK-SAME: i8 [[X:%.*]]) {
            ; CHECK-NEXT:    switch i8 [[X]], label %[[END:.*]] [
            ; CHECK-NEXT:   i8 1, label %[[END]]
            ; CHECK-NEXT:   ]
            ; CHECK-EMPTY:
            ; CHECK-NEXT:  [[END]]:
            ; CHECK-NEXT:    ret void
            ;
              switch i8 %x, label %end [
                i8 1, label %end
              ]

            end:
              ret void
            }
        "#]]);
}

#[test]
fn comments_on_instructions() {
    let output = "\
define void @f(ptr %p) {
a:
; 1 = MemoryDef(liveOnEntry)
  store i8 0, ptr %p ; of %p
  br label %b

b:  ; preds = %a
  ret void
}
";
    case("--check-inst-comments --version 6", F, output)
        .llvm(22)
        .check(expect![[r#"
            define void @f() {
            ; CHECK-LABEL: define void @f(
            ; CHECK-SAME: ptr [[P:%.*]]) {
            ; CHECK-NEXT:  [[A:.*:]]
            ; CHECK-NEXT:  ; 1 = MemoryDef(liveOnEntry)
            ; CHECK-NEXT:    store i8 0, ptr [[P]] ; of [[P]]
            ; CHECK-NEXT:    br label %[[B:.*]]
            ; CHECK:       [[B]]:
            ; CHECK-NEXT:    ret void
            ;
              ret void
            }
        "#]]);
}

const GLOBALS: &str = "\
@mask = constant i32 255
@0 = global ptr @mask
@last = global ptr @0, !type !0

define void @f() #0 {
  store i8 0, ptr @0, align 1
  ret void
}

attributes #0 = { nounwind }

!0 = !{!\"vendor cc version 3.1 (abc)\"}
!1 = !DIFile(filename: \"/src/a.c\", directory: \"/src\")
";

#[test]
fn all_globals() {
    case(
        "--check-globals all --global-hex-value-regex \"m.*\" --version 5",
        F,
        GLOBALS,
    )
    .check(expect![[r#"
        ;.
        ; CHECK: @mask = constant i32 [[#0xff]]
        ; CHECK: @[[GLOB0:[0-9]+]] = global ptr @mask
        ; CHECK: @last = global ptr @[[GLOB0]], !type [[META0:![0-9]+]]
        ;.
        define void @f() {
        ; CHECK-LABEL: define void @f(
        ; CHECK-SAME: ) #[[ATTR0:[0-9]+]] {
        ; CHECK-NEXT:    store i8 0, ptr @[[GLOB0]], align 1
        ; CHECK-NEXT:    ret void
        ;
          ret void
        }
        ;.
        ; CHECK: attributes #[[ATTR0]] = { nounwind }
        ;.
        ; CHECK: [[META0]] = !{!"{{.*}}cc version {{.*}}"}
        ; CHECK: [[META1:![0-9]+]] = !DIFile(filename: "{{.*}}a.c", directory: {{.*}})
        ;.
    "#]]);
}

#[test]
fn globals_by_name_with_preserved_names() {
    case(
        "-p --check-globals --global-value-regex \"la.*\" \"0\"",
        F,
        GLOBALS,
    )
    .check(expect![[r#"
        ;.
        ; CHECK: @0 = global ptr @mask
        ; CHECK: @last = global ptr @0, !type !0
        ;.
        define void @f() {
        ; CHECK-LABEL: @f(
        ; CHECK-NEXT:    store i8 0, ptr @0, align 1
        ; CHECK-NEXT:    ret void
        ;
          ret void
        }
        ;.
        ; CHECK: !0 = !{!"{{.*}}cc version {{.*}}"}
        ;.
    "#]]);
}

#[test]
fn filters_drop_next() {
    case("--filter \"call|phi\" --version 3", F, LOOP).check(expect![[r#"
        define void @f() {
        ; CHECK-LABEL: define i32 @f(
        ; CHECK-SAME: i32 [[N:%.*]]) #[[ATTR0:[0-9]+]] {{.*}}{
        ; CHECK:    [[DOTI:%.*]] = phi i32 [ 0, [[ENTRY:%.*]] ], [ [[TMP1:%.*]], [[TMP0:%.*]] ]
        ; CHECK:    [[TMP1]] = call i32 @g(i32 [[DOTI]], i32 [[N]]) #[[ATTR0]]
        ;
          ret void
        }
    "#]]);
}

#[test]
fn generated_functions_go_at_the_end() {
    let output = "define void @f() {\n  call void @part_a_12()\n  ret void\n}\n\ndefine void @part_a_12() {\n  ret void\n}\n";
    let flags =
        "--include-generated-funcs --replace-value-regex \"part_([a-z])_[0-9]+\" --version 3";
    case(flags, F, output).check(expect![[r#"
        define void @f() {
          ret void
        }
        ; CHECK-LABEL: define void @f() {
        ; CHECK-NEXT:    call void @{{part_a_[0-9]+}}()
        ; CHECK-NEXT:    ret void
        ;
        ;
        ; CHECK-LABEL: define void @{{part_a_[0-9]+}}() {
        ; CHECK-NEXT:    ret void
        ;
    "#]]);
}

#[test]
fn runs_share_checks_when_only_argument_names_differ() {
    let source = format!("{F}define void @g() {{\n  ret void\n}}\n");
    let output = |name, value| {
        format!(
            "define i8 @f(i8 %{name}) {{\n  ret i8 %{name}\n}}\ndefine i8 @g() {{\n  ret i8 {value}\n}}\n"
        )
    };
    case("--version 3", &source, &output("x", 1))
        .second_run(&output("y", 2))
        .check(expect![[r#"
            define void @f() {
            ; BOTH-LABEL: define i8 @f(
            ; BOTH-SAME: i8 [[Y:%.*]]) {
            ; BOTH-NEXT:    ret i8 [[Y]]
            ;
              ret void
            }
            define void @g() {
            ; A-LABEL: define i8 @g() {
            ; A-NEXT:    ret i8 1
            ;
            ; B-LABEL: define i8 @g() {
            ; B-NEXT:    ret i8 2
            ;
              ret void
            }
        "#]]);
}

#[test]
fn disabled_region_is_copied() {
    let source = format!(
        "; UTC_ARGS: --disable\ndefine void @g() {{\n\tret void\n}}\n; UTC_ARGS: --enable\n{F}"
    );
    case("", &source, &format!("{}{F}", F.replace("@f", "@g")))
        .second_run(F)
        .check(expect![[r#"
            ; UTC_ARGS: --disable
            define void @g() {
            	ret void
            }
            ; UTC_ARGS: --enable
            define void @f() {
            ; BOTH-LABEL: @f(
            ; BOTH-NEXT:    ret void
            ;
              ret void
            }
            ;; NOTE: These prefixes are unused and the list is autogenerated. Do not add tests below this line:
            ; A: {{.*}}
            ; B: {{.*}}
        "#]]);
}
