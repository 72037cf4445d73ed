//! The `dualgap` program.

use std::process::ExitCode;

use dualgap_core::internal::WatchedAllocator;

#[global_allocator]
static ALLOCATOR: WatchedAllocator = WatchedAllocator(dualgap::hosted::out_of_memory);

fn main() -> ExitCode {
    dualgap::run_program()
}
