//! Takes from IR and MIR what a reviewer would not want to read.
//!
//! Nothing here runs a compiler. Each [`Step`] only proposes edits, and a [`Tidying`] keeps those that its caller
//! proves harmless.

mod fields;
mod ir;
mod names;
mod numbers;
mod references;

use wavecheck_script::{Edit, apply, compose};
use wavecheck_testfile::{Item, ItemKind, Language, TestFile};

pub use ir::attributes;
pub use names::name_values;
pub use numbers::has_sparse_numbers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Removes the IR of a MIR test, and what the machine code says of it.
    IrSection,
    /// Removes only the latter.
    IrReferences,
    /// Leaves of each IR function in a MIR test as little as its machine function needs.
    IrBodies,
    /// Removes the source's name, the triple, the data layout, named metadata and the declarations of intrinsics.
    ModuleLines,
    AttributeGroups,
    Attributes,
    /// Removes the declarations, globals, attribute groups and metadata that nothing uses.
    Unused,
    Names,
    /// Removes the fields of machine functions that are nested this deep.
    Fields(usize),
    /// Removes the hints and flags in register tables.
    RegisterHints,
    /// Removes the entries of register tables that nothing else mentions.
    UnusedRegisters,
    /// Moves register classes to the definitions, unless the table says more.
    RegisterTable,
    /// Numbers registers and blocks from 0.
    Numbers,
}

impl Step {
    /// All that a new test gets, in the order in which they work best.
    pub fn all(language: Language) -> &'static [Step] {
        use Step::*;
        match language {
            Language::Assembly | Language::MachineCode => &[],
            Language::Ir => &[ModuleLines, AttributeGroups, Unused, Attributes, Names],
            Language::Mir => &[
                IrSection,
                IrReferences,
                IrBodies,
                ModuleLines,
                AttributeGroups,
                Unused,
                Attributes,
                Fields(0),
                Fields(1),
                Fields(2),
                RegisterHints,
                UnusedRegisters,
                RegisterTable,
                Numbers,
            ],
        }
    }

    /// Sets of edits that do not overlap, each of which can be made without the others.
    pub fn proposals(self, file: &TestFile) -> Vec<Vec<Edit>> {
        let mut proposals = match self {
            Step::IrSection => vec![references::without_ir_section(file)],
            Step::IrReferences => vec![references::removals(file)],
            Step::IrBodies => ir::stubs(file),
            Step::ModuleLines => ir::module_lines(file),
            Step::AttributeGroups => ir::group_uses(file),
            Step::Attributes => ir::each_attribute(file),
            Step::Unused => vec![ir::unused(file)],
            Step::Names => vec![name_values(file)],
            Step::Fields(depth) => fields::removals(file, depth),
            Step::RegisterHints => vec![fields::without_hints(file)],
            Step::UnusedRegisters => vec![fields::without_unused_registers(file)],
            Step::RegisterTable => vec![fields::without_register_tables(file)],
            Step::Numbers => vec![numbers::from_zero(file)],
        };
        proposals.retain(|edits| !edits.is_empty());
        proposals
    }
}

/// A test on its way to being tidy.
pub struct Tidying {
    pub file: TestFile,
    /// What makes `file` of the original.
    pub edits: Vec<Edit>,
}

impl Tidying {
    pub fn new(file: TestFile) -> Tidying {
        let edits = Vec::new();
        Tidying { file, edits }
    }

    /// Makes as many of the step's proposals as leave a text for which `holds`, and returns how many that is.
    pub fn take<E>(
        &mut self,
        step: Step,
        holds: impl Fn(&[u8]) -> Result<bool, E>,
    ) -> Result<usize, E> {
        let text = self.file.text().clone();
        let kept = most_of(&step.proposals(&self.file), |some| {
            holds(&apply(&text, &some.concat()))
        })?;
        if !kept.is_empty() {
            let edits = kept.concat();
            self.edits = compose(&self.edits, &text, &edits);
            self.file = self.file.edited(apply(&text, &edits).into());
        }
        Ok(kept.len())
    }
}

/// As many of `candidates` as `holds` for together. Where most of them do, that takes few tries.
pub fn most_of<T: Clone, E>(
    candidates: &[T],
    holds: impl Fn(&[T]) -> Result<bool, E>,
) -> Result<Vec<T>, E> {
    let (mut kept, mut untried) = (Vec::new(), vec![candidates]);
    while let Some(some) = untried.pop().filter(|some| !some.is_empty()) {
        let more = [&kept[..], some].concat();
        if holds(&more)? {
            kept = more;
        } else if some.len() > 1 {
            let (first, second) = some.split_at(some.len() / 2);
            untried.extend([second, first]);
        }
    }
    Ok(kept)
}

/// The machine functions of what `llc` printed, without all that tidying its input may change: the IR and references
/// to it, the register tables, and the numbers of registers and blocks.
pub fn machine_code(output: &[u8]) -> TestFile {
    let mut file = TestFile::parse(output.to_vec().into(), Language::Mir);
    let functions: Vec<&[u8]> = machine_functions(&file).map(Item::text).collect();
    file = TestFile::parse(functions.concat().into(), Language::Mir);
    let tables = |file: &TestFile| Vec::from_iter(fields::register_tables(file).map(Edit::delete));
    for edits in [references::removals, tables, numbers::from_zero] {
        file = TestFile::parse(apply(file.text(), &edits(&file)).into(), Language::Mir);
    }
    file
}

fn machine_functions(file: &TestFile) -> impl Iterator<Item = &Item> {
    (file.functions()).filter(|function| function.kind() == ItemKind::MachineFunction)
}
