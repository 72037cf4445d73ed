//! The system's allocator, with a say in what happens when it fails. Stable Rust has no hook for that, and aborts.

use std::alloc::{GlobalAlloc, Layout, System};

/// Calls its function with the size of a block that the system refuses. The function must not allocate.
pub struct WatchedAllocator(pub fn(usize));

impl WatchedAllocator {
    #[inline]
    fn watched(&self, block: *mut u8, bytes: usize) -> *mut u8 {
        if block.is_null() {
            // An allocator must not unwind.
            std::panic::catch_unwind(|| (self.0)(bytes)).unwrap_or_else(|_| std::process::abort());
        }
        block
    }
}

// SAFETY: every call goes unchanged to `System`, every result comes back unchanged, and nothing unwinds.
unsafe impl GlobalAlloc for WatchedAllocator {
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
