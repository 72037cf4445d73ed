//! The system's allocator, with a say in what happens when it fails. Stable Rust has no hook for that, and aborts.

use std::alloc::{GlobalAlloc, Layout, System};

/// glibc keeps freed blocks up to this size for each thread, but only its `malloc` looks there. Going through that in
/// place of `calloc` and `realloc` saves a fifth of the time of many tiny solves.
const SMALL_BYTES: usize = 1024;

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
        if layout.size() <= SMALL_BYTES {
            // SAFETY: as in `alloc`. Without the black box, the compiler would make `calloc` of this again.
            let block = std::hint::black_box(unsafe { self.alloc(layout) });
            if !block.is_null() {
                // SAFETY: the block is new, and has this size.
                unsafe { block.write_bytes(0, layout.size()) };
            }
            return block;
        }
        // SAFETY: as in `alloc`.
        self.watched(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        if bytes <= SMALL_BYTES {
            // SAFETY: the caller vouches that `bytes` is above 0, and makes a layout with this alignment.
            let moved =
                unsafe { self.alloc(Layout::from_size_align_unchecked(bytes, layout.align())) };
            if !moved.is_null() {
                // SAFETY: the two blocks are apart, and both hold the lesser size. The old one is ours, with `layout`.
                unsafe {
                    moved.copy_from_nonoverlapping(block, layout.size().min(bytes));
                    self.dealloc(block, layout);
                }
            }
            return moved;
        }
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
mod tests {
    use super::*;

    #[test]
    fn a_block_starts_as_zeros_and_keeps_its_bytes_as_a_vector_does() {
        let (allocator, layout) = (WatchedAllocator(|_| {}), |size| {
            Layout::from_size_align(size, 8).unwrap()
        });
        for (from, to) in [(8, 40), (1024, 24), (1000, 3000), (3000, 1000)].repeat(2) {
            let (twin, kept) = (
                Vec::from_iter((0..from).map(|k| (k % 251 + 1) as u8)),
                from.min(to),
            );
            // SAFETY: each block is used within its size, read only where it was written, and freed once with its layout.
            unsafe {
                let block = allocator.alloc_zeroed(layout(from));
                assert_eq!(std::slice::from_raw_parts(block, from), vec![0; from]);
                block.copy_from(twin.as_ptr(), from);
                let block = allocator.realloc(block, layout(from), to);
                assert_eq!(std::slice::from_raw_parts(block, kept), &twin[..kept]);
                allocator.dealloc(block, layout(to));
            }
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_large_block_stays_one_mapping() {
        let (allocator, layout) = (
            WatchedAllocator(|_| {}),
            Layout::from_size_align(64 << 20, 8).unwrap(),
        );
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
