//! Text from a test stays text in every kind of hover.

use expect_test::expect;
use wavecheck_insight::{prefix_hover, run_at, run_hover};

use crate::Fixture;

const RUN: &str = "; RUN: llc -mtriple=amdgcn '-mcpu=[x](y)|<b>```\x1b' < %s | FileCheck %s\n";
const CODE: &str = "\
; CHECK: ; [[V:.*]] end
define void @f(i32 %\"*a`\") {
  call void asm sideeffect \"; ```<i>\\1B end\", \"\"()
  ret void
}
";

fn at(place: &str) -> Fixture {
    let text = format!("{RUN}{CODE}").replacen(place, &format!("$0{place}"), 1);
    Fixture::new("", &text)
}

/// The lines of `hover` that have text from the test, or fence it.
fn quoting(hover: &str) -> String {
    let lines = hover.lines().filter(|line| line.contains('`'));
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn in_hovers_on_code() {
    expect![[r#"
        | ````[x](y)¦<b>``` ```` |    32 |     0 |           0 |             8 |
        **````[x](y)¦<b>``` ````**
        ````asm
          ; ```<i>� end
        ````
    "#]]
    .assert_eq(&quoting(&at("@f").hover()));
    expect![[r#"
        ``%"*a`"``: `i32`, divergent
    "#]]
    .assert_eq(&quoting(at("*a").hover().lines().next().unwrap()));
}

#[test]
fn in_hovers_on_directives() {
    expect![[r#"
        **````[x](y)¦<b>``` ````**
        ````asm
        > ; ```<i>� end
        ````
    "#]]
    .assert_eq(&quoting(&at("end").hover()));
    expect![[r#"
        `V`
        - **````[x](y)¦<b>``` ````**: ```` ```<i>  ````
    "#]]
    .assert_eq(&quoting(&at("V:").hover()));
    let prefix = at("CHECK");
    let hover = prefix_hover(prefix.test.file(), prefix.cursor).unwrap();
    expect![[r#"
        `CHECK` is enabled by 1 of 1 RUN line:
        - line 1: ````[x](y)¦<b>``` ````
    "#]]
    .assert_eq(&quoting(&hover.markdown));
}

#[test]
fn in_the_hover_of_a_run_line() {
    let fixture = at("llc");
    let run = run_at(fixture.test.file(), fixture.cursor).unwrap();
    let hover = run_hover(&fixture.results, run).unwrap().markdown;
    assert!(
        hover.starts_with("````sh\n") && hover.contains("'-mcpu=[x](y)|<b>``` '"),
        "{hover}"
    );
}
