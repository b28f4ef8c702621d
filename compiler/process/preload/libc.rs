//! The part of glibc that the library uses, as it is on 64-bit Linux.

use core::ffi::{c_char, c_int, c_long, c_void};

pub const RTLD_DEFAULT: isize = 0;
pub const RTLD_NEXT: isize = -1;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const MAP_SHARED: c_int = 1;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const MAP_FAILED: *mut u8 = usize::MAX as *mut u8;
pub const MADV_HUGEPAGE: c_int = 14;
pub const MADV_POPULATE_READ: c_int = 22;
pub const MADV_POPULATE_WRITE: c_int = 23;
pub const MREMAP_TO_ADDRESS: c_int = 3;
pub const MSG_WAITALL: c_int = 0x100;
pub const WNOHANG: c_int = 1;
pub const SIGKILL: usize = 9;
pub const PR_SET_PDEATHSIG: c_int = 1;
pub const PR_SET_NAME: c_int = 15;
pub const PR_SET_NO_NEW_PRIVS: c_int = 38;
pub const RLIMIT_FSIZE: c_int = 1;
pub const RLIMIT_CORE: c_int = 4;
pub const SYS_LANDLOCK_RESTRICT_SELF: c_long = 446;
pub const PT_LOAD: u32 = 1;
pub const PT_GNU_RELRO: u32 = 0x6474_e552;
pub const PF_X: u32 = 1;
pub const PF_W: u32 = 2;

/// `struct msghdr`.
#[repr(C)]
pub struct Message<'a> {
    pub name: [usize; 2],
    pub parts: &'a [usize; 2],
    pub part_count: usize,
    pub control: *mut Descriptors,
    pub control_bytes: usize,
    pub flags: c_int,
}

/// `struct cmsghdr`, and the descriptors that follow it.
#[repr(C)]
#[derive(Default)]
pub struct Descriptors {
    pub bytes: usize,
    pub level_and_kind: [c_int; 2],
    pub numbers: [c_int; crate::message::MOST_DESCRIPTORS],
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct Object {
    pub base: usize,
    pub name: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub offset: usize,
    pub address: usize,
    pub physical_address: usize,
    pub file_size: usize,
    pub size: usize,
    pub alignment: usize,
}

/// `struct pollfd`.
#[repr(C)]
pub struct Poll(c_int, [i16; 2]);

impl Poll {
    pub fn reading(descriptor: c_int) -> Poll {
        Poll(descriptor, [1, 0])
    }
}

/// `struct mallinfo`, in bytes.
#[repr(C)]
pub struct Heap {
    pub size: c_int,
    _others: [c_int; 8],
    pub unused_at_end: c_int,
}

unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;
    pub static mut program_invocation_name: *mut c_char;
    pub static mut program_invocation_short_name: *mut c_char;

    pub safe fn _exit(code: c_int) -> !;
    pub safe fn getppid() -> c_int;
    pub safe fn getpid() -> c_int;
    pub safe fn setpgid(process: c_int, group: c_int) -> c_int;
    pub safe fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
    pub safe fn waitpid(process: c_int, status: &mut c_int, options: c_int) -> c_int;
    pub fn chdir(path: *const c_char) -> c_int;
    pub fn close(descriptor: c_int) -> c_int;
    pub fn dl_iterate_phdr(
        visit: extern "C" fn(&Object, usize, usize) -> c_int,
        data: usize,
    ) -> c_int;
    pub fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn fork() -> c_int;
    pub fn madvise(start: *mut u8, size: usize, advice: c_int) -> c_int;
    pub fn mallinfo() -> Heap;
    pub fn mmap(
        at: usize,
        size: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut u8;
    pub fn mprotect(start: *mut u8, size: usize, access: c_int) -> c_int;
    pub fn mremap(start: *mut u8, size: usize, new_size: usize, flags: c_int, ...) -> *mut u8;
    pub fn munmap(start: *mut u8, size: usize) -> c_int;
    pub fn poll(events: &mut Poll, count: usize, milliseconds: c_int) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    pub fn sbrk(increment: isize) -> usize;
    pub fn strlen(string: *const c_char) -> usize;
    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn write(descriptor: c_int, bytes: *const c_void, count: usize) -> isize;
}
