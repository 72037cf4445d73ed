//! A sum of outer products, with a tile of the result held in registers.

use super::{Lanes, Real, Routine};

/// Rows of a tile. They divide every padded length.
const TILE_ROWS: usize = 4;

/// out(i, j) += sum_k left(k, i) right(k, j), at least for j <= i < `len`. All three have rows of `stride` entries,
/// which fill whole registers, and `out` has `stride` rows.
pub struct OuterProducts<'a, T> {
    pub left: &'a [T],
    pub right: &'a [T],
    pub len: usize,
    pub stride: usize,
    pub out: &'a mut [T],
}

impl<T: Real> Routine<T> for OuterProducts<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(mut self) {
        let mut column = 0;
        while column < self.len {
            let registers = (self.len - column).div_ceil(V::COUNT).min(3);
            for row in (column / TILE_ROWS * TILE_ROWS..self.len).step_by(TILE_ROWS) {
                match (row + TILE_ROWS - column).div_ceil(V::COUNT).min(registers) {
                    1 => self.tile::<V, 1>(row, column),
                    2 => self.tile::<V, 2>(row, column),
                    _ => self.tile::<V, 3>(row, column),
                }
            }
            column += registers * V::COUNT;
        }
    }
}

impl<T: Real> OuterProducts<'_, T> {
    #[inline(always)]
    fn tile<V: Lanes<T>, const N: usize>(&mut self, row: usize, column: usize) {
        let mut sums = [[V::splat(T::ZERO); N]; TILE_ROWS];
        for (left, right) in self
            .left
            .chunks_exact(self.stride)
            .zip(self.right.chunks_exact(self.stride))
        {
            let left = &left[row..][..TILE_ROWS];
            let right = &right[column..][..N * V::COUNT];
            for r in 0..TILE_ROWS {
                for v in 0..N {
                    sums[r][v] =
                        V::splat(left[r]).mul_add(V::load(&right[v * V::COUNT..]), sums[r][v]);
                }
            }
        }
        for (r, sums) in sums.into_iter().enumerate() {
            let out = &mut self.out[(row + r) * self.stride + column..][..N * V::COUNT];
            for v in 0..N {
                V::load(&out[v * V::COUNT..])
                    .add(sums[v])
                    .store(&mut out[v * V::COUNT..]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Isa, padded};

    #[test]
    fn the_lower_triangle_is_the_sum_by_definition() {
        for (isa, len) in Isa::available()
            .into_iter()
            .flat_map(|isa| [1, 7, 16, 37, 70].map(|len| (isa, len)))
        {
            let stride = padded(len);
            let entries = |step: usize| {
                (0..5 * stride)
                    .map(|k| (k * step % 11) as f64)
                    .collect::<Vec<_>>()
            };
            let left = entries(3);
            let right = entries(7);
            let mut out = vec![1.0; stride * stride];
            isa.run(OuterProducts {
                left: &left,
                right: &right,
                len,
                stride,
                out: &mut out,
            });
            for (i, j) in (0..len).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let expected: f64 = (0..5)
                    .map(|k| left[k * stride + i] * right[k * stride + j])
                    .sum();
                assert_eq!(out[i * stride + j], 1.0 + expected, "{} {len}", isa.name());
            }
        }
    }
}
