//! The numbers of a machine function's registers and blocks.

use rustc_hash::FxHashMap;
use wavecheck_script::Edit;
use wavecheck_testfile::{Symbol, SymbolKind, TestFile};

use crate::machine_functions;

/// `llc` numbers registers by their first mention and blocks by their place, whatever a test calls them. So with
/// these edits the test has the numbers of its output.
pub(crate) fn from_zero(file: &TestFile) -> Vec<Edit> {
    let changed = renumbered(file).into_iter().filter(|it| it.old != it.new);
    changed
        .map(|it| Edit::replace(it.symbol.name_range, it.new.to_string()))
        .collect()
}

/// Whether some function's numbers are mostly gaps, as those of code cut from a larger one are.
pub fn has_sparse_numbers(file: &TestFile) -> bool {
    renumbered(file).iter().any(|it| it.old > 2 * it.count + 8)
}

struct Renumbered {
    symbol: Symbol,
    old: usize,
    new: usize,
    /// How many of its kind the function has.
    count: usize,
}

fn renumbered(file: &TestFile) -> Vec<Renumbered> {
    let mut all = Vec::new();
    for symbols in machine_functions(file).map(|function| function.symbols()) {
        for kind in [SymbolKind::VirtualRegister, SymbolKind::MachineBlock] {
            let numbered = symbols
                .iter()
                .filter(|symbol| symbol.kind == kind)
                .filter_map(|symbol| {
                    let digits = str::from_utf8(&file.text()[symbol.name_range.clone()]).ok()?;
                    Some((symbol, digits.parse::<usize>().ok()?))
                });
            let mut numbers = FxHashMap::default();
            for (symbol, old) in numbered.clone() {
                if symbol.is_definition || kind == SymbolKind::VirtualRegister {
                    let next = numbers.len();
                    numbers.entry(old).or_insert(next);
                }
            }
            all.extend(numbered.filter_map(|(symbol, old)| {
                let (symbol, new, count) = (symbol.clone(), *numbers.get(&old)?, numbers.len());
                Some(Renumbered {
                    symbol,
                    old,
                    new,
                    count,
                })
            }));
        }
    }
    all
}
