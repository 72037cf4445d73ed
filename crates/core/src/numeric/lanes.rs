//! A vector register, as the routines see it, and its portable form.

use super::Real;

/// No register has more lanes than this.
pub const WIDEST: usize = 16;

/// The least length from `len` up that fills whole registers of any width.
pub fn padded(len: usize) -> usize {
    len.next_multiple_of(WIDEST)
}

/// `COUNT` numbers, worked on side by side.
pub trait Lanes<T>: Copy {
    const COUNT: usize;

    fn splat(value: T) -> Self;
    /// The first `COUNT` entries. Panics if there are fewer, as does `store`.
    fn load(from: &[T]) -> Self;
    fn store(self, to: &mut [T]);
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    /// `self * factor + term`, fused where the instruction set can.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// `other` where either is NaN, as is `min`.
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    /// `if self > other { then } else { otherwise }`
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// See [`Real::low_bits_as_exponent`].
    fn low_bits_as_exponent(self) -> Self;

    /// A NaN stays one.
    #[inline(always)]
    fn abs(self) -> Self
    where
        T: Real,
    {
        self.max(Self::splat(T::ZERO).sub(self))
    }

    /// Adds the two registers' bytes one by one, modulo 256.
    #[inline(always)]
    fn add_bytes(self, other: Self) -> Self
    where
        T: Real,
    {
        let mut sums = self.spill();
        let terms = other.spill();
        let terms: &[u8] = bytemuck::cast_slice(&terms[..Self::COUNT]);
        for (sum, &term) in bytemuck::cast_slice_mut::<T, u8>(&mut sums)
            .iter_mut()
            .zip(terms)
        {
            *sum = sum.wrapping_add(term);
        }
        Self::load(&sums)
    }

    /// Takes this register as a table. Lane k gets its entry at `bytes[k] >> shift`, modulo `COUNT`.
    #[inline(always)]
    fn look_up(self, bytes: &[u8], shift: u32) -> Self
    where
        T: Real,
    {
        let table = self.spill();
        let mut found = [T::ZERO; WIDEST];
        for (found, byte) in found.iter_mut().zip(&bytes[..Self::COUNT]) {
            *found = table[usize::from(byte >> shift) % Self::COUNT];
        }
        Self::load(&found)
    }

    /// The lanes, and zeros after them.
    #[inline(always)]
    fn spill(self) -> [T; WIDEST]
    where
        T: Real,
    {
        let mut lanes = [T::ZERO; WIDEST];
        self.store(&mut lanes);
        lanes
    }

    /// The sum of the lanes, taken pairwise.
    #[inline(always)]
    fn total(self) -> T
    where
        T: Real,
    {
        let mut lanes = self.spill();
        let mut half = Self::COUNT / 2;
        while half > 0 {
            for lane in 0..half {
                let upper = lanes[lane + half];
                lanes[lane] += upper;
            }
            half /= 2;
        }
        lanes[0]
    }
}

/// A plain array: the fallback for any CPU, and the safe twin of the real registers.
#[derive(Clone, Copy)]
pub struct Portable<T, const N: usize>([T; N]);

macro_rules! each_lane {
    ($lane:ident => $value:expr) => {{
        let mut lanes = [T::ZERO; N];
        let mut $lane = 0;
        while $lane < N {
            lanes[$lane] = $value;
            $lane += 1;
        }
        Portable(lanes)
    }};
}

macro_rules! binary {
    ($($name:ident($a:ident, $b:ident) => $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            each_lane!(k => {
                let $a = self.0[k];
let $b = other.0[k];
                $value
            })
        }
    )*};
}

impl<T: Real, const N: usize> Lanes<T> for Portable<T, N> {
    const COUNT: usize = N;

    binary! {
        add(a, b) => a + b;
        sub(a, b) => a - b;
        mul(a, b) => a * b;
        div(a, b) => a / b;
        max(a, b) => if a > b { a } else { b };
        min(a, b) => if a < b { a } else { b };
    }

    #[inline(always)]
    fn splat(value: T) -> Self {
        Self([value; N])
    }

    #[inline(always)]
    fn load(from: &[T]) -> Self {
        let from = &from[..N];
        each_lane!(k => from[k])
    }

    #[inline(always)]
    fn store(self, to: &mut [T]) {
        to[..N].copy_from_slice(&self.0);
    }

    /// Two roundings: without the instruction, a fused product is a slow library call.
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self.mul(factor).add(term)
    }

    #[inline(always)]
    fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self {
        each_lane!(k => if self.0[k] > other.0[k] { then.0[k] } else { otherwise.0[k] })
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        each_lane!(k => self.0[k].low_bits_as_exponent())
    }
}
