//! A function cut out of a test, and an output cut into functions.

use bstr::ByteSlice;
use wavecheck_incremental::Slice;
use wavecheck_output::functions as output_functions;
use wavecheck_testfile::{Language, TestFile};

use crate::document::{Document, HSA, loops};

#[test]
fn a_slice_has_what_its_function_needs_and_no_more() {
    let text = "; RUN: llc\r
%pair = type { i32, i32 }\r
declare void @used() #1\r
declare void @unused() #2\r
define void @other() {\r
  ret void\r
}\r
define void @wanted() {\r
; CHECK: wanted\r
  call void @used() ; why\r
  ret void\r
}\r
attributes #1 = { nounwind }\r
attributes #2 = { cold }";
    let file = TestFile::parse(text.into(), Language::Ir);
    let slice = Slice::of(&file, file.functions().last().unwrap());
    let expected = "%pair = type { i32, i32 }
declare void @used() #1
define void @wanted() {
  call void @used()
  ret void
}
attributes #1 = { nounwind }
";
    assert_eq!(slice.text().as_bstr(), expected);
    let lines: Vec<_> = (0..9)
        .map(|line| slice.source_line(line).unwrap_or(0))
        .collect();
    assert_eq!(lines, [0, 2, 3, 8, 10, 11, 12, 13, 0]);
}

#[test]
fn outputs_are_split_into_functions() {
    let text = loops(2).replace("@f1", "@\"with: space\"");
    for (flags, first, last) in [
        ("-O0", "; -- Begin function", "; MemoryBound: 0"),
        ("-stop-after=finalize-isel", "---", "..."),
    ] {
        let output = Document::new(&format!("{HSA} {flags}"), &text)
            .expected()
            .stdout;
        let functions = output_functions(&output);
        let names: Vec<_> = functions
            .iter()
            .map(|function| output[function.name.clone()].as_bstr())
            .collect();
        assert_eq!(names, ["f0", "with: space"]);
        for function in functions {
            let mut lines = output[function.range].lines();
            assert!(lines.next().unwrap().contains_str(first));
            assert_eq!(lines.next_back().unwrap().as_bstr(), last);
        }
    }
}

#[test]
fn a_truncated_output_has_only_its_finished_functions() {
    let output = Document::new(HSA, &loops(2)).expected().stdout;
    let ends: Vec<_> = output
        .find_iter("; -- End function")
        .map(|at| at + "; -- End function".len())
        .collect();
    for length in 0..output.len() {
        let finished = ends.iter().filter(|&&end| end <= length).count();
        assert_eq!(output_functions(&output[..length]).len(), finished);
    }
}
