//! What lit's configuration files say about a directory of tests. They are Python, and are read but never run.

mod python;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use parking_lot::Mutex;
use wavecheck_memo::Generations;
use wavecheck_process::file::read_ordinary;
use wavecheck_script::{Features, Substitution};

use crate::{Dependency, Key};
use python::Value;

/// The files that make a directory the root of a suite.
const SUITE_FILES: [&str; 2] = ["lit.cfg.py", "lit.cfg"];
const LOCAL_FILES: [&str; 2] = ["lit.local.cfg.py", "lit.local.cfg"];

/// Where no configuration names suffixes, these are tests.
const USUAL_SUFFIXES: [&str; 2] = [".ll", ".mir"];
/// And so are these, as in LLVM's suite, if they have a RUN line. Most such files outside a suite are something else.
const OTHER_SUFFIXES: [&str; 5] = [".c", ".s", ".test", ".txt", ".yaml"];

const REMEMBERED_DIRECTORIES: usize = 256;

/// The features of the compiler in use, if they can be had. It is called only if a file asks about them.
type AskFeatures<'a> = &'a dyn Fn() -> Option<&'a Features>;

/// lit's `config` object, as far as reading can tell.
#[derive(Clone, Default)]
pub(crate) struct Configuration {
    attributes: HashMap<String, Value>,
    pub(crate) substitutions: Vec<Substitution>,
    /// Those that the files add to the compiler's.
    pub(crate) features: Features,
    /// The file that made the tests unsupported, if they are.
    pub(crate) unsupported_by: Option<PathBuf>,
    /// Something in it may follow from the compiler's features.
    pub(crate) asked_features: bool,
}

impl Configuration {
    /// The configuration for the tests in `directory` with the compiler that `compiler` identifies, and its
    /// dependency on the files.
    pub(crate) fn of(
        directory: &Path,
        compiler: Key,
        features: AskFeatures,
    ) -> (Arc<Configuration>, Dependency) {
        static KNOWN: LazyLock<Mutex<Generations<Key, Arc<Configuration>>>> =
            LazyLock::new(Mutex::default);

        let levels = levels(directory);
        let files = levels.iter().flat_map(|level| {
            SUITE_FILES
                .iter()
                .chain(&LOCAL_FILES)
                .map(|name| level.join(name))
        });
        let dependency = Dependency::on_metadata(files.collect());
        let key = Key::of(&(&dependency, compiler));
        if let Some(known) = KNOWN.lock().get(&key) {
            return (known, dependency);
        }
        let configuration = Arc::new(Configuration::read(&levels, features));
        if !configuration.asked_features || features().is_some() {
            let mut known = KNOWN.lock();
            known.insert(key, configuration.clone());
            known.age_beyond(REMEMBERED_DIRECTORIES);
        }
        (configuration, dependency)
    }

    fn read(levels: &[&Path], features: AskFeatures) -> Configuration {
        (levels.iter().rev()).fold(Configuration::default(), |above, level| {
            above.enter(level, features)
        })
    }

    /// The configuration of `directory`, given that of the one above.
    fn enter(mut self, directory: &Path, features: AskFeatures) -> Configuration {
        let suite = first_file(directory, SUITE_FILES);
        if suite.is_some() {
            self = Configuration::default();
        }
        for file in suite.into_iter().chain(first_file(directory, LOCAL_FILES)) {
            let was_unsupported = self.unsupported_by.take();
            python::apply(
                &read_ordinary(&file).unwrap_or_default(),
                &mut self,
                features,
            );
            if self.attributes.get("unsupported").and_then(Value::truth) == Some(true) {
                self.unsupported_by = was_unsupported.or(Some(file));
            }
        }
        self
    }

    /// Whether the list `attribute` has `name`. `None` if the list is not known.
    fn lists(&self, attribute: &str, name: &str) -> Option<bool> {
        match self.attributes.get(attribute)? {
            Value::List(names) => Some(names.contains(&Value::Text(name.to_owned()))),
            _ => None,
        }
    }

    fn is_test(&self, file: &Path) -> bool {
        let suffix = format!(".{}", file.extension().unwrap_or_default().display());
        self.lists("suffixes", &suffix).unwrap_or_else(|| {
            USUAL_SUFFIXES.contains(&&*suffix)
                || OTHER_SUFFIXES.contains(&&*suffix)
                    && read_ordinary(file).is_ok_and(|text| text.contains_str("RUN:"))
        })
    }

    fn find_tests(&self, directory: &Path, tests: &mut Vec<PathBuf>) -> io::Result<()> {
        let listed = directory
            .read_dir()
            .and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = listed.map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot read {}: {error}", directory.display()),
            )
        })?;
        entries.sort_by_cached_key(std::fs::DirEntry::file_name);
        for entry in entries {
            let (path, name) = (
                entry.path(),
                entry.file_name().to_string_lossy().into_owned(),
            );
            if name.starts_with('.')
                || name == "Output"
                || self.lists("excludes", &name).unwrap_or(name == "Inputs")
            {
                continue;
            }
            let kind = entry.file_type()?;
            if kind.is_dir() {
                self.clone()
                    .enter(&path, &|| None)
                    .find_tests(&path, tests)?;
            } else if self.is_test(&path) && !(kind.is_symlink() && path.is_dir()) {
                tests.push(path);
            }
        }
        Ok(())
    }
}

/// The tests in `directory` and below that lit would find, by name.
pub fn find_tests(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let absolute = crate::path::resolve("/", &std::path::absolute(directory)?.to_string_lossy());
    let mut tests = Vec::new();
    Configuration::read(&levels(Path::new(&absolute)), &|| None)
        .find_tests(directory, &mut tests)?;
    Ok(tests)
}

/// `directory` and those above it, up to the root of its suite or of its repository.
fn levels(directory: &Path) -> Vec<&Path> {
    let is_root =
        |level: &Path| first_file(level, SUITE_FILES).is_some() || level.join(".git").exists();
    let count = directory
        .ancestors()
        .position(is_root)
        .map_or(usize::MAX, |root| root + 1);
    directory.ancestors().take(count).collect()
}

fn first_file(directory: &Path, names: [&str; 2]) -> Option<PathBuf> {
    (names.iter().map(|name| directory.join(name))).find(|file| file.is_file())
}
