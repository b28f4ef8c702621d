//! Keeps docs/lints.md in step with the comments that open the lints' files.

use std::path::Path;

use wavecheck_review::LINTS;

/// What follows this line is made from those comments. `UPDATE_EXPECT=1` writes it.
const MARK: &str =
    "<!-- The rest is made from the comments in server/analysis/review/src/lint/rules. -->\n";

#[test]
fn each_lint_is_documented_by_its_own_file() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = root.join("../../../docs/lints.md");
    let old = std::fs::read_to_string(&page).unwrap();
    let mut expected = format!("{}{MARK}", old.split_once(MARK).unwrap().0);
    for lint in LINTS {
        let source = std::fs::read_to_string(
            root.join(format!("src/lint/rules/{}.rs", lint.code.replace('-', "_"))),
        )
        .unwrap();
        let comment: String = source
            .lines()
            .map_while(|line| line.strip_prefix("//!"))
            .map(|line| format!("{}\n", line.trim()))
            .collect();
        assert!(
            comment.contains("\nFix: "),
            "{} does not say whether it has a safe fix",
            lint.code
        );
        expected += &format!("\n## {}\n\n{comment}", lint.code);
    }
    expect_test::expect_file![page].assert_eq(&expected);
}
