//! A block of kernel values times a vector, from either side. Every length here fills whole registers.

use super::{Isa, Lanes, Real, Routine};

#[inline(always)]
pub fn dot<T: Real, V: Lanes<T>>(a: &[T], b: &[T]) -> T {
    let mut sum = V::splat(T::ZERO);
    for (a, b) in a.chunks_exact(V::COUNT).zip(b.chunks_exact(V::COUNT)) {
        sum = V::load(a).mul_add(V::load(b), sum);
    }
    sum.total()
}

/// For each row of the block, sum_j k_j c_j and sum_j |k_j c_j|.
pub struct RowDots<'a, T> {
    pub block: &'a [T],
    /// Whether an entry of the block may be negative.
    pub is_signed: bool,
    /// c and |c|. Each is as long as a row, which fills pairs of registers.
    pub vector: [&'a [T]; 2],
    pub out: &'a mut [[T; 2]],
}

impl<T: Real> RowDots<'_, T> {
    /// The most roundings in a term: each lane of two registers sums its own, and then the lanes are added in pairs.
    pub fn rounding_count(isa: Isa, stride: usize) -> usize {
        stride / (2 * isa.lanes::<T>()) + 6
    }

    #[inline(always)]
    fn all<V: Lanes<T>, const SIGNED: bool>(self) {
        let [vector, sizes] = self.vector;
        for (row, out) in self.block.chunks_exact(vector.len()).zip(self.out) {
            let mut sums = [V::splat(T::ZERO); 2];
            let mut magnitudes = sums;
            let factors = vector
                .chunks_exact(2 * V::COUNT)
                .zip(sizes.chunks_exact(2 * V::COUNT));
            for (k, (c, size)) in row.chunks_exact(2 * V::COUNT).zip(factors) {
                for v in 0..2 {
                    let k = V::load(&k[v * V::COUNT..]);
                    sums[v] = k.mul_add(V::load(&c[v * V::COUNT..]), sums[v]);
                    let k = if SIGNED { k.abs() } else { k };
                    magnitudes[v] = k.mul_add(V::load(&size[v * V::COUNT..]), magnitudes[v]);
                }
            }
            *out = [
                sums[0].add(sums[1]).total(),
                magnitudes[0].add(magnitudes[1]).total(),
            ];
        }
    }
}

impl<T: Real> Routine<T> for RowDots<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        if self.is_signed {
            self.all::<V, true>()
        } else {
            self.all::<V, false>()
        }
    }
}

/// For each column of the block, adds sum_i k_i c_i to `sums` and sum_i |k_i c_i| to `magnitudes`.
pub struct ColumnDots<'a> {
    pub block: &'a [f64],
    /// Whether an entry of the block may be negative.
    pub is_signed: bool,
    /// One for each row.
    pub factors: &'a [f64],
    pub sums: &'a mut [f64],
    pub magnitudes: &'a mut [f64],
}

impl ColumnDots<'_> {
    /// Rows that are summed among themselves first. A term is rounded at most this often, and then once in each addition.
    pub const GROUP: usize = 6;

    /// How often a block of this many rows adds to a sum.
    pub fn additions(rows: usize) -> usize {
        rows / Self::GROUP + rows % Self::GROUP
    }

    #[inline(always)]
    fn all<V: Lanes<f64>, const SIGNED: bool>(mut self) {
        let grouped = self.factors.len() / Self::GROUP * Self::GROUP;
        for first in (0..grouped).step_by(Self::GROUP) {
            self.add::<V, SIGNED, { ColumnDots::GROUP }>(first);
        }
        for first in grouped..self.factors.len() {
            self.add::<V, SIGNED, 1>(first);
        }
    }

    #[inline(always)]
    fn add<V: Lanes<f64>, const SIGNED: bool, const N: usize>(&mut self, first: usize) {
        let len = self.sums.len();
        let magnitudes = &mut self.magnitudes[..len];
        let mut rows = [&self.block[..len]; N];
        let mut factors = [[V::splat(0.0); 2]; N];
        for r in 0..N {
            let factor = self.factors[first + r];
            rows[r] = &self.block[(first + r) * len..][..len];
            factors[r] = [V::splat(factor), V::splat(factor.abs())];
        }
        let mut at = 0;
        while at + V::COUNT <= len {
            let place = at..at + V::COUNT;
            let (mut sum, mut magnitude) = (V::splat(0.0), V::load(&magnitudes[place.clone()]));
            for r in 0..N {
                let k = V::load(&rows[r][place.clone()]);
                sum = k.mul_add(factors[r][0], sum);
                magnitude = if SIGNED { k.abs() } else { k }.mul_add(factors[r][1], magnitude);
            }
            sum.add(V::load(&self.sums[place.clone()]))
                .store(&mut self.sums[place.clone()]);
            magnitude.store(&mut magnitudes[place]);
            at += V::COUNT;
        }
    }
}

impl Routine<f64> for ColumnDots<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        if self.is_signed {
            self.all::<V, true>()
        } else {
            self.all::<V, false>()
        }
    }
}

/// sums += sum_r factor_r row_r
pub struct Combine<'a, T> {
    pub rows: &'a [&'a [T]],
    pub factors: &'a [T],
    pub sums: &'a mut [T],
}

impl<T: Real> Routine<T> for Combine<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let (rows, last_rows) = self.rows.as_chunks();
        let (factors, last_factors) = self.factors.as_chunks();
        for (rows, factors) in rows.iter().zip(factors) {
            add_rows::<T, V, 6>(rows, factors, self.sums);
        }
        for (&row, &factor) in last_rows.iter().zip(last_factors) {
            add_rows::<T, V, 1>(&[row], &[factor], self.sums);
        }
    }
}

#[inline(always)]
fn add_rows<T: Real, V: Lanes<T>, const N: usize>(
    rows: &[&[T]; N],
    factors: &[T; N],
    sums: &mut [T],
) {
    let len = sums.len();
    let mut rows = *rows;
    let mut splats = [V::splat(T::ZERO); N];
    for r in 0..N {
        (rows[r], splats[r]) = (&rows[r][..len], V::splat(factors[r]));
    }
    let mut at = 0;
    while at + V::COUNT <= len {
        let mut sum = V::load(&sums[at..at + V::COUNT]);
        for r in 0..N {
            sum = V::load(&rows[r][at..at + V::COUNT]).mul_add(splats[r], sum);
        }
        sum.store(&mut sums[at..at + V::COUNT]);
        at += V::COUNT;
    }
}

/// sums -= factor row, in f64 whatever the row's precision. The lengths need not fill registers.
pub fn subtract_row<T: Real>(sums: &mut [f64], factor: f64, row: &[T]) {
    /// A plain loop, which the compiler widens for each instruction set.
    struct Subtract<'a, T>(&'a mut [f64], f64, &'a [T]);

    impl<T: Real> Routine<f64> for Subtract<'_, T> {
        type Output = ();

        #[inline(always)]
        fn run<V: Lanes<f64>>(self) {
            let Self(sums, factor, row) = self;
            for (sum, value) in sums.iter_mut().zip(row) {
                *sum -= factor * value.get();
            }
        }
    }
    Isa::current().run(Subtract(sums, factor, row));
}
