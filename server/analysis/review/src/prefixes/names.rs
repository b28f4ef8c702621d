//! Names new prefixes as LLVM's tests do, after the flags that set their RUN lines apart.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use wavecheck_script::{Command, CompilerCommand, Flag, Keyword, Run, RunIndex};
use wavecheck_testfile::{Suffix, TestFile};

use crate::run_line::prefixes_of;

pub(crate) struct Names<'a> {
    file: &'a TestFile,
    /// Dead prefixes are here too, since a new one of the same name would bring their checks to life.
    taken: BTreeSet<String>,
}

/// A way in which RUN lines differ, in the order in which names mention them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    Family,
    Cpu,
    Selector,
    Feature(String),
    Optimization,
    System,
    Flag(String),
}

type Tags = BTreeMap<Aspect, String>;

impl<'a> Names<'a> {
    pub fn of(file: &'a TestFile) -> Names<'a> {
        let text = file.text();
        let written: BTreeSet<&[u8]> = file
            .directives(0..text.len())
            .map(|directive| &text[directive.prefix])
            .collect();
        let all = written
            .into_iter()
            .chain(file.prefixes().iter().map(Vec::as_slice));
        Names {
            file,
            taken: all
                .map(|prefix| prefix.to_str_lossy().into_owned())
                .collect(),
        }
    }

    /// A name for `group`, which shares `base` with `others`.
    pub fn apart(&mut self, base: &str, group: &[RunIndex], others: &[RunIndex]) -> String {
        let group: Vec<Tags> = group.iter().map(|&run| self.tags(run)).collect();
        let mut others: Vec<Tags> = others.iter().map(|&run| self.tags(run)).collect();
        let aspects: BTreeSet<Aspect> = group
            .iter()
            .chain(&others)
            .flat_map(Tags::keys)
            .cloned()
            .collect();
        let (own, mut parts) = (&group[0], vec![base.to_owned()]);
        for aspect in aspects
            .iter()
            .filter(|aspect| group.iter().all(|tags| tags.get(aspect) == own.get(aspect)))
        {
            let before = others.len();
            others.retain(|other| other.get(aspect) == own.get(aspect));
            match (aspect, own.get(aspect)) {
                _ if others.len() == before => {}
                (Aspect::Family | Aspect::Cpu, Some(tag)) => parts[0] = self.with_cpu(base, tag),
                (_, Some(tag)) => parts.push(tag.clone()),
                (_, None) if parts.last().is_some_and(|last| last == "DEFAULT") => {}
                (_, None) => parts.push("DEFAULT".into()),
            }
        }
        let name = parts.join("-");
        let listed = |aspect| {
            let mut tags: Vec<&str> = group
                .iter()
                .map(|tags| tags.get(&aspect).map(String::as_str))
                .collect::<Option<_>>()?;
            tags.dedup();
            (tags.len() <= 3).then(|| [&[tags.join("_")], &parts[1..]].concat().join("-"))
        };
        let by_cpu = [
            listed(Aspect::Family).filter(|_| parts[0] == base),
            listed(Aspect::Cpu),
        ];
        let below_base = (parts[0] != base).then(|| format!("{base}-{name}"));
        self.claim([Some(name), below_base].into_iter().chain(by_cpu).flatten())
    }

    /// `base`, narrowed to one GPU or family. What else it says, as GISEL does, is kept.
    fn with_cpu(&self, base: &str, cpu: &str) -> String {
        let has_other_lines = |run: &Run| {
            !run.prefixes.iter().any(|prefix| prefix.name == base)
                && self.tags(run.index).values().any(|tag| tag == cpu)
        };
        match base.split_once('-') {
            Some((first, rest)) if first.starts_with("GFX") => format!("{cpu}-{rest}"),
            _ if !base.starts_with("GFX")
                && self.file.script().runs().iter().any(has_other_lines) =>
            {
                format!("{cpu}-{base}")
            }
            _ => cpu.to_owned(),
        }
    }

    /// A name for a prefix that `runs` are to share.
    pub fn together(&mut self, runs: &[RunIndex]) -> String {
        let all = self.file.script().runs();
        let mut own: Vec<String> = runs
            .iter()
            .filter_map(|run| prefixes_of(&all[run.0]).pop())
            .collect();
        own.dedup();
        let in_all = |part: &&str| {
            own.iter()
                .all(|name| name.split('-').any(|other| other == *part))
        };
        let common = own.first().map(|first| {
            first
                .split('-')
                .filter(in_all)
                .collect::<Vec<_>>()
                .join("-")
        });
        let family = |run: &RunIndex| self.tags(*run).remove(&Aspect::Family);
        let has_family = |run: &RunIndex| family(run) == family(&runs[0]);
        let is_whole_family = all
            .iter()
            .all(|run| has_family(&run.index) == runs.contains(&run.index));
        let candidates = [
            common.filter(|name| !name.is_empty()),
            family(&runs[0]).filter(|_| is_whole_family),
            (runs.len() == all.len()).then(|| "GCN".into()),
            (runs.len() == all.len()).then(|| "CHECK".into()),
            Some(if own.len() <= 3 {
                own.join("_")
            } else {
                "COMMON".into()
            }),
        ];
        self.claim(candidates.into_iter().flatten())
    }

    /// A name for a new RUN line for `cpu`.
    pub fn for_cpu(&mut self, cpu: &str) -> String {
        let runs = self.file.script().runs();
        let has_sibling = runs
            .iter()
            .any(|run| self.tags(run.index).get(&Aspect::Family) == Some(&family(cpu)));
        self.claim(
            [family(cpu), tag(cpu)]
                .into_iter()
                .skip(usize::from(has_sibling)),
        )
    }

    /// The first candidate that is free, or else the last with a number.
    fn claim(&mut self, candidates: impl Iterator<Item = String>) -> String {
        let candidates: Vec<String> = candidates.collect();
        let last = candidates.last().cloned().unwrap_or_default();
        let is_free = |name: &String| {
            // lit would take the checks of a prefix such as DRY-RUN for lines of its own.
            !self.taken.contains(name)
                && Suffix::split(name.as_bytes()).1 == Suffix::Plain
                && !Keyword::ends(name.as_bytes())
        };
        let name = candidates
            .into_iter()
            .chain((2..).map(|number| format!("{last}-V{number}")))
            .find(is_free)
            .unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }

    fn tags(&self, run: RunIndex) -> Tags {
        let run = &self.file.script().runs()[run.0];
        let commands = run.compilers().map(|(command, _)| command);
        let mut tags: Tags = commands
            .flat_map(Command::flags)
            .filter_map(of_flag)
            .collect();
        tags.extend(self.file.compiler(run).iter().flat_map(of_compiler));
        tags
    }
}

fn of_compiler(compiler: &CompilerCommand) -> Tags {
    let selector = if compiler.uses_global_isel() {
        "GISEL"
    } else {
        "SDAG"
    };
    let mut tags = Tags::from([(Aspect::Selector, selector.into())]);
    let target = &compiler.target;
    if let Some(cpu) = target
        .gpu()
        .filter(|cpu| cpu.starts_with(char::is_alphabetic))
    {
        tags.extend([(Aspect::Family, family(&cpu)), (Aspect::Cpu, tag(&cpu))]);
    }
    tags.extend(target.features.iter().copied().filter_map(of_feature));
    let is_named = |system: &&str| {
        [target.triple, target.named()]
            .iter()
            .flatten()
            .any(|triple| triple.0.contains(system))
    };
    let system = ["hsa", "pal", "mesa", "r600"].into_iter().find(is_named);
    tags.extend(system.map(|system| (Aspect::System, tag(system))));
    tags
}

fn of_flag(flag: Flag) -> Option<(Aspect, String)> {
    let short = flag
        .name
        .trim_start_matches("amdgpu-")
        .trim_start_matches("enable-");
    let words = match (flag.name, flag.value) {
        ("O0" | "O1" | "O2" | "O3", _) => return Some((Aspect::Optimization, flag.name.into())),
        _ if !flag.is_distinctive() => return None,
        _ if flag.is_off() => format!("no-{short}"),
        (_, None | Some("1" | "true")) => short.to_owned(),
        (_, Some(number)) if number.starts_with(char::is_numeric) => format!("{short}{number}"),
        (_, Some(word)) => word.split([',', '<', '(']).next()?.to_owned(),
    };
    Some((Aspect::Flag(flag.name.into()), tag(&words)))
}

fn of_feature(feature: &str) -> Option<(Aspect, String)> {
    let name = feature.trim_start_matches(['+', '-']);
    let (aspect, words) = match (name, feature.starts_with('-')) {
        ("real-true16", false) => (name, "true16".into()),
        ("real-true16", true) => (name, "fake16".into()),
        ("wavefrontsize32" | "wavefrontsize64", true) => return None,
        ("wavefrontsize32", false) => ("wavefrontsize", "w32".into()),
        ("wavefrontsize64", false) => ("wavefrontsize", "w64".into()),
        ("enable-flat-scratch", false) => (name, "flatscr".into()),
        ("enable-flat-scratch", true) => (name, "mubuf".into()),
        (_, false) => (name, name.to_owned()),
        (_, true) => (name, format!("no-{name}")),
    };
    Some((Aspect::Feature(aspect.into()), tag(&words)))
}

/// `GFX11` for gfx1100. The data-centre GPUs and GFX1250 go by their own names.
pub(crate) fn family(cpu: &str) -> String {
    let generation = cpu
        .strip_prefix("gfx")
        .and_then(|number| number.get(..number.len().checked_sub(2)?));
    match (cpu, generation) {
        ("tahiti" | "verde" | "pitcairn", _) => "GFX6".into(),
        ("bonaire" | "hawaii" | "kaveri", _) => "GFX7".into(),
        ("tonga" | "fiji" | "carrizo", _) => "GFX8".into(),
        ("gfx908" | "gfx90a" | "gfx942" | "gfx950" | "gfx1250", _) => tag(cpu),
        (_, Some(generation)) if generation.parse::<u8>().is_ok() => format!("GFX{generation}"),
        _ => tag(cpu),
    }
}

/// `words` in the letters that a prefix may have.
fn tag(words: &str) -> String {
    let parts = words
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_ascii_uppercase()
}
