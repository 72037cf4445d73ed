//! The limit on the memory of any one matrix that a kernel holds whole.

use crate::data::memory;
use crate::error::{Result, refuse};

const MAX_BYTES: f64 = 4e9;

/// Whether this many numbers are within the limit, and there is memory for them. Such counts can overflow an integer.
pub fn fits_dense(numbers: f64) -> bool {
    8.0 * numbers <= MAX_BYTES && memory::has_room(8.0 * numbers)
}

/// Refuses `what`, with this `advice`, before its `numbers` are allocated.
pub fn check_dense_size(numbers: f64, what: &str, advice: &str) -> Result<()> {
    if 8.0 * numbers > MAX_BYTES {
        refuse!(TooLarge: "{what} would take {:.1} GB, over the limit of {} GB; {advice}", 8e-9 * numbers, MAX_BYTES / 1e9);
    }
    memory::require(8.0 * numbers, what)
}
