//! LLVM's heap: one region whose whole content can be saved and put back.
//!
//! A block is cut from the end of the used part, or taken from a list of freed blocks of its size class. Blocks
//! are never merged, since a job is short and everything that it allocated is dropped at once.

use std::ffi::c_int;
use std::{io, ptr};

/// Every block is aligned to this.
const ALIGNMENT: usize = 16;
/// The word before a block holds its class, or [`SHIFTED`] and the distance back to the block that contains it.
const HEADER: usize = size_of::<usize>();
const SHIFTED: usize = 1 << (usize::BITS - 1);
/// Up to here there is a class for each multiple of the alignment. Above, there are four for each doubling.
const SMALL: usize = 1024;
const CLASSES: usize = SMALL / ALIGNMENT + 4 * usize::BITS as usize;
/// Address space, not memory: pages count only once they are touched.
const LARGEST_REGION: usize = 1 << 38;
/// What a worker keeps between jobs, so that the next one takes no page faults.
const KEPT: usize = 32 << 20;
const HUGE_PAGE: usize = 2 << 20;

#[derive(Clone)]
struct Heap {
    start: *mut u8,
    size: usize,
    used: usize,
    free: [*mut u8; CLASSES],
}

static mut HEAP: Heap = Heap {
    start: ptr::null_mut(),
    size: 0,
    used: 0,
    free: [ptr::null_mut(); CLASSES],
};

/// # Safety
/// Only the worker's one thread may call this, and no two results may be in use at once.
#[inline(always)]
unsafe fn heap() -> &'static mut Heap {
    let heap = &raw mut HEAP;
    // SAFETY: by the caller's promise.
    unsafe { &mut *heap }
}

/// The smallest class whose blocks, with their header, have at least `size` bytes.
#[inline(always)]
fn class_of(size: usize) -> usize {
    let last = size - 1;
    if size <= SMALL {
        return last / ALIGNMENT;
    }
    let quarter = (last >> (last.ilog2() - 2)) & 3;
    SMALL / ALIGNMENT + 4 * (last.ilog2() - SMALL.ilog2()) as usize + quarter
}

/// The size of a class's blocks, with their header.
#[inline(always)]
fn size_of_class(class: usize) -> usize {
    match class.checked_sub(SMALL / ALIGNMENT) {
        None => (class + 1) * ALIGNMENT,
        Some(step) => ((SMALL / 4) << (step / 4)) * (5 + step % 4),
    }
}

impl Heap {
    #[inline(always)]
    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.start.addr()) < self.size
    }

    #[inline(always)]
    unsafe fn allocate(&mut self, size: usize) -> *mut u8 {
        if size > self.size {
            return ptr::null_mut();
        }
        let class = class_of(size + HEADER);
        let freed = self.free[class];
        // SAFETY: a freed block holds the address of the next, and a new one lies inside the region.
        unsafe {
            if !freed.is_null() {
                self.free[class] = *freed.cast();
                return freed;
            }
            let end = self.used + size_of_class(class);
            if end > self.size {
                return ptr::null_mut();
            }
            let header = self.start.add(self.used);
            *header.cast() = class;
            self.used = end;
            header.add(HEADER)
        }
    }
}

/// The start and the class of the block that `pointer` was returned for.
#[inline(always)]
unsafe fn block_of(mut pointer: *mut u8) -> (*mut u8, usize) {
    // SAFETY: every pointer that the heap returns has a header before it.
    unsafe {
        let mut header: usize = *pointer.sub(HEADER).cast();
        if header & SHIFTED != 0 {
            pointer = pointer.sub(header & !SHIFTED);
            header = *pointer.sub(HEADER).cast();
        }
        (pointer, header)
    }
}

/// Reserves the region.
///
/// # Safety
/// Call it once, before any of LLVM runs.
pub(super) unsafe fn create() -> io::Result<()> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let mut size = LARGEST_REGION;
    // A limit on address space, or strict accounting of memory, may allow only a smaller region.
    while size > KEPT {
        // SAFETY: this maps fresh memory, and nothing else uses the heap yet.
        unsafe {
            let region = libc::mmap(ptr::null_mut(), size + HUGE_PAGE, access, kind, -1, 0);
            if region != libc::MAP_FAILED {
                let start = region.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
                libc::madvise(start, size, libc::MADV_HUGEPAGE);
                let heap = heap();
                (heap.start, heap.size, heap.used) = (start.cast(), size, ALIGNMENT - HEADER);
                return Ok(());
            }
        }
        size /= 2;
    }
    Err(io::Error::last_os_error())
}

/// A copy of the heap.
pub(super) struct HeapCopy {
    heap: Heap,
    content: Vec<u8>,
}

impl HeapCopy {
    /// # Safety
    /// The heap must have been created, and LLVM must not be running.
    pub(super) unsafe fn take() -> HeapCopy {
        // SAFETY: the used part of the region is mapped.
        unsafe {
            let heap = heap().clone();
            let content = std::slice::from_raw_parts(heap.start, heap.used).to_vec();
            HeapCopy { heap, content }
        }
    }

    /// # Safety
    /// Nothing that was allocated since the copy was taken may be used again.
    pub(super) unsafe fn restore(&self) {
        // SAFETY: both ranges lie in the region, and the saved part is far smaller than the kept part.
        unsafe {
            let heap = heap();
            if heap.used > KEPT {
                let excess = heap.used.next_multiple_of(HUGE_PAGE) - KEPT;
                libc::madvise(heap.start.add(KEPT).cast(), excess, libc::MADV_DONTNEED);
            }
            ptr::copy_nonoverlapping(self.content.as_ptr(), heap.start, self.content.len());
            heap.clone_from(&self.heap);
        }
    }
}

// The sealed object's calls to the C allocator arrive below, under the C functions' contracts. Memory that libc
// itself allocated, as `realpath` may, goes back to libc.

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_malloc(size: usize) -> *mut u8 {
    unsafe { heap().allocate(size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_free(pointer: *mut u8) {
    unsafe {
        let heap = heap();
        if !heap.holds(pointer) {
            return libc::free(pointer.cast());
        }
        let (block, class) = block_of(pointer);
        *block.cast() = heap.free[class];
        heap.free[class] = block;
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_calloc(count: usize, each: usize) -> *mut u8 {
    let size = count.saturating_mul(each);
    unsafe {
        let block = __wrap_malloc(size);
        if !block.is_null() {
            block.write_bytes(0, size);
        }
        block
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_realloc(pointer: *mut u8, size: usize) -> *mut u8 {
    unsafe {
        if pointer.is_null() {
            return __wrap_malloc(size);
        }
        if !heap().holds(pointer) {
            return libc::realloc(pointer.cast(), size).cast();
        }
        let (block, class) = block_of(pointer);
        let room = size_of_class(class) - HEADER - pointer.offset_from_unsigned(block);
        if size <= room {
            return pointer;
        }
        let larger = __wrap_malloc(size);
        if !larger.is_null() {
            ptr::copy_nonoverlapping(pointer, larger, room);
            __wrap_free(pointer);
        }
        larger
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_aligned_alloc(alignment: usize, size: usize) -> *mut u8 {
    unsafe {
        if alignment <= ALIGNMENT {
            return __wrap_malloc(size);
        }
        let block = __wrap_malloc(size.saturating_add(alignment));
        let shift = block.addr().next_multiple_of(alignment) - block.addr();
        if shift == 0 {
            return block;
        }
        *block.add(shift - HEADER).cast() = SHIFTED | shift;
        block.add(shift)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_posix_memalign(
    result: *mut *mut u8,
    alignment: usize,
    size: usize,
) -> c_int {
    unsafe {
        *result = __wrap_aligned_alloc(alignment, size);
        if (*result).is_null() { libc::ENOMEM } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_gets_the_smallest_class_that_holds_it() {
        let edges = (12..=38).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        for size in (HEADER..10_000).chain(edges) {
            let class = class_of(size);
            assert!(class < CLASSES && size_of_class(class) >= size, "{size}");
            assert!(class == 0 || size_of_class(class - 1) < size, "{size}");
            assert_eq!(size_of_class(class) % ALIGNMENT, 0);
        }
    }
}
