//! Spares a run its page faults, which are a third of a small compile.

use core::ffi::c_int;
use core::{ptr, slice};

use crate::libc::*;
use crate::require;

const PAGE: usize = 4 << 10;
const LARGE_PAGE: usize = 2 << 20;
/// A segment is copied into large pages if its size is in this range. A larger one would cost too much memory.
const WORTH_COPYING: core::ops::Range<usize> = 4 * LARGE_PAGE..512 << 20;
/// About as much as the compile of one function allocates.
const FRESH_HEAP: usize = 2 * LARGE_PAGE;

static mut IS_COPIED: bool = false;

/// A fork does not copy the page tables of a mapped file, so each run would fault the program's code in again, 64 KiB at
/// a time. Those of anonymous memory are copied, and in large pages there are few.
pub fn use_large_pages() {
    // SAFETY: the process has one thread.
    unsafe {
        dl_iterate_phdr(copy_into_large_pages, 0);
        IS_COPIED = true;
    }
}

/// Takes the faults of a small run ahead of it, and changes no byte. Before Linux 5.14 it does nothing.
pub fn fault_in() {
    // SAFETY: the process has one thread.
    let (heap, end) = unsafe {
        dl_iterate_phdr(fault_in_object, 0);
        (mallinfo(), sbrk(0))
    };
    let below_end = |bytes: c_int| end.saturating_sub(bytes as usize);
    let wanted = end.min(below_end(heap.unused_at_end) + FRESH_HEAP);
    populate(below_end(heap.size), wanted, MADV_POPULATE_WRITE);
}

extern "C" fn fault_in_object(object: &Object, _: usize, _: usize) -> c_int {
    let start_of = |segment: &Segment| object.base + segment.address;
    let end_of = |segment: &Segment| start_of(segment) + segment.size;
    let segments = segments(object);
    let relocated = segments.iter().find(|it| it.kind == PT_GNU_RELRO);
    // SAFETY: the process has one thread.
    let most = match unsafe { IS_COPIED } {
        true => WORTH_COPYING.end,
        false => WORTH_COPYING.start,
    };
    for segment in segments {
        let (start, end) = (start_of(segment), end_of(segment));
        match segment.flags & PF_W {
            _ if segment.kind != PT_LOAD || segment.size >= most => {}
            0 => populate(start, end, MADV_POPULATE_READ),
            _ => populate(
                relocated.map_or(0, end_of).max(start),
                end,
                MADV_POPULATE_WRITE,
            ),
        }
    }
    0
}

fn populate(start: usize, end: usize, advice: c_int) {
    let start = start / PAGE * PAGE;
    // SAFETY: this advice leaves the memory as it is.
    unsafe {
        madvise(
            ptr::without_provenance_mut(start),
            end.saturating_sub(start),
            advice,
        )
    };
}

fn segments(object: &Object) -> &[Segment] {
    // SAFETY: the loader describes its segments truly.
    unsafe { slice::from_raw_parts(object.segments, object.segment_count.into()) }
}

extern "C" fn copy_into_large_pages(object: &Object, _: usize, _: usize) -> c_int {
    // SAFETY: each segment is replaced by the same bytes with the same access.
    unsafe {
        for segment in segments(object) {
            if segment.kind != PT_LOAD
                || segment.flags & PF_W != 0
                || !WORTH_COPYING.contains(&segment.size)
            {
                continue;
            }
            let start = (object.base + segment.address).next_multiple_of(LARGE_PAGE);
            let size =
                (object.base + segment.address + segment.size - start) / LARGE_PAGE * LARGE_PAGE;
            let room = mmap(
                0,
                size + LARGE_PAGE,
                PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS,
                -1,
                0,
            );
            if room == MAP_FAILED {
                continue;
            }
            let copy = room.map_addr(|address| address.next_multiple_of(LARGE_PAGE));
            let access = PROT_READ
                | if segment.flags & PF_X != 0 {
                    PROT_EXEC
                } else {
                    0
                };
            if madvise(copy, size, MADV_HUGEPAGE) == 0 {
                ptr::copy_nonoverlapping(ptr::with_exposed_provenance(start), copy, size);
                if mprotect(copy, size, access) == 0 {
                    require(mremap(copy, size, size, MREMAP_TO_ADDRESS, start) != MAP_FAILED);
                }
            }
            munmap(room, size + LARGE_PAGE);
        }
    }
    0
}
