//! Blocks, branches and loops.

use wavecheck_output::{Syntax, flow};

fn describe(code: &str, syntax: Syntax) -> Vec<String> {
    let blocks = flow(code.lines(), syntax).into_iter();
    let described = blocks.map(|it| {
        format!(
            "{} {:?} back {:?} depth {}",
            it.label, it.successors, it.back_edges, it.loop_depth
        )
    });
    described.collect()
}

#[test]
fn nested_loops_a_switch_and_quoted_names() {
    let code = "define void @f(i32 %n) {\n  br label %outer\nouter:\n  br label %\"in ner\"\n\"in ner\":\n  \
        switch i32 %n, label %\"in ner\" [\n    i32 0, label %outer\n    i32 1, label %9\n  ]\n9:\n  ret void\n}";
    let expected = [
        "(entry) [1] back [] depth 0",
        "outer [2] back [] depth 1",
        "\"in ner\" [2, 1, 3] back [2, 1] depth 2",
        "9 [] back [] depth 0",
    ];
    assert_eq!(describe(code, Syntax::Ir), expected);
}

#[test]
fn written_mir_falls_through_and_a_loop_may_have_two_entries() {
    let code = "name: f\nbody: |\n  bb.0:\n    S_CBRANCH_SCC1 %bb.2, implicit $scc\n  bb.1:\n    %1:sreg_32 = PHI %0, %bb.0\n  \
        bb.2:\n    S_CBRANCH_SCC0 %bb.1, implicit $scc\n  bb.3:\n    S_ENDPGM 0\n  bb.4:\n    S_BRANCH %bb.3";
    let expected = [
        "bb.0 [2, 1] back [] depth 0",
        "bb.1 [2] back [2] depth 1",
        "bb.2 [1, 3] back [] depth 1",
        "bb.3 [] back [] depth 0",
        "bb.4 [3] back [] depth 0",
    ];
    assert_eq!(describe(code, Syntax::Mir), expected);
}
