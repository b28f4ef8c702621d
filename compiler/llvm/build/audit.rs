//! Checks that the sealed object keeps no state which a worker's snapshot would miss.

use object::elf::SHF_WRITE;
use object::{Object, ObjectSection, ObjectSymbol, SectionFlags};

/// The sections of `shim/sections.ld` that `src/worker/snapshot.rs` restores.
const RESTORED: [&str; 3] = ["wavecheck_data", "wavecheck_bss", ".tdata.wavecheck"];
/// Only the loader writes to these, when it relocates them.
const RELOCATED: [&str; 2] = [".data.rel.ro", "wavecheck_constructors"];
/// Parts of the names of the C functions that hand out or take back memory.
const ALLOCATORS: [&str; 9] = [
    "alloc", "memalign", "strdup", "strndup", "wcsdup", "asprintf", "getline", "getdelim", "sbrk",
];

/// Names each thing in the object `file` that would carry state from one job into the next.
pub fn audit(file: &[u8]) -> Result<(), String> {
    let object = object::File::parse(file).map_err(|error| error.to_string())?;
    let mut faults = Vec::new();
    for section in object.sections() {
        let name = section.name().unwrap_or_default();
        let is_writable = matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_WRITE) != 0);
        let is_known = RESTORED.contains(&name) || RELOCATED.contains(&name);
        if is_writable && section.size() > 0 && !is_known {
            faults.push(format!(
                "the section `{name}` is writable: gather it in shim/sections.ld"
            ));
        }
    }
    for symbol in object.symbols() {
        let name = symbol.name().unwrap_or_default();
        if symbol.is_common() {
            faults.push(format!("the variable `{name}` lies in no section"));
        } else if !symbol.is_undefined() || name.starts_with("__wrap_") {
            continue;
        } else if name.starts_with("_Z") && !symbol.is_weak() {
            // Above all `operator new`, which would then come from the system's C++ library.
            faults.push(format!(
                "the C++ symbol `{name}` is not linked in: the C++ compiler may be too old for this LLVM"
            ));
        } else if name == "free" || ALLOCATORS.iter().any(|part| name.contains(part)) {
            faults.push(format!(
                "the allocator `{name}` is not wrapped: add it to WRAPPED in build/prelink.rs"
            ));
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    Err(format!(
        "a worker could not undo a job of this LLVM:\n  {}",
        faults.join("\n  ")
    ))
}
