//! The words by which LLVM's tests name GPUs in prefixes, such as `GFX9`, `VI`, `GFX90A` and `GFX10PLUS`.

use wavecheck_script::{Architecture, Target};

/// The GPUs that had names before they had numbers. No more are coming.
const NAMED: [(u8, &str); 3] = [
    (6, "tahiti pitcairn verde oland hainan"),
    (7, "kaveri hawaii kabini mullins bonaire"),
    (
        8,
        "carrizo iceland tonga fiji polaris10 polaris11 tongapro stoney",
    ),
];

/// What older tests call those generations.
const ISLANDS: [(u8, &str); 3] = [(6, "SI"), (7, "CI"), (8, "VI")];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gpu {
    /// 9 for gfx90a. `None` for R600's.
    pub generation: Option<u8>,
    /// Such as `GFX90A` or `TAHITI`.
    pub exact: String,
}

impl Gpu {
    /// Without a GPU, `llc` compiles for the oldest that the system supports.
    pub fn of(target: &Target) -> Option<Gpu> {
        let oldest = || Gpu {
            generation: Some(
                if target.triple.is_some_and(|triple| triple.0.contains("hsa")) {
                    7
                } else {
                    6
                },
            ),
            exact: "GENERIC".into(),
        };
        let named = target.gpu().map(|cpu| Gpu::new(&cpu));
        named.or_else(|| (target.architecture() == Some(Architecture::Gcn)).then(oldest))
    }

    pub fn new(cpu: &str) -> Gpu {
        let named = NAMED
            .iter()
            .find(|(_, names)| names.split(' ').any(|name| name == cpu));
        let numbered = || {
            let number = cpu.strip_prefix("gfx")?.split('-').next()?;
            let digits = if cpu.ends_with("generic") {
                number.len()
            } else {
                number.len().checked_sub(2)?
            };
            number.get(..digits)?.parse().ok()
        };
        let exact = cpu
            .replace("-generic", "GEN")
            .replace('-', "_")
            .to_ascii_uppercase();
        Gpu {
            generation: named.map(|(generation, _)| *generation).or_else(numbered),
            exact: exact.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', ""),
        }
    }

    /// `GFX11` for gfx1100. The data-centre GPUs differ so much from their generation that they go by their own names.
    pub fn family(&self) -> String {
        let stands_apart = ["GFX908", "GFX90A", "GFX94", "GFX95"]
            .iter()
            .any(|start| self.exact.starts_with(start));
        match self.generation {
            Some(_) if self.exact.starts_with("GFX125") => "GFX1250".into(),
            Some(generation) if !stands_apart => format!("GFX{generation}"),
            _ => self.exact.clone(),
        }
    }

    pub fn island(&self) -> Option<&'static str> {
        let island = ISLANDS
            .iter()
            .find(|(generation, _)| Some(*generation) == self.generation);
        island.map(|(_, word)| *word)
    }

    /// Whether a reader would take `prefix` to be for other GPUs only.
    pub fn is_excluded_by(&self, prefix: &str) -> bool {
        let mut words = prefix
            .split(['-', '_'])
            .filter_map(GpuWord::parse)
            .peekable();
        self.generation.is_some() && words.peek().is_some() && !words.any(|word| word.covers(self))
    }
}

/// A part of a prefix that names GPUs.
#[derive(Debug, PartialEq)]
pub(crate) enum GpuWord<'a> {
    /// `GFX9`, `GFX1011` or `SIVI`.
    Generations(Vec<u8>),
    /// `GFX90A`, or the start of such a name, as in `GFX94X`.
    Exact(&'a str),
    /// `GFX10PLUS` or `GFX90APLUS`.
    From(u8),
    /// `GFX7LESS`.
    UpTo(u8),
}

impl GpuWord<'_> {
    /// Reads the start of `word`, which may go on as `GFX10W32` and `GFX11GISEL` do.
    pub fn parse(word: &str) -> Option<GpuWord<'_>> {
        let Some(rest) = word.strip_prefix("GFX") else {
            let island = |pair: &[u8]| {
                ISLANDS
                    .iter()
                    .find(|(_, name)| name.as_bytes() == pair)
                    .map(|(generation, _)| *generation)
            };
            let generations: Option<Vec<u8>> = word.as_bytes().chunks(2).map(island).collect();
            return generations
                .filter(|all| !all.is_empty())
                .map(GpuWord::Generations);
        };
        let digits = rest.len()
            - rest
                .trim_start_matches(|it: char| it.is_ascii_digit())
                .len();
        let len = digits + usize::from(rest.starts_with("90A") || rest.starts_with("90C"));
        let mut generations = Vec::new();
        let mut unread = &rest[..len];
        while let Some(next) = (6..20).find(|next: &u8| {
            unread.starts_with(&next.to_string())
                && generations.last().is_none_or(|last| next > last)
        }) {
            generations.push(next);
            unread = &unread[next.to_string().len()..];
        }
        let first = *generations.first()?;
        Some(match unread {
            _ if rest[len..].starts_with("PLUS") => GpuWord::From(first),
            _ if rest[len..].starts_with("LESS") => GpuWord::UpTo(first),
            // `GFX1064` is GFX10 with waves of 64.
            _ if first >= 10 && rest[2..len] == *"64" => GpuWord::Generations(vec![first]),
            "" | "32" => GpuWord::Generations(generations),
            _ => GpuWord::Exact(&word[.."GFX".len() + len]),
        })
    }

    fn covers(&self, gpu: &Gpu) -> bool {
        let generation = gpu.generation.unwrap_or_default();
        match self {
            GpuWord::Generations(generations) => generations.contains(&generation),
            // A GPU that goes by a name may be any of its generation.
            GpuWord::Exact(start) if !gpu.exact.starts_with("GFX") => {
                start.starts_with(&gpu.family())
            }
            GpuWord::Exact(start) => gpu.exact.starts_with(start),
            GpuWord::From(first) => generation >= *first,
            GpuWord::UpTo(last) => generation <= *last,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Gpu;

    #[test]
    fn a_prefix_is_read_as_a_reviewer_reads_it() {
        for (cpu, fitting, others) in [
            (
                "gfx1100",
                "GCN GFX11-SDAG GFX1011 GFX10PLUS GFX1164 GFX1132 GFX9_GFX11 VISIBLE",
                "GFX9 GFX1150 GFX12PLUS SDAG-GFX10W32 SIVI",
            ),
            ("tonga", "VI CIVI GFX89 GFX802", "SI GFX7LESS GFX900"),
            ("gfx90a", "GFX9 GFX90A GFX90APLUS", "GFX908 GFX94X"),
            ("gfx1250", "GFX12 GFX125X", "GFX1200"),
        ] {
            let is_excluded = |prefix| Gpu::new(cpu).is_excluded_by(prefix);
            assert_eq!(fitting.split(' ').find(|it| is_excluded(it)), None, "{cpu}");
            assert_eq!(others.split(' ').find(|it| !is_excluded(it)), None, "{cpu}");
        }
    }
}
