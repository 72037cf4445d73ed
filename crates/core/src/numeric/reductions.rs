//! A block of kernel values times a vector, from either side. Every length here fills whole registers.

use super::{Lanes, Real, Routine};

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
    /// As long as a row, which fills pairs of registers.
    pub vector: &'a [T],
    pub out: &'a mut [[T; 2]],
}

impl<T: Real> Routine<T> for RowDots<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let zero = V::splat(T::ZERO);
        for (row, out) in self.block.chunks_exact(self.vector.len()).zip(self.out) {
            let mut sums = [zero; 2];
            let mut magnitudes = [zero; 2];
            for (k, c) in row
                .chunks_exact(2 * V::COUNT)
                .zip(self.vector.chunks_exact(2 * V::COUNT))
            {
                for v in 0..2 {
                    let term = V::load(&k[v * V::COUNT..]).mul(V::load(&c[v * V::COUNT..]));
                    sums[v] = sums[v].add(term);
                    magnitudes[v] = magnitudes[v].add(term.max(zero.sub(term)));
                }
            }
            *out = [
                sums[0].add(sums[1]).total(),
                magnitudes[0].add(magnitudes[1]).total(),
            ];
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
