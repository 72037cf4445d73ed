//! The stated limits on data. docs/data.md lists them.

use super::memory;
use crate::error::{Result, refuse};

pub const ROWS: usize = 200_000_000;
/// A table's columns, before and after one-hot encoding, and a generator's dimension.
pub const COLUMNS: usize = 1_000_000;
/// The greatest feature index, which is LIBSVM's own.
pub const INDEX: usize = i32::MAX as usize;
/// Numbers held at once, zeros of dense rows included: 16 GB.
pub const VALUES: usize = 2_000_000_000;
pub const CLASSES: usize = 10_000;
/// The values of one category column.
pub const LEVELS: usize = 100_000;
pub const LINE_BYTES: usize = 64 << 20;
pub const TEXT_BYTES: u64 = 64 << 30;
/// A compressed file may unpack to this many times its size...
pub const EXPANSION: u64 = 200;
/// ...or to this many bytes, whichever is more.
pub const FREE_EXPANSION_BYTES: u64 = 64 << 20;

/// Refuses a row after this many.
#[inline]
pub fn admit_row(rows: usize) -> Result<()> {
    if rows >= ROWS {
        refuse!(TooLarge: "over the limit of {ROWS} rows");
    }
    Ok(())
}

/// Makes room for `more` items, or says why there is none. The allocator's own failure would abort the program.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    let total = items.len().saturating_add(more);
    if total > VALUES {
        refuse!(TooLarge: "the data would hold {total} numbers, over the limit of {VALUES}");
    }
    if items.try_reserve(more).is_err() {
        refuse!(OutOfMemory: "there is not enough memory for {total} numbers");
    }
    Ok(())
}

/// Room for a dense matrix.
pub fn dense_matrix(rows: usize, columns: usize) -> Result<Vec<f64>> {
    let len = rows.saturating_mul(columns);
    reserve(&mut Vec::<()>::new(), len)?;
    memory::with_capacity(len, "a dense matrix")
}
