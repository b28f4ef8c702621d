//! Keeps the server's resident memory near what it uses.
//!
//! Each revision of a large test is a few megabytes, made on one thread and freed on another. By default glibc
//! keeps such holes, in an arena for each thread.

use std::time::Duration;

const TRIM_INTERVAL: Duration = Duration::from_secs(2);

/// Call it before any other thread starts. With another C library it does nothing.
pub fn keep_heap_small() {
    #[cfg(target_env = "gnu")]
    {
        // SAFETY: both functions take integers, and are safe on any thread.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
        // Without this thread, the server only takes more memory.
        let _ = std::thread::Builder::new().spawn(|| {
            loop {
                std::thread::sleep(TRIM_INTERVAL);
                // SAFETY: as above.
                unsafe { libc::malloc_trim(0) };
            }
        });
    }
}
