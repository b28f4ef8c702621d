//! Finds what in a test's code makes one function's output depend on functions that it does not name.

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use wavecheck_testfile::{Item, ItemKind, SymbolKind, TestFile, TokenKind, unquote};

use super::Code;
use super::graph::{Graph, is_number};
use crate::WholeReason;

/// Text that rules slicing out wherever it stands in the code.
const MARKS: [(&str, WholeReason); 21] = [
    ("llvm.dbg.cu", WholeReason::DebugInfo),
    ("!DICompileUnit", WholeReason::DebugInfo),
    ("absolute_symbol", WholeReason::SharedLds),
    ("amdgcn.named.barrier", WholeReason::SharedLds),
    ("sanitize_address", WholeReason::SharedLds),
    ("blockaddress", WholeReason::FunctionInData),
    ("kernel.runtime.handle", WholeReason::FunctionInData),
    // The module takes these two settings from the first function that has them, or whose processor lacks them.
    ("\"target-cpu\"", WholeReason::SharedState("target-cpu")),
    // As module flags, which are in every slice, they do no harm.
    ("+xnack", WholeReason::SharedState("xnack")),
    ("-xnack", WholeReason::SharedState("xnack")),
    ("+sramecc", WholeReason::SharedState("sramecc")),
    ("-sramecc", WholeReason::SharedState("sramecc")),
    // Format strings are numbered in order of use.
    ("@printf", WholeReason::SharedState("printf")),
    // The strategies keep their findings in static variables.
    ("iglp.opt", WholeReason::SharedState("iglp.opt")),
    ("IGLP_OPT", WholeReason::SharedState("IGLP_OPT")),
    // A fence in MIR has a number for its scope, and scopes are numbered as they are met.
    ("_FENCE", WholeReason::ModuleNumbers),
    ("${:", WholeReason::SharedState("${:")),
    // Inline assembly that spells one of the compiler's labels must not be renumbered with them.
    (".LBB", WholeReason::ModuleNumbers),
    (".Lfunc_end", WholeReason::ModuleNumbers),
    (".Lpost_getpc", WholeReason::ModuleNumbers),
    ("uselistorder", WholeReason::Malformed),
];

static MARK_FINDERS: LazyLock<[Finder; MARKS.len()]> =
    LazyLock::new(|| MARKS.map(|(mark, _)| Finder::new(mark)));

/// A property of one item that matters only together with others.
#[derive(Clone, Copy)]
pub(super) enum Trait {
    Kernel,
    /// Has `internal` or `private` linkage.
    Local,
    /// May be dropped when nothing uses it.
    Discardable,
    /// A variable in LDS or GDS.
    Lds,
    /// Sets one of the floating-point options that the target machine holds for all functions.
    FloatOptions,
    /// Multiplies floats and has several exits. Merging those weighs the multiplications by the floating-point
    /// options, before they are set for this function.
    ReadsFloatOptionsEarly,
}

/// A use of a global name in an IR function.
pub(super) struct Use {
    pub name: Vec<u8>,
    pub is_call: bool,
}

pub(super) struct Traits {
    bits: u8,
    mark: Option<WholeReason>,
    /// In source order, without intrinsics.
    pub uses: Vec<Use>,
}

impl Traits {
    /// Only the traits that stand before the item's name or value: its linkage, convention and address space.
    pub fn of_header(file: &TestFile, item: &Item) -> Traits {
        let text = file.text();
        let mut bits = 0;
        let mut set = |found: Trait| bits |= 1 << found as u8;
        match item.kind() {
            ItemKind::Function => {
                for token in item
                    .tokens()
                    .take_while(|token| token.kind != TokenKind::Global)
                {
                    match token.text(text) {
                        b"amdgpu_kernel" | b"spir_kernel" => set(Trait::Kernel),
                        b"internal" | b"private" => {
                            set(Trait::Local);
                            set(Trait::Discardable);
                        }
                        b"linkonce" | b"linkonce_odr" | b"available_externally" => {
                            set(Trait::Discardable);
                        }
                        _ => {}
                    }
                }
            }
            ItemKind::Global => {
                let mut head = (item.tokens().map(|token| token.text(text)))
                    .take_while(|&word| word != b"global" && word != b"constant")
                    .skip_while(|&word| word != b"addrspace");
                if matches!(head.nth(2), Some(b"2" | b"3")) {
                    set(Trait::Lds);
                }
            }
            _ => {}
        }
        Traits {
            bits,
            mark: None,
            uses: Vec::new(),
        }
    }

    pub fn of(file: &TestFile, item: &Item, code: &[u8]) -> Traits {
        let mut bits = Traits::of_header(file, item).bits;
        let mut set = |found: Trait| bits |= 1 << found as u8;
        if (code.find_iter("-fp-math\"")).any(|at| !code[..at].ends_with(b"denormal")) {
            set(Trait::FloatOptions);
        }
        let exits = || {
            code.find_iter("ret ")
                .chain(code.find_iter("unreachable"))
                .count()
        };
        if code.contains_str("fmul ") && exits() > 1 {
            set(Trait::ReadsFloatOptionsEarly);
        }
        let mark = (MARK_FINDERS.iter()).position(|finder| finder.find(code).is_some());
        Traits {
            bits,
            mark: mark.map(|index| MARKS[index].1.clone()),
            uses: uses(file.text(), item),
        }
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.bits & (1 << wanted as u8) != 0
    }
}

fn uses(text: &[u8], item: &Item) -> Vec<Use> {
    let is_intrinsic = |name: &[u8]| name.starts_with(b"llvm.");
    let mut globals =
        (item.references().iter()).filter(|reference| reference.kind == SymbolKind::Global);
    if item.kind() != ItemKind::Function || globals.all(|global| is_intrinsic(&global.name)) {
        return Vec::new();
    }
    (item
        .tokens()
        .filter(|token| token.kind == TokenKind::Global))
    .skip(1)
    .map(|token| Use {
        name: unquote(&token.text(text)[1..]).into_owned(),
        is_call: text[token.range.end..].trim_ascii_start().starts_with(b"("),
    })
    .filter(|found| !is_intrinsic(&found.name))
    .collect()
}

pub(super) fn check(code: &Code, graph: &Graph) -> Result<(), WholeReason> {
    if graph.has_duplicates {
        return Err(WholeReason::DuplicateName);
    }
    let items = code.file.items();
    if code.has(Trait::FloatOptions) && code.has(Trait::ReadsFloatOptionsEarly) {
        return Err(WholeReason::FloatOptions);
    }
    for (index, item) in items.iter().enumerate() {
        let traits = code.traits(index);
        if let Some(reason) = &traits.mark {
            return Err(reason.clone());
        }
        let kind = item.kind();
        let is_global = matches!(
            kind,
            ItemKind::Function | ItemKind::Declaration | ItemKind::Global
        );
        if is_global && is_number(&code.file.text()[item.name_range()]) {
            return Err(WholeReason::UnnamedGlobal);
        }
        if kind == ItemKind::Global && item.name().starts_with(b"llvm.") {
            return Err(WholeReason::FunctionInData);
        }
        for &target in &graph.needs[index] {
            if !item.is_function() && items[target].is_function() {
                return Err(WholeReason::FunctionInData);
            }
            // A variable that only kernels name gets a place in each kernel's own block. Any other
            // user makes the backend place variables by which kernels can reach them.
            let is_own_block = traits.has(Trait::Kernel) || kind == ItemKind::MachineFunction;
            if code.traits(target).has(Trait::Lds) && !is_own_block {
                return Err(WholeReason::SharedLds);
            }
        }
    }
    Ok(())
}
