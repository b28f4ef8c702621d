//! What is asked of a resident process over its socket. The preloaded library includes this file too.
//!
//! Each answer is an `i32`, and a negative one is a failure. The first, unasked, is [`READY`].

pub const READY: i32 = 0x7761_7665;

/// Forks a worker, which serves the socket that comes with the request. The answer is its process id.
pub const FORK_WORKER: u32 = 0;
/// Moves the program's code into large pages.
pub const USE_LARGE_PAGES: u32 = 1;
/// Has a worker's waiting process enter `main`. The answers are its process id, and then its wait status.
///
/// With it come the three standard streams, a file of strings, and a Landlock ruleset if there is one. The strings
/// are the working directory, the arguments and the variables, each ending with a NUL.
pub const RUN: u32 = 2;

pub const MOST_DESCRIPTORS: usize = 5;

/// The fields after `kind` are those of [`RUN`].
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Request {
    pub kind: u32,
    pub group: i32,
    pub arguments: usize,
    pub variables: usize,
    pub string_bytes: usize,
    pub largest_file: u64,
}
