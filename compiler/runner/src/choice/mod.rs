//! Which compiler serves a file, and why. Choosing runs nothing from the workspace.

mod checkout;
pub(crate) mod cmake;
mod consent;
mod pointers;
mod tracking;

use std::fmt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{Cache, Key};
pub use checkout::Rejection;
use cmake::CMakeCache;
pub use consent::Consent;

/// Where a [`Toolchain`](crate::Toolchain) comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Embedded,
    /// The user's [`Baseline`](crate::Baseline).
    Baseline,
    /// The directory that holds `llc`.
    Directory(PathBuf),
}

impl Location {
    /// Reads a value of `--llvm-bin`: a directory, `embedded` or `baseline`. An empty one chooses nothing.
    pub fn named(value: &Path) -> Option<Location> {
        match value.to_str() {
            Some("") => None,
            Some("embedded") => Some(Location::Embedded),
            Some("baseline") => Some(Location::Baseline),
            _ => Some(Location::Directory(
                match (value.strip_prefix("~"), std::env::home_dir()) {
                    (Ok(rest), Some(home)) => home.join(rest),
                    _ => value.to_owned(),
                },
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChosenBy {
    /// `--llvm-bin` or `llvmBin`.
    Setting,
    /// `WAVECHECK_LLVM_BIN`.
    Environment,
    /// The newest build of the checkout that holds the file.
    Build,
    Default,
}

impl fmt::Display for ChosenBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ChosenBy::Setting => "chosen by `--llvm-bin` or the setting `llvmBin`",
            ChosenBy::Environment => "chosen by WAVECHECK_LLVM_BIN",
            ChosenBy::Build => "the newest build of the LLVM checkout that holds the file",
            ChosenBy::Default => "no other compiler was chosen or found",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub location: Location,
    pub chosen_by: ChosenBy,
    /// The root of the LLVM checkout that holds the file. Looked for only when the user chose no compiler.
    pub checkout: Option<PathBuf>,
    /// The compiler is a build that was found, and the user has not yet been asked about it.
    /// Until they agree, a server uses [`Choice::without_build`].
    pub needs_consent: bool,
    /// The `bin` directories of the checkout's builds that were passed over.
    pub rejected: Vec<(PathBuf, Rejection)>,
    /// What the search for the checkout's builds was given, and what it found.
    search: Option<(Consent, Key)>,
}

impl Choice {
    /// False once a build of the checkout has appeared or been linked again. This searches for builds anew.
    pub fn is_current(&self) -> bool {
        let search = self.checkout.as_ref().zip(self.search.as_ref());
        search.is_none_or(|(root, (consent, found))| {
            checkout::stamp(&checkout::builds(root, consent)) == *found
        })
    }

    /// Whether the file is in an LLVM checkout while the compiler is neither its build nor the user's choice.
    /// Such a compiler's output says little about the checkout's tests.
    pub fn is_foreign(&self) -> bool {
        self.checkout.is_some() && self.chosen_by == ChosenBy::Default
    }

    /// What the choice would be if no build had been found.
    pub fn without_build(&self) -> Choice {
        match self.chosen_by {
            ChosenBy::Build => Choice {
                location: Location::Embedded,
                chosen_by: ChosenBy::Default,
                needs_consent: false,
                ..self.clone()
            },
            _ => self.clone(),
        }
    }
}

/// Remembers what it finds. Make a new one to look again, as after an answer or a new build.
pub struct Chooser {
    chosen: Option<(Location, ChosenBy)>,
    consent: Consent,
    cache: Cache,
    by_directory: Mutex<FxHashMap<PathBuf, Choice>>,
}

impl Chooser {
    /// `setting` is the value of `--llvm-bin` or `llvmBin`. Without it, `WAVECHECK_LLVM_BIN` is read.
    pub fn new(setting: Option<&Path>, consent: Consent, cache: &Cache) -> Chooser {
        let variable = std::env::var_os("WAVECHECK_LLVM_BIN").map(PathBuf::from);
        Chooser::with_variable(setting, variable.as_deref(), consent, cache)
    }

    /// Like [`Chooser::new`], given the value of `WAVECHECK_LLVM_BIN`.
    pub fn with_variable(
        setting: Option<&Path>,
        variable: Option<&Path>,
        consent: Consent,
        cache: &Cache,
    ) -> Chooser {
        let chosen = setting
            .and_then(Location::named)
            .map(|location| (location, ChosenBy::Setting));
        let chosen = chosen.or_else(|| Some((Location::named(variable?)?, ChosenBy::Environment)));
        if let Some((Location::Directory(bin), _)) = &chosen
            && let Ok(bin) = bin.canonicalize()
            && consent.answer(&bin).is_none()
            && CMakeCache::directory_of(&bin)
                .is_some_and(|build| build.join(CMakeCache::FILE).exists())
        {
            // From now on it is found wherever it lies. If it cannot be stored, it only has to be named again.
            let _ = consent.remember(&bin, true);
        }
        Chooser {
            chosen,
            consent,
            cache: cache.clone(),
            by_directory: Mutex::default(),
        }
    }

    /// `path` is a test, which need not exist, or a directory.
    pub fn choose(&self, path: &Path) -> Choice {
        let choice = |location, chosen_by| Choice {
            location,
            chosen_by,
            checkout: None,
            needs_consent: false,
            rejected: Vec::new(),
            search: None,
        };
        if let Some((location, chosen_by)) = self.chosen.clone() {
            return choice(location, chosen_by);
        }
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let directory = path.parent().filter(|_| !path.is_dir()).unwrap_or(&path);
        let mut known = self.by_directory.lock();
        if let Some(choice) = known.get(directory) {
            return choice.clone();
        }
        let mut found = choice(Location::Embedded, ChosenBy::Default);
        if let Some(root) = checkout::containing(directory, &self.consent) {
            found = known
                .entry(root.join("llvm"))
                .or_insert_with(|| self.in_checkout(root, found))
                .clone();
        }
        known.insert(directory.to_owned(), found.clone());
        found
    }

    /// The `bin` directories that the user could choose for `path`: its checkout's builds, and then those that they
    /// have used before.
    pub fn builds(&self, path: &Path) -> Vec<PathBuf> {
        let root = checkout::containing(path, &self.consent);
        let own = root
            .iter()
            .flat_map(|root| checkout::builds(root, &self.consent));
        let mut bins: Vec<PathBuf> = own
            .filter(|build| self.rejection(build).is_none())
            .map(|build| build.bin)
            .collect();
        let mut others = self.consent.allowed();
        others.retain(|bin| !bins.contains(bin) && bin.join("llc").exists());
        others.sort();
        bins.append(&mut others);
        bins
    }

    fn rejection(&self, build: &checkout::Build) -> Option<Rejection> {
        match self.consent.answer(&build.bin) {
            Some(false) => Some(Rejection::Declined),
            _ => build.rejection(&self.cache),
        }
    }

    fn in_checkout(&self, root: PathBuf, mut choice: Choice) -> Choice {
        let builds = checkout::builds(&root, &self.consent);
        choice.search = Some((self.consent.clone(), checkout::stamp(&builds)));
        for build in builds {
            let (answer, rejection) = (self.consent.answer(&build.bin), self.rejection(&build));
            let bin = build.bin;
            match rejection {
                Some(rejection) => choice.rejected.push((bin, rejection)),
                None => {
                    choice = Choice {
                        location: Location::Directory(bin),
                        chosen_by: ChosenBy::Build,
                        needs_consent: answer.is_none(),
                        ..choice
                    };
                    break;
                }
            }
        }
        Choice {
            checkout: Some(root),
            ..choice
        }
    }
}
