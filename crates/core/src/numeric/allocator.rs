//! The system's allocator, with a say in what happens when it fails. Stable Rust has no hook for that, and aborts.

use std::alloc::{GlobalAlloc, Layout, System};

/// Calls its function with the size of a block that the system refuses. The function must not allocate.
///
/// With `HUGE_PAGES` it asks for those under large blocks, as NumPy does. A copy of the data then spends no time in faults.
pub struct WatchedAllocator<const HUGE_PAGES: bool = false>(pub fn(usize));

#[cfg(target_os = "linux")]
fn prefer_huge_pages(block: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let skipped = block.align_offset(HUGE_PAGE);
        let whole_pages = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies within the block, and this advice changes no byte of it.
        unsafe { libc::madvise(block.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: *mut u8, _: usize) {}

impl<const HUGE_PAGES: bool> WatchedAllocator<HUGE_PAGES> {
    #[inline]
    fn watched(&self, block: *mut u8, bytes: usize) -> *mut u8 {
        if block.is_null() {
            // An allocator must not unwind.
            std::panic::catch_unwind(|| (self.0)(bytes)).unwrap_or_else(|_| std::process::abort());
        } else if HUGE_PAGES {
            prefer_huge_pages(block, bytes);
        }
        block
    }
}

// SAFETY: every call goes unchanged to `System`, every result comes back unchanged, and nothing unwinds.
unsafe impl<const HUGE_PAGES: bool> GlobalAlloc for WatchedAllocator<HUGE_PAGES> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are those that `System` asks.
        self.watched(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        self.watched(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as in `alloc`, and each block of ours came from `System`.
        self.watched(unsafe { System.realloc(block, layout, bytes) }, bytes)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
