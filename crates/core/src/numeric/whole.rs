//! Exact products of rows of small whole numbers with packed columns of them.
//!
//! One instruction of AVX-512 VNNI multiplies 64 unsigned bytes by 64 signed ones, and adds them in fours to 16 sums.
//! One of AVX2 multiplies 16 words by 16, and adds them in twos. So features go in groups of 32 bits. A strip holds the
//! first group of each of its columns, then the second, and so on.

#[cfg(target_arch = "x86_64")]
use super::ROW_GROUP;
use super::{Isa, Offsets, Real};

/// How numbers from 0 to 255 lie in a group.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Packing {
    /// Four bytes. Those of a column are signed, and so 128 below their numbers.
    Bytes,
    /// Two words.
    Words,
}

impl Packing {
    /// The features of a group.
    pub fn features(self) -> usize {
        match self {
            Self::Bytes => 4,
            Self::Words => 2,
        }
    }

    /// The columns of a strip, whose sums fill four registers of AVX-512, or two of AVX2.
    pub const fn strip(self) -> usize {
        match self {
            Self::Bytes => 64,
            Self::Words => 16,
        }
    }

    /// `numbers` fill whole groups.
    pub fn pack(self, numbers: &[u8], groups: &mut [u32]) {
        match self {
            Self::Bytes => bytemuck::cast_slice_mut(groups).copy_from_slice(numbers),
            Self::Words => {
                for (word, &k) in bytemuck::cast_slice_mut::<u32, u16>(groups)
                    .iter_mut()
                    .zip(numbers)
                {
                    *word = k.into();
                }
            }
        }
    }

    /// What a column's numbers are lowered by.
    pub fn lowering(self) -> u8 {
        match self {
            Self::Bytes => 128,
            Self::Words => 0,
        }
    }

    /// A row's group as a column's.
    pub fn lowered(self, group: u32) -> u32 {
        group ^ u32::from_ne_bytes([self.lowering(); 4])
    }

    fn product(self, of_row: u32, of_column: u32) -> i32 {
        let pairs = of_row
            .to_le_bytes()
            .into_iter()
            .zip(of_column.to_le_bytes());
        match self {
            Self::Bytes => pairs.map(|(x, z)| i32::from(x) * i32::from(z as i8)).sum(),
            Self::Words => pairs.map(|(x, z)| i32::from(x) * i32::from(z)).sum(),
        }
    }
}

/// out(i, j) = `unit` (`factor` sum_k x_ik z_jk + offsets), where the bracket is taken modulo 2^32.
pub struct WholeProducts<'a, T> {
    pub packing: Packing,
    pub rows: &'a [u32],
    /// Where each row begins in `rows`.
    pub starts: &'a [usize],
    /// The number of groups in a row, at least 1.
    pub depth: usize,
    pub strips: &'a [u32],
    pub factor: i32,
    pub offsets: Offsets<'a, i32>,
    pub unit: T,
    /// One row for each of `offsets.rows`, as long as `offsets.columns`.
    pub out: &'a mut [T],
}

impl<'a, T: Real> WholeProducts<'a, T> {
    pub fn run(mut self, isa: Isa) {
        match self.packing {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `has_vnni` holds only where the CPU has the features that the function enables.
            Packing::Bytes if isa.has_vnni() => unsafe { self.with_vnni() },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: likewise.
            Packing::Words if isa.has_avx2() => unsafe { self.with_avx2() },
            Packing::Bytes => self.plainly::<{ Packing::Bytes.strip() }>(),
            Packing::Words => self.plainly::<{ Packing::Words.strip() }>(),
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = isa;
    }

    fn plainly<const STRIP: usize>(&mut self) {
        for (s, strip) in self.strips::<STRIP>() {
            for row in 0..self.starts.len() {
                let mut sums = [0_i32; STRIP];
                for (&x, line) in self.row(row).iter().zip(strip) {
                    for (sum, &z) in sums.iter_mut().zip(line) {
                        *sum = sum.wrapping_add(self.packing.product(x, z));
                    }
                }
                self.store(&sums, row, s * STRIP);
            }
        }
    }

    #[inline(always)]
    fn strips<const STRIP: usize>(
        &self,
    ) -> impl Iterator<Item = (usize, &'a [[u32; STRIP]])> + use<'a, T, STRIP> {
        self.strips.as_chunks().0.chunks(self.depth).enumerate()
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &'a [u32] {
        &self.rows[self.starts[row]..][..self.depth]
    }

    #[inline(always)]
    fn store<const STRIP: usize>(&mut self, sums: &[i32; STRIP], row: usize, column: usize) {
        let (factor, unit, of_row) = (self.factor, self.unit, self.offsets.rows[row]);
        let of_columns = &self.offsets.columns[column..][..STRIP];
        let mut values = [T::ZERO; STRIP];
        for k in 0..STRIP {
            let whole = sums[k]
                .wrapping_mul(factor)
                .wrapping_add(of_row)
                .wrapping_add(of_columns[k]);
            values[k] = T::of(whole.into()) * unit;
        }
        self.out[row * self.offsets.columns.len() + column..][..STRIP].copy_from_slice(&values);
    }
}

/// `$run` takes all rows against all strips, and `$tile` a few rows against one strip, in `$count` registers each.
#[cfg(target_arch = "x86_64")]
macro_rules! in_registers {
    ($run:ident, $tile:ident, $features:literal, $packing:expr, $rows:expr, [$register:ident; $count:literal], $splat:ident,
     |$sum:ident, $x:ident, $z:ident| $step:expr) => {
        impl<'a, T: Real> WholeProducts<'a, T> {
            #[target_feature(enable = $features)]
            fn $run(&mut self) {
                let grouped = self.starts.len() / $rows * $rows;
                for (s, strip) in self.strips() {
                    for row in (0..grouped).step_by($rows) {
                        self.$tile::<{ $rows }>(row, s * $packing.strip(), strip);
                    }
                    for row in grouped..self.starts.len() {
                        self.$tile::<1>(row, s * $packing.strip(), strip);
                    }
                }
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn $tile<const ROWS: usize>(
                &mut self,
                first: usize,
                column: usize,
                strip: &[[u32; $packing.strip()]],
            ) {
                use std::arch::x86_64::*;
                use std::mem::transmute;
                const STRIP: usize = $packing.strip();

                let mut rows = [&self.row(first)[..strip.len()]; ROWS];
                for (r, row) in rows.iter_mut().enumerate() {
                    *row = &self.row(first + r)[..strip.len()];
                }
                let mut sums = [[$splat(0); $count]; ROWS];
                for (k, &line) in (0..strip.len()).zip(strip) {
                    // SAFETY: both types are plain integers, and of one size.
                    let line = unsafe { transmute::<[u32; STRIP], [$register; $count]>(line) };
                    for r in 0..ROWS {
                        let $x = $splat(rows[r][k] as i32);
                        for v in 0..$count {
                            let ($sum, $z) = (sums[r][v], line[v]);
                            sums[r][v] = $step;
                        }
                    }
                }
                for (r, sums) in sums.into_iter().enumerate() {
                    // SAFETY: as above.
                    let sums = unsafe { transmute::<[$register; $count], [i32; STRIP]>(sums) };
                    self.store(&sums, first + r, column);
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
in_registers! {
    with_vnni, tile_of_bytes, "avx512f,avx512bw,avx512vl,avx512vnni", Packing::Bytes, ROW_GROUP,
    [__m512i; 4], _mm512_set1_epi32, |sum, x, z| _mm512_dpbusd_epi32(sum, x, z)
}

// Each product needs a register of its own here, which leaves too few for six rows.
#[cfg(target_arch = "x86_64")]
in_registers! {
    with_avx2, tile_of_words, "avx2", Packing::Words, 4,
    [__m256i; 2], _mm256_set1_epi32, |sum, x, z| _mm256_add_epi32(sum, _mm256_madd_epi16(x, z))
}
