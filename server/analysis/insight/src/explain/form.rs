//! A dump of a function without what tells two builds apart to no purpose: numbering, names and liveness flags.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use crate::Syntax;

/// After this long, a diff settles for being longer than it need be.
pub(super) const DIFF_TIME: Duration = Duration::from_secs(2);

/// How much of a dump counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    All,
    /// Opcodes and explicit operands, without flags, register classes, memory operands and metadata.
    Instructions,
}

struct Rules {
    /// Each match is deleted but for its groups.
    noise: Regex,
    details: Regex,
    names: Regex,
}

fn rules(noise: &[&str], details: &[&str], names: &[&str]) -> Rules {
    let any = |parts: &[&str]| {
        Regex::new(&format!("(?:{})", parts.join(")|(?:"))).expect("the patterns are valid")
    };
    Rules {
        noise: any(noise),
        details: any(details),
        names: any(names),
    }
}

static MIR: LazyLock<Rules> = LazyLock::new(|| {
    rules(
        &[
            r"(\bbb\.\d+)(?:\.[\w.$-]+| \(%ir-block\.\d+\))",
            r"\b(?:killed|dead|renamable) ",
            r"(?m)^\s*; predecessors:.*$",
            // The comment repeats the probabilities of successors, or a source location.
            r"(?m)\s*; (?:%bb\.|[^\s\x22]+:\d+).*$",
            // Inline assembly gives the number of a register class before its name.
            r"\d+ /\* |\ \*/",
            r"<0x[0-9a-f]+>",
            r"(?m)^(?:save/restore points:|(?:save|restore) points are empty)$",
        ],
        &[
            r"(?ms)\A.*?^(bb\.)",
            r"(?m)^\s*(?:successors|liveins):.*$",
            r"<regmask[^>]*>",
            r"(?m) :: \(.*$",
            r",? implicit(?:-def)? (?:undef |internal )*[$%][\w.]+(?::\w+)?(?:\([^)]*\))?",
            r"(%\w+(?:\.\w+)?)(?::\w+)?(?:\([^)]*\))?",
            r"\b(?:undef|early-clobber|internal|frame-setup|frame-destroy|nofpexcept|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|nusw|inbounds|exact|disjoint|nneg|samesign) ",
        ],
        &[r"\bbb\.\d+", r"%ir(?:-block)?\.[\w.$-]+", r"[%!]\d+"],
    )
});

static IR: LazyLock<Rules> = LazyLock::new(|| {
    rules(
        &[r"(?m)\s*; preds = .*$", r" #\d+"],
        &[
            r",? ![\w.]+ !\d+",
            r", align \d+",
            r"\b(?:nuw|nsw|nusw|inbounds|exact|disjoint|nneg|samesign|noundef|nonnull|nnan|ninf|nsz|arcp|contract|afn|reassoc|fast|tail) ",
            r"\b(?:range|dereferenceable|captures|nofpclass)\([^)]*\) ",
        ],
        &[r"%[\w.$-]+", r#"%"[^"]*""#, r"(?m)^[\w.$-]+:", r"!\d+"],
    )
});

pub(super) struct Form {
    pub text: String,
    names: Option<&'static Regex>,
}

impl Form {
    pub fn of(dump: &str, syntax: Syntax, detail: Detail) -> Form {
        let rules = match syntax {
            Syntax::Mir => &*MIR,
            Syntax::Ir => &*IR,
            Syntax::Assembly => {
                let text = dump.to_owned();
                return Form { text, names: None };
            }
        };
        let quiet = rules.noise.replace_all(dump, "$1");
        let kept = match detail {
            Detail::All => Cow::Borrowed(&*quiet),
            Detail::Instructions => rules.details.replace_all(&quiet, "$1$2"),
        };
        let lines = kept.lines().filter(|line| !line.trim().is_empty());
        Form {
            text: lines.flat_map(|line| [line.trim_end(), "\n"]).collect(),
            names: Some(&rules.names),
        }
    }

    /// Whether the two are equal once the names of one are given to the other.
    pub fn agrees_with(&self, other: &Form) -> bool {
        self.text == other.text || self.numbered() == other.numbered()
    }

    /// The text with the names that `other` has for the same things, so that a diff shows only what else changed.
    pub fn with_names_of(&self, other: &Form) -> String {
        let blanked = |form: &Form| -> Vec<String> {
            let text = form.renamed(|_| "%".into());
            text.lines().map(str::to_owned).collect()
        };
        let (ours, theirs): (Vec<_>, Vec<_>) =
            (self.text.lines().collect(), other.text.lines().collect());
        let deadline = Some(Instant::now() + DIFF_TIME);
        let mut operations = capture_diff_slices_deadline(
            Algorithm::Patience,
            &blanked(self),
            &blanked(other),
            deadline,
        );
        // Equal lines are the best evidence. Of a line that changed, only the result is likely to be the same thing.
        operations.sort_by_key(|operation| !matches!(operation, DiffOp::Equal { .. }));
        let (mut renamings, mut taken) = (FxHashMap::default(), FxHashSet::default());
        for operation in operations {
            let most = match operation {
                DiffOp::Equal { .. } => usize::MAX,
                _ => 1,
            };
            for (old, new) in operation.old_range().zip(operation.new_range()) {
                let pairs = self.names_in(ours[old]).zip(other.names_in(theirs[new]));
                for (old, new) in pairs.take(most) {
                    if !renamings.contains_key(old) && taken.insert(new) {
                        renamings.insert(old, new);
                    }
                }
            }
        }
        let theirs: FxHashSet<&str> = other.names_in(&other.text).collect();
        self.renamed(|name| match renamings.get(name) {
            Some(new) => (*new).to_owned(),
            // A number that both builds use need not stand for the same thing.
            None if taken.contains(name) || theirs.contains(name) && is_numbered(name) => {
                format!("{name}'")
            }
            None => name.to_owned(),
        })
    }

    fn numbered(&self) -> String {
        let mut numbers: FxHashMap<String, usize> = FxHashMap::default();
        self.renamed(|name| {
            let next = numbers.len();
            numbers.entry(name.to_owned()).or_insert(next).to_string()
        })
    }

    fn names_in<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let found = (self.names.into_iter()).flat_map(move |names| names.find_iter(text));
        found.map(|name| bare(name.as_str()))
    }

    fn renamed(&self, mut rename: impl FnMut(&str) -> String) -> String {
        let Some(names) = self.names else {
            return self.text.clone();
        };
        let replace = |found: &Captures| {
            let name = bare(&found[0]);
            found[0].replacen(name, &rename(name), 1)
        };
        names.replace_all(&self.text, replace).into_owned()
    }
}

fn is_numbered(name: &str) -> bool {
    !name.trim_start_matches("bb.").contains(char::is_alphabetic)
}

/// A block of IR is `%name` where it is used, and `name:` where it begins.
fn bare(name: &str) -> &str {
    name.trim_start_matches('%').trim_end_matches(':')
}
