//! Directives and their patterns.

use expect_test::expect;
use wavecheck_testfile::{Language, TestFile};

use crate::{parse, show};

fn test(lines: &str) -> TestFile {
    parse(
        &format!("; RUN: FileCheck --check-prefixes=A,A-B,low %s\n{lines}"),
        Language::Ir,
    )
}

#[test]
fn directives_are_found_as_filecheck_finds_them() {
    let file = test(concat!(
        "; A: x \n;A-B-NEXT:y\n;; low-COUNT-12: z\n; A-EMPTY:\n; A{LITERAL}: [[x]]\n",
        "  ret void ; A-NOT: after code\n; FIXME: A-DAG: inside prose\n; OFF-LABEL: off\n; A-NXT: misspelt\n; TODO: remark\n",
        "; COM: A: hidden\n; REQUIRES: asserts\n; A no colon\n; see XA: or X-A: here\n  call void asm \"; A: quoted\"\n",
    ));
    let describe = |found: wavecheck_testfile::Directive| {
        let (prefix, check) = (
            show(&file, found.prefix.clone()),
            found.looks_like_check(file.text()),
        );
        format!(
            "{prefix} {:?} <{}> enabled={} check={check}\n",
            found.suffix,
            show(&file, found.pattern),
            found.enabled
        )
    };
    expect![[r#"
        A Plain <x> enabled=true check=true
        A-B Next <y> enabled=true check=true
        low Count(12) <z> enabled=true check=true
        A Empty <> enabled=true check=true
        A Plain <[[x]]> enabled=true check=true
        A Not <after code> enabled=true check=true
        A Dag <inside prose> enabled=true check=true
        OFF Label <off> enabled=false check=true
        A-NXT Plain <misspelt> enabled=false check=true
        TODO Plain <remark> enabled=false check=false
    "#]]
    .assert_eq(
        &file
            .directives(0..file.text().len())
            .map(describe)
            .collect::<String>(),
    );
}

#[test]
fn variables_come_in_binding_order() {
    let file = test(
        "; A: s[[[LO:[[:digit:]]]]:[[$HI]]] {{[[x]]}}\n; low: [[#N:N+M]] [[@LINE]]\n; A{LITERAL}: [[X]]\n; A: [[OPEN:x\n",
    );
    let mut actual = String::new();
    for variable in file
        .directives(0..file.text().len())
        .flat_map(|directive| directive.variables(file.text()))
    {
        let (numeric, defined) = (
            if variable.is_numeric { "#" } else { "" },
            if variable.is_definition { ":" } else { "" },
        );
        actual += &format!("{numeric}{}{defined} ", show(&file, variable.range));
    }
    expect!["LO: $HI #N #M #N: OPEN:"].assert_eq(actual.trim_end());
}
