//! The system's allocator, with a say in what happens when it fails. Stable Rust has no hook for that, and aborts.

use std::alloc::{GlobalAlloc, Layout, System};

/// Calls its function with the size of a block that the system refuses. The function must not allocate.
///
/// It asks for huge pages under large blocks, as NumPy does. A copy of the data then spends no time in faults.
pub struct WatchedAllocator(pub fn(usize));

#[cfg(target_os = "linux")]
fn prefer_huge_pages(block: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        // Advice on only a part would split the block's mapping, which `realloc` must then copy and cannot move.
        // SAFETY: the block is `malloc`'s, the range is the pages that it lies on, and this advice changes no byte.
        unsafe {
            let before = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let length = before + libc::malloc_usable_size(block.cast());
            libc::madvise(
                block.wrapping_sub(before).cast(),
                length,
                libc::MADV_HUGEPAGE,
            );
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: *mut u8, _: usize) {}

impl WatchedAllocator {
    #[inline]
    fn watched(&self, block: *mut u8, bytes: usize) -> *mut u8 {
        if block.is_null() {
            // An allocator must not unwind.
            std::panic::catch_unwind(|| (self.0)(bytes)).unwrap_or_else(|_| std::process::abort());
        } else {
            prefer_huge_pages(block, bytes);
        }
        block
    }
}

// SAFETY: every block is one of `System`'s with the layout that was asked for, and nothing unwinds.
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

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use super::*;

    #[test]
    fn a_large_block_stays_one_mapping() {
        let allocator = WatchedAllocator(|_| {});
        let layout = Layout::from_size_align(64 << 20, 8).unwrap();
        // SAFETY: the block is freed once, with its layout, and only its address is used.
        let (start, maps) = unsafe {
            let block = allocator.alloc(layout);
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            allocator.dealloc(block, layout);
            (block.addr(), maps)
        };
        let ends = maps.lines().flat_map(|line| line.split([' ', '-']).take(2));
        let mut ends = ends.map(|end| usize::from_str_radix(end, 16).unwrap());
        assert!(
            !ends.any(|end| start < end && end < start + layout.size()),
            "{maps}"
        );
    }
}
