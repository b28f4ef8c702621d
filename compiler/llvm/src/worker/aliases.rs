//! Keeps each register's aliases from one job to the next.
//!
//! LLVM works them out anew for every target machine, which is a quarter of a small AMDGPU job. They follow from
//! constant tables alone, and this copy lies outside the state that is put back after a job.

use std::cell::RefCell;

/// `ArrayRef<MCPhysReg>`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Registers {
    start: *const u16,
    count: usize,
}

/// The aliases of one architecture's registers, by number.
struct AliasTable {
    descriptors: *const u8,
    aliases: Vec<Option<Box<[u16]>>>,
}

thread_local! {
    static TABLES: RefCell<Vec<AliasTable>> = const { RefCell::new(Vec::new()) };
}

/// The aliases of `register` in the architecture that has these `descriptors`. `compute` is asked the first time.
#[unsafe(no_mangle)]
unsafe extern "C" fn wavecheck_aliases(
    descriptors: *const u8,
    info: *const u8,
    register: u32,
    compute: unsafe extern "C" fn(*const u8, u32) -> Registers,
) -> Registers {
    TABLES.with_borrow_mut(|tables| {
        let index = tables
            .iter()
            .position(|table| table.descriptors == descriptors);
        let index = index.unwrap_or_else(|| {
            tables.push(AliasTable {
                descriptors,
                aliases: Vec::new(),
            });
            tables.len() - 1
        });
        let aliases = &mut tables[index].aliases;
        if aliases.len() <= register as usize {
            aliases.resize(register as usize + 1, None);
        }
        let known = aliases[register as usize].get_or_insert_with(|| {
            // SAFETY: `info` and `register` are LLVM's own arguments, and it returns an array that is never empty.
            unsafe {
                let Registers { start, count } = compute(info, register);
                std::slice::from_raw_parts(start, count).into()
            }
        });
        Registers {
            start: known.as_ptr(),
            count: known.len(),
        }
    })
}
