//! A copy of all of LLVM's mutable state: its global and thread-local variables and its heap.
//!
//! LLVM keeps options, counters, caches and one-time warnings in globals. Putting a snapshot back makes a used
//! worker equal to a fresh one whatever those are, at far less than the cost of a `fork`.

use std::{ptr, slice};

use super::heap;

unsafe extern "C" {
    static mut __start_wavecheck_data: u8;
    static mut __stop_wavecheck_data: u8;
    static mut __start_wavecheck_bss: u8;
    static mut __stop_wavecheck_bss: u8;

    fn wavecheck_thread_locals(start: &mut *mut u8, stop: &mut *mut u8);
}

/// The sections that `shim/sections.ld` gathers. The build makes sure that there are no other writable ones.
unsafe fn globals() -> [&'static mut [u8]; 3] {
    let (mut start, mut stop) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: this only takes two addresses.
    unsafe { wavecheck_thread_locals(&mut start, &mut stop) };
    [
        (start, stop),
        (
            &raw mut __start_wavecheck_data,
            &raw mut __stop_wavecheck_data,
        ),
        (
            &raw mut __start_wavecheck_bss,
            &raw mut __stop_wavecheck_bss,
        ),
    ]
    // SAFETY: the linker puts each pair of symbols around one writable section.
    .map(|(start, stop)| unsafe { slice::from_raw_parts_mut(start, stop.addr() - start.addr()) })
}

pub(super) struct Snapshot {
    globals: [Vec<u8>; 3],
    heap: heap::HeapCopy,
}

impl Snapshot {
    /// # Safety
    /// LLVM must have been started, and must not be running.
    pub(super) unsafe fn take() -> Snapshot {
        // SAFETY: by the caller's promise.
        unsafe {
            Snapshot {
                globals: globals().map(|section| section.to_vec()),
                heap: heap::HeapCopy::take(),
            }
        }
    }

    /// # Safety
    /// LLVM must not be running, and no pointer into its heap may be held.
    pub(super) unsafe fn restore(&self) {
        // SAFETY: by the caller's promise.
        unsafe {
            for (section, saved) in globals().into_iter().zip(&self.globals) {
                section.copy_from_slice(saved);
            }
            self.heap.restore();
        }
    }
}
