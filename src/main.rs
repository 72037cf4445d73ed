//! The `dualgap` program.

use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::sync::Once;

use dualgap_core::WatchedAllocator;

#[global_allocator]
static ALLOCATOR: WatchedAllocator = WatchedAllocator(out_of_memory);

/// A job's supervisor knows this ending by the words "memory allocation of".
fn out_of_memory(bytes: usize) {
    // Other threads that fail wait here for the end.
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        let _ = writeln!(
            io::stderr(),
            "error: there is not enough memory: a memory allocation of {bytes} bytes ({:.1} MB) failed; try fewer rows, \
             a smaller --cache-mb, fewer --threads, or the solver `auto`, which does not store the kernel matrix",
            bytes as f64 / 1e6
        );
        process::exit(2)
    });
}

fn main() -> ExitCode {
    dualgap::run_program()
}
