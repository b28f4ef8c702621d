//! Works out how much of the compiler's output a RUN line's verdict can depend on.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use wavecheck_script::{Command, RedirectKind, Run};
use wavecheck_testfile::{Directive, Item, Suffix, TestFile};

use crate::function_bodies;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// Every byte.
    Whole,
    /// Each function with its resource usage, the messages, and the exit status. The text before the first function
    /// and after the last may be that of an earlier version: metadata and globals in assembly, the IR in MIR.
    FunctionBodies,
}

impl Need {
    /// [`Need::FunctionBodies`] if `run` pipes llc into checks that cannot look outside the functions.
    pub fn of_run(file: &TestFile, run: &Run) -> Need {
        let excludes_everywhere = || {
            run.commands()
                .any(|command| command.flag("implicit-check-not").is_some())
        };
        match is_llc_into_filecheck(run)
            && !excludes_everywhere()
            && checks_stay_in_functions(file, run)
        {
            true => Need::FunctionBodies,
            false => Need::Whole,
        }
    }

    /// What is worth trying first for a verdict, wherever the checks look. The result stands, until a whole compile
    /// confirms it, if no failing check has searched where [`Need::covers`] denies.
    pub fn at_first(run: &Run) -> Need {
        match is_llc_into_filecheck(run) {
            true => Need::FunctionBodies,
            false => Need::Whole,
        }
    }

    /// Tells whether a range of `output` is exact under [`Need::FunctionBodies`].
    pub fn covers(output: &[u8]) -> impl Fn(&Range<usize>) -> bool + use<> {
        let bodies = function_bodies(output);
        let start = bodies
            .first()
            .and_then(|first| output.element_offset(first))
            .unwrap_or_default();
        let end = start + bodies.len();
        move |range| start <= range.start && range.end <= end
    }
}

fn is_llc_into_filecheck(run: &Run) -> bool {
    let [pipeline] = &run.list.pipelines[..] else {
        return false;
    };
    let [llc, filecheck] = &pipeline.commands[..] else {
        return false;
    };
    let is_plain = |command: &Command, tool| command.runs(tool) && !command.is_negated();
    let keeps_stdout =
        |kind: &RedirectKind| matches!(kind, RedirectKind::Stdin | RedirectKind::Stderr { .. });
    // The RUN line as parsed shows only one side of a `%if`.
    !run.text.contains("%if")
        && is_plain(llc, "llc")
        && llc
            .redirects
            .iter()
            .all(|redirect| keeps_stdout(&redirect.kind))
        && is_plain(filecheck, "FileCheck")
        && filecheck.redirects.is_empty()
        && filecheck.args().iter().any(|word| word.as_str() == "%s")
}

/// Labels fence in all directives between them, so only those before the first and after the last can stray.
fn checks_stay_in_functions(file: &TestFile, run: &Run) -> bool {
    let text = file.text();
    let directives = |range: Range<usize>| {
        file.directives(range).filter(|directive| {
            let prefix = &text[directive.prefix.clone()];
            run.prefixes.iter().any(|own| own.name.as_bytes() == prefix)
        })
    };
    let finders: Vec<Finder> = (run.prefixes.iter())
        .map(|prefix| Finder::new(&format!("{}-LABEL", prefix.name)).into_owned())
        .collect();
    let labels = |function: &Item| -> Vec<Directive> {
        let Range { start, end } = function.range();
        let hits = finders
            .iter()
            .flat_map(|finder| finder.find_iter(&text[start..end]));
        let mut labels: Vec<_> = (hits.flat_map(|at| directives(start + at..start + at + 1)))
            .filter(|directive| directive.suffix == Suffix::Label)
            .collect();
        labels.sort_unstable_by_key(|label| label.range.start);
        labels
    };
    let first = (file.functions())
        .find_map(|function| Some((function, labels(function).into_iter().next()?)));
    let last =
        (file.functions().rev()).find_map(|function| Some((function, labels(function).pop()?)));
    let (Some((first_function, first)), Some((last_function, last))) = (first, last) else {
        return false;
    };

    let format = |function, label: &Directive| label_format(function, &text[label.pattern.clone()]);
    let is_before_first = |directive: Directive| directive.range.start < first.range.start;
    if format(first_function, &first).is_none()
        || directives(0..first.range.start).any(is_before_first)
    {
        return false;
    }
    let mut after_last =
        directives(last.range.end..text.len()).filter(|it| it.range.start > last.range.start);
    match format(last_function, &last) {
        // Nothing follows the last function.
        Some(Labelled::Mir) => true,
        Some(Labelled::Assembly) => after_last
            .all(|directive| stays_in_assembly(directive.suffix, &text[directive.pattern])),
        None => false,
    }
}

enum Labelled {
    Assembly,
    Mir,
}

/// The kind of output in which `pattern` matches the start of `function`, if it is such a label.
fn label_format(function: &Item, pattern: &[u8]) -> Option<Labelled> {
    let name = function.name();
    if let Some(rest) = pattern.strip_prefix(b"name:") {
        return (rest.trim_ascii() == &*name).then_some(Labelled::Mir);
    }
    let label = pattern.strip_prefix(b"{{^}}").unwrap_or(pattern);
    (label.strip_suffix(b":") == Some(&*name)).then_some(Labelled::Assembly)
}

/// Whether a directive that starts its search inside a function also ends it there.
fn stays_in_assembly(suffix: Suffix, pattern: &[u8]) -> bool {
    match suffix {
        Suffix::Next | Suffix::Same | Suffix::Empty => !pattern.contains_str("func_end"),
        // The second is how the generators keep an unused prefix.
        Suffix::Plain => pattern.starts_with(b"; %bb.") || pattern == b"{{.*}}",
        Suffix::Not | Suffix::Dag | Suffix::Label | Suffix::Count(_) => false,
    }
}
