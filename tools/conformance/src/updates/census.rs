//! Counts a test's checks by who wrote them and by function. It shares no logic with the generator.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BString, ByteSlice};
use wavecheck_script::{Run, RunIndex};
use wavecheck_testfile::{Directive, Item, Suffix, TestFile};

use super::{GeneratedTest, IR_SCRIPT};

/// What wavecheck itself writes for the address of a metadata node.
const ADDRESS: &str = "<0x{{[0-9a-f]+}}>";

pub struct Census {
    /// How often each hand-written directive occurs.
    hand_written: BTreeMap<BString, usize>,
    /// Each function, with each RUN line that has checks in it.
    checked: BTreeSet<(BString, RunIndex)>,
}

impl Census {
    pub fn of(test: &GeneratedTest) -> Census {
        let file = test.parse();
        let text = file.text();
        let owned = prefixes_from(&file, &["llc", "opt", "llvm-mc"]);
        let of_ir = prefixes_from(&file, &["opt"]);
        let directives: Vec<Directive> = file.directives(0..text.len()).collect();
        let checks_at_end = text.contains_str("--include-generated-funcs");
        let mut census = Census {
            hand_written: BTreeMap::new(),
            checked: BTreeSet::new(),
        };
        for (index, directive) in directives.iter().enumerate() {
            let prefix = &text[directive.prefix.clone()];
            let pattern = &text[directive.pattern.clone()];
            let at = directive.range.start;
            let function =
                (file.checked_item_at(at)).or_else(|| one_line_function_above(&file, at));
            let is_next =
                |other: Option<&Directive>| other.is_some_and(|other| other.suffix == Suffix::Next);
            let ends_block =
                is_next(directives[..index].last()) && !is_next(directives.get(index + 1));
            let is_custom = if test.script == IR_SCRIPT && of_ir.contains(prefix) {
                // The IR script writes plain directives and regexes of many kinds, and fences its globals.
                let above = text[..directive.range.start].lines().rev();
                let mut comments = above.take_while(|line| line.starts_with(b";"));
                function.is_none() && !checks_at_end && !comments.any(|line| line == b";.")
            } else {
                function.is_none() && !checks_at_end
                    || directive.suffix == Suffix::Plain && ends_block
                    || pattern.replace(ADDRESS, "").contains_str("{{")
                        && !pattern.ends_with(b"  $}}")
            };
            let lists_unused_prefix = pattern == b"{{.*}}";
            let is_foreign = !owned.contains(prefix)
                || matches!(
                    directive.suffix,
                    Suffix::Not | Suffix::Dag | Suffix::Count(_)
                );
            if (is_foreign || is_custom) && !lists_unused_prefix && prefix != b"NOTE" {
                let words: Vec<&[u8]> = text[directive.range.clone()].fields().collect();
                *census
                    .hand_written
                    .entry(bstr::join(" ", words).into())
                    .or_default() += 1;
            }
            let enables = |run: &&Run| {
                run.prefixes
                    .iter()
                    .any(|enabled| enabled.name.as_bytes() == prefix)
            };
            if let Some(function) = function {
                let runs = file.script().runs().iter().filter(enables);
                census
                    .checked
                    .extend(runs.map(|run| (function.name().as_ref().into(), run.index)));
            }
        }
        census
    }

    /// A hand-written check that `later` has fewer of.
    pub fn lost_check(&self, later: &Census) -> Option<String> {
        let mut checks = self.hand_written.iter();
        let (check, _) = checks.find(|(check, count)| {
            later
                .hand_written
                .get(*check)
                .is_none_or(|left| left < count)
        })?;
        Some(format!("loses the hand-written '{check}'"))
    }

    /// A function that `later` no longer checks for some RUN line.
    pub fn lost_function(&self, later: &Census) -> Option<String> {
        let (function, run) = self.checked.difference(&later.checked).next()?;
        Some(format!(
            "leaves {function} without checks for RUN line {}",
            run.0 + 1
        ))
    }
}

/// The scripts put the checks of such a function right below it.
fn one_line_function_above(file: &TestFile, offset: usize) -> Option<&Item> {
    let above = file.functions().rfind(|it| it.range().end <= offset)?;
    let mut between = file.text()[above.range().end..offset].lines().skip(1);
    let is_one_line = above.text().lines().count() == 1;
    (is_one_line && between.all(|line| line.trim_start().starts_with(b";"))).then_some(above)
}

/// The prefixes of the RUN lines that pipe one of the tools straight into FileCheck.
pub fn prefixes_from<'a>(file: &'a TestFile, tools: &[&str]) -> BTreeSet<&'a [u8]> {
    let pipes = |run: &&Run| match run.commands().collect::<Vec<_>>().as_slice() {
        // The MC script alone takes a command that is expected to fail.
        [tool, .., last] if tool.runs("llvm-mc") => {
            tools.contains(&"llvm-mc") && last.runs("FileCheck")
        }
        [.., tool, last] => tools.contains(&tool.words[0].as_str()) && last.runs("FileCheck"),
        _ => false,
    };
    let runs = file.script().runs().iter().filter(pipes);
    runs.flat_map(|run| &run.prefixes)
        .map(|prefix| prefix.name.as_bytes())
        .collect()
}
