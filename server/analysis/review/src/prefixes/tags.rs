//! The words by which LLVM's tests name the flags of a RUN line in prefixes, such as `GISEL`, `FAKE16` and `W64`.

use std::collections::BTreeMap;

use wavecheck_script::{Flag, Run};
use wavecheck_testfile::TestFile;

/// A way in which RUN lines differ, other than their GPU, in the order in which names mention them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Aspect {
    Selector,
    Feature(String),
    Optimization,
    System,
    Flag(String),
}

pub(super) type Tags = BTreeMap<Aspect, String>;

/// The suite's word for a feature or switch that is on, and for one that is off.
const SWITCHES: [(&str, &str, &str); 7] = [
    ("real-true16", "TRUE16", "FAKE16"),
    ("wavefrontsize64", "W64", "W32"),
    ("enable-flat-scratch", "FLATSCR", "MUBUF"),
    ("unaligned-access-mode", "UNALIGNED", "ALIGNED"),
    ("cumode", "CU", "WGP"),
    ("enable-unsafe-fp-math", "UNSAFE", "SAFE"),
    ("enable-no-signed-zeros-fp-math", "NSZ", "SAFE"),
];

/// Words for one thing, the usual one first. A test that has one of the others keeps to it.
pub(super) const SYNONYMS: [&[&str]; 5] = [
    &["SDAG", "DAGISEL", "SELDAG"],
    &["GISEL", "GLISEL"],
    &["W32", "WAVE32"],
    &["W64", "WAVE64"],
    &["O0", "NOOPT"],
];

pub(super) fn of_run(file: &TestFile, run: &Run) -> Tags {
    let Some(compiler) = file.compiler(run) else {
        return Tags::new();
    };
    let flags = run.compilers().flat_map(|(command, _)| command.flags());
    let mut tags: Tags = flags.filter_map(of_flag).collect();
    let selector = if compiler.uses_global_isel() {
        "GISEL"
    } else {
        "SDAG"
    };
    tags.insert(Aspect::Selector, selector.into());
    let target = &compiler.target;
    tags.extend(target.features.iter().copied().filter_map(of_feature));
    let is_named = |system: &&str| {
        [target.triple, target.named()]
            .iter()
            .flatten()
            .any(|triple| triple.0.contains(system))
    };
    let system = ["hsa", "pal", "mesa", "r600"].into_iter().find(is_named);
    tags.extend(system.map(|system| (Aspect::System, word(system))));
    tags
}

/// The word for a line that says nothing of `aspect`, beside one that says `other`.
pub(super) fn without(aspect: &Aspect, other: &str) -> String {
    let opposite = SWITCHES.iter().find_map(|&(_, on, off)| match other {
        _ if other == on => Some(off),
        _ if other == off => Some(on),
        _ => None,
    });
    match (aspect, other) {
        (Aspect::System, "HSA") => "NOHSA",
        (Aspect::Optimization, "O0") => "OPT",
        (_, "FLUSH") => "IEEE",
        _ => opposite.unwrap_or("DEFAULT"),
    }
    .into()
}

fn of_flag(flag: Flag) -> Option<(Aspect, String)> {
    // The end of a long name says the most.
    let name = flag
        .name
        .trim_start_matches("amdgpu-")
        .trim_start_matches("enable-");
    let short = &name[name.rmatch_indices('-').nth(1).map_or(0, |(at, _)| at + 1)..];
    let is_inverted = name.contains("disable-") && !short.contains("disable");
    let tag = match (flag.name, flag.value) {
        ("O0" | "O1" | "O2" | "O3", _) => return Some((Aspect::Optimization, flag.name.into())),
        _ if !flag.is_distinctive() => return None,
        (name, _) if flag.is_off() => of_switch(name, short, is_inverted),
        (name, None | Some("1" | "true")) => of_switch(name, short, !is_inverted),
        ("fp-contract", Some(value)) => word(&format!("contract-{value}")),
        (_, Some("preserve-sign")) => "FLUSH".into(),
        ("amdhsa-code-object-version", Some(number)) => word(&format!("V{number}")),
        (_, Some(number)) if number.starts_with(char::is_numeric) => {
            word(&format!("{short}{number}"))
        }
        (_, Some(value)) => word(value.split([',', '<', '(']).next()?),
    };
    Some((Aspect::Flag(flag.name.into()), tag))
}

fn of_feature(feature: &str) -> Option<(Aspect, String)> {
    let (name, is_on) = match (
        feature.trim_start_matches(['+', '-']),
        !feature.starts_with('-'),
    ) {
        ("wavefrontsize32" | "wavefrontsize64", false) => return None,
        ("wavefrontsize32", true) => ("wavefrontsize64", false),
        other => other,
    };
    Some((Aspect::Feature(name.into()), of_switch(name, name, is_on)))
}

fn of_switch(name: &str, short: &str, is_on: bool) -> String {
    match SWITCHES.iter().find(|(known, ..)| *known == name) {
        Some(&(_, on, off)) => if is_on { on } else { off }.into(),
        None if is_on => word(short),
        None => word(&format!("no-{short}")),
    }
}

/// `text` in the letters that a prefix may have.
fn word(text: &str) -> String {
    let parts = text
        .split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_ascii_uppercase()
}
