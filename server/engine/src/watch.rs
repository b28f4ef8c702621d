//! Waits until checking some tests again could give other results.

use std::collections::HashSet;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use wavecheck_check::Compiler;
use wavecheck_runner::{Dependency, Key};

use crate::{Engine, Result, Settings, find_tests};

/// Files are polled, as a build replaces them and may lie on a network. They must be still for this long, too.
const POLL: Duration = Duration::from_millis(400);

/// What a run's results rest on, besides the tests.
#[derive(Default)]
pub struct Inputs {
    pub(crate) compilers: Vec<Compiler>,
    pub(crate) dependencies: HashSet<Dependency>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Changed {
    Compiler,
    Tests,
}

pub struct Watch {
    engine: Engine,
    paths: Vec<PathBuf>,
    /// The tests as they were before the run, so that an edit during it counts.
    tests: Option<Key>,
}

impl Watch {
    pub fn new(settings: Settings, paths: &[PathBuf]) -> Watch {
        Watch {
            engine: Engine::for_command(settings),
            paths: paths.to_vec(),
            tests: stamp(paths),
        }
    }

    /// For the next run.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Returns when something has changed and come to rest. `waiting` hears each new reason why there is no compiler.
    pub fn wait(&mut self, inputs: &Inputs, waiting: impl Fn(&str)) -> Changed {
        // A run that got no test going has used no compiler, and its engine still has the one that it would have used.
        let unused = inputs.compilers.is_empty().then(|| self.compiler().ok());
        let compilers = Vec::from_iter(inputs.compilers.iter().cloned().chain(unused.flatten()));
        let is_rebuilt =
            || compilers.is_empty() || !compilers.iter().all(Compiler::probe_is_current);
        while !is_rebuilt()
            && stamp(&self.paths) == self.tests
            && inputs.dependencies.iter().all(Dependency::is_current)
        {
            sleep(POLL);
        }
        let (mut changed, mut told) = (Changed::Tests, String::new());
        loop {
            if is_rebuilt() {
                (changed, self.engine) = (Changed::Compiler, self.engine.renewed());
            }
            self.tests = stamp(&self.paths);
            let compiler = self.compiler();
            sleep(POLL);
            match compiler {
                Ok(compiler) if compiler.is_current() && stamp(&self.paths) == self.tests => {
                    return changed;
                }
                Err(cause) if cause.to_string() != told => {
                    told = cause.to_string();
                    waiting(&told);
                }
                _ => {}
            }
        }
    }

    /// That of the first test, if it runs.
    fn compiler(&self) -> Result<Compiler> {
        let compiler = self.engine.compiler(&find_tests(&self.paths)?[0].path)?;
        compiler.runner().toolchain().version()?;
        Ok(compiler)
    }
}

fn stamp(paths: &[PathBuf]) -> Option<Key> {
    let tests = find_tests(paths).ok()?;
    Some(Key::of_metadata(tests.iter().map(|test| &test.path)))
}
