//! exp(-rate d) for a byte d, from tables.
//!
//! In base `COUNT` a byte has two or three digits, and the value is the product of one factor for each. A digit's
//! factors fill one register, from which a single instruction picks them.

use super::{Isa, Lanes, Real, WIDEST};

/// With fewer lanes, reading each value from memory is faster.
const FEWEST_LANES: usize = 8;

pub struct Decay<T> {
    values: [T; 256],
    by_digit: [[T; WIDEST]; 3],
    greatest: u8,
}

impl<T: Real> Decay<T> {
    /// A factor below this counts as zero, so that no product of them turns subnormal and slow.
    pub const LEAST_FACTOR: f64 = if T::EPSILON > f64::EPSILON {
        1e-11
    } else {
        1e-90
    };

    /// For bytes up to `greatest`, in routines that `isa` runs.
    pub fn new(rate: f64, greatest: u8, isa: Isa) -> Self {
        let value = |d: usize| {
            if d == 0 {
                1.0
            } else {
                libm::exp(-rate * d as f64)
            }
        };
        let factor = |d: usize| {
            T::of(
                Some(value(d))
                    .filter(|&value| value >= Self::LEAST_FACTOR)
                    .unwrap_or(0.0),
            )
        };
        let of_digit = |place: usize| {
            std::array::from_fn(|digit| factor(digit * isa.lanes::<T>().pow(place as u32)))
        };
        Self {
            values: std::array::from_fn(factor),
            by_digit: std::array::from_fn(of_digit),
            greatest,
        }
    }

    /// `out` fills whole registers, and `bytes` is no shorter.
    #[inline(always)]
    pub fn at<V: Lanes<T>>(&self, bytes: &[u8], out: &mut [T]) {
        if V::COUNT < FEWEST_LANES {
            for (out, &byte) in out.iter_mut().zip(bytes) {
                *out = self.values[usize::from(byte)];
            }
            return;
        }
        let bits = V::COUNT.ilog2();
        let [low, middle, high] = &self.by_digit;
        let low = V::load(low);
        let middle = V::load(middle);
        let high = V::load(high);
        let registers = out
            .chunks_exact_mut(V::COUNT)
            .zip(bytes.chunks_exact(V::COUNT));
        if usize::from(self.greatest) < V::COUNT.pow(2) {
            for (out, bytes) in registers {
                low.look_up(bytes, 0)
                    .mul(middle.look_up(bytes, bits))
                    .store(out);
            }
        } else {
            for (out, bytes) in registers {
                let value = low.look_up(bytes, 0).mul(middle.look_up(bytes, bits));
                value.mul(high.look_up(bytes, 2 * bits)).store(out);
            }
        }
    }
}
