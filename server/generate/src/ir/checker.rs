//! Merges the runs' outputs and hands out checks in the order of the test, which decides where each
//! global's variable is defined.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;
use wavecheck_memo::Digest;

use super::{
    block::Block,
    body::Body,
    output,
    previous::Previous,
    scope::{Defined, Scope},
    style::Style,
    tbaa::AccessTypes,
};
use crate::{
    args::UtcArgs,
    input::Input,
    line::push_line,
    output::unquoted,
    prefixes::{self, Agreement, Coverage},
};

pub(super) struct Checker<'a> {
    pub input: &'a Input<'a>,
    /// For each prefix, the globals that its checks so far define.
    pub defined: Vec<Defined>,
    /// One for each run.
    modules: Vec<Module>,
    previous: Previous<'a>,
}

/// What one run prints.
struct Module {
    order: Vec<BString>,
    /// `None` for a function that is printed twice, differently.
    bodies: FxHashMap<BString, Option<Arc<Body>>>,
    access_types: AccessTypes,
}

impl Module {
    fn read(output: &[u8], input: &Input) -> Module {
        let style = Style::new(input, input.args);
        let access_types = AccessTypes::of(output, &style);
        let mut module = Module {
            order: Vec::new(),
            bodies: FxHashMap::default(),
            access_types,
        };
        for printed in output::functions(output, !input.dialect.finds_every_function) {
            let key = input.key.and(Body::key_of(&printed));
            let body = input
                .memo
                .get(key, || Body::new(&printed, input.args, &style));
            let name = BString::from(unquoted(&body.name));
            if let Some(earlier) = module.bodies.get_mut(&name) {
                earlier.take_if(|earlier| !Body::merge(earlier, &body, style.scanner()));
            } else {
                module.order.push(name.clone());
                module.bodies.insert(name, Some(body));
            }
        }
        module
    }
}

struct Written {
    text: Vec<u8>,
    defined: Defined,
}

impl<'a> Checker<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        Checker {
            input,
            defined: vec![Defined::default(); input.prefixes.len()],
            modules: input
                .outputs
                .iter()
                .map(|output| Module::read(output, input))
                .collect(),
            previous: Previous::of_test(input),
        }
    }

    /// The checks that go at the start of a function.
    pub fn function(&mut self, name: &[u8], local: &UtcArgs) -> (Vec<u8>, Coverage) {
        let style = Style::new(self.input, local);
        let mut text = Vec::new();
        let mut carried = (None, Defined::default());
        let coverage = prefixes::cover(
            self.input.runs,
            self.input.dialect,
            &self.agreements(name),
            |run, prefix, body| {
                if carried.0.replace(run.index) != Some(run.index) {
                    carried.1 = Defined::default();
                }
                let position = run
                    .prefixes
                    .iter()
                    .position(|&other| other == prefix)
                    .unwrap_or(0);
                let written = self.block(&run.prefixes[..=position], &carried.1, body, &style);
                text.extend_from_slice(&written.text);
                // When filters leave only a label, the script goes on to the run's next prefix.
                let complete = !body.text.is_empty();
                if complete {
                    &mut self.defined[prefix]
                } else {
                    &mut carried.1
                }
                .absorb(&written.defined);
                complete
            },
        );
        (text, coverage)
    }

    /// The checks for every function in the output, prefix by prefix, for the end of the test.
    pub fn all_functions(&mut self, local: &UtcArgs) -> (Vec<u8>, Coverage) {
        let style = Style {
            preserve_names: false,
            ..Style::new(self.input, local)
        };
        let (mut text, mut coverage) = (Vec::new(), Coverage::default());
        let mut visited = vec![false; self.input.prefixes.len()];
        for &prefix in self.input.runs.iter().flat_map(|run| &run.prefixes) {
            let again = std::mem::replace(&mut visited[prefix], true);
            for name in self.first_module(prefix).order.clone() {
                let agreement = self.agreements(&name).swap_remove(prefix);
                if again && matches!(agreement, Agreement::Agreed(_)) {
                    continue;
                }
                // The script separates even the blocks that a conflict keeps it from writing.
                if !coverage.written.is_empty() {
                    push_line(&mut text, &[b";"]);
                }
                let Agreement::Agreed(body) = agreement else {
                    continue;
                };
                let written = self.block(&[prefix], &Defined::default(), &body, &style);
                text.extend_from_slice(&written.text);
                if !body.text.is_empty() {
                    self.defined[prefix].absorb(&written.defined);
                }
                if !coverage.written.contains(&prefix) {
                    coverage.written.push(prefix);
                }
            }
        }
        (text, coverage)
    }

    pub fn access_types(&self, prefix: usize) -> &AccessTypes {
        &self.first_module(prefix).access_types
    }

    fn first_module(&self, prefix: usize) -> &Module {
        &self.modules[self
            .input
            .runs
            .iter()
            .position(|run| run.prefixes.contains(&prefix))
            .unwrap_or(0)]
    }

    fn agreements(&self, name: &[u8]) -> Vec<Agreement<Arc<Body>>> {
        let input = self.input;
        let scanner = Style::new(input, input.args).scanner();
        let bodies: Vec<_> = self
            .modules
            .iter()
            .map(|module| module.bodies.get(name.as_bstr()).cloned())
            .collect();
        let merge = |agreed: &mut Option<Arc<Body>>, other: &Option<Arc<Body>>| {
            agreed
                .as_mut()
                .zip(other.as_ref())
                .is_some_and(|(agreed, other)| Body::merge(agreed, other, scanner))
        };
        let agreements = prefixes::agreements(input.runs, input.prefixes.len(), &bodies, merge);
        (agreements.into_iter())
            .map(|agreement| match agreement {
                Agreement::Agreed(Some(body)) => Agreement::Agreed(body),
                Agreement::Agreed(None) | Agreement::Conflict => Agreement::Conflict,
                Agreement::Absent => Agreement::Absent,
            })
            .collect()
    }

    /// The block under the last of the `visible` prefixes.
    fn block(
        &self,
        visible: &[usize],
        carried: &Defined,
        body: &Body,
        style: &Style,
    ) -> Arc<Written> {
        let (input, prefix) = (self.input, visible[visible.len() - 1]);
        let scope = || {
            Scope::new(
                visible
                    .iter()
                    .map(|&prefix| &self.defined[prefix])
                    .chain([carried]),
            )
        };
        let block = Block {
            prefix: &input.prefixes[prefix],
            body,
            args: input.args,
            style,
            access_types: self.access_types(prefix),
        };
        let write = |old: &[&[u8]]| {
            let mut scope = scope();
            let text = block.write(old, &mut scope);
            Written {
                text,
                defined: scope.own,
            }
        };
        let name = unquoted(&body.name);
        let old = self.previous.patterns(name, prefix);
        let flags = (
            style.preserve_names,
            style.function_signature,
            style.keep_comments,
        );
        let context = Digest::of(&(prefix, old, flags, scope().digests(), block.access_types));
        input.memo.get(input.key.and(body.key).and(context), || {
            let first = write(old);
            if !input.dialect.repairs_checks
                || Previous::read(input, &first.text).patterns(name, prefix) == old
            {
                return first;
            }
            settle(first, |text| {
                write(Previous::read(input, text).patterns(name, prefix))
            })
        })
    }
}

/// The script may rename variables again when it is run on its own result. This runs it until a
/// block recurs and takes the least of that cycle, so that a second update changes nothing.
fn settle(first: Written, rewrite: impl Fn(&[u8]) -> Written) -> Written {
    const ROUNDS: usize = 16;
    let mut blocks = vec![first];
    while blocks.len() < ROUNDS {
        let next = rewrite(&blocks[blocks.len() - 1].text);
        if let Some(start) = blocks.iter().position(|block| block.text == next.text) {
            return blocks
                .drain(start..)
                .min_by(|a, b| a.text.cmp(&b.text))
                .unwrap_or(next);
        }
        blocks.push(next);
    }
    rewrite(b"")
}
