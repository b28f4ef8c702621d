//! A toolchain's version and lit features, read from what `llc --version` prints.

use std::fmt;
use std::path::{Path, PathBuf};

use wavecheck_script::{Features, Release};

use crate::Dependency;
use crate::choice::cmake::CMakeCache;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    /// Reads the start of a text such as `22.1.8` or `23.0.0git`.
    pub(super) fn parse(text: &str) -> Option<Version> {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(str::parse);
        let mut next = || numbers.next()?.ok();
        Some(Version {
            major: next()?,
            minor: next()?,
            patch: next()?,
        })
    }

    pub(super) fn in_banner(banner: &str) -> Option<Version> {
        Version::parse(banner.split_once("LLVM version ")?.1)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

#[derive(Clone, Debug)]
pub struct Description {
    pub version: Version,
    /// What `REQUIRES:` and its kin can ask for, such as `asserts` and `amdgpu-registered-target`.
    pub features: Features,
    /// On the build's CMake cache, from which some features come.
    pub(crate) configuration: Option<Dependency>,
}

/// The back ends whose architectures are not simply named after them, by the start of such a name.
const BACK_ENDS: [(&str, &str); 20] = [
    ("aarch64", "aarch64"),
    ("arm64", "aarch64"),
    ("amdg", "amdgpu"),
    ("r600", "amdgpu"),
    ("arm", "arm"),
    ("thumb", "arm"),
    ("bpf", "bpf"),
    ("dxil", "directx"),
    ("loongarch", "loongarch"),
    ("mips", "mips"),
    ("nvptx", "nvptx"),
    ("ppc", "powerpc"),
    ("riscv", "riscv"),
    ("sparc", "sparc"),
    ("spirv", "spirv"),
    ("systemz", "systemz"),
    ("wasm", "webassembly"),
    ("x86", "x86"),
    ("xcore", "xcore"),
    ("xtensa", "xtensa"),
];

/// True of every Linux build that has LLVM's default configuration.
const ON_LINUX: [&str; 5] = [
    "system-linux",
    "can-execute",
    "thread_support",
    "backtrace",
    "unix-sockets",
];

/// A CMake variable, a word in its value, and the feature that this gives.
const CONFIGURED: [(&str, &str, &str); 7] = [
    ("LLVM_ENABLE_EXPENSIVE_CHECKS", "ON", "expensive_checks"),
    ("LLVM_REVERSE_ITERATION", "ON", "reverse_iteration"),
    ("LLVM_USE_SANITIZER", "Address", "asan"),
    ("LLVM_USE_SANITIZER", "Memory", "msan"),
    ("LLVM_USE_SANITIZER", "Undefined", "ubsan"),
    ("LLVM_USE_SANITIZER", "Thread", "tsan"),
    ("LLVM_USE_SANITIZER", "HWAddress", "hwasan"),
];

impl Description {
    /// `files` are `llc` and its libraries.
    pub(super) fn new(
        banner: &str,
        directory: Option<&Path>,
        files: &[&PathBuf],
    ) -> Option<Description> {
        let version = Version::in_banner(banner)?;
        let release = Release::of(Some(version.major));
        let mut features: Features = ON_LINUX.map(String::from).into();
        let mut add =
            |holds: bool, feature: &str| features.extend(holds.then(|| feature.to_owned()));
        add(release.has_shell, "shell");
        add(release.has_symlinks_feature, "symlinks");
        add(banner.contains("with assertions"), "asserts");
        add(banner.contains("DEBUG build"), "debug");
        add(cfg!(target_pointer_width = "64"), "llvm-64-bits");
        add(
            cfg!(target_endian = "little"),
            "host-byteorder-little-endian",
        );
        add(!wavecheck_process::own::is_root(), "non-root-user");

        let targets = banner
            .split_once("Registered Targets:")
            .map_or("", |(_, targets)| targets);
        for (architecture, _) in targets
            .lines()
            .filter_map(|line| line.trim().split_once(' '))
        {
            let known = BACK_ENDS
                .iter()
                .find(|(start, _)| architecture.starts_with(start));
            add(
                true,
                &format!(
                    "{}-registered-target",
                    known.map_or(architecture, |(_, back_end)| back_end)
                ),
            );
        }

        let build = directory.and_then(CMakeCache::directory_of);
        let dependency =
            build.map(|build| Dependency::on_metadata(vec![build.join(CMakeCache::FILE)]));
        let configuration = build.and_then(CMakeCache::read);
        let target = banner
            .lines()
            .find_map(|line| line.trim().strip_prefix("Default target:"))
            .unwrap_or_default()
            .trim();
        let host = configuration
            .as_ref()
            .and_then(|cache| cache.get("LLVM_HOST_TRIPLE"))
            .unwrap_or(target);
        add(true, &format!("target={target}"));
        add(true, &format!("host={host}"));
        if let Some((architecture, _)) = target.split_once('-') {
            add(true, "default_triple");
            add(
                !architecture.starts_with("nvptx") && architecture != "xcore",
                "object-emission",
            );
            add(host == target, "native");
            add(
                cfg!(target_endian = "little"),
                "target-byteorder-little-endian",
            );
            add(
                matches!(architecture, "x86_64" | "aarch64"),
                &format!("target-{architecture}"),
            );
            add(
                architecture == "x86_64" && target.contains("-linux"),
                "x86_64-linux",
            );
        }
        for (variable, word, feature) in CONFIGURED {
            let is_set = |cache: &CMakeCache| match word {
                "ON" => cache.is_on(variable),
                _ => cache
                    .get(variable)
                    .is_some_and(|value| value.contains(word)),
            };
            add(configuration.as_ref().is_some_and(is_set), feature);
        }
        if !files.is_empty() {
            let loads = |start: &str| {
                files
                    .iter()
                    .filter_map(|file| file.file_name()?.to_str())
                    .any(|name| name.starts_with(start))
            };
            add(loads("libz.so"), "zlib");
            add(loads("libzstd.so"), "zstd");
            add(loads("libLLVM.so"), "llvm-dylib");
            add(!loads("libLLVMSupport"), "static-libs");
        }
        Some(Description {
            version,
            features,
            configuration: dependency,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_developers_build() {
        let banner = "LLVM (http://llvm.org/):\n  LLVM version 23.0.0git\n  DEBUG build with assertions.\n  \
            Default target: x86_64-unknown-linux-gnu\n\n  Registered Targets:\n    amdgcn - AMD GCN GPUs\n    x86-64 - 64-bit X86\n";
        let Description {
            version, features, ..
        } = Description::new(banner, None, &[]).unwrap();
        assert_eq!(version.to_string(), "23.0.0");
        for feature in [
            "asserts",
            "debug",
            "amdgpu-registered-target",
            "x86-registered-target",
            "target=x86_64-unknown-linux-gnu",
        ] {
            assert!(features.contains(feature), "{feature}");
        }
        assert!(!features.contains("arm-registered-target"));
    }
}
