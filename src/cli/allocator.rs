//! A setting of the system's allocator. It is for the whole process, so only the program makes it.

/// Keeps glibc from returning each batch's memory to the system only to fault it in again for the next.
///
/// That happens when one thread frees what another allocated, and costs a run about a fifth of its time.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
pub fn keep_freed_memory() {
    // SAFETY: these calls only set limits, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        // Each arena keeps its own freed memory, so there are few. But two readers in one would write to
        // the same cache lines, which slows both by a third.
        libc::mallopt(libc::M_ARENA_MAX, crate::parallel::threads(0) as libc::c_int + 3);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn keep_freed_memory() {}
