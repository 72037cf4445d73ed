//! Exact products of rows of bytes with packed columns of bytes.
//!
//! One instruction of AVX-512 VNNI multiplies 64 unsigned bytes by 64 signed ones, and adds them in fours to 16 sums.
//! So features go in groups of four. A strip holds the first group of each of its columns, then the second, and so on.

#[cfg(target_arch = "x86_64")]
use super::ROW_GROUP;
use super::{Isa, Offsets, Real};

/// The columns of a strip, whose sums fill four registers.
pub const BYTE_STRIP: usize = 64;

/// Four features of each column of a strip.
type Line = [[i8; 4]; BYTE_STRIP];

/// out(i, j) = `unit` (`factor` sum_k x_ik z_jk + offsets), where the bracket is taken modulo 2^32.
pub struct ByteProducts<'a, T> {
    pub rows: &'a [[u8; 4]],
    /// Where each row begins in `rows`.
    pub starts: &'a [usize],
    /// The number of groups in a row, at least 1.
    pub depth: usize,
    pub strips: &'a [Line],
    pub factor: i32,
    pub offsets: Offsets<'a, i32>,
    pub unit: T,
    /// One row for each of `offsets.rows`, as long as `offsets.columns`.
    pub out: &'a mut [T],
}

impl<'a, T: Real> ByteProducts<'a, T> {
    pub fn run(mut self, isa: Isa) {
        if isa.has_vnni() {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `has_vnni` holds only where the CPU has the features that the function enables.
            return unsafe { self.with_vnni() };
        }
        for (s, strip) in self.strips.chunks(self.depth).enumerate() {
            for row in 0..self.starts.len() {
                let mut sums = [0_i32; BYTE_STRIP];
                for (x, line) in self.row(row).iter().zip(strip) {
                    for (sum, z) in sums.iter_mut().zip(line) {
                        let terms = x.iter().zip(z).map(|(&x, &z)| i32::from(x) * i32::from(z));
                        *sum = sum.wrapping_add(terms.sum());
                    }
                }
                self.store(&sums, row, s * BYTE_STRIP);
            }
        }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &'a [[u8; 4]] {
        &self.rows[self.starts[row]..][..self.depth]
    }

    #[inline(always)]
    fn store(&mut self, sums: &[i32; BYTE_STRIP], row: usize, column: usize) {
        let (factor, unit, of_row) = (self.factor, self.unit, self.offsets.rows[row]);
        let of_columns = &self.offsets.columns[column..][..BYTE_STRIP];
        let mut values = [T::ZERO; BYTE_STRIP];
        for k in 0..BYTE_STRIP {
            let whole = sums[k]
                .wrapping_mul(factor)
                .wrapping_add(of_row)
                .wrapping_add(of_columns[k]);
            values[k] = T::of(whole.into()) * unit;
        }
        self.out[row * self.offsets.columns.len() + column..][..BYTE_STRIP]
            .copy_from_slice(&values);
    }
}

#[cfg(target_arch = "x86_64")]
impl<T: Real> ByteProducts<'_, T> {
    #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vnni")]
    fn with_vnni(&mut self) {
        let grouped = self.starts.len() / ROW_GROUP * ROW_GROUP;
        for (s, strip) in self.strips.chunks(self.depth).enumerate() {
            for row in (0..grouped).step_by(ROW_GROUP) {
                self.tile::<ROW_GROUP>(row, s * BYTE_STRIP, strip);
            }
            for row in grouped..self.starts.len() {
                self.tile::<1>(row, s * BYTE_STRIP, strip);
            }
        }
    }

    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vnni")]
    fn tile<const ROWS: usize>(&mut self, first: usize, column: usize, strip: &[Line]) {
        use std::arch::x86_64::*;
        use std::mem::transmute;

        let mut rows = [&self.row(first)[..strip.len()]; ROWS];
        for (r, row) in rows.iter_mut().enumerate() {
            *row = &self.row(first + r)[..strip.len()];
        }
        let mut sums = [[_mm512_setzero_si512(); 4]; ROWS];
        for (k, &line) in (0..strip.len()).zip(strip) {
            // SAFETY: both types are 256 bytes of plain integers.
            let z = unsafe { transmute::<Line, [__m512i; 4]>(line) };
            for r in 0..ROWS {
                let x = _mm512_set1_epi32(i32::from_ne_bytes(rows[r][k]));
                for v in 0..4 {
                    sums[r][v] = _mm512_dpbusd_epi32(sums[r][v], x, z[v]);
                }
            }
        }
        for (r, sums) in sums.into_iter().enumerate() {
            // SAFETY: as above.
            let sums = unsafe { transmute::<[__m512i; 4], [i32; BYTE_STRIP]>(sums) };
            self.store(&sums, first + r, column);
        }
    }
}
