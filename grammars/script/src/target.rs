//! What a compiler command compiles for: its triple, GPU and features.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    /// GFX6 and later, spelled `amdgcn` or, from LLVM 23, `amdgpu`.
    Gcn,
    R600,
    Other,
}

/// A target triple, or just its first part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Triple<'a>(pub &'a str);

impl<'a> Triple<'a> {
    /// The systems that AMDGPU code runs under, each after its vendor.
    pub const SYSTEMS: [(&'static str, &'static str); 3] =
        [("amd", "amdhsa"), ("amd", "amdpal"), ("mesa", "mesa3d")];
    /// The first part, such as `amdgcn` or `amdgpu9.00`.
    pub fn arch(self) -> &'a str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// The vendor, system and environment, from the hyphen before them.
    pub fn rest(self) -> &'a str {
        &self.0[self.arch().len()..]
    }

    pub fn architecture(self) -> Architecture {
        match self.arch() {
            arch if arch.starts_with("amdgcn") || self.is_amdgpu() => Architecture::Gcn,
            arch if arch.starts_with("r600") => Architecture::R600,
            _ => Architecture::Other,
        }
    }

    /// Whether it has the spelling that LLVM 23 brought, with or without a subarchitecture.
    pub fn is_amdgpu(self) -> bool {
        self.0.starts_with("amdgpu")
    }

    /// `9.00` in `amdgpu9.00-amd-amdhsa`.
    pub fn subarch(self) -> Option<&'a str> {
        let subarch = self.arch().strip_prefix("amdgpu");
        subarch.filter(|subarch| subarch.starts_with(|first: char| first.is_ascii_digit()))
    }

    /// The GPU that the subarchitecture spells: `9.0a` is gfx90a, and the family `9.4` is gfx9-4-generic.
    /// Only a compiler can say whether there is such a GPU.
    pub fn gpu(self) -> Option<String> {
        let subarch = self.subarch()?;
        Some(match subarch.split_once('.') {
            None => format!("gfx{subarch}-generic"),
            Some((major, minor)) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
            Some((major, minor)) => match minor.strip_suffix('s') {
                Some(minor) => format!("gfx{major}{minor}-strict"),
                None => format!("gfx{major}{minor}"),
            },
        })
    }

    /// The first part of the triples that spell `gpu`. A name such as `tahiti` has none.
    pub fn arch_of_gpu(gpu: &str) -> Option<String> {
        let number = gpu.strip_prefix("gfx")?;
        if let Some(family) = number.strip_suffix("-generic") {
            return Some(format!("amdgpu{}", family.replace('-', ".")));
        }
        let exact = number.strip_suffix("-strict").unwrap_or(number);
        let strict = if exact == number { "" } else { "s" };
        let (major, minor) = exact.split_at_checked(exact.len().checked_sub(2)?)?;
        (major.parse::<u8>().ok()).map(|_| format!("amdgpu{major}.{minor}{strict}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target<'a> {
    /// That of `-mtriple`, or else the module's.
    pub triple: Option<Triple<'a>>,
    pub march: Option<&'a str>,
    pub mcpu: Option<&'a str>,
    /// The items of every `-mattr`, with their signs.
    pub features: Vec<&'a str>,
}

impl<'a> Target<'a> {
    /// What decides the architecture. `-march` replaces the first part of the triple, subarchitecture and all.
    pub fn named(&self) -> Option<Triple<'a>> {
        self.march.map(Triple).or(self.triple)
    }

    /// `None` if it is left to the host.
    pub fn architecture(&self) -> Option<Architecture> {
        self.named().map(Triple::architecture)
    }

    /// That of `-mcpu`, which may narrow a family, or else that of the triple.
    pub fn gpu(&self) -> Option<Cow<'a, str>> {
        let mcpu = self.mcpu.filter(|mcpu| !mcpu.is_empty()).map(Cow::from);
        mcpu.or_else(|| self.named()?.gpu().map(Cow::from))
    }

    /// Flags that give `llc` or `opt` this target.
    pub fn flags(&self) -> Vec<String> {
        let rest = self.triple.map_or("", Triple::rest);
        let triple = (self.named()).map(|named| format!("-mtriple={}{rest}", named.arch()));
        let mcpu = self.mcpu.map(|mcpu| format!("-mcpu={mcpu}"));
        let mattr =
            (!self.features.is_empty()).then(|| format!("-mattr={}", self.features.join(",")));
        [triple, mcpu, mattr].into_iter().flatten().collect()
    }
}
