//! Names new prefixes after what sets their RUN lines apart: as the test does where it shows how, and else as LLVM's
//! other tests do.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use wavecheck_script::{Keyword, RunIndex};
use wavecheck_testfile::{Suffix, TestFile};

use super::gpu::{Gpu, GpuWord};
use super::runs_with;
use super::tags::{self, Aspect, SYNONYMS, Tags};
use crate::run_line::prefixes_of;

/// Words that say only that a prefix is for all lines, so a narrower name drops them.
const GENERIC: [&str; 7] = ["GCN", "CHECK", "ALL", "FUNC", "COMMON", "BOTH", "GFX"];

pub(crate) struct Names<'a> {
    file: &'a TestFile,
    /// For each RUN line.
    gpus: Vec<Option<Gpu>>,
    tags: Vec<Tags>,
    /// Dead prefixes are here too, since a new one of the same name would bring their checks to life.
    taken: BTreeSet<String>,
}

/// What tells some RUN lines from others.
#[derive(Default, PartialEq)]
struct Distinction {
    gpu: Option<String>,
    tags: Vec<String>,
    /// It leaves none of the others.
    is_complete: bool,
}

impl<'a> Names<'a> {
    pub fn of(file: &'a TestFile) -> Names<'a> {
        let (text, runs) = (file.text(), file.script().runs());
        let written: BTreeSet<&[u8]> = file
            .directives(0..text.len())
            .map(|directive| &text[directive.prefix])
            .collect();
        let all = written
            .into_iter()
            .chain(file.prefixes().iter().map(Vec::as_slice));
        Names {
            file,
            gpus: runs
                .iter()
                .map(|run| Gpu::of(&file.compiler(run)?.target))
                .collect(),
            tags: runs.iter().map(|run| tags::of_run(file, run)).collect(),
            taken: all
                .map(|prefix| prefix.to_str_lossy().into_owned())
                .collect(),
        }
    }

    pub fn gpu(&self, run: RunIndex) -> Option<&Gpu> {
        self.gpus[run.0].as_ref()
    }

    /// Whether a name can say what `group` has in common and `others` lack.
    pub fn can_tell(&self, group: &[RunIndex], others: &[RunIndex]) -> bool {
        self.distinction(group, others).is_complete
    }

    /// A name for `group`, which shares `base` with `others`.
    pub fn apart(&mut self, base: &str, group: &[RunIndex], others: &[RunIndex]) -> String {
        let near = self.distinction(group, others);
        let plain = self.compose(base, &near, group);
        // If that is taken, the name must also tell the group from the lines that have it.
        let rivals: Vec<RunIndex> = [others, &runs_with(self.file, &plain)].concat();
        let rivals: Vec<RunIndex> = rivals
            .into_iter()
            .filter(|run| !group.contains(run))
            .collect();
        let fuller = self.compose(base, &self.distinction(group, &rivals), group);
        let exact = Distinction {
            gpu: self.exact_word(group),
            ..self.distinction(group, others)
        };
        let by_gpu = near.gpu.as_ref().map(|_| self.compose(base, &exact, group));
        let candidates = [
            self.by_analogy(base, &near),
            Some(plain.clone()),
            Some(fuller),
            by_gpu,
        ];
        self.claim(candidates.into_iter().flatten(), &plain)
    }

    /// A name for a prefix that `runs` are to share.
    pub fn together(&mut self, runs: &[RunIndex]) -> String {
        let all = self.file.script().runs();
        let own: Vec<String> = runs
            .iter()
            .filter_map(|run| prefixes_of(&all[run.0]).pop())
            .collect();
        let in_all = |part: &&str| {
            own.iter()
                .all(|name| name.split('-').any(|other| other == *part))
        };
        let common: Vec<&str> = own
            .iter()
            .take(1)
            .flat_map(|first| first.split('-'))
            .filter(in_all)
            .collect();
        let others = all
            .iter()
            .filter(|run| !run.prefixes.is_empty() && !runs.contains(&run.index));
        let others: Vec<RunIndex> = others.map(|run| run.index).collect();
        let distinction = self.distinction(runs, &others);
        let described = (distinction.is_complete && !others.is_empty())
            .then(|| self.compose("GCN", &distinction, runs));
        let of_all = ["GCN", "CHECK"].map(|name| others.is_empty().then(|| name.to_owned()));
        let family = self.generations_word(runs, &others);
        let candidates = [Some(common.join("-")), described]
            .into_iter()
            .chain(of_all)
            .chain([family, Some("COMMON".into())]);
        self.claim(candidates.flatten(), "COMMON")
    }

    /// What `prefix` would be called if it were for `run`'s GPU.
    pub fn for_gpu_of(&self, prefix: &str, run: RunIndex) -> String {
        let gpu = self.gpu(run);
        let others = (0..self.gpus.len())
            .map(RunIndex)
            .filter(|other| self.gpu(*other) != gpu);
        let distinction = Distinction {
            gpu: self
                .gpu_word(&[run], &others.collect::<Vec<_>>())
                .or(self.exact_word(&[run])),
            ..Distinction::default()
        };
        self.compose(prefix, &distinction, &[run])
    }

    /// The first candidate that is free, or else `last_resort` with a number.
    pub fn claim(&mut self, candidates: impl Iterator<Item = String>, last_resort: &str) -> String {
        let is_free = |name: &String| {
            // lit would take the checks of a prefix such as DRY-RUN for lines of its own.
            name.starts_with(char::is_alphabetic)
                && !self.taken.contains(name)
                && Suffix::split(name.as_bytes()).1 == Suffix::Plain
                && !Keyword::ends(name.as_bytes())
        };
        let stem = if last_resort.starts_with(char::is_alphabetic) {
            last_resort
        } else {
            "CHECK"
        };
        let numbered = (2..).map(|number| format!("{stem}-V{number}"));
        // FileCheck would read the end of `ASM-DAG` as a suffix.
        let candidates = candidates.map(|name| match Suffix::split(name.as_bytes()) {
            (_, Suffix::Plain) => name,
            (stem, Suffix::Dag) => format!("{}-SDAG", &name[..stem.len()]),
            (stem, _) => format!("{}{}", &name[..stem.len()], &name[stem.len() + 1..]),
        });
        let name = candidates.chain(numbered).find(is_free).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }

    fn distinction(&self, group: &[RunIndex], others: &[RunIndex]) -> Distinction {
        let shares_gpu =
            |other: &RunIndex| group.iter().any(|run| self.gpu(*run) == self.gpu(*other));
        let (mut left, elsewhere): (Vec<RunIndex>, Vec<RunIndex>) =
            others.iter().partition(|other| shares_gpu(other));
        let gpu = (!elsewhere.is_empty())
            .then(|| self.gpu_word(group, &elsewhere))
            .flatten();
        if gpu.is_none() {
            left.extend(elsewhere);
        }
        let tag = |run: &RunIndex, aspect: &Aspect| self.tags[run.0].get(aspect);
        let aspects: BTreeSet<&Aspect> = group
            .iter()
            .chain(&left)
            .flat_map(|run| self.tags[run.0].keys())
            .collect();
        // A line that lacks a feature is called by its opposite, unless other lines set it both ways. Then it comes last.
        let is_unclear = |aspect: &&Aspect| {
            let values: BTreeSet<_> = left.iter().filter_map(|other| tag(other, aspect)).collect();
            tag(&group[0], aspect).is_none() && values.len() > 1
        };
        let (unclear, clear): (Vec<&Aspect>, Vec<&Aspect>) =
            aspects.into_iter().partition(is_unclear);
        let mut words: Vec<String> = Vec::new();
        for aspect in clear.iter().chain(&unclear) {
            let own = tag(&group[0], aspect);
            let Some(differing) = left.iter().find(|other| tag(other, aspect) != own) else {
                continue;
            };
            if group.iter().all(|run| tag(run, aspect) == own) {
                let other = tag(differing, aspect).filter(|_| !unclear.contains(aspect));
                let word = own
                    .cloned()
                    .unwrap_or_else(|| tags::without(aspect, other.map_or("", String::as_str)));
                words.push(self.in_own_words(word));
                left.retain(|other| tag(other, aspect) == own);
            }
        }
        words.dedup();
        Distinction {
            gpu,
            tags: words,
            is_complete: left.is_empty(),
        }
    }

    /// The widest word that covers the GPUs of `group` and none of `others`.
    fn gpu_word(&self, group: &[RunIndex], others: &[RunIndex]) -> Option<String> {
        let gpus: BTreeSet<&Gpu> = group
            .iter()
            .map(|run| self.gpu(*run))
            .collect::<Option<_>>()?;
        let (first, family) = (gpus.first()?, gpus.first()?.family());
        if gpus.iter().any(|gpu| gpu.family() != family) {
            return self.generations_word(group, others);
        }
        let is_of_generation = |other: &RunIndex| {
            self.gpu(*other)
                .is_some_and(|gpu| gpu.generation == first.generation)
        };
        let has_exact_name = || gpus.len() == 1 && self.words().any(|word| word == first.exact);
        let has_islands = || {
            let mut named = self
                .words()
                .filter(|word| GpuWord::parse(word).is_some())
                .peekable();
            match named.peek() {
                Some(_) => named.any(|word| !word.starts_with("GFX")),
                None => self
                    .gpus
                    .iter()
                    .flatten()
                    .all(|gpu| !gpu.exact.starts_with("GFX")),
            }
        };
        let is_family_shared = others
            .iter()
            .any(|other| self.gpu(*other).is_some_and(|gpu| gpu.family() == family));
        match first.island() {
            _ if is_family_shared || has_exact_name() => self.exact_word(group),
            Some(island) if has_islands() && !self.words().any(|word| word == family) => {
                Some(island.into())
            }
            _ if first.generation > Some(9) && others.iter().any(is_of_generation) => {
                self.exact_word(group)
            }
            // `GFX9` beside `GFX90A` is usual, but not below a prefix that is itself `GFX9`.
            _ if others.iter().all(is_of_generation) && self.words().any(|word| word == family) => {
                self.exact_word(group)
            }
            _ => Some(family),
        }
    }

    fn exact_word(&self, group: &[RunIndex]) -> Option<String> {
        let gpu = self.gpu(group[0])?;
        group
            .iter()
            .all(|run| self.gpu(*run) == Some(gpu))
            .then(|| gpu.exact.clone())
    }

    /// Such as `GFX89` or `GFX10PLUS`.
    fn generations_word(&self, group: &[RunIndex], others: &[RunIndex]) -> Option<String> {
        let gpus: BTreeSet<&Gpu> = group
            .iter()
            .map(|run| self.gpu(*run))
            .collect::<Option<_>>()?;
        let own: BTreeSet<u8> = gpus
            .iter()
            .map(|gpu| gpu.generation)
            .collect::<Option<_>>()?;
        let others: Vec<&Gpu> = others.iter().filter_map(|run| self.gpu(*run)).collect();
        let oldest = *gpus.first()?;
        let is_newest = self
            .gpus
            .iter()
            .flatten()
            .all(|gpu| gpu < oldest || gpus.contains(gpu));
        let shares_generation = others
            .iter()
            .any(|gpu| gpu.generation.is_some_and(|it| own.contains(&it)));
        match () {
            _ if is_newest
                && (shares_generation || own.len() > 1 && oldest.generation > Some(8)) =>
            {
                let first = if others.iter().any(|gpu| gpu.family() == oldest.family()) {
                    oldest.exact.clone()
                } else {
                    oldest.family()
                };
                Some(format!("{first}PLUS"))
            }
            _ if shares_generation => None,
            _ => Some(own.iter().fold("GFX".into(), |word, generation| {
                format!("{word}{generation}")
            })),
        }
    }

    /// `base`, narrowed. What else it says, as `GISEL` does, is kept.
    fn compose(&self, base: &str, distinction: &Distinction, group: &[RunIndex]) -> String {
        let mut parts: Vec<String> = base.split('-').map(String::from).collect();
        let is_generic = |part: &String| GENERIC.contains(&part.as_str());
        if let Some(word) = &distinction.gpu {
            let has_other_lines = || {
                let outside = self.file.script().runs().iter().filter(|run| {
                    !run.prefixes.is_empty()
                        && run.prefixes.iter().all(|prefix| prefix.name != base)
                });
                outside
                    .into_iter()
                    .any(|run| self.gpu(run.index) == self.gpu(group[0]))
            };
            let replaced = parts
                .iter()
                .enumerate()
                .find_map(|(at, part)| Some((at, with_gpu(part, word)?)));
            match replaced.or_else(|| Some((parts.iter().position(is_generic)?, word.clone()))) {
                Some((at, part)) => parts[at] = part,
                None if has_other_lines() => parts.insert(0, word.clone()),
                None => parts = vec![word.clone()],
            }
        } else if parts.iter().all(is_generic)
            && distinction
                .tags
                .first()
                .is_some_and(|tag| !tag.ends_with("16") && tag.len() > 2)
        {
            // Tests say `GISEL` and `FLATSCR`, but `CHECK-FAKE16` and `GCN-O0`.
            parts.clear();
        }
        for tag in &distinction.tags {
            if !parts.contains(tag) {
                parts.push(tag.clone());
            }
        }
        parts.join("-")
    }

    /// If the test narrows another prefix in the same way, as `GFX10` to `GFX10W64`, that name with `base` in it.
    fn by_analogy(&self, base: &str, distinction: &Distinction) -> Option<String> {
        let lists = self
            .file
            .script()
            .runs()
            .iter()
            .map(prefixes_of)
            .filter(|_| distinction.gpu.is_none());
        lists.into_iter().find_map(|list| {
            list.windows(2).find_map(|pair| {
                let (wide, narrow) = (&pair[0], &pair[1]);
                let group = runs_with(self.file, narrow);
                let mut others = runs_with(self.file, wide);
                others.retain(|run| !group.contains(run));
                (wide != base
                    && narrow.contains(wide)
                    && self.distinction(&group, &others) == *distinction)
                    .then(|| narrow.replacen(wide, base, 1))
            })
        })
    }

    /// The parts of the prefixes that are in use.
    fn words(&self) -> impl Iterator<Item = &str> {
        let prefixes = self
            .file
            .prefixes()
            .iter()
            .filter_map(|prefix| prefix.to_str().ok());
        prefixes.flat_map(|prefix| prefix.split(['-', '_']))
    }

    fn in_own_words(&self, word: String) -> String {
        let synonyms = SYNONYMS
            .iter()
            .filter(|synonyms| synonyms[0] == word)
            .flat_map(|synonyms| synonyms.iter());
        let mut used = synonyms.filter(|synonym| self.words().any(|own| own.ends_with(**synonym)));
        used.next()
            .map_or(word.clone(), |synonym| synonym.to_string())
    }
}

/// `part` with `word` in place of the GPUs that it names, if it names any: `SDAG_GFX9` or `GFX10W32`.
fn with_gpu(part: &str, word: &str) -> Option<String> {
    let mut pieces: Vec<&str> = part.split('_').collect();
    let at = pieces
        .iter()
        .position(|piece| GpuWord::parse(piece).is_some())?;
    let tail = match pieces[at].strip_prefix("GFX") {
        Some(rest) => rest
            .strip_prefix("90A")
            .unwrap_or(rest)
            .trim_start_matches(|it: char| it.is_ascii_digit()),
        None => "",
    };
    let tail = ["PLUS", "LESS", "ALL", "X"]
        .iter()
        .fold(tail, |tail, range| tail.strip_prefix(range).unwrap_or(tail));
    let replacement = format!("{word}{tail}");
    pieces[at] = &replacement;
    let kept = pieces
        .iter()
        .enumerate()
        .filter(|(index, piece)| *index == at || GpuWord::parse(piece).is_none());
    Some(kept.map(|(_, piece)| *piece).collect::<Vec<_>>().join("_"))
}
